"""The arrays of PyTorch, JAX and other libraries as NumPy's, and back, over the same memory."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._nests import mapped

_NUMPYS_OWN = 1


def is_tensor(value: Any) -> bool:
    return hasattr(type(value), "__dlpack__") and not isinstance(value, np.ndarray)


def _torch(tensor: Any) -> Any:
    """The module, if this is one of its tensors. Nobody has one without having imported it."""
    torch = sys.modules.get("torch")
    return torch if torch and isinstance(tensor, torch.Tensor) else None


def _jax(tensor: Any) -> Any:
    jax = sys.modules.get("jax")
    return jax if jax and isinstance(tensor, jax.Array) else None


def to_numpy(tensor: Any) -> np.ndarray:
    if torch := _torch(tensor):
        return _from_torch(torch, tensor)
    if _jax(tensor) and all(device.platform == "cpu" for device in tensor.devices()):
        # NumPy's DLPack has none of ml_dtypes' types.
        return np.asarray(tensor)
    return np.from_dlpack(tensor)


def _from_torch(torch: Any, tensor: Any) -> np.ndarray:
    if tensor.requires_grad and torch.is_grad_enabled():
        raise TypeError(
            "the tensor needs gradients, which ufunctor does not compute; "
            "pass `tensor.detach()`, or call under `torch.no_grad()`"
        )
    if tensor.device.type != "cpu" or tensor.layout != torch.strided:
        raise TypeError(
            f"ufunctor needs a dense CPU tensor, not {tensor.layout} on {tensor.device}"
        )
    # NumPy has no room for a sign or a conjugate that is yet to be applied.
    plain = tensor.detach().resolve_conj().resolve_neg()
    dtype = np.dtype(str(tensor.dtype).removeprefix("torch."))
    if dtype.isbuiltin != _NUMPYS_OWN:
        plain = plain.view(getattr(torch, f"int{8 * dtype.itemsize}"))
    # Before PyTorch 2.9, its DLPack would give a read-only array.
    array: np.ndarray = plain.numpy().view(dtype)
    if tensor.is_conj() or tensor.is_neg():
        array.flags.writeable = False
    return array


def like(tensor: Any, array: np.ndarray) -> Any:
    """The array as one of the tensor's library."""
    if jax := _jax(tensor):
        return jax.device_put(array, next(iter(tensor.devices())), may_alias=True)
    if torch := _torch(tensor):
        if not array.flags.writeable or any(stride < 0 for stride in array.strides):
            array = array.copy()
        if array.dtype.isbuiltin == _NUMPYS_OWN:
            return torch.from_dlpack(array)
        return torch.from_dlpack(array.view(f"i{array.itemsize}")).view(
            getattr(torch, array.dtype.name)
        )
    return (
        tensor.__array_namespace__().from_dlpack(array)
        if hasattr(tensor, "__array_namespace__")
        else array
    )


def call(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls it with NumPy's arrays for tensors. Its results become tensors like the first."""
    pairs: dict[int, tuple[Any, np.ndarray]] = {}

    def inwards(value: Any) -> Any:
        if is_tensor(value) and id(value) not in pairs:
            pairs[id(value)] = value, to_numpy(value)
        return pairs[id(value)][1] if is_tensor(value) else value

    def outwards(value: Any) -> Any:
        if not isinstance(value, np.ndarray | np.generic):
            return value
        own = (tensor for tensor, array in pairs.values() if array is value)
        found = next(own, None)
        return like(next(iter(pairs.values()))[0], np.asarray(value)) if found is None else found

    args = mapped(inwards, args, (tuple,))
    result = function(
        *args, **{key: mapped(inwards, value, (tuple,)) for key, value in kwargs.items()}
    )
    return mapped(outwards, result) if pairs else result

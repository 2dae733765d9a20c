"""numexpr's call."""

import functools
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from . import _tensors
from ._engine import Kernel

_NUMBERS = (float, int, bool, complex)


@functools.lru_cache(256)
def _free_names(text: str) -> list[str]:
    return Kernel(text, []).free_names()


@functools.lru_cache(256)
def _kernel(text: str, *names: str) -> Kernel:
    return Kernel(text, names)


def evaluate(
    ex: str,
    local_dict: Mapping[str, Any] | None = None,
    global_dict: Mapping[str, Any] | None = None,
    out: Any = None,
    order: str = "K",
    casting: str = "same_kind",
    **variables: Any,
) -> Any:
    """Computes a formula in NumPy's names, such as `"2*a + b**2"`, with NumPy's result types.

    A name is looked up among the keyword arguments, then in `local_dict`, then in `global_dict`.
    The last two default to the caller's variables. The text is parsed, and never run as Python.
    The result is an array, or a tuple if the formula has several. `out` takes it, and may overlap
    any input. `order` and `casting` are as for a ufunc.
    """
    if not isinstance(ex, str):
        raise TypeError(f"a formula is a string, not {type(ex).__name__}")
    caller = sys._getframe(1)
    scopes = (
        variables,
        caller.f_locals if local_dict is None else local_dict,
        caller.f_globals if global_dict is None else global_dict,
    )
    names, values, has_tensors = [], [], out is not None and _tensors.is_tensor(out)
    for name in _free_names(ex):
        for scope in scopes:
            if name in scope:
                value = scope[name]
                if type(value) is not np.ndarray and type(value) not in _NUMBERS:
                    # A formula has its own `np` and `float32`.
                    if isinstance(value, ModuleType) or callable(value):
                        break
                    has_tensors |= _tensors.is_tensor(value)
                    value = value if _tensors.is_tensor(value) else as_array(value, f"`{name}`")
                names.append(name)
                values.append(value)
                break
    arguments: tuple[Any, ...] = (_kernel(ex, *names), out, order, casting, *values)
    return _tensors.call(_run, arguments, {}) if has_tensors else _run(*arguments)


def as_array(value: Any, name: str) -> np.ndarray:
    """NumPy's `asarray`, unless that would lose a mask."""
    masked = sys.modules.get("numpy.ma")
    if masked and isinstance(value, masked.MaskedArray):
        raise TypeError(f"{name} is a masked array, whose mask would be lost; pass its `filled()`")
    return np.asarray(value)


def _run(kernel: Kernel, out: Any, order: str, casting: Any, *values: Any) -> Any:
    if out is None:
        results = kernel(*values)
        if order != "K":
            results = tuple(np.asarray(result, order=order) for result in results)  # type: ignore[call-overload]
        return results[0] if len(results) == 1 else results
    outputs = out if isinstance(out, tuple) else (out,)
    if not all(isinstance(output, np.ndarray) for output in outputs):
        raise TypeError("`out` must be an array, or a tuple with one for each result")
    if casting == "same_kind":
        kernel.write(outputs, *values)
        return out
    for output, result in zip(outputs, kernel(*values), strict=True):
        np.copyto(output, result, casting)
    return out

"""The reductions and row functions, on any kind of array, and within fused functions."""

import builtins
from typing import Any

import numpy as np

from . import _dask, _tensors
from ._arrays import call_function
from ._engine import is_supported
from ._evaluate import as_array
from ._fuse import Fused
from ._nests import leaves
from ._trace import is_tracer

Axes = int | tuple[int, ...] | None

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "average",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "cumulative_max",
    "cumulative_min",
    "layer_norm",
    "log_softmax",
    "logcumsumexp",
    "logsumexp",
    "max",
    "mean",
    "min",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
    "prod",
    "ptp",
    "rms_norm",
    "softmax",
    "std",
    "sum",
    "var",
    "vecdot",
    "vector_norm",
]


def _record(name: str, /, *args: Any, **kwargs: Any) -> Any:
    def when_replayed(*args: Any, **kwargs: Any) -> Any:
        return _call(name, *args, **kwargs)

    trace = next(leaf._trace for leaf in leaves((args, kwargs)) if is_tracer(leaf))
    return call_function(trace, name, when_replayed, args, kwargs)


class _Own(Fused[..., Any]):
    """One of our own functions, which NumPy could not take over."""

    _heeds_errstate = False


_fused: dict[str, _Own] = {}


def _call(name: str, x: Any, /, *others: Any, **kwargs: Any) -> Any:
    """The formula's function of this name."""
    is_foreign = _tensors.is_tensor(x) or _dask.is_array(x)
    if not (type(x) is np.ndarray or is_foreign or builtins.any(map(is_tracer, leaves(x)))):
        x = as_array(x, "the operand")
        if not is_supported(x.dtype):
            raise TypeError(f"{name} takes numbers, not values of type {x.dtype}")
    if name not in _fused:
        _fused[name] = _Own(_record, strict=True)
    return _fused[name](name, x, *others, **kwargs)


def _given(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def sum(
    x: Any,
    axis: Axes = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    """The sum. Floats are added pairwise or better, along any axis."""
    return _call(
        "sum", x, axis, keepdims=keepdims, **_given(dtype=dtype, initial=initial, where=where)
    )


def prod(
    x: Any,
    axis: Axes = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    """The product, which neither overflows nor underflows midway."""
    return _call(
        "prod", x, axis, keepdims=keepdims, **_given(dtype=dtype, initial=initial, where=where)
    )


def nansum(
    x: Any,
    axis: Axes = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    """The sum, where NaN counts as 0."""
    return _call(
        "nansum", x, axis, keepdims=keepdims, **_given(dtype=dtype, initial=initial, where=where)
    )


def nanprod(
    x: Any,
    axis: Axes = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    """The product, where NaN counts as 1."""
    return _call(
        "nanprod", x, axis, keepdims=keepdims, **_given(dtype=dtype, initial=initial, where=where)
    )


def mean(
    x: Any, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False, where: Any = None
) -> Any:
    """The mean."""
    return _call("mean", x, axis, keepdims=keepdims, **_given(dtype=dtype, where=where))


def nanmean(
    x: Any, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False, where: Any = None
) -> Any:
    """The mean of the values that are not NaN."""
    return _call("nanmean", x, axis, keepdims=keepdims, **_given(dtype=dtype, where=where))


def var(
    x: Any,
    axis: Axes = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = None,
) -> Any:
    """The variance, in one trip through memory."""
    return _call("var", x, axis, ddof=ddof, keepdims=keepdims, **_given(dtype=dtype, where=where))


def std(
    x: Any,
    axis: Axes = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = None,
) -> Any:
    """The standard deviation."""
    return _call("std", x, axis, ddof=ddof, keepdims=keepdims, **_given(dtype=dtype, where=where))


def nanvar(
    x: Any,
    axis: Axes = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = None,
) -> Any:
    """The variance of the values that are not NaN."""
    return _call(
        "nanvar", x, axis, ddof=ddof, keepdims=keepdims, **_given(dtype=dtype, where=where)
    )


def nanstd(
    x: Any,
    axis: Axes = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = None,
) -> Any:
    """The standard deviation of the values that are not NaN."""
    return _call(
        "nanstd", x, axis, ddof=ddof, keepdims=keepdims, **_given(dtype=dtype, where=where)
    )


def min(
    x: Any, axis: Axes = None, *, keepdims: bool = False, initial: Any = None, where: Any = None
) -> Any:
    """The least value, or NaN if there is one."""
    return _call("min", x, axis, keepdims=keepdims, **_given(initial=initial, where=where))


def max(
    x: Any, axis: Axes = None, *, keepdims: bool = False, initial: Any = None, where: Any = None
) -> Any:
    """The greatest value, or NaN if there is one."""
    return _call("max", x, axis, keepdims=keepdims, **_given(initial=initial, where=where))


def nanmin(
    x: Any, axis: Axes = None, *, keepdims: bool = False, initial: Any = None, where: Any = None
) -> Any:
    """The least value that is not NaN."""
    return _call("nanmin", x, axis, keepdims=keepdims, **_given(initial=initial, where=where))


def nanmax(
    x: Any, axis: Axes = None, *, keepdims: bool = False, initial: Any = None, where: Any = None
) -> Any:
    """The greatest value that is not NaN."""
    return _call("nanmax", x, axis, keepdims=keepdims, **_given(initial=initial, where=where))


def any(x: Any, axis: Axes = None, *, keepdims: bool = False, where: Any = None) -> Any:
    """Whether some value is true."""
    return _call("any", x, axis, keepdims=keepdims, **_given(where=where))


def all(x: Any, axis: Axes = None, *, keepdims: bool = False, where: Any = None) -> Any:
    """Whether every value is true."""
    return _call("all", x, axis, keepdims=keepdims, **_given(where=where))


def logsumexp(x: Any, axis: Axes = None, *, keepdims: bool = False, where: Any = None) -> Any:
    """`log(sum(exp(x)))`, without overflow."""
    return _call("logsumexp", x, axis, keepdims=keepdims, **_given(where=where))


def count_nonzero(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """How many values are not zero."""
    return _call("count_nonzero", x, axis, **_given(keepdims=keepdims or None))


def ptp(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """The greatest value less the least."""
    return _call("ptp", x, axis, **_given(keepdims=keepdims or None))


def argmin(x: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """The first position of the least value."""
    return _call("argmin", x, axis, keepdims=keepdims)


def argmax(x: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """The first position of the greatest value."""
    return _call("argmax", x, axis, keepdims=keepdims)


def nanargmin(x: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """The first position of the least value that is not NaN."""
    return _call("nanargmin", x, axis, keepdims=keepdims)


def nanargmax(x: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """The first position of the greatest value that is not NaN."""
    return _call("nanargmax", x, axis, keepdims=keepdims)


def cumsum(x: Any, axis: int | None = None, dtype: Any = None) -> Any:
    """The running sum. Without an axis, it is of the flattened array."""
    return _call("cumsum", x, axis, **_given(dtype=dtype))


def cumprod(x: Any, axis: int | None = None, dtype: Any = None) -> Any:
    """The running product. Without an axis, it is of the flattened array."""
    return _call("cumprod", x, axis, **_given(dtype=dtype))


def cumulative_min(x: Any, axis: int | None = None) -> Any:
    """The least value so far. Only a vector can leave the axis out."""
    return _call("cumulative_min", x, axis)


def cumulative_max(x: Any, axis: int | None = None) -> Any:
    """The greatest value so far. Only a vector can leave the axis out."""
    return _call("cumulative_max", x, axis)


def logcumsumexp(x: Any, axis: int | None = None) -> Any:
    """`log(cumsum(exp(x)))`, without overflow. Only a vector can leave the axis out."""
    return _call("logcumsumexp", x, axis)


def average(x: Any, axis: Axes = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    """The weighted mean."""
    return _call("average", x, axis, weights, keepdims=keepdims)


def softmax(x: Any, axis: Axes = -1) -> Any:
    """`exp(x) / sum(exp(x))`, without overflow, computed in at least float32."""
    return _call("softmax", x, axis)


def log_softmax(x: Any, axis: Axes = -1) -> Any:
    """`x - logsumexp(x)`, computed in at least float32."""
    return _call("log_softmax", x, axis)


def layer_norm(x: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5) -> Any:
    """`(x - mean) / sqrt(var + eps) * weight + bias`, along the last axis."""
    return _call("layer_norm", x, weight, bias, eps)


def rms_norm(x: Any, weight: Any = None, eps: float | None = None) -> Any:
    """`x / sqrt(mean(x**2) + eps) * weight`, along the last axis. `eps` defaults to the type's."""
    return _call("rms_norm", x, weight, eps)


def vector_norm(x: Any, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Any:
    """The norm of order `ord`, which neither overflows nor underflows midway."""
    return _call("vector_norm", x, axis=axis, keepdims=keepdims, ord=ord)


def vecdot(x: Any, y: Any, *, axis: int = -1) -> Any:
    """The sum of `conj(x) * y` along an axis."""
    return _call("vecdot", x, y, axis=axis)

"""What a traced function finds in place of `numpy`, `math` and `type`.

NumPy has no protocol for `asarray` or `zeros`, nor `math` for a number. So the function runs with
its globals seen through a layer that has stand-ins for these.
"""

import builtins
import functools
import math
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ._arrays import Array, call_function
from ._bytecode import scan
from ._nests import leaves
from ._numbers import Number, compute, is_number
from ._trace import Trace, is_tracer, real

_CONVERSIONS = ("asarray", "asanyarray", "array", "ascontiguousarray")
_CREATIONS = ("zeros", "ones", "empty", "full")


def _convert(function: Callable[..., Any], trace: Trace, *args: Any, **kwargs: Any) -> Any:
    if not args or not any(type(leaf) is Array for leaf in leaves(args[0])):
        return function(*real(args), **real(kwargs))
    name, dtype = function.__name__, kwargs.get("dtype", args[1] if len(args) > 1 else None)
    is_plain = len(args) <= 2 and not kwargs.keys() - {"dtype"}
    is_same = (
        type(args[0]) is Array
        and not args[0]._is_scalar
        and (dtype is None or args[0].dtype == dtype)
    )
    if is_plain and is_same and name in ("asarray", "asanyarray"):
        return args[0]
    own = "ascontiguousarray" if name == "ascontiguousarray" and is_same else "array"
    if is_plain:
        args, kwargs = args[:1], {} if dtype is None else {"dtype": dtype}
    return call_function(trace, own if is_plain else None, function, args, kwargs)


def _create(function: Callable[..., Any], trace: Trace, *args: Any, **kwargs: Any) -> Any:
    """An array like one of the trace's is traced too, since it is likely to be written to."""
    shape = real(args[0]) if args else None
    shape = (shape,) if type(shape) is int else shape
    is_like = (
        type(shape) is tuple and all(type(of) is int for of in shape) and shape in trace.shapes
    )
    if not (is_like and shape and trace.is_recording):
        return function(*real(args), **real(kwargs))
    name = "zeros" if function is np.empty else function.__name__
    if name != "full" and len(args) == 2:
        kwargs["dtype"], args = args[1], args[:1]
    return call_function(trace, name, function, args, kwargs)


def _of_numbers(function: Callable[..., Any], _: Trace, *args: Any, **kwargs: Any) -> Any:
    if not kwargs and all(map(is_number, args)) and any(type(of) is Number for of in args):
        return compute(function, *args)
    return function(*args, **kwargs)


def _type(function: Callable[..., Any], _: Trace, *args: Any) -> Any:
    return args[0].__class__ if len(args) == 1 and is_tracer(args[0]) else function(*args)


_SHIMS: dict[int, Callable[..., Any]] = {
    **{id(getattr(np, name)): _convert for name in _CONVERSIONS},
    **{id(getattr(np, name)): _create for name in _CREATIONS},
    **{id(value): _of_numbers for value in vars(math).values() if callable(value)},
    id(type): _type,
}
"""By the identity of what each stands for."""


def _shimmed(value: Any, trace: Trace) -> Any:
    if value is np or value is math:
        return _Module(value, trace)
    return functools.partial(_SHIMS[id(value)], value, trace) if id(value) in _SHIMS else value


class _Module:
    def __init__(self, module: ModuleType, trace: Trace) -> None:
        self.__module, self.__trace = module, trace

    def __getattr__(self, name: str) -> Any:
        return _shimmed(getattr(self.__module, name), self.__trace)


class _Globals(dict[str, Any]):
    def __init__(self, function: FunctionType, trace: Trace) -> None:
        super().__init__(__builtins__=vars(builtins), __name__=function.__module__)
        self._function, self._trace = function, trace

    def __missing__(self, name: str) -> Any:
        own = self._function.__globals__
        return _shimmed(own[name] if name in own else vars(builtins)[name], self._trace)


def with_shims(function: Callable[..., Any], trace: Trace) -> Callable[..., Any]:
    # A global that the function sets would be set in the layer.
    if not isinstance(function, FunctionType) or scan(function.__code__).needs_own_globals:
        return function
    shimmed = FunctionType(
        function.__code__,
        _Globals(function, trace),
        None,
        function.__defaults__,
        function.__closure__,
    )
    shimmed.__kwdefaults__ = function.__kwdefaults__
    return shimmed

"""Stand-ins for numbers. A program repeats their arithmetic, so a new value needs no new trace."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ._nests import leaves
from ._trace import NUMBERS, Trace, Tracer, is_tracer, real

ARITHMETIC = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide",
    "floordiv": "floor_divide", "mod": "remainder", "pow": "power", "and": "bitwise_and",
    "or": "bitwise_or", "xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift",
    "matmul": "matmul", "divmod": "divmod",
}  # fmt: skip
"""Python's name for each operator that has a reflected form, and NumPy's."""
COMPARISONS = {
    "lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal", "eq": "equal",
    "ne": "not_equal",
}  # fmt: skip
UNARY = {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}


def operator_of(name: str) -> Callable[..., Any]:
    return divmod if name == "divmod" else getattr(operator, f"__{name}__")


def is_number(value: Any) -> bool:
    """Whether it is a number of Python's or NumPy's, or stands for one."""
    return (
        type(value) in NUMBERS
        or type(value) is Number
        or issubclass(type(value), np.number | np.bool)
    )


class Number(Tracer):
    """It knows its value. Any use but arithmetic fixes that for the trace."""

    __slots__ = ("_is_fixed", "_name")

    def __init__(self, trace: Trace, name: str, value: Any) -> None:
        super().__init__(trace, value)
        self._name, self._is_fixed = name, False
        trace.source.require_type(name, value)

    def _real(self) -> Any:
        if not self._is_fixed and self._trace.is_recording:
            self._is_fixed = True
            self._trace.source.require_equal(self._name, self._slot.value)
        return self._slot.value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._slot.value)

    def __bool__(self) -> bool:
        truth = bool(self._slot.value)
        if self._trace.is_recording:
            self._trace.source.require(self._name if truth else f"not {self._name}")
        return truth

    def __getattr__(self, name: str) -> Any:
        getattr(self._slot.value, name)
        return getattr(self._real(), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._real(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        from ._arrays import Array

        if method == "__call__" and not kwargs and all(map(is_number, inputs)):
            return compute(ufunc, *inputs)
        return Array.__array_ufunc__(self, ufunc, method, *inputs, **kwargs)  # type: ignore[arg-type]

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if any(is_tracer(leaf) and type(leaf) is not Number for leaf in leaves((args, kwargs))):
            return NotImplemented
        return function(*real(args), **real(kwargs))


def compute(function: Callable[..., Any], *operands: Any) -> Any:
    """A function of numbers, at least one of which is traced."""
    traces = {operand._trace for operand in operands if type(operand) is Number}
    trace = traces.pop()
    if traces or not trace.is_recording:
        return function(*real(operands))
    source = trace.source
    try:
        value = function(*(of._slot.value if type(of) is Number else of for of in operands))
    except Exception:
        # The function may catch it, and what it then does holds only for these values.
        real(operands)
        raise
    if not is_number(value):
        real(operands)
        return value
    names = (of._name if type(of) is Number else source.constant(of) for of in operands)
    return Number(trace, source.assign(f"{source.constant(function)}({', '.join(names)})"), value)


def _binary(function: Callable[..., Any], ufunc: str, is_reflected: bool) -> Callable[..., Any]:
    def method(self: Number, other: Any, *modulus: Any) -> Any:
        operands = (other, self) if is_reflected else (self, other)
        if modulus:
            return pow(*real((*operands, *modulus)))
        if is_number(other):
            return compute(function, *operands)
        if type(other) is np.ndarray:
            return getattr(np, ufunc)(*operands)
        return NotImplemented if is_tracer(other) else function(*real(operands))

    return method


def _add_methods() -> None:
    for name, ufunc in (ARITHMETIC | COMPARISONS).items():
        setattr(Number, f"__{name}__", _binary(operator_of(name), ufunc, False))
        if name in ARITHMETIC:
            setattr(Number, f"__r{name}__", _binary(operator_of(name), ufunc, True))
    exact = {name: operator_of(name) for name in UNARY} | {"round": round}
    for name, function in exact.items():
        setattr(
            Number, f"__{name}__", lambda *operands, function=function: compute(function, *operands)
        )
    fixing = [
        float,
        int,
        complex,
        hash,
        repr,
        str,
        format,
        operator.index,
        math.floor,
        math.ceil,
        math.trunc,
    ]
    for function in fixing:  # type: ignore[assignment]
        setattr(
            Number,
            f"__{function.__name__}__",
            lambda *operands, function=function: function(*real(operands)),
        )


_add_methods()

"""Stand-ins for arrays, with NumPy's rules for which of them share memory."""

import copy
import functools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _calls, _writes
from ._engine import can_update
from ._graph import Node, Untraceable
from ._numbers import ARITHMETIC, COMPARISONS, UNARY, operator_of
from ._spelling import node_of, spell_type
from ._trace import Trace, Tracer, is_tracer, real

# Each is planned by itself, so a loop over more is left to NumPy.
MOST_ROWS = 64
MOST_PARTIAL_WRITES = 256

_VIEWS = frozenset(
    "reshape ravel transpose permute_dims matrix_transpose swapaxes moveaxis squeeze expand_dims "
    "flip flipud fliplr rot90 broadcast_to atleast_1d atleast_2d atleast_3d split real imag view "
    "asarray ascontiguousarray".split()
)
"""The functions whose result may share its operand's memory."""
_KEEPING_ARRAYS = _VIEWS - {"flip"} | {"where", "copy", "array", "astype", "zeros", "ones", "full"}
"""The functions that give an array without axes, where others give a NumPy scalar."""
_OF_TYPES = (np.result_type, np.can_cast, np.iscomplexobj, np.isrealobj, np.ndim, np.common_type)
_METHODS = (
    "all any argmax argmin clip cumprod cumsum dot max mean min nonzero prod ravel repeat round "
    "searchsorted squeeze std sum swapaxes take var"
)


@dataclass(eq=False, slots=True)
class Memory:
    """What an array shares with its views."""

    argument: Node | None = None
    writes: int = 0
    node: Node | None = None
    """What the argument holds, once that has been written."""


class Array(Tracer):
    __slots__ = ("_is_scalar", "_memory", "_node", "_origin", "_view", "_writes")
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self, trace: Trace, node: Node, memory: Memory | None = None, is_scalar: bool = False
    ) -> None:
        super().__init__(trace, node.value)
        self._node, self._memory, self._is_scalar = node, memory or Memory(), is_scalar
        self._writes = self._memory.writes
        """How many of the memory's writes the node has."""
        self._origin: tuple[Array, Any] | None = None
        """The array and the subscript that this is a view of."""
        self._view: Callable[[Any], Any] | None = None
        """If it is a view of an argument, what makes it from that."""

    def _real(self) -> Any:
        self._trace.give_up("a use of an array's values")
        return self._slot.value

    def _current(self) -> Node:
        if self._writes != self._memory.writes:
            if self._origin is None:
                raise Untraceable(
                    "an array is read after a write to another that may share its memory"
                )
            self._node = _calls.of_index(self._trace, self._origin[0]._current(), self._origin[1])
            self._writes = self._memory.writes
        return self._node

    def _write(self, node: Node) -> None:
        trace, memory = self._trace, self._memory
        if self._origin:
            whole, key = self._origin
            return whole._assign(key, node)
        if argument := memory.argument:
            others = (of.value for of in trace.arguments if of is not argument)
            if (
                self._view
                or type(argument.value) is not np.ndarray
                or trace.other_arrays is None
                or not can_update(argument.value, *others, *trace.other_arrays)
            ):
                trace.may_repeat = False
                raise Untraceable(
                    "the argument is read-only, is written through a reshape, or may also be "
                    "reached by another name"
                )
            memory.node = node
        elif self._node.function == "broadcast_to":
            raise Untraceable("it writes to a broadcast")
        memory.writes += 1
        self._node, self._writes, trace.has_written = node, memory.writes, True

    def _assign(self, key: Any, node: Node) -> None:
        if self._is_scalar or self._memory.writes >= MOST_PARTIAL_WRITES:
            raise Untraceable(
                f"it writes to a scalar, or to over {MOST_PARTIAL_WRITES} parts of one array"
            )
        self._write(_writes.assigned(self._trace, self._current(), key, node))

    def _derived(self, node: Node, view: Callable[[Any], Any]) -> "Array":
        """An array that may share this one's memory, and that `view` makes from it."""
        derived, own = Array(self._trace, node, self._memory), self._view
        if self._memory.argument:
            derived._view = (lambda argument: view(own(argument))) if own else view
        return derived

    def _fact(self, name: str, read: Callable[[Node], Any]) -> Any:
        if self._trace.is_recording:
            try:
                return read(self._node)
            except Untraceable as cause:
                self._trace.give_up(f"`.{name}`: {cause}")
        return getattr(self._slot.value, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        kind: type = self._fact(
            "__class__", lambda node: node.dtype.type if self._is_scalar else np.ndarray
        )
        return kind

    @property
    def dtype(self) -> Any:
        return self._fact("dtype", lambda node: node.dtype)

    @property
    def ndim(self) -> Any:
        return self._fact("ndim", lambda node: len(node.shape))

    @property
    def shape(self) -> Any:
        return self._fact("shape", self._trace.shape_of)

    size = property(lambda self: functools.reduce(operator.mul, self.shape, 1))
    itemsize = property(lambda self: self.dtype.itemsize)
    nbytes = property(lambda self: self.size * self.itemsize)
    T = property(np.transpose)
    mT = property(np.matrix_transpose)
    real = property(np.real)
    imag = property(np.imag)

    def __len__(self) -> int:
        return self.shape[0] if self.ndim else len(self._node.stand_in())

    def __iter__(self) -> Iterator[Any]:
        if len(self) > MOST_ROWS:
            self._trace.give_up(f"a loop over more than {MOST_ROWS} rows")
        return (self[index] for index in range(len(self)))

    def __getattribute__(self, name: str) -> Any:
        # Code tells a scalar from an array by these.
        if name in ("__len__", "__iter__") and self._is_scalar:
            raise AttributeError(name)
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        # NumPy asks for its protocols by name, and `__array__` is the one to answer.
        if name.startswith("_") or (self._trace.is_recording and not hasattr(self.__class__, name)):
            raise AttributeError(f"{self.__class__.__name__!r} object has no attribute {name!r}")
        self._trace.give_up(f"`.{name}`")
        return getattr(self._slot.value, name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        self._trace.give_up(
            "a write to an array that is no argument, or `numpy.asarray` in a helper"
        )
        return np.asarray(self._slot.value, dtype, copy=copy)

    def __array_namespace__(self, **_: Any) -> Any:
        return np

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method == "__call__":
            return _call_ufunc(self._trace, ufunc, ufunc, inputs, kwargs)
        name = _calls.FUNCTIONS.get(ufunc, ufunc.__name__)
        return call_function(
            self._trace, f"{name}.{method}", getattr(ufunc, method), inputs, kwargs
        )

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function in (np.shape, np.size) and len(args) == 1 and not kwargs:
            return getattr(self, function.__name__)
        if function in _OF_TYPES and self._trace.is_recording:
            return function(
                *(of._node.stand_in() if type(of) is Array else real(of) for of in args), **kwargs
            )
        return call_function(self._trace, _calls.FUNCTIONS.get(function), function, args, kwargs)

    def __getitem__(self, key: Any) -> Any:
        def record(array: Array, key: Any) -> Array:
            node = _calls.of_index(self._trace, array._current(), key)
            is_scalar = not node.shape and not any(
                of is ... for of in (key if type(key) is tuple else [key])
            )
            if is_scalar or array._is_scalar or not _calls.is_basic(key):
                return Array(self._trace, node, is_scalar=is_scalar)
            view = array._derived(node, operator.itemgetter(real(key)))
            view._origin = array, real(key)
            return view

        return self._trace.call("a subscript", operator.getitem, (self, key), {}, record)

    def __setitem__(self, key: Any, value: Any) -> None:
        def record(array: Array, key: Any, value: Any) -> None:
            # Python ends `x[1:] += y` by assigning the view to itself.
            origin = value._origin if type(value) is Array else None
            if not (
                origin and origin[0] is array and _calls.is_basic(key) and origin[1] == real(key)
            ):
                array._assign(key, node_of(self._trace, value))

        self._trace.call("an assignment", operator.setitem, (self, key, value), {}, record)

    def _method(self, method: str, name: str, args: Any, kwargs: dict[str, Any], own: Any) -> Any:
        """A method that is the function `name` of `own` arguments."""

        def function(array: Any, *_: Any) -> Any:
            return getattr(array, method)(*real(args), **real(kwargs))

        return call_function(self._trace, name, function, (self, *own), {})

    def reshape(self, *shape: Any, **kwargs: Any) -> Any:
        return self._method(
            "reshape",
            "reshape" if not kwargs else "",
            shape,
            kwargs,
            shape if len(shape) == 1 else [shape],
        )

    def transpose(self, *axes: Any) -> Any:
        return self._method("transpose", "transpose", axes, {}, axes if len(axes) <= 1 else [axes])

    def flatten(self, *args: Any, **kwargs: Any) -> Any:
        return self._method("flatten", "" if args or kwargs else "flatten", args, kwargs, [])

    def copy(self, order: str = "C") -> Any:
        # The engine's copy keeps the order of its operand.
        is_reordered = order == "C" and self._trace.is_recording and self.ndim > 1
        rows = (
            call_function(self._trace, "ascontiguousarray", np.ascontiguousarray, (self,), {})
            if is_reordered
            else self
        )
        if type(rows) is not Array:
            return rows.copy()
        return rows._method("copy", "copy" if order in ("C", "K") else "", [order], {}, [])

    def view(self, *args: Any, **kwargs: Any) -> Any:
        is_plain = len(args) == 1 and not kwargs and args[0] is not np.ndarray
        return self._method(
            "view", "view" if is_plain else "", args, kwargs, [_type(of) for of in args]
        )

    def astype(self, dtype: Any, *args: Any, **kwargs: Any) -> Any:
        if not args and kwargs == {"copy": False} and self.dtype == dtype:
            return self
        name = "" if args or kwargs.keys() - {"copy"} else "astype"
        return self._method("astype", name, (dtype, *args), kwargs, [_type(dtype)])

    def conjugate(self) -> Any:
        return np.conjugate(self) if self.dtype.kind == "c" else self

    conj = conjugate

    def fill(self, value: Any) -> None:
        self[...] = value

    def __copy__(self) -> Any:
        return self.copy("K")

    def __deepcopy__(self, _: Any) -> Any:
        return copy.copy(self)

    def __reduce__(self) -> Any:
        return self._real().__reduce__()


def _type(dtype: Any) -> Any:
    try:
        return np.dtype(dtype)
    except TypeError:
        return object()


def _call_ufunc(
    trace: Trace, ufunc: np.ufunc, function: Callable[..., Any], inputs: Any, kwargs: Any
) -> Any:
    def record(
        *inputs: Any, out: Any = (), where: Any = True, dtype: Any = None, **others: Any
    ) -> Any:
        if others or (where is not True and not out):
            raise Untraceable(f"it has the argument `{next(iter(others), 'where')}`")
        nodes = _calls.of_ufunc(trace, ufunc, inputs, dtype)
        if out:
            return _written(trace, out[0] if len(out) == 1 else None, nodes[0], where)
        results = tuple(Array(trace, node, is_scalar=not node.shape) for node in nodes)
        return results if len(results) > 1 else results[0]

    return trace.call(f"`{ufunc.__name__}`", function, inputs, kwargs, record)


def _written(trace: Trace, out: Any, new: Node, where: Any = True) -> Array:
    if type(out) is not Array or out._is_scalar:
        raise Untraceable("it writes to several arrays, or to one that is no argument")
    out._write(_writes.as_output(trace, out._current(), new, where))
    return out


def call_function(
    trace: Trace, name: str | None, function: Callable[..., Any], args: Any, kwargs: Any
) -> Any:
    """Calls a function that formulas know by `name`, if by any."""

    def record(*args: Any, out: Any = None, **kwargs: Any) -> Any:
        if not name:
            raise Untraceable("ufunctor has no such function, or not with these arguments")
        if name == "astype":
            args = (args[0], *map(_type, args[1:]))
        if kwargs.get("dtype") is not None:
            kwargs["dtype"] = _type(kwargs["dtype"])
            spell_type(kwargs["dtype"])
        nodes = _calls.of_function(trace, name, args, kwargs)
        if out is not None:
            out = out[0] if type(out) is tuple else out
            if not is_tracer(out) or (nodes[0].dtype, nodes[0].shape) != (
                out.dtype,
                out._node.shape,
            ):
                raise Untraceable("its output is not of its result's type and shape")
            return _written(trace, out, nodes[0])
        is_many = len(nodes) > 1 or nodes[0].text.endswith("[0]")
        results = [
            _result(trace, name, node, function, (args, kwargs), index if is_many else None)
            for index, node in enumerate(nodes)
        ]
        return results if name == "split" else tuple(results) if is_many else results[0]

    return trace.call(f"`{name or function.__name__}`", function, args, kwargs, record)


def _result(
    trace: Trace, name: str, node: Node, function: Any, arguments: Any, index: int | None
) -> Array:
    (first, *rest), kwargs = arguments[0] or [None], arguments[1]
    is_array = type(first) is Array and not first._is_scalar
    if name not in _VIEWS or not is_array:
        keeps_array = name.endswith("_like") or (
            name in _KEEPING_ARRAYS and (is_array or name not in ("astype", "real", "imag"))
        )
        return Array(trace, node, is_scalar=not node.shape and not keeps_array)
    if any(type(of) is Array for of in (*rest, *kwargs.values())):
        raise Untraceable("a view depends on an array's values")
    rest, kwargs = real((rest, kwargs))

    def view(array: Any) -> Any:
        made = function(array, *rest, **kwargs)
        return made if index is None else made[index]

    derived: Array = first._derived(node, view)
    return derived


def _operator(name: str, ufunc: np.ufunc, is_reflected: bool) -> Callable[..., Any]:
    def method(self: Array, *other: Any) -> Any:
        if other and getattr(type(other[0]), "__array_ufunc__", True) is None:
            return NotImplemented
        inputs = (*other, self) if is_reflected else (self, *other)
        return _call_ufunc(self._trace, ufunc, operator_of(name), inputs, {})

    return method


def _in_place(name: str, ufunc: np.ufunc) -> Callable[..., Any]:
    def method(self: Array, other: Any) -> Any:
        def record(array: Array, other: Any) -> Array:
            node = _calls.of_ufunc(self._trace, ufunc, (array, other))[0]
            return (
                Array(self._trace, node, is_scalar=not node.shape)
                if array._is_scalar
                else _written(self._trace, array, node)
            )

        return self._trace.call(
            f"`{ufunc.__name__}` in place", operator_of(f"i{name}"), (self, other), {}, record
        )

    return method


def _of_values(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Array, *others: Any) -> Any:
        what = (
            "a branch on an array's values" if name == "bool" else f"`{name}` of an array's values"
        )
        self._trace.give_up(what)
        return function(self._slot.value, *real(others))

    return method


def _add_methods() -> None:
    for name, ufunc in (ARITHMETIC | COMPARISONS | UNARY).items():
        setattr(Array, f"__{name}__", _operator(name, getattr(np, ufunc), False))
    for name, ufunc in ARITHMETIC.items():
        setattr(Array, f"__r{name}__", _operator(name, getattr(np, ufunc), True))
        if name != "divmod":
            setattr(Array, f"__i{name}__", _in_place(name, getattr(np, ufunc)))
    for name in _METHODS.split():

        def method(self: Array, *args: Any, name: str = name, **kwargs: Any) -> Any:
            def function(array: Any, *args: Any, **kwargs: Any) -> Any:
                return getattr(array, name)(*args, **kwargs)

            return call_function(self._trace, name, function, (self, *args), kwargs)

        setattr(Array, name, method)
    converting: list[Any] = [
        bool,
        float,
        int,
        complex,
        round,
        repr,
        str,
        format,
        operator.index,
        operator.contains,
    ]
    for function in converting:
        setattr(Array, f"__{function.__name__}__", _of_values(function.__name__, function))


_add_methods()

"""Whether a trace can be used again, and the checks that make that right.

A trace is repeated only if all that its function can reach is known: NumPy and its kin, numbers,
small containers and arrays, plain attributes, and functions of which the same is true. The program
checks that each of those is still what it was. Any other function, such as one that draws random
numbers, is traced again for each call, which is right whatever it does.
"""

import builtins
import enum
import functools
import inspect
from collections.abc import Callable
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from ._bytecode import IMPURE_NAMES, PURE_MODULES, Read, scan
from ._program import Source

MOST_FUNCTIONS = 64
MOST_ITEMS = 256
MOST_ARRAY_BYTES = 16 << 10

_UNCHANGING = (
    int,
    float,
    complex,
    str,
    bytes,
    range,
    slice,
    type(None),
    type(...),
    np.number,
    np.bool,
    np.dtype,
    np.ufunc,
    np.finfo,
    np.iinfo,
    enum.Enum,
)
_PURE_BUILTINS = frozenset(
    "abs all any bool callable complex dict divmod enumerate filter float format int isinstance "
    "len list map max min pow print range repr reversed round set slice sorted str sum tuple type "
    "zip".split()
)


class _Opaque(Exception):
    pass


def is_unchanging(value: Any) -> bool:
    """Whether it is a value, or a function of nothing but its arguments."""
    if issubclass(type(value), _UNCHANGING) or (
        isinstance(value, type) and issubclass(value, BaseException)
    ):
        return True
    if isinstance(value, ModuleType):
        path = value.__name__.split(".")
    elif callable(value) and isinstance(getattr(value, "__self__", builtins), ModuleType):
        path = f"{getattr(value, '__module__', '')}.{getattr(value, '__name__', '')}".split(".")
    else:
        return False
    if path[0] == "builtins":
        return path[-1] in _PURE_BUILTINS
    return (
        path[0].lstrip("_") in PURE_MODULES
        and IMPURE_NAMES.isdisjoint(path)
        and not hasattr(value, "_fused")
    )


def guard(function: Any, source: Source) -> Callable[[], bool] | None:
    """Adds the checks of all that a function reaches. If it cannot, it adds none and gives None.

    Otherwise it gives a test of whether the lists, dictionaries and arrays among that are still
    the same. A function that changes one has an effect, which a program would leave out.
    """
    before, walk = len(source.lines), _Walk(source)
    try:
        walk.visit(function)
    except _Opaque:
        del source.lines[before:]
        return None
    contents = list(map(_contents, walk.containers))
    return lambda: contents == list(map(_contents, walk.containers))


def _contents(container: Any) -> Any:
    """The source holds the old items, so no other object can take one's identity."""
    if type(container) is np.ndarray:
        return container.shape, container.tobytes()
    items = [*container, *container.values()] if type(container) is dict else container
    return list(map(id, items))


class _Walk:
    def __init__(self, source: Source) -> None:
        self.source, self.seen, self.functions = source, set[Any](), 0
        self.containers: list[Any] = []

    def hold(self, place: str, value: Any) -> Any:
        """Checks that this expression still gives the value."""
        self.source.require(f"{place} is {self.source.constant(value)}")
        return value

    def visit(self, value: Any) -> None:
        if is_unchanging(value) or id(value) in self.seen:
            return
        self.seen.add(id(value))
        kind, name = type(value), self.source.constant(value)
        if kind is FunctionType:
            self.visit_function(value)
        elif hasattr(kind, "_fused"):
            self.visit(value.__wrapped__)
        elif kind is functools.partial:
            for part in (value.func, value.args, value.keywords):
                self.visit(part)
        elif (
            isinstance(value, tuple) and len(value) <= MOST_ITEMS and not hasattr(value, "__dict__")
        ):
            for item in value:
                self.visit(item)
        elif kind in (list, dict) and len(value) <= MOST_ITEMS:
            self.containers.append(value)
            self.source.require(f"len({name}) == {len(value)}")
            for key in value if kind is dict else range(len(value)):
                self.visit(key)
                self.visit(self.hold(f"{name}[{self.source.constant(key)}]", value[key]))
        elif kind is np.ndarray and value.nbytes <= MOST_ARRAY_BYTES and not value.dtype.hasobject:
            self.containers.append(value)
            contents = self.source.constant(_contents(value))
            self.source.require(f"({name}.shape, {name}.tobytes()) == {contents}")
        else:
            raise _Opaque

    def visit_function(self, function: FunctionType) -> None:
        self.functions += 1
        found = scan(function.__code__)
        if found.is_opaque or self.functions > MOST_FUNCTIONS:
            raise _Opaque
        self.visit((*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()))
        for read in found.reads:
            self.follow(function, read)

    def follow(self, function: FunctionType, read: Read) -> None:
        place, value = self.root(function, read)
        if read.only_counts and not isinstance(value, np.ndarray | ModuleType):
            return
        key = (id(function.__globals__) if read.is_global else id(function), read.name)
        if key not in self.seen:
            self.seen.add(key)
            self.hold(place, value)
        for name in read.attributes:
            if type(value) is list and name == "append":
                return
            if is_unchanging(value) or isinstance(value, tuple | list | dict | np.ndarray):
                break
            own = inspect.getattr_static(value, name, None)
            is_computed = hasattr(type(own), "__get__") and not isinstance(
                own, MemberDescriptorType
            )
            if (
                not hasattr(value, name)
                or (own is None and getattr(value, name) is not None)
                or (is_computed and not isinstance(value, ModuleType))
            ):
                raise _Opaque
            value = self.hold(
                f"getattr({self.source.constant(value)}, {self.source.constant(name)})",
                getattr(value, name),
            )
        self.visit(value)

    def root(self, function: FunctionType, read: Read) -> tuple[str, Any]:
        """An expression for the variable, and its value."""
        constant = self.source.constant
        try:
            if not read.is_global:
                cell = (function.__closure__ or ())[function.__code__.co_freevars.index(read.name)]
                return f"{constant(cell)}.cell_contents", cell.cell_contents
            if read.name in function.__globals__:
                return (
                    f"{constant(function.__globals__)}[{constant(read.name)}]",
                    function.__globals__[read.name],
                )
            value = vars(builtins)[read.name]
        except (KeyError, ValueError):
            raise _Opaque from None
        return (
            f"{constant(function.__globals__)}.get({constant(read.name)}, {constant(value)})",
            value,
        )

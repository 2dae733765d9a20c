"""A call's arguments as the text of a formula."""

from typing import Any

import numpy as np

from ._engine import is_supported
from ._graph import Node, Untraceable
from ._numbers import Number, is_number
from ._trace import Trace, is_tracer, real

# A longer list is an array. Each item of a shorter one is written out, since it may be a length.
LONGEST_LIST = 64


class Speller:
    """Spells the arguments of one call, and gathers the operands among them."""

    def __init__(self, trace: Trace, are_integers_operands: bool) -> None:
        self.trace = trace
        self.operands: list[Node] = []
        self._are_integers_operands = are_integers_operands

    def arguments(self, args: Any, kwargs: dict[str, Any]) -> str:
        named = (f"{key}={self.spell(value)}" for key, value in kwargs.items())
        return ", ".join([*map(self.spell, args), *named])

    def index(self, key: Any) -> str:
        entries = key if type(key) is tuple else (key,)
        return "".join(f"{self._entry(entry)}, " for entry in entries) or "..."

    def _entry(self, entry: Any) -> str:
        if type(entry) is not slice:
            return self.spell(entry)
        bounds = (entry.start, entry.stop, entry.step)
        if not all(bound is None or is_number(bound) for bound in bounds):
            raise Untraceable("a slice has an array as a bound")
        return ":".join("" if bound is None else self.spell(bound) for bound in bounds)

    def spell(self, value: Any) -> str:
        kind = type(value)
        if value is None or value is Ellipsis or kind is bool:
            return "..." if value is Ellipsis else repr(value)
        if (
            isinstance(value, int | np.int64)
            and is_number(value)
            and not self._are_integers_operands
        ):
            # It may be an axis or a length, which the rest of the trace depends on.
            return repr(real(value) if isinstance(value, bool) else int(value))
        if kind is int:
            return repr(value)
        if kind is str and value.isidentifier():
            return f'"{value}"'
        if isinstance(value, np.dtype) or kind is type:
            return spell_type(value)
        if kind in (list, tuple) and (len(value) <= LONGEST_LIST or any(map(is_tracer, value))):
            items = "".join(f"{self.spell(item)}, " for item in value)
            return f"[{items}]" if kind is list else f"({items})"
        self.operands.append(node_of(self.trace, value))
        return f"{{{len(self.operands) - 1}}}"


def spell_type(value: Any) -> str:
    try:
        dtype = np.dtype(value)
    except (TypeError, ValueError):
        raise Untraceable(f"{value!r} is no type") from None
    if not (dtype.isnative and is_supported(dtype)):
        raise Untraceable(f"ufunctor has no type for {dtype}")
    return f'"{dtype.name}"'


def node_of(trace: Trace, value: Any) -> Node:
    """The node of an operand."""
    if type(value) is Number:
        return trace.leaf(value._name, value._slot.value)
    if is_tracer(value):
        node: Node = value._current()
        return node
    if type(value) in (list, tuple, range):
        if any(map(is_tracer, value)):
            speller = Speller(trace, are_integers_operands=False)
            return trace.nodes(f"np.asarray({speller.spell(value)})", speller.operands)[0]
        try:
            return trace.constant(np.asarray(value))
        except ValueError:
            raise Untraceable("a list is ragged") from None
    if type(value) is np.ndarray or issubclass(type(value), np.generic) or is_number(value):
        return trace.constant(value)
    raise Untraceable(f"an operand is of the type {type(value).__name__}")

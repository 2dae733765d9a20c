"""Values within tuples, lists and dictionaries."""

from collections.abc import Callable
from typing import Any

Kinds = tuple[type, ...]
_ALL: Kinds = (tuple, list, dict, slice)


def kind_of(value: Any) -> type:
    """Its type, where a named tuple counts as a tuple."""
    kind = type(value)
    return tuple if issubclass(kind, tuple) and hasattr(kind, "_make") else kind


def mapped(function: Callable[[Any], Any], value: Any, kinds: Kinds = _ALL) -> Any:
    """The value with `function` of each leaf. A container in which nothing changes stays itself."""
    kind = kind_of(value)
    if kind not in kinds:
        return function(value)
    old = (
        (value.start, value.stop, value.step)
        if kind is slice
        else value.values()
        if kind is dict
        else value
    )
    new = [mapped(function, item, kinds) for item in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    if kind is slice:
        return slice(*new)
    if kind is dict:
        return dict(zip(value, new, strict=True))
    return kind(new) if type(value) is kind else value._make(new)


def leaves(value: Any, kinds: Kinds = _ALL) -> list[Any]:
    found: list[Any] = []

    def note(leaf: Any) -> Any:
        found.append(leaf)
        return leaf

    mapped(note, value, kinds)
    return found

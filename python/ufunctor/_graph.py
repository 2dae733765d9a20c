"""What a trace computes, as a graph whose nodes are lines of a formula."""

import functools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._engine import Kernel

Shape = tuple[int, ...]


class TraceError(TypeError):
    """A function does something that cannot be fused, and `strict=True` forbids NumPy to do it."""

    __module__ = "ufunctor"


class Untraceable(Exception):
    """The graph cannot say what a call does. NumPy then runs the function from its start."""


@dataclass(eq=False, slots=True)
class Node:
    """An array, or a Python number."""

    text: str
    """Its formula, with `{0}` for the first operand. For a leaf, its name in the program."""
    operands: tuple["Node", ...]
    dtype: Any
    """None for a Python number, which is weak."""
    shape: Shape
    value: Any = None
    """What a leaf stands for in the call that is being traced."""
    function: str = ""
    """NumPy's name for what it does. It is "elementwise" for all of those."""
    axes: tuple[int, ...] = ()
    """The axes that a reduction, a scan or a row function runs along, counted from the end."""
    has_true_shape: bool = True
    """Whether its lengths are known. With a mask as an index, only their number is."""

    @property
    def is_leaf(self) -> bool:
        return self.value is not None

    def stand_in(self) -> Any:
        """Something of its type and shape that takes no memory."""
        return self.value if self.dtype is None else _ones(self.dtype, self.shape)


@functools.lru_cache(256)
def _ones(dtype: np.dtype, shape: Shape) -> np.ndarray:
    return np.broadcast_to(np.ones((), dtype), shape)


@functools.lru_cache(256)
def kernel_of(text: str, count: int) -> Kernel:
    """Functions that are traced anew for each call find their plans through this."""
    return Kernel(text, [f"v{index}" for index in range(count)])


def describe(text: str, operands: Sequence[Node]) -> tuple[list[tuple[np.dtype, Shape]], bool]:
    """The type and shape of each result of one line, and whether the shapes depend on values."""
    kernel = kernel_of(text.format(*(f"v{index}" for index in range(len(operands)))), len(operands))
    return kernel.describe(*(operand.stand_in() for operand in operands))


def in_order(roots: Iterable[Node], ends: Collection[Node] = ()) -> list[Node]:
    """All that the roots need, each after its operands. It does not look past `ends`."""
    done: dict[Node, None] = {}
    pending = list(roots)[::-1]
    while pending:
        node = pending[-1]
        waiting = [] if node in ends else [of for of in node.operands if of not in done]
        if not waiting:
            done[pending.pop()] = None
        pending += reversed(waiting)
    return list(done)


def formula(roots: Sequence[Node], ends: Collection[Node] = ()) -> tuple[str, list[Node]]:
    """The text that computes the roots, and its arguments: the leaves, and any of `ends`."""
    nodes = in_order(roots, ends)
    arguments = [node for node in nodes if node.is_leaf or node in ends]
    names, lines = {node: f"v{index}" for index, node in enumerate(arguments)}, []
    for node in nodes:
        if node not in names:
            names[node] = f"v{len(names)}"
            lines.append(f"{names[node]} = {node.text.format(*map(names.get, node.operands))};")
    return "\n".join([*lines, ", ".join(names[root] for root in roots)]), arguments

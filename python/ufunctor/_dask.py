"""A trace on Dask's arrays, as Dask's own graph.

A region is as many steps as need nothing beyond their own chunk: elementwise ones, and reductions
and row functions along axes that are not cut. Each region is one fused call for each chunk. Any
other step, such as a sum across chunks, is Dask's own, and its result feeds later regions.
"""

import sys
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ._calls import REDUCTIONS
from ._engine import configure
from ._graph import Node, Untraceable, formula, in_order, kernel_of

# Dask has none of these, so their rows are first brought into one chunk.
_OURS_ALONE = frozenset(
    "softmax log_softmax logsumexp layer_norm rms_norm cumulative_max cumulative_min "
    "logcumsumexp vector_norm vecdot".split()
)


def _needs_whole_rows(node: Node) -> bool:
    lacking = ["where", "initial", *["keepdims"] * (node.function in ("ptp", "count_nonzero"))]
    return node.function in _OURS_ALONE or any(f"{name}=" in node.text for name in lacking)


def is_array(value: Any) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and type(value) is module.Array


@dataclass(frozen=True)
class FusedChunk:
    """What a worker runs. It holds only text, so it pickles, and its token is always the same."""

    text: str
    precision: str = field(default_factory=lambda: configure(None, None, None)[1])

    def __call__(self, *chunks: Any) -> np.ndarray:
        if any(
            isinstance(chunk, np.ndarray) and type(chunk) not in (np.ndarray, np.memmap)
            for chunk in chunks
        ):
            raise TypeError("a chunk is of a subclass of ndarray, such as a masked array")
        return kernel_of(self.text, len(chunks)).in_tier(self.precision, *chunks)[0]


def lower(roots: list[Node]) -> list[Any]:
    lowering = _Lowering()
    for node in in_order(roots):
        lowering.add(node)
    return [sys.modules["dask.array"].asarray(lowering.value(root)) for root in roots]


class _Lowering:
    def __init__(self) -> None:
        self.ends: dict[Node, Any] = {}
        """What regions start from: arguments, and the results of Dask's own steps."""
        self.cut: dict[Node, frozenset[int]] = {}
        """For each node that comes from Dask, its axes of several chunks, counted from the end."""

    def add(self, node: Node) -> None:
        lazy = [self.cut[of] for of in node.operands if of in self.cut]
        cut = frozenset[int]().union(*lazy)
        is_whole = node.axes and (cut.isdisjoint(node.axes) or _needs_whole_rows(node))
        ndim = max((len(of.shape) for of in node.operands), default=0)
        if node.is_leaf:
            self.end(node, node.value)
        elif not lazy:
            pass
        elif node.function == "elementwise" or (is_whole and len(node.shape) == ndim):
            self.cut[node] = cut.difference(node.axes)
        elif is_whole:
            is_reduced, lengths = [axis in node.axes for axis in range(-ndim, 0)], iter(node.shape)
            shape = tuple(1 if reduced else next(lengths) for reduced in is_reduced)
            kept = replace(node, text=f"np.expand_dims({node.text}, {node.axes})", shape=shape)
            key = tuple(0 if reduced else slice(None) for reduced in is_reduced)
            self.end(node, self.region(kept)[key])
        else:
            self.end(node, self.by_dask(node))

    def end(self, node: Node, value: Any) -> None:
        self.ends[node] = value
        if is_array(value):
            self.cut[node] = frozenset(
                axis - value.ndim for axis, count in enumerate(value.numblocks) if count > 1
            )

    def value(self, node: Node) -> Any:
        if node in self.ends:
            return self.ends[node]
        if node in self.cut:
            return self.region(node)
        text, operands = formula([node], self.ends)
        return FusedChunk(text)(*(self.ends[operand] for operand in operands))

    def by_dask(self, node: Node) -> Any:
        """The node's text is Python too, in which NumPy hands each call to Dask."""
        values = [self.value(operand) for operand in node.operands]
        if node.function == "index":
            values[0] = sys.modules["dask.array"].asarray(values[0])
        try:
            value = eval(
                node.text.format(*(f"v[{index}]" for index in range(len(values)))),
                {"np": np, "v": values},
            )
        except (AttributeError, NotImplementedError) as error:
            raise Untraceable(f"`{node.function}`, which Dask lacks") from error
        return value.astype(node.dtype)

    def region(self, root: Node) -> Any:
        dask_array = sys.modules["dask.array"]
        # What comes from no array of Dask's is computed here, and cut to match.
        ends = {
            node
            for node in in_order([root], self.ends)
            if node in self.ends or (node not in self.cut and node is not root)
        }
        text, operands = formula([root], ends)
        steps = [node for node in in_order([root], ends) if node not in ends]
        whole = {axis for node in steps for axis in node.axes}
        ndim, pairs = len(root.shape), list[Any]()
        for operand in operands:
            value = self.value(operand)
            if operand.dtype is None:
                pairs += [value, None]
                continue
            value = dask_array.asarray(value)
            value = (
                value.rechunk({axis: -1 for axis in whole if -axis <= value.ndim})
                if whole and value.ndim
                else value
            )
            pairs += [value, tuple(range(ndim - value.ndim, ndim))]
        has_reduction = any(node.function in REDUCTIONS for node in steps)
        reduced = {ndim + axis: 1 for axis in whole if has_reduction and root.shape[axis] == 1}
        meta = np.empty((0,) * ndim, root.dtype)
        return dask_array.blockwise(
            FusedChunk(text),
            tuple(range(ndim)),
            *pairs,
            token="fused",
            meta=meta,
            adjust_chunks=reduced,
        )

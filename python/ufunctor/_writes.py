"""What an array holds after a write, as a new node."""

from typing import Any

import numpy as np

from ._calls import is_basic
from ._graph import Node, Untraceable, in_order
from ._spelling import node_of, spell_type
from ._trace import Trace, real


def fitted(trace: Trace, new: Node, dtype: np.dtype, shape: tuple[int, ...]) -> Node:
    if new.dtype is None or new.dtype != dtype:
        new = trace.elementwise(f"np.astype({{0}}, {spell_type(dtype)})", new)
    if new.shape != shape:
        new = trace.nodes(f"np.copy(np.broadcast_to({{0}}, {shape}))", [new])[0]
    return new


def as_output(trace: Trace, old: Node, new: Node, where: Any) -> Node:
    """After a ufunc has written `new` to it."""
    if not np.can_cast(new.dtype, old.dtype, "same_kind"):
        raise Untraceable(f"{new.dtype} does not go into {old.dtype}")
    is_selection = not old.has_true_shape and new.shape == old.shape
    new = fitted(trace, new, old.dtype, old.shape if is_selection else trace.shape_of(old))
    if not is_selection:
        trace.shape_of(new)
    if where is True:
        return new
    mask = node_of(trace, where)
    if mask.dtype != np.bool:
        raise Untraceable("a mask must be bool")
    return _chosen(trace, mask, new, old)


def assigned(trace: Trace, old: Node, key: Any, new: Node) -> Node:
    """After `old[key] = new`."""
    shape = trace.shape_of(old)
    is_real_number = not new.shape and np.result_type(new.stand_in()).kind in "fc"
    if is_real_number and old.dtype.kind in "iu":
        # NumPy refuses some values, such as NaN.
        raise Untraceable("a number that is no integer is assigned to integers")
    if is_basic(key):
        trace.shape_of(new)
        return _in_box(trace, old, real(key if type(key) is tuple else (key,)), new)
    mask = None if type(key) in (tuple, list) else node_of(trace, key)
    if (
        mask is None
        or mask.dtype != np.bool
        or not mask.shape
        or trace.shape_of(mask) != shape[: len(mask.shape)]
    ):
        raise Untraceable("only a slice or a mask can be assigned to")
    new = _before_selection(trace, new, mask, shape)
    if len(mask.shape) < len(shape):
        mask = trace.nodes(f"{{0}}[..., {'None, ' * (len(shape) - len(mask.shape))}]", [mask])[0]
    return _chosen(trace, mask, fitted(trace, new, old.dtype, new.shape), old)


def _chosen(trace: Trace, mask: Node, new: Node, old: Node) -> Node:
    chosen = trace.elementwise("np.where({0}, {1}, {2})", mask, new, old)
    return fitted(trace, chosen, old.dtype, old.shape)


def _before_selection(trace: Trace, new: Node, mask: Node, shape: tuple[int, ...]) -> Node:
    """`f(x)`, where `new` is `f(x[mask])` and `f` is elementwise."""
    ends = {node for node in in_order([new]) if node.function != "elementwise" or not node.shape}
    whole = {}
    for node in in_order([new], ends):
        is_selection = node.text == "{0}[{1}, ]" and node.operands[1] is mask
        if not node.shape:
            whole[node] = node
        elif is_selection and node.operands[0].has_true_shape and node.operands[0].shape == shape:
            whole[node] = node.operands[0]
        elif node in ends:
            raise Untraceable(
                "what is assigned to a mask must be a number, or made from what that mask selects"
            )
        else:
            whole[node] = trace.elementwise(node.text, *(whole[of] for of in node.operands))
    return whole[new]


def _in_box(trace: Trace, old: Node, key: tuple[Any, ...], new: Node) -> Node:
    spare = len(old.shape) - len(key) + key.count(...)
    if None in key or spare < 0 or key.count(...) > 1:
        raise Untraceable("the subscript does not fit")
    at = key.index(...) if ... in key else len(key)
    entries = (*key[:at], *[slice(None)] * spare, *key[at + 1 :])
    try:
        picked = [range(length)[entry] for length, entry in zip(old.shape, entries, strict=True)]
    except (IndexError, TypeError, ValueError):
        raise Untraceable("the subscript does not fit") from None
    spans = [of if isinstance(of, range) else range(of, of + 1) for of in picked]
    if any(span.step != 1 for span in spans):
        raise Untraceable("a slice that is assigned to must have no step")
    new = fitted(trace, new, old.dtype, tuple(len(of) for of in picked if isinstance(of, range)))
    box = tuple(map(len, spans))
    if 0 in box:
        return old
    if new.shape != box:
        new = trace.nodes(f"np.reshape({{0}}, {box})", [new])[0]
    if box == old.shape:
        return new
    widths = tuple(
        (span.start, length - span.stop) for span, length in zip(spans, old.shape, strict=True)
    )
    mask = trace.nodes(f"np.pad(np.broadcast_to(True, {box}), {widths})", [])[0]
    return _chosen(trace, mask, trace.nodes(f"np.pad({{0}}, {widths})", [new])[0], old)

"""NumPy's calls as nodes of the graph."""

import sys
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import _engine, _ufuncs
from ._graph import Node, Untraceable
from ._numbers import is_number
from ._spelling import Speller, node_of, spell_type
from ._trace import Trace, real

_KNOWN = frozenset(_engine.functions())

# These give Python's values, or what NumPy gives for them differs in kind.
_LEFT_TO_NUMPY = {"allclose", "array_equal", "shape", "ndim", "size"}

FUNCTIONS: dict[Any, str] = {
    getattr(np, name): name for name in sorted(_KNOWN - _LEFT_TO_NUMPY) if name in vars(np)
}
"""The name in formulas of each ufunc and function of NumPy's that has one, and of ours."""
FUNCTIONS |= {value: name for name, value in vars(_ufuncs).items() if name in _KNOWN}
FUNCTIONS |= {getattr(np.linalg, name): name for name in ("vector_norm", "vecdot")}
FUNCTIONS |= {np.linalg.norm: "linalg.norm", np.empty_like: "zeros_like", np.empty: "zeros"}

_SCIPY = (
    "cbrt digamma entr erf erfc erfcinv erfcx erfinv exp10 exp2 expit expm1 gamma gammaln i0 i0e "
    "i1 i1e log1p log_expit log_ndtr logit ndtr ndtri xlog1py xlogy"
)

ELEMENTWISE = frozenset(
    "where clip round around real imag angle astype copy asarray array ascontiguousarray isclose "
    "nan_to_num isposinf isneginf sinc i0 zeros_like ones_like full_like".split()
)
"""The functions that are elementwise, though not ufuncs."""
REDUCTIONS = frozenset(
    "sum prod mean var std min max amin amax any all argmin argmax count_nonzero ptp nansum "
    "nanprod nanmean nanvar nanstd nanmin nanmax nanargmin nanargmax logsumexp "
    "vector_norm vecdot".split()
)
ROWS = frozenset(
    "softmax log_softmax cumsum cumprod nancumsum nancumprod cumulative_max cumulative_min "
    "logcumsumexp".split()
)
"""The functions that keep the shape, and whose second argument is the axis."""
NORMS = frozenset(["layer_norm", "rms_norm"])


def scipy_name(ufunc: np.ufunc) -> str | None:
    special = sys.modules.get("scipy.special")
    return next((name for name in _SCIPY.split() if getattr(special, name, None) is ufunc), None)


def _refuse_matrices(name: str, operands: list[Node]) -> None:
    """The engine calls their product bad input, which to NumPy it is not."""
    if name in ("matmul", "dot") and all(len(operand.shape) > 1 for operand in operands):
        raise Untraceable("products of matrices are left out")


def of_ufunc(trace: Trace, ufunc: np.ufunc, inputs: Any, dtype: Any = None) -> list[Node]:
    operands = [node_of(trace, operand) for operand in inputs]
    places = [f"{{{index}}}" for index in range(len(operands))]
    if name := FUNCTIONS.get(ufunc):
        places += [] if dtype is None else [f"dtype={spell_type(dtype)}"]
    elif dtype is None and (name := scipy_name(ufunc)):
        given = [type(of.value) if of.dtype is None else of.dtype for of in operands]
        try:
            types = ufunc.resolve_dtypes((*given, None))
        except TypeError:
            raise Untraceable("it has no loop for these types") from None
        places = [
            f"np.astype({place}, {spell_type(own)})"
            for place, own in zip(places, types, strict=False)
        ]
    else:
        raise Untraceable("ufunctor has no such function")
    _refuse_matrices(name, operands)
    function = "elementwise" if ufunc.signature is None else name
    nodes = trace.nodes(f"np.{name}({', '.join(places)})", operands, function=function)
    if name == "vecdot":
        nodes[0].axes = (-1,)
    return nodes


def of_function(trace: Trace, name: str, args: Any, kwargs: dict[str, Any]) -> list[Node]:
    if name == "where" and len(args) == 1:
        name = "nonzero"
    elif name == "nan_to_num" and not real(kwargs.get("copy", args[1:2] != (False,))):
        raise Untraceable("it writes to its operand")
    speller = Speller(trace, are_integers_operands=name in ("where", "clip", "full_like"))
    text = f"np.{name}({speller.arguments(args, kwargs)})"
    _refuse_matrices(name, speller.operands)
    if name == "squeeze" and speller.operands:
        trace.shape_of(speller.operands[0])
    has_lists = any(type(value) in (list, tuple) for value in (*args, *kwargs.values()))
    is_elementwise = name in ELEMENTWISE and not has_lists
    nodes = trace.nodes(text, speller.operands, function="elementwise" if is_elementwise else name)
    if speller.operands and type(args[0] if args else []) not in (list, tuple):
        nodes[0].axes = _axes(name, args, kwargs, len(speller.operands[0].shape))
    return nodes


def _axes(name: str, args: Any, kwargs: dict[str, Any], ndim: int) -> tuple[int, ...]:
    if name in NORMS:
        return (-1,)
    if name == "vecdot":
        # Each operand counts a positive axis from its own start.
        axis = int(real(kwargs.get("axis", -1)))
        if axis < 0:
            return (axis,)
        return (axis - ndim,) if getattr(args[1], "ndim", None) == ndim else ()
    if name not in REDUCTIONS | ROWS or not ndim:
        return ()
    axis = real(kwargs.get("axis", args[1] if len(args) > 1 else None))
    if name in ROWS and "softmax" not in name and axis is None and ndim != 1:
        return ()
    return tuple(
        of - ndim for of in normalize_axis_tuple(range(ndim) if axis is None else axis, ndim)
    )


def of_index(trace: Trace, array: Node, key: Any) -> Node:
    speller = Speller(trace, are_integers_operands=False)
    speller.operands.append(array)
    return trace.nodes(f"{{0}}[{speller.index(key)}]", speller.operands, function="index")[0]


def is_basic(key: Any) -> bool:
    """Whether a subscript gives a view."""

    def is_plain(entry: Any) -> bool:
        is_integer = (
            is_number(entry) and isinstance(entry, int | np.integer) and not isinstance(entry, bool)
        )
        return entry is None or entry is Ellipsis or type(entry) is slice or is_integer

    return all(map(is_plain, key if type(key) is tuple else (key,)))

"""The ufuncs, reductions and row functions, against NumPy's and SciPy's."""

import ast
import pickle
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import scipy.special
from conftest import assert_like, normal

import ufunctor as uf

UFUNCS = {name for name, value in vars(uf).items() if isinstance(value, np.ufunc)}
SHARED = sorted(name for name in UFUNCS if isinstance(getattr(np, name, None), np.ufunc))
REDUCTIONS = (
    "all any argmax argmin average count_nonzero cumprod cumsum max mean min nanargmax nanargmin "
    "nanmax nanmean nanmin nanprod nanstd nansum nanvar prod ptp std sum var"
).split()


def test_the_stub_lists_every_ufunc() -> None:
    stub = ast.parse((Path(uf.__file__).parent / "_ufuncs.pyi").read_text())
    assert {line.target.id for line in stub.body if isinstance(line, ast.AnnAssign)} == UFUNCS


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float32", "float64"])
@pytest.mark.parametrize("name", SHARED)
def test_a_ufunc_gives_numpys_types_and_values(name: str, dtype: str) -> None:
    ours, numpys = getattr(uf, name), getattr(np, name)
    operands = [(np.abs(normal(40, seed=of)) * 2 + 0.2).astype(dtype) for of in range(numpys.nin)]
    if name == "reciprocal":
        # NumPy leaves that of an integer 0 to the C compiler.
        operands = [operands[0][operands[0] != 0]]
    try:
        with np.errstate(all="ignore"):
            expected = numpys(*operands)
    except TypeError:
        with pytest.raises(TypeError):
            ours(*operands)
    else:
        assert_like(ours(*operands), expected)


def test_a_ufunc_has_numpys_arguments_and_methods() -> None:
    x, y = normal(5, 20), normal(5, 20)
    assert uf.gelu(x, out=x, where=y > 0) is x
    assert_like(x, np.where(y > 0, y * scipy.special.ndtr(y), y))
    for name in ("add", "subtract", "maximum", "logaddexp"):
        ours, numpys = getattr(uf, name), getattr(np, name)
        for axis in (0, 1):
            assert_like(ours.reduce(y, axis), numpys.reduce(y, axis))
            assert_like(ours.accumulate(y, axis), numpys.accumulate(y, axis))
        assert_like(ours.outer(y[0], y[1]), numpys.outer(y[0], y[1]))
    assert pickle.loads(pickle.dumps(uf.gelu)) is uf.gelu
    assert uf.exp(x.astype(ml_dtypes.bfloat16)).dtype == ml_dtypes.bfloat16


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_reduction_is_numpys(name: str, axis: int | None) -> None:
    x = normal(7, 9, dtype=np.float32)
    assert_like(getattr(uf, name)(x, axis=axis), getattr(np, name)(x, axis=axis))


@pytest.mark.parametrize("operand", [3, [1, 2], [[1.5], [2.5]], np.float32(2)])
def test_a_reduction_takes_numbers_and_lists(operand: object) -> None:
    assert_like(uf.sum(operand), np.sum(operand))


def test_row_functions_follow_their_definitions() -> None:
    x, weight = normal(7, 9), normal(9)
    for name in ("softmax", "log_softmax", "logsumexp"):
        assert_like(getattr(uf, name)(x, axis=0), getattr(scipy.special, name)(x, axis=0))
    centred = x - x.mean(-1, keepdims=True)
    expected = centred / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * weight
    assert_like(uf.layer_norm(x, weight), expected)
    assert_like(uf.vecdot(x, weight), x @ weight)
    fused = uf.fuse(lambda x: uf.softmax(x * 2), strict=True)
    assert_like(fused(x), scipy.special.softmax(x * 2, axis=-1))

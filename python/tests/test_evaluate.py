"""numexpr's call, and the ways in which NumPy's arrays lie in memory."""

import ml_dtypes
import numpy as np
import pytest
from conftest import assert_like, normal

import ufunctor as uf


def test_names_come_from_the_caller_or_the_dictionaries() -> None:
    a, b = normal(7, dtype=np.float32), 3
    assert_like(uf.evaluate("2*a + b**2"), 2 * a + b**2)
    assert_like(uf.evaluate("a + c", {"a": a}, {"a": 0, "c": [1]}), a + np.array([1]))
    with pytest.raises(ValueError, match="missing"):
        uf.evaluate("a + missing")


@pytest.mark.parametrize("target", [np.s_[:-1], np.s_[1:], np.s_[:0:-1]])
def test_out_may_overlap_an_input(target: slice) -> None:
    whole, expected = normal(100_001), normal(100_001)
    expected[target] = expected[:-1] * 2 + 1
    uf.evaluate("a * 2 + 1", {"a": whole[:-1]}, out=whole[target])
    np.testing.assert_array_equal(whole, expected)


def test_an_output_that_does_not_fit_is_refused_and_unchanged() -> None:
    frozen = np.broadcast_to(np.zeros(3), 3)
    for out, error in [
        (frozen, ValueError),
        (np.zeros(3, int), TypeError),
        (np.zeros(2), ValueError),
    ]:
        with pytest.raises(error):
            uf.evaluate("a + 0.5", {"a": np.ones(3)}, out=out)
        assert not out.any()


def field(values: np.ndarray, padding: str) -> np.ndarray:
    records = np.zeros(values.shape, [("padding", padding), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "reversed": normal(6, 8)[::-1, ::-2],
    "transposed": normal(6, 8).T,
    "broadcast": np.broadcast_to(normal(8), (3, 8)),
    "empty": normal(0, 3),
    "unaligned": field(normal(33), "u1"),
    "big-endian": normal(33).astype(">f4"),
    "a stride of 12": field(normal(66, dtype=np.float32).view(np.complex64), "f4"),
    "odd bools": np.array([0, 1, 2, 255], np.uint8).view(bool),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_any_layout_is_read(name: str) -> None:
    a = LAYOUTS[name]
    assert_like(uf.evaluate("a * 3"), a * 3)
    assert_like(uf.fuse(lambda x: x * 3, strict=True)(a), a * 3)
    assert_like(uf.multiply(a, a), a * a)


@pytest.mark.parametrize("name", ["unaligned", "big-endian", "a stride of 12"])
def test_any_layout_is_written(name: str) -> None:
    a = LAYOUTS[name]
    expected = a + 1
    uf.evaluate("a + 1", out=a)
    np.testing.assert_array_equal(a, expected)


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "int4"])
def test_ml_dtypes_go_in_and_out(name: str) -> None:
    a = np.arange(-3, 4).astype(getattr(ml_dtypes, name))
    result = uf.evaluate("a + a")
    assert (result.dtype, result.tobytes()) == (a.dtype, (a + a).tobytes())


@pytest.mark.parametrize("a", [np.array(["text"]), np.array([None]), np.ma.masked_less([1, 2], 2)])
def test_what_is_not_plain_numbers_is_refused(a: np.ndarray) -> None:
    with pytest.raises(TypeError):
        uf.evaluate("a + 1")

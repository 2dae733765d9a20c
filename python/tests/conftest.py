"""What the tests share: seeded arrays, and a comparison with NumPy's own result."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pytest

import ufunctor as uf


def normal(*shape: int, dtype: Any = np.float64, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def assert_like(found: Any, expected: Any) -> None:
    """The same class, type and shape, and the same values but for rounding."""
    assert type(found) is type(expected)
    if isinstance(expected, tuple | list):
        for pair in zip(found, expected, strict=True):
            assert_like(*pair)
    elif isinstance(expected, dict):
        assert_like(list(found.items()), list(expected.items()))
    elif isinstance(expected, np.ndarray | np.generic) and expected.dtype.kind in "fc":
        bound = 64 * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(found, expected, rtol=bound, atol=bound, strict=True)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def assert_fused_like(function: Callable[..., Any], *args: Any, strict: bool = True) -> None:
    """Both the traced call and a repeated one give NumPy's results, and make NumPy's writes."""
    fused = uf.fuse(function, strict=strict)
    for _ in range(2):
        ours, numpys = (
            [arg.copy() if isinstance(arg, np.ndarray) else arg for arg in args] for _ in range(2)
        )
        assert_like(fused(*ours), function(*numpys))
        assert_like(ours, numpys)


@pytest.fixture
def patched() -> Iterator[None]:
    uf.patch_numpy()
    yield
    uf.unpatch_numpy()

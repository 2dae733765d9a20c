"""PyTorch's and JAX's arrays. The tests of a library that is not installed are skipped."""

import numpy as np
import pytest
from conftest import assert_like, normal

import ufunctor as uf

step = uf.fuse(lambda x: np.tanh(x) * 2, strict=True)


def test_jax_arrays_go_in_and_out() -> None:
    jax = pytest.importorskip("jax")
    x = normal(5, 7, dtype=np.float32)
    result = step(jax.numpy.asarray(x))
    assert isinstance(result, jax.Array)
    assert_like(np.asarray(result), np.tanh(x) * 2)
    assert step(jax.numpy.asarray(x, "bfloat16")).dtype == "bfloat16"


def test_torch_tensors_go_in_and_out() -> None:
    torch = pytest.importorskip("torch")
    x = torch.from_numpy(normal(5, 7, dtype=np.float32)).T
    for dtype in (torch.float32, torch.bfloat16):
        torch.testing.assert_close(step(x.to(dtype)), torch.tanh(x.to(dtype)) * 2)
    torch.testing.assert_close(uf.softmax(x), torch.softmax(x, -1))
    lazily_negated = torch.complex(x, x).conj().imag
    torch.testing.assert_close(step(lazily_negated), torch.tanh(-x) * 2)


def test_a_tensor_is_written_where_it_lies() -> None:
    torch = pytest.importorskip("torch")
    x = torch.ones(6)
    uf.evaluate("x * 3", {"x": x[::2]}, out=x[::2])
    assert x.tolist() == [3, 1] * 3


def test_a_tensor_that_needs_gradients_is_not_detached() -> None:
    torch = pytest.importorskip("torch")
    x = torch.ones(3, requires_grad=True)
    with pytest.raises(TypeError, match="gradients"):
        step(x)
    with torch.no_grad():
        torch.testing.assert_close(step(x), torch.tanh(x) * 2)

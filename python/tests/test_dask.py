"""Fused functions on a cluster of two worker processes, and under xarray."""

from collections.abc import Callable, Iterator
from typing import Any

import dask.array as da
import numpy as np
import pytest
import xarray
from conftest import assert_like, normal
from distributed import Client

import ufunctor as uf

FUNCTIONS = {
    "map": lambda a, b: np.tanh(a) * b + 1,
    "across chunks": lambda a, b: a - 0.1 * np.tanh(a / np.abs(a).max(axis=0)) * b,
    "total": lambda a, b: (a * b).std(),
    "rows": lambda a, b: np.exp(a).sum(axis=1),
    "softmax": lambda a, b: uf.softmax(a * b),
    "range": lambda a, b: uf.ptp(a, 0) + uf.ptp(a * b, 1, keepdims=True),
    "count": lambda a, b: uf.count_nonzero(a > b, 0),
    "norm": lambda a, b: uf.vector_norm(a * b, axis=1),
    "products": lambda a, b: np.vecdot(b, a) + uf.vecdot(a, a, axis=0).sum(),
    "mask and start": lambda a, b: a.sum(0, where=a > b) + a.max(0, initial=1.0),
    "scan and slice": lambda a, b: np.cumsum(a * 2, axis=0)[3:, ::2] + 1,
}


@pytest.fixture(scope="module")
def client() -> Iterator[Client]:
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as own:
        yield own


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("chunks", [(7, 12), (7, 5)])
@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_cluster_gives_numpys_result(function: Callable[..., Any], chunks: Any) -> None:
    a, b = normal(20, 12), normal(12)
    lazy = uf.fuse(function, strict=True)(da.from_array(a, chunks), b)
    expected = np.asarray(function(a, b))
    assert (type(lazy), lazy.shape, lazy.dtype) == (da.Array, expected.shape, expected.dtype)
    assert_like(np.asarray(lazy.compute()), expected)


def test_a_chain_is_one_task_for_each_chunk_under_a_steady_name() -> None:
    a, fused = da.from_array(normal(20, 12), (5, 6)), uf.fuse(FUNCTIONS["map"])
    assert len(fused(a, 2.0).dask) == 2 * len(a.dask)
    assert fused(a, 2.0).name == fused(a, 2.0).name != fused(a, 3.0).name


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("mode", ["parallelized", "allowed"])
def test_xarray_applies_a_fused_function(mode: str) -> None:
    a, function = xarray.DataArray(normal(20, 12)), FUNCTIONS["map"]
    for given in (a, a.chunk(7)):
        found = xarray.apply_ufunc(uf.fuse(function), given, 2.0, dask=mode)
        assert_like(found.to_numpy(), function(a.to_numpy(), 2.0))


@pytest.mark.usefixtures("client")
def test_workers_compute_in_the_tier_that_the_graph_was_made_in() -> None:
    # The nearest float to log(5.5), from MPFR. The strict tier gives the next one.
    a, fused = da.full(8, 5.5, dtype=np.float32, chunks=4), uf.fuse(np.log)
    uf.configure(precision="correctly-rounded")
    try:
        lazy, eager = (
            fused(a),
            [fused(a.compute()), uf.log(a.compute()), uf.evaluate("log(a)", a=a.compute())],
        )
    finally:
        uf.configure(precision="strict")
    assert {*np.ravel([lazy.compute(), *eager])} == {np.float32(1.704748)} != {*fused(a).compute()}


def test_masked_chunks_keep_their_masks() -> None:
    masked = np.ma.masked_less(normal(9), 0)
    assert (
        uf.fuse(lambda x: (x * 2).min())(da.from_array(masked, 3)).compute() == (masked * 2).min()
    )

"""Times the Python package from Python, with all its overheads, as ratios to NumPy in the same run.

    pip install ./python numexpr numba jax scipy
    python benches/package.py steps [--only REGEX] [--peers numexpr numba jax]
    python benches/package.py patch

`steps` runs the steps of real programs, each at its own sizes and at its smallest. `patch` runs
each loop that `patch_numpy` replaces. Give the peers their best allocator by setting GLIBC_TUNABLES
as benches/peers/run does.
"""

import argparse
import dataclasses
import functools
import re
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import ufunctor
from peers import peers
from peers.peers import Call, Case, Inputs
from ufunctor._patch import LOOPS

FEWEST_ELEMENTS = 8


def with_fuse(formula: str, inputs: Inputs) -> Call:
    function = ufunctor.fuse(peers.as_function(formula, inputs, peers.numpy_names()))
    args = tuple(inputs.values())
    return lambda: function(*args)


def with_numba(formula: str, inputs: Inputs) -> Call:
    import numba

    function = peers.as_function(formula, inputs, peers.numpy_names())
    args = tuple(inputs.values())
    compiled = numba.njit(parallel=max(arg.size for arg in args) >= 1 << 15)(function)
    return lambda: compiled(*args)


def steps() -> Iterator[Case]:
    """Each step also runs with 8 elements, or as near to that as its shapes allow."""
    names = set()
    for case in peers.load_suite(Path(peers.__file__).with_name("jobs.toml")):
        if case.name not in names:
            names.add(case.name)
            for size in (3, FEWEST_ELEMENTS, 9):
                small = dataclasses.replace(case, size=size)
                first = next(iter(small.inputs().values()))
                if first.size >= FEWEST_ELEMENTS and size < case.size:
                    yield small
                    break
        yield case


def times_ns(make: Callable[..., Call], case: Case, inputs: Inputs) -> tuple[float, float]:
    start = time.perf_counter_ns()
    call = make(case.formula, inputs)
    result = call()
    first = time.perf_counter_ns() - start
    peers.check(result, peers.with_numpy(case.formula, inputs)())
    return first, peers.median_ns(call, batches=5)


def compare_steps(only: str, others: list[str]) -> None:
    known = {**peers.PEERS, "numba": with_numba, "fuse": with_fuse}
    # Neither the table of names nor an import is part of anyone's first call.
    peers.numpy_names = functools.cache(peers.numpy_names)
    for name in others:
        known[name]("a + 1", {"a": np.ones(1)})()
    found: dict[str, list[tuple[float, float]]] = {name: [] for name in ["fuse", *others]}
    for case in (case for case in steps() if re.search(only, case.label)):
        inputs = case.inputs()
        numpy = peers.median_ns(peers.with_numpy(case.formula, inputs), batches=5)
        line = f"{case.label:42}"
        for name, rows in found.items():
            try:
                first, later = times_ns(known[name], case, inputs)
            except Exception:  # Each peer refuses in its own way.
                if name == "fuse":
                    raise
                line += f"  {name} cannot"
            else:
                rows.append((numpy / later, max(first - later, 0) / 1e6))
                line += f"  {name} {rows[-1][0]:6.2f} ({rows[-1][1]:.1f} ms)"
        print(line, flush=True)
    for name, rows in found.items():
        ratios, warmups = zip(*rows, strict=True)
        print(
            f"{name}: {len(rows)} cases, geometric mean {statistics.geometric_mean(ratios):.2f}, "
            f"least {min(ratios):.2f}, {sum(ratio < 1 for ratio in ratios)} lost; a first call "
            f"takes {statistics.median(warmups):.1f} ms more, and at most {max(warmups):.1f}"
        )


def compare_patched() -> None:
    sizes, rng = (8, 512, 4096, 65536, 1 << 22), np.random.default_rng(0)
    print(f"{'':18}", *(f"{size:8}" for size in sizes))
    for name, dtype in LOOPS:
        ufunc, ratios = getattr(np, name), []
        low, high = (1.01, 4) if name == "arccosh" else (0.01, 0.99)
        for size in sizes:
            call = functools.partial(
                ufunc, *rng.uniform(low, high, (ufunc.nin, size)).astype(dtype)
            )
            numpy = peers.median_ns(call, batches=5, batch_ns=4e6)
            ufunctor.patch_numpy()
            ratios.append(numpy / peers.median_ns(call, batches=5, batch_ns=4e6))
            ufunctor.unpatch_numpy()
        print(f"{name:10}{dtype.__name__:8}", *(f"{ratio:8.2f}" for ratio in ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["steps", "patch"])
    parser.add_argument("--only", default="", help="regex matched against GROUP/NAME/SIZE")
    parser.add_argument("--peers", nargs="*", default=[], choices=["numexpr", "numba", "jax"])
    args = parser.parse_args()
    # Once glibc has freed a large block it keeps smaller ones, as in any long-running program.
    np.empty(1 << 24, np.uint8)
    if args.part == "steps":
        compare_steps(args.only, args.peers)
    else:
        compare_patched()


if __name__ == "__main__":
    main()

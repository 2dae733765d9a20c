"""Times cuRAND's host library and NumPy's default generator for `cargo bench --bench random`.

Each line of the output is a peer, a distribution, a type, and the least nanoseconds per value.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from scripts.curand import ALGORITHMS, FUNCTIONS, Generator


def report(case: str, count: int, fill: Callable[[], object], runs: int) -> None:
    """Prints the time of the fastest run."""
    times = []
    for _ in range(runs):
        start = time.perf_counter_ns()
        fill()
        times.append(time.perf_counter_ns() - start)
    print(case, min(times) / count, flush=True)


def main() -> None:
    """Runs the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, help="the values in a call")
    count = parser.parse_args().count
    numpy = np.random.default_rng(0)
    numpy_methods: dict[str, Callable[..., object]] = {
        "uniform": numpy.random,
        "normal": numpy.standard_normal,
    }
    generators = {algorithm: Generator(algorithm) for algorithm in ALGORITHMS}
    for distribution, dtype in FUNCTIONS:
        values = np.ones(count, dtype)
        moments = (0, 1) if distribution.endswith("normal") else ()
        for algorithm, generator in generators.items():
            fill = partial(generator.fill, distribution, values, *moments)
            report(f"{algorithm} {distribution} {dtype}", count, fill, runs=2)
        if method := numpy_methods.get(distribution):
            fill_by_numpy = partial(method, dtype=dtype, out=values)
            report(f"numpy {distribution} {dtype}", count, fill_by_numpy, runs=7)


if __name__ == "__main__":
    main()

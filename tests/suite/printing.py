"""Writes printing.txt: seeded random arrays, and what NumPy prints for them.

    python tests/suite/printing.py [COUNT]

A line holds the type, the shape, the precision, the bytes that repeat to fill the array, and the
text with `|` for a line break, separated by tabs.
"""

import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

NARROW = ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"]
FLOATS = ["float32", "float64", "complex64", "complex128"]
EXACT = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
SHAPES: list[tuple[int, ...]] = [
    *[(), (), (), (1,), (2,), (3,), (5,), (8,), (19,), (0,), (2, 0), (2, 3), (3, 1), (2, 9)],
    *[(2, 2, 2), (2, 1, 1, 2), (1,) * 30 + (3,), (1001,), (2, 600), (200, 6), (7, 1, 150)],
]
EDGES = [0.0, -0.0, 1e-4, 9.9e-5, 1, 1000, 1001, 999999, 1e6, 99999999, 1e8, 1e15, 1e16, 1e23]
EDGES += [0.125, 2.5, 9.9999999999, 2097152.25, 2.0**49 + 0.25, 1e100, 5e-324, 1e-45]


def reals(random: np.random.Generator, count: int) -> NDArray[np.float64]:
    """Values of one of several kinds, each of which NumPy treats differently."""
    normal = random.standard_normal(count)
    kinds = [
        normal,
        normal * 10.0 ** random.integers(-9, 10),
        normal * 10.0 ** random.integers(-120, 120, count),
        np.round(normal * 30, random.integers(0, 4)),
        np.round(normal * 64) / 16,
        2.0 ** random.integers(-140, 120, count),
        random.choice(EDGES, count),
    ]
    values: NDArray[np.float64] = kinds[random.integers(len(kinds))]
    if random.random() < 0.25:
        values[random.integers(count)] = random.choice([np.nan, np.inf, -np.inf, 0.0])
    return values


def elements(random: np.random.Generator, name: str, count: int) -> NDArray[Any]:
    """Random elements of the type called `name`."""
    if name in EXACT:
        bits = random.integers(-(2**63), 2**63, count) >> random.integers(64)
        return bits % 2 == 0 if name == "bool" else bits.astype(name)
    if name.startswith("complex"):
        pairs = np.stack([reals(random, count), reals(random, count)], axis=1)
        return pairs.view(np.complex128).ravel().astype(name)
    return reals(random, count).astype(getattr(ml_dtypes, name, name))


def case(random: np.random.Generator) -> str:
    """One line of the file."""
    name = str(random.choice(FLOATS * 6 + NARROW + EXACT))
    shape = SHAPES[random.integers(len(SHAPES))]
    # NumPy ignores the precision for an array without axes.
    precision = int(random.integers(18)) if shape and random.random() < 0.3 else None
    values = elements(random, name, int(np.clip(np.prod(shape), 1, random.integers(2, 6))))
    array = np.resize(values.astype("float32") if name in NARROW else values, shape)
    with np.printoptions(precision=precision):
        text = str(array).replace("\n", "|")
    fields = [name, ",".join(map(str, shape)), str(precision), values.tobytes().hex(), text]
    return "\t".join(fields) + "\n"


def main() -> None:
    """Writes the file."""
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    random = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        Path(__file__).with_suffix(".txt").write_text("".join(case(random) for _ in range(count)))


if __name__ == "__main__":
    main()

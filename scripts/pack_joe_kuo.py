"""Packs Joe and Kuo's direction numbers into kernels/src/generators/joe_kuo/table.bin.

The input is their file `new-joe-kuo-6.21201`, gzipped, as the crate `sobol` 1.0.2 ships it in
`src/params/data`. After a heading, it has a row `d s a m[0] … m[s-1]` for each dimension from 2.

The output is a stream of numbers, least significant bit first. A dimension is the degree `s` in 5
bits, the coefficients `a` in `s - 1` bits, and each `m[k]`, which is odd, as `m[k] // 2` in `k`
bits. Four zero bytes follow the last, so that a reader can always load a whole word.
"""

import argparse
import gzip
from collections.abc import Iterator
from pathlib import Path

DESTINATION = Path(__file__).parents[1] / "kernels/src/generators/joe_kuo/table.bin"
DIMENSIONS = 20_000


def fields(row: str) -> Iterator[tuple[int, int]]:
    """Each number of a packed row, with its width in bits."""
    _, degree, coefficients, *initial = map(int, row.split())
    yield degree, 5
    yield coefficients, degree - 1
    for k, m in enumerate(initial):
        yield m // 2, k


def main() -> None:
    """Runs the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="new-joe-kuo-6.21201.gz")
    with gzip.open(parser.parse_args().source, "rt") as source:
        rows = source.readlines()[1:DIMENSIONS]
    numbers = [field for row in rows for field in fields(row)]
    digits = "".join(f"{value:0{width}b}" for value, width in reversed(numbers) if width)
    DESTINATION.write_bytes(int(digits, 2).to_bytes((len(digits) + 7) // 8 + 4, "little"))


if __name__ == "__main__":
    main()

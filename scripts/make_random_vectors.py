"""Records sessions with cuRAND's host library in tests/data/curand.txt. It needs no GPU.

    pip install nvidia-curand-cu12==10.3.10.19 numpy
    python -m scripts.make_random_vectors

A line is one call, and then, after ` = `, what cuRAND answered:

    new ALGORITHM
    seed N, offset N, dimensions N or ordering NUMBER = ok
    bits|uniform TYPE COUNT = the first 16 digits of the SHA-256 of the little-endian values
    normal|lognormal TYPE COUNT MEAN STD_DEV = up to 6 values, evenly spaced from first to last

The answer to a call that failed is `refused`.
"""

import argparse
import hashlib
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .curand import FUNCTIONS, Generator, RefusedError

DESTINATION = Path(__file__).parents[1] / "tests/data/curand.txt"
SHOWN = 6
BEST, DEFAULT, SEEDED, LEGACY, DYNAMIC, QUASI = 100, 101, 102, 103, 104, 201
# An algorithm, an ordering, and the values in one round of its lanes.
STREAMS = [
    ("xorwow", DEFAULT, 4096),
    ("xorwow", BEST, 4096),
    ("xorwow", SEEDED, 4096),
    ("xorwow", LEGACY, 4096),
    ("philox", DEFAULT, 4 * 65536),
    ("philox", LEGACY, 4 * 65536),
    ("mrg32k3a", DEFAULT, 81920),
    ("mrg32k3a", LEGACY, 4096),
]


class Recorder:
    """Makes calls and keeps their lines."""

    def __init__(self, choices: random.Random) -> None:
        self.choices = choices
        self.lines: list[str] = []

    def new(self, algorithm: str, **settings: int) -> None:
        """Starts a generator, and applies the settings in order."""
        self.generator = Generator(algorithm)
        self.lines.append(f"new {algorithm}")
        self.set(**settings)

    def set(self, **settings: int) -> None:
        """Applies the settings in order."""
        for name, value in settings.items():
            try:
                self.generator.set(name, value)
                self.lines.append(f"{name} {value} = ok")
            except RefusedError:
                self.lines.append(f"{name} {value} = refused")

    def draw(self, distribution: str, dtype: str, count: int) -> None:
        """Draws values. Half of all normals and log-normals are standard."""
        moments: tuple[float, ...] = ()
        if distribution.endswith("normal"):
            moments = self.choices.choice([(0, 1), (0, 1), (1.5, 0.3), (-0.7, -1.25)])
        call = " ".join(map(str, (distribution, dtype, count, *moments)))
        values = np.zeros(count, np.dtype(dtype).newbyteorder("<"))
        try:
            self.generator.fill(distribution, values, *moments)
        except RefusedError:
            self.lines.append(f"{call} = refused")
            return
        if moments:
            places = sorted({i * (count - 1) // (SHOWN - 1) for i in range(SHOWN) if count})
            answer = " ".join(str(values[place]) for place in places) or "ok"
        else:
            answer = hashlib.sha256(values.tobytes()).hexdigest()[:16]
        self.lines.append(f"{call} = {answer}")

    def kinds(self) -> Iterator[tuple[str, str]]:
        """Every distribution and type, in a random order."""
        yield from self.choices.sample(list(FUNCTIONS), len(FUNCTIONS))


def record_pseudorandom(to: Recorder, algorithm: str, ordering: int, period: int) -> None:
    """Records one algorithm and ordering."""
    below = to.choices.randrange

    # Mixed calls leave the lanes at different depths, which only the next round shows.
    to.new(algorithm, ordering=ordering, seed=below(2**64), offset=period - below(1, 700))
    for kind in to.kinds():
        to.draw(*kind, below(1, 12))
        to.draw(*kind, 2 * below(period // 16, period // 6))
    to.draw("bits", "uint32", period + 1)

    for seed, offset in [(0, 0), (2**64 - 1, below(2**40)), (below(2**32), 2**64 - 2**32 - 1)]:
        to.new(algorithm, ordering=ordering, seed=seed, offset=offset)
        to.draw("bits", "uint32", below(1000, 5000))

    # The count of steps in a lane passes 2³².
    to.set(offset=period * 2**32 - below(1, 9))
    to.draw("uniform", "float64", period + 10)

    # Changes in mid-stream, among them some that change nothing and some that are refused.
    seed = below(2**64)
    to.new(algorithm, ordering=ordering, seed=seed, offset=below(1, 4))
    changes = [("seed", seed), ("ordering", ordering), ("seed", 7), ("offset", below(2**20))]
    changes += [("ordering", other) for other in (BEST, SEEDED, LEGACY, DYNAMIC, QUASI)]
    for name, value in [*changes, ("dimensions", 2)]:
        to.draw(*next(to.kinds()), below(0, 40))
        to.set(**{name: value})
    to.draw("bits", "uint32", 50)


def record_sobol(to: Recorder) -> None:
    """Records Sobol32."""
    below = to.choices.randrange
    for dimensions, offset, points in [
        (1, 0, 5000),
        (3, 2**32 - 70, 100),
        (below(4, 40), below(2**20), 2500),
        (below(200, 900), below(2**63), 40),
        (20_000, below(2**32), 3),
    ]:
        to.new("sobol32", dimensions=dimensions, offset=offset)
        for kind in to.kinds():
            to.draw(*kind, dimensions * below(points // 2, points))

    # The first points hold the words 0 and 2³¹, and 0xAAAAAAAA holds 2³² - 1.
    for offset in (0, 0xAAAAAAA8):
        for kind in to.kinds():
            to.new("sobol32", offset=offset)
            to.draw(*kind, SHOWN)

    to.new("sobol32", dimensions=4, seed=1, ordering=DEFAULT)
    for dimensions in (0, 7, 20_001, 2):
        to.draw("uniform", "float32", 28)
        to.set(dimensions=dimensions, ordering=QUASI)
        to.draw("bits", "uint32", 15)
        to.draw("normal", "float64", 0)


def main() -> None:
    """Runs the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="picks the seeds, offsets and counts")
    parser.add_argument("--output", type=Path, default=DESTINATION)
    arguments = parser.parse_args()
    recorder = Recorder(random.Random(arguments.seed))
    for stream in STREAMS:
        record_pseudorandom(recorder, *stream)
    record_sobol(recorder)
    arguments.output.write_text("\n".join(recorder.lines) + "\n", encoding="ascii", newline="\n")


if __name__ == "__main__":
    main()

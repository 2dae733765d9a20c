"""The Remez exchange on a grid, in `decimal`, which is ten times as fast as mpmath's numbers.

Points are exchanged by the simplex rule instead of by alternating signs, because the powers that
remain once some coefficients are fixed need not alternate.
"""

from collections.abc import Sequence
from decimal import Decimal
from operator import mul

Vector = list[Decimal]

TOLERANCE = Decimal("1.0001")
MAX_EXCHANGES = 2000


def dot(a: Sequence[Decimal], b: Sequence[Decimal]) -> Decimal:
    """The inner product, over the length of the shorter vector."""
    return sum(map(mul, a, b), Decimal(0))


def solve(rows: list[Vector], targets: Vector) -> Vector:
    """The `x` that minimises the largest `|target - row · x|`."""
    size = len(rows[0])
    start = [(2 * i + 1) * len(rows) // (2 * size + 2) for i in range(size + 1)]
    # The first reference takes its signs from the one linear relation between its rows.
    relation = [-dot(row, rows[start[-1]]) for row in _invert([rows[i] for i in start[:-1]])]
    signs = [1 if factor > 0 else -1 for factor in relation] + [1]

    def column(point: int, sign: int) -> Vector:
        return [sign * value for value in rows[point]] + [Decimal(1)]

    inverse = _invert([column(*pair) for pair in zip(start, signs, strict=True)])
    reference = [sign * targets[point] for point, sign in zip(start, signs, strict=True)]
    for _ in range(MAX_EXCHANGES):
        *x, level = (dot(reference, entries) for entries in zip(*inverse, strict=True))
        errors = [target - dot(row, x) for row, target in zip(rows, targets, strict=True)]
        worst = max(range(len(rows)), key=lambda point: abs(errors[point]))
        if abs(errors[worst]) <= level * TOLERANCE:
            return x
        sign = 1 if errors[worst] > 0 else -1
        entering = column(worst, sign)
        step = [dot(row, entering) for row in inverse]
        _, leaving = min((inverse[i][-1] / step[i], i) for i in range(size + 1) if step[i] > 0)
        _pivot(inverse, step, leaving)
        reference[leaving] = sign * targets[worst]
    raise ArithmeticError(f"no minimax fit of {size} terms after {MAX_EXCHANGES} exchanges")


def _invert(columns: list[Vector]) -> list[Vector]:
    """The rows of the inverse of the matrix with these columns."""
    size = len(columns)
    inverse = [[Decimal(i == j) for j in range(size)] for i in range(size)]
    places: list[int] = []
    for column in columns:
        step = [dot(row, column) for row in inverse]
        _, place = max((abs(step[i]), i) for i in range(size) if i not in places)
        _pivot(inverse, step, place)
        places.append(place)
    return [inverse[place] for place in places]


def _pivot(inverse: list[Vector], step: Vector, place: int) -> None:
    """Updates an inverse for a new column at `place`, which the old inverse maps to `step`."""
    scaled = [value / step[place] for value in inverse[place]]
    for i, factor in enumerate(step):
        inverse[i] = [a - factor * b for a, b in zip(inverse[i], scaled, strict=True)]
    inverse[place] = scaled

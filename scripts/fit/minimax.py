"""Weighted minimax polynomials and rationals whose coefficients are machine numbers.

Coefficients are rounded one at a time, lowest power first, and the rest are fitted again, so that
they make up for the rounding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext

from mpmath import mp

from .exchange import Vector, dot, solve
from .floats import Format, Number

Function = Callable[[Number], Number]
Interval = tuple[Number, Number]

DIGITS = 90
POINTS_PER_TERM = 20
REWEIGHTINGS = 6


@dataclass(frozen=True)
class Fit:
    """Coefficients, lowest power first, and the largest weighted error on the grid.

    `lows` has the low words of the leading coefficients that were fitted as double words.
    """

    format: Format
    coefficients: list[Number]
    lows: list[Number]
    error: Number


def polynomial(
    target: Function,
    interval: Interval,
    terms: int,
    format: Format,
    *,
    weight: Function | None = None,
    wide: int = 0,
) -> Fit:
    """The polynomial P with `terms` coefficients that minimises `|weight * (P - target)|`.

    The weight defaults to `1 / target`, for relative error. The first `wide` coefficients are
    double words. Neither the ends of the interval nor its middle are sampled.
    """
    return _fit(target, interval, terms, 1, format, weight, wide)[0]


def rational(
    target: Function,
    interval: Interval,
    terms: tuple[int, int],
    format: Format,
    *,
    weight: Function | None = None,
    wide: int = 0,
    warp: Function = mp.mpf,
) -> tuple[Fit, Fit]:
    """As `polynomial`, for a numerator and a denominator. The latter's first coefficient is 1.

    The fit is over the image of the interval under `warp`, which may be unbounded.
    """
    return _fit(target, interval, *terms, format, weight, wide, warp)


def _fit(
    target: Function,
    interval: Interval,
    above: int,
    below: int,
    format: Format,
    weight: Function | None,
    wide: int,
    warp: Function = mp.mpf,
) -> tuple[Fit, Fit]:
    nodes = _chebyshev_nodes(interval, POINTS_PER_TERM * (above + below))
    points = list(map(warp, nodes))
    values = [target(x) for x in points]
    weights = [weight(x) if weight else 1 / y for x, y in zip(points, values, strict=True)]
    # An unknown is a power, and whether it belongs to the denominator.
    unknowns = sorted([(k, False) for k in range(above)] + [(k, True) for k in range(1, below)])
    words: dict[tuple[int, bool], list[Number]] = {(0, True): [1, 0]}
    with localcontext(prec=DIGITS):
        # With Q = 1 + …, the error w (f - P / Q) is (w f - row · unknowns) / Q.
        rows, targets, denominator_rows = [], [], []
        for x, y, w in zip(*map(_decimals, (points, values, weights)), strict=True):
            rows.append([w * x**k * (-y if is_below else 1) for k, is_below in unknowns])
            targets.append(w * y)
            denominator_rows.append([x**k * is_below for k, is_below in unknowns])

        fixed: Vector = []
        # The first guess at Q grows as the warp does.
        denominators = _decimals([(warp(t) / t) ** (below - 1) for t in nodes])
        for unknown in unknowns:
            for _ in range(REWEIGHTINGS if below > 1 and not fixed else 1):
                free = _solve_rest(rows, targets, denominators, fixed)
                denominators = [1 + dot(row, fixed + free) for row in denominator_rows]
            words[unknown] = format.split(mp.mpf(str(free[0])), 2 if unknown[0] < wide else 1)
            fixed += _decimals([sum(words[unknown])])
        if min(denominators) * max(denominators) <= 0:
            raise ArithmeticError(f"the rational of {above} and {below} terms has a pole")
        error = max(
            abs((t - dot(row, fixed)) / q)
            for row, t, q in zip(rows, targets, denominators, strict=True)
        )

    def collect(terms: int, is_below: bool) -> Fit:
        own = [words[k, is_below] for k in range(terms)]
        return Fit(format, [w[0] for w in own], [w[1] for w in own[:wide]], mp.mpf(str(error)))

    return collect(above, False), collect(below, True)


def _solve_rest(rows: list[Vector], targets: Vector, divisors: Vector, fixed: Vector) -> Vector:
    """The best values of the unknowns after the `fixed` ones, with each equation divided."""
    return solve(
        [[a / q for a in row[len(fixed) :]] for row, q in zip(rows, divisors, strict=True)],
        [(t - dot(row, fixed)) / q for row, t, q in zip(rows, targets, divisors, strict=True)],
    )


def _chebyshev_nodes(interval: Interval, count: int) -> list[Number]:
    low, high = map(mp.mpf, interval)
    # The offset is not 1/2, since symmetric nodes would make ties in the exchange.
    angles = ((i + mp.mpf(3) / 8) / count for i in range(count))
    return [(low + high - (high - low) * mp.cospi(angle)) / 2 for angle in angles]


def _decimals(values: Sequence[Number]) -> Vector:
    return [Decimal(mp.nstr(mp.mpf(value), DIGITS)) for value in values]

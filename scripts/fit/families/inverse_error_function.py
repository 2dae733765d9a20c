"""The inverse error function, against the logarithm w of the distance from the ends."""

from functools import cache

from mpmath import mp

from .. import DOUBLE, SINGLE, Number, Output, rational

SWITCH = 2**-10
LINE = (7 / 8, 15 / 64)
ORIGIN = 2.5


@cache
def erfcinv(c: Number) -> Number:
    """Newton's method on log erfc, which is concave."""
    x, step = mp.sqrt(-mp.log(c)), 1
    while abs(step) > 2**-50 * x:
        tail = mp.erfc(x)
        step = mp.log(tail / c) * tail * mp.exp(x * x) * mp.sqrt(mp.pi) / 2
        x += step
    return x


def near(w: Number) -> Number:
    """erfinv(y) / y where w = -log(1 - y²)."""
    y = mp.sqrt(-mp.expm1(-w))
    return erfcinv(1 - y) / y


def far(t: Number) -> Number:
    """erfcinv(c) where t = √(-log 2c) - origin."""
    return erfcinv(mp.exp(-((t + ORIGIN) ** 2)) / 2)


def fit(out: Output) -> None:
    """Adds the family's constants."""
    out.constant("ERFINV_SWITCH", "The 1 - |y| below which the far form serves.", SWITCH, DOUBLE)
    out.array("ERFINV_LINE", "The line L that the near rational corrects.", LINE, DOUBLE)
    out.constant("ERFINV_ORIGIN", "The origin of the far rational.", ORIGIN, DOUBLE)
    for name, format, near_terms, far_terms in (
        ("SINGLE", SINGLE, (6, 5), (4, 5)),
        ("DOUBLE", DOUBLE, (10, 9), (11, 11)),
    ):
        out.rational(
            f"ERFINV_NEAR_{name}",
            "erfinv(y) = y (L(w) + R(w)), where w = -log(1 - y²).",
            rational(
                lambda w: near(w) - LINE[0] - LINE[1] * w,
                (0, -mp.log(SWITCH * (2 - SWITCH))),
                near_terms,
                format,
                weight=lambda w: 1 / near(w),
            ),
        )
        ends = [mp.sqrt(-mp.log(2 * c)) for c in (SWITCH, mp.ldexp(1, format.least_exponent))]
        out.rational(
            f"ERFINV_FAR_{name}",
            "erfcinv(c) = s + R(s - origin), where s = √(-log 2c).",
            rational(
                lambda t: far(t) - t - ORIGIN,
                (mp.log(ends[0] / ORIGIN), mp.log(ends[1] / ORIGIN)),
                far_terms,
                format,
                weight=lambda t: 1 / far(t),
                warp=lambda u: ORIGIN * mp.expm1(u),
            ),
        )

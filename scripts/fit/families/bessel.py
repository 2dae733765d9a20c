"""The modified Bessel functions of orders 0 and 1. Both precisions are evaluated in f64."""

from functools import cache, partial

from mpmath import mp

from .. import DOUBLE, Number, Output, polynomial

SWITCH = 10


@cache
def near(order: int, square: Number) -> Number:
    """Iₙ(x) / xⁿ, as a function of x²."""
    return mp.hyp0f1(order + 1, square / 4) / 2**order


@cache
def far(order: int, reciprocal: Number) -> Number:
    """√x exp(-x) Iₙ(x), as a function of 1 / x."""
    x = 1 / reciprocal
    return mp.sqrt(x) * mp.exp(-x) * mp.besseli(order, x)


def fit(out: Output) -> None:
    """Adds the family's constants."""
    out.constant("BESSEL_SWITCH", "Where the far polynomials start.", SWITCH, DOUBLE)
    for name, near_terms, near_wide, far_terms, far_wide in (
        ("COARSE", 12, 0, 6, 0),
        ("DOUBLE", 18, 7, 20, 1),
    ):
        for n in (0, 1):
            out.polynomial(
                f"I{n}_NEAR_{name}",
                f"i{n}(x) = {'x ' * n}P(x²).",
                polynomial(partial(near, n), (0, SWITCH**2), near_terms, DOUBLE, wide=near_wide),
            )
            out.polynomial(
                f"I{n}_FAR_{name}",
                f"i{n}e(x) = P(1 / x) / √x.",
                polynomial(partial(far, n), (0, 1 / SWITCH), far_terms, DOUBLE, wide=far_wide),
            )

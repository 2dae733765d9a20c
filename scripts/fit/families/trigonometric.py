"""The trigonometric functions and their inverses."""

from mpmath import mp

from .. import DOUBLE, SINGLE, Fit, Format, Number, Output, polynomial
from ..minimax import Function


def odd_tail(function: Function, reach: Number, terms: int, format: Format) -> Fit:
    """P in function(r) = r + r³ P(r²), for the least relative error of the whole."""

    def tail(z: Number) -> Number:
        return (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    return polynomial(tail, (0, reach**2), terms, format, weight=lambda z: z / (1 + z * tail(z)))


def cosine_tail(reach: Number, terms: int, format: Format) -> Fit:
    """P in cos(r) = 1 + r² P(r²)."""

    def tail(z: Number) -> Number:
        return (mp.cos(mp.sqrt(z)) - 1) / z

    return polynomial(tail, (0, reach**2), terms, format, weight=lambda z: z / (1 + z * tail(z)))


def sinc_tail(terms: int) -> Fit:
    """P in sin(πf) / (πf) = 1 + f² P(f²) for |f| ≤ 1/2."""

    def tail(z: Number) -> Number:
        return (mp.sincpi(mp.sqrt(z)) - 1) / z

    return polynomial(tail, (0, 0.25), terms, DOUBLE, weight=lambda z: z / (1 + z * tail(z)))


def quarter_turn(format: Format) -> list[Number]:
    """π/2 in three positive words, so that subtracting zero times each keeps the sign of zero."""
    words: list[Number] = []
    for _ in range(2):
        rest = mp.pi / 2 - sum(words)
        unit = mp.ldexp(1, mp.frexp(rest)[1] - format.bits)
        words.append(mp.floor(rest / unit) * unit)
    return [*words, format.round(mp.pi / 2 - sum(words))]


def fit_angles(out: Output) -> None:
    """Adds the constants of argument reduction."""
    for name, format in (("SINGLE", SINGLE), ("DOUBLE", DOUBLE)):
        out.array(f"HALF_PI_{name}", "π/2 in three words.", quarter_turn(format), format)
        out.array(
            f"QUARTER_PI_{name}",
            "π/4 in two words. Small multiples of the first are exact.",
            format.split(mp.pi / 4, bits=format.bits - 2),
            format,
        )
        out.array(
            f"LN_2_OVER_PI_{name}", "ln 2 / π in two words.", format.split(mp.ln2 / mp.pi), format
        )
    words = 19
    with mp.workprec(64 * (words + 1)):
        out.fixed_point("TWO_OVER_PI", "2/π.", 2 / mp.pi, words)
        out.fixed_point("TWO_LN_2_OVER_PI", "2 ln 2 / π.", 2 * mp.ln2 / mp.pi, words)


def fit(out: Output) -> None:
    """Adds the family's constants."""
    fit_angles(out)
    # The quadrant of a large argument is found roughly, so the remainder can overshoot.
    for name, format, overshoot, (sin, cos, half_turn, asin, atan) in (
        ("SINGLE", SINGLE, 0.006, (3, 4, 4, 5, 5)),
        ("DOUBLE", DOUBLE, 0.0002, (6, 7, 8, 12, 12)),
    ):
        reach = mp.pi / 4 + overshoot
        out.polynomial(
            f"SIN_{name}",
            "sin(r) = r + r³ P(r²) for |r| ≤ π/4.",
            odd_tail(mp.sin, reach, sin, format),
        )
        out.polynomial(
            f"COS_{name}", "cos(r) = 1 + r² P(r²) for |r| ≤ π/4.", cosine_tail(reach, cos, format)
        )
        out.polynomial(
            f"SIN_RELAXED_{name}",
            "sin(r) = r + r³ P(r²) for |r| ≤ π/2.",
            odd_tail(mp.sin, reach + mp.pi / 4, half_turn, format),
        )
        for function, terms in (("asin", asin), ("atan", atan)):
            out.polynomial(
                f"{function.upper()}_{name}",
                f"{function}(r) = r + r³ P(r²) for |r| ≤ 1/2.",
                odd_tail(getattr(mp, function), mp.mpf(0.5), terms, format),
            )
    for name, terms in (("SINGLE", 4), ("DOUBLE", 8)):
        out.polynomial(f"SINC_{name}", "sinc(f) = 1 + f² P(f²) for |f| ≤ 1/2.", sinc_tail(terms))

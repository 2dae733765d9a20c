"""Estimates of float32 functions, mostly in float64, for the correctly rounded tier."""

from mpmath import mp

from .. import DOUBLE, SINGLE, Fit, Number, Output, polynomial, rational
from ..minimax import Function
from .error_function import erfcx

MARGIN = mp.mpf("1.0001")


def odd(function: Function, reach: Number, terms: int) -> Fit:
    """P in function(r) = r P(r²)."""
    return even(lambda r: function(r) / r, reach, terms)


def even(function: Function, reach: Number, terms: int) -> Fit:
    """P in function(r) = P(r²)."""
    return polynomial(lambda z: function(mp.sqrt(z)), (0, (reach * MARGIN) ** 2), terms, DOUBLE)


def fit(out: Output) -> None:
    """Adds the family's constants."""
    half, octave = MARGIN / 2, 3 - 2 * mp.sqrt(2)
    for name, doc, result in (
        ("EXP2", "2^r for |r| ≤ 1/2.", polynomial(lambda r: 2**r, (-half, half), 9, DOUBLE)),
        (
            "EXP2M1",
            "2^r - 1 = r P(r) for |r| ≤ 1/2.",
            polynomial(lambda r: (2**r - 1) / r, (-half, half), 9, DOUBLE),
        ),
        ("COSH", "cosh(r ln 2) / 2 = P(r²).", even(lambda r: mp.cosh(r * mp.ln2) / 2, 0.5, 5)),
        ("SINH", "sinh(r ln 2) / 2 = r P(r²).", odd(lambda r: mp.sinh(r * mp.ln2) / 2, 0.5, 5)),
        (
            "COTH",
            "r coth(r ln 2 / 2) = P(r²).",
            even(lambda r: r * mp.coth(r * mp.ln2 / 2), 0.5, 4),
        ),
        (
            "LOG2",
            "log2((1 + s) / (1 - s)) = s P(s²) over an octave.",
            odd(lambda s: 2 * mp.atanh(s) / mp.ln2, octave, 6),
        ),
        (
            "POW_LOG2",
            "As `LOG2`, for an exponent to magnify.",
            odd(lambda s: 2 * mp.atanh(s) / mp.ln2, octave, 7),
        ),
        ("SIN", "sin(r) = r P(r²) for |r| ≤ π/2.", odd(mp.sin, mp.pi / 2, 7)),
        ("OCTANT_SIN", "sin(r) = r P(r²) for |r| ≤ π/4.", odd(mp.sin, mp.pi / 4, 6)),
        ("OCTANT_COS", "cos(r) = P(r²) for |r| ≤ π/4.", even(mp.cos, mp.pi / 4, 6)),
        ("SINPI", "sin(πr) = r P(r²) for |r| ≤ 1/2.", odd(mp.sinpi, 0.5, 7)),
        ("ASIN", "asin(r) = r P(r²) for |r| ≤ 1/2.", odd(mp.asin, 0.5, 9)),
        ("ATAN", "atan(r) = r P(r²) for |r| ≤ tan(π/8).", odd(mp.atan, mp.sqrt(2) - 1, 8)),
    ):
        out.polynomial(name, doc, result)
    out.polynomial(
        "EXP_CUBIC",
        "exp(r) = 1 + r + r² / 2 + r³ P(r) for |r| ≤ ln 2 / 2.",
        polynomial(
            lambda r: (mp.expm1(r) - r - r**2 / 2) / r**3,
            (-half * mp.ln2, half * mp.ln2),
            6,
            SINGLE,
            weight=lambda r: r**3 / mp.exp(r),
        ),
    )
    out.rational(
        "TAN",
        "tan(r) = r R(r²) for |r| ≤ π/4.",
        rational(
            lambda z: mp.tan(mp.sqrt(z)) / mp.sqrt(z), (0, mp.pi**2 / 16 * MARGIN), (3, 4), DOUBLE
        ),
    )
    out.rational(
        "ERF",
        "erf(x) = x R(x²) for |x| ≤ 4.",
        rational(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), (0, 16), (8, 9), DOUBLE),
    )
    out.rational("ERFCX", "erfcx(x) up to 10.125.", rational(erfcx, (0, 10.125), (7, 8), DOUBLE))

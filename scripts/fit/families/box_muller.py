"""The logarithm, sine and cosine of the Box-Muller transform, on their narrow ranges."""

from mpmath import mp

from .. import DOUBLE, SINGLE, Number, Output, polynomial

# Reduced arguments stray a little past their ideal range.
MARGIN = 1.00001


def log_tail(f: Number) -> Number:
    """What multiplies f² in -2 ln(1 + f)."""
    return -2 * (mp.log1p(f) - f) / f**2


def atanh_tail(square: Number) -> Number:
    """What multiplies s³ in -4 atanh(s), as a function of s²."""
    s = mp.sqrt(square)
    return -4 * (mp.atanh(s) - s) / s**3


def sin_tail(square: Number) -> Number:
    """What multiplies r³ in sin(r), as a function of r²."""
    return (mp.sinc(mp.sqrt(square)) - 1) / square


def cos_tail(square: Number) -> Number:
    """What multiplies r² in cos(r), as a function of r²."""
    return (mp.cos(mp.sqrt(square)) - 1) / square


def fit(out: Output) -> None:
    """Adds the family's constants."""
    low, high = (mp.sqrt(0.5) - 1) * MARGIN, (mp.sqrt(2) - 1) * MARGIN
    out.polynomial(
        "LOG_SINGLE",
        "-2 ln(1 + f) = -2f + f² P(f) for 1 + f between √½ and √2.",
        polynomial(log_tail, (low, high), 8, SINGLE, weight=lambda f: f**2 / (2 * mp.log1p(f))),
    )
    out.polynomial(
        "LOG_DOUBLE",
        "-2 ln(1 + f) = -4s + s³ P(s²) with s = f / (2 + f), on the same range.",
        polynomial(atanh_tail, (0, (high / (2 + high)) ** 2), 7, DOUBLE, weight=lambda z: z / 4),
    )
    squares = (0, (mp.pi / 4 * MARGIN) ** 2)
    for name, format, terms in (("SINGLE", SINGLE, 3), ("DOUBLE", DOUBLE, 6)):
        out.array(f"HALF_PI_{name}", "π/2 as a double word.", format.split(mp.pi / 2), format)
        out.polynomial(
            f"SIN_{name}",
            "sin(r) = r + r³ P(r²) for |r| ≤ π/4.",
            polynomial(sin_tail, squares, terms, format, weight=lambda z: z),
        )
        out.polynomial(
            f"COS_{name}",
            "cos(r) = 1 + r² P(r²) for |r| ≤ π/4.",
            polynomial(cos_tail, squares, terms + 1, format, weight=lambda z: z),
        )

"""The logarithms, as series in s = (m - 1) / (m + 1) for m in [√½, √2]."""

from mpmath import mp

from .. import DOUBLE, SINGLE, Fit, Format, Number, Output, polynomial

SERIES = "ln m = 2s + s³ P(s²)."


def series(terms: int, format: Format, wide: int = 0) -> Fit:
    """The fit of `SERIES`, for the relative error of the logarithm."""

    def tail(z: Number) -> Number:
        return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    reach = (3 - 2 * mp.sqrt(2)) * mp.mpf("1.0001")
    return polynomial(tail, (0, reach**2), terms, format, weight=lambda z: z / 2, wide=wide)


def fit(out: Output) -> None:
    """Adds the family's constants."""
    for name, format, terms, exponent_bits in (("SINGLE", SINGLE, 3, 8), ("DOUBLE", DOUBLE, 7, 11)):
        out.polynomial(f"LOG_{name}", SERIES, series(terms, format))
        precise = series(terms + 1, format, wide=1)
        out.array(
            f"POW_CUBIC_{name}",
            "C as a double word, in ln m = 2s + C s³ + s⁵ P(s²).",
            [precise.coefficients[0], precise.lows[0]],
            format,
        )
        rest = Fit(format, precise.coefficients[1:], [], precise.error)
        out.polynomial(f"POW_LOG_{name}", f"The P that goes with `POW_CUBIC_{name}`.", rest)
        out.array(f"LOG2_E_{name}", "1 / ln 2 as a double word.", format.split(1 / mp.ln2), format)
        out.array(
            f"LOG10_E_{name}", "1 / ln 10 as a double word.", format.split(1 / mp.ln10), format
        )
        out.array(
            f"LOG10_2_{name}",
            "log10(2) as two words, of which the first times any exponent is exact.",
            format.split(mp.log10(2), bits=format.bits - exponent_bits),
            format,
        )
    out.polynomial("LOG_FOR_SINGLE", SERIES, series(4, DOUBLE))

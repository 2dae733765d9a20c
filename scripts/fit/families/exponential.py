"""The exponentials and the hyperbolic functions."""

from mpmath import mp

from .. import DOUBLE, SINGLE, Format, Number, Output, polynomial

# A rounded product picks the multiple of ln 2, so a remainder can pass ln 2 / 2 a little.
REACH = mp.ln2 / 2 * mp.mpf("1.0001")


def exp_tail(r: Number) -> Number:
    """What multiplies r² in exp(r)."""
    return (mp.expm1(r) - r) / r**2


def fit(out: Output) -> None:
    """Adds the family's constants."""
    fit_precision(out, "SINGLE", SINGLE)
    fit_precision(out, "DOUBLE", DOUBLE)
    out.polynomial(
        "EXP_FOR_SINGLE",
        "exp(r) = 1 + r + r² P(r) for |r| ≤ ln 2 / 2.",
        polynomial(exp_tail, (-REACH, REACH), 7, DOUBLE, weight=lambda r: r**2 / mp.exp(r)),
    )


def fit_precision(out: Output, name: str, format: Format) -> None:
    """Adds the constants that each precision has."""

    def terms(single: int, double: int) -> int:
        return single if format == SINGLE else double

    out.array(f"LN_2_{name}", "ln 2 as a double word.", format.split(mp.ln2), format)
    out.array(f"LN_10_{name}", "ln 10 as a double word.", format.split(mp.ln10), format)
    out.polynomial(
        f"EXP_{name}",
        "exp(r) = 1 + r + r² P(r) for |r| ≤ ln 2 / 2.",
        polynomial(
            exp_tail, (-REACH, REACH), terms(5, 10), format, weight=lambda r: r**2 / mp.exp(r)
        ),
    )
    out.polynomial(
        f"EXP2_{name}",
        "2^r = 1 + r P(r) for |r| ≤ 1/2.",
        polynomial(
            lambda r: (2**r - 1) / r, (-0.5, 0.5), terms(6, 11), format, weight=lambda r: r / 2**r
        ),
    )
    out.polynomial(
        f"EXPM1_{name}",
        "expm1(r) = r + r²/2 + r³ P(r) for |r| ≤ ln 2 / 2.",
        polynomial(
            lambda r: (exp_tail(r) - 0.5) / r,
            (-REACH, REACH),
            terms(5, 10),
            format,
            weight=lambda r: r**3 / mp.expm1(r),
        ),
    )
    out.polynomial(
        f"SINH_{name}",
        "sinh(r) = r + r³ P(r²) for |r| ≤ ln 2 / 2.",
        polynomial(
            lambda z: (mp.sinh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
            (0, REACH**2),
            terms(3, 5),
            format,
            weight=lambda z: z,
        ),
    )
    out.polynomial(
        f"COSH_{name}",
        "cosh(r) = 1 + r² P(r²) for |r| ≤ ln 2 / 2.",
        polynomial(
            lambda z: (mp.cosh(mp.sqrt(z)) - 1) / z,
            (0, REACH**2),
            terms(3, 5),
            format,
            weight=lambda z: z,
        ),
    )
    out.polynomial(
        f"TANH_{name}",
        "expm1(2r) / 2 = r + r² P(r) for |r| ≤ ln 2 / 4, with the error that it causes in tanh.",
        polynomial(
            lambda r: 2 * exp_tail(2 * r),
            (-REACH / 2, REACH / 2),
            terms(5, 10),
            format,
            weight=lambda r: (
                r**2 / mp.sinh(2 * (r if r > 0 else r + mp.ln2 / 2)) * 2 / mp.exp(2 * r)
            ),
        ),
    )
    out.polynomial(
        f"COTH_{name}",
        "r coth(r) = 1 + r² P(r²) for |r| ≤ ln 2 / 4.",
        polynomial(
            lambda z: (mp.sqrt(z) * mp.coth(mp.sqrt(z)) - 1) / z,
            (0, REACH**2 / 4),
            terms(2, 5),
            format,
            weight=lambda z: z,
        ),
    )

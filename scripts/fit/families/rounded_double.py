"""Tables and series for the correctly rounded float64 functions, and long constants."""

from mpmath import mp

from .. import DOUBLE, Number, Output, polynomial

ROWS = 256
# A multiple of this, up to 2¹¹, is a float64.
LOG_UNIT = mp.ldexp(1, -42)


def exp_row(row: int) -> list[Number]:
    """The float nearest to 2^(row / 256), and the logarithm of what that lacks."""
    power = DOUBLE.round(2 ** (mp.mpf(row) / ROWS))
    return [power, mp.ln2 * row / ROWS - mp.log(power)]


def log_words(value: Number) -> list[Number]:
    """Two words, of which the first is a multiple of `LOG_UNIT`."""
    first = mp.nint(value / LOG_UNIT) * LOG_UNIT
    return [first, value - first]


def log_row(row: int) -> list[Number]:
    """ln(256 / j), for the j from 128 to 383 that leaves this remainder."""
    return log_words(mp.log(mp.mpf(ROWS) / (row if row >= ROWS / 2 else row + ROWS)))


def fit(out: Output) -> None:
    """Adds the family's constants."""
    margin = mp.mpf("1.0001")
    reach = mp.ln2 / (2 * ROWS) * margin
    out.polynomial(
        "EXP",
        "exp(r) = 1 + r + r² P(r) for |r| ≤ ln 2 / 512, with the absolute error of P.",
        polynomial(
            lambda r: (mp.expm1(r) - r) / r**2, (-reach, reach), 4, DOUBLE, weight=lambda r: 1
        ),
    )
    out.table(
        "EXP_ROWS",
        "Row j is T and c, where 2^(j / 256) = T exp(c).",
        [exp_row(row) for row in range(ROWS)],
        DOUBLE,
    )
    reach = mp.sqrt(2) / (2 * ROWS) * margin
    out.polynomial(
        "LOG",
        "ln(1 + z) = z - z² / 2 + z³ P(z) for |z| ≤ √2 / 512, with the absolute error of P.",
        polynomial(
            lambda z: (mp.log1p(z) - z + z**2 / 2) / z**3,
            (-reach, reach),
            5,
            DOUBLE,
            weight=lambda z: 1,
        ),
    )
    out.table(
        "LOG_ROWS",
        "Row j mod 256 is ln(256 / j) in two words. The first is a multiple of 2⁻⁴².",
        [log_row(row) for row in range(ROWS)],
        DOUBLE,
    )
    out.array("LOG_OF_2", "ln 2, split as those rows are.", log_words(mp.ln2), DOUBLE)
    words = 4
    with mp.workprec(64 * (words + 2)):
        for name, doc, value in (
            ("LN_2", "ln 2", mp.ln2),
            ("LN_10", "ln 10", mp.ln10),
            ("PI", "π", mp.pi),
        ):
            out.fixed_point(f"{name}_FIXED", f"{doc}.", +value, words)

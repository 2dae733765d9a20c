"""The exponentials."""

from mpmath import mp

from .. import DOUBLE, SINGLE, Number, Output, polynomial


def exp_tail(r: Number) -> Number:
    """What multiplies r² in exp(r)."""
    return (mp.expm1(r) - r) / r**2


def fit(out: Output) -> None:
    """Adds the family's constants."""
    reach = mp.ln2 / 2
    for name, format, terms in (("SINGLE", SINGLE, 5), ("DOUBLE", DOUBLE, 10)):
        out.array(f"LN_2_{name}", "ln 2 as a double word.", format.split(mp.ln2), format)
        out.polynomial(
            f"EXP_{name}",
            "exp(r) = 1 + r + r² P(r) for |r| ≤ ln 2 / 2.",
            polynomial(exp_tail, (-reach, reach), terms, format, weight=lambda r: r**2 / mp.exp(r)),
        )

"""The error function and its scaled complement."""

from functools import partial

from mpmath import mp

from .. import DOUBLE, SINGLE, Number, Output, polynomial, rational


def erf_excess(square: Number) -> Number:
    """What multiplies x in erf(x) - x, as a function of x²."""
    x = mp.sqrt(square)
    return mp.erf(x) / x - 1


def erfc_root(t: Number) -> Number:
    """The square root of erfc(1 + t)."""
    return mp.sqrt(mp.erfc(1 + t))


def relaxed_excess(x: Number) -> Number:
    """P(x) in erfc(x) = (1 - (x + x P(x)) / 4)⁴."""
    return 4 * (1 - mp.root(mp.erfc(x), 4)) / x - 1


def relaxed_weight(bits: int, x: Number) -> Number:
    """The relative error of erf for a unit error of P, with a floor so that erf still reaches 1."""
    return (mp.root(mp.erfc(x), 4) + 0.6 * 2 ** (-bits / 4)) ** 3 * x / mp.erf(x)


def erfcx(x: Number) -> Number:
    """exp(x²) erfc(x)."""
    return mp.exp(x * x) * mp.erfc(x)


def fit(out: Output) -> None:
    """Adds the family's constants."""
    for name, format, switch, end, near, far, relaxed in (
        ("SINGLE", SINGLE, 0.96875, 3.921875, 7, 11, 10),
        ("DOUBLE", DOUBLE, 0.875, 5.9375, 12, 28, 26),
    ):
        out.array(
            f"ERF_RANGE_{name}",
            "Where the far polynomial starts, and where erf has rounded to 1.",
            [switch, end],
            format,
        )
        out.polynomial(
            f"ERF_NEAR_{name}",
            "erf(x) = x + x P(x²).",
            polynomial(
                erf_excess, (0, switch**2), near, format, weight=lambda s: 1 / (1 + erf_excess(s))
            ),
        )
        out.polynomial(
            f"ERF_FAR_{name}",
            "erf(x) = 1 - P(x - 1)².",
            polynomial(
                erfc_root, (switch - 1, end - 1), far, format, weight=lambda t: 2 * erfc_root(t)
            ),
        )
        reach, weight = end + 1 / 8, partial(relaxed_weight, format.bits)
        out.constant(f"ERF_RELAXED_END_{name}", "Where the relaxed polynomial ends.", reach, format)
        out.polynomial(
            f"ERF_RELAXED_{name}",
            "erf(x) = 1 - (1 - (x + x P(x)) / 4)⁴.",
            polynomial(relaxed_excess, (0, reach), relaxed, format, weight=weight),
        )

    for name, doc, value in (
        ("ROOT_PI", "√π", mp.sqrt(mp.pi)),
        ("ROOT_2", "√2", mp.sqrt(2)),
        ("ROOT_HALF_PI", "√(π/2)", mp.sqrt(mp.pi / 2)),
    ):
        out.array(name, f"{doc} as a double word.", DOUBLE.split(value), DOUBLE)

    erfcx_fit = partial(
        rational,
        lambda x: mp.sqrt(mp.pi) - (1 / erfcx(x) - 1) / x,
        weight=lambda x: x * erfcx(x),
        warp=lambda t: 3 * t / (1 - t),
    )
    meaning = "1 / erfcx(x) = 1 + x (√π - R(x))"
    out.rational("ERFCX_SINGLE", f"{meaning} up to 10.6.", erfcx_fit((0, 0.78), (4, 5), SINGLE))
    out.rational("ERFCX_COARSE", f"{meaning} for x ≥ 0.", erfcx_fit((0, 1), (5, 6), DOUBLE))
    out.rational("ERFCX_DOUBLE", f"{meaning} for x ≥ 0.", erfcx_fit((0, 1), (10, 11), DOUBLE))

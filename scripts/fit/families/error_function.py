"""The error function and its scaled complement."""

from functools import partial

from mpmath import mp

from .. import DOUBLE, SINGLE, Number, Output, polynomial, rational


def erf_excess(square: Number) -> Number:
    """What multiplies x in erf(x) - x, as a function of x²."""
    x = mp.sqrt(square)
    return mp.erf(x) / x - 1


def erfc_root(power: int, t: Number) -> Number:
    """A root of erfc(1 + t)."""
    return mp.root(mp.erfc(1 + t), power)


def erfc_root_weight(power: int, t: Number) -> Number:
    """The error of erfc, for a unit error of its root."""
    return power * erfc_root(power, t) ** (power - 1)


def erfcx(x: Number) -> Number:
    """exp(x²) erfc(x)."""
    return mp.exp(x * x) * mp.erfc(x)


def fit(out: Output) -> None:
    """Adds the family's constants."""
    for tier, power, name, format, switch, end, near, far in (
        ("ERF", 2, "SINGLE", SINGLE, 0.96875, 3.921875, 7, 11),
        ("ERF", 2, "DOUBLE", DOUBLE, 0.875, 5.9375, 12, 28),
        ("ERF_RELAXED", 4, "SINGLE", SINGLE, 0.78125, 3.71875, 5, 8),
        ("ERF_RELAXED", 4, "DOUBLE", DOUBLE, 0.84375, 5.8125, 11, 21),
    ):
        out.array(
            f"{tier}_RANGE_{name}",
            "Where the far polynomial starts, and the bound past which erf counts as 1.",
            [switch, end],
            format,
        )
        out.polynomial(
            f"{tier}_NEAR_{name}",
            "erf(x) = x + x P(x²).",
            polynomial(
                erf_excess, (0, switch**2), near, format, weight=lambda s: 1 / (1 + erf_excess(s))
            ),
        )
        root, weight = partial(erfc_root, power), partial(erfc_root_weight, power)
        out.polynomial(
            f"{tier}_FAR_{name}",
            f"erf(x) = 1 - P(x - 1)^{power}.",
            polynomial(root, (switch - 1, end - 1), far, format, weight=weight),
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

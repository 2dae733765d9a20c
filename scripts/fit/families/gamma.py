"""The gamma function, its logarithm and the logarithm's derivative. All are evaluated in f64."""

from mpmath import mp

from .. import DOUBLE, Number, Output, rational

LGAMMA_VALLEY = (0.5, 3)
LGAMMA_SLOPE = 5 / 8
DIGAMMA_FACTOR = 11 / 16


def stirling_remainder(x: Number) -> Number:
    """What Stirling's formula leaves of log Γ(1 + x)."""
    return mp.loggamma(1 + x) - (x + 0.5) * (mp.log1p(x) - 1) - (mp.log(2 * mp.pi) - 1) / 2


def valley_divisor(x: Number) -> Number:
    """What is left of 1 / log Γ(x) without its poles at 1 and 2."""
    return (x - 1) * (x - 2) / mp.loggamma(x)


def cotangent_tail(square: Number) -> Number:
    """What multiplies r in π cot πr - 1 / r + 4r, as a function of r²."""
    r = mp.sqrt(square)
    return (mp.pi * mp.cot(mp.pi * r) - 1 / r) / r + 4


def half_line(t: Number) -> Number:
    """Maps (0, 1) to the positive numbers."""
    return 2 * t / (1 - t)


def fit(out: Output) -> None:
    """Adds the family's constants."""
    zero = mp.findroot(mp.digamma, 1.5)

    def digamma_rest(x: Number) -> Number:
        return (mp.digamma(x) - mp.log1p((x - zero) / 2)) * x / (x - zero) - DIGAMMA_FACTOR

    for name, doc, value in (
        ("STIRLING_CONSTANT", "(log 2π - 1) / 2", (mp.log(2 * mp.pi) - 1) / 2),
        ("INVERSE_PI", "1 / π", 1 / mp.pi),
        ("DIGAMMA_ZERO", "The positive zero z of digamma", zero),
    ):
        out.array(name, f"{doc}, as a double word.", DOUBLE.split(value), DOUBLE)
    out.array("LGAMMA_VALLEY", "The range around the zeros of log Γ.", LGAMMA_VALLEY, DOUBLE)
    out.constant("LGAMMA_SLOPE", "The slope s in the valley's divisor.", LGAMMA_SLOPE, DOUBLE)
    out.constant("DIGAMMA_FACTOR", "The constant c in digamma's formula.", DIGAMMA_FACTOR, DOUBLE)

    for name, stirling, valley, digamma, cotangent in (
        ("COARSE", (3, 4), (5, 5), (5, 5), (3, 3)),
        ("DOUBLE", (8, 9), (10, 10), (11, 11), (5, 5)),
    ):
        out.rational(
            f"STIRLING_{name}",
            "log Γ(1 + x) = (x + ½) (log(1 + x) - 1) + (log 2π - 1) / 2 + R(x) for x ≥ 0.",
            rational(
                stirling_remainder, (0, 1), stirling, DOUBLE, weight=lambda _: 1, warp=half_line
            ),
        )
        out.rational(
            f"LGAMMA_VALLEY_{name}",
            "log Γ(x) = (x - 1) (x - 2) / (1 + s x + R(x)).",
            rational(
                lambda x: valley_divisor(x) - 1 - LGAMMA_SLOPE * x,
                LGAMMA_VALLEY,
                valley,
                DOUBLE,
                weight=lambda x: 1 / valley_divisor(x),
            ),
        )
        out.rational(
            f"DIGAMMA_{name}",
            "ψ(x) = log1p((x - z) / 2) + (c + R(x)) (x - z) / x for x > 0.",
            rational(digamma_rest, (0, 1), digamma, DOUBLE, weight=lambda _: 1, warp=half_line),
        )
        out.rational(
            f"COTANGENT_{name}",
            "π cot πr = 1 / r - 4r + r R(r²) for |r| ≤ ½.",
            rational(cotangent_tail, (0, 0.25), cotangent, DOUBLE, weight=mp.sqrt),
        )

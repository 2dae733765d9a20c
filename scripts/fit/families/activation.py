"""The activations of neural networks."""

from mpmath import mp

from .. import DOUBLE, SINGLE, Number, Output, polynomial


def log1p_divisor(e: Number) -> Number:
    """What multiplies e in e / log1p(e) - 1."""
    return (e / mp.log1p(e) - 1) / e


def tanhshrink_divisor(square: Number) -> Number:
    """What multiplies x² in x³ / (x - tanh x) - 3, as a function of x²."""
    x = mp.sqrt(square)
    return (x**3 / (x - mp.tanh(x)) - 3) / square


def fit(out: Output) -> None:
    """Adds the family's constants."""
    linear = mp.sqrt(8 / mp.pi)
    for name, format, softplus, tanhshrink in (("SINGLE", SINGLE, 7, 4), ("DOUBLE", DOUBLE, 18, 8)):
        out.polynomial(
            f"SOFTPLUS_{name}",
            "log1p(e) = e / (1 + e P(e)) for 0 ≤ e ≤ 1.",
            polynomial(log1p_divisor, (0, 1), softplus, format, weight=mp.log1p),
        )
        out.polynomial(
            f"TANHSHRINK_{name}",
            "x - tanh x = x³ / (3 + x² P(x²)) for |x| ≤ 1.",
            polynomial(tanhshrink_divisor, (0, 1), tanhshrink, format, weight=lambda s: s / 3),
        )
        out.array(
            f"GELU_LINEAR_{name}",
            "√(8/π) as a double word. Subtracting a float below 64 from the first word is exact.",
            format.split(linear, bits=format.bits - 5),
            format,
        )
        out.array(
            f"GELU_CUBIC_{name}",
            "0.044715 √(8/π) as a double word.",
            format.split(mp.mpf("0.044715") * linear),
            format,
        )

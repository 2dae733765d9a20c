"""Rounding to float32 and float64, and writing the results as Rust literals."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from mpmath import mp

Number: TypeAlias = Any
"""An mpmath real, or a Python number. mpmath has no type annotations."""


@dataclass(frozen=True)
class Format:
    """A binary floating-point type."""

    rust: str
    bits: int
    least_exponent: int

    def round(self, value: Number, bits: int | None = None) -> Number:
        """The nearest value of this type, or the nearest with only `bits` significant bits."""
        value = mp.mpf(value)
        unit = max(mp.frexp(value)[1] - (bits or self.bits), self.least_exponent)
        return mp.ldexp(mp.nint(mp.ldexp(value, -unit)), unit)

    def split(self, value: Number, parts: int = 2, bits: int | None = None) -> list[Number]:
        """Words that add up to `value`, largest first. All but the last have `bits` bits."""
        if parts == 1:
            return [self.round(value)]
        first = self.round(value, bits)
        return [first, *self.split(value - first, parts - 1, bits)]

    def literal(self, value: Number) -> str:
        """The shortest Rust literal for the nearest value of this type."""
        value = self.round(value)
        candidates = (f"{float(value):.{digits}e}" for digits in range(17))
        shortest = next(text for text in candidates if self.round(text) == value)
        return repr(float(shortest)).replace("e+", "e").replace("e-0", "e-")


SINGLE = Format("f32", 24, -149)
DOUBLE = Format("f64", 53, -1074)

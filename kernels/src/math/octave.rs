//! What all logarithms share: splitting off a power of two, and the special values.

use std::f64::consts::FRAC_1_SQRT_2;

use super::generic::{from_bits, is_single, pick};
use super::polynomial::fma;
use crate::element::Real;

/// A positive number as `2ᵏ m`, with `m` in [√½, √2), where `ln m = 2s + s³ P(s²)`.
#[derive(Clone, Copy)]
pub(crate) struct Octave<T> {
    pub k: T,
    pub m: T,
    /// `m - 1`, which is exact.
    pub f: T,
    /// `(m - 1) / (m + 1)`.
    pub s: T,
}

impl<T: Real> Octave<T> {
    /// Splits a positive normal number. Anything else gives finite nonsense.
    #[inline(always)]
    pub fn of_normal(x: T) -> Self {
        let least = T::lit(FRAC_1_SQRT_2);
        let m = from_bits!(T as Bits, |x, least| (x.wrapping_sub(least)
            & ((1 << (T::MANTISSA_DIGITS - 1)) - 1))
            + least);
        let f = m - T::ONE;
        Self { k: exponent(x), m, f, s: f / (m + T::ONE) }
    }

    /// Splits a positive finite number.
    #[inline(always)]
    pub fn of(x: T) -> Self {
        let is_subnormal = x < T::MIN_POSITIVE;
        let split = Self::of_normal(if is_subnormal { x / T::EPSILON } else { x });
        split.times_power(if is_subnormal { pick(-23.0, -52.0) } else { T::ZERO })
    }

    /// The number times `2ⁿ`.
    #[inline(always)]
    pub fn times_power(self, n: T) -> Self {
        Self { k: self.k + n, ..self }
    }

    /// `f - s (2 + f)`. The rounding of `s` leaves `ln m` short by this over `1 + s`.
    #[inline(always)]
    pub fn residual(self) -> T {
        fma(-self.s, self.f, self.f - (self.s + self.s))
    }
}

/// The `k` of `x`: the exponent field of its distance from √½.
#[inline(always)]
fn exponent<T: Real>(x: T) -> T {
    let x = x.to_f64();
    if const { is_single::<T>() } {
        let distance = (x as f32).to_bits().wrapping_sub((FRAC_1_SQRT_2 as f32).to_bits());
        return T::lit((distance as i32 >> 23).into());
    }
    // AVX2 can neither shift nor convert a signed 64-bit integer, so the field keeps its bias.
    let biased = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let integers = 1.0 / f64::EPSILON;
    T::lit(f64::from_bits(biased | integers.to_bits()) - (integers + 1023.0))
}

/// `logarithm` if `x` is positive and finite, and otherwise what every logarithm of `x` is.
#[inline(always)]
pub(crate) fn or_special<T: Real>(x: T, logarithm: T) -> T {
    let not_positive = if x == T::ZERO { -T::INFINITY } else { T::NAN };
    let positive = if x == T::INFINITY { x } else { logarithm };
    if x > T::ZERO { positive } else { not_positive }
}

//! The power of two that an exponential splits off, and ways to multiply by it.

use super::generic::{from_bits, is_single, rounding_shift};
use super::polynomial::fma;
use crate::element::Real;

/// An integer `n`, held in the low bits of a float so that no conversion is needed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exponent<T>(pub T);

impl<T: Real> Exponent<T> {
    /// The integer nearest to `x * factor`.
    #[inline(always)]
    pub fn nearest(x: T, factor: T) -> Self {
        Self(fma(x, factor, rounding_shift()))
    }

    /// `n`.
    #[inline(always)]
    pub fn value(self) -> T {
        self.0 - rounding_shift()
    }

    /// `x * 2ⁿ`, where `x` and the product are both normal numbers.
    #[inline(always)]
    pub fn scale_normal(self, x: T) -> T {
        let n = self.0;
        from_bits!(T as Bits, |x, n| x.wrapping_add(n << (T::MANTISSA_DIGITS - 1)))
    }

    /// `x * 2ⁿ`, for an `n` within twice the range of normal exponents. The product may overflow or
    /// be subnormal, and is rounded once if `x` is near 1.
    #[inline(always)]
    pub fn scale(self, x: T) -> T {
        let (n, one, mask) = (self.0, T::ONE, -T::INFINITY);
        let half = from_bits!(T as Bits, |n, mask| (n << (T::MANTISSA_DIGITS - 2)) & mask);
        let first = from_bits!(T as Bits, |one, half| one.wrapping_add(half));
        let second = from_bits!(T as Bits, |one, half| one.wrapping_sub(half));
        x * first * self.scale_normal(second)
    }
}

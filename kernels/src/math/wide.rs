//! Double words: a value kept as the sum of two floats, with about twice the precision.
//!
//! The operators do not renormalise, so after a cancellation `lo` may be as large as `hi`. An
//! infinity or an overflow makes `lo` NaN.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::polynomial::fma;
use crate::element::Real;

/// The value `hi + lo`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wide<T> {
    pub hi: T,
    pub lo: T,
}

/// `a + b`, exactly.
#[inline(always)]
pub(crate) fn two_sum<T: Real>(a: T, b: T) -> Wide<T> {
    let hi = a + b;
    let from_b = hi - a;
    Wide { hi, lo: (a - (hi - from_b)) + (b - from_b) }
}

/// `a + b`, exactly, if `a` is zero or its exponent is at least that of `b`.
#[inline(always)]
pub(crate) fn fast_two_sum<T: Real>(a: T, b: T) -> Wide<T> {
    let hi = a + b;
    Wide { hi, lo: (a - hi) + b }
}

/// `a * b`, exactly, unless the low word underflows.
#[inline(always)]
pub(crate) fn two_product<T: Real>(a: T, b: T) -> Wide<T> {
    let hi = a * b;
    Wide { hi, lo: fma(a, b, -hi) }
}

/// `a * b + c` and its rounding error, if the sum is within a factor of two of `c`, or `c` is zero.
#[inline(always)]
pub(crate) fn fast_two_fma<T: Real>(a: T, b: T, c: T) -> Wide<T> {
    let hi = fma(a, b, c);
    Wide { hi, lo: fma(a, b, c - hi) }
}

impl<T: Real> Wide<T> {
    /// A constant that the fitting script has split.
    #[inline(always)]
    pub const fn new([hi, lo]: [T; 2]) -> Self {
        Self { hi, lo }
    }

    /// A float64 double word in this precision.
    #[inline(always)]
    pub fn lit([hi, lo]: [f64; 2]) -> Self {
        Self { hi: T::lit(hi), lo: T::lit(hi - T::lit(hi).to_f64() + lo) }
    }

    /// The nearest float.
    #[inline(always)]
    pub fn round(self) -> T {
        self.hi + self.lo
    }

    /// The same value with `hi` the nearest float, if `lo` is the smaller word.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        fast_two_sum(self.hi, self.lo)
    }

    /// The product with a power of two, or its negative.
    #[inline(always)]
    pub fn scale(self, power: T) -> Self {
        Self { hi: self.hi * power, lo: self.lo * power }
    }
}

impl<T: Real> Neg for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { hi: -self.hi, lo: -self.lo }
    }
}

impl<T: Real> Add<T> for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: T) -> Self {
        let sum = two_sum(self.hi, other);
        Self { hi: sum.hi, lo: sum.lo + self.lo }
    }
}

impl<T: Real> Add for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { hi: self.hi, lo: self.lo + other.lo } + other.hi
    }
}

impl<T: Real> Sub for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<T: Real> Mul<T> for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: T) -> Self {
        let product = two_product(self.hi, other);
        Self { hi: product.hi, lo: fma(self.lo, other, product.lo) }
    }
}

impl<T: Real> Mul for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let product = self * other.hi;
        Self { hi: product.hi, lo: fma(self.hi, other.lo, product.lo) }
    }
}

impl<T: Real> Div for Wide<T> {
    type Output = Self;

    /// One division. The divisor must be normalised, and its reciprocal a normal number.
    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let reciprocal = T::ONE / other.hi;
        let hi = self.hi * reciprocal;
        let remainder = fma(-hi, other.hi, self.hi) + fma(-hi, other.lo, self.lo);
        Self { hi, lo: remainder * reciprocal }
    }
}

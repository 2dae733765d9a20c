//! The logit, and products with a logarithm that are zero where the factor is.
//!
//! With `a` the distance to the nearer of 0 and 1, the logit is `±log1p((1 - 2a) / a)`, which does
//! not cancel at one half.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `logit` | 1.45 at 0.56037605 | 1.42 at 0.4960942443379374 |
//! | `entr` | 1.52 at 0.70024425 | 1.40 at 0.7328850546466722 |
//!
//! `xlogy` and `xlog1py` round a logarithm that is under 1 ULP once more, so stay under 2.5.

use super::Math;
use super::generic::{at_least, at_most};
use super::polynomial::fma;
use crate::element::Real;

/// `x * logarithm`, or zero if `x` is zero and `y` is a number.
#[inline(always)]
fn weighted<T: Real>(m: &Math, x: T, y: T, logarithm: T) -> T {
    if (x == T::ZERO) & !m.isnan(y) { T::ZERO } else { x * logarithm }
}

impl Math {
    /// `ln(x / (1 - x))`, the inverse of the sigmoid.
    #[inline(always)]
    pub fn logit<T: Real>(&self, x: T) -> T {
        // Adding zero turns -0 into +0.
        let a = at_most(x + T::ZERO, T::ONE - x);
        if self.rare((a > T::ZERO) & (a < T::MIN_POSITIVE)) {
            return Math::strict().log(x);
        }
        self.copysign(Math::strict().log1p(fma(a, T::lit(-2.0), T::ONE) / a), x - T::lit(0.5))
    }

    /// `x ln y`, or zero if `x` is zero and `y` is not NaN.
    #[inline(always)]
    pub fn xlogy<T: Real>(&self, x: T, y: T) -> T {
        weighted(self, x, y, Math::strict().log(y))
    }

    /// `x ln(1 + y)`, or zero if `x` is zero and `y` is not NaN.
    #[inline(always)]
    pub fn xlog1py<T: Real>(&self, x: T, y: T) -> T {
        weighted(self, x, y, Math::strict().log1p(y))
    }

    /// `-x ln x`, which is zero at zero and -∞ for a negative `x`.
    #[inline(always)]
    pub fn entr<T: Real>(&self, x: T) -> T {
        self.xlogy(-x, at_least(x, T::ZERO))
    }
}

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
use super::parameter::is_out_of_range;
use super::polynomial::fma;
use crate::element::Real;

/// `x * logarithm`, or zero if `x` is zero and `y` is a number.
#[inline(always)]
fn weighted<T: Real>(m: &Math, x: T, y: T, logarithm: T) -> T {
    if (x == T::ZERO) & !m.isnan(y) { T::ZERO } else { x * logarithm }
}

/// The logit of `x` clipped to `[low, 1 - low]`. The upper limit goes by symmetry, because
/// `1 - low` loses the digits of a small `low`, or rounds to 1, whose logit is infinite.
#[inline(always)]
fn clipped_logit<T: Real>(m: &Math, x: T, low: T) -> T {
    let (is_low, is_high) = (x < low, T::ONE - x < low);
    let logit = m.logit(if is_low | is_high { low } else { x });
    if is_high & !is_low { T::ZERO - logit } else { logit }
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

    /// The logit of `x`, which is first clipped to `[eps, 1 - eps]` unless `eps` is negative.
    #[inline(always)]
    pub(crate) fn logit_with<T: Real>(&self, x: T, eps: f64) -> T {
        let low = if eps >= 0.0 { T::lit(eps) } else { -T::INFINITY };
        if self.rare(is_out_of_range::<T>(eps) & (at_most(x, T::ONE - x) <= low)) && eps > 0.0 {
            return T::lit(clipped_logit(self, x.to_f64(), eps));
        }
        clipped_logit(self, x, low)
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

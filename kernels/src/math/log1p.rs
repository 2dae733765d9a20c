//! `ln(1 + x)`.
//!
//! With `1 + x = u + e`, where `u` is the rounded sum, it is `ln u + e / u`. Near zero, where the
//! two terms are alike in size, it is `x - x² / 2`.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `log1p` | 0.92 at 0.2724477 | 0.82 at 0.2774516778698744 |
//! | `log1p`, relaxed | 2.89 at 0.13229428 | 2.89 at 0.44378450917184803 |

use super::Math;
use super::generic::pick;
use super::log::log_plus;
use super::octave::{Octave, or_special};
use super::polynomial::fma;
use super::screen::Screen;
use super::wide::fast_two_sum;
use crate::element::Real;

by_precision! {
    /// `ln(1 + x)`, which stays accurate near zero.
    pub fn log1p(x) = log1p, log1p, rounded for reals; ordinary if is_ordinary
}

#[inline(always)]
fn log1p<T: Real>(m: &Math, x: T) -> T {
    or_special(T::ONE + x, ordinary(m, x))
}

/// Whether `x` is finite and above -1.
#[inline(always)]
pub(crate) fn is_ordinary<T: Real>(_: &Math, x: T) -> Screen {
    Screen::positive_normal(T::ONE + x)
}

/// `ln(1 + x)` for an `x` that [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary<T: Real>(m: &Math, x: T) -> T {
    // The low word is only wrong where `x` is so large that it does not matter.
    let sum = fast_two_sum(T::ONE, x);
    let logarithm = log_plus(m, Octave::of_normal(sum.hi), sum.lo / sum.hi);
    if m.abs(x) < pick::<T>(1e-4, 4e-9) { fma(x * T::lit(-0.5), x, x) } else { logarithm }
}

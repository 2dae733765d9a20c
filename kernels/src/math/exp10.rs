//! Ten to a power: the exponential of `x ln 10`, taken as a double word.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `exp10` | 0.93 at -38.07857 | 0.84 at 0.45545489144584855 |

use super::Math;
use super::coefficients::exponential::{LN_10_DOUBLE, LN_10_SINGLE};
use super::exp::{exp_reduced, reduce};
use super::exponent::Exponent;
use super::generic::{at_least, at_most, pick, pick_wide};
use super::screen::Screen;
use crate::element::Real;

by_precision! {
    /// Ten to the power `x`.
    pub fn exp10(x) = exp10, exp10, rounded for reals; ordinary if is_ordinary
}

#[inline(always)]
fn exp10<T: Real>(_: &Math, x: T) -> T {
    let saturation = pick::<T>(48.0, 326.0);
    let (mantissa, n) = split(at_least(at_most(x, saturation), -saturation));
    n.scale(mantissa)
}

/// Whether `10^x` is well inside the normal range.
#[inline(always)]
pub(crate) fn is_ordinary<T: Real>(_: &Math, x: T) -> Screen {
    Screen::magnitude_below(x, pick(37.0, 307.0))
}

/// `10^x` for an `x` that [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary<T: Real>(_: &Math, x: T) -> T {
    let (mantissa, n) = split(x);
    n.scale_normal(mantissa)
}

#[inline(always)]
fn split<T: Real>(x: T) -> (T, Exponent<T>) {
    let product = pick_wide::<T>(LN_10_SINGLE, LN_10_DOUBLE) * x;
    let (remainder, n) = reduce(product.hi);
    (exp_reduced(remainder.hi + remainder.lo_plus(product.lo)), n)
}

//! Two to a power.
//!
//! With `x = n + r` and `|r| ≤ 1/2`, which is exact, `2^r` is a polynomial.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `exp2` | 0.88 at -126.4965 | 0.80 at -0.486459288573569 |

use super::Math;
use super::coefficients::exponential::{EXP2_DOUBLE, EXP2_SINGLE};
use super::exponent::Exponent;
use super::generic::{at_least, at_most, pick, pick_polynomial};
use super::polynomial::fma;
use super::screen::Screen;
use crate::element::Real;

by_precision! {
    /// Two to the power `x`.
    pub fn exp2(x) = exp2, exp2, rounded for reals; ordinary if is_ordinary
}

#[inline(always)]
fn exp2<T: Real>(_: &Math, x: T) -> T {
    let saturation = pick::<T>(160.0, 1100.0);
    let (mantissa, n) = split(at_least(at_most(x, saturation), -saturation));
    n.scale(mantissa)
}

/// Whether `2^x` is well inside the normal range.
#[inline(always)]
pub(crate) fn is_ordinary<T: Real>(_: &Math, x: T) -> Screen {
    Screen::magnitude_below(x, pick(125.0, 1021.0))
}

/// `2^x` for an `x` that [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary<T: Real>(_: &Math, x: T) -> T {
    let (mantissa, n) = split(x);
    n.scale_normal(mantissa)
}

#[inline(always)]
fn split<T: Real>(x: T) -> (T, Exponent<T>) {
    let n = Exponent::nearest(x, T::ONE);
    let r = x - n.value();
    (fma(pick_polynomial(r, &EXP2_SINGLE, &EXP2_DOUBLE), r, T::ONE), n)
}

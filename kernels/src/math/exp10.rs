//! Ten to a power: the exponential of `x ln 10`, taken as a double word.
//!
//! ERRORS exp10

use super::Math;
use super::coefficients::exponential::{LN_10_DOUBLE, LN_10_SINGLE};
use super::exp::exp_wide;
use super::generic::{at_least, at_most, pick, pick_wide};
use crate::element::Real;

by_precision! {
    /// Ten to the power `x`.
    pub fn exp10(x) = exp10, exp10
}

#[inline(always)]
fn exp10<T: Real>(_: &Math, x: T) -> T {
    let saturation = pick::<T>(48.0, 326.0);
    let x = at_least(at_most(x, saturation), -saturation);
    let (mantissa, n) = exp_wide(pick_wide::<T>(LN_10_SINGLE, LN_10_DOUBLE) * x);
    n.scale(mantissa.round())
}

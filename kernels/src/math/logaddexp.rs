//! The logarithm of a sum of exponentials, to bases e and 2.
//!
//! It is `max + log(1 + exp(min - max))`. The outer sum can cancel, so the inner steps keep double
//! words. Errors are in ULP of the largest of the operands and the result.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `logaddexp` | 0.82 at (0.00210363, -0.4988899) | 0.77 at (-0.4916958912282279, 0.026801666740052403) |
//! | `logaddexp2` | 0.82 at (-0.80045784, 0.2724784) | 0.84 at (-0.8730940902142403, 0.29515502710076) |

use super::Math;
use super::exp::{exp_wide, ln_2, saturation};
use super::generic::at_most;
use super::log::log_of_wide;
use super::log_base::log2_wide;
use super::octave::Octave;
use super::wide::{Wide, fast_two_sum};
use crate::element::Real;

by_precision! {
    /// `ln(exp(a) + exp(b))`, without overflow.
    pub fn logaddexp(a, b) = logaddexp, logaddexp; natural_sum => natural
}
by_precision! {
    /// `log2(2^a + 2^b)`, without overflow.
    pub fn logaddexp2(a, b) = logaddexp2, logaddexp2; binary_sum => binary
}

#[inline(always)]
fn logaddexp<T: Real>(m: &Math, a: T, b: T) -> T {
    natural(m, a, b, natural_sum(m, a, b))
}

#[inline(always)]
fn logaddexp2<T: Real>(m: &Math, a: T, b: T) -> T {
    binary(m, a, b, binary_sum(m, a, b))
}

/// The first stage of `logaddexp`.
#[inline(always)]
pub(crate) fn natural_sum<T: Real>(m: &Math, a: T, b: T) -> (T, T) {
    one_plus_exp(Wide { hi: -at_most(m.abs(a - b), saturation()), lo: -T::ZERO })
}

/// The second stage of `logaddexp`.
#[inline(always)]
pub(crate) fn natural<T: Real>(m: &Math, a: T, b: T, (hi, lo): (T, T)) -> T {
    add_to_larger(m, a, b, log_of_wide(Wide { hi, lo }))
}

/// The first stage of `logaddexp2`.
#[inline(always)]
pub(crate) fn binary_sum<T: Real>(m: &Math, a: T, b: T) -> (T, T) {
    one_plus_exp(ln_2::<T>() * -at_most(m.abs(a - b), saturation::<T>() * T::lit(1.5)))
}

/// The second stage of `logaddexp2`.
#[inline(always)]
pub(crate) fn binary<T: Real>(m: &Math, a: T, b: T, (hi, lo): (T, T)) -> T {
    add_to_larger(m, a, b, log2_wide(Octave::of_normal(hi), lo / hi))
}

/// The words of `1 + exp(x)`, for `x ≤ 0`.
#[inline(always)]
fn one_plus_exp<T: Real>(x: Wide<T>) -> (T, T) {
    let (mantissa, n) = exp_wide(x);
    let mantissa = mantissa.normalize();
    let sum = fast_two_sum(T::ONE, n.scale(mantissa.hi));
    (sum.hi, sum.lo + n.scale(mantissa.lo))
}

#[inline(always)]
fn add_to_larger<T: Real>(m: &Math, a: T, b: T, excess: Wide<T>) -> T {
    let larger = m.maximum(a, b);
    if m.isfinite(larger) { (excess + larger).round() } else { larger }
}

//! The gamma function.
//!
//! Stirling's formula with a rational remainder gives `L = ln Γ(1 + |x|)` for every `x`. Then
//! `Γ(x)` is `exp(L) / x`, or by reflection `exp(-L) / (sin(πx) / π)`. Float32 computes in float64,
//! and float64 in double words.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `gamma` | 1.56 at -10.830967 | 1.42 at -99.81789659072284 |

use super::Math;
use super::coefficients::gamma::*;
use super::exp::{exp_for_single, exp_wide};
use super::generic::{at_most, is_single};
use super::log::log_for_single;
use super::octave::Octave;
use super::polynomial::{fma, rational};
use super::pow::logarithm;
use super::wide::{Wide, two_sum};
use crate::element::Real;

by_precision! {
    /// The gamma function. It is NaN at the negative integers, and infinite at ±0.
    pub fn gamma(x) = general, general; ordinary if is_ordinary
}

/// Below this, the pole at zero is all that float64 sees of gamma and its kin.
pub(super) const TINY: f64 = 1e-18;
/// Above this, their rationals no longer change.
pub(super) const HUGE: f64 = 1e18;

/// `ln Γ(1 + a)` to 2⁻²⁹, for `a ≥ 0`.
#[inline(always)]
pub(super) fn log_factorial_for_single(a: f64) -> f64 {
    let remainder = rational(a, &STIRLING_COARSE_NUMERATOR, &STIRLING_COARSE_DENOMINATOR);
    fma(a + 0.5, log_for_single(1.0 + a) - 1.0, STIRLING_CONSTANT[0] + remainder)
}

/// `ln Γ(1 + a)` for `a ≥ 0`, given `ln(1 + a)`.
#[inline(always)]
pub(super) fn log_factorial(a: f64, log1p: Wide<f64>) -> Wide<f64> {
    let remainder =
        rational(at_most(a, HUGE), &STIRLING_DOUBLE_NUMERATOR, &STIRLING_DOUBLE_DENOMINATOR);
    (log1p + -1.0) * two_sum(a, 0.5) + (Wide::new(STIRLING_CONSTANT) + remainder)
}

/// Whether a negative `x` is an integer or -∞.
#[inline(always)]
pub(super) fn is_pole<T: Real>(m: &Math, x: T) -> bool {
    m.rint(x) == x
}

#[inline(always)]
fn compute<T: Real>(m: &Math, x: T, is_reflected: bool) -> T {
    let (sine, sign) = (m.sincospi(x).0.to_f64(), if is_reflected { -1.0 } else { 1.0 });
    let a = at_most(x.to_f64().abs(), 200.0);
    let value = T::lit(if is_single::<T>() {
        let divisor = if is_reflected { sine * INVERSE_PI[0] } else { a };
        exp_for_single(sign * log_factorial_for_single(a)) / divisor
    } else {
        let divisor =
            if is_reflected { Wide::new(INVERSE_PI) * sine } else { Wide { hi: a, lo: 0.0 } };
        let sum = two_sum(1.0, a);
        let Wide { hi, lo } = logarithm(Octave::of_normal(sum.hi));
        let exponent = log_factorial(a, Wide { hi, lo: lo + sum.lo / sum.hi }).normalize();
        let (mantissa, n) = exp_wide(exponent.scale(sign));
        n.scale((mantissa / divisor).round())
    });
    let value = if is_reflected & is_pole(m, x) { T::NAN } else { value };
    if a < TINY { T::ONE / x } else { value }
}

#[inline(always)]
fn general<T: Real>(m: &Math, x: T) -> T {
    compute(m, x, !is_ordinary(m, x))
}

/// Whether `x` needs no reflection.
#[inline(always)]
pub(crate) fn is_ordinary<T: Real>(_: &Math, x: T) -> bool {
    x >= T::ZERO
}

/// `Γ(x)` for an `x` that [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary<T: Real>(m: &Math, x: T) -> T {
    compute(m, x, false)
}

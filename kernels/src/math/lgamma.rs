//! The logarithm of the gamma function's magnitude.
//!
//! With `L = ln Γ(1 + |x|)`, it is `L - ln x`, or by reflection `-L - ln |sin(πx) / π|`. Around the
//! zeros at 1 and 2 it is `(x - 1) (x - 2)` over a rational. Float32 computes in float64.
//!
//! Below -2 there are two more zeros in every unit interval. For a negative argument, a result
//! under 1 in magnitude has its error counted in ULP of 1.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `lgamma` | 1.01 at -0.17013709 | 2.22 at 1.8525657240092746 |

use super::Math;
use super::coefficients::gamma::*;
use super::gamma::{TINY, is_ordinary, is_pole, log_factorial, log_factorial_for_single};
use super::generic::is_single;
use super::log::{log_for_single, log_of_wide, log_wide};
use super::octave::Octave;
use super::polynomial::{fma, rational};
use super::wide::two_sum;
use crate::element::Real;

by_precision! {
    /// `ln |Γ(x)|`. It is +∞ at the poles and at both infinities.
    pub fn lgamma(x) = general, general; ordinary if super::gamma::is_ordinary
}

impl Math {
    /// [`lgamma`](Self::lgamma), and the sign of `Γ(x)`: 1 or -1, or 0 at a pole, at -∞ and for NaN.
    #[inline(always)]
    pub fn lgamma_r<T: Real>(&self, x: T) -> (T, i32) {
        let (floor, half) = (self.floor(x), self.floor(x) * T::lit(0.5));
        let between_poles = if self.floor(half) == half { 1 } else { -1 };
        let negative = if floor < x { between_poles } else { 0 };
        (self.lgamma(x), if x > T::ZERO { 1 } else { negative })
    }
}

/// An argument a little past the last whose float64 result is finite.
const OVERFLOWS_BEFORE: f64 = 2.56e305;

/// `ln Γ(x)` around 1 and 2.
#[inline(always)]
fn valley<T: Real>(x: f64) -> f64 {
    let correction = if is_single::<T>() {
        rational(x, &LGAMMA_VALLEY_COARSE_NUMERATOR, &LGAMMA_VALLEY_COARSE_DENOMINATOR)
    } else {
        rational(x, &LGAMMA_VALLEY_DOUBLE_NUMERATOR, &LGAMMA_VALLEY_DOUBLE_DENOMINATOR)
    };
    let offset = x - 1.0;
    fma(offset, offset, -offset) / fma(x, LGAMMA_SLOPE, 1.0 + correction)
}

#[inline(always)]
fn compute<T: Real>(m: &Math, x: T, is_reflected: bool) -> T {
    let (sine, sign) = (m.sincospi(x).0.to_f64(), if is_reflected { -1.0 } else { 1.0 });
    let is_infinite = (is_reflected & is_pole(m, x)) | (x == T::ZERO);
    let (x, a) = (x.to_f64(), x.to_f64().abs());
    let divisor = if is_reflected & (a > TINY) { sine.abs() * INVERSE_PI[0] } else { a };
    let (value, overflows) = if is_single::<T>() {
        (fma(sign, log_factorial_for_single(a), -log_for_single(divisor)), a == f64::INFINITY)
    } else {
        let log1p = log_of_wide(two_sum(1.0, a));
        let value = (log_factorial(a, log1p).scale(sign) - log_wide(Octave::of(divisor))).round();
        // An overflow leaves NaN in the low word.
        let overflows = (a > 1.0) & value.is_nan();
        // The high word overflows a little before the sum does. There `a (ln a - 1)` is all of it.
        if m.rare(overflows & (a < OVERFLOWS_BEFORE)) && !is_reflected {
            return T::lit(((log1p + -1.0) * (0.5 * a)).round() * 2.0);
        }
        (value, overflows)
    };
    let [low, high] = LGAMMA_VALLEY;
    let value = if (low < x) & (x < high) { valley::<T>(x) } else { value };
    if is_infinite | overflows { T::INFINITY } else { T::lit(value) }
}

#[inline(always)]
fn general<T: Real>(m: &Math, x: T) -> T {
    compute(m, x, !is_ordinary(m, x))
}

/// `ln Γ(x)` for an `x` that [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary<T: Real>(m: &Math, x: T) -> T {
    compute(m, x, false)
}

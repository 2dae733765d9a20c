//! The digamma function ψ.
//!
//! With `d` the distance from its positive zero, `ψ(x) = ln(1 + d / 2) + R(x) d / x`. The terms
//! have the same sign, and `R` varies by 2%. By reflection, `ψ(x) = ψ(1 - x) - π cot πx`. Float32
//! computes in float64, and float64 in double words.
//!
//! There is a zero in every negative unit interval. For a negative argument, a result under 1 in
//! magnitude has its error counted in ULP of 1.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `digamma` | 0.56 at 1.39155e-17 | 1.62 at 6.903899172706423e-14 |

use super::Math;
use super::coefficients::gamma::*;
use super::gamma::{HUGE, TINY, is_ordinary, is_pole};
use super::generic::{at_most, is_single};
use super::log::{log_for_single, log_of_wide};
use super::polynomial::{fma, rational};
use super::wide::{Wide, two_product, two_sum};
use crate::element::Real;

by_precision! {
    /// The derivative of `ln Γ`. It is NaN at the negative integers, and ∓∞ at ±0.
    pub fn digamma(x) = general, general; ordinary if super::gamma::is_ordinary
}

/// `r` is `x` less the nearest integer.
#[inline(always)]
fn for_single(x: f64, r: f64, is_reflected: bool) -> f64 {
    let z = if is_reflected { 1.0 - x } else { x };
    let d = z - DIGAMMA_ZERO[0];
    let factor =
        DIGAMMA_FACTOR + rational(z, &DIGAMMA_COARSE_NUMERATOR, &DIGAMMA_COARSE_DENOMINATOR);
    let positive = fma(d / z, factor, log_for_single(fma(d, 0.5, 1.0)));
    let tail = rational(r * r, &COTANGENT_COARSE_NUMERATOR, &COTANGENT_COARSE_DENOMINATOR);
    if is_reflected { positive - fma(r, tail - 4.0, 1.0 / r) } else { positive }
}

#[inline(always)]
fn double(x: f64, r: f64, is_reflected: bool) -> f64 {
    let z = if is_reflected { two_sum(1.0, -x) } else { Wide { hi: x, lo: 0.0 } };
    let d = (z - Wide::new(DIGAMMA_ZERO)).normalize();
    let bounded = at_most(z.hi, HUGE);
    let rest = rational(bounded, &DIGAMMA_DOUBLE_NUMERATOR, &DIGAMMA_DOUBLE_DENOMINATOR);
    let ratio = at_most(d.hi, HUGE) / bounded;
    let Wide { hi, lo } = two_product(ratio, DIGAMMA_FACTOR);
    let positive = log_of_wide(d.scale(0.5) + 1.0) + Wide { hi, lo: fma(ratio, rest, lo) };

    let tail = rational(r * r, &COTANGENT_DOUBLE_NUMERATOR, &COTANGENT_DOUBLE_DENOMINATOR);
    let reciprocal = 1.0 / r;
    let small = fma(fma(-reciprocal, r, 1.0), reciprocal, r * tail);
    let cotangent = Wide { hi: reciprocal, lo: small } + -4.0 * r;
    if is_reflected { positive - cotangent } else { positive }.round()
}

#[inline(always)]
fn compute<T: Real>(m: &Math, x: T, is_reflected: bool) -> T {
    let (wide, r) = (x.to_f64(), (x - m.rint(x)).to_f64());
    let value = T::lit(if is_single::<T>() {
        for_single(wide, r, is_reflected)
    } else {
        double(wide, r, is_reflected)
    });
    let value = if is_reflected & is_pole(m, x) { T::NAN } else { value };
    let value = if x == T::INFINITY { x } else { value };
    if m.abs(x) < T::lit(TINY) { -T::ONE / x } else { value }
}

#[inline(always)]
fn general<T: Real>(m: &Math, x: T) -> T {
    compute(m, x, !is_ordinary(m, x))
}

/// `ψ(x)` for an `x` that [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary<T: Real>(m: &Math, x: T) -> T {
    compute(m, x, false)
}

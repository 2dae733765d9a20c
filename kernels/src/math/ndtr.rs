//! The normal distribution function Φ, its logarithm, and GELU.
//!
//! All build on the tail `Φ(-a) = exp(-a² / 2) erfcx(a / √2) / 2`, with `a²` exact. For a negative
//! argument, the logarithm takes the two factors apart, so it does not underflow.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `ndtr` | 2.85 at -1.1530509 | 1.01 at -0.08013074329620969 |
//! | `log_ndtr` | 0.55 at 5.6195183 | 1.71 at 0.2877715675293593 |
//! | `gelu` | 3.09 at -1.329844 | 1.06 at -1.874207901693782 |

use std::f64::consts::FRAC_1_SQRT_2;

use super::Math;
use super::coefficients::error_function::ROOT_HALF_PI;
use super::erfc::{FAR, erfcx_for_single, inverse_erfcx, tail};
use super::exp::exp_for_single;
use super::generic::{at_most, pick};
use super::log::{log_for_single, log_of_wide};
use super::polynomial::fma;
use super::wide::{fast_two_sum, two_product};
use crate::element::Real;

by_precision! {
    /// The standard normal distribution function Φ.
    pub fn ndtr(x) = ndtr, ndtr
}

by_precision! {
    /// `ln Φ(x)`, which stays accurate in both tails.
    pub fn log_ndtr(x) = log_ndtr_single, log_ndtr_double
}

by_precision! {
    /// `x Φ(x)`.
    pub fn gelu(x) = gelu, gelu
}

/// `|x|`, lowered to where the tail has underflowed.
#[inline(always)]
fn distance<T: Real>(m: &Math, x: T) -> T {
    at_most(m.abs(x), pick(14.875, 40.0))
}

/// `factor Φ(-a)`.
#[inline(always)]
fn normal_tail<T: Real>(factor: T, a: T) -> T {
    let half = T::lit(0.5);
    tail(factor * half, two_product(a * half, a), inverse_erfcx(a, ROOT_HALF_PI))
}

#[inline(always)]
fn ndtr<T: Real>(m: &Math, x: T) -> T {
    let tail = normal_tail(T::ONE, distance(m, x));
    if x < T::ZERO { tail } else { T::ONE - tail }
}

#[inline(always)]
fn gelu<T: Real>(m: &Math, x: T) -> T {
    let a = distance(m, x);
    let positive_part = if x < T::ZERO { -T::ZERO } else { x };
    positive_part - normal_tail(a, a)
}

#[inline(always)]
fn log_ndtr_single(_: &Math, x: f32) -> f32 {
    let x = f64::from(x);
    let (exponent, scaled) =
        (-0.5 * x * x, erfcx_for_single(at_most(x.abs(), 1e40) * FRAC_1_SQRT_2));
    let tail = 0.5 * scaled * exp_for_single(exponent);
    let logarithm = log_for_single(if x < 0.0 { 0.5 * scaled } else { 1.0 - tail });
    let positive = if tail > 1e-8 { logarithm } else { -tail };
    (if x < 0.0 { exponent + logarithm } else { positive }) as f32
}

#[inline(always)]
fn log_ndtr_double(m: &Math, x: f64) -> f64 {
    let (a, divisor) = (distance(m, x), inverse_erfcx(at_most(x.abs(), FAR), ROOT_HALF_PI));
    let tail = tail(0.5, two_product(0.5 * a, a), divisor);
    let argument = if x < 0.0 { divisor.scale(2.0) } else { fast_two_sum(1.0, -tail) };
    let logarithm = log_of_wide(argument).round();
    -if x < 0.0 { fma(0.5 * x, x, logarithm) } else { logarithm.abs() }
}

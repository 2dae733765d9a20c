//! The normalised sinc function, in float64 for both precisions.
//!
//! With `x = n + f` for an integer `n`, it is `±sinc(f) f / x`, and `sinc(f)` is a polynomial.
//!
//! Worst measured errors:
//! - `sinc`: float32 0.60 ULP at 40405.594; float64 1.67 ULP at -21475275.572573226.

use super::Math;
use super::coefficients::trigonometric::{SINC_DOUBLE, SINC_SINGLE};
use super::generic::{at_least, negate_by_bit};
use super::polynomial::{fma, horner};

#[inline(always)]
fn with_tail<const N: usize>(m: &Math, x: f64, tail: &[f64; N]) -> f64 {
    let x = at_least(x.abs(), f64::EPSILON);
    let n = m.rint(x);
    let f = x - n;
    let ratio = negate_by_bit(f / x, n + 1.0 / f64::EPSILON, 0);
    // Of the two zeros that an integer leaves in this sum, one is positive.
    fma(ratio, f * f * horner(f * f, tail), ratio)
}

#[inline(always)]
fn single(m: &Math, x: f32) -> f32 {
    with_tail(m, x.into(), &SINC_SINGLE) as f32
}

#[inline(always)]
fn double(m: &Math, x: f64) -> f64 {
    with_tail(m, x, &SINC_DOUBLE)
}

by_precision! {
    /// `sin(πx) / (πx)`, which is 1 at zero and 0 at every other integer.
    pub fn sinc(x) = single, double, rounded for f32
}

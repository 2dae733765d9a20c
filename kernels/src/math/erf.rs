//! The error function, from two polynomials and no exponential.
//!
//! Near zero it is `x + x P(x²)`. Further out it is `1 - P(|x| - 1)²`: the square root of `erfc`
//! needs fewer terms than `erfc`, and squaring damps its errors just where they grow. The
//! relaxed tier takes the fourth root, which is shorter still.
//!
//! WORST

use super::Math;
use super::coefficients::error_function::*;
use super::generic::at_most;
use super::polynomial::{estrin, even_odd, fma, horner};
use crate::element::Real;

/// Joins the two forms, given their polynomials.
#[inline(always)]
fn join<T: Real>(m: &Math, x: T, switch: T, near: T, far: T) -> T {
    let a = m.abs(x);
    m.copysign(if a < switch { fma(a, near, a) } else { fma(-far, far, T::ONE) }, x)
}

/// Joins the relaxed forms, where `far` is the fourth root of `erfc`.
#[inline(always)]
fn join_relaxed<T: Real>(m: &Math, x: T, [switch, end]: [T; 2], near: T, far: T) -> T {
    join(m, x, switch, near, if m.abs(x) > end { T::ZERO } else { far * far })
}

#[inline(always)]
fn single(m: &Math, x: f32) -> f32 {
    if m.is_relaxed() {
        let (near, far) = (
            horner(x * x, &ERF_RELAXED_NEAR_SINGLE),
            horner(x.abs() - 1.0, &ERF_RELAXED_FAR_SINGLE),
        );
        return join_relaxed(m, x, ERF_RELAXED_RANGE_SINGLE, near, far);
    }
    let [switch, end] = ERF_RANGE_SINGLE;
    let t = at_most(x.abs() - 1.0, end - 1.0);
    join(m, x, switch, horner(x * x, &ERF_NEAR_SINGLE), horner(t, &ERF_FAR_SINGLE))
}

#[inline(always)]
fn double(m: &Math, x: f64) -> f64 {
    if m.is_relaxed() {
        let (near, far) = (
            even_odd(x * x, &ERF_RELAXED_NEAR_DOUBLE),
            estrin(x.abs() - 1.0, &ERF_RELAXED_FAR_DOUBLE),
        );
        return join_relaxed(m, x, ERF_RELAXED_RANGE_DOUBLE, near, far);
    }
    let [switch, end] = ERF_RANGE_DOUBLE;
    let (square, t) = (x * x, at_most(x.abs() - 1.0, end - 1.0));
    // Horner's rule for the leading terms, whose rounding decides the error.
    let [n0, n1, near @ ..] = ERF_NEAR_DOUBLE;
    let [f0, f1, f2, f3, far @ ..] = ERF_FAR_DOUBLE;
    let near = horner(square, &[n0, n1, even_odd(square, &near)]);
    join(m, x, switch, near, horner(t, &[f0, f1, f2, f3, estrin(t, &far)]))
}

by_precision! {
    /// The error function.
    pub fn erf(x) = single, double
}

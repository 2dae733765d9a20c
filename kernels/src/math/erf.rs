//! The error function, from polynomials and no exponential.
//!
//! Near zero it is `x + x P(x²)`. Further out it is `1 - P(|x| - 1)²`: the square root of `erfc`
//! needs fewer terms than `erfc`, and squaring damps its errors just where they grow. The relaxed
//! tier fits the fourth root, where one polynomial covers the whole range.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `erf` | 0.95 at 1.1077453 | 0.87 at 0.867323970361313 |
//! | `erf`, relaxed | 2.96 at 2.0823465e-38 | 2.59 at 2.9329065128966484e-308 |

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

/// `1 - (1 - u)⁴` for `4u = a + a P(a)`, in a form that does not cancel.
#[inline(always)]
fn relaxed<T: Real>(m: &Math, x: T, a: T, polynomial: T) -> T {
    let u = fma(a, polynomial, a) * T::lit(0.25);
    let squared = fma(-u, u, u + u);
    m.copysign(fma(-squared, squared, squared + squared), x)
}

#[inline(always)]
fn single(m: &Math, x: f32) -> f32 {
    if m.is_relaxed() {
        let a = at_most(x.abs(), ERF_RELAXED_END_SINGLE);
        let [c0, c1, rest @ ..] = ERF_RELAXED_SINGLE;
        return relaxed(m, x, a, horner(a, &[c0, c1, even_odd(a, &rest)]));
    }
    let [switch, end] = ERF_RANGE_SINGLE;
    let t = at_most(x.abs() - 1.0, end - 1.0);
    join(m, x, switch, horner(x * x, &ERF_NEAR_SINGLE), horner(t, &ERF_FAR_SINGLE))
}

#[inline(always)]
fn double(m: &Math, x: f64) -> f64 {
    if m.is_relaxed() {
        let a = at_most(x.abs(), ERF_RELAXED_END_DOUBLE);
        let [c0, c1, rest @ ..] = ERF_RELAXED_DOUBLE;
        return relaxed(m, x, a, horner(a, &[c0, c1, estrin(a, &rest)]));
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
    pub fn erf(x) = single, double, rounded for f32
}

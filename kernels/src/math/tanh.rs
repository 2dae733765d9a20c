//! The hyperbolic tangent.
//!
//! With `|x| = n ln 2 / 2 + r`, `h = expm1(2|x|) / 2` is the sum of `(2ⁿ - 1) / 2 + 2ⁿ r`, which is
//! exact where it matters, and a small polynomial. Then `tanh |x| = h / (h + 1) = 1 - 1 / (h + 1)`.
//! The second form gives an estimate, and the residual of the first corrects it.
//!
//! The relaxed tier is the addition formula, with a short polynomial for `r coth r`.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `tanh` | 0.97 at 0.1898826 | 0.90 at 0.17802555890108288 |
//! | `tanh`, relaxed | 2.37 at 0.173515 | 2.70 at 0.1816000400754115 |

use std::f64::consts::LOG2_E;

use super::Math;
use super::coefficients::exponential::{COTH_DOUBLE, COTH_SINGLE, TANH_DOUBLE, TANH_SINGLE};
use super::exp::ln_2;
use super::exponent::Exponent;
use super::generic::{at_most, is_single, pick, pick_polynomial};
use super::polynomial::fma;
use crate::element::Real;

by_precision! {
    /// The hyperbolic tangent.
    pub fn tanh(x) = tanh, tanh, rounded for f32; terms => quotient
}

#[inline(always)]
fn tanh<T: Real>(m: &Math, x: T) -> T {
    quotient(m, x, terms(m, x))
}

/// The first stage: the words of `h`, or in the relaxed tier a numerator and a denominator.
#[inline(always)]
pub(crate) fn terms<T: Real>(m: &Math, x: T) -> (T, T) {
    let (a, half) = (at_most(m.abs(x), pick(10.0, 20.0)), T::lit(0.5));
    let n = Exponent::nearest(a, T::lit(2.0 * LOG2_E));
    let (r, scale) = (fma(n.value(), ln_2::<T>().hi * -half, a), n.scale_normal(T::ONE));
    let z = r * r;
    if m.is_relaxed() {
        let r_coth = fma(z, pick_polynomial(z, &COTH_SINGLE, &COTH_DOUBLE), T::ONE);
        let numerator = fma(scale - T::ONE, r_coth, (scale + T::ONE) * r);
        return (numerator, fma(r_coth - r, T::lit(2.0), numerator));
    }
    let hi = fma(scale, r, fma(scale, half, -half));
    // In float32 the low word of ln 2 happens to be too small to matter.
    let missed =
        if is_single::<T>() { -T::ZERO } else { n.value() * -ln_2::<T>().lo * (hi + half) };
    (hi, fma(scale * z, pick_polynomial(r, &TANH_SINGLE, &TANH_DOUBLE), missed))
}

/// The second stage.
#[inline(always)]
pub(crate) fn quotient<T: Real>(m: &Math, x: T, terms: (T, T)) -> T {
    if m.is_relaxed() {
        return m.copysign(terms.0 / terms.1, x);
    }
    let (hi, lo) = terms;
    let reciprocal = T::ONE / (hi + T::ONE + lo);
    let estimate = T::ONE - reciprocal;
    let complement = T::ONE - estimate;
    let residual = fma(lo, complement, fma(hi, complement, -estimate));
    // For a tiny `x` the estimate is too coarse, and the result can be above `x`, never below.
    m.copysign(at_most(fma(residual, reciprocal, estimate), m.abs(x)), x)
}

//! The hyperbolic tangent.
//!
//! With `|x| = n ln 2 / 2 + r`, `h = expm1(2|x|) / 2` is the sum of `(2ⁿ - 1) / 2 + 2ⁿ r`, which is
//! exact where it matters, and a small polynomial. Then `tanh |x| = h / (h + 1) = 1 - 1 / (h + 1)`.
//! The second form gives an estimate, and the residual of the first corrects it.
//!
//! The relaxed tier is the addition formula, with a short polynomial for `r coth r`.
//!
//! ERRORS tanh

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
    pub fn tanh(x) = tanh, tanh
}

#[inline(always)]
fn tanh<T: Real>(m: &Math, x: T) -> T {
    let (half, step) = (T::lit(0.5), ln_2::<T>().scale(T::lit(-0.5)));
    let a = at_most(m.abs(x), pick::<T>(10.0, 20.0));
    let n = Exponent::nearest(a, T::lit(2.0 * LOG2_E));
    let (r, scale) = (fma(n.value(), step.hi, a), n.scale_normal(T::ONE));
    let z = r * r;

    let magnitude = if m.is_relaxed() {
        let r_coth = fma(z, pick_polynomial(z, &COTH_SINGLE, &COTH_DOUBLE), T::ONE);
        let (below, above) = (scale - T::ONE, scale + T::ONE);
        let numerator = fma(above, r, below * r_coth);
        numerator / fma(r_coth - r, T::lit(2.0), numerator)
    } else {
        let hi = fma(scale, r, n.scale_normal(half) - half);
        let series = pick_polynomial(r, &TANH_SINGLE, &TANH_DOUBLE);
        // In float32 the low word of ln 2 happens to be too small to matter.
        let lo = if is_single::<T>() {
            scale * z * series
        } else {
            fma(scale * z, series, n.value() * (step.lo + step.lo) * (hi + half))
        };
        let reciprocal = T::ONE / (hi + T::ONE + lo);
        let estimate = T::ONE - reciprocal;
        let complement = T::ONE - estimate;
        let residual = fma(lo, complement, fma(hi, complement, -estimate));
        if a < pick::<T>(1e-4, 5e-9) { a } else { fma(residual, reciprocal, estimate) }
    };
    m.copysign(magnitude, x)
}

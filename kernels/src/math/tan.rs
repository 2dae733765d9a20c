//! The tangent: a convergent of Lambert's continued fraction, whose coefficients are integers.
//!
//! In an odd quadrant the numerator and the denominator change places, so there is one division.
//! float32 is computed in float64, and float64 in double words.
//!
//! Worst measured errors:
//! - `tan`: float32 0.73 ULP at 43.19694; float64 0.76 ULP at 1824848.2853109057.

use std::f64::consts::FRAC_2_PI;

use super::Math;
use super::generic::{has_bit, negate_by_bit, rounding_shift};
use super::polynomial::{fma, horner};
use super::quadrant::{Reduced, half_pi, is_huge};
use super::wide::{Wide, fast_two_fma, two_product};

#[inline(always)]
fn single(m: &Math, x: f32) -> f32 {
    let x = f64::from(x);
    if m.rare(is_huge(m, x)) {
        return double(m, x) as f32;
    }
    let [first, second, _] = half_pi();
    let quadrant = fma(x, FRAC_2_PI, rounding_shift());
    let n = quadrant - rounding_shift::<f64>();
    for_single(quadrant, fma(-n, second, fma(-n, first, x))) as f32
}

/// The tangent of an angle with this quadrant and remainder, to a little more than float32's precision.
#[inline(always)]
pub(super) fn for_single(quadrant: f64, r: f64) -> f64 {
    let sine = r * fma(r * r - 105.0, r * r, 945.0);
    let cosine = horner(r * r, &[945.0, -420.0, 15.0]);
    let (above, below) = if has_bit(quadrant, 0) { (cosine, sine) } else { (sine, cosine) };
    negate_by_bit(above / below, quadrant, 0)
}

#[inline(always)]
fn double(m: &Math, x: f64) -> f64 {
    let tangent = of_reduced(Reduced::radians(m, x));
    // Low words underflow for the tiniest angles, and do not keep the sign of zero.
    if x.abs() < f64::EPSILON { x } else { tangent }
}

#[inline(always)]
pub(super) fn of_reduced(Reduced { quadrant, remainder: r }: Reduced<f64>) -> f64 {
    const LEADING: f64 = 34459425.0;
    const COSINE_SECOND: f64 = -16216200.0;
    let Wide { hi: z, lo } = two_product(r.hi, r.hi);
    let z_lo = fma(r.hi + r.hi, r.lo, lo);

    let sine_tail = r.hi * fma(fma(z - 990.0, z, 135135.0), z, -4729725.0);
    let mut sine = two_product(r.hi, LEADING);
    sine.lo = fma(z, sine_tail, fma(z_lo, sine_tail, fma(r.lo, LEADING, sine.lo)));
    let cosine_tail = z * horner(z, &[945945.0, -13860.0, 45.0]);
    let mut cosine = fast_two_fma(z, COSINE_SECOND, LEADING);
    cosine.lo = fma(z, cosine_tail, fma(z_lo, COSINE_SECOND, cosine.lo));

    let (above, below) = if has_bit(quadrant, 0) { (cosine, sine) } else { (sine, cosine) };
    negate_by_bit((above.normalize() / below.normalize()).round(), quadrant, 0)
}

by_precision! {
    /// The tangent of `x` radians.
    pub fn tan(x) = single, double, rounded for f32
}

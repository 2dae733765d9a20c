//! Sine, cosine and tangent, of radians and of half turns.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI, PI};

use crate::math::Math;
use crate::math::coefficients::rounded_single::*;
use crate::math::generic::{at_least, has_bit, negate_by_bit, rounding_shift};
use crate::math::polynomial::{even_odd, fma, horner};
use crate::math::quadrant::{Reduced, half_pi, is_huge, split_half_turns};
use crate::math::rounded::trial::Trial;
use crate::math::wide::Wide;

/// `x` less `n` steps of this many quarter turns.
#[inline(always)]
fn remainder(x: f64, n: f64, quarters: f64) -> f64 {
    let [first, second, _] = half_pi::<f64>();
    fma(-n, quarters * second, fma(-n, quarters * first, x))
}

/// `sin(x - n π)`, negated if `parity` is odd.
#[inline(always)]
fn sine(m: &Math, x: f32, n: f64, parity: f64) -> Trial<f32> {
    let r = remainder(x.into(), n, 2.0);
    Trial::of_normal(negate_by_bit(r, parity, 0) * even_odd(r * r, &SIN)).or_doubt(is_huge(m, x))
}

#[inline(always)]
pub(super) fn sin(m: &Math, x: f32) -> Trial<f32> {
    let parity = fma(x.into(), FRAC_1_PI, rounding_shift());
    sine(m, x, parity - rounding_shift::<f64>(), parity)
}

#[inline(always)]
pub(super) fn cos(m: &Math, x: f32) -> Trial<f32> {
    let parity = fma(x.into(), FRAC_1_PI, 0.5) + rounding_shift::<f64>();
    sine(m, x, parity - rounding_shift::<f64>() - 0.5, parity)
}

/// The quadrant of `x`, as `Reduced` holds it, and the remainder.
#[inline(always)]
fn quarter_turns(x: f32) -> (f64, f64) {
    let quadrant = fma(x.into(), FRAC_2_PI, rounding_shift());
    (quadrant, remainder(x.into(), quadrant - rounding_shift::<f64>(), 1.0))
}

#[inline(always)]
pub(crate) fn sincos(m: &Math, x: f32) -> (f32, f32) {
    let (quadrant, r) = quarter_turns(x);
    let angle = Reduced { quadrant, remainder: Wide { hi: r, lo: 0.0 } };
    let (sine, cosine) = angle.rotate(r * horner(r * r, &OCTANT_SIN), horner(r * r, &OCTANT_COS));
    (
        Trial::of_normal(sine).or_doubt(is_huge(m, x)).or_else(
            m,
            #[inline(always)]
            || super::sin(m, x),
        ),
        Trial::of_normal(cosine).or_doubt(is_huge(m, x)).or_else(
            m,
            #[inline(always)]
            || super::cos(m, x),
        ),
    )
}

/// The tangent of `r`, or of `r + π/2`.
#[inline(always)]
fn tangent(r: f64, is_turned: bool) -> Trial<f32> {
    let (sine, cosine) = (r * horner(r * r, &TAN_NUMERATOR), horner(r * r, &TAN_DENOMINATOR));
    let (above, below) = if is_turned { (-cosine, sine) } else { (sine, cosine) };
    Trial::around(above / below)
}

#[inline(always)]
pub(super) fn tan(m: &Math, x: f32) -> Trial<f32> {
    let (quadrant, r) = quarter_turns(x);
    tangent(r, has_bit(quadrant, 0)).or_doubt(is_huge(m, x))
}

/// `x` less the nearest even integer.
#[inline(always)]
fn within_turn(m: &Math, x: f32) -> f32 {
    fma(-2.0, m.rint(0.5 * x), x)
}

/// The `r` within 1/2 for which `sin(πr)` is `sin(πx)`. It is exact.
#[inline(always)]
fn folded(m: &Math, x: f32) -> f64 {
    let r = within_turn(m, x);
    if r.abs() > 0.5 { 1_f32.copysign(r) - r } else { r }.into()
}

#[inline(always)]
fn sine_of_half_turns(r: f64) -> f64 {
    r * even_odd(r * r, &SINPI)
}

#[inline(always)]
pub(super) fn sinpi(m: &Math, x: f32) -> Trial<f32> {
    let trial = Trial::around(sine_of_half_turns(folded(m, x)));
    trial.map(|end| if end == 0.0 { end.copysign(x) } else { end })
}

#[inline(always)]
pub(super) fn cospi(m: &Math, x: f32) -> Trial<f32> {
    Trial::of_normal(sine_of_half_turns(0.5 - f64::from(within_turn(m, x).abs())))
}

#[inline(always)]
pub(super) fn tanpi(m: &Math, x: f32) -> Trial<f32> {
    let (quadrant, fraction) = split_half_turns(m, x);
    let is_turned = has_bit(quadrant, 0);
    let exact =
        negate_by_bit(if is_turned { f32::INFINITY } else { 0_f32.copysign(x) }, quadrant, 1);
    tangent(PI * f64::from(fraction), is_turned)
        .map(|end| if fraction == 0.0 { exact } else { end })
}

#[inline(always)]
pub(super) fn sinc(m: &Math, x: f32) -> Trial<f32> {
    let a = at_least(x.abs(), f32::MIN_POSITIVE);
    Trial::of_normal(sine_of_half_turns(folded(m, a)) / (PI * f64::from(a)))
        .map(|end| if a == m.rint(a) { end.abs() } else { end })
}

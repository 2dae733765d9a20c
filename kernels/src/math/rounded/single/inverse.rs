//! The inverse trigonometric functions, in radians and in half turns.
//!
//! `atan2` cannot be swept. Its quotient has one rounding, and the polynomial errs by 2⁻⁴⁰·³ and a few more.
//! A multiple of π/4 then joins an angle of at most π/8, which cannot magnify that error. So the estimate is
//! within 2⁻⁴⁰·², and the trial allows 2⁻³⁸.
//!
//! The exact angle is never a midpoint. About 2⁵⁴ pairs have distinct and unrelated angles, so the nearest
//! is expected at 2⁻⁸⁰ of its size, and a doubt is settled to 2⁻¹²⁶ or better.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, FRAC_PI_4, SQRT_2};

use crate::math::Math;
use crate::math::coefficients::rounded_single::{ASIN, ATAN};
use crate::math::generic::{at_least, at_most, sorted};
use crate::math::polynomial::{even_odd, fma};
use crate::math::rounded::fixed::Fixed;
use crate::math::rounded::trial::Trial;

/// `acos |x|` if `|x|` is above 1/2, and otherwise `asin |x|`, and which it is.
#[inline(always)]
fn small_angle(x: f32) -> (f64, bool) {
    let a = f64::from(x.abs());
    let (is_outer, chord) = (a > 0.5, fma(a, -2.0, 2.0).sqrt());
    let square = at_most(a * a, fma(a, -0.5, 0.5));
    (if is_outer { chord } else { a } * even_odd(square, &ASIN), is_outer)
}

#[inline(always)]
fn arcsine(x: f32, unit: f64) -> Trial<f32> {
    let (angle, is_outer) = small_angle(x);
    Trial::around((angle - if is_outer { FRAC_PI_2 } else { 0.0 }) * unit)
        .map(|end| end.copysign(x))
}

#[inline(always)]
fn arccosine(x: f32, unit: f64) -> Trial<f32> {
    let ((angle, is_outer), side) = (small_angle(x), 1_f64.copysign(x.into()));
    let quarters = if is_outer { 1.0 - side } else { side };
    Trial::of_normal(fma(quarters, -FRAC_PI_2, angle) * unit).map(f32::abs)
}

/// `atan(small / large) + eighths π/4`, in this unit.
#[inline(always)]
fn from_sides(small: f64, large: f64, eighths: f64, unit: f64) -> Trial<f32> {
    let turn = if small > (SQRT_2 - 1.0) * large { 1.0 } else { 0.0 };
    let t = fma(-turn, large, small) / fma(turn, small, large);
    Trial::around(fma(t, even_odd(t * t, &ATAN), (eighths + turn) * FRAC_PI_4) * unit)
}

#[inline(always)]
fn arctangent(x: f32, unit: f64) -> Trial<f32> {
    let a = f64::from(at_most(x.abs(), f32::MAX));
    let (small, large) = sorted(a, 1.0);
    from_sides(small, large, if a > 1.0 { -2.0 } else { 0.0 }, unit).map(|end| end.copysign(x))
}

#[inline(always)]
pub(super) fn asin(_: &Math, x: f32) -> Trial<f32> {
    arcsine(x, 1.0)
}

#[inline(always)]
pub(super) fn acos(_: &Math, x: f32) -> Trial<f32> {
    arccosine(x, 1.0)
}

#[inline(always)]
pub(super) fn atan(_: &Math, x: f32) -> Trial<f32> {
    arctangent(x, 1.0)
}

#[inline(always)]
pub(super) fn asinpi(_: &Math, x: f32) -> Trial<f32> {
    arcsine(x, FRAC_1_PI)
}

#[inline(always)]
pub(super) fn acospi(_: &Math, x: f32) -> Trial<f32> {
    arccosine(x, FRAC_1_PI)
}

#[inline(always)]
pub(super) fn atanpi(_: &Math, x: f32) -> Trial<f32> {
    arctangent(x, FRAC_1_PI)
}

#[inline(always)]
fn angle_of_point(y: f32, x: f32, unit: f64) -> Trial<f32> {
    let (small, large) = sorted(x.abs(), y.abs());
    let side = 2_f32.copysign(x);
    let eighths = if y.abs() > x.abs() { -side } else { side - 2.0 };
    // Infinities become finite, and the larger of two zeros positive.
    let (small, large) =
        (at_most(small.into(), 1e100), at_least(at_most(large.into(), 1e100), 1e-100));
    from_sides(small, large, eighths.into(), unit).map(|end| end.copysign(y))
}

/// The end nearer to the angle of a point, where an end of 1 is this many `radians`.
#[cold]
#[inline(never)]
fn nearer(y: f32, x: f32, radians: &Fixed, ends: [f32; 2]) -> f32 {
    let m = Math::strict();
    let (y, x, sizes) = (f64::from(y.abs()), f64::from(x), ends.map(|end| f64::from(end.abs())));
    // A tiny angle is proportional to `y`, so both may grow to 2⁻⁶⁵. If `y / x` is itself a midpoint, the
    // cubic term is then large enough to show.
    let (grown, shrunk) = (0.max(-65 - m.ilogb(sizes[1])), -m.ilogb(y.max(x.abs())));
    let (cos, sin) = (Fixed::midpoint(sizes, grown) * *radians).cos_sin();
    ends[usize::from(
        (Fixed::scaled(y, shrunk + grown) * cos).exceeds(Fixed::scaled(x, shrunk) * sin),
    )]
}

#[inline(always)]
pub(crate) fn atan2(m: &Math, y: f32, x: f32) -> f32 {
    angle_of_point(y, x, 1.0).or_choose(m, |ends| nearer(y, x, &Fixed::ONE, ends))
}

#[inline(always)]
pub(crate) fn atan2pi(m: &Math, y: f32, x: f32) -> f32 {
    angle_of_point(y, x, FRAC_1_PI).or_choose(m, |ends| nearer(y, x, &Fixed::PI, ends))
}

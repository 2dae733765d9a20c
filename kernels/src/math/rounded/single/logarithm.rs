//! The logarithms and the inverse hyperbolic functions.

use std::f64::consts::{LN_2, LOG10_2};

use crate::math::Math;
use crate::math::coefficients::rounded_single::LOG2;
use crate::math::octave::{Octave, or_special};
use crate::math::polynomial::{even_odd, fma};
use crate::math::rounded::trial::Trial;

/// Below this, `asinh` and `atanh` round to their argument. Above it, a sum with 1 keeps enough bits.
const LINEAR: f32 = 1.0 / 4096.0;

/// `log2(x)` for a positive normal `x`, by this series.
#[inline(always)]
pub(super) fn binary<const N: usize>(x: f64, series: &[f64; N]) -> f64 {
    let Octave { k, s, .. } = Octave::of_normal(x);
    fma(s, even_odd(s * s, series), k)
}

#[inline(always)]
fn scaled(x: f64, factor: f64) -> Trial<f32> {
    Trial::of_normal(binary(x, &LOG2) * factor)
}

#[inline(always)]
pub(super) fn log(m: &Math, x: f32) -> Trial<f32> {
    scaled(x.into(), LN_2).map_special(m, |end| or_special(x, end))
}

#[inline(always)]
pub(super) fn log2(m: &Math, x: f32) -> Trial<f32> {
    scaled(x.into(), 1.0).map_special(m, |end| or_special(x, end))
}

#[inline(always)]
pub(super) fn log10(m: &Math, x: f32) -> Trial<f32> {
    scaled(x.into(), LOG10_2).map_special(m, |end| or_special(x, end))
}

#[inline(always)]
pub(super) fn log1p(m: &Math, x: f32) -> Trial<f32> {
    let is_tiny = x.abs() < f32::EPSILON / 8.0;
    scaled(1.0 + f64::from(x), LN_2)
        .map_special(m, |end| or_special(1.0 + x, end))
        .map(|end| if is_tiny { x } else { end })
}

#[inline(always)]
pub(super) fn asinh(_: &Math, x: f32) -> Trial<f32> {
    let (a, is_ordinary) = (f64::from(x.abs()), (LINEAR..f32::INFINITY).contains(&x.abs()));
    scaled(a + fma(a, a, 1.0).sqrt(), LN_2).map(|end| if is_ordinary { end.copysign(x) } else { x })
}

#[inline(always)]
pub(super) fn acosh(_: &Math, x: f32) -> Trial<f32> {
    let (a, special) = (f64::from(x), if x < 1.0 { f32::NAN } else { x });
    scaled(a + fma(a, a, -1.0).sqrt(), LN_2)
        .map(|end| if special < f32::INFINITY { end } else { special })
}

#[inline(always)]
pub(super) fn atanh(_: &Math, x: f32) -> Trial<f32> {
    let a = f64::from(x.abs());
    let special = if x.abs() == 1.0 { f32::INFINITY } else { f32::NAN };
    scaled((1.0 + a) / (1.0 - a), LN_2 / 2.0).map(|end| {
        if x.abs() < LINEAR { x } else { if x.abs() < 1.0 { end } else { special }.copysign(x) }
    })
}

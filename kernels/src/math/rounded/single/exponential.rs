//! The exponentials and the hyperbolic functions, from `2^(n + r)` with `|r| ≤ 1/2`.

use std::f64::consts::{LOG2_10, LOG2_E};

use crate::math::Math;
use crate::math::coefficients::rounded_single::{COSH, COTH, EXP_CUBIC, EXP2, EXP2M1, SINH};
use crate::math::exp::reduce;
use crate::math::exponent::Exponent;
use crate::math::generic::{at_least, at_most};
use crate::math::polynomial::{estrin, even_odd, fma, horner};
use crate::math::rounded::trial::Trial;
use crate::math::wide::{Wide, fast_two_fma};

/// Far enough for every exponential to leave float32's range, and near enough for it to stay in float64's.
pub(super) const SATURATION: f32 = 200.0;

#[inline(always)]
fn clamped(x: f32) -> f64 {
    at_least(at_most(x, SATURATION), -SATURATION).into()
}

/// The `2ⁿ` and `r` of `x * factor = n + r`.
#[inline(always)]
fn split(x: f64, factor: f64) -> (f64, f64) {
    let n = Exponent::nearest(x, factor);
    (n.scale_normal(1.0), fma(x, factor, -n.value()))
}

/// `2^(x * factor)`, with a relative error of 2⁻⁴⁰·¹.
#[inline(always)]
pub(super) fn power_of_two(x: f64, factor: f64) -> f64 {
    let (scale, r) = split(x, factor);
    scale * even_odd(r, &EXP2)
}

#[inline(always)]
fn exponential(m: &Math, x: f32, log2_base: f64) -> Trial<f32> {
    if !m.is_screened() {
        return Trial::around(power_of_two(clamped(x), log2_base));
    }
    let n = Exponent::nearest(x.into(), log2_base);
    Trial::of_normal(n.scale_normal(estrin(fma(x.into(), log2_base, -n.value()), &EXP2)))
}

/// Horner's rule in double words of float32, within 2⁻³⁵·⁹. Without conversions, it is a tenth faster than float64.
#[inline(always)]
fn screened_exp(x: f32) -> Trial<f32> {
    const ERROR: f32 = 1.125 / (1_u64 << 36) as f32;
    let ((remainder, n), [c3, c4, rest @ ..]) = (reduce(x), EXP_CUBIC);
    let r = remainder.hi;
    let step = |sum: Wide<f32>, coefficient: f32| {
        let head = fast_two_fma(sum.hi, r, coefficient);
        Wide { hi: head.hi, lo: fma(sum.lo, r, head.lo) }
    };
    let Wide { hi, lo } =
        step(step(step(step(fast_two_fma(estrin(r, &rest), r, c4), c3), 0.5), 1.0), 1.0);
    let least = fma(hi, remainder.lo_plus(-ERROR), lo);
    Trial::between([hi + least, hi + fma(hi, 2.0 * ERROR, least)]).map(|end| n.scale_normal(end))
}

#[inline(always)]
pub(super) fn exp(m: &Math, x: f32) -> Trial<f32> {
    if m.is_screened() { screened_exp(x) } else { exponential(m, x, LOG2_E) }
}

#[inline(always)]
pub(super) fn exp2(m: &Math, x: f32) -> Trial<f32> {
    exponential(m, x, 1.0)
}

#[inline(always)]
pub(super) fn exp10(m: &Math, x: f32) -> Trial<f32> {
    exponential(m, x, LOG2_10)
}

#[inline(always)]
pub(super) fn expm1(_: &Math, x: f32) -> Trial<f32> {
    let (scale, r) = split(clamped(x), LOG2_E);
    Trial::of_normal(fma(scale * r, even_odd(r, &EXP2M1), scale - 1.0)).map(|end| end.copysign(x))
}

/// `(exp |x| + sign * exp -|x|) / 2`.
#[inline(always)]
fn mean(x: f32, sign: f64) -> Trial<f32> {
    let (rising, r) = split(at_most(x.abs(), SATURATION).into(), LOG2_E);
    let falling = sign * f64::from_bits((2 * 1_f64.to_bits()).wrapping_sub(rising.to_bits()));
    let (even, odd) = (horner(r * r, &COSH), r * horner(r * r, &SINH));
    Trial::of_normal(fma(rising + falling, even, (rising - falling) * odd))
}

#[inline(always)]
pub(super) fn sinh(_: &Math, x: f32) -> Trial<f32> {
    mean(x, -1.0).map(|end| end.copysign(x))
}

#[inline(always)]
pub(super) fn cosh(_: &Math, x: f32) -> Trial<f32> {
    mean(x, 1.0)
}

/// `exp(2|x|)` is `2ⁿ (c + r) / (c - r)`, where `c` is even in `r`.
#[inline(always)]
pub(super) fn tanh(_: &Math, x: f32) -> Trial<f32> {
    let (scale, r) = split(at_most(x.abs(), 10.0).into(), 2.0 * LOG2_E);
    let c = horner(r * r, &COTH);
    let numerator = fma(scale - 1.0, c, fma(scale, r, r));
    Trial::of_normal(numerator / fma(c - r, 2.0, numerator)).map(|end| end.copysign(x))
}

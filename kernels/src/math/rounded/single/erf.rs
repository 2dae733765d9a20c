//! The error function and its complement, from quotients of polynomials.

use std::f64::consts::LOG2_E;

use super::exponential::power_of_two;
use crate::math::Math;
use crate::math::coefficients::rounded_single::*;
use crate::math::generic::at_most;
use crate::math::polynomial::rational;
use crate::math::rounded::trial::Trial;

#[inline(always)]
pub(super) fn erf(_: &Math, x: f32) -> Trial<f32> {
    let a = f64::from(at_most(x.abs(), 4.0));
    Trial::around(a * rational(a * a, &ERF_NUMERATOR, &ERF_DENOMINATOR)).map(|end| end.copysign(x))
}

#[inline(always)]
pub(super) fn erfc(_: &Math, x: f32) -> Trial<f32> {
    let a = f64::from(at_most(x.abs(), 10.125));
    let tail = power_of_two(a * a, -LOG2_E) * rational(a, &ERFCX_NUMERATOR, &ERFCX_DENOMINATOR);
    Trial::around(if x < 0.0 { 2.0 - tail } else { tail })
}

//! `pow`, as `2^t` for `t = y log2 |x|`.
//!
//! The logarithm's relative error is 1.7 u from its series, u from its quotient, and 4 u from rounding the
//! polynomial and the sum. The product adds u. A result in range has `|t| < 151`, so this is a relative
//! error of `7.7 u × 151 ln 2 < 2⁻⁴³·³` in the result. With 2⁻⁴⁰·¹ from the exponential, the estimate is within
//! 2⁻³⁹·⁹, and the trials allow 2⁻³⁹ or more.
//!
//! A tie is found by exact arithmetic. Any other doubt is settled to 2⁻¹⁹⁵, as `|y| < 2³²` there. Of the 2⁶⁰ or
//! so pairs with a result in range, the nearest to a midpoint is expected at 2⁻⁸⁵ of its size.

use super::exponential::{SATURATION, power_of_two};
use super::logarithm::binary;
use crate::math::Math;
use crate::math::coefficients::rounded_single::POW_LOG2;
use crate::math::generic::{at_least, at_most};
use crate::math::octave::or_special;
use crate::math::polynomial::fma;
use crate::math::pow::with_sign;
use crate::math::rounded::fixed::Fixed;
use crate::math::rounded::trial::Trial;

#[inline(always)]
pub(crate) fn pow(m: &Math, x: f32, y: f32) -> f32 {
    let (size, limit) = (f64::from(x.abs()), f64::from(SATURATION));
    let logarithm = binary(size, &POW_LOG2);
    if m.is_screened() {
        // A screened context only notes a doubt.
        return Trial::of_normal(power_of_two(logarithm, y.into())).or_choose(m, |[end, _]| end);
    }
    let t = f64::from(y) * or_special(size, logarithm);
    let trial = Trial::around(power_of_two(at_least(at_most(t, limit), -limit), 1.0));
    let is_one = (y == 0.0) | (x.abs() == 1.0);
    let magnitude =
        trial.map(|end| if is_one { 1.0 } else { end }).or_choose(m, |ends| nearer(x, y, ends));
    with_sign(m, x, y, magnitude)
}

/// `x` to a whole power under 16, from its `product` in float64, which errs by at most 15 u and gives the sign.
#[inline(always)]
pub(crate) fn whole_power(m: &Math, x: f32, y: f32, product: f64) -> f32 {
    Trial::within(product, 16.0 * f64::EPSILON).or_choose(m, |ends| nearer(x, y, ends))
}

/// The end nearer to `|x|` to the power `y`.
#[cold]
#[inline(never)]
fn nearer(x: f32, y: f32, ends: [f32; 2]) -> f32 {
    let (x, y) = (f64::from(x.abs()), f64::from(y));
    exact_power(x, y).map(|power| (power as f32).copysign(ends[0])).unwrap_or_else(|| {
        let (mantissa, n) = (Fixed::log(x) * y.into()).exp();
        ends[usize::from(mantissa.exceeds(Fixed::scaled(super::midpoint(ends), -n)))]
    })
}

/// The power, if it is a float64. It must be near float32's range, and `x` not 1.
///
/// With `y = n / 2ᵏ` in lowest terms, the power is rational only if the `2ᵏ`th root of `x` is.
fn exact_power(mut x: f64, mut y: f64) -> Option<f64> {
    let is_product = |a: f64, b: f64, product: f64| fma(a, b, -product) == 0.0;
    while y != y.trunc() {
        (x, y) = (Some(x.sqrt()).filter(|&root| is_product(root, root, x))?, y + y);
    }
    if y < 0.0 {
        x = Some(1.0 / x).filter(|&inverse| is_product(inverse, x, 1.0))?;
    }
    (0..y.abs() as u32)
        .try_fold(1.0, |power, _| Some(power * x).filter(|&next| is_product(power, x, next)))
}

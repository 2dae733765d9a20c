//! A real number to a real power.
//!
//! It is `exp(y ln |x|)`. The product can be several hundred, which magnifies the error of the
//! logarithm as much, so the series is summed in double words up to its cubic term.
//!
//! The powers 1, 2, 3, -1 and 1/2 are computed directly, for any array of exponents, so that the
//! short cuts for a scalar exponent give the same bits.
//!
//! ERRORS pow

use super::Math;
use super::coefficients::logarithm::*;
use super::exp::{self, exp_wide, saturation};
use super::exponent::Exponent;
use super::generic::{at_least, pick, pick_polynomial, pick_wide};
use super::log::plus_octaves;
use super::octave::{Octave, is_positive_normal, or_special};
use super::polynomial::fma;
use super::wide::{Wide, fast_two_fma, two_product};
use crate::element::Real;

by_precision! {
    /// `x` to the power `y`, with the special values of C's `pow`.
    pub fn pow(x, y) = pow, pow
}

#[inline(always)]
fn pow<T: Real>(m: &Math, x: T, y: T) -> T {
    let mut power = with_sign(m, x, y, magnitude(m, m.abs(x), y));
    power = if y == T::ONE { x } else { power };
    power = if y == T::lit(2.0) { x * x } else { power };
    power = if y == T::lit(3.0) { cube(m, x) } else { power };
    power = if y == T::lit(0.5) { root(m, x) } else { power };
    if y == -T::ONE { T::ONE / x } else { power }
}

/// Whether `x` is positive and normal, and `y` is not a power that is computed directly.
#[inline(always)]
pub(crate) fn is_ordinary<T: Real>(m: &Math, x: T, y: T) -> bool {
    let is_direct =
        (m.abs(y) == T::ONE) | (m.abs(y - T::lit(2.5)) == T::lit(0.5)) | (y == T::lit(0.5));
    // The logarithm is less than this.
    let bound = m.abs(Octave::of_normal(x).k) * T::lit(0.7) + T::lit(0.35);
    is_positive_normal(x) & !is_direct & exp::is_ordinary(m, bound * y)
}

/// `pow(x, y)` for operands that pass [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary<T: Real>(_: &Math, x: T, y: T) -> T {
    let (mantissa, n) = exponential(logarithm(Octave::of_normal(x)) * y);
    n.scale_normal(mantissa)
}

/// `pow(a, y)` for an `a` with no sign.
#[inline(always)]
fn magnitude<T: Real>(m: &Math, a: T, y: T) -> T {
    let logarithm = logarithm(Octave::of(a));
    let (mantissa, n) = exponential(logarithm * y);
    let product = or_special(a, logarithm.hi) * y;
    let saturated = at_least(product * T::INFINITY, T::ZERO);
    let power = if m.abs(product) < saturation() { n.scale(mantissa) } else { saturated };
    if (y == T::ZERO) | (a == T::ONE) { T::ONE } else { power }
}

/// `pow(x, y)` from `pow(|x|, y)`.
#[inline(always)]
fn with_sign<T: Real>(m: &Math, x: T, y: T, magnitude: T) -> T {
    let (is_integer, half) = (m.rint(y) == y, y * T::lit(0.5));
    let signed =
        if is_integer & (m.rint(half) != half) { m.copysign(magnitude, x) } else { magnitude };
    if !is_integer & (x < T::ZERO) & (x > -T::INFINITY) { T::NAN } else { signed }
}

/// `ln x`, normalised, to 11 bits more than the precision.
#[inline(always)]
pub(crate) fn logarithm<T: Real>(x: Octave<T>) -> Wide<T> {
    let (s, cubic) = (x.s, pick_wide::<T>(POW_CUBIC_SINGLE, POW_CUBIC_DOUBLE));
    let square = two_product(s, s);
    let cube = square * s;
    let rest =
        fma(square.hi, pick_polynomial(square.hi, &POW_LOG_SINGLE, &POW_LOG_DOUBLE), cubic.lo);
    let series = fast_two_fma(cube.hi, cubic.hi, s + s);
    let head = plus_octaves(x.k, series.hi);
    let errors = fma(cube.lo, cubic.hi + rest, series.lo + x.residual() / (T::ONE + s));
    Wide { hi: head.hi, lo: fma(cube.hi, rest, head.lo + errors) }.normalize()
}

#[inline(always)]
fn exponential<T: Real>(x: Wide<T>) -> (T, Exponent<T>) {
    let (mantissa, n) = exp_wide(x);
    (mantissa.round(), n)
}

/// `pow(x, 3)`.
#[inline(always)]
pub(crate) fn cube<T: Real>(m: &Math, x: T) -> T {
    // A small `x` is scaled up, so that the low word does not underflow.
    let is_small = m.abs(x) < pick::<T>(1e-8, 1e-80);
    let (up, down) = (T::ONE / T::EPSILON, T::EPSILON * T::EPSILON * T::EPSILON);
    let scaled = if is_small { x * up } else { x };
    let square = two_product(scaled, scaled);
    // The cap keeps an overflow from giving NaN.
    let lo = square.lo * scaled;
    let cube = fma(square.hi, scaled, if m.isfinite(lo) { lo } else { T::ZERO });
    m.copysign(if is_small { cube * down } else { cube }, x)
}

/// `pow(x, 0.5)`, which differs from the square root at -0 and -∞.
#[inline(always)]
pub(crate) fn root<T: Real>(m: &Math, x: T) -> T {
    if x == -T::INFINITY { T::INFINITY } else { m.sqrt(x) + T::ZERO }
}

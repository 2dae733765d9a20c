//! A real number to a real power.
//!
//! It is `exp(y ln |x|)`. The product can be several hundred, which magnifies the error of the
//! logarithm as much, so the series is summed in double words up to its cubic term.
//!
//! Whole powers from -15 to 15 are multiplied out, and the power 1/2 is a root. That holds for any
//! array of exponents, so that the short cuts for a scalar exponent give the same bits.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `pow` | 0.76 at (8.600775e-6, 7.510479) | 0.73 at (2.3342283789940956, -836.3731440650334) |

use super::Math;
use super::coefficients::logarithm::*;
use super::exp::{exp_wide, saturation};
use super::generic::{
    at_least, at_most, has_bit, is_single, pick, pick_polynomial, pick_wide, rounding_shift,
};
use super::log::plus_octaves;
use super::octave::{Octave, or_special};
use super::polynomial::fma;
use super::screen::{Screen, top_word};
use super::wide::{Wide, fast_two_fma, two_product};
use crate::element::Real;

by_precision! {
    /// `x` to the power `y`, with the special values of C's `pow`.
    pub fn pow(x, y) = pow, pow, rounded for f32; ordinary_exponent => ordinary_power if is_ordinary
}

#[inline(always)]
fn pow<T: Real>(m: &Math, x: T, y: T) -> T {
    power(m, x, y, exponent(m, x, y))
}

/// The first stage: the words of `y ln |x|`. For a small whole `y` it is the power's magnitude, marked by
/// a low word of `MAX`. In the second stage that would make a loop too long for LLVM to unroll.
#[inline(always)]
pub(crate) fn exponent<T: Real>(m: &Math, x: T, y: T) -> (T, T) {
    let Wide { hi, lo } = logarithm(Octave::of(m.abs(x)));
    let product = Wide { hi: or_special(m.abs(x), hi), lo } * y;
    let (whole, is_accurate) = multiplied_out(m, x, bit_masks(m.abs(y)), y < T::ZERO);
    if is_small_whole(m, y) & is_accurate { (whole, T::MAX) } else { (product.hi, product.lo) }
}

/// The second stage.
#[inline(always)]
pub(crate) fn power<T: Real>(m: &Math, x: T, y: T, (hi, lo): (T, T)) -> T {
    let (mantissa, n) = exp_wide(Wide { hi, lo });
    let saturated = at_least(hi * T::INFINITY, T::ZERO);
    let mut power = if m.abs(hi) < saturation() { n.scale(mantissa.round()) } else { saturated };
    power = if (y == T::ZERO) | (m.abs(x) == T::ONE) { T::ONE } else { power };
    power = if (lo == T::MAX) & (m.abs(y) < T::lit(16.0)) { hi } else { power };
    power = with_sign(m, x, y, power);
    power = if y == T::ONE { x } else { power };
    power = if y == T::lit(2.0) { x * x } else { power };
    power = if y == T::lit(3.0) { cube(m, x) } else { power };
    power = if y == T::lit(0.5) { root(m, x) } else { power };
    if y == -T::ONE { T::ONE / x } else { power }
}

/// Whether `x` and the result are positive and normal, and `y` is not computed directly.
#[inline(always)]
pub(crate) fn is_ordinary<T: Real>(m: &Math, x: T, y: T) -> Screen {
    let (one, two) = (top_word(T::ONE), top_word(T::lit(2.0)));
    // The bits of a float are within a tenth of an octave of its logarithm.
    let (octave, most_octaves) =
        ((two - one) as f32, if is_single::<T>() { 124.0 } else { 1020.0 });
    let log_bound = (top_word(x).wrapping_sub(one) as f32).abs() + octave / 10.0;
    let is_normal = Screen::magnitude_below(log_bound * y.to_f64() as f32, octave * most_octaves);
    let capped = at_most(m.abs(y), T::lit(15.5));
    let from_whole = top_word(m.abs(capped - m.rint(capped)));
    let mismatch = (from_whole as u32).min((top_word(y) ^ top_word(T::lit(0.5))) as u32);
    Screen::positive_normal(x) & is_normal & Screen::positive(mismatch as i32)
}

/// [`exponent`] for operands that pass [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary_exponent<T: Real>(_: &Math, x: T, y: T) -> (T, T) {
    let product = logarithm(Octave::of_normal(x)) * y;
    (product.hi, product.lo)
}

/// [`power`] for operands that pass [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary_power<T: Real>(_: &Math, _: T, _: T, (hi, lo): (T, T)) -> T {
    let (mantissa, n) = exp_wide(Wide { hi, lo });
    n.scale_normal(mantissa.round())
}

/// Whether a power is [multiplied out](multiplied_out).
#[inline(always)]
pub(crate) fn is_small_whole<T: Real>(m: &Math, y: T) -> bool {
    (m.rint(y) == y) & (m.abs(y) < T::lit(16.0))
}

/// For each bit of a whole number under 16, lowest first, a word that is all ones or all zeros.
#[inline(always)]
pub(crate) fn bit_masks<T: Real>(count: T) -> [u64; 4] {
    let mask = |bit: u32| u64::from(has_bit(count + rounding_shift(), bit)).wrapping_neg();
    [mask(0), mask(1), mask(2), mask(3)]
}

/// `|x|` to the power with these [`bit_masks`], or its reciprocal, by squaring. Float32 computes in float64, and that
/// in double words. The flag is false where those are too near the ends of the range.
#[inline(always)]
pub(crate) fn multiplied_out<T: Real>(
    m: &Math,
    x: T,
    masks: [u64; 4],
    is_reciprocal: bool,
) -> (T, bool) {
    if const { is_single::<T>() } {
        return (T::lit(product_of_squares(x.to_f64() as f32, masks, is_reciprocal)), true);
    }
    let size = m.abs(x).to_f64();
    let [eighth, fourth, second, first] = factors(size, masks);
    let square = |x: Wide<f64>| {
        let head = two_product(x.hi, x.hi);
        Wide { hi: head.hi, lo: fma(x.hi + x.hi, x.lo, head.lo) }
    };
    let Wide { hi, lo } = square(square(two_product(eighth, eighth) * fourth) * second) * first;
    let inverse = 1.0 / hi;
    let (head, tail) = if is_reciprocal {
        (inverse, inverse * fma(-inverse, lo, fma(-inverse, hi, 1.0)))
    } else {
        (hi, lo)
    };
    let is_in_range = (1e-285 < hi) & (hi < 1e285);
    (
        T::lit(if is_in_range { head + tail } else { head }),
        is_in_range | (size == 0.0) | !m.isfinite(size),
    )
}

/// [`multiplied_out`] for a float32, before it is rounded.
#[inline(always)]
pub(crate) fn product_of_squares(x: f32, masks: [u64; 4], is_reciprocal: bool) -> f64 {
    let ([eighth, fourth, second, first], square) =
        (factors(x.abs().into(), masks), |x: f64| x * x);
    let power = square(square(square(eighth) * fourth) * second) * first;
    if is_reciprocal { 1.0 / power } else { power }
}

/// For each mask, highest first, `size` or 1.
#[inline(always)]
fn factors(size: f64, masks: [u64; 4]) -> [f64; 4] {
    let factor =
        |bit: usize| f64::from_bits(size.to_bits() & masks[bit] | 1_f64.to_bits() & !masks[bit]);
    [factor(3), factor(2), factor(1), factor(0)]
}

/// `pow(x, y)` from `pow(|x|, y)`.
#[inline(always)]
pub(super) fn with_sign<T: Real>(m: &Math, x: T, y: T, magnitude: T) -> T {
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

/// `pow(x, 3)`.
#[inline(always)]
pub(crate) fn cube<T: Real>(m: &Math, x: T) -> T {
    // A small `x` is scaled up, so that the low word does not underflow.
    let is_small = m.abs(x) < pick::<T>(1e-8, 1e-80);
    let (up, down) = (T::ONE / T::EPSILON, T::EPSILON * T::EPSILON * T::EPSILON);
    let scaled = if is_small { x * up } else { x };
    let square = two_product(scaled, scaled);
    let lo = square.lo * scaled;
    // After an overflow the low word would turn the result into NaN.
    let cube = fma(square.hi, scaled, if m.isfinite(lo) { lo } else { T::ZERO });
    m.copysign(if is_small { cube * down } else { cube }, x)
}

/// `pow(x, 0.5)`, which differs from the square root at -0 and -∞.
#[inline(always)]
pub(crate) fn root<T: Real>(m: &Math, x: T) -> T {
    if x == -T::INFINITY { T::INFINITY } else { m.sqrt(x) + T::ZERO }
}

//! A complex number to a complex power, computed in float64 for both precisions.
//!
//! Integer powers below 100 are products, as in NumPy, so they are exact where the products are.
//! Others are `exp(w ln z)`, with the logarithm and the product in double words. Either way the
//! exponent magnifies what error there is: complex128 is within `4 + |w| (1 + |ln z|)` ULP, and
//! complex64 within 4 ULP until that term reaches 2²⁹.

use std::hint::select_unpredictable;

use super::arithmetic::quotient;
use super::exp::Growth;
use super::log::{log_magnitude, or_special};
use super::{is_finite, size};
use crate::element::{Complex, Real};
use crate::math::Math;
use crate::math::atan::atan2_wide;
use crate::math::exp::{exp_wide, is_ordinary};
use crate::math::generic::{has_bit, rounding_shift};
use crate::math::quadrant::{Reduced, pi};
use crate::math::wide::{Wide, two_sum};

const ONE: Complex<f64> = Complex::new(1.0, 0.0);
/// Past this size of `w ln z`, the bound allows any result.
const NO_DIGIT_LEFT: f64 = 1.0 / f64::EPSILON;

impl Math {
    /// `z` to the power `w`, with the cut of [`clog`](Self::clog). The square is `cmul(z, z)`.
    #[inline(always)]
    pub fn cpow<T: Real>(&self, z: Complex<T>, w: Complex<T>) -> Complex<T> {
        let is_product = is_small_integer(self, cast(w));
        // Each method gets harmless operands in the lanes of the other, so that they are not rare.
        let n = select_unpredictable(is_product, w.re.to_f64(), 0.0);
        let general = by_logarithm(self, select(is_product, ONE, cast(z)), cast(w));
        let by_products = integer_power::<T, 7>(self, z, n);
        select(is_product, by_products, cast(general))
    }
}

#[inline(always)]
fn cast<T: Real, U: Real>(z: Complex<T>) -> Complex<U> {
    Complex::new(U::lit(z.re.to_f64()), U::lit(z.im.to_f64()))
}

/// Whether the power `w` is taken by multiplication.
#[inline(always)]
pub(crate) fn is_small_integer(m: &Math, w: Complex<f64>) -> bool {
    (w.im == 0.0) & (m.rint(w.re) == w.re) & (w.re.abs() < 100.0)
}

/// `zⁿ` for an `n` that [`is_small_integer`], and whose magnitude has at most `BITS` bits.
#[inline(always)]
pub(crate) fn integer_power<T: Real, const BITS: u32>(
    m: &Math,
    z: Complex<T>,
    n: f64,
) -> Complex<T> {
    let base = cast(z);
    let bits = n.abs() + rounding_shift::<f64>();
    let (mut power, mut square) = (select(has_bit(bits, 0), base, ONE), base);
    macro_rules! steps {
        ($($bit:literal)+) => {$(
            square = m.cmul(square, square);
            power = select($bit < BITS && has_bit(bits, $bit), m.cmul(power, square), power);
        )+};
    }
    steps!(1 2 3 4 5 6);

    let (is_zero, magnitude) = (size(m, base) == 0.0, size(m, power));
    let is_in_range = (magnitude > 1e-290) & (magnitude < 1e290);
    if m.rare(!(is_in_range | is_zero)) && (n < 0.0 || (n > 2.0 && is_finite(m, base))) {
        return cast(by_logarithm(m, base, Complex::new(n, 0.0)));
    }
    power = select(n < 0.0, quotient(m, ONE, power), power);
    power = select(is_zero & (n != 0.0) & (n != 1.0), of_zero(n), power);
    select(n == 2.0, m.cmul(z, z), cast(power))
}

#[inline(always)]
fn select<T>(condition: bool, a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(
        select_unpredictable(condition, a.re, b.re),
        select_unpredictable(condition, a.im, b.im),
    )
}

/// Zero to a power other than zero, which has this real part.
#[inline(always)]
fn of_zero(re: f64) -> Complex<f64> {
    let part = if re > 0.0 { 0.0 } else { f64::NAN };
    Complex::new(part, part)
}

#[inline(always)]
fn by_logarithm(m: &Math, z: Complex<f64>, w: Complex<f64>) -> Complex<f64> {
    let (half_turns, tilt) = argument(m, z);
    let (length, angle) = (log_magnitude(m, z, 0.0), pi::<f64>() * half_turns + tilt);
    let length = two_sum(length.hi, length.lo);
    let exact = Reduced::half_turns(m, half_turns * w.re);
    let mut re = length * w.re - angle * w.im;
    let mut im = length * w.im + tilt * w.re + exact.remainder;
    // Without these limits the low words would be too large for a first-order correction.
    if m.rare(!((re.lo.abs() < 1e-5) & (im.lo.abs() < 1e-3) & is_finite(m, z))) {
        if is_finite(m, z) && re.hi.abs() < NO_DIGIT_LEFT && im.hi.abs() < NO_DIGIT_LEFT {
            // The bound has room for one rounding of the angle, and not for two.
            (re, im) = (two_sum(re.hi, re.lo), Wide { hi: im.round(), lo: 0.0 });
        } else {
            let length = or_special(m, z, length.hi);
            let twist = if w.im == 0.0 { 0.0 } else { length * w.im };
            re = Wide { hi: length * w.re - angle.hi * w.im, lo: 0.0 };
            im = Wide { hi: twist + tilt.hi * w.re + exact.remainder.hi, lo: 0.0 };
        }
    }
    let mut turn = Reduced::radians(m, im.hi);
    turn.quadrant += exact.quadrant - rounding_shift::<f64>();
    turn.remainder = two_sum(turn.remainder.hi, turn.remainder.lo + im.lo);
    let (sine, cosine) = turn.sincos();
    // A part that is exactly zero is +0, whichever quadrant it came from.
    let (sine, cosine) = (sine + 0.0, cosine + 0.0);
    let power = if m.rare(!is_ordinary(m, re.hi).passes()) {
        Growth::of(re, 0).turned(sine, cosine)
    } else {
        let (mantissa, n) = exp_wide(re);
        let length = n.scale_normal(mantissa.round());
        Complex::new(length * cosine, length * sine)
    };
    select(size(m, z) == 0.0, of_zero(w.re), power)
}

/// The argument of `z` as the half turns to its diagonal or else to the nearest axis, and the angle
/// from there. A power multiplies the first exactly, so a part that should vanish or be tiny does.
#[inline(always)]
fn argument(m: &Math, z: Complex<f64>) -> (f64, Wide<f64>) {
    let (x, y) = (z.re.abs(), z.im.abs());
    let (is_steep, is_diagonal) = (y > x, y == x);
    let (across, along) =
        (select_unpredictable(is_steep, -x, y), select_unpredictable(is_steep, y, x));
    let tilt = atan2_wide(m, select_unpredictable(is_diagonal, 0.0, across), along);
    let to_right =
        select_unpredictable(is_steep, 0.5, select_unpredictable(is_diagonal, 0.25, 0.0));
    let (side, up) = (m.copysign(1.0, z.re), m.copysign(1.0, z.im));
    (up * (0.5 + side * (to_right - 0.5)), tilt.scale(side * up))
}

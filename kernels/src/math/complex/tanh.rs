//! The tangents and the logistic function, as quotients in double words.
//!
//! With `g = exp(-2|x|)`, which cannot overflow, `tanh z` is `±(1 - g²) + 4ig sin y cos y` over
//! `(1 - g)² + 4g cos² y`. Nothing cancels in that sum, so the errors of `tanh` and `tan` hold for
//! each part, next to the poles too.
//!
//! Worst measured errors:
//! - `tanh`: complex64 1.88 ULP at (-7e-44, 23.561945); complex128 1.90 ULP at
//!   (-1.58343116375e-313, 4201.880174176348).
//! - `tan`: complex64 1.56 ULP at (2.0114739e38, 2.806068e-39); complex128 1.62 ULP at
//!   (4.71238898038469, -1.58945800505e-313).
//! - `sigmoid`: complex64 0.98 ULP at (-2.9255874, 3.9241176); complex128 0.85 ULP at
//!   (-0.6811910703645491, -3.646010151696868).

use super::swap;
use crate::element::{Complex, Real};
use crate::math::Math;
use crate::math::exp::{exp_wide, saturation};
use crate::math::generic::at_most;
use crate::math::quadrant::Reduced;
use crate::math::wide::{Wide, fast_two_sum, two_sum};

methods! {
    /// The hyperbolic tangent of a complex number.
    pub fn ctanh(z) = tanh;
    /// The tangent of a complex number.
    pub fn ctan(z) = tan;
    /// `1 / (1 + cexp(-z))`.
    pub(crate) fn csigmoid(z) = sigmoid;
}

/// `exp(-|x|)` as a normalised mantissa and a power of two, which may be subnormal or zero.
#[inline(always)]
fn decay<T: Real>(m: &Math, x: T) -> (Wide<T>, T) {
    let (mantissa, n) = exp_wide(Wide { hi: -at_most(m.abs(x), saturation()), lo: -T::ZERO });
    (mantissa.normalize(), n.scale(T::ONE))
}

#[inline(always)]
fn tanh<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let (sine, cosine) = Reduced::radians(m, z.im).sincos_wide();
    if m.rare(m.isnan(sine.hi + z.re)) {
        return match z {
            _ if m.isinf(z.re) => Complex::new(m.copysign(T::ONE, z.re), m.copysign(T::ZERO, z.im)),
            _ if z.re == T::ZERO || z.im == T::ZERO => Complex::new(z.re, z.im * T::ZERO),
            _ => Complex::new(T::NAN, T::NAN),
        };
    }
    let (mantissa, power) = decay(m, z.re + z.re);
    let g = mantissa.scale(power);
    let (difference, sum) = (fast_two_sum(T::ONE, -g.hi), fast_two_sum(T::ONE, g.hi));
    let difference = fast_two_sum(difference.hi, difference.lo - g.lo);
    let sum = Wide { hi: sum.hi, lo: sum.lo + g.lo };

    let shared = (mantissa * cosine).scale(T::lit(4.0));
    let divisor = difference * difference + (shared * cosine).scale(power);
    let re = (difference * sum / divisor).round();
    let im = (shared * sine / divisor).round() * power;
    Complex::new(m.copysign(re, z.re), m.copysign(im, sine.hi * cosine.hi))
}

#[inline(always)]
fn tan<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    swap(tanh(m, swap(z)))
}

/// With `w = exp(-|x| + iy)`, it is `1 / (1 + w̄)` on the right and `w / (1 + w)` on the left.
#[inline(always)]
fn sigmoid<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let (sine, cosine) = Reduced::radians(m, z.im).sincos_wide();
    let (mantissa, power) = decay(m, z.re);
    let (re, im) = ((mantissa * cosine).scale(power), (mantissa * sine).scale(power));
    let shifted = re + T::ONE;
    let shifted = two_sum(shifted.hi, shifted.lo);
    let divisor = shifted * shifted + im * im;
    let above = if z.re < T::ZERO { re * shifted + im * im } else { shifted };
    Complex::new((above / divisor).round(), m.copysign((im / divisor).round(), sine.hi))
}

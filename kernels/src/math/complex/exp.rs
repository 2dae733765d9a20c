//! The exponentials: a real exponential times a cosine and a sine.
//!
//! Where the real exponential alone would overflow or underflow, its power of two is applied last.
//! The error of `exp` holds for each part.
//!
//! Worst measured errors:
//! - `exp`: complex64 2.07 ULP at (-2.550126, 0.6746632); complex128 2.04 ULP at
//!   (0.9466651341543083, 0.011147459356248429).
//! - `exp2`: complex64 1.63 ULP at (0.9963069, 1.2175322); complex128 1.60 ULP at
//!   (1.660110070273312, 2787828.724052793).
//! - `expm1`: complex64 1.93 ULP at (0.89519066, 0.8616718); complex128 1.91 ULP at
//!   (0.3097578641326219, 0.737160231577381).

use crate::element::{Complex, Real};
use crate::math::generic::{at_least, at_most};
use crate::math::polynomial::fma;
use crate::math::quadrant::Reduced;
use crate::math::wide::Wide;
use crate::math::{Math, exp as real, exp2 as binary};

methods! {
    /// `e` to a complex power.
    pub fn cexp(z) = exp;
    /// Two to a complex power.
    pub(crate) fn cexp2(z) = exp2;
    /// `cexp(z) - 1`, which stays accurate near zero.
    pub(crate) fn cexpm1(z) = expm1;
}

/// A real exponential of any size: `mantissa * 2^exponent`. It serves rare lanes only, and does not
/// borrow the loop's `Math`, which would then have to stay in memory.
pub(super) struct Growth<T> {
    mantissa: T,
    exponent: i32,
    is_limit: bool,
}

impl<T: Real> Growth<T> {
    /// `exp(x) 2^shift`.
    pub fn of(x: Wide<T>, shift: i32) -> Self {
        let m = &Math::strict();
        let limit = real::saturation::<T>() * T::lit(2.0);
        let lo = if m.abs(x.hi) < limit { x.lo } else { T::ZERO };
        let (mantissa, n) = real::exp_wide(Wide { hi: at_least(at_most(x.hi, limit), -limit), lo });
        let exponent = n.value().to_f64() as i32 + shift;
        Self { mantissa: mantissa.round(), exponent, is_limit: m.isinf(x.hi) }
    }

    /// `2^x`.
    fn binary(x: T) -> Self {
        let m = &Math::strict();
        let inside = at_least(at_most(x, T::lit(4096.0)), T::lit(-4096.0));
        let n = m.rint(inside);
        let mantissa = binary::ordinary(m, inside - n);
        let mantissa = if m.isnan(x) { x } else { mantissa };
        Self { mantissa, exponent: n.to_f64() as i32, is_limit: m.isinf(x) }
    }

    /// The product with the point on the unit circle that has this sine and cosine, which are NaN
    /// for an angle that is not finite.
    pub fn turned(self, sine: T, cosine: T) -> Complex<T> {
        let m = &Math::strict();
        let times = |factor: T| {
            let (fraction, n) = m.frexp(factor);
            if factor == T::ZERO {
                factor
            } else {
                m.ldexp(self.mantissa * fraction, self.exponent + n)
            }
        };
        match (self.is_limit && m.isnan(sine), self.exponent > 0) {
            (true, true) => Complex::new(T::INFINITY, T::NAN),
            (true, false) => Complex::new(T::ZERO, T::ZERO),
            (false, _) => Complex::new(times(cosine), times(sine)),
        }
    }
}

#[inline(always)]
fn exp<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let (sine, cosine) = m.strict_sincos(z.im);
    if m.rare(!real::is_ordinary(m, z.re).passes()) {
        return Growth::of(Wide { hi: z.re, lo: T::ZERO }, 0).turned(sine, cosine);
    }
    let length = real::ordinary(&Math::strict(), z.re);
    Complex::new(length * cosine, length * sine)
}

#[inline(always)]
fn exp2<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let (sine, cosine) = Reduced::times_ln_2(m, z.im).sincos();
    if m.rare(!binary::is_ordinary(m, z.re).passes()) {
        return Growth::binary(z.re).turned(sine, cosine);
    }
    let length = binary::ordinary(&Math::strict(), z.re);
    Complex::new(length * cosine, length * sine)
}

#[inline(always)]
fn expm1<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let power = exp(m, z);
    if m.rare(!real::is_ordinary(m, z.re).passes()) {
        return Complex::new(power.re - T::ONE, power.im);
    }
    // Near 1 the cosine's low word holds what its high word has lost.
    let (_, cosine) = Reduced::radians(m, z.im).sincos_wide();
    let versine = (T::ONE - cosine.hi) - cosine.lo;
    Complex::new(fma(Math::strict().expm1(z.re), cosine.hi, -versine), power.im)
}

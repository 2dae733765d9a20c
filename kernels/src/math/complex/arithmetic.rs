//! Products, quotients, magnitudes and directions.
//!
//! A product is the schoolbook one, whose terms only overflow if its magnitude does. A quotient is
//! Smith's, which divides through by the larger part of the divisor, so a real divisor divides each
//! part exactly as a real number would.
//!
//! Worst measured errors:
//! - `multiply`: complex64 1.11 ULP at (-0.5388067, -0.61095124), (2.1017382e-38, -2e-44);
//!   complex128 1.17 ULP at (0.681802785597414, -0.48942612261312274), (3.8915647476e-314,
//!   -5.02458136446739e-308).
//! - `divide`: complex64 1.90 ULP at (2.0327175, 0.32287246), (-0.2014913, 2.2343535); complex128
//!   1.86 ULP at (-0.02209997326342516, -0.2596179443048534), (70.34007733978153,
//!   -7.355319825913047).
//! - `reciprocal`: complex64 1.41 ULP at (8878414000.0, 445164930.0); complex128 1.45 ULP at
//!   (2238112.2325200285, 8682135926.982502).
//! - `sign`: complex64 1.97 ULP at (-3.7234929, 1.5728202); complex128 1.92 ULP at
//!   (-0.29152942168782325, 1.0001270450469657).

use super::{is_beyond, ldexp, size, squarable};
use crate::element::{Complex, Real};
use crate::math::Math;
use crate::math::polynomial::fma;

methods! {
    /// The product of complex numbers.
    pub fn cmul(a, b) = multiply;
    /// The quotient of complex numbers, with no overflow or underflow midway.
    pub fn cdiv(a, b) = divide;
    /// `1 / z`.
    pub(crate) fn creciprocal(z) = reciprocal;
    /// `z / |z|`, or zero.
    pub(crate) fn csign(z) = sign;
}

impl Math {
    /// The magnitude of a complex number.
    #[inline(always)]
    pub fn cabs<T: Real>(&self, z: Complex<T>) -> T {
        self.end_stages();
        Math::strict().hypot(z.re, z.im)
    }

    /// The argument of a complex number, in [-π, π].
    #[inline(always)]
    pub fn carg<T: Real>(&self, z: Complex<T>) -> T {
        self.end_stages();
        Math::strict().atan2(z.im, z.re)
    }
}

#[inline(always)]
fn multiply<T: Real>(_: &Math, a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(fma(a.re, b.re, -(a.im * b.im)), fma(a.re, b.im, a.im * b.re))
}

/// `z` as `w 2ⁿ`, moved just clear of overflow and underflow so that a small part survives.
#[inline(always)]
fn clear_of_limits<T: Real>(m: &Math, z: Complex<T>) -> (Complex<T>, i32) {
    if m.rare(is_beyond(size(m, z), T::EPSILON / T::MIN_POSITIVE)) {
        let n = if size(m, z) < T::ONE { -2 * T::MANTISSA_DIGITS as i32 } else { 2 };
        return (ldexp(m, z, -n), n);
    }
    (z, 0)
}

#[inline(always)]
fn divide<T: Real>(m: &Math, a: Complex<T>, b: Complex<T>) -> Complex<T> {
    if m.rare(size(m, b) == T::ZERO) {
        return Complex::new(a.re / T::ZERO, a.im / T::ZERO);
    }
    let ((a, a_exponent), (b, b_exponent)) = (clear_of_limits(m, a), clear_of_limits(m, b));
    ldexp(m, quotient(m, a, b), a_exponent - b_exponent)
}

/// The quotient of numbers that are clear of overflow and underflow.
#[inline(always)]
pub(super) fn quotient<T: Real>(m: &Math, a: Complex<T>, b: Complex<T>) -> Complex<T> {
    let is_flat = m.abs(b.re) >= m.abs(b.im);
    let (large, small) = if is_flat { (b.re, b.im) } else { (b.im, b.re) };
    let ratio = small / large;
    let (re, im) = if is_flat {
        (fma(a.im, ratio, a.re), fma(-a.re, ratio, a.im))
    } else {
        (fma(a.re, ratio, a.im), fma(a.im, ratio, -a.re))
    };
    let divisor = fma(small, ratio, large);
    Complex::new(re / divisor, im / divisor)
}

#[inline(always)]
fn reciprocal<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    // The -0 makes a zero part take the sign that the conjugate gives it.
    divide(m, Complex::new(T::ONE, -T::ZERO), z)
}

/// The magnitude of a number that is [`squarable`].
#[inline(always)]
pub(super) fn magnitude<T: Real>(m: &Math, z: Complex<T>) -> T {
    m.sqrt(fma(z.re, z.re, z.im * z.im))
}

#[inline(always)]
fn sign<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    if m.rare(m.isinf(z.re) != m.isinf(z.im)) {
        let unit = |x: T| if m.isinf(x) { m.copysign(T::ONE, x) } else { T::ZERO };
        return Complex::new(unit(z.re), unit(z.im));
    }
    let (w, _) = squarable(m, z);
    let length = magnitude(m, w);
    let direction = Complex::new(w.re / length, w.im / length);
    if length == T::ZERO { Complex::new(T::ZERO, T::ZERO) } else { direction }
}

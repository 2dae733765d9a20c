//! The inverse sines and cosines, circular and hyperbolic, after Hull, Fairgrieve and Tang.
//!
//! `z` lies on an ellipse with foci ±1 and half axis `a`. Then `asin z` has the imaginary part
//! `acosh a`, and its real part is the angle of the point `(√(a² - x²), x)`. Both `a - 1` and
//! `a - |x|` are found as sums of positive terms.
//!
//! Worst measured errors:
//! - `asin`: complex64 2.31 ULP at (4.7016184e-38, 0.25076059); complex128 2.30 ULP at
//!   (-0.10766700436843922, -0.49999999993272337).
//! - `acos`: complex64 1.69 ULP at (1.0461195, 0.099049725); complex128 1.83 ULP at
//!   (0.9087451750490534, -0.4690993981893058).
//! - `asinh`: complex64 2.02 ULP at (-0.9228895, -0.09637099); complex128 1.92 ULP at
//!   (-0.5161633903230566, -0.030585617080149313).
//! - `acosh`: complex64 1.69 ULP at (1.0461195, 0.099049725); complex128 1.83 ULP at
//!   (0.9087451750490534, -0.4690993981893058).

use super::log::{log_magnitude, or_special};
use super::{size, swap};
use crate::element::{Complex, Real};
use crate::math::exp::ln_2;
use crate::math::generic::{at_least, pick};
use crate::math::polynomial::fma;
use crate::math::{Math, log1p};

methods! {
    /// The inverse sine. The cuts are the real axis outside [-1, 1].
    pub fn casin(z) = asin;
    /// The inverse cosine. The cuts are the real axis outside [-1, 1].
    pub fn cacos(z) = acos;
    /// The inverse hyperbolic sine. The cuts are the imaginary axis outside [-i, i].
    pub fn casinh(z) = asinh;
    /// The inverse hyperbolic cosine. The cut is the real axis below 1.
    pub fn cacosh(z) = acosh;
}

/// `√(a² - x²)` and `acosh a`.
#[inline(always)]
fn leg_and_height<T: Real>(m: &Math, z: Complex<T>) -> (T, T) {
    let (x, y, limit) = (m.abs(z.re), m.abs(z.im), pick::<T>(1e12, 1e90));
    if m.rare(!m.isfinite(size(m, z)) | (size(m, z) > limit)) {
        let leg = if x == T::ZERO { T::ONE } else { y };
        return (leg, or_special(m, z, (log_magnitude(m, z, T::ZERO) + ln_2::<T>()).round()));
    }
    if m.rare((y > T::ZERO) & (y < T::ONE / limit)) {
        return next_to_real_axis(x, y);
    }
    let (far, near, square) = (x + T::ONE, m.abs(x - T::ONE), y * y);
    // How much further each focus is from `z` than from `x`.
    let beyond_far = square / (m.sqrt(fma(far, far, square)) + far);
    let beyond_near = square / at_least(m.sqrt(fma(near, near, square)) + near, T::MIN_POSITIVE);
    let (sum, half) = (beyond_far + beyond_near, T::lit(0.5));
    let past_one = fma(sum, half, at_least(x - T::ONE, T::ZERO));
    let past_x = fma(sum, half, at_least(T::ONE - x, T::ZERO));
    let leg = m.sqrt(past_x * fma(T::lit(2.0), x, past_x));
    let minor_axis = m.sqrt(fma(past_one, past_one, past_one + past_one));
    (leg, log1p::ordinary(&Math::strict(), past_one + minor_axis))
}

/// The same for a `y` whose square would underflow.
#[cold]
fn next_to_real_axis<T: Real>(x: T, y: T) -> (T, T) {
    let m = Math::strict();
    let root = m.sqrt(m.abs(fma(x, x, -T::ONE)));
    match x {
        _ if x < T::ONE => (root, y / root),
        _ if x > T::ONE => (y * (x / root), Math::strict().log1p(x - T::ONE + root)),
        _ => (m.sqrt(y), m.sqrt(y)),
    }
}

#[inline(always)]
fn asin<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let (leg, height) = leg_and_height(m, z);
    Complex::new(Math::strict().atan2(z.re, leg), m.copysign(height, z.im))
}

#[inline(always)]
fn acos<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let (leg, height) = leg_and_height(m, z);
    Complex::new(Math::strict().atan2(leg, z.re), m.copysign(height, -z.im))
}

#[inline(always)]
fn asinh<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    swap(asin(m, swap(z)))
}

#[inline(always)]
fn acosh<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let angle = acos(m, z);
    Complex::new(m.abs(angle.im), m.copysign(angle.re, z.im))
}

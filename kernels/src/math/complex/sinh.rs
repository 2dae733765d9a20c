//! The sines and cosines, circular and hyperbolic, by the addition formulas.
//!
//! Worst measured errors:
//! - `sinh`: complex64 1.88 ULP at (0.4909648, 2.2869344); complex128 1.78 ULP at
//!   (-0.07451959047821531, 1.9298775790948708).
//! - `cosh`: complex64 1.85 ULP at (-0.06705016, -0.33146623); complex128 1.90 ULP at
//!   (0.18379354293414166, -2.817166617205135).
//! - `sin`: complex64 1.80 ULP at (2.0983465, -0.37525675); complex128 1.80 ULP at
//!   (0.9999999999999793, -0.14340575930631316).
//! - `cos`: complex64 1.90 ULP at (0.738449, 0.15441084); complex128 1.91 ULP at
//!   (3.8954378036472685, -0.5279334473670129).

use super::exp::Growth;
use super::swap;
use crate::element::{Complex, Real};
use crate::math::Math;
use crate::math::exp::is_ordinary;
use crate::math::wide::Wide;

methods! {
    /// The hyperbolic sine of a complex number.
    pub fn csinh(z) = sinh;
    /// The hyperbolic cosine of a complex number.
    pub fn ccosh(z) = cosh;
    /// The sine of a complex number.
    pub fn csin(z) = sin;
    /// The cosine of a complex number.
    pub fn ccos(z) = cos;
}

/// The hyperbolic sine and cosine.
#[inline(always)]
fn both<T: Real>(m: &Math, z: Complex<T>) -> (Complex<T>, Complex<T>) {
    let (sine, cosine) = m.strict_sincos(z.im);
    if m.rare(!is_ordinary(m, z.re).passes()) {
        let half = Growth::of(Wide { hi: m.abs(z.re), lo: T::ZERO }, -1).turned(sine, cosine);
        let sign = if (z.re < T::ZERO) & !m.isnan(sine) { -T::ONE } else { T::ONE };
        return (Complex::new(sign * half.re, half.im), Complex::new(half.re, sign * half.im));
    }
    if m.rare(m.isnan(sine)) && z.re == T::ZERO {
        return (Complex::new(z.re, T::NAN), Complex::new(T::NAN, T::ZERO));
    }
    let (odd, even) = (Math::strict().sinh(z.re), Math::strict().cosh(z.re));
    (Complex::new(odd * cosine, even * sine), Complex::new(even * cosine, odd * sine))
}

#[inline(always)]
fn sinh<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    both(m, z).0
}

#[inline(always)]
fn cosh<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    both(m, z).1
}

#[inline(always)]
fn sin<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    swap(sinh(m, swap(z)))
}

#[inline(always)]
fn cos<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    cosh(m, Complex::new(-z.im, z.re))
}

//! The square root and its reciprocal.
//!
//! The larger part of the root is `√((|z| + |x|) / 2)`, in which nothing cancels, and the smaller
//! is `|y|` over twice that. The error of `sqrt` holds for each part.
//!
//! Worst measured errors:
//! - `sqrt`: complex64 1.84 ULP at (-1.0, -0.49985763); complex128 1.79 ULP at (64.10835727522756,
//!   1.0).
//! - `rsqrt`: complex64 2.60 ULP at (0.2552075, -0.03223936); complex128 2.75 ULP at
//!   (-0.0008696024306894182, -0.01596385310617425).

use super::arithmetic::magnitude;
use super::{ldexp, squarable};
use crate::element::{Complex, Real};
use crate::math::Math;
use crate::math::generic::at_least;

methods! {
    /// The square root in the right half plane. The cut is the negative real axis.
    pub fn csqrt(z) = sqrt;
    /// `1 / csqrt(z)`.
    pub(crate) fn crsqrt(z) = rsqrt;
}

/// The larger part of the root of a number that is [`squarable`].
#[inline(always)]
fn larger_part<T: Real>(m: &Math, z: Complex<T>) -> T {
    m.sqrt((magnitude(m, z) + m.abs(z.re)) * T::lit(0.5))
}

/// The root of `z` from its larger part.
#[inline(always)]
fn complete<T: Real>(m: &Math, z: Complex<T>, large: T) -> Complex<T> {
    let small = m.abs(z.im) / at_least(large + large, T::MIN_POSITIVE);
    let (re, im) = if z.re < T::ZERO { (small, large) } else { (large, small) };
    Complex::new(re, m.copysign(im, z.im))
}

#[inline(always)]
fn sqrt<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    if m.rare(m.isinf(z.im)) {
        return Complex::new(T::INFINITY, z.im);
    }
    if m.rare(m.isinf(z.re)) {
        return complete(m, z, T::INFINITY);
    }
    let (w, n) = squarable(m, z);
    complete(m, z, m.ldexp(larger_part(m, w), n / 2))
}

#[inline(always)]
fn rsqrt<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    if m.rare(m.isinf(z.re) | m.isinf(z.im)) {
        return Complex::new(T::ZERO, m.copysign(T::ZERO, -z.im));
    }
    let (w, n) = squarable(m, z);
    let (root, length) = (complete(m, w, larger_part(m, w)), magnitude(m, w));
    let re = if length == T::ZERO { T::INFINITY } else { root.re / length };
    ldexp(m, Complex::new(re, -root.im / length), -n / 2)
}

//! The logarithms. The cut is the negative real axis.
//!
//! The real part is half the logarithm of `x² + y²`, which is summed in double words so that it
//! stays accurate near the unit circle.
//!
//! Worst measured errors:
//! - `log`: complex64 0.70 ULP at (0.72428924, -3.7884338); complex128 0.68 ULP at
//!   (0.23619722426687814, 2.9111016135651693).
//! - `log2`: complex64 1.37 ULP at (-1.0010855, 1.000048); complex128 1.32 ULP at
//!   (-0.8633722498049093, -1.5297063941626952).
//! - `log10`: complex64 1.72 ULP at (-0.76044065, 0.90834254); complex128 1.54 ULP at
//!   (-0.8633722498049093, -1.5297063941626952).
//! - `log1p`: complex64 1.16 ULP at (0.2200244, 0.45341215); complex128 1.10 ULP at
//!   (3.772880080039538e-11, 0.5000000716822111).

use super::{is_finite, size, squarable};
use crate::element::{Complex, Real};
use crate::math::Math;
use crate::math::log::log_wide;
use crate::math::log_base::{log2_e, log10_e};
use crate::math::octave::Octave;
use crate::math::polynomial::fma;
use crate::math::wide::{Wide, two_product, two_sum};

methods! {
    /// The natural logarithm, with an imaginary part in [-π, π].
    pub fn clog(z) = log;
    /// The logarithm to base 2.
    pub(crate) fn clog2(z) = log2;
    /// The logarithm to base 10.
    pub(crate) fn clog10(z) = log10;
    /// `clog(1 + z)`, which stays accurate near zero.
    pub(crate) fn clog1p(z) = log1p;
}

/// `ln |z + excess|` for a finite `z` other than zero, and a real excess below its last place.
#[inline(always)]
pub(super) fn log_magnitude<T: Real>(m: &Math, z: Complex<T>, excess: T) -> Wide<T> {
    let (w, n) = squarable(m, z);
    let square = two_product(w.re, w.re) + two_product(w.im, w.im);
    let correction = fma(w.re + w.re, m.ldexp(excess, -n), square.lo) / square.hi;
    let Wide { hi, lo } =
        log_wide(Octave::of_normal(square.hi).times_power(T::lit((2 * n).into())));
    Wide { hi, lo: lo + correction }.scale(T::lit(0.5))
}

/// `logarithm`, unless `z` is zero or not finite.
#[inline(always)]
pub(super) fn or_special<T: Real>(m: &Math, z: Complex<T>, logarithm: T) -> T {
    if m.rare(!m.isfinite(size(m, z))) && !is_finite(m, z) {
        return m.cabs(z);
    }
    if size(m, z) == T::ZERO { -T::INFINITY } else { logarithm }
}

#[inline(always)]
fn log<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    Complex::new(or_special(m, z, log_magnitude(m, z, T::ZERO).round()), m.carg(z))
}

#[inline(always)]
fn to_base<T: Real>(m: &Math, z: Complex<T>, log_e: Wide<T>) -> Complex<T> {
    let re = (log_magnitude(m, z, T::ZERO) * log_e).round();
    Complex::new(or_special(m, z, re), m.carg(z) * log_e.hi)
}

#[inline(always)]
fn log2<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    to_base(m, z, log2_e())
}

#[inline(always)]
fn log10<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    to_base(m, z, log10_e())
}

#[inline(always)]
fn log1p<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let sum = two_sum(T::ONE, z.re);
    let w = Complex::new(sum.hi, z.im);
    Complex::new(or_special(m, w, log_magnitude(m, w, sum.lo).round()), m.carg(w))
}

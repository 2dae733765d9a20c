//! The inverse tangents: `atanh z` is half the logarithm of `(1 + z) / (1 - z)`.
//!
//! The real part is `log1p(4x / |1 - z|²) / 4`, taken for `|x|` so that the argument is positive.
//!
//! Worst measured errors:
//! - `atanh`: complex64 1.26 ULP at (0.23059961, -0.017795889); complex128 1.45 ULP at
//!   (0.10525249517406864, -0.05523793350308073).
//! - `atan`: complex64 1.40 ULP at (0.0141080255, 0.12099287); complex128 1.34 ULP at
//!   (-2.3051355099670135e-14, 0.007698986170935156).

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::{size, swap};
use crate::element::{Complex, Real};
use crate::math::generic::pick;
use crate::math::polynomial::fma;
use crate::math::wide::two_sum;
use crate::math::{Math, log1p};

methods! {
    /// The inverse hyperbolic tangent. The cuts are the real axis outside (-1, 1).
    pub fn catanh(z) = atanh;
    /// The inverse tangent. The cuts are the imaginary axis outside (-i, i).
    pub fn catan(z) = atan;
}

#[inline(always)]
fn atanh<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let (x, y, half, limit) = (m.abs(z.re), m.abs(z.im), T::lit(0.5), pick::<T>(1e15, 1e140));
    if m.rare(!m.isfinite(size(m, z)) | (size(m, z) > limit)) {
        let vanishes = m.isinf(x) || m.isinf(y) || x == T::ZERO;
        let re = if vanishes { T::ZERO } else { m.creciprocal(z).re };
        let im = if m.isinf(y) || !m.isnan(x + y) { T::lit(FRAC_PI_2) } else { T::NAN };
        return Complex::new(m.copysign(re, z.re), m.copysign(im, z.im));
    }
    let gap = two_sum(T::ONE, -x);
    let distance = fma(gap.hi, gap.hi, fma(y, y, (gap.hi + gap.hi) * gap.lo));
    let re = if m.rare(distance < T::ONE / (limit * limit)) {
        (T::lit(LN_2) - Math::strict().log(y)) * half
    } else {
        log1p::ordinary(&Math::strict(), T::lit(4.0) * x / distance) * T::lit(0.25)
    };
    let im = Math::strict().atan2(z.im + z.im, fma(-y, y, fma(-x, x, T::ONE))) * half;
    Complex::new(m.copysign(re, z.re), im)
}

#[inline(always)]
fn atan<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    swap(atanh(m, swap(z)))
}

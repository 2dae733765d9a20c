//! `sin(πz) / (πz)`, in double words, with the powers of two of both applied last.
//!
//! Worst measured errors:
//! - `sinc`: complex64 1.00 ULP at (-1.0, 8.3199635e-14); complex128 1.00 ULP at (-1.0,
//!   3.681120764612739e-308).

use super::{frexp, ldexp, size};
use crate::element::{Complex, Real};
use crate::isa::Truncate;
use crate::math::Math;
use crate::math::exp::{exp_wide, saturation};
use crate::math::generic::at_most;
use crate::math::quadrant::{Reduced, pi};
use crate::math::wide::{Wide, two_product, two_sum};

methods! {
    /// `csin(πz) / (πz)`, which is 1 at zero.
    pub(crate) fn csinc(z) = sinc;
}

#[inline(always)]
fn sinc<T: Real>(m: &Math, z: Complex<T>) -> Complex<T> {
    let (sine, cosine) = Reduced::half_turns(m, z.re).sincos_wide();
    let height = at_most(m.abs(z.im), saturation::<T>() * T::lit(0.64));
    let (rising, n) = exp_wide(pi::<T>() * height);
    let (rising, n): (_, i32) = (rising.normalize(), n.value().to_f64().truncate());
    let falling = (Wide { hi: T::ONE, lo: T::ZERO } / rising).scale(m.ldexp(T::ONE, -2 * n));
    let difference = rising - falling;
    // These are the parts of `csin(πz)` over 2ⁿ⁻¹.
    let re = sine * (rising + falling);
    let im = (cosine * two_sum(difference.hi, difference.lo)).scale(m.copysign(T::ONE, z.im));

    let (w, exponent) = frexp(m, z);
    let divisor = (two_product(w.re, w.re) + two_product(w.im, w.im)) * pi::<T>();
    let quotient = Complex::new(
        ((re * w.re + im * w.im) / divisor).round(),
        ((im * w.re - re * w.im) / divisor).round(),
    );
    let sinc = ldexp(m, quotient, n - 1 - exponent);
    if size(m, z) < T::EPSILON { Complex::new(T::ONE, T::ZERO) } else { sinc }
}

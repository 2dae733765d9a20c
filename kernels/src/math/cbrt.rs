//! The cube root, with no division.
//!
//! A guess at `x^(-1/3)` from the bits is refined by the binomial series of its residual. That
//! gives the root to half precision, and the slope for a step of Newton's method.
//!
//! Worst measured errors:
//! - `cbrt`: float32 0.78 ULP at 2.8565965; float64 0.75 ULP at -2.868347835962682.

use super::Math;
use super::generic::{is_single, rough_inverse_cbrt};
use super::polynomial::{fma, horner};
use crate::element::Real;

/// Improves `y ≈ x^(-1/3)`, given the start of the series of `((1 - e)^(-1/3) - 1) / e`.
#[inline(always)]
fn refine<T: Real, const N: usize>(x: T, y: T, series: &[T; N]) -> T {
    let residual = fma(-(x * y), y * y, T::ONE);
    fma(y * residual, horner(residual, series), y)
}

/// `x^(-1/3)` to 15 bits.
#[inline(always)]
pub(super) fn inverse_cbrt<T: Real>(x: T) -> T {
    refine(x, rough_inverse_cbrt(x), &[T::lit(1.0 / 3.0), T::lit(2.0 / 9.0), T::lit(14.0 / 81.0)])
}

impl Math {
    /// The cube root, with the sign of `x`.
    #[inline(always)]
    pub fn cbrt<T: Real>(&self, x: T) -> T {
        round_correctly!(self.cbrt(x) for f32);
        self.end_stages();
        // The last residual of a tiny `x` would underflow.
        let (up, down) = if self.abs(x) < T::EPSILON {
            (T::ONE / (T::EPSILON * T::EPSILON * T::EPSILON), T::EPSILON)
        } else {
            (T::ONE, T::ONE)
        };
        let (cube, third) = (self.abs(x) * up, T::lit(1.0 / 3.0));
        let mut inverse = inverse_cbrt(cube);
        if const { !is_single::<T>() } {
            inverse = refine(cube, inverse, &[third]);
        }
        let slope = inverse * inverse;
        let root = cube * slope;
        let root = fma(fma(-(root * root), root, cube), slope * third, root);
        if (cube > T::ZERO) & (cube < T::INFINITY) { self.copysign(root * down, x) } else { x }
    }
}

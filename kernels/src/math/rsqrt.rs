//! The reciprocal square root: a root, a division, and a step of Newton's method.
//!
//! Worst measured errors:
//! - `rsqrt`: float32 0.50 ULP at 0.9999999; float64 0.50 ULP at 0.9999999999999998.

use super::Math;
use super::polynomial::fma;
use super::wide::two_product;
use crate::element::Real;

impl Math {
    /// `1 / √x`.
    #[inline(always)]
    pub fn rsqrt<T: Real>(&self, x: T) -> T {
        round_correctly!(self.rsqrt(x) for f32);
        let estimate = T::ONE / self.sqrt(x);
        let root = two_product(x, estimate);
        let residual = fma(-root.lo, estimate, fma(-root.hi, estimate, T::ONE));
        let refined = fma(residual, T::lit(0.5) * estimate, estimate);
        if self.isnan(root.hi) { estimate } else { refined }
    }
}

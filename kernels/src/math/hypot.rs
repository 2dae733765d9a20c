//! The length of a vector: the root of the scaled sum of squares, and a step of Newton's method.
//!
//! Worst measured errors:
//! - `hypot`: float32 0.71 ULP at (3.953022e-39, 7.610919e-39); float64 0.75 ULP at
//!   (6.45476452e-314, 1.4335910557595164e-308).

use super::Math;
use super::generic::{binade, rough_quotient, sorted};
use super::polynomial::fma;
use super::wide::two_product;
use crate::element::Real;

impl Math {
    /// `√(x² + y²)` with no overflow or underflow midway. An infinity wins over NaN.
    #[inline(always)]
    pub fn hypot<T: Real>(&self, x: T, y: T) -> T {
        round_correctly!(self.hypot(x, y) for f32);
        self.end_stages();
        let (small, large) = sorted(self.abs(x), self.abs(y));
        let (unit, scale) = binade(large);
        let (small, large) = (small * scale, large * scale);
        let root = self.sqrt(fma(large, large, small * small));
        let square = two_product(root, root);
        let residual = fma(small, small, fma(large, large, -square.hi)) - square.lo;
        let length = fma(residual, rough_quotient(0.5, root), root) * unit;
        if self.isinf(x) | self.isinf(y) { T::INFINITY } else { length }
    }
}

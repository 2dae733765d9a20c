//! Linear interpolation, exact at both ends and within 2 ULP even where its terms cancel.
//!
//! It steps from the nearer end by a fused multiply-add, and then adds what rounding `end - start`
//! lost. That is Kahan's way with a difference of products, and has the same bound.

use super::Math;
use super::wide::{Wide, two_sum};
use crate::element::Real;

#[inline(always)]
fn interpolate<T: Real>(m: &Math, start: T, end: T, weight: T) -> T {
    let Wide { hi: span, lo: lost } = two_sum(end, -start);
    // Subtracting one from the weight is exact in this range.
    let from_end = (weight >= T::lit(0.5)) & (weight < T::ONE / T::EPSILON);
    let (base, step) = if from_end { (end, weight - T::ONE) } else { (start, weight) };
    let rough = m.fma(step, span, base);
    if (m.abs(lost) > T::ZERO) & m.isfinite(rough) { m.fma(step, lost, rough) } else { rough }
}

impl Math {
    /// `start + weight * (end - start)`, which is exactly `end` for a weight of one.
    #[inline(always)]
    pub fn lerp<T: Real>(&self, start: T, end: T, weight: T) -> T {
        let half = T::lit(0.5);
        if self.rare(self.isinf(end - start) & self.isfinite(start) & self.isfinite(end)) {
            return interpolate(self, start * half, end * half, weight) / half;
        }
        interpolate(self, start, end, weight)
    }
}

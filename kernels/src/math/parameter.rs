//! A function's parameter is a float64, which float32 may hold only as zero, a subnormal number or
//! infinity. The result can be in range all the same, and is then computed in float64.

use super::Math;
use super::generic::is_single;
use crate::element::Real;

/// Whether rounding `parameter` to `T` would overflow or underflow.
#[inline(always)]
pub(super) fn is_out_of_range<T: Real>(parameter: f64) -> bool {
    let size = parameter.abs();
    let is_tiny = (size > 0.0) & (size < T::MIN_POSITIVE.to_f64());
    is_single::<T>() & (is_tiny | (size > T::MAX.to_f64()))
}

impl Math {
    /// `x * parameter`.
    #[inline(always)]
    pub(crate) fn times_parameter<T: Real>(&self, x: T, parameter: f64) -> T {
        if self.rare(is_out_of_range::<T>(parameter)) {
            return T::lit(x.to_f64() * parameter);
        }
        x * T::lit(parameter)
    }
}

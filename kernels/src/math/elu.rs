//! The exponential linear unit.
//!
//! Its `expm1` only sees arguments up to zero, and may be off by 1.5 ULP, so it is the plain
//! `(2ⁿ - 1) + 2ⁿ expm1(r)`.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `elu` | 0.88 at -0.35346398 | 1.09 at -0.3981821083173414 |
//! | `selu` | 1.79 at -0.33437905 | 1.40 at -0.7803354510603409 |

use super::Math;
use super::coefficients::exponential::{EXPM1_DOUBLE, EXPM1_SINGLE};
use super::exp::reduce;
use super::generic::{at_least, pick_polynomial};
use super::polynomial::fma;
use crate::element::Real;

impl Math {
    /// `slope x` for a positive `x`, and otherwise `depth expm1(x)`.
    #[inline(always)]
    pub(crate) fn exponential_unit<T: Real>(&self, x: T, slope: f64, depth: f64) -> T {
        let (remainder, n) = reduce(at_least(x, T::lit(-40.0)));
        let (r, power) = (remainder.round(), n.scale_normal(T::ONE));
        let series = fma(pick_polynomial(r, &EXPM1_SINGLE, &EXPM1_DOUBLE), r, T::lit(0.5));
        let expm1 = self.copysign(fma(power, fma(r * r, series, r), power - T::ONE), x);
        let below = self.times_parameter(expm1, depth);
        if x > T::ZERO { x * T::lit(slope) } else { below }
    }
}

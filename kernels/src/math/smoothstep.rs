//! The step functions of shading languages.
//!
//! `smoothstep` takes its ratio and its cubic in double words, scaled so that neither leaves the range.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `smoothstep` | 1.39 at (1393603.6, -1.7362021e25, 1.2929896e-14) | 1.09 at (0.8659939835029309, -8.005185406966022e153, -0.0) |

use super::Math;
use super::generic::binade;
use super::wide::two_sum;
use crate::element::Real;

impl Math {
    /// 0 where `x` is below `edge`, and 1 elsewhere.
    #[inline(always)]
    pub fn step<T: Real>(&self, edge: T, x: T) -> T {
        if x < edge { T::ZERO } else { T::ONE }
    }

    /// `t² (3 - 2t)`, where `t` is how far `x` is from `edge0` to `edge1`, limited to [0, 1].
    #[inline(always)]
    pub fn smoothstep<T: Real>(&self, edge0: T, edge1: T, x: T) -> T {
        self.end_stages();
        let quarter = T::lit(0.25);
        let is_huge = (self.abs(edge0) > T::MAX * quarter) | (self.abs(edge1) > T::MAX * quarter);
        let unit = if is_huge { quarter } else { T::ONE };
        let (run, width) = (two_sum(x * unit, -edge0 * unit), two_sum(edge1 * unit, -edge0 * unit));
        let (rough, (_, scale)) = (run.hi / width.hi, binade(self.abs(width.hi)));
        let t = (run.scale(scale) / width.scale(scale)).normalize();
        let cubic = (t * (t * (t.scale(T::lit(-2.0)) + T::lit(3.0)))).round();
        let above_zero = if rough >= T::ONE { T::ONE } else { cubic };
        if rough <= T::ZERO { T::ZERO } else { above_zero }
    }
}

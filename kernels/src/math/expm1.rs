//! `exp(x) - 1`.
//!
//! With `x = n ln 2 + r`, it is `(2ⁿ - 1) + 2ⁿ r + 2ⁿ (expm1(r) - r)`. The first two terms can
//! cancel, so their sum is a double word. All is halved until the end, because `2ⁿ` can overflow.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `expm1` | 0.71 at -16.982107 | 0.70 at -37.097483988857164 |
//! | `expm1`, relaxed | 1.44 at 17.001972 | 1.80 at 0.3496250485845345 |

use super::Math;
use super::coefficients::exponential::{EXPM1_DOUBLE, EXPM1_SINGLE};
use super::exp::reduce;
use super::generic::{at_least, at_most, pick, pick_polynomial};
use super::polynomial::fma;
use super::wide::{fast_two_fma, fast_two_sum};
use crate::element::Real;

by_precision! {
    /// `exp(x) - 1`, which stays accurate near zero.
    pub fn expm1(x) = expm1, expm1, rounded for f32
}

#[inline(always)]
fn expm1<T: Real>(m: &Math, x: T) -> T {
    let (remainder, n) = reduce(at_least(at_most(x, pick::<T>(89.0, 710.0)), T::lit(-40.0)));
    let (r, half) = (remainder.round(), T::lit(0.5));
    let (scale, series) = (n.scale_normal(half), pick_polynomial(r, &EXPM1_SINGLE, &EXPM1_DOUBLE));
    let halved = if m.is_relaxed() {
        fma(scale, fma(r * r, fma(series, r, half), r), scale - half)
    } else {
        let (hi, lo) = (remainder.hi, remainder.lo());
        let tail = fma(hi * half, hi, fma(r * r * r, series, fma(lo, r, lo)));
        let offset = fast_two_sum(scale, -half);
        let head = fast_two_fma(scale, hi, offset.hi);
        head.hi + fma(scale, tail, head.lo + offset.lo)
    };
    if m.abs(x) < T::EPSILON * T::EPSILON { x } else { halved + halved }
}

//! The hyperbolic sine and cosine.
//!
//! With `|x| = n ln 2 + r`, the addition formulas need `sinh` and `cosh` of `n ln 2`, which are
//! `(2ⁿ ∓ 2⁻ⁿ) / 2`, and of `r`, which are short polynomials. There is no division. All is halved
//! until the end, because `2ⁿ / 2` can overflow.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `sinh` | 0.76 at 0.35745814 | 0.79 at 0.3483071231865727 |
//! | `sinh`, relaxed | 2.28 at 0.3643415 | 2.57 at 0.43918342455518755 |
//! | `cosh` | 0.72 at 7.9819546 | 0.70 at 707.3705456878417 |
//! | `cosh`, relaxed | 2.64 at 7.976572 | 2.20 at 18.507842084631292 |

use super::Math;
use super::coefficients::exponential::{COSH_DOUBLE, COSH_SINGLE, SINH_DOUBLE, SINH_SINGLE};
use super::exp::reduce;
use super::generic::{at_most, from_bits, is_single, pick, pick_polynomial};
use super::polynomial::fma;
use super::wide::{fast_two_fma, fast_two_sum};
use crate::element::Real;

by_precision! {
    /// The hyperbolic sine.
    pub fn sinh(x) = sinh, sinh, rounded for f32
}
by_precision! {
    /// The hyperbolic cosine.
    pub fn cosh(x) = cosh, cosh, rounded for f32
}

#[inline(always)]
fn sinh<T: Real>(m: &Math, x: T) -> T {
    let value = half_mean(m, x, -T::ONE) * m.copysign(T::lit(2.0), x);
    // Halving drops the last bit of a subnormal.
    if m.abs(x) < T::EPSILON { x } else { value }
}

#[inline(always)]
fn cosh<T: Real>(m: &Math, x: T) -> T {
    half_mean(m, x, T::ONE) * T::lit(2.0)
}

/// `(exp(|x|) + sign * exp(-|x|)) / 4`.
#[inline(always)]
fn half_mean<T: Real>(m: &Math, x: T, sign: T) -> T {
    let (remainder, n) = reduce(at_most(m.abs(x), pick::<T>(89.5, 710.6)));
    let quarter = T::lit(0.25);
    let rising = n.scale_normal(quarter);
    // The cap keeps the reciprocal normal, and only acts where it is far too small to matter.
    let capped = at_most(rising, T::ONE / T::EPSILON);
    let falling =
        sign * from_bits!(T as Bits, |quarter, capped| (2 * quarter).wrapping_sub(capped));
    let (value, slope) = (fast_two_sum(rising, falling), fast_two_sum(rising, -falling));

    let r = remainder.round();
    let z = r * r;
    let even = z * pick_polynomial(z, &COSH_SINGLE, &COSH_DOUBLE);
    let odd = pick_polynomial(z, &SINH_SINGLE, &SINH_DOUBLE);
    if m.is_relaxed() {
        fma(slope.hi, fma(r * z, odd, r), fma(value.hi, even, value.hi))
    } else {
        let head = fast_two_fma(slope.hi, remainder.hi, value.hi);
        let errors = head.lo + fma(slope.lo, r, value.lo);
        head.hi + fma(value.hi, even, fma(slope.hi, fma(r * z, odd, remainder.lo()), errors))
    }
}

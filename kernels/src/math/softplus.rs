//! `ln(1 + exp(βx)) / β`, and the logarithm of the sigmoid.
//!
//! With `e = exp(-|βx|)`, it is the positive part plus `log1p(e) / β`, and on that range `log1p(e)`
//! is `e / (1 + e P(e))`, with no logarithm.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `softplus` | 2.64 at -3.4649515 | 2.23 at -2.0327641956502034 |
//! | `log_sigmoid` | 2.64 at 3.4649515 | 2.23 at 2.0327641956502034 |

use super::Math;
use super::coefficients::activation::{SOFTPLUS_DOUBLE, SOFTPLUS_SINGLE};
use super::exp::{exp_reduced, reduce};
use super::generic::{at_least, is_single, lits};
use super::polynomial::{estrin, fma};
use super::sigmoid::underflow;
use super::wide::Wide;
use crate::element::Real;

/// `log1p(exp(t)) / β` for `t ≤ 0`. Low words of -0 cost nothing.
#[inline(always)]
fn excess<T: Real>(t: Wide<T>, beta: Wide<T>) -> T {
    let (remainder, n) = reduce(at_least(t.hi, underflow()));
    let mantissa = exp_reduced(remainder.hi + remainder.lo_plus(t.lo));
    // Where `e` is too small to matter, the bound spares the polynomial from subnormal numbers.
    let e = at_least(mantissa * n.scale(T::ONE), T::EPSILON * T::lit(0.125));
    let series = if is_single::<T>() {
        estrin(e, &lits(&SOFTPLUS_SINGLE))
    } else {
        estrin(e, &lits(&SOFTPLUS_DOUBLE))
    };
    n.scale(mantissa / (fma(e * beta.hi, series, beta.lo) + beta.hi))
}

impl Math {
    /// `ln(1 + exp(x))`.
    #[inline(always)]
    pub fn softplus<T: Real>(&self, x: T) -> T {
        let (t, one) = (Wide::new([-self.abs(x), -T::ZERO]), Wide::new([T::ONE, -T::ZERO]));
        at_least(x, T::ZERO) + excess(t, one)
    }

    /// `softplus(βx) / β`, with the bits of `softplus` where β is 1.
    #[inline(always)]
    pub(crate) fn softplus_with<T: Real>(&self, x: T, beta: f64) -> T {
        let beta = Wide::<T>::lit([beta, 0.0]);
        let t = beta.scale(self.copysign(T::ONE, beta.hi)) * -self.abs(x);
        // The low word of a huge product is huge too, or NaN.
        let lo = if t.hi > underflow() { t.lo } else { T::ZERO };
        excess(Wide { hi: t.hi, lo }, beta) + if x * beta.hi > T::ZERO { x } else { T::ZERO }
    }

    /// `ln(sigmoid(x))`.
    #[inline(always)]
    pub fn log_sigmoid<T: Real>(&self, x: T) -> T {
        -self.softplus(-x)
    }
}

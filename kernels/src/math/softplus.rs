//! `ln(1 + exp(βx)) / β`, and the logarithm of the sigmoid.
//!
//! With `e = exp(-|βx|)`, it is the positive part plus `log1p(e) / β`, and on that range `log1p(e)`
//! is `e / (1 + e P(e))`, with no logarithm. A β near either end of the range takes a slow path.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `softplus` | 2.64 at -3.4649515 | 2.23 at -2.0327641956502034 |
//! | `log_sigmoid` | 2.64 at 3.4649515 | 2.23 at 2.0327641956502034 |

use super::Math;
use super::coefficients::activation::{SOFTPLUS_DOUBLE, SOFTPLUS_SINGLE};
use super::exp::{exp_reduced, exp_wide, reduce};
use super::generic::{at_least, is_single, lits};
use super::polynomial::{estrin, fma};
use super::sigmoid::underflow;
use super::wide::{Wide, two_product};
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

/// Whether [`excess`] would overflow in its divisor, or cut off a tail that `1 / β` brings back.
#[inline(always)]
fn is_extreme<T: Real>(beta: f64) -> bool {
    let (size, least) = (beta.abs(), if is_single::<T>() { 1e-28 } else { 1e-283 });
    let greatest = 0.5 * T::MAX.to_f64();
    ((size > 0.0) & (size < least)) | ((size > greatest) & (size < f64::INFINITY))
}

/// `softplus(βx) / β`, with the powers of two of the exponential and of β applied last.
#[cold]
fn with_extreme_beta(x: f64, beta: f64) -> f64 {
    // Below this, even the least β leaves zero.
    const VANISHES: f64 = -1500.0;
    let m = Math::strict();
    let t = two_product(beta.abs(), -x.abs());
    let (mantissa, n) = exp_wide(if t.hi < VANISHES { Wide::new([VANISHES, 0.0]) } else { t });
    let (mantissa, n) = (mantissa.round(), n.value() as i32);
    let e = m.ldexp(mantissa, n);
    let (logarithm, n) =
        if e < f64::EPSILON / 8.0 { (mantissa, n) } else { (Math::strict().log1p(e), 0) };
    let (fraction, exponent) = m.frexp(beta);
    m.ldexp(logarithm / fraction, n - exponent) + if (x > 0.0) == (beta > 0.0) { x } else { 0.0 }
}

impl Math {
    /// `ln(1 + exp(x))`.
    #[inline(always)]
    pub fn softplus<T: Real>(&self, x: T) -> T {
        self.end_stages();
        let (t, one) = (Wide::new([-self.abs(x), -T::ZERO]), Wide::new([T::ONE, -T::ZERO]));
        at_least(x, T::ZERO) + excess(t, one)
    }

    /// `softplus(βx) / β`, with the bits of `softplus` where β is 1.
    #[inline(always)]
    pub(crate) fn softplus_with<T: Real>(&self, x: T, beta: f64) -> T {
        if self.rare(is_extreme::<T>(beta)) {
            return T::lit(with_extreme_beta(x.to_f64(), beta));
        }
        let beta = Wide::<T>::lit([beta, 0.0]);
        let t = beta.scale(self.copysign(T::ONE, beta.hi)) * -self.abs(x);
        // The low word of a huge product is huge too, or NaN.
        let lo = if t.hi > underflow() { t.lo } else { T::ZERO };
        excess(Wide { hi: t.hi, lo }, beta) + if x * beta.hi > T::ZERO { x } else { T::ZERO }
    }

    /// `ln(sigmoid(x))`.
    #[inline(always)]
    pub fn log_sigmoid<T: Real>(&self, x: T) -> T {
        self.end_stages();
        -self.softplus(-x)
    }
}

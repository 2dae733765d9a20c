//! The complementary error function, plain and scaled.
//!
//! For `a ≥ 0`, `1 / erfcx(a) = √π a + 1 - a R(a)`. The rational term is under a fifth of the sum,
//! so its rounding errors hardly count, and `erfc(a)` is `exp(-a²)` over that sum. Strict float32
//! computes in float64, and relaxed float32 `erfc` in its own precision.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `erfc` | 0.57 at 6.3131614 | 1.02 at 0.01051428011771564 |
//! | `erfc`, relaxed | 2.97 at 0.81601983 | as strict |
//! | `erfcx` | 0.52 at 2.123763 | 2.24 at -0.12491163519116864 |

use std::f64::consts::LOG2_E;

use super::Math;
use super::coefficients::error_function::*;
use super::coefficients::exponential::EXP2_SINGLE;
use super::exp::{exp_for_single, exp_wide, expm1_factor, reduce};
use super::exponent::Exponent;
use super::generic::{at_least, at_most, is_single, lits, pick, pick_polynomial};
use super::polynomial::{fma, horner};
use super::wide::{Wide, two_product};
use crate::element::Real;

by_precision! {
    /// `1 - erf(x)`, which stays accurate where it is small.
    pub fn erfc(x) = erfc_single, erfc, rounded for f32
}

by_precision! {
    /// `exp(x²) erfc(x)`, which does not underflow early.
    pub fn erfcx(x) = erfcx_single, erfcx_double
}

/// Past this, `a R(a)` no longer changes in float64.
pub(super) const FAR: f64 = 1e18;

/// `R(a)`.
#[inline(always)]
fn shortfall<T: Real>(a: T) -> T {
    pick_polynomial(a, &ERFCX_SINGLE_NUMERATOR, &ERFCX_DOUBLE_NUMERATOR)
        / pick_polynomial(a, &ERFCX_SINGLE_DENOMINATOR, &ERFCX_DOUBLE_DENOMINATOR)
}

/// `1 / erfcx(z)` for `z = a slope / √π`, whose rounding only reaches the small term. In float32,
/// `z` is at most 10.6 and there is no low word.
#[inline(always)]
pub(super) fn inverse_erfcx<T: Real>(a: T, slope: [f64; 2]) -> Wide<T> {
    let ratio = T::lit(slope[0] / ROOT_PI[0]);
    let (z, slope) = (a * ratio, Wide::<T>::lit(slope));
    if is_single::<T>() {
        let rest = fma(z, slope.lo / ratio - shortfall(z), T::ONE);
        return Wide { hi: fma(a, slope.hi, rest), lo: T::ZERO };
    }
    slope * a + fma(-z, shortfall(z), T::ONE)
}

/// `factor exp(-exponent) / divisor`, which underflows only at the end.
#[inline(always)]
pub(super) fn tail<T: Real>(factor: T, exponent: Wide<T>, divisor: Wide<T>) -> T {
    if is_single::<T>() {
        let (remainder, n) = reduce(-exponent.hi);
        let r = remainder.hi + remainder.lo_plus(-exponent.lo);
        return n.scale(fma(factor * r, expm1_factor(r), factor) / divisor.hi);
    }
    let (mantissa, n) = exp_wide(-exponent);
    n.scale((mantissa * factor / divisor).round())
}

#[inline(always)]
fn erfc<T: Real>(m: &Math, x: T) -> T {
    let a = at_most(m.abs(x), pick(10.5, 28.0));
    let tail = tail(T::ONE, two_product(a, a), inverse_erfcx(a, ROOT_PI));
    if x < T::ZERO { T::lit(2.0) - tail } else { tail }
}

/// `erfcx(a)` to 2⁻²⁹, for `0 ≤ a ≤ 10⁴⁶`.
#[inline(always)]
pub(super) fn erfcx_for_single(a: f64) -> f64 {
    let (above, below) = (horner(a, &ERFCX_COARSE_NUMERATOR), horner(a, &ERFCX_COARSE_DENOMINATOR));
    below / fma(a, fma(below, ROOT_PI[0], -above), below)
}

#[inline(always)]
fn erfc_single(m: &Math, x: f32) -> f32 {
    if m.is_relaxed() {
        return erfc(m, x);
    }
    let a = f64::from(at_most(x.abs(), 10.5));
    let n = Exponent::nearest(a * a, -LOG2_E);
    let r = fma(a * a, -LOG2_E, -n.value());
    let mantissa = fma(horner(r, &lits(&EXP2_SINGLE)), r, 1.0);
    let tail = n.scale_normal(mantissa) * erfcx_for_single(a);
    (if x < 0.0 { 2.0 - tail } else { tail }) as f32
}

#[inline(always)]
fn erfcx_single(_: &Math, x: f32) -> f32 {
    let x = f64::from(x);
    let positive = erfcx_for_single(at_most(x.abs(), 1e46));
    (if x < 0.0 { fma(exp_for_single(x * x), 2.0, -positive) } else { positive }) as f32
}

#[inline(always)]
fn erfcx_double(_: &Math, x: f64) -> f64 {
    // Halved, so that the divisor does not overflow while the result is still subnormal.
    let ([hi, lo], a) = (ROOT_PI, at_most(x.abs(), FAR));
    let positive = 0.5 / fma(x.abs(), 0.5 * hi, fma(0.5 * a, lo - shortfall(a), 0.5));
    let negative = at_least(x, -27.0);
    let (mantissa, n) = exp_wide(two_product(negative, negative));
    if x < 0.0 { fma(n.scale(mantissa.round()), 2.0, -positive) } else { positive }
}

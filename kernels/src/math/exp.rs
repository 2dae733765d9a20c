//! The exponential, and the forms of it that other functions build on.
//!
//! With `x = n ln 2 + r` and `|r| ≤ ln 2 / 2`, `exp(x) = 2ⁿ exp(r)`, and `exp(r)` is a polynomial.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `exp` | 0.90 at -5.848642 | 0.88 at -708.7750186905952 |

use std::f64::consts::{LN_2, LOG2_E};

use super::Math;
use super::coefficients::exponential::*;
use super::exponent::Exponent;
use super::generic::{at_least, at_most, pick, pick_polynomial, pick_wide};
use super::polynomial::{even_odd, fma};
use super::screen::Screen;
use super::wide::{Wide, fast_two_sum};
use crate::element::Real;

by_precision! {
    /// `e` to the power `x`.
    pub fn exp(x) = exp, exp, rounded for reals; factors => product if is_ordinary
}

#[inline(always)]
fn exp<T: Real>(_: &Math, x: T) -> T {
    let (r, n) = reduce(clamp(x));
    n.scale(exp_reduced(r.round()))
}

/// Whether `exp(x)` is well inside the normal range.
#[inline(always)]
pub(crate) fn is_ordinary<T: Real>(_: &Math, x: T) -> Screen {
    Screen::magnitude_below(x, pick(86.0, 707.0))
}

/// `exp(x)` for an `x` that [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary<T: Real>(m: &Math, x: T) -> T {
    product(m, x, factors(m, x))
}

/// The first stage of [`ordinary`]: `r` and `n`.
#[inline(always)]
pub(crate) fn factors<T: Real>(_: &Math, x: T) -> (T, T) {
    let (r, n) = reduce(x);
    (r.round(), n.0)
}

/// The second stage of [`ordinary`].
#[inline(always)]
pub(crate) fn product<T: Real>(_: &Math, _: T, (r, n): (T, T)) -> T {
    Exponent(n).scale_normal(exp_reduced(r))
}

/// A magnitude past which the exponential is zero or infinite.
#[inline(always)]
pub(crate) fn saturation<T: Real>() -> T {
    pick::<T>(110.0, 750.0)
}

#[inline(always)]
fn clamp<T: Real>(x: T) -> T {
    at_least(at_most(x, saturation()), -saturation::<T>())
}

#[inline(always)]
pub(crate) fn ln_2<T: Real>() -> Wide<T> {
    pick_wide::<T>(LN_2_SINGLE, LN_2_DOUBLE)
}

/// The `r` and `n` of `x = n ln 2 + r`. The words of `r` may overlap.
#[inline(always)]
pub(crate) fn reduce<T: Real>(x: T) -> (Remainder<T>, Exponent<T>) {
    let n = Exponent::nearest(x, T::lit(LOG2_E));
    (Remainder { hi: fma(n.value(), -ln_2::<T>().hi, x), n: n.value() }, n)
}

/// What is left of an argument: the exact `hi`, less `n` times the low word of ln 2.
#[derive(Clone, Copy)]
pub(crate) struct Remainder<T> {
    pub hi: T,
    n: T,
}

impl<T: Real> Remainder<T> {
    /// What to add to `hi`.
    #[inline(always)]
    pub fn lo(self) -> T {
        self.n * -ln_2::<T>().lo
    }

    /// `lo() + more`.
    #[inline(always)]
    pub fn lo_plus(self, more: T) -> T {
        fma(self.n, -ln_2::<T>().lo, more)
    }

    /// The nearest float.
    #[inline(always)]
    pub fn round(self) -> T {
        self.lo_plus(self.hi)
    }
}

/// `expm1(r) / r` for `|r| ≤ ln 2 / 2`.
#[inline(always)]
pub(super) fn expm1_factor<T: Real>(r: T) -> T {
    fma(pick_polynomial(r, &EXP_SINGLE, &EXP_DOUBLE), r, T::ONE)
}

/// `exp(r)` for `|r| ≤ ln 2 / 2`.
#[inline(always)]
pub(crate) fn exp_reduced<T: Real>(r: T) -> T {
    fma(expm1_factor(r), r, T::ONE)
}

/// `exp(x)` as a mantissa in [√½, √2], good to 0.2 ULP, and the exponent to scale it by.
///
/// Nothing overflows, and the caller keeps `|x|` under 170 in float32 and 1400 in float64. The low
/// word of `x` must be under 2⁻¹⁶. That of the mantissa reaches 0.07: normalise it before dividing.
#[inline(always)]
pub(crate) fn exp_wide<T: Real>(x: Wide<T>) -> (Wide<T>, Exponent<T>) {
    let (remainder, n) = reduce(x.hi);
    let lo = remainder.lo_plus(x.lo);
    let (r, head) = (remainder.hi + lo, fast_two_sum(T::ONE, remainder.hi));
    let tail = fma(r * r, pick_polynomial(r, &EXP_SINGLE, &EXP_DOUBLE), head.lo + lo);
    (Wide { hi: head.hi, lo: tail }, n)
}

/// `exp(x)` to 2⁻³⁹, for float32 functions that compute in float64. It stops changing past ±700,
/// and NaN stays.
#[inline(always)]
pub(crate) fn exp_for_single(x: f64) -> f64 {
    let x = at_least(at_most(x, 700.0), -700.0);
    let n = Exponent::nearest(x, LOG2_E);
    let r = fma(n.value(), -LN_2, x);
    fma(r * r, even_odd(r, &EXP_FOR_SINGLE), 1.0 + r) * n.scale_normal(1.0)
}

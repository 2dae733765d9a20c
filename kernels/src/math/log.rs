//! The natural logarithm, and the forms of it that other functions build on.
//!
//! With `x = 2ᵏ (1 + f)` and `s = f / (2 + f)`, `ln x = k ln 2 + 2s + s³ P(s²)`. Since
//! `2s = f - s f`, the exact `f` can lead, and the rounding of `s` only touches a small term. The
//! relaxed tier sums the series as it stands.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `log` | 0.92 at 1.2724477 | 0.83 at 1.2750267920153935 |
//! | `log`, relaxed | 2.85 at 1.1317979 | 2.81 at 1.1324340504453796 |

use std::f64::consts::LN_2;

use super::Math;
use super::coefficients::logarithm::{LOG_DOUBLE, LOG_FOR_SINGLE, LOG_SINGLE};
use super::exp::ln_2;
use super::generic::pick_polynomial;
use super::octave::{Octave, or_special};
use super::polynomial::{fma, horner};
use super::screen::Screen;
use super::wide::Wide;
use crate::element::Real;

by_precision! {
    /// The natural logarithm.
    pub fn log(x) = log, log, rounded for reals; ordinary if is_ordinary
}

#[inline(always)]
fn log<T: Real>(m: &Math, x: T) -> T {
    or_special(x, log_plus(m, Octave::of(x), -T::ZERO))
}

/// Whether `x` needs no special care in any logarithm.
#[inline(always)]
pub(crate) fn is_ordinary<T: Real>(_: &Math, x: T) -> Screen {
    Screen::positive_normal(x)
}

/// `ln x` for an `x` that [`is_ordinary`].
#[inline(always)]
pub(crate) fn ordinary<T: Real>(m: &Math, x: T) -> T {
    log_plus(m, Octave::of_normal(x), -T::ZERO)
}

/// `ln x + correction`, where the correction is far smaller. One of -0 costs nothing.
#[inline(always)]
pub(crate) fn log_plus<T: Real>(m: &Math, x: Octave<T>, correction: T) -> T {
    if !m.is_relaxed() {
        return strict_log_plus(x, correction);
    }
    fma(x.s, fma(x.s * x.s, series(x.s), T::lit(2.0)), fma(x.k, ln_2::<T>().hi, correction))
}

/// [`log_plus`] in the strict tier.
#[inline(always)]
pub(crate) fn strict_log_plus<T: Real>(Octave { k, f, s, .. }: Octave<T>, correction: T) -> T {
    let head = plus_octaves(k, f);
    head.hi + fma(s, fma(s * s, series(s), -f), head.lo + correction)
}

/// `P(s²)`.
#[inline(always)]
pub(crate) fn series<T: Real>(s: T) -> T {
    pick_polynomial(s * s, &LOG_SINGLE, &LOG_DOUBLE)
}

/// `k ln 2 + x`, for `|x| < 1/2`.
#[inline(always)]
pub(crate) fn plus_octaves<T: Real>(k: T, x: T) -> Wide<T> {
    let hi = fma(k, ln_2::<T>().hi, x);
    Wide { hi, lo: fma(k, ln_2::<T>().lo, fma(k, ln_2::<T>().hi, -hi) + x) }
}

/// `ln m - 2s`, which is at most a hundredth of `ln m`.
#[inline(always)]
pub(crate) fn tail<T: Real>(x: Octave<T>) -> T {
    let (s, residual) = (x.s, x.residual());
    fma(s * (s * s), series(s), fma(-s, residual, residual))
}

/// `ln x`, good to 0.1 ULP, for a positive finite `x`; [`or_special`] covers the others. The low
/// word reaches a hundredth of the high one.
#[inline(always)]
pub(crate) fn log_wide<T: Real>(x: Octave<T>) -> Wide<T> {
    let head = plus_octaves(x.k, x.s + x.s);
    Wide { hi: head.hi, lo: head.lo + tail(x) }
}

/// As [`log_wide`], for a normalised double word that is positive and normal.
#[inline(always)]
pub(crate) fn log_of_wide<T: Real>(x: Wide<T>) -> Wide<T> {
    let Wide { hi, lo } = log_wide(Octave::of_normal(x.hi));
    Wide { hi, lo: lo + x.lo / x.hi }
}

/// `ln x` to 2⁻³⁷ for a positive normal `x`, for float32 functions that compute in float64;
/// [`or_special`] covers the others.
#[inline(always)]
pub(crate) fn log_for_single(x: f64) -> f64 {
    let Octave { k, s, .. } = Octave::of_normal(x);
    fma(s, fma(s * s, horner(s * s, &LOG_FOR_SINGLE), 2.0), k * LN_2)
}

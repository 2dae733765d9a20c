//! The logarithms to bases 2 and 10.
//!
//! With `x = 2ᵏ m` and `ln m = 2s + tail`, the sum `k log(2) + 2s log(e)` is taken as a double
//! word. The relaxed tier rounds each step.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `log2` | 0.58 at 1.4096016 | 0.55 at 1.3953230940197676 |
//! | `log2`, relaxed | 3.00 at 1.0054177 | 2.74 at 1.1784974209427508 |
//! | `log10` | 0.55 at 0.69646436 | 0.55 at 1.332130125951066 |
//! | `log10`, relaxed | 3.16 at 1.0353743 | 2.99 at 1.0000042851272501 |

use super::Math;
use super::coefficients::logarithm::*;
use super::generic::pick_wide;
use super::log::{series, tail};
use super::octave::{Octave, or_special};
use super::polynomial::fma;
use super::wide::{Wide, fast_two_fma};
use crate::element::Real;

by_precision! {
    /// The logarithm to base 2.
    pub fn log2(x) = log2, log2, rounded for reals; ordinary_log2 if super::log::is_ordinary
}
by_precision! {
    /// The logarithm to base 10.
    pub fn log10(x) = log10, log10, rounded for reals; ordinary_log10 if super::log::is_ordinary
}

#[inline(always)]
fn log2<T: Real>(m: &Math, x: T) -> T {
    or_special(x, binary(m, Octave::of(x)))
}

#[inline(always)]
fn log10<T: Real>(m: &Math, x: T) -> T {
    or_special(x, decimal(m, Octave::of(x)))
}

/// `log2(x)` for a positive normal `x`.
#[inline(always)]
pub(crate) fn ordinary_log2<T: Real>(m: &Math, x: T) -> T {
    binary(m, Octave::of_normal(x))
}

/// `log10(x)` for a positive normal `x`.
#[inline(always)]
pub(crate) fn ordinary_log10<T: Real>(m: &Math, x: T) -> T {
    decimal(m, Octave::of_normal(x))
}

#[inline(always)]
fn binary<T: Real>(m: &Math, x: Octave<T>) -> T {
    if m.is_relaxed() {
        return relaxed(x.k, x.s, log2_e());
    }
    log2_wide(x, -T::ZERO).round()
}

/// `log2(x)` with `correction` added to the natural logarithm.
#[inline(always)]
pub(crate) fn log2_wide<T: Real>(x: Octave<T>, correction: T) -> Wide<T> {
    change_base(x.k, x.s, tail(x) + correction, log2_e())
}

#[inline(always)]
fn decimal<T: Real>(m: &Math, x: Octave<T>) -> T {
    let log_2 = pick_wide::<T>(LOG10_2_SINGLE, LOG10_2_DOUBLE);
    if m.is_relaxed() {
        // Both words of the constant keep the powers of ten exact.
        return fma(x.k, log_2.hi, relaxed(x.k * log_2.lo, x.s, log10_e()));
    }
    let sum = change_base(x.k * log_2.hi, x.s, tail(x), log10_e());
    sum.hi + fma(x.k, log_2.lo, sum.lo)
}

#[inline(always)]
pub(crate) fn log10_e<T: Real>() -> Wide<T> {
    pick_wide::<T>(LOG10_E_SINGLE, LOG10_E_DOUBLE)
}

#[inline(always)]
pub(crate) fn log2_e<T: Real>() -> Wide<T> {
    pick_wide::<T>(LOG2_E_SINGLE, LOG2_E_DOUBLE)
}

/// `octaves + ln(m) log_e`, with each step rounded.
#[inline(always)]
fn relaxed<T: Real>(octaves: T, s: T, log_e: Wide<T>) -> T {
    fma(s, fma(s * s * log_e.hi, series(s), log_e.hi + log_e.hi), octaves)
}

/// `octaves + (2s + tail) log_e`.
#[inline(always)]
fn change_base<T: Real>(octaves: T, s: T, tail: T, log_e: Wide<T>) -> Wide<T> {
    let twice = log_e.scale(T::lit(2.0));
    let head = fast_two_fma(s, twice.hi, octaves);
    Wide { hi: head.hi, lo: fma(tail, log_e.hi, fma(s, twice.lo, head.lo)) }
}

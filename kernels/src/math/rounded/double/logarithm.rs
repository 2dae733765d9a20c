//! `log`, `log2`, `log10` and `log1p`.
//!
//! With `x = 2ᵏ m` and `j` the integer nearest to `256 / m`, `z = m j / 256 - 1` is exact: it is a multiple
//! of 2⁻⁶¹, and under 2⁻⁸·⁴. Then `ln x = k ln 2 + ln(256 / j) + z - z² / 2 + z³ P(z)`. The high words of the
//! first two terms add exactly, the next two make a double word, and the result is never much below `|z|`.
//!
//! The absolute errors of the natural logarithm `y`:
//!
//! | Source | At most |
//! |---|---|
//! | The polynomial | 11.4 u \|z\|³ |
//! | Rounding `z³` and `P` | 1.2 u \|z\|³ |
//! | Rounding the low word, its change of base, and the ends of the trial | 1.5 u \|z\|³ + 2⁻⁸⁵ \|y\| |
//! | The words of the table and of ln 2, their sum, and what `log1p` adds | 2⁻⁸⁵ \|y\| |
//!
//! The trial allows `32 u |z|³ + 2⁻⁸² |y|`, or in a screened block `2⁻⁶⁶ |y|`. Each is twice their sum. No logarithm is a midpoint, so there are no ties.

use super::Row;
use crate::math::Math;
use crate::math::coefficients::logarithm::{LOG2_E_DOUBLE, LOG10_E_DOUBLE};
use crate::math::coefficients::rounded_double::{LOG, LOG_OF_2, LOG_ROWS};
use crate::math::octave::{Octave, or_special};
use crate::math::polynomial::{fma, horner};
use crate::math::rounded::fixed::Fixed;
use crate::math::rounded::trial::Trial;
use crate::math::wide::{Wide, fast_two_fma, fast_two_sum, two_sum};

const ROWS: f64 = LOG_ROWS.len() as f64;
pub(super) const KEY_IS_SLOW: bool = true;

#[inline(always)]
fn octave(m: &Math, x: f64) -> Octave<f64> {
    if m.is_screened() { Octave::of_normal(x) } else { Octave::of(x) }
}

/// Adding this rounds to a multiple of 1/256.
const SHIFT: f64 = 1.5 / f64::EPSILON / ROWS;

/// The key of the row, which is `j / 256` plus the shift.
#[inline(always)]
pub(super) fn key(m: &Math, x: f64) -> f64 {
    1.0 / octave(m, x).m + SHIFT
}

#[inline(always)]
pub(super) fn log1p_key(m: &Math, x: f64) -> f64 {
    key(&m.screened(), 1.0 + x)
}

/// `k ln 2 + ln(256 / j)`, and `z`.
#[inline(always)]
fn reduce(Octave { k, m, .. }: Octave<f64>, Row { key, words: [hi, lo] }: Row) -> (Wide<f64>, f64) {
    let known = Wide { hi: fma(k, LOG_OF_2[0], hi), lo: fma(k, LOG_OF_2[1], lo) };
    (known, fma(m, key - SHIFT, -1.0))
}

/// The trial of `known + ln(1 + z)`, in another base if `log_e` gives one.
#[inline(always)]
fn trial(m: &Math, (known, z): (Wide<f64>, f64), log_e: Option<[f64; 2]>) -> Trial<f64> {
    let (head, cube) = (fast_two_fma(z, -0.5 * z, z), z * z * z);
    let Wide { hi, lo } = fast_two_sum(known.hi, head.hi);
    let natural = Wide { hi, lo: fma(cube, horner(z, &LOG), lo + head.lo + known.lo) };
    let (estimate, factor) = match log_e {
        Some(log_e) => (natural * Wide::new(log_e), log_e[0]),
        None => (natural, 1.0),
    };
    let per_unit = |bits: u32| factor / (1_u128 << bits) as f64;
    // The sign of the error only decides the order of the ends, which a screened block does not use.
    let error = if m.is_screened() {
        hi * per_unit(66)
    } else {
        fma(cube.abs(), per_unit(48), hi.abs() * per_unit(82))
    };
    Trial::of_wide(estimate, error)
}

#[inline(always)]
fn in_base(m: &Math, x: f64, row: Row, log_e: Option<[f64; 2]>) -> Trial<f64> {
    trial(m, reduce(octave(m, x), row), log_e).map_special(m, |end| or_special(x, end))
}

#[inline(always)]
pub(super) fn log(m: &Math, x: f64, row: Row) -> Trial<f64> {
    in_base(m, x, row, None)
}

#[inline(always)]
pub(super) fn log2(m: &Math, x: f64, row: Row) -> Trial<f64> {
    in_base(m, x, row, Some(LOG2_E_DOUBLE))
}

#[inline(always)]
pub(super) fn log10(m: &Math, x: f64, row: Row) -> Trial<f64> {
    in_base(m, x, row, Some(LOG10_E_DOUBLE))
}

#[inline(always)]
pub(super) fn log1p(m: &Math, x: f64, row: Row) -> Trial<f64> {
    let sum = two_sum(1.0, x);
    let (Wide { hi, lo }, z) = reduce(Octave::of_normal(sum.hi), row);
    // Where the table adds nothing, `x` itself is the exact `z`.
    let (lo, z) = if hi == 0.0 { (0.0, x) } else { (lo + sum.lo / sum.hi, z) };
    let trial = trial(m, (Wide { hi, lo }, z), None).map(|end| end.copysign(x));
    trial.map_special(m, |end| or_special(sum.hi, end))
}

/// The end nearer to the logarithm of `x + addend`, in the base whose natural logarithm is `ln_base`.
#[cold]
fn nearer(x: f64, addend: f64, ln_base: Fixed, ends: [f64; 2]) -> f64 {
    let (mantissa, n) = (Fixed::midpoint(ends, 0) * ln_base).exp();
    ends[usize::from((Fixed::scaled(x, -n) + Fixed::scaled(addend, -n)).exceeds(mantissa))]
}

pub(super) fn choose_log(x: f64, ends: [f64; 2]) -> f64 {
    nearer(x, 0.0, Fixed::ONE, ends)
}

pub(super) fn choose_log2(x: f64, ends: [f64; 2]) -> f64 {
    nearer(x, 0.0, Fixed::LN_2, ends)
}

pub(super) fn choose_log10(x: f64, ends: [f64; 2]) -> f64 {
    nearer(x, 0.0, Fixed::LN_10, ends)
}

pub(super) fn choose_log1p(x: f64, ends: [f64; 2]) -> f64 {
    nearer(x, 1.0, Fixed::ONE, ends)
}

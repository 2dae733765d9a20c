//! `exp`, `exp2` and `exp10`, as the exponential of a double word `t`.
//!
//! With `t = (256 k + j) ln 2 / 256 + r` and `2^(j/256) = T exp(c)` from a table, `exp t` is
//! `2ᵏ T exp(r + c)`. The leading `T + T r` is a double word, and the rest is `T (r_lo + c + r² P(r))`.
//!
//! The errors, relative to `T`, where `|r| < 2⁻⁹·⁵`:
//!
//! | Source | At most |
//! |---|---|
//! | The polynomial | 5.7 u r² |
//! | Rounding `r`, `r²` and `P` | 2.1 u r² |
//! | Rounding the rest, the low word, and the ends of the trial | 1.5 u r² + 3 u² |
//! | For a subnormal result, adding the bias `b` | 0.5 u r² + 6 u² b |
//! | The words of `t`, of ln 2 and of the table, and roundings of `r_lo + c` | 2⁻⁹² min(\|t\|, 1) |
//!
//! As `T < 2`, the sum is under `32 u min(t², 2⁻¹⁹) + 8 u² (1 + b)`, which the trial allows. That shrinks with `t`,
//! so tiny arguments are seldom in doubt, though `1 + t` is often a midpoint. A screened block allows the
//! most for every `t`, and leaves its doubts to that finer trial.

use std::f64::consts::LOG2_E;

use super::Row;
use crate::math::Math;
use crate::math::coefficients::exponential::{LN_2_DOUBLE, LN_10_DOUBLE};
use crate::math::coefficients::rounded_double::{EXP, EXP_ROWS};
use crate::math::exponent::Exponent;
use crate::math::generic::{at_least, at_most};
use crate::math::polynomial::{fma, horner};
use crate::math::rounded::fixed::Fixed;
use crate::math::rounded::trial::Trial;
use crate::math::wide::{Wide, fast_two_fma, fast_two_sum};

const ROWS: f64 = EXP_ROWS.len() as f64;
pub(super) const KEY_IS_SLOW: bool = false;
const U: f64 = f64::EPSILON / 2.0;

#[inline(always)]
fn trial(m: &Math, t: Wide<f64>, Row { key, words: [power, correction] }: Row) -> Trial<f64> {
    let n = Exponent(key);
    let r_hi = fma(n.value(), -LN_2_DOUBLE[0] / ROWS, t.hi);
    let r_lo = fma(n.value(), -LN_2_DOUBLE[1] / ROWS, correction + t.lo);
    let r = r_hi + r_lo;
    let head = fast_two_fma(power, r_hi, power);
    let lo = fma(power, fma(r * r, horner(r, &EXP), r_lo), head.lo);
    let most = 1.0 / (1 << 19) as f64;
    let error =
        fma(if m.is_screened() { most } else { at_most(t.hi * t.hi, most) }, 32.0 * U, 8.0 * U * U);
    let k = Exponent(f64::from_bits(n.0.to_bits() >> 8));
    if m.is_screened() {
        return Trial::of_wide(Wide { hi: head.hi, lo }, error).map(|end| k.scale_normal(end));
    }

    // Adding the least normal number to a subnormal result makes its last place that of the sum.
    let least_normal = f64::from_bits(1_u64.wrapping_sub(k.0.to_bits()) << 52);
    let bias = if n.value() + 1022.0 * ROWS < -r { least_normal } else { 0.0 };
    let sum = fast_two_sum(bias, head.hi);
    let biased = Wide { hi: sum.hi, lo: sum.lo + lo };
    Trial::of_wide(biased, fma(bias, 8.0 * U * U, error)).map(
        #[inline(always)]
        |end| k.scale(end - bias),
    )
}

#[inline(always)]
fn clamped(m: &Math, x: f64, saturation: f64) -> f64 {
    if m.is_screened() { x } else { at_least(at_most(x, saturation), -saturation) }
}

/// Defines each function's trial, and the key of its row, which holds `256 k + j`.
macro_rules! from_exponents {
    ($($name:ident, $key:ident: |$m:ident, $x:ident| $t:expr;)+) => {$(
        #[inline(always)]
        pub(super) fn $key($m: &Math, $x: f64) -> f64 {
            Exponent::nearest($t.hi, ROWS * LOG2_E).0
        }

        #[inline(always)]
        pub(super) fn $name($m: &Math, $x: f64, row: Row) -> Trial<f64> {
            trial($m, $t, row)
        }
    )+};
}
from_exponents! {
    exp, exp_key: |m, x| Wide { hi: clamped(m, x, 750.0), lo: -0.0 };
    exp2, exp2_key: |m, x| Wide::new(LN_2_DOUBLE) * clamped(m, x, 1080.0);
    exp10, exp10_key: |m, x| Wide::new(LN_10_DOUBLE) * clamped(m, x, 326.0);
}

/// The end nearer to `exp(t)`, which is not halfway.
fn nearer(t: Fixed, ends: [f64; 2]) -> f64 {
    let (mantissa, n) = t.exp();
    ends[usize::from(mantissa.exceeds(Fixed::midpoint(ends, -n)))]
}

#[cold]
pub(super) fn choose_exp(x: f64, ends @ [low, high]: [f64; 2]) -> f64 {
    // The difference of two floats near 1 often makes `1 + x` a midpoint, and `exp(x)` is above that.
    let is_above = x.abs() < 1e-8 && x + x == (low - 1.0) + (high - 1.0);
    if is_above { high } else { nearer(x.into(), ends) }
}

#[cold]
pub(super) fn choose_exp2(x: f64, ends: [f64; 2]) -> f64 {
    // The one tie is half of the least subnormal.
    if x == -1075.0 { 0.0 } else { nearer(Fixed::LN_2 * x.into(), ends) }
}

#[cold]
pub(super) fn choose_exp10(x: f64, ends: [f64; 2]) -> f64 {
    // The one tie is the power of five that has 54 bits.
    if x == 23.0 { 1e23 } else { nearer(Fixed::LN_10 * x.into(), ends) }
}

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
//! | Rounding the low word, its change of base, and the ends of the trial | 1.4 u \|z\|³ + 2⁻⁸⁵ \|y\| |
//! | The words of the table and of ln 2, their sum, and what `log1p` adds | 2⁻⁸⁵ \|y\| |
//!
//! The trial allows `32 u |z|³ + 2⁻⁸² |y|`. No logarithm is a midpoint, so there are no ties.

use crate::math::Math;
use crate::math::coefficients::logarithm::{LOG2_E_DOUBLE, LOG10_E_DOUBLE};
use crate::math::coefficients::rounded_double::{LOG, LOG_OF_2, LOG_ROWS};
use crate::math::generic::rounding_shift;
use crate::math::octave::{Octave, or_special};
use crate::math::polynomial::{fma, horner};
use crate::math::rounded::fixed::Fixed;
use crate::math::rounded::trial::Trial;
use crate::math::wide::{Wide, fast_two_fma, fast_two_sum, two_sum};

const ROWS: f64 = LOG_ROWS.len() as f64;

#[inline(always)]
fn octave(m: &Math, x: f64) -> Octave<f64> {
    if m.is_screened() { Octave::of_normal(x) } else { Octave::of(x) }
}

/// `k ln 2 + ln(256 / j)`, and `z`.
#[inline(always)]
fn reduce(Octave { k, f, .. }: Octave<f64>) -> (Wide<f64>, f64) {
    let shift = rounding_shift::<f64>() / ROWS;
    let shifted = 1.0 / (1.0 + f) + shift;
    let ([hi, lo], reciprocal) = (LOG_ROWS[usize::from(shifted.to_bits() as u8)], shifted - shift);
    let known = Wide { hi: fma(k, LOG_OF_2[0], hi), lo: fma(k, LOG_OF_2[1], lo) };
    (known, fma(f, reciprocal, shifted - (shift + 1.0)))
}

/// `known + ln(1 + z)`, and a bound on its error.
#[inline(always)]
fn estimate((known, z): (Wide<f64>, f64)) -> (Wide<f64>, f64) {
    let (head, cube) = (fast_two_fma(z, -0.5 * z, z), z * z * z);
    let Wide { hi, lo } = fast_two_sum(known.hi, head.hi);
    let error = fma(cube.abs(), 16.0 * f64::EPSILON, hi.abs() * (1.0 / (1_u128 << 82) as f64));
    (Wide { hi, lo: fma(cube, horner(z, &LOG), lo + head.lo + known.lo) }, error)
}

/// The end nearer to the logarithm of `x + addend`, in the base whose natural logarithm is `ln_base`.
#[cold]
#[inline(never)]
fn nearer(x: f64, addend: f64, ln_base: &Fixed, ends: [f64; 2]) -> f64 {
    let (mantissa, n) = (Fixed::midpoint(ends, 0) * *ln_base).exp();
    ends[usize::from((Fixed::scaled(x, -n) + Fixed::scaled(addend, -n)).exceeds(mantissa))]
}

#[inline(always)]
fn finish(m: &Math, x: f64, trial: Trial<f64>, ln_base: &Fixed) -> f64 {
    trial
        .map_special(m, |end| or_special(x, end))
        .or_choose(m, |ends| nearer(x, 0.0, ln_base, ends))
}

#[inline(always)]
fn to_base(m: &Math, x: f64, log_e: [f64; 2]) -> Trial<f64> {
    let (natural, error) = estimate(reduce(octave(m, x)));
    Trial::of_wide(natural * Wide::new(log_e), error * log_e[0])
}

#[inline(always)]
pub(crate) fn log(m: &Math, x: f64) -> f64 {
    let (natural, error) = estimate(reduce(octave(m, x)));
    finish(m, x, Trial::of_wide(natural, error), &Fixed::ONE)
}

#[inline(always)]
pub(crate) fn log2(m: &Math, x: f64) -> f64 {
    finish(m, x, to_base(m, x, LOG2_E_DOUBLE), &Fixed::LN_2)
}

#[inline(always)]
pub(crate) fn log10(m: &Math, x: f64) -> f64 {
    finish(m, x, to_base(m, x, LOG10_E_DOUBLE), &Fixed::LN_10)
}

#[inline(always)]
pub(crate) fn log1p(m: &Math, x: f64) -> f64 {
    let sum = two_sum(1.0, x);
    let (Wide { hi, lo }, z) = reduce(Octave::of_normal(sum.hi));
    // Where the table adds nothing, `x` itself is the exact `z`.
    let (lo, z) = if hi == 0.0 { (0.0, x) } else { (lo + sum.lo / sum.hi, z) };
    let (natural, error) = estimate((Wide { hi, lo }, z));
    let trial = Trial::of_wide(natural, error)
        .map(|end| end.copysign(x))
        .map_special(m, |end| or_special(sum.hi, end));
    trial.or_choose(m, |ends| nearer(x, 1.0, &Fixed::ONE, ends))
}

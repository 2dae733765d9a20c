//! The inverse sine and cosine.
//!
//! Up to 1/2 a polynomial gives `asin x`. Beyond, the same one gives `acos |x|`, which is
//! `2 asin √((1 - |x|) / 2)`, with a correction for the rounding of the root. Every other case is
//! the distance of one of these from a multiple of π/2.
//!
//! Worst measured errors:
//! - `asin`: float32 0.71 ULP at 0.5292998; float64 0.75 ULP at -0.5000002746520079.
//! - `acos`: float32 0.68 ULP at 0.5435763; float64 0.66 ULP at 0.6093638288053012.

use super::Math;
use super::atan::add_eighth_turns;
use super::coefficients::trigonometric::{ASIN_DOUBLE, ASIN_SINGLE};
use super::generic::{at_most, pick_polynomial, rough_quotient};
use super::polynomial::fma;
use super::wide::Wide;
use crate::element::Real;

/// `acos |x|` if `is_outer`, and otherwise `asin x`.
#[inline(always)]
fn small_angle<T: Real>(m: &Math, x: T, is_outer: bool) -> Wide<T> {
    let (half, two) = (T::lit(0.5), T::lit(2.0));
    let chord_squared = fma(-two, m.abs(x), two);
    let chord = m.sqrt(chord_squared);
    let correction = fma(-chord, chord, chord_squared) * rough_quotient(0.5, chord);
    let (hi, lo) = if is_outer { (chord, correction) } else { (x, T::ZERO) };
    let square = at_most(x * x, fma(-half, m.abs(x), half));
    Wide { hi, lo: fma(hi * square, pick_polynomial(square, &ASIN_SINGLE, &ASIN_DOUBLE), lo) }
}

/// `asin x` or its negative.
#[inline(always)]
pub(super) fn asin_wide<T: Real>(m: &Math, x: T) -> Wide<T> {
    let is_outer = m.abs(x) > T::lit(0.5);
    let eighths = if is_outer { T::lit(-2.0) } else { T::ZERO };
    add_eighth_turns(small_angle(m, m.abs(x), is_outer), eighths)
}

/// `acos x` or its negative.
#[inline(always)]
pub(super) fn acos_wide<T: Real>(m: &Math, x: T) -> Wide<T> {
    let (is_outer, two) = (m.abs(x) > T::lit(0.5), T::lit(2.0));
    let eighths = if is_outer { m.copysign(two, x) } else { T::ZERO } - two;
    add_eighth_turns(small_angle(m, x, is_outer), eighths)
}

impl Math {
    /// The angle in [-π/2, π/2] whose sine is `x`.
    #[inline(always)]
    pub fn asin<T: Real>(&self, x: T) -> T {
        round_correctly!(self.asin(x) for f32);
        self.end_stages();
        self.copysign(asin_wide(self, x).round(), x)
    }

    /// The angle in [0, π] whose cosine is `x`.
    #[inline(always)]
    pub fn acos<T: Real>(&self, x: T) -> T {
        round_correctly!(self.acos(x) for f32);
        self.end_stages();
        self.abs(acos_wide(self, x).round())
    }
}

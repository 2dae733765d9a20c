//! The inverse tangent, of a value or of a point.
//!
//! The smaller coordinate is divided by the larger, after a turn by π/4 if their ratio is above
//! 1/2. A polynomial gives the angle of that quotient, corrected for the rounding of the division,
//! and the result is its distance from a multiple of π/4.
//!
//! Worst measured errors:
//! - `atan`: float32 0.78 ULP at 0.48651335; float64 0.74 ULP at 0.4999999902274885.
//! - `atan2`: float32 0.75 ULP at (2.5907105e-38, 0.8536835); float64 0.75 ULP at
//!   (-6.057889910429172e-308, 0.6847605995670579).

use super::Math;
use super::coefficients::trigonometric::*;
use super::generic::{at_most, is_single, pick_wide, rough_quotient, sorted};
use super::polynomial::{estrin, fma, horner};
use super::wide::{Wide, fast_two_sum};
use crate::element::Real;

/// `angle + n π/4`, for a small integer `n` and an angle that is smaller than the term it joins.
#[inline(always)]
pub(super) fn add_eighth_turns<T: Real>(angle: Wide<T>, n: T) -> Wide<T> {
    let eighth = pick_wide::<T>(QUARTER_PI_SINGLE, QUARTER_PI_DOUBLE);
    let sum = fast_two_sum(n * eighth.hi, angle.hi);
    Wide { hi: sum.hi, lo: fma(n, eighth.lo, sum.lo) + angle.lo }
}

/// `atan(small / large) + eighths π/4`, where `large` is far from overflow and underflow.
#[inline(always)]
fn from_sides<T: Real>(small: T, large: T, eighths: T) -> Wide<T> {
    let is_turned = small + small > large;
    let (turn, down, along) =
        if is_turned { (T::ONE, large, small) } else { (T::ZERO, T::ZERO, T::ZERO) };
    let (above, below) = (small - down, fast_two_sum(large, along));
    let t = above / below.hi;
    let t_lo = fma(-t, below.lo, fma(-t, below.hi, above)) * rough_quotient(1.0, below.hi);
    let tail = if const { is_single::<T>() } {
        T::lit(horner((t * t).to_f64() as f32, &ATAN_SINGLE).into())
    } else {
        T::lit(estrin((t * t).to_f64(), &ATAN_DOUBLE))
    };
    add_eighth_turns(Wide { hi: t, lo: fma(t * t, fma(t, tail, -t_lo), t_lo) }, eighths + turn)
}

impl Math {
    /// The angle in [-π/2, π/2] whose tangent is `x`.
    #[inline(always)]
    pub fn atan<T: Real>(&self, x: T) -> T {
        round_correctly!(self.atan(x) for f32);
        self.end_stages();
        self.copysign(atan_wide(self, x).round(), x)
    }

    /// The angle in [-π, π] from the positive x axis to the point `(x, y)`.
    #[inline(always)]
    pub fn atan2<T: Real>(&self, y: T, x: T) -> T {
        round_correctly!(self.atan2(y, x) for f32);
        self.end_stages();
        self.copysign(unsigned_angle(self, y, x).round(), y)
    }
}

/// `atan x` or its negative.
#[inline(always)]
pub(super) fn atan_wide<T: Real>(m: &Math, x: T) -> Wide<T> {
    let (small, large) = sorted(at_most(m.abs(x), T::lit(1e18)), T::ONE);
    from_sides(small, large, if m.abs(x) > T::ONE { T::lit(-2.0) } else { T::ZERO })
}

/// `atan2(y, x)` as a normalised double word, good to 0.3 ULP.
#[inline(always)]
pub(super) fn atan2_wide<T: Real>(m: &Math, y: T, x: T) -> Wide<T> {
    let angle = unsigned_angle(m, y, x).normalize();
    angle.scale(m.copysign(T::ONE, y) * m.copysign(T::ONE, angle.hi))
}

/// `atan2(y, x)` or its negative.
#[inline(always)]
pub(super) fn unsigned_angle<T: Real>(m: &Math, y: T, x: T) -> Wide<T> {
    let (small, large) = sorted(m.abs(x), m.abs(y));
    let small = if large - small == T::INFINITY { T::ZERO } else { small };
    let (down, up) = (T::lit(1.0 / 256.0), T::ONE / (T::EPSILON * T::EPSILON * T::EPSILON));
    let scale = if large > T::ONE / T::EPSILON { down } else { up };
    // Infinities become finite, and the larger of two zeros positive.
    let cap = T::MAX * down;
    let small = at_most(small * scale, cap);
    let large = at_most(fma(large, scale, T::MIN_POSITIVE), cap);

    let side = m.copysign(T::lit(2.0), x);
    from_sides(small, large, if m.abs(y) > m.abs(x) { -side } else { side - T::lit(2.0) })
}

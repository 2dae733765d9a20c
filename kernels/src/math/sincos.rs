//! Sine and cosine.
//!
//! Strict: the angle is reduced to a double word within π/4, where one polynomial gives the sine
//! and another the cosine, and the quadrant chooses between them. Relaxed: the angle is reduced to
//! one word within π/2, where the sine's polynomial is enough.
//!
//! Worst measured errors:
//! - `sin`: float32 0.90 ULP at 1987.824; float64 0.86 ULP at 67488640864.41292.
//! - `cos`: float32 0.90 ULP at 91.87679; float64 0.86 ULP at 302934159919.7881.
//! - relaxed `sin`: float32 2.18 ULP at 114.61523; float64 2.00 ULP at 1647.7653468078465.
//! - relaxed `cos`: float32 as strict; float64 2.12 ULP at 0.004678622841245974.

use super::Math;
use super::coefficients::trigonometric::*;
use super::generic::{
    at_least, at_most, has_bit, is_single, negate_by_bit, pick_polynomial, rounding_shift,
};
use super::polynomial::fma;
use super::quadrant::{Reduced, half_pi, is_huge};
use super::wide::{Wide, fast_two_fma};
use crate::element::Real;

impl<T: Real> Reduced<T> {
    /// The sine and cosine of the remainder, with their last rounding errors.
    #[inline(always)]
    fn of_remainder(self) -> (Wide<T>, Wide<T>) {
        let Wide { hi: r, lo } = self.remainder;
        // The polynomials need not wait for the low word.
        let sine_tail = r * pick_polynomial(r * r, &SIN_SINGLE, &SIN_DOUBLE);
        let cosine_tail = pick_polynomial(r * r, &COS_SINGLE, &COS_DOUBLE);
        let square = fma(r, r, (r + r) * lo);
        let shortfall = fma(-square, sine_tail, -lo);
        let sine = r - shortfall;
        (Wide { hi: sine, lo: (r - sine) - shortfall }, fast_two_fma(square, cosine_tail, T::ONE))
    }

    /// Turns the remainder's sine and cosine into those of the angle.
    #[inline(always)]
    pub fn rotate(self, sine: T, cosine: T) -> (T, T) {
        let is_odd = has_bit(self.quadrant, 0);
        (
            negate_by_bit(if is_odd { cosine } else { sine }, self.quadrant, 1),
            negate_by_bit(if is_odd { sine } else { cosine }, self.quadrant + T::ONE, 1),
        )
    }

    /// The sine and the cosine.
    #[inline(always)]
    pub fn sincos(self) -> (T, T) {
        let (sine, cosine) = self.of_remainder();
        self.rotate(sine.hi, cosine.hi)
    }

    /// The sine and the cosine within 0.4 ULP, as double words.
    #[inline(always)]
    pub fn sincos_wide(self) -> (Wide<T>, Wide<T>) {
        let (sine, cosine) = self.of_remainder();
        let (hi, lo) = (self.rotate(sine.hi, cosine.hi), self.rotate(sine.lo, cosine.lo));
        (Wide { hi: hi.0, lo: lo.0 }, Wide { hi: hi.1, lo: lo.1 })
    }
}

/// `sin(x - n π)` for a remainder within π/2, negated if `parity` is odd.
#[inline(always)]
fn relaxed<T: Real>(x: T, n: T, parity: T) -> T {
    let ([first, second, third], two) = (half_pi::<T>(), T::lit(2.0));
    let r = fma(-n, two * third, fma(-n, two * second, fma(-n, two * first, x)));
    let tail = pick_polynomial(r * r, &SIN_RELAXED_SINGLE, &SIN_RELAXED_DOUBLE);
    let sine = r * fma(r * r, tail, T::ONE);
    negate_by_bit(at_least(at_most(sine, T::ONE), -T::ONE), parity, 0)
}

impl Math {
    /// The sine of `x` radians.
    #[inline(always)]
    pub fn sin<T: Real>(&self, x: T) -> T {
        round_correctly!(self.sin(x) for f32);
        self.end_stages();
        if !self.is_relaxed() || self.rare(is_huge(self, x)) {
            return self.strict_sincos(x).0;
        }
        let parity = fma(x, T::lit(std::f64::consts::FRAC_1_PI), rounding_shift());
        relaxed(x, parity - rounding_shift(), parity)
    }

    /// The cosine of `x` radians.
    #[inline(always)]
    pub fn cos<T: Real>(&self, x: T) -> T {
        round_correctly!(self.cos(x) for f32);
        self.end_stages();
        // In float32 the relaxed form would gain too little.
        if const { is_single::<T>() } || !self.is_relaxed() || self.rare(is_huge(self, x)) {
            return self.strict_sincos(x).1;
        }
        let half = T::lit(0.5);
        let parity = fma(x, T::lit(std::f64::consts::FRAC_1_PI), half) + rounding_shift();
        relaxed(x, parity - rounding_shift() - half, parity)
    }

    /// The sine and the cosine of `x` radians, for little more than the cost of one. The relaxed tier
    /// gives the strict results.
    #[inline(always)]
    pub fn sincos<T: Real>(&self, x: T) -> (T, T) {
        if const { is_single::<T>() } && self.is_correctly_rounded() {
            let (sine, cosine) = super::rounded::single::sincos(self, x.to_f64() as f32);
            return (T::lit(sine.into()), T::lit(cosine.into()));
        }
        self.strict_sincos(x)
    }

    #[inline(always)]
    pub(super) fn strict_sincos<T: Real>(&self, x: T) -> (T, T) {
        self.end_stages();
        Reduced::radians(self, x).sincos()
    }

    /// The sine and the cosine of `π x`, under 1 ULP for any `x`. A zero may have either sign.
    #[inline(always)]
    pub(crate) fn sincospi<T: Real>(&self, x: T) -> (T, T) {
        Reduced::half_turns(self, x).sincos()
    }
}

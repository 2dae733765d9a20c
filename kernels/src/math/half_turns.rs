//! Trigonometry in multiples of π, where reducing the angle is exact.
//!
//! Each function shares its approximation with the one in radians. An inverse one multiplies that
//! angle, as a double word, by 1/π. The worst errors are near the subnormals, where low words underflow.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `sinpi` | 0.999 at -4.644595e-39 | 0.98 at -2.109173845493638e-308 |
//! | `cospi` | 0.91 at -0.24665928 | 0.86 at 55.24238923794207 |
//! | `tanpi` | 0.73 at 0.24999973 | 0.98 at -2.109173845493638e-308 |
//! | `asinpi` | 0.999 at -5.467137e-38 | 0.98 at -1.2556275631312335e-307 |
//! | `acospi` | 0.63 at 0.7478729 | 0.64 at 0.9362473084848375 |
//! | `atanpi` | 0.999 at 5.467137e-38 | 0.98 at -1.2556275631312335e-307 |
//! | `atan2pi` | 0.74 at (4.48e-43, 2.2618025e-5) | 0.72 at (2.2172529198132505e-308, 0.4106479889027035) |

use super::Math;
use super::asin::{acos_wide, asin_wide};
use super::atan::{atan_wide, unsigned_angle};
use super::coefficients::gamma::INVERSE_PI;
use super::generic::{at_most, is_single};
use super::polynomial::fma;
use super::quadrant::Reduced;
use super::tan;
use super::wide::Wide;
use crate::element::Real;

/// The magnitude of an angle, in half turns.
#[inline(always)]
fn half_turns<T: Real>(m: &Math, angle: Wide<T>) -> T {
    let (angle, inverse) = (angle.normalize(), Wide::<T>::lit(INVERSE_PI));
    m.abs(fma(angle.hi, inverse.hi, fma(angle.lo, inverse.hi, angle.hi * inverse.lo)))
}

impl Math {
    /// `sin(π x)`. At an integer it is a zero with the sign of `x`.
    #[inline(always)]
    pub fn sinpi<T: Real>(&self, x: T) -> T {
        round_correctly!(self.sinpi(x) for f32);
        self.end_stages();
        let (sine, _) = self.sincospi(x);
        if sine == T::ZERO { self.copysign(T::ZERO, x) } else { sine }
    }

    /// `cos(π x)`. Halfway between integers it is +0.
    #[inline(always)]
    pub fn cospi<T: Real>(&self, x: T) -> T {
        round_correctly!(self.cospi(x) for f32);
        self.end_stages();
        self.sincospi(x).1 + T::ZERO
    }

    /// `tan(π x)`. Its zeros and infinities are those of `sinpi(x) / cospi(x)`.
    #[inline(always)]
    pub fn tanpi<T: Real>(&self, x: T) -> T {
        round_correctly!(self.tanpi(x) for f32);
        self.end_stages();
        let angle = Reduced::half_turns(self, x.to_f64());
        let remainder = angle.remainder.round();
        let tangent = if const { is_single::<T>() } {
            tan::for_single(angle.quadrant, remainder)
        } else if x.to_f64().abs() < f64::EPSILON * f64::EPSILON {
            remainder
        } else {
            tan::of_reduced(angle)
        };
        let (sine, cosine) = angle.rotate(0.0, 1.0);
        let exact =
            if sine == 0.0 { 0f64.copysign(x.to_f64()) * cosine } else { sine * f64::INFINITY };
        T::lit(if remainder == 0.0 { exact } else { tangent })
    }

    /// `asin(x) / π`.
    #[inline(always)]
    pub fn asinpi<T: Real>(&self, x: T) -> T {
        round_correctly!(self.asinpi(x) for f32);
        self.end_stages();
        self.copysign(half_turns(self, asin_wide(self, x)), x)
    }

    /// `acos(x) / π`.
    #[inline(always)]
    pub fn acospi<T: Real>(&self, x: T) -> T {
        round_correctly!(self.acospi(x) for f32);
        self.end_stages();
        half_turns(self, acos_wide(self, x))
    }

    /// `atan(x) / π`.
    #[inline(always)]
    pub fn atanpi<T: Real>(&self, x: T) -> T {
        round_correctly!(self.atanpi(x) for f32);
        self.end_stages();
        self.copysign(half_turns(self, atan_wide(self, x)), x)
    }

    /// `atan2(y, x) / π`.
    #[inline(always)]
    pub fn atan2pi<T: Real>(&self, y: T, x: T) -> T {
        round_correctly!(self.atan2pi(y, x) for f32);
        self.end_stages();
        // A tiny angle is proportional to `y`, which is scaled up so that no low word underflows.
        let small = T::EPSILON * T::EPSILON;
        let is_tiny = self.abs(y) < at_most(x, T::MAX) * (small * T::EPSILON);
        let (up, down) = if is_tiny { (T::ONE / small, small) } else { (T::ONE, T::ONE) };
        self.copysign(half_turns(self, unsigned_angle(self, y * up, x)) * down, y)
    }
}

//! SYCL's other powers: with an integer exponent, of a base that is not negative, and roots.
//!
//! They share the two stages of `pow`. An integer of 64 bits enters the first as a double word.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `pown` | 0.61 at (0.34786877, 83) | 0.63 at (1.4616321449683527, -41) |
//! | `powr` | 0.73 at (23.104494, -27.961819) | 0.74 at (1.3407807929942597e154, -1.9972472868856816) |
//! | `rootn` | 0.59 at (-144324980000.0, -83) | 0.63 at (1.9999996128067987, -2) |

use super::Math;
use super::octave::{Octave, or_special};
use super::pow::{logarithm, power};
use super::wide::{Wide, two_sum};
use crate::element::{Integer, Real};

/// `n` as a double word, and whether it is odd.
#[inline(always)]
fn words<T: Real, N: Integer>(n: N) -> (Wide<T>, bool) {
    // Past int64, every power but those of ±1 has left the range.
    let whole = n.to_i64().unwrap_or(i64::MAX);
    let (high, low) =
        (f64::from((whole >> 32) as i32) * (1_u64 << 32) as f64, f64::from(whole as u32));
    let Wide { hi, lo } = two_sum(high, low);
    (Wide::lit([hi, lo]), n & N::one() == N::one())
}

#[inline(always)]
fn logarithm_of_size<T: Real>(size: T) -> Wide<T> {
    let Wide { hi, lo } = logarithm(Octave::of(size));
    Wide { hi: or_special(size, hi), lo }
}

impl Math {
    /// `x` to the integer power `n`. It is 1 for `n = 0`, whatever `x` is.
    #[inline(always)]
    pub fn pown<T: Real, N: Integer>(&self, x: T, n: N) -> T {
        self.end_stages();
        let ((n, is_odd), size) = (words::<T, N>(n), self.abs(x));
        let exponent = logarithm_of_size(size) * n;
        let magnitude = power(self, size, n.hi, (exponent.hi, exponent.lo));
        if is_odd { self.copysign(magnitude, x) } else { magnitude }
    }

    /// `exp(y ln x)`: `pow`, but NaN for a negative `x`, for any NaN, and for 0⁰, ∞⁰ and 1 to an infinite power.
    #[inline(always)]
    pub fn powr<T: Real>(&self, x: T, y: T) -> T {
        self.end_stages();
        let size = self.abs(x);
        let exponent = logarithm_of_size(size) * y;
        let power = power(self, size, y, (exponent.hi, exponent.lo));
        if (x < T::ZERO) | self.isnan(exponent.hi) { T::NAN } else { power }
    }

    /// The `n`th root of `x`. It is NaN for `n = 0`, and for an even root of a negative number.
    #[inline(always)]
    pub fn rootn<T: Real, N: Integer>(&self, x: T, n: N) -> T {
        self.end_stages();
        let ((n, is_odd), size) = (words::<T, N>(n), self.abs(x));
        let exponent = logarithm_of_size(size) / n;
        let magnitude = power(self, size, T::ONE / n.hi, (exponent.hi, exponent.lo));
        let root = if is_odd { self.copysign(magnitude, x) } else { magnitude };
        if (n.hi == T::ZERO) | !is_odd & (x < T::ZERO) { T::NAN } else { root }
    }
}

//! Argument reduction: an angle as a number of quarter turns and a remainder within about π/4.
//!
//! Ordinary angles subtract a multiple of π/2 in three words (Cody and Waite), which keeps the
//! remainder accurate even for the floats nearest to such a multiple. Huge ones are multiplied by
//! the bits of 2/π that matter, in integers (Payne and Hanek).

use super::Math;
use super::coefficients::trigonometric::*;
use super::generic::{pick, pick_wide, rounding_shift};
use super::polynomial::fma;
use super::wide::{Wide, fast_two_sum};
use crate::element::Real;

/// The angle `n π/2 + remainder`. An infinite or NaN angle has a NaN remainder.
#[derive(Clone, Copy)]
pub(super) struct Reduced<T> {
    /// `n` plus the rounding shift, so that its two low bits are the quadrant.
    pub quadrant: T,
    pub remainder: Wide<T>,
}

/// π/2 in three words.
#[inline(always)]
pub(super) fn half_pi<T: Real>() -> [T; 3] {
    let (single, double) = (HALF_PI_SINGLE, HALF_PI_DOUBLE);
    [pick(single[0], double[0]), pick(single[1], double[1]), pick(single[2], double[2])]
}

/// π in two words.
#[inline(always)]
pub(super) fn pi<T: Real>() -> Wide<T> {
    let [hi, lo, _] = half_pi();
    Wide { hi, lo }.scale(T::lit(2.0))
}

/// The largest angle that three words of π/2 can reduce.
#[inline(always)]
fn huge_angle<T: Real>() -> T {
    pick(131072.0, (1u64 << 40) as f64)
}

/// Whether `x` is finite, and too large for three words of π/2.
#[inline(always)]
pub(super) fn is_huge<T: Real>(m: &Math, x: T) -> bool {
    (m.abs(x) > huge_angle()) & m.isfinite(x)
}

impl<T: Real> Reduced<T> {
    /// The angle `x`.
    #[inline(always)]
    pub fn radians(m: &Math, x: T) -> Self {
        let [first, second, third] = half_pi();
        let quadrant = fma(x, T::lit(std::f64::consts::FRAC_2_PI), rounding_shift());
        let n = quadrant - rounding_shift();
        let rest = fma(-n, first, x);
        let hi = rest - n * second;
        // This difference grows with the angle but is NaN for infinity, so one test is enough.
        if m.rare(m.abs(hi - rest) > huge_angle::<T>() * second / first) {
            return Self::huge(x, &TWO_OVER_PI);
        }
        let excess = fma(n, third, fma(n, second, hi - rest));
        Self { quadrant, remainder: Wide { hi, lo: -excess } }
    }

    /// The angle `π x`. The remainder is zero if `2x` is an integer.
    #[inline(always)]
    pub fn half_turns(m: &Math, x: T) -> Self {
        let (quadrant, fraction) = split_half_turns(m, x);
        Self { quadrant, remainder: pi::<T>() * fraction }
    }

    /// The angle `x ln 2`, with a small absolute error.
    #[inline(always)]
    pub fn times_ln_2(m: &Math, x: T) -> Self {
        if m.rare(is_huge(m, x)) {
            return Self::huge(x, &TWO_LN_2_OVER_PI);
        }
        let turns = pick_wide::<T>(LN_2_OVER_PI_SINGLE, LN_2_OVER_PI_DOUBLE) * x;
        let (quadrant, fraction) = split_half_turns(m, turns.hi);
        let Wide { hi, lo } = pi::<T>() * fast_two_sum(fraction, turns.lo);
        Self {
            quadrant,
            remainder: if x == T::ZERO { Wide { hi: x, lo: x } } else { Wide { hi, lo } },
        }
    }

    /// The angle of `x * factor` quarter turns, for a finite `x` of at least 1.
    #[cold]
    #[inline(never)]
    fn huge(x: T, factor: &[u64; 20]) -> Self {
        let bits = x.to_f64().abs().to_bits();
        let significand = u128::from(bits & ((1 << 52) - 1) | 1 << 52);
        // With x = significand * 2^e, the factor's bits before number e + 62 only add whole turns.
        let start = (bits >> 52) as usize + 62 - 1075;
        let product = |word: usize| {
            let [high, low] = [0, 1].map(|next| u128::from(factor[start / 64 + word + next]));
            significand * ((high << 64 | low) << (start % 64) >> 64)
        };
        let turn = (product(0) << 64).wrapping_add(product(1)).wrapping_add(product(2) >> 64);
        let turn = if x < T::ZERO { turn.wrapping_neg() } else { turn };

        let quadrant = (turn.wrapping_add(1 << 125) >> 126) as u8;
        let fraction = (turn << 2) as i128;
        // Pieces of 43 bits convert exactly and by one instruction each, which `i128` does not.
        let piece = |shift: u32| (fraction >> shift) as i64;
        let (mask, unit) = ((1 << 43) - 1, (1u64 << 43) as f64);
        let head = fast_two_sum(piece(86) as f64 * unit * unit, (piece(43) & mask) as f64 * unit);
        let fraction = fast_two_sum(head.hi, head.lo + (piece(0) & mask) as f64);
        let remainder = (fraction * pi()).scale(0.5 / u128::MAX as f64);
        let hi = T::lit(remainder.hi);
        Self {
            quadrant: T::lit(quadrant.into()) + rounding_shift(),
            remainder: Wide { hi, lo: T::lit(remainder.hi - hi.to_f64() + remainder.lo) },
        }
    }
}

/// The quadrant of `x` half turns, and the half turns that remain. Both are exact.
#[inline(always)]
pub(super) fn split_half_turns<T: Real>(m: &Math, x: T) -> (T, T) {
    let (half, two) = (T::lit(0.5), T::lit(2.0));
    let within_turn = fma(-two, m.rint(x * half), x);
    let quadrant = fma(within_turn, two, rounding_shift());
    (quadrant, fma(-half, quadrant - rounding_shift(), within_turn))
}

//! The two halves of the Box–Muller transform.
//!
//! Their arguments are never special, tiny or huge, so they do much less work than `Math`'s `log`,
//! `sin` and `cos`. In 2²¹ normals of each generator and type, the worst relative difference from
//! cuRAND's is 2.9 ε.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2};

use crate::element::Real;
use crate::math::coefficients::box_muller::*;
use crate::math::polynomial::{even_odd, fma, horner};

/// A float that normals are computed in.
pub(super) trait BoxMuller: Real {
    /// −2 ln `self`, for a normal number up to 1.
    fn squared_radius(self) -> Self;
    /// The sine and cosine of an angle from 0 to a little past 2π.
    fn direction(self) -> [Self; 2];
}

/// −2 ln(1 + `f`), for 1 + `f` between √½ and √2.
#[inline(always)]
fn log_single(f: f32) -> f32 {
    f * fma(f, even_odd(f, &LOG_SINGLE), -2.0)
}

/// As [`log_single`]. A division costs less than the terms that it saves.
#[inline(always)]
fn log_double(f: f64) -> f64 {
    let s = f / (2.0 + f);
    // 2s = f − sf, which keeps the rounding of s out of the leading term.
    fma(s, fma(s * s, even_odd(s * s, &LOG_DOUBLE), f + f), -2.0 * f)
}

macro_rules! box_muller {
    ($($float:ident, $bits:ident: $log:ident, $half_pi:ident, $sin:ident, $cos:ident;)+) => {$(
        impl BoxMuller for $float {
            #[inline(always)]
            fn squared_radius(self) -> Self {
                const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
                // Its last place is 1, so an integer can be put in its low bits.
                const INTEGERS: $float = (1u64 << FRACTION_BITS) as $float;
                // The doublings that bring `self` between √½ and √2.
                let top = (2.0 * FRAC_1_SQRT_2 as $float).to_bits();
                let doublings = top.wrapping_sub(self.to_bits()) >> FRACTION_BITS;
                let near_one = self.to_bits().wrapping_add(doublings << FRACTION_BITS);
                let doublings = Self::from_bits(INTEGERS.to_bits() | doublings) - INTEGERS;
                fma(doublings, 2.0 * LN_2 as $float, $log(Self::from_bits(near_one) - 1.0))
            }

            #[inline(always)]
            fn direction(self) -> [Self; 2] {
                const ROUNDER: $float = (1u64 << ($float::MANTISSA_DIGITS - 1)) as $float;
                const SIGN: $bits = 1 << ($bits::BITS - 1);
                let rounded = fma(self, FRAC_2_PI as $float, ROUNDER);
                let quarters = rounded - ROUNDER;
                let r = fma(-quarters, $half_pi[1], fma(-quarters, $half_pi[0], self));
                let square = r * r;
                let sin = fma(r * square, horner(square, &$sin), r);
                let cos = fma(square, horner(square, &$cos), 1.0);

                let is_odd = rounded.to_bits() << ($bits::BITS - 1) != 0;
                let (sin, cos) = if is_odd { (cos, -sin) } else { (sin, cos) };
                let half_turn = (rounded.to_bits() << ($bits::BITS - 2)) & SIGN;
                let turned = |x: Self| Self::from_bits(x.to_bits() ^ half_turn);
                [turned(sin), turned(cos)]
            }
        }
    )+};
}
box_muller! {
    f32, u32: log_single, HALF_PI_SINGLE, SIN_SINGLE, COS_SINGLE;
    f64, u64: log_double, HALF_PI_DOUBLE, SIN_DOUBLE, COS_DOUBLE;
}

//! Integer quotients for the vector unit, which has no integer division.

use crate::isa::LANES;

/// Reduces signed floor division to unsigned, given the divisor's sign as 0 or -1. The floor is
/// `(magnitude / abs(divisor)) ^ flip`, because `floor(-n / d)` is `!((n - 1) / d)`.
macro_rules! fold_signs {
    ($dividend:expr, $sign:expr) => {{
        let (sign, complemented) = ($sign, $dividend ^ $sign);
        let flip = if complemented < sign { -1 } else { 0 };
        (complemented.wrapping_sub(sign) ^ flip, flip)
    }};
}

/// An integer that divides as NumPy's do.
pub(super) trait FloorQuotient {
    /// The floor of `self / divisor`, wrapping, or 0 if the divisor is.
    fn floor_quotient(self, divisor: Self) -> Self;
}

// A quotient that is not an integer is at least `1 / divisor` from one, which is more than the
// rounding error of a float that holds the dividend with bits to spare.
macro_rules! through_floats {
    ($($($int:ident),+ => $float:ident;)+) => {$($(
        impl FloorQuotient for $int {
            #[inline(always)]
            fn floor_quotient(self, divisor: $int) -> $int {
                const INTO_LOW_BITS: $float = 1.5 / $float::EPSILON;
                let divisor = if divisor == 0 { $float::INFINITY } else { divisor.into() };
                (($float::from(self) / divisor).floor() + INTO_LOW_BITS).to_bits() as $int
            }
        }
    )+)+};
}
through_floats! {
    i8, u8, i16, u16 => f32;
    i32, u32 => f64;
}

impl FloorQuotient for u64 {
    #[inline(always)]
    fn floor_quotient(self, divisor: u64) -> u64 {
        self.checked_div(divisor).unwrap_or(0)
    }
}

impl FloorQuotient for i64 {
    #[inline(always)]
    fn floor_quotient(self, divisor: i64) -> i64 {
        let (magnitude, flip) = fold_signs!(self, divisor >> 63);
        let quotient = magnitude.cast_unsigned().checked_div(divisor.unsigned_abs());
        quotient.map_or(0, |quotient| quotient.cast_signed() ^ flip)
    }
}

/// A divisor of magnitude 2 or more, with the fixed-point reciprocal that replaces it. The methods
/// are Granlund and Montgomery's.
#[derive(Clone, Copy)]
pub(super) struct Multiplier<T> {
    pub divisor: T,
    reciprocal: T,
    shift: u32,
}

/// Division of a block by a [`Multiplier`].
pub(super) trait DivideBlock<T> {
    /// The floor of each quotient.
    fn floor_quotients(&self, dividends: &[T; LANES]) -> [T; LANES];
}

macro_rules! multipliers {
    ($($signed:ident, $unsigned:ident => $pair:ident;)+) => {$(
        impl Multiplier<$unsigned> {
            pub(super) fn new(divisor: $unsigned) -> Option<Self> {
                let shift = divisor.checked_sub(1)?.checked_ilog2()?;
                // The reciprocal has one bit more than the type. That leading one is left out.
                let excess = (2 << shift) - u128::from(divisor);
                let reciprocal = (excess << $unsigned::BITS) / u128::from(divisor) + 1;
                Some(Self { divisor, reciprocal: reciprocal as $unsigned, shift })
            }

            /// The high half of each product, shifted right. Neighbours share a lane of twice the
            /// width, which spares the shuffles of widening and narrowing.
            #[inline(always)]
            fn high_products(pair: $pair, factor: $unsigned, shift: u32) -> $pair {
                const LOW: $pair = $unsigned::MAX as $pair;
                let even = (pair & LOW) * $pair::from(factor);
                let odd = (pair >> $unsigned::BITS) * $pair::from(factor);
                (even >> $unsigned::BITS).wrapping_shr(shift) | (odd.wrapping_shr(shift) & !LOW)
            }
        }

        impl DivideBlock<$unsigned> for Multiplier<$unsigned> {
            #[inline(always)]
            fn floor_quotients(&self, dividends: &[$unsigned; LANES]) -> [$unsigned; LANES] {
                let mut pairs: [$pair; LANES / 2] = bytemuck::cast(*dividends);
                for pair in &mut pairs {
                    *pair = Self::high_products(*pair, self.reciprocal, 0);
                }
                let mut results: [$unsigned; LANES] = bytemuck::cast(pairs);
                for lane in 0..LANES {
                    let high = results[lane];
                    results[lane] = (high + ((dividends[lane] - high) >> 1)).wrapping_shr(self.shift);
                }
                results
            }
        }

        impl Multiplier<$signed> {
            pub(super) fn new(divisor: $signed) -> Option<Self> {
                let magnitude = u128::from(divisor.unsigned_abs());
                let shift = magnitude.checked_sub(1)?.checked_ilog2()?;
                let reciprocal = (1u128 << ($signed::BITS + shift)).div_ceil(magnitude);
                Some(Self { divisor, reciprocal: reciprocal as $signed, shift })
            }
        }

        impl DivideBlock<$signed> for Multiplier<$signed> {
            #[inline(always)]
            fn floor_quotients(&self, dividends: &[$signed; LANES]) -> [$signed; LANES] {
                let (mut magnitudes, mut flips) = ([0; LANES], [0 as $signed; LANES]);
                let sign = self.divisor >> ($signed::BITS - 1);
                for lane in 0..LANES {
                    (magnitudes[lane], flips[lane]) = fold_signs!(dividends[lane], sign);
                }
                let magnitudes: [$pair; LANES / 2] = bytemuck::cast(magnitudes);
                let mut pairs: [$pair; LANES / 2] = bytemuck::cast(flips);
                let (factor, shift) = (self.reciprocal as $unsigned, self.shift);
                for i in 0..LANES / 2 {
                    pairs[i] ^= Multiplier::<$unsigned>::high_products(magnitudes[i], factor, shift);
                }
                bytemuck::cast(pairs)
            }
        }
    )+};
}
multipliers! {
    i8, u8 => u16;
    i16, u16 => u32;
    i32, u32 => u64;
    i64, u64 => u128;
}

//! Integer quotients for the vector unit, which has no integer division.

/// Something that integers of type `T` can be divided by.
pub(super) trait Divisor<T>: Copy {
    /// The divisor as an integer.
    fn value(self) -> T;

    /// The floor of `dividend / self`, wrapping. Any value may come of a zero divisor.
    fn floor_quotient(self, dividend: T) -> T;
}

/// Reduces signed floor division to unsigned, given the divisor's sign as 0 or -1. The floor is
/// `(magnitude / abs(divisor)) ^ flip`, because `floor(-n / d)` is `!((n - 1) / d)`.
macro_rules! fold_signs {
    ($dividend:expr, $sign:expr) => {{
        let (sign, complemented) = ($sign, $dividend ^ $sign);
        let flip = if complemented < sign { -1 } else { 0 };
        (complemented.wrapping_sub(sign) ^ flip, flip)
    }};
}

// A quotient that is not an integer is at least `1 / divisor` from one, which is more than the
// rounding error of a float that holds the dividend with bits to spare.
macro_rules! through_floats {
    ($($($int:ident),+ => $float:ident;)+) => {$($(
        impl Divisor<$int> for $int {
            #[inline(always)]
            fn value(self) -> $int {
                self
            }

            #[inline(always)]
            fn floor_quotient(self, dividend: $int) -> $int {
                const INTO_LOW_BITS: $float = 1.5 / $float::EPSILON;
                (($float::from(dividend) / $float::from(self)).floor() + INTO_LOW_BITS).to_bits() as $int
            }
        }
    )+)+};
}
through_floats! {
    i8, u8, i16, u16 => f32;
    i32, u32 => f64;
}

impl Divisor<u64> for u64 {
    #[inline(always)]
    fn value(self) -> u64 {
        self
    }

    #[inline(always)]
    fn floor_quotient(self, dividend: u64) -> u64 {
        dividend.checked_div(self).unwrap_or(0)
    }
}

impl Divisor<i64> for i64 {
    #[inline(always)]
    fn value(self) -> i64 {
        self
    }

    #[inline(always)]
    fn floor_quotient(self, dividend: i64) -> i64 {
        let (magnitude, flip) = fold_signs!(dividend, self >> 63);
        self.unsigned_abs().floor_quotient(magnitude.cast_unsigned()).cast_signed() ^ flip
    }
}

/// A divisor of magnitude 2 or more, with the fixed-point reciprocal that replaces it. The methods
/// are Granlund and Montgomery's.
#[derive(Clone, Copy)]
pub(super) struct Multiplier<T> {
    divisor: T,
    reciprocal: T,
    shift: u32,
}

macro_rules! multipliers {
    ($($signed:ident, $unsigned:ident => $wide:ident;)+) => {$(
        impl Multiplier<$unsigned> {
            pub(super) fn new(divisor: $unsigned) -> Option<Self> {
                let shift = divisor.checked_sub(1)?.checked_ilog2()?;
                // The reciprocal has one bit more than the type. That leading one is left out.
                let excess = (2 << shift) - u128::from(divisor);
                let reciprocal = (excess << $unsigned::BITS) / u128::from(divisor) + 1;
                Some(Self { divisor, reciprocal: reciprocal as $unsigned, shift })
            }

            #[inline(always)]
            fn high_product(a: $unsigned, b: $unsigned) -> $unsigned {
                (($wide::from(a) * $wide::from(b)) >> $unsigned::BITS) as $unsigned
            }
        }

        impl Divisor<$unsigned> for Multiplier<$unsigned> {
            #[inline(always)]
            fn value(self) -> $unsigned {
                self.divisor
            }

            #[inline(always)]
            fn floor_quotient(self, dividend: $unsigned) -> $unsigned {
                let high = Self::high_product(dividend, self.reciprocal);
                (high + ((dividend - high) >> 1)).wrapping_shr(self.shift)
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

        impl Divisor<$signed> for Multiplier<$signed> {
            #[inline(always)]
            fn value(self) -> $signed {
                self.divisor
            }

            #[inline(always)]
            fn floor_quotient(self, dividend: $signed) -> $signed {
                let (magnitude, flip) = fold_signs!(dividend, self.divisor >> ($signed::BITS - 1));
                let (magnitude, reciprocal) = (magnitude as $unsigned, self.reciprocal as $unsigned);
                let high = Multiplier::<$unsigned>::high_product(magnitude, reciprocal);
                high.wrapping_shr(self.shift) as $signed ^ flip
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

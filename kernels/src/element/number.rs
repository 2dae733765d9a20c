//! The traits that generic functors are written against.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use num_traits::{PrimInt, WrappingAdd, WrappingMul, WrappingNeg, WrappingSub};

use super::Element;
use crate::isa::Truncate;

/// `f32` or `f64`, with their operators. The trait is sealed.
///
/// Generic code has `to_f64` from here. It is not in `Real`, which would put it in scope for `f32`
/// and `f64` themselves, where it would hide the method of num-traits.
pub trait Float:
    Element
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + sealed::Float
{
    /// The same value as `f64`.
    fn to_f64(self) -> f64;
}

/// The constants of a [`Float`]. Users name `ufunctor::Real`, which implies this trait.
pub trait Real: Float {
    /// Zero.
    const ZERO: Self = Self::FACTS.zero;
    /// One.
    const ONE: Self = Self::FACTS.one;
    /// Positive infinity.
    const INFINITY: Self = Self::FACTS.infinity;
    /// Not a number.
    const NAN: Self = Self::FACTS.nan;
    /// The largest finite value.
    const MAX: Self = Self::FACTS.max;
    /// The smallest positive normal value.
    const MIN_POSITIVE: Self = Self::FACTS.min_positive;
    /// The distance from one to the next larger value.
    const EPSILON: Self = Self::FACTS.epsilon;
    /// The significant bits: 24 or 53.
    const MANTISSA_DIGITS: u32 = Self::FACTS.mantissa_digits;

    /// The value nearest to `value`.
    #[inline(always)]
    fn lit(value: f64) -> Self {
        Self::nearest_to_f64(value)
    }
}

// As a supertrait of `ufunctor::Real`, this would make the names of the constants ambiguous.
impl<T: Float> Real for T {}

/// An integer of 8 to 64 bits. The trait is sealed.
pub trait Integer:
    Element + PrimInt + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg + sealed::Integer
{
    /// The unsigned type of the same width.
    type Unsigned: Integer;

    /// `x as Self` in a form that vectorises: it truncates and saturates, and NaN gives 0.
    fn from_real<T: Real>(x: T) -> Self;
}

mod sealed {
    pub struct Facts<T> {
        pub zero: T,
        pub one: T,
        pub infinity: T,
        pub nan: T,
        pub max: T,
        pub min_positive: T,
        pub epsilon: T,
        pub mantissa_digits: u32,
    }

    pub trait Float: Sized {
        const FACTS: Facts<Self>;

        fn nearest_to_f64(value: f64) -> Self;
    }

    pub trait Integer {
        fn low_bits_of_i128(value: i128) -> Self;
    }
}

macro_rules! reals {
    ($($type:ident)+) => {$(
        impl sealed::Float for $type {
            const FACTS: sealed::Facts<Self> = sealed::Facts {
                zero: 0.0,
                one: 1.0,
                infinity: $type::INFINITY,
                nan: $type::NAN,
                max: $type::MAX,
                min_positive: $type::MIN_POSITIVE,
                epsilon: $type::EPSILON,
                mantissa_digits: $type::MANTISSA_DIGITS,
            };

            #[inline(always)]
            fn nearest_to_f64(value: f64) -> Self {
                value as $type
            }
        }

        impl Float for $type {
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }
    )+};
}
reals!(f32 f64);

macro_rules! integers {
    ($($type:ident $Unsigned:ident),+) => {$(
        impl sealed::Integer for $type {
            #[inline(always)]
            fn low_bits_of_i128(value: i128) -> Self {
                value as $type
            }
        }

        impl Integer for $type {
            type Unsigned = $Unsigned;

            #[inline(always)]
            fn from_real<T: Real>(x: T) -> Self {
                if const { T::MANTISSA_DIGITS == f32::MANTISSA_DIGITS } {
                    (x.to_f64() as f32).truncate()
                } else {
                    x.to_f64().truncate()
                }
            }
        }
    )+};
}
integers!(i8 u8, i16 u16, i32 u32, i64 u64, u8 u8, u16 u16, u32 u32, u64 u64);

/// `value as T`.
#[inline(always)]
pub(crate) fn low_bits<T: Integer>(value: i128) -> T {
    T::low_bits_of_i128(value)
}

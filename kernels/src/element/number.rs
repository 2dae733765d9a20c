//! The traits that generic functors are written against.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use num_traits::{PrimInt, WrappingAdd, WrappingMul, WrappingNeg, WrappingSub};

use super::Element;
use crate::isa::Truncate;

/// `f32` or `f64`. Narrower floats reach a functor as `f32`, and its result is rounded back.
///
/// It has the operators and little else, because the standard library's `sin` and its kin would
/// turn a vector loop scalar. Use those of [`Math`](crate::math::Math). The trait is sealed.
///
/// ```
/// # use ufunctor_kernels::{element::Real, math::Math};
/// #[inline(always)]
/// fn gaussian<T: Real>(m: &Math, x: T) -> T {
///     m.exp(T::lit(-0.5) * x * x)
/// }
///
/// assert_eq!(gaussian(&Math::default(), 0.0_f32), 1.0);
/// ```
pub trait Real:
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
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The largest finite value.
    const MAX: Self;
    /// The smallest positive normal value.
    const MIN_POSITIVE: Self;
    /// The distance from one to the next larger value.
    const EPSILON: Self;
    /// The significant bits: 24 or 53.
    const MANTISSA_DIGITS: u32;

    /// The value nearest to `value`: how a generic functor writes a literal.
    fn lit(value: f64) -> Self;

    /// The same value as `f64`.
    fn to_f64(self) -> f64;
}

/// An integer of 8 to 64 bits. The trait is sealed.
pub trait Integer:
    Element + PrimInt + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg + sealed::Integer
{
    /// `x as Self` in a form that vectorises: it truncates and saturates, and NaN gives 0.
    fn from_real<T: Real>(x: T) -> Self;
}

mod sealed {
    pub trait Float {}
    pub trait Integer {}
}

macro_rules! reals {
    ($($type:ident)+) => {$(
        impl sealed::Float for $type {}
        impl Real for $type {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const INFINITY: Self = $type::INFINITY;
            const NAN: Self = $type::NAN;
            const MAX: Self = $type::MAX;
            const MIN_POSITIVE: Self = $type::MIN_POSITIVE;
            const EPSILON: Self = $type::EPSILON;
            const MANTISSA_DIGITS: u32 = $type::MANTISSA_DIGITS;

            #[inline(always)]
            fn lit(value: f64) -> Self {
                value as $type
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }
    )+};
}
reals!(f32 f64);

macro_rules! integers {
    ($($type:ident)+) => {$(
        impl sealed::Integer for $type {}
        impl Integer for $type {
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
integers!(i8 i16 i32 i64 u8 u16 u32 u64);

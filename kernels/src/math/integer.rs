//! SYCL's integer functions. Each is exact, and none can overflow.

use super::Math;
use crate::element::{Integer, low_bits};

#[inline(always)]
fn bits<T>() -> usize {
    8 * size_of::<T>()
}

#[inline(always)]
fn wide<T: Integer>(x: T) -> i128 {
    x.to_i128().unwrap_or(0)
}

impl Math {
    /// `|a - b|`, in the unsigned type that always holds it.
    #[inline(always)]
    pub fn abs_diff<T: Integer>(&self, a: T, b: T) -> T::Unsigned {
        low_bits(wide(a.max(b).wrapping_sub(&a.min(b))))
    }

    /// `a + b`, or the end of the type's range that it passes.
    #[inline(always)]
    pub fn add_sat<T: Integer>(&self, a: T, b: T) -> T {
        a.saturating_add(b)
    }

    /// `a - b`, or the end of the type's range that it passes.
    #[inline(always)]
    pub fn sub_sat<T: Integer>(&self, a: T, b: T) -> T {
        a.saturating_sub(b)
    }

    /// `a * b + c`, or the end of the type's range that it passes.
    #[inline(always)]
    pub fn mad_sat<T: Integer>(&self, a: T, b: T, c: T) -> T {
        macro_rules! computed_in {
            ($Wide:ty) => {{
                let (least, greatest) =
                    (wide(T::min_value()) as $Wide, wide(T::max_value()) as $Wide);
                let sum = wide(a) as $Wide * wide(b) as $Wide + wide(c) as $Wide;
                low_bits(sum.max(least).min(greatest) as i128)
            }};
        }
        match (bits::<T>(), T::min_value() < T::zero()) {
            (..=16, true) => computed_in!(i32),
            (..=16, false) => computed_in!(u32),
            (32, true) => computed_in!(i64),
            (32, false) => computed_in!(u64),
            (_, true) => computed_in!(i128),
            (_, false) => computed_in!(u128),
        }
    }

    /// `(a + b) >> 1`: the mean, rounded down.
    #[inline(always)]
    pub fn hadd<T: Integer>(&self, a: T, b: T) -> T {
        (a & b).wrapping_add(&((a ^ b) >> 1))
    }

    /// `(a + b + 1) >> 1`: the mean, rounded up.
    #[inline(always)]
    pub fn rhadd<T: Integer>(&self, a: T, b: T) -> T {
        (a | b).wrapping_sub(&((a ^ b) >> 1))
    }

    /// The number of zeros above the highest one, or the width for 0.
    #[inline(always)]
    pub fn clz<T: Integer>(&self, x: T) -> T {
        low_bits(x.leading_zeros().into())
    }

    /// The number of zeros below the lowest one, or the width for 0.
    #[inline(always)]
    pub fn ctz<T: Integer>(&self, x: T) -> T {
        low_bits(x.trailing_zeros().into())
    }

    /// The high half of `a * b`.
    #[inline(always)]
    pub fn mul_hi<T: Integer>(&self, a: T, b: T) -> T {
        low_bits(match bits::<T>() {
            ..=16 => ((wide(a) as i32).wrapping_mul(wide(b) as i32) >> bits::<T>()).into(),
            32 => ((wide(a) as i64).wrapping_mul(wide(b) as i64) >> 32).into(),
            _ => wide(a).wrapping_mul(wide(b)) >> 64,
        })
    }

    /// `mul_hi(a, b) + c`, which wraps.
    #[inline(always)]
    pub fn mad_hi<T: Integer>(&self, a: T, b: T, c: T) -> T {
        self.mul_hi(a, b).wrapping_add(&c)
    }

    /// The bits of `x` moved `count` places up, with those that leave coming in at the bottom.
    #[inline(always)]
    pub fn rotate<T: Integer>(&self, x: T, count: T) -> T {
        x.rotate_left(wide(count) as u32)
    }

    /// The bits of `high` above those of `low`, as the type `Wide`, which should be twice as wide.
    #[inline(always)]
    pub fn upsample<T: Integer, Wide: Integer>(&self, high: T, low: T::Unsigned) -> Wide {
        low_bits(wide(high) << bits::<T>() | wide(low))
    }
}

//! Cheap tests that a value needs no special care, in a form that combines well across lanes.
//!
//! They look at the top 32 bits only, so one vector tests eight values of either precision.

use std::ops::BitAnd;

use super::generic::is_single;
use crate::element::Real;

/// The outcome of a test, in the sign bit. Lanes of `bool` would have to be packed, or stay scalar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Screen(i32);

impl Screen {
    /// A test that passes.
    pub const PASS: Self = Self(-1);

    /// Passes if `|x|` is below `limit`, but perhaps not if it is very close.
    #[inline(always)]
    pub fn magnitude_below<T: Real>(x: T, limit: T) -> Self {
        Self((top_word(x) & i32::MAX) - top_word(limit))
    }

    /// Passes if `x` is positive, finite and not subnormal.
    #[inline(always)]
    pub fn positive_normal<T: Real>(x: T) -> Self {
        let above = (top_word(T::MIN_POSITIVE) - 1).wrapping_sub(top_word(x));
        Self(above & top_word(x).wrapping_sub(top_word(T::INFINITY)))
    }

    /// Passes if `word` is above zero.
    #[inline(always)]
    pub fn positive(word: i32) -> Self {
        Self(word.wrapping_neg())
    }

    #[inline(always)]
    pub fn passes(self) -> bool {
        self.0 < 0
    }
}

impl From<bool> for Screen {
    #[inline(always)]
    fn from(passes: bool) -> Self {
        Self(-i32::from(passes))
    }
}

impl BitAnd for Screen {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// The sign, the exponent and the leading bits of the fraction.
#[inline(always)]
pub(crate) fn top_word<T: Real>(x: T) -> i32 {
    let x = x.to_f64();
    if const { is_single::<T>() } {
        (x as f32).to_bits() as i32
    } else {
        (x.to_bits() >> 32) as i32
    }
}

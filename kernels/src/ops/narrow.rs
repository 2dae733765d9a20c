//! Arithmetic on 16-bit floats in one loop, which widens, computes and rounds in registers.

use super::arithmetic::{AddFunctor, DivideFunctor, MultiplyFunctor, SubtractFunctor};
use crate::element::{NarrowFloat, bf16, f16};
use crate::functor::{Functor, map_lanes};
use crate::isa::{LANES, half};
use crate::loops::FromParameters;
use crate::math::Math;

/// Runs one of the four operations on narrow floats by way of float32. That has more than twice
/// their digits, so rounding twice gives the correctly rounded result.
#[derive(Clone, Copy, Debug)]
pub struct Widened<F>(F);

/// `a + b` on 16-bit floats.
pub type NarrowAdd = Widened<AddFunctor>;
/// `a - b` on 16-bit floats.
pub type NarrowSubtract = Widened<SubtractFunctor>;
/// `a * b` on 16-bit floats.
pub type NarrowMultiply = Widened<MultiplyFunctor>;
/// `a / b` on 16-bit floats.
pub type NarrowDivide = Widened<DivideFunctor>;

impl<F: FromParameters> FromParameters for Widened<F> {
    fn from_parameters(values: &[f64]) -> Self {
        Self(F::from_parameters(values))
    }
}

impl<T: Blockwise, F: Functor<(f32, f32), Out = f32>> Functor<(T, T)> for Widened<F> {
    type Out = T;
    const SUPPORTS_VEC: bool = true;

    #[inline(always)]
    fn call(&self, m: &Math, (a, b): (T, T)) -> T {
        T::nearest(self.0.call(m, (a.widen(), b.widen())))
    }

    #[inline(always)]
    fn call_vec(&self, m: &Math, inputs: &([T; LANES], [T; LANES])) -> [T; LANES] {
        if let (Some(a), Some(b)) = (T::widen_block(m, &inputs.0), T::widen_block(m, &inputs.1))
            && let Some(results) = T::round_block(m, &self.0.call_vec(m, &(a, b)))
        {
            return results;
        }
        map_lanes(self, m, inputs)
    }
}

/// A narrow float that converts faster by the block, where the CPU allows.
pub trait Blockwise: NarrowFloat {
    /// The values as float32, in whichever order [`round_block`](Self::round_block) undoes.
    fn widen_block(m: &Math, narrow: &[Self; LANES]) -> Option<[f32; LANES]>;

    /// Rounds the results of arithmetic on widened blocks.
    fn round_block(m: &Math, wide: &[f32; LANES]) -> Option<[Self; LANES]>;
}

impl Blockwise for f16 {
    #[inline(always)]
    fn widen_block(m: &Math, narrow: &[f16; LANES]) -> Option<[f32; LANES]> {
        half::widen(m.cpu(), narrow)
    }

    #[inline(always)]
    fn round_block(m: &Math, wide: &[f32; LANES]) -> Option<[f16; LANES]> {
        half::round(m.cpu(), wide)
    }
}

const PAIRS: usize = LANES / 2;
const HIGH_HALF: u32 = 0xffff_0000;

// Even lanes go first and odd lanes second, which takes shifts and masks but no shuffles.
impl Blockwise for bf16 {
    #[inline(always)]
    fn widen_block(_: &Math, narrow: &[bf16; LANES]) -> Option<[f32; LANES]> {
        let pairs: [u32; PAIRS] = bytemuck::cast(*narrow);
        let mut wide = [0.0; LANES];
        for i in 0..PAIRS {
            wide[i] = f32::from_bits(pairs[i] << 16);
            wide[PAIRS + i] = f32::from_bits(pairs[i] & HIGH_HALF);
        }
        Some(wide)
    }

    #[inline(always)]
    fn round_block(_: &Math, wide: &[f32; LANES]) -> Option<[bf16; LANES]> {
        // A NaN here is an operand or the default one, so its low half is zero and cannot carry.
        let carried = |x: f32| x.to_bits().wrapping_add(0x7fff + ((x.to_bits() >> 16) & 1));
        let mut pairs = [0; PAIRS];
        for i in 0..PAIRS {
            pairs[i] = (carried(wide[i]) >> 16) | (carried(wide[PAIRS + i]) & HIGH_HALF);
        }
        Some(bytemuck::cast(pairs))
    }
}

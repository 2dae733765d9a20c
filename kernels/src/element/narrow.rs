//! Floats that are narrower than float32, and their branch-free conversions.

use half::{bf16, f16};

use super::Element;

/// A float that computes as float32 and is rounded afterwards.
#[doc(hidden)]
pub trait NarrowFloat: Element {
    /// The same value as float32.
    fn widen(self) -> f32;
    /// The nearest value, ties to even.
    fn nearest(wide: f32) -> Self;
}

/// Narrows `x` so that rounding the result to 22 bits or fewer equals rounding `x` itself: an
/// inexact result is whichever neighbour has an odd last bit.
#[inline(always)]
pub fn round_to_odd(x: f64) -> f32 {
    let nearest = x as f32;
    let (kept, exact) = (f64::from(nearest).abs(), x.abs());
    let towards_zero = nearest.to_bits() - u32::from(kept > exact);
    f32::from_bits(towards_zero | u32::from(kept > exact) | u32::from(kept < exact))
}

/// The layout of a float whose exponent is narrower than float32's.
pub(super) struct Format {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
    /// The first magnitude code past the finite ones: infinity, or NaN in a format without it.
    pub overflow: u32,
    pub nan: u32,
}

impl Format {
    #[inline(always)]
    const fn sign_shift(&self) -> u32 {
        31 - self.exponent_bits - self.fraction_bits
    }

    /// What turns this format's exponent field into float32's, in float32's position.
    #[inline(always)]
    const fn rebias(&self) -> u32 {
        (128 - (1 << (self.exponent_bits - 1))) << 23
    }

    #[inline(always)]
    pub const fn widen(&self, code: u32) -> f32 {
        let sign = (code << self.sign_shift()) & (1 << 31);
        let magnitude = code & (u32::MAX >> (self.sign_shift() + 1));
        let normal = (magnitude << (23 - self.fraction_bits)) + self.rebias();
        let least_normal = f32::from_bits(self.rebias() + (1 << 23));
        let subnormal = (f32::from_bits(normal + (1 << 23)) - least_normal).to_bits();
        let finite = if magnitude >> self.fraction_bits == 0 { subnormal } else { normal };
        let is_infinite = magnitude == self.overflow && self.overflow != self.nan;
        let special = if is_infinite { f32::INFINITY } else { f32::NAN }.to_bits();
        f32::from_bits(sign | if magnitude >= self.overflow { special } else { finite })
    }

    #[inline(always)]
    pub const fn nearest(&self, x: f32) -> u32 {
        let dropped = 23 - self.fraction_bits;
        let magnitude = x.abs().to_bits();
        let bump = (1 << (dropped - 1)) - 1 + ((magnitude >> dropped) & 1);
        let normal = (magnitude + bump).wrapping_sub(self.rebias()) >> dropped;
        let normal = if normal > self.overflow { self.overflow } else { normal };
        // Adding a float whose last place is the least subnormal lets the adder do the rounding.
        let aligner = self.rebias() + ((1 + dropped) << 23);
        let subnormal = (x.abs() + f32::from_bits(aligner)).to_bits().wrapping_sub(aligner);
        let code = if magnitude < self.rebias() + (1 << 23) { subnormal } else { normal };
        ((x.to_bits() & (1 << 31)) >> self.sign_shift()) | if x.is_nan() { self.nan } else { code }
    }
}

const FLOAT16: Format =
    Format { exponent_bits: 5, fraction_bits: 10, overflow: 0x7c00, nan: 0x7e00 };

impl NarrowFloat for f16 {
    #[inline(always)]
    fn widen(self) -> f32 {
        FLOAT16.widen(self.to_bits().into())
    }

    #[inline(always)]
    fn nearest(wide: f32) -> Self {
        f16::from_bits(FLOAT16.nearest(wide) as u16)
    }
}

impl NarrowFloat for bf16 {
    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    #[inline(always)]
    fn nearest(wide: f32) -> Self {
        let bits = wide.to_bits();
        let rounded = bits.wrapping_add(0x7fff + ((bits >> 16) & 1));
        bf16::from_bits((if wide.is_nan() { 0x7fc0_0000 } else { rounded } >> 16) as u16)
    }
}

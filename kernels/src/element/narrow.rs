//! Floats of 16 and 8 bits, and their branch-free conversions.

use std::cmp::Ordering;
use std::fmt;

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
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The first magnitude code past the finite ones: infinity, or NaN in a format without it.
    overflow: u32,
    nan: u32,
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
    const fn widen(&self, code: u32) -> f32 {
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
    const fn nearest(&self, x: f32) -> u32 {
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

macro_rules! float8 {
    ($(#[$doc:meta])* $name:ident = $format:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        pub struct $name(u8);

        impl $name {
            const FORMAT: Format = $format;

            /// The value with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// The bits of the value.
            #[inline(always)]
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// The nearest value, ties to even.
            #[inline(always)]
            pub const fn from_f32(value: f32) -> Self {
                Self(Self::FORMAT.nearest(value) as u8)
            }

            /// The same value as `f32`.
            #[inline(always)]
            pub const fn to_f32(self) -> f32 {
                Self::FORMAT.widen(self.0 as u32)
            }
        }

        impl NarrowFloat for $name {
            #[inline(always)]
            fn widen(self) -> f32 {
                self.to_f32()
            }

            #[inline(always)]
            fn nearest(wide: f32) -> Self {
                Self::from_f32(wide)
            }
        }

        impl From<$name> for f32 {
            fn from(value: $name) -> f32 {
                value.to_f32()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }
    };
}

float8! {
    /// A `float8_e4m3fn`. Its largest value is 448, and it has no infinity: overflow gives NaN.
    F8E4M3 = Format { exponent_bits: 4, fraction_bits: 3, overflow: 0x7f, nan: 0x7f }
}
float8! {
    /// A `float8_e5m2`. Its largest finite value is 57344.
    F8E5M2 = Format { exponent_bits: 5, fraction_bits: 2, overflow: 0x7c, nan: 0x7e }
}

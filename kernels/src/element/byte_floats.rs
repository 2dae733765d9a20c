//! The floats that fit in a byte.

use std::cmp::Ordering;
use std::fmt;

use super::narrow::{Format, NarrowFloat};

/// A format without infinities or NaN, in the low bits of a byte.
struct Saturating {
    layout: Format,
    largest: f32,
}

impl Saturating {
    const fn new(exponent_bits: u32, fraction_bits: u32) -> Self {
        let codes = 1 << (exponent_bits + fraction_bits);
        let layout = Format { exponent_bits, fraction_bits, overflow: codes, nan: codes };
        Self { largest: layout.widen(codes - 1), layout }
    }

    #[inline(always)]
    const fn widen(&self, code: u32) -> f32 {
        self.layout.widen(code)
    }

    /// A NaN's sign may vary, so each gives what ml_dtypes gives for a positive one.
    #[inline(always)]
    const fn nearest(&self, x: f32) -> u32 {
        let within = if x.abs() < self.largest { x.abs() } else { self.largest };
        self.layout.nearest(if x.is_nan() { -0.0 } else { within.copysign(x) })
    }
}

/// A format whose eight bits are all magnitude.
struct Unsigned(Format);

impl Unsigned {
    #[inline(always)]
    const fn widen(&self, code: u32) -> f32 {
        self.0.widen(code)
    }

    #[inline(always)]
    const fn nearest(&self, x: f32) -> u32 {
        if x < 0.0 { self.0.nan } else { self.0.nearest(x.abs()) }
    }
}

/// The format that is only float32's exponent field.
struct PowerOfTwo;

impl PowerOfTwo {
    const NAN: u32 = 0xff;
    /// The bits of its least value, which is subnormal in float32.
    const LEAST: u32 = 1 << 22;

    #[inline(always)]
    const fn widen(&self, code: u32) -> f32 {
        let bits = if code == 0 { Self::LEAST } else { code << 23 };
        if code == Self::NAN { f32::NAN } else { f32::from_bits(bits) }
    }

    /// Ties go up, which is to the even multiple of the lower power.
    #[inline(always)]
    const fn nearest(&self, x: f32) -> u32 {
        let bits = x.to_bits();
        let code = if bits < Self::LEAST * 3 / 2 { 0 } else { bits.wrapping_add(1 << 22) >> 23 };
        if bits == 0 || bits >= f32::INFINITY.to_bits() { Self::NAN } else { code }
    }
}

macro_rules! byte_float {
    ($(#[$doc:meta])* $name:ident: $Format:ty = $format:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        pub struct $name(u8);

        impl $name {
            const FORMAT: $Format = $format;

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

byte_float! {
    /// A `float8_e4m3fn`. Its largest value is 448, and it has no infinity: overflow gives NaN.
    F8E4M3: Format = Format { exponent_bits: 4, fraction_bits: 3, overflow: 0x7f, nan: 0x7f }
}
byte_float! {
    /// A `float8_e5m2`. Its largest finite value is 57344.
    F8E5M2: Format = Format { exponent_bits: 5, fraction_bits: 2, overflow: 0x7c, nan: 0x7e }
}
byte_float! {
    /// A `float8_e8m0fnu`: a power of two from 2^-127 to 2^127, as a scale. Zero, a negative number and
    /// overflow give NaN.
    F8E8M0: PowerOfTwo = PowerOfTwo
}
byte_float! {
    /// A `float8_e5m3fnu`, which has no sign. Its largest value is 114688. A negative number and overflow
    /// give NaN.
    F8E5M3: Unsigned = Unsigned(Format { exponent_bits: 5, fraction_bits: 3, overflow: 0xff, nan: 0xff })
}
byte_float! {
    /// A `float6_e2m3fn` in the low bits of a byte. It saturates at ±7.5, and NaN gives -0.
    F6E2M3: Saturating = Saturating::new(2, 3)
}
byte_float! {
    /// A `float6_e3m2fn` in the low bits of a byte. It saturates at ±28, and NaN gives -0.
    F6E3M2: Saturating = Saturating::new(3, 2)
}
byte_float! {
    /// A `float4_e2m1fn` in the low bits of a byte. It saturates at ±6, and NaN gives -0.
    F4E2M1: Saturating = Saturating::new(2, 1)
}

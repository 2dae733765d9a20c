//! The ranges of the types: NumPy's `finfo` and `iinfo`.

use super::{DType, Kind, kind_of};

/// The range and precision of a floating-point type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatInfo {
    /// The width in bits.
    pub bits: u32,
    /// The significant bits, counting the implicit one.
    pub mantissa_digits: u32,
    /// The distance from one to the next larger value.
    pub eps: f64,
    /// The largest finite value.
    pub max: f64,
    /// The least finite value.
    pub min: f64,
    /// The smallest positive normal value.
    pub smallest_normal: f64,
    /// The smallest positive value.
    pub smallest_subnormal: f64,
}

/// The range of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntInfo {
    /// The width in bits.
    pub bits: u32,
    /// The smallest value.
    pub min: i128,
    /// The largest value.
    pub max: i128,
}

impl DType {
    /// The range and precision of a float type, or of a complex float's components.
    pub const fn finfo(self) -> Option<FloatInfo> {
        let (mantissa_digits, max, smallest_normal) = match self.component() {
            DType::Float8E4M3 => (4, 448.0, 1.0 / 64.0),
            DType::Float8E5M2 => (3, 57344.0, 1.0 / 16384.0),
            DType::Float16 => (11, 65504.0, 1.0 / 16384.0),
            DType::BFloat16 => (8, f32::from_bits(0x7f7f_0000) as f64, f32::MIN_POSITIVE as f64),
            DType::Float32 => (24, f32::MAX as f64, f32::MIN_POSITIVE as f64),
            DType::Float64 => (53, f64::MAX, f64::MIN_POSITIVE),
            DType::Float8E8M0 => (1, (1_u128 << 127) as f64, f32::MIN_POSITIVE as f64 / 2.0),
            DType::Float6E2M3 => (4, 7.5, 1.0),
            DType::Float6E3M2 => (3, 28.0, 0.25),
            DType::Float4E2M1 => (2, 6.0, 1.0),
            DType::Float8E5M3 => (4, 114688.0, 1.0 / 16384.0),
            _ => return None,
        };
        let eps = 2.0 / (1u64 << mantissa_digits) as f64;
        Some(FloatInfo {
            bits: match self {
                DType::Float6E2M3 | DType::Float6E3M2 => 6,
                _ => self.component().bits(),
            },
            mantissa_digits,
            eps,
            max,
            min: match self {
                DType::Float8E8M0 => smallest_normal,
                DType::Float8E5M3 => 0.0,
                _ => -max,
            },
            smallest_normal,
            // Multiplying would give 0 for float64, in a thread that flushes subnormals.
            smallest_subnormal: if smallest_normal == f64::MIN_POSITIVE {
                f64::from_bits(1)
            } else {
                smallest_normal * eps
            },
        })
    }

    /// The range of an integer type, or of a complex integer's components.
    pub fn iinfo(self) -> Option<IntInfo> {
        let bits = self.component().bits();
        let min = match kind_of(self) {
            Kind::Signed => -1 << (bits - 1),
            Kind::Unsigned => 0,
            Kind::Bool | Kind::Float => return None,
        };
        Some(IntInfo { bits, min, max: min + (1 << bits) - 1 })
    }
}

//! Single values: weak scalars, and constants of a known type.

use std::fmt;

use super::{
    Complex, DType, F4E2M1, F6E2M3, F6E3M2, F8E4M3, F8E5M2, F8E5M3, F8E8M0, I4, Kind, NarrowFloat,
    U4, bf16, f16, kind_of, round_to_odd,
};
use crate::bail;
use crate::error::Result;

/// A number with a kind but no width, like Python's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// True or false.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// An integer past `i128`, as the nearest float.
    HugeInt(f64),
    /// A real number.
    Float(f64),
    /// A complex number.
    Complex(Complex<f64>),
}

impl Scalar {
    /// The nearest `f64` to the value, or to its real part.
    pub fn to_f64(self) -> f64 {
        match self {
            Scalar::Bool(value) => value.into(),
            Scalar::Int(value) => value as f64,
            Scalar::HugeInt(value) | Scalar::Float(value) => value,
            Scalar::Complex(value) => value.re,
        }
    }

    /// Whether this is an integer outside the range of the integer type `dtype`.
    pub fn overflows(self, dtype: DType) -> bool {
        dtype.iinfo().is_some_and(|range| match self {
            Scalar::Int(value) => !(range.min..=range.max).contains(&value),
            other => matches!(other, Scalar::HugeInt(_)),
        })
    }

    /// The nearest end of `dtype`'s range if the value [overflows](Self::overflows), or else itself.
    pub fn saturated(self, dtype: DType) -> Scalar {
        match dtype.iinfo().filter(|_| self.overflows(dtype)) {
            Some(range) => Scalar::Int(if self.to_f64() < 0.0 { range.min } else { range.max }),
            None => self,
        }
    }

    /// The value, [saturated](Self::saturated) if it is a bound that every value of `dtype` meets.
    /// One that none meets stays out of range, to be refused.
    pub fn as_bound(self, dtype: DType, is_upper: bool) -> Scalar {
        if is_upper == (self.to_f64() > 0.0) { self.saturated(dtype) } else { self }
    }

    /// Whether this is a number other than zero that `dtype`, a float of one byte, rounds to 0 or NaN.
    #[inline]
    pub fn is_lost_in(self, dtype: DType) -> bool {
        let is_number = |value: f64| value.abs() > 0.0;
        dtype.is_float()
            && dtype.size() == 1
            && is_number(self.to_f64())
            && !is_number(decode(encode(self, dtype), dtype).to_f64())
    }

    /// The value rounded to float32 so that a second rounding is harmless.
    fn to_odd_f32(self) -> f32 {
        let Scalar::Int(value) = self else { return round_to_odd(self.to_f64()) };
        let magnitude = value.unsigned_abs();
        let dropped = (128 - 53u32).saturating_sub(magnitude.leading_zeros());
        let sticky = u128::from(magnitude.trailing_zeros() < dropped);
        round_to_odd((((magnitude >> dropped | sticky) << dropped) as f64).copysign(value as f64))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Scalar::Int(value) => write!(f, "{value}"),
            Scalar::HugeInt(value) | Scalar::Float(value) => write!(f, "{value:?}"),
            Scalar::Complex(value) => write!(f, "({:?}{:+?}j)", value.re, value.im),
        }
    }
}

macro_rules! scalar_from {
    ($($($type:ty),+ => |$value:ident| $scalar:expr;)+) => {$($(
        impl From<$type> for Scalar {
            #[inline]
            fn from($value: $type) -> Scalar {
                $scalar
            }
        }
    )+)+};
}

scalar_from! {
    bool => |value| Scalar::Bool(value);
    i8, i16, i32, i64, u8, u16, u32, u64 => |value| Scalar::Int(value.into());
    isize, usize => |value| Scalar::Int(value as i128);
    I4, U4 => |value| Scalar::Int(value.get().into());
    f32 => |value| Scalar::Float(widen(value));
    f64 => |value| Scalar::Float(value);
    f16, bf16, F8E4M3, F8E5M2, F8E8M0, F6E2M3, F6E3M2, F4E2M1, F8E5M3 => |value| Scalar::Float(widen(value.widen()));
    Complex<f32> => |z| Scalar::Complex(Complex::new(widen(z.re), widen(z.im)));
    Complex<f64> => |z| Scalar::Complex(z);
}

/// The same value, even in a caller's thread that takes subnormals for zero.
#[inline]
fn widen(value: f32) -> f64 {
    const LEAST: f64 = f32::from_bits(1) as f64;
    let (magnitude, is_negative) = (value.to_bits() << 1 >> 1, value.is_sign_negative());
    if magnitude >= f32::MIN_POSITIVE.to_bits() {
        return value.into();
    }
    f64::from(magnitude) * if is_negative { -LEAST } else { LEAST }
}

/// One element of a known type, as the bytes that it has in an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    dtype: DType,
    bytes: [u8; 16],
}

impl Constant {
    /// Converts `scalar` as a cast would, except that an integer which does not fit is an error.
    pub fn new(scalar: Scalar, dtype: DType) -> Result<Self> {
        if scalar.overflows(dtype) {
            bail!(Value, "the integer {scalar} is out of bounds for {dtype}");
        }
        let (real, imaginary) = match scalar {
            Scalar::Complex(z) if dtype == DType::Bool => (Scalar::Bool(z != 0.0.into()), 0.0),
            Scalar::Complex(_) if !dtype.is_complex() => {
                bail!(Type, "cannot convert the complex number {scalar} to {dtype}; use `real`")
            }
            Scalar::Complex(z) => (Scalar::Float(z.re), z.im),
            real => (real, 0.0),
        };
        let component = dtype.component();
        let mut bits = u128::from(encode(real, component));
        if dtype.is_complex() {
            bits |=
                u128::from(encode(Scalar::Float(imaginary), component)) << (8 * component.size());
        }
        Ok(Self { dtype, bytes: bits.to_le_bytes() })
    }

    /// Converts a literal to the type of the arrays beside it. Unlike [`new`](Self::new), this
    /// refuses one that the type would [lose](Scalar::is_lost_in).
    #[inline]
    pub fn of_literal(scalar: Scalar, dtype: DType) -> Result<Self> {
        let constant = Self::new(scalar, dtype)?;
        if scalar.is_lost_in(dtype) {
            bail!(
                Value,
                "the literal {scalar} would become {} in {dtype}; cast the array first, as in \
                 `astype(q, float32)`",
                if constant.to_scalar().to_f64() == 0.0 { "0" } else { "NaN" }
            );
        }
        Ok(constant)
    }

    /// The element that `bytes`, of length `dtype.size()`, hold. A bool is true unless it is 0.
    pub fn from_bytes(dtype: DType, element: &[u8]) -> Self {
        let mut bytes = [0; 16];
        bytes[..dtype.size()].copy_from_slice(element);
        if dtype == DType::Bool {
            bytes[0] = bytes[0].min(1);
        }
        Self { dtype, bytes }
    }

    /// The type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The bytes of the element.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.dtype.size()]
    }

    /// The exact real and imaginary parts. The second is zero for a real type.
    pub fn parts(&self) -> (Scalar, Scalar) {
        let component = self.dtype.component();
        let (bits, width) = (u128::from_le_bytes(self.bytes), 8 * component.size());
        (decode(bits as u64, component), decode((bits >> width) as u64, component))
    }

    /// The value, which is exact unless it is a complex integer of more than 53 bits.
    pub fn to_scalar(&self) -> Scalar {
        match self.parts() {
            (re, im) if self.dtype.is_complex() => {
                Scalar::Complex(Complex::new(re.to_f64(), im.to_f64()))
            }
            (real, _) => real,
        }
    }
}

const _: () = assert!(cfg!(target_endian = "little"), "ufunctor needs a little-endian target");

/// The bits of the real `scalar` in the real type `dtype`.
fn encode(scalar: Scalar, dtype: DType) -> u64 {
    if let Some(range) = dtype.iinfo() {
        let value = if let Scalar::Int(value) = scalar { value } else { scalar.to_f64() as i128 };
        return value.clamp(range.min, range.max) as u64 & (u64::MAX >> (64 - 8 * dtype.size()));
    }
    match (dtype, scalar) {
        (DType::Bool, _) => (scalar.to_f64() != 0.0).into(),
        (DType::Float8E4M3, _) => F8E4M3::nearest(scalar.to_odd_f32()).to_bits().into(),
        (DType::Float8E5M2, _) => F8E5M2::nearest(scalar.to_odd_f32()).to_bits().into(),
        (DType::Float8E8M0, _) => F8E8M0::nearest(scalar.to_odd_f32()).to_bits().into(),
        (DType::Float6E2M3, _) => F6E2M3::nearest(scalar.to_odd_f32()).to_bits().into(),
        (DType::Float6E3M2, _) => F6E3M2::nearest(scalar.to_odd_f32()).to_bits().into(),
        (DType::Float4E2M1, _) => F4E2M1::nearest(scalar.to_odd_f32()).to_bits().into(),
        (DType::Float8E5M3, _) => F8E5M3::nearest(scalar.to_odd_f32()).to_bits().into(),
        (DType::Float16, _) => f16::nearest(scalar.to_odd_f32()).to_bits().into(),
        (DType::BFloat16, _) => bf16::nearest(scalar.to_odd_f32()).to_bits().into(),
        (DType::Float32, Scalar::Int(value)) => (value as f32).to_bits().into(),
        (DType::Float32, _) => (scalar.to_f64() as f32).to_bits().into(),
        _ => scalar.to_f64().to_bits(),
    }
}

/// The value of the real type `dtype` in the low bits of `bits`.
fn decode(bits: u64, dtype: DType) -> Scalar {
    let unused = 64 - 8 * dtype.size();
    match (kind_of(dtype), dtype) {
        (Kind::Bool, _) => (bits as u8 != 0).into(),
        (Kind::Signed, _) => ((bits << unused) as i64 >> unused).into(),
        (Kind::Unsigned, _) => (bits << unused >> unused).into(),
        (_, DType::Float8E4M3) => F8E4M3::from_bits(bits as u8).into(),
        (_, DType::Float8E5M2) => F8E5M2::from_bits(bits as u8).into(),
        (_, DType::Float8E8M0) => F8E8M0::from_bits(bits as u8).into(),
        (_, DType::Float6E2M3) => F6E2M3::from_bits(bits as u8).into(),
        (_, DType::Float6E3M2) => F6E3M2::from_bits(bits as u8).into(),
        (_, DType::Float4E2M1) => F4E2M1::from_bits(bits as u8).into(),
        (_, DType::Float8E5M3) => F8E5M3::from_bits(bits as u8).into(),
        (_, DType::Float16) => f16::from_bits(bits as u16).into(),
        (_, DType::BFloat16) => bf16::from_bits(bits as u16).into(),
        (_, DType::Float32) => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits).into(),
    }
}

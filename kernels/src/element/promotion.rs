//! Which type a set of operands computes in, and which casts keep every value.

use super::{DType, Kind, Scalar, complex_of, counted_as, kind_of};
use crate::bail;
use crate::error::Result;

/// What promotion knows of an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperandType {
    /// An array of this type.
    Strong(DType),
    /// A literal or Rust scalar, which takes the type of the arrays beside it where it can.
    Weak(Scalar),
}

/// Whether a device has float64. Without it, promotion and defaults stop at float32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fp64(pub bool);

impl Fp64 {
    /// The float type of literals and of results that no narrower type holds.
    pub fn widest_float(self) -> DType {
        if self.0 { DType::Float64 } else { DType::Float32 }
    }

    /// Refuses a type that the device lacks.
    #[inline]
    pub fn check(self, dtype: DType) -> Result<DType> {
        if !self.0 && dtype.component() == DType::Float64 {
            bail!(Device, "{dtype} needs the fp64 aspect, which this device lacks");
        }
        Ok(dtype)
    }
}

/// How much a cast may change, from least to most. The names are NumPy's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Casting {
    /// The types must be the same.
    No,
    /// Every value must be kept, except that float64 counts as holding all integers.
    Safe,
    /// Safe, or to the same or a higher kind: bool, unsigned, signed, float. Complex stays complex.
    SameKind,
    /// Any cast that exists: all but those from complex to real numbers.
    Unsafe,
}

impl DType {
    /// Whether `casting` allows a cast from this type to `to`.
    pub fn can_cast(self, to: DType, casting: Casting) -> bool {
        let keeps_imaginary = to.is_complex() || !self.is_complex();
        match casting {
            Casting::No => self == to,
            Casting::Safe => keeps_imaginary && holds(to.component(), self.component()),
            Casting::SameKind => keeps_imaginary && kind_of(self) <= kind_of(to),
            Casting::Unsafe => keeps_imaginary || to == DType::Bool,
        }
    }
}

/// Whether every value of the real type `narrow` is one of the real type `wide`.
fn holds(wide: DType, narrow: DType) -> bool {
    if wide == narrow || wide == DType::Float64 {
        return true;
    } else if narrow == DType::Bool {
        return wide != DType::Float8E8M0;
    }
    match (wide.iinfo(), wide.finfo(), narrow.iinfo(), narrow.finfo()) {
        (Some(wide), _, Some(narrow), _) => wide.min <= narrow.min && narrow.max <= wide.max,
        (_, Some(wide), Some(narrow), _) => {
            narrow.max.max(-narrow.min) <= 1 << wide.mantissa_digits
                && wide.min <= narrow.min as f64
                && wide.max >= narrow.max as f64
        }
        (_, Some(wide), _, Some(narrow)) => {
            wide.mantissa_digits >= narrow.mantissa_digits
                && wide.min <= narrow.min
                && wide.max >= narrow.max
                && wide.smallest_subnormal <= narrow.smallest_subnormal
        }
        _ => false,
    }
}

/// The first real type that holds the components of all of `types` and that `accept` agrees to.
pub fn first_holding(
    types: impl Iterator<Item = DType> + Clone,
    fp64: Fp64,
    mut accept: impl FnMut(DType) -> bool,
) -> Option<DType> {
    let (widest, types) = (fp64.widest_float(), types.map(counted_as));
    let first = types.clone().map(|dtype| dtype.component() as usize).max().unwrap_or(0);
    let candidates = &DType::ALL[first.min(widest as usize)..=widest as usize];
    candidates.iter().copied().find(|&candidate| {
        let held = |dtype: DType| holds(candidate, dtype.component());
        (candidate == widest || types.clone().all(held)) && accept(candidate)
    })
}

/// The types of the arrays among `operands`.
pub fn strong_types(operands: &[OperandType]) -> impl Iterator<Item = DType> + Clone {
    operands.iter().filter_map(|operand| match operand {
        OperandType::Strong(dtype) => Some(*dtype),
        OperandType::Weak(_) => None,
    })
}

/// The common type of `operands`, taken all at once.
pub fn promote(operands: &[OperandType], fp64: Fp64) -> DType {
    let strong = strong_types(operands);
    let real = first_holding(strong.clone(), fp64, |_| true).unwrap_or(fp64.widest_float());
    let common = if strong.clone().any(DType::is_complex) { complex_of(real) } else { real };
    operands.iter().fold(common, |common, operand| match operand {
        OperandType::Weak(scalar) => with_weak(common, *scalar, fp64),
        OperandType::Strong(_) => common,
    })
}

/// The type that `scalar` has by itself.
pub fn default_type(scalar: Scalar, fp64: Fp64) -> DType {
    match scalar {
        Scalar::Int(value) if value > i64::MAX.into() => DType::Uint64,
        _ => with_weak(DType::Bool, scalar, fp64),
    }
}

fn with_weak(strong: DType, scalar: Scalar, fp64: Fp64) -> DType {
    let is_floating = kind_of(strong) == Kind::Float;
    let widest = fp64.widest_float();
    match scalar {
        Scalar::Int(_) | Scalar::HugeInt(_) if strong == DType::Bool => DType::Int64,
        Scalar::Bool(_) | Scalar::Int(_) | Scalar::HugeInt(_) => strong,
        Scalar::Float(_) if is_floating => strong,
        Scalar::Float(_) if !strong.is_complex() => widest,
        Scalar::Complex(_) if is_floating && strong.is_complex() => strong,
        Scalar::Complex(_) if is_floating && strong != DType::Float64 => DType::Complex64,
        Scalar::Float(_) | Scalar::Complex(_) => complex_of(widest),
    }
}

/// The type whose loops compute on `dtype`. Results are cast back, which rounds or wraps them.
pub fn compute_type(dtype: DType) -> DType {
    use DType::*;
    match dtype {
        Int4 => Int8,
        Uint4 => Uint8,
        Float8E4M3 | Float8E5M2 | Float16 | BFloat16 => Float32,
        Complex32 | BComplex32 => Complex64,
        ComplexInt4 | ComplexUint4 | ComplexInt8 | ComplexUint8 | ComplexInt16 | ComplexUint16 => {
            ComplexInt32
        }
        ComplexUint32 => ComplexInt64,
        other => counted_as(other),
    }
}

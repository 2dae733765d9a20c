//! Run-time type tags and their names.

use std::fmt;
use std::str::FromStr;

use crate::error;
use crate::error::{Error, Result, suggestion};

/// The family of a type, or of a complex type's component. Later families rank higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// True or false.
    Bool,
    /// Unsigned integers.
    Unsigned,
    /// Signed integers.
    Signed,
    /// Floating point.
    Float,
}

struct Row {
    name: &'static str,
    rust_name: &'static str,
    cuda: Option<(i32, &'static str)>,
    component: DType,
    kind: Kind,
    component_bits: u8,
}

macro_rules! dtypes {
    ($($variant:ident $name:literal $rust:literal $cuda:expr, $component:ident $kind:ident $bits:literal;)+) => {
        /// The run-time tag of an element type: one for each of CUDA's `cudaDataType`s, and bool.
        ///
        /// It parses from its own name (`bfloat16`), CUDA's (`CUDA_R_16BF`) or Rust's (`bf16`).
        ///
        /// ```
        /// # use ufunctor_kernels::{element::{DType, Element}, error::Error};
        /// let dtype: DType = "CUDA_R_32F".parse()?;
        /// assert_eq!((dtype, dtype.size(), dtype.name()), (f32::DTYPE, 4, "float32"));
        /// # Ok::<(), Error>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", $name, "`, whose elements are `", $rust, "`.")] $variant,)+
        }

        impl DType {
            /// Every type: the real ones in the order of promotion, the complex ones, and then the formats
            /// that are only for storage.
            pub const ALL: &'static [DType] = &[$(DType::$variant),+];
        }

        const ROWS: &[Row] = &[$(Row {
            name: $name,
            rust_name: $rust,
            cuda: $cuda,
            component: DType::$component,
            kind: Kind::$kind,
            component_bits: $bits,
        }),+];
    };
}

dtypes! {
    Bool "bool" "bool" None, Bool Bool 8;
    Int4 "int4" "I4" Some((16, "CUDA_R_4I")), Int4 Signed 4;
    Uint4 "uint4" "U4" Some((18, "CUDA_R_4U")), Uint4 Unsigned 4;
    Int8 "int8" "i8" Some((3, "CUDA_R_8I")), Int8 Signed 8;
    Uint8 "uint8" "u8" Some((8, "CUDA_R_8U")), Uint8 Unsigned 8;
    Int16 "int16" "i16" Some((20, "CUDA_R_16I")), Int16 Signed 16;
    Uint16 "uint16" "u16" Some((22, "CUDA_R_16U")), Uint16 Unsigned 16;
    Int32 "int32" "i32" Some((10, "CUDA_R_32I")), Int32 Signed 32;
    Uint32 "uint32" "u32" Some((12, "CUDA_R_32U")), Uint32 Unsigned 32;
    Int64 "int64" "i64" Some((24, "CUDA_R_64I")), Int64 Signed 64;
    Uint64 "uint64" "u64" Some((26, "CUDA_R_64U")), Uint64 Unsigned 64;
    Float8E4M3 "float8_e4m3fn" "F8E4M3" Some((28, "CUDA_R_8F_E4M3")), Float8E4M3 Float 8;
    Float8E5M2 "float8_e5m2" "F8E5M2" Some((29, "CUDA_R_8F_E5M2")), Float8E5M2 Float 8;
    Float16 "float16" "f16" Some((2, "CUDA_R_16F")), Float16 Float 16;
    BFloat16 "bfloat16" "bf16" Some((14, "CUDA_R_16BF")), BFloat16 Float 16;
    Float32 "float32" "f32" Some((0, "CUDA_R_32F")), Float32 Float 32;
    Float64 "float64" "f64" Some((1, "CUDA_R_64F")), Float64 Float 64;
    ComplexInt4 "complex_int4" "Complex<I4>" Some((17, "CUDA_C_4I")), Int4 Signed 4;
    ComplexUint4 "complex_uint4" "Complex<U4>" Some((19, "CUDA_C_4U")), Uint4 Unsigned 4;
    ComplexInt8 "complex_int8" "Complex<i8>" Some((7, "CUDA_C_8I")), Int8 Signed 8;
    ComplexUint8 "complex_uint8" "Complex<u8>" Some((9, "CUDA_C_8U")), Uint8 Unsigned 8;
    ComplexInt16 "complex_int16" "Complex<i16>" Some((21, "CUDA_C_16I")), Int16 Signed 16;
    ComplexUint16 "complex_uint16" "Complex<u16>" Some((23, "CUDA_C_16U")), Uint16 Unsigned 16;
    ComplexInt32 "complex_int32" "Complex<i32>" Some((11, "CUDA_C_32I")), Int32 Signed 32;
    ComplexUint32 "complex_uint32" "Complex<u32>" Some((13, "CUDA_C_32U")), Uint32 Unsigned 32;
    ComplexInt64 "complex_int64" "Complex<i64>" Some((25, "CUDA_C_64I")), Int64 Signed 64;
    ComplexUint64 "complex_uint64" "Complex<u64>" Some((27, "CUDA_C_64U")), Uint64 Unsigned 64;
    Complex32 "complex32" "Complex<f16>" Some((6, "CUDA_C_16F")), Float16 Float 16;
    BComplex32 "bcomplex32" "Complex<bf16>" Some((15, "CUDA_C_16BF")), BFloat16 Float 16;
    Complex64 "complex64" "Complex<f32>" Some((4, "CUDA_C_32F")), Float32 Float 32;
    Complex128 "complex128" "Complex<f64>" Some((5, "CUDA_C_64F")), Float64 Float 64;
    Float8E8M0 "float8_e8m0fnu" "F8E8M0" Some((30, "CUDA_R_8F_UE8M0")), Float8E8M0 Float 8;
    Float6E2M3 "float6_e2m3fn" "F6E2M3" Some((31, "CUDA_R_6F_E2M3")), Float6E2M3 Float 8;
    Float6E3M2 "float6_e3m2fn" "F6E3M2" Some((32, "CUDA_R_6F_E3M2")), Float6E3M2 Float 8;
    Float4E2M1 "float4_e2m1fn" "F4E2M1" Some((33, "CUDA_R_4F_E2M1")), Float4E2M1 Float 4;
    Float8E5M3 "float8_e5m3fnu" "F8E5M3" Some((34, "CUDA_R_8F_UE5M3")), Float8E5M3 Float 8;
}

/// CUDA's second name for `float8_e4m3fn`, as the type of scales.
const UNSIGNED_E4M3: &str = "CUDA_R_8F_UE4M3";

impl DType {
    #[inline]
    const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The type with this `cudaDataType` number.
    ///
    /// # Errors
    /// An unknown number gives `INVALID cudaDataType: 99`.
    pub fn from_cuda(tag: i32) -> Result<DType> {
        let found = Self::ALL.iter().find(|dtype| dtype.cuda_tag() == Some(tag));
        found.copied().ok_or_else(|| error!(Type, "INVALID cudaDataType: {tag}"))
    }

    /// The `cudaDataType` number. Bool has none.
    pub fn cuda_tag(self) -> Option<i32> {
        self.row().cuda.map(|(tag, _)| tag)
    }

    /// The name of the `cudaDataType`, such as `CUDA_R_16BF`. Bool has none.
    pub fn cuda_name(self) -> Option<&'static str> {
        self.row().cuda.map(|(_, name)| name)
    }

    /// The name in NumPy's style, such as `bfloat16`.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The name of the Rust element type, such as `bf16`.
    pub const fn rust_name(self) -> &'static str {
        self.row().rust_name
    }

    /// The bytes that an element takes in an array, where a 4-bit value takes a whole byte.
    #[inline]
    pub const fn size(self) -> usize {
        // A table of its own, since small calls ask many times.
        const SIZES: [u8; DType::ALL.len()] = {
            let (mut sizes, mut index) = ([0; _], 0);
            while index < sizes.len() {
                sizes[index] =
                    ROWS[index].component_bits.div_ceil(8) << DType::ALL[index].is_complex() as u8;
                index += 1;
            }
            sizes
        };
        SIZES[self as usize] as usize
    }

    /// The bits that an element takes as raw bytes, where 4-bit values are packed and a 6-bit value
    /// takes a byte.
    #[inline]
    pub const fn bits(self) -> u32 {
        (self.row().component_bits as u32) << self.is_complex() as u32
    }

    /// The type of a complex type's real and imaginary parts. A real type is its own component.
    #[inline]
    pub const fn component(self) -> DType {
        self.row().component
    }

    /// Whether elements have an imaginary part.
    #[inline]
    pub const fn is_complex(self) -> bool {
        self as u8 > DType::Float64 as u8 && !is_storage_only(self)
    }

    /// Whether this is a real floating-point type.
    #[inline]
    pub const fn is_float(self) -> bool {
        !self.is_complex() && matches!(self.row().kind, Kind::Float)
    }

    /// Whether this is a real integer type. Bool is not one.
    #[inline]
    pub const fn is_integer(self) -> bool {
        !self.is_complex() && matches!(self.row().kind, Kind::Signed | Kind::Unsigned)
    }
}

/// The family of `dtype`'s component.
#[inline]
pub const fn kind_of(dtype: DType) -> Kind {
    dtype.row().kind
}

/// Whether `dtype` is a format for storage and scales. Those only cast, and otherwise count as float32.
#[inline]
pub const fn is_storage_only(dtype: DType) -> bool {
    dtype as u8 > DType::Complex128 as u8
}

/// The type that `dtype` counts as in any operation but a cast.
#[inline]
pub const fn counted_as(dtype: DType) -> DType {
    if is_storage_only(dtype) { DType::Float32 } else { dtype }
}

/// The smallest complex type whose components hold `dtype`'s.
pub fn complex_of(dtype: DType) -> DType {
    let component = match counted_as(dtype).component() {
        DType::Bool => DType::Int4,
        DType::Float8E4M3 | DType::Float8E5M2 => DType::Float16,
        other => other,
    };
    let complex = DType::ALL.iter().rfind(|complex| complex.component() == component);
    *complex.expect("every type is its own component")
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if name == UNSIGNED_E4M3 {
            return Ok(DType::Float8E4M3);
        }
        let all = Self::ALL.iter().copied();
        let is_named =
            |t: &DType| t.name() == name || t.rust_name() == name || t.cuda_name() == Some(name);
        all.clone().find(is_named).ok_or_else(|| {
            if name.starts_with("CUDA_") {
                return error!(Type, "INVALID cudaDataType: {name}");
            }
            error!(Type, "unknown data type `{name}`{}", suggestion(name, all.map(DType::name)))
        })
    }
}

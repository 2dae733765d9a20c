//! The element types, their run-time tags, and the rules that relate them.

mod byte_floats;
mod dtype;
pub mod limits;
mod narrow;
mod nibble;
mod number;
pub mod promotion;
mod scalar;

pub use byte_floats::{F4E2M1, F6E2M3, F6E3M2, F8E4M3, F8E5M2, F8E5M3, F8E8M0};
pub use dtype::{DType, Kind, complex_of, counted_as, is_storage_only, kind_of};
pub use half::{bf16, f16};
pub use narrow::{NarrowFloat, round_to_odd};
pub use nibble::{I4, U4};
pub use num_complex::Complex;
pub(crate) use number::low_bits;
pub use number::{Float, Integer, Real};
pub use scalar::{Constant, Scalar};

/// A Rust type that an array can hold. There is one for each [`DType`].
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element type of ufunctor",
    note = "elements are bool, the sized integers and floats, and `Complex` of those"
)]
pub trait Element:
    Copy + Default + PartialEq + std::fmt::Debug + Send + Sync + 'static + sealed::Sealed
{
    /// The run-time tag of this type.
    const DTYPE: DType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($type:ty => $real:ident $(, $complex:ident)?;)+) => {$(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const DTYPE: DType = DType::$real;
        }
        $(elements!(Complex<$type> => $complex;);)?
    )+};
}

elements! {
    bool => Bool;
    I4 => Int4, ComplexInt4;
    U4 => Uint4, ComplexUint4;
    i8 => Int8, ComplexInt8;
    u8 => Uint8, ComplexUint8;
    i16 => Int16, ComplexInt16;
    u16 => Uint16, ComplexUint16;
    i32 => Int32, ComplexInt32;
    u32 => Uint32, ComplexUint32;
    i64 => Int64, ComplexInt64;
    u64 => Uint64, ComplexUint64;
    F8E4M3 => Float8E4M3;
    F8E5M2 => Float8E5M2;
    f16 => Float16, Complex32;
    bf16 => BFloat16, BComplex32;
    f32 => Float32, Complex64;
    f64 => Float64, Complex128;
    F8E8M0 => Float8E8M0;
    F6E2M3 => Float6E2M3;
    F6E3M2 => Float6E3M2;
    F4E2M1 => Float4E2M1;
    F8E5M3 => Float8E5M3;
}

/// Expands to `$then! { $($arguments)*; TYPE, TYPE, … }` with the types of a list of groups.
///
/// A group is a type's name, or `integers`, `signed`, `unsigned`, `reals`, `complexes` or
/// `complex_integers`. These hold the types that loops compute in; narrower ones are widened first.
/// `narrow_floats` is for the few functions that widening would get wrong.
macro_rules! with_types {
    ([$($group:ident),*] $($call:tt)*) => {
        $crate::element::with_types! { @ [$($group)*] [] $($call)* }
    };
    (@ [] [$($type:ty,)*] $($then:ident)::+ ! ($($arguments:tt)*)) => {
        $($then)::+! { $($arguments)*; $($type),* }
    };
    (@ [integers $($rest:ident)*] $($tail:tt)*) => {
        $crate::element::with_types! { @ [signed unsigned $($rest)*] $($tail)* }
    };
    (@ [signed $($rest:ident)*] [$($done:ty,)*] $($call:tt)*) => {
        $crate::element::with_types! { @ [$($rest)*] [$($done,)* i8, i16, i32, i64,] $($call)* }
    };
    (@ [unsigned $($rest:ident)*] [$($done:ty,)*] $($call:tt)*) => {
        $crate::element::with_types! { @ [$($rest)*] [$($done,)* u8, u16, u32, u64,] $($call)* }
    };
    (@ [reals $($rest:ident)*] [$($done:ty,)*] $($call:tt)*) => {
        $crate::element::with_types! { @ [$($rest)*] [$($done,)* f32, f64,] $($call)* }
    };
    (@ [narrow_floats $($rest:ident)*] [$($done:ty,)*] $($call:tt)*) => {
        $crate::element::with_types! {
            @ [$($rest)*] [
                $($done,)* $crate::element::F8E4M3, $crate::element::F8E5M2,
                $crate::element::f16, $crate::element::bf16,
            ] $($call)*
        }
    };
    (@ [complexes $($rest:ident)*] [$($done:ty,)*] $($call:tt)*) => {
        $crate::element::with_types! {
            @ [$($rest)*]
            [$($done,)* $crate::element::Complex<f32>, $crate::element::Complex<f64>,] $($call)*
        }
    };
    (@ [complex_integers $($rest:ident)*] [$($done:ty,)*] $($call:tt)*) => {
        $crate::element::with_types! {
            @ [$($rest)*] [
                $($done,)* $crate::element::Complex<i32>, $crate::element::Complex<i64>,
                $crate::element::Complex<u64>,
            ] $($call)*
        }
    };
    (@ [$type:ident $($rest:ident)*] [$($done:ty,)*] $($call:tt)*) => {
        $crate::element::with_types! { @ [$($rest)*] [$($done,)* $type,] $($call)* }
    };
}
pub(crate) use with_types;

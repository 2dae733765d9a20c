//! The compiled reducers. A caller first casts to the input type of the first one that holds its type.

use crate::element::{Complex, with_types};
use crate::loops::ReducerKernel;
use crate::reducers::*;

type Complex128 = Complex<f64>;
type ComplexInt64 = Complex<i64>;

macro_rules! reducers {
    (@each $name:literal $R:ty; $($T:ty),*) => { &[$(ReducerKernel::of::<$T, $R>($name)),*] };
    ($($(#[$doc:meta])* $NAME:ident $name:literal = $R:ty: $groups:tt;)+) => {$(
        $(#[$doc])*
        pub static $NAME: &[ReducerKernel] = with_types! { $groups reducers!(@each $name $R) };
    )+};
}

reducers! {
    /// Sums. Unsigned ones have the bits of the signed result.
    SUM "sum" = Sum: [i8, u8, i16, u16, i32, u32, i64, reals, ComplexInt64, complexes];
    /// Sums that may be past the range of float64, each with its unit.
    RANGED_SUM "sum for mean" = RangedSum: [f64, Complex128];
    /// Sums of squared deviations from the mean. That of float64 comes with its unit.
    DEVIATIONS "squared deviations for var or std" = Deviations: [reals];
    /// Those with their unit, the count and the mean.
    SPREAD "mean and squared deviations" = Spread<false>: [reals];
    /// The same of the elements that are not NaN.
    NAN_SPREAD "squared deviations of the numbers" = Spread<true>: [reals];
    /// Sums of squares. That of float64 comes with its unit.
    SQUARES "sum of squares" = Squares: [reals];
    /// Bitwise ands.
    BIT_AND "bitwise_and" = BitAnd: [i64];
    /// Bitwise ors.
    BIT_OR "bitwise_or" = BitOr: [i64];
    /// Bitwise exclusive ors.
    BIT_XOR "bitwise_xor" = BitXor: [i64];
    /// Running products of floats.
    RUNNING_PRODUCT "prod" = Product: [reals, Complex128];
    /// Products of floats.
    SCALED_PRODUCT "scaled prod" = ScaledProduct: [reals, Complex128];
    /// Least elements.
    MIN "min" = Extreme<false>: [u8, i8, u16, i16, u32, i32, u64, i64, reals, Complex128];
    /// Greatest elements.
    MAX "max" = Extreme<true>: [u8, i8, u16, i16, u32, i32, u64, i64, reals, Complex128];
    /// Least elements that are not NaN.
    NAN_MIN "nanmin" = IgnoringNan<false>: [reals, Complex128];
    /// Greatest elements that are not NaN.
    NAN_MAX "nanmax" = IgnoringNan<true>: [reals, Complex128];
    /// Positions of least elements.
    ARG_MIN "argmin" = Position<false>: [u8, i32, u64, i64, reals, Complex128];
    /// Positions of greatest elements.
    ARG_MAX "argmax" = Position<true>: [u8, i32, u64, i64, reals, Complex128];
}

/// Products of integers. Unsigned ones have the bits of the signed result.
pub static INTEGER_PRODUCT: &[ReducerKernel] = &[
    ReducerKernel::builtin::<i64, IntegerProduct>("prod"),
    ReducerKernel::builtin::<ComplexInt64, IntegerProduct>("prod"),
];

/// Logarithms of running sums of exponentials.
pub static LOG_SUM_EXP: &[ReducerKernel] = &[ReducerKernel::builtin::<f64, LogSumExp>("logsumexp")];

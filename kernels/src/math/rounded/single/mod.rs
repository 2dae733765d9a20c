//! The float32 functions. They estimate in float64, with polynomials and no tables.

mod erf;
#[rustfmt::skip]
mod exceptions;
mod exponential;
mod inverse;
mod logarithm;
mod pow;
mod roots;
mod trigonometric;

pub(crate) use inverse::{atan2, atan2pi};
pub(crate) use pow::{pow, whole_power};
pub(crate) use roots::hypot;
pub(crate) use trigonometric::sincos;

use crate::isa::Detected;
use crate::math::Math;

/// Defines unary functions from the trials of the same names.
macro_rules! unary {
    ($($file:ident: $($name:ident),+;)+) => {$($(
        #[inline(always)]
        pub(crate) fn $name(m: &Math, x: f32) -> f32 {
            #[cold]
            #[inline(never)]
            fn settle(cpu: Detected, x: f32) -> f32 {
                exception(exceptions::$name, x).unwrap_or_else(|| {
                    cpu.run(
                        #[inline(always)]
                        |_| Math::strict().$name(f64::from(x)) as f32,
                    )
                })
            }
            $file::$name(m, x).or_else(m, || settle(m.cpu(), x))
        }
    )+)+};
}

unary! {
    exponential: exp, exp2, exp10, expm1, sinh, cosh, tanh;
    logarithm: log, log2, log10, log1p, asinh, acosh, atanh;
    trigonometric: sin, cos, tan, sinpi, cospi, tanpi, sinc;
    inverse: asin, acos, atan, asinpi, acospi, atanpi;
    roots: cbrt, rsqrt;
    erf: erf, erfc;
}

/// The result for `x`, if the table has it.
fn exception(table: &[(u32, u32)], x: f32) -> Option<f32> {
    let row = table.binary_search_by_key(&x.to_bits(), |&(input, _)| input).ok()?;
    Some(f32::from_bits(table[row].1))
}

/// The magnitude halfway between two neighbours, of which the second may be infinite.
fn midpoint(ends: [f32; 2]) -> f64 {
    let [inner, outer] = ends.map(|end| f64::from(end.abs()));
    (inner + outer.min(2.0 * (1_u128 << 127) as f64)) / 2.0
}

//! Branch-free scalar math, which LLVM vectorises once it is inlined into a loop.
//!
//! Each file adds its functions to [`Math`].

/// Defines a method of [`Math`], generic over [`Real`](crate::element::Real), that calls one
/// function for `f32` and another for `f64`. Both take `m` first.
macro_rules! by_precision {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($($x:ident),+) = $single:path, $double:path) => {
        impl $crate::math::Math {
            $(#[$doc])*
            #[inline(always)]
            $vis fn $name<T: $crate::element::Real>(&self, $($x: T),+) -> T {
                if const { T::MANTISSA_DIGITS == f32::MANTISSA_DIGITS } {
                    T::lit($single(self, $($x.to_f64() as f32),+).into())
                } else {
                    T::lit($double(self, $($x.to_f64()),+))
                }
            }
        }
    };
}

#[cfg_attr(not(feature = "random"), allow(dead_code))]
pub(crate) mod coefficients;
mod context;
pub(crate) mod generic;
mod parameter;
pub(crate) mod polynomial;
pub(crate) mod screen;
pub(crate) mod wide;

mod exact;
mod ldexp;
mod lerp;
pub(crate) mod nextafter;
mod remainder;

pub(crate) mod asinh;
pub(crate) mod exp;
pub(crate) mod exp10;
pub(crate) mod exp2;
mod expm1;
pub(crate) mod exponent;
pub(crate) mod log;
pub(crate) mod log1p;
pub(crate) mod log_base;
pub(crate) mod logaddexp;
pub(crate) mod octave;
pub(crate) mod pow;
mod sinh;
pub(crate) mod tanh;

mod asin;
mod atan;
mod cbrt;
pub(crate) mod complex;
mod hypot;
mod quadrant;
mod rsqrt;
mod sinc;
mod sincos;
mod tan;

mod bessel;
pub(crate) mod digamma;
mod elu;
mod entropy;
mod erf;
mod erfc;
pub(crate) mod gamma;
pub(crate) mod inverse_erf;
pub(crate) mod lgamma;
mod ndtr;
mod sigmoid;
mod softplus;

pub use context::{Math, Precision};

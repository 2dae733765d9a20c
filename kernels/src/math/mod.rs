//! Branch-free scalar math, which LLVM vectorises once it is inlined into a loop.
//!
//! Each file adds its functions to [`Math`].

/// Defines a method of [`Math`], generic over [`Real`](crate::element::Real), that calls one
/// function for `f32` and another for `f64`. Both take `m` first.
///
/// After a semicolon comes `cheap` for a function that is, or the function's [stages](stages) and the
/// test that they need. A function that has a single stage gives its result there.
macro_rules! by_precision {
    (
        $(#[$doc:meta])* $vis:vis fn $name:ident($($x:ident),+) = $single:path, $double:path
        $(; $($how:tt)+)?
    ) => {
        impl $crate::math::Math {
            $(#[$doc])*
            #[inline(always)]
            $vis fn $name<T: $crate::element::Real>(&self, $($x: T),+) -> T {
                by_precision!(@stages self ($($x),+) $($($how)+)?);
                if const { T::MANTISSA_DIGITS == f32::MANTISSA_DIGITS } {
                    T::lit($single(self, $($x.to_f64() as f32),+).into())
                } else {
                    T::lit($double(self, $($x.to_f64()),+))
                }
            }
        }
    };
    (@stages $m:ident $inputs:tt) => { $m.end_stages() };
    (@stages $m:ident $inputs:tt cheap) => {};
    (@stages $m:ident ($($x:ident),+) $ordinary:ident if $test:path) => {
        by_precision!(@run $m, $test($m, $($x),+), ($ordinary($m, $($x),+), T::ZERO), $m.noted().0)
    };
    (@stages $m:ident ($($x:ident),+) $first:ident => $second:ident if $test:path) => {
        by_precision!(@run $m, $test($m, $($x),+), $first($m, $($x),+), $second($m, $($x,)+ $m.noted()))
    };
    (@stages $m:ident ($($x:ident),+) $first:ident => $second:ident) => {
        by_precision!(@run $m, true, $first($m, $($x),+), $second($m, $($x,)+ $m.noted()))
    };
    (@run $m:ident, $test:expr, $first:expr, $second:expr) => {
        match $m.take_stage() {
            $crate::math::stages::Stage::Whole => {}
            $crate::math::stages::Stage::First => $m.note($test.into(), $first),
            $crate::math::stages::Stage::Second => return $second,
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
pub(crate) mod stages;
pub(crate) mod wide;

mod exact;
mod integer;
mod ldexp;
mod lerp;
pub(crate) mod nextafter;
mod remainder;
mod smoothstep;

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
mod whole_power;

mod asin;
mod atan;
mod cbrt;
pub(crate) mod complex;
mod half_turns;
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

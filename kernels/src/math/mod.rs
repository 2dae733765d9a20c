//! Branch-free scalar math, which LLVM vectorises once it is inlined into a loop.
//!
//! Each file adds its functions to [`Math`].

/// In the correctly rounded tier, returns what the function of this name in [`rounded`] gives. `for f32`
/// leaves float64 as it is in the strict tier.
macro_rules! round_correctly {
    ($m:ident.$name:ident($($x:ident),+) for f32) => {
        if const { T::MANTISSA_DIGITS == f32::MANTISSA_DIGITS } && $m.is_correctly_rounded() {
            return T::lit($crate::math::rounded::single::$name($m, $($x.to_f64() as f32),+).into());
        }
    };
    ($m:ident.$name:ident($($x:ident),+) for reals) => {
        round_correctly!($m.$name($($x),+) for f32);
        if const { T::MANTISSA_DIGITS == f64::MANTISSA_DIGITS } && $m.is_correctly_rounded() {
            return T::lit($crate::math::rounded::double::$name($m, $($x.to_f64()),+));
        }
    };
}

/// Defines a method of [`Math`], generic over [`Real`](crate::element::Real), that calls one
/// function for `f32` and another for `f64`. Both take `m` first.
///
/// `rounded for` names the types that have a correctly rounded form.
/// After a semicolon comes `cheap` for a function that is, or the function's [stages](stages) and the
/// test that they need. A function that has a single stage gives its result there.
macro_rules! by_precision {
    (
        $(#[$doc:meta])* $vis:vis fn $name:ident($($x:ident),+) = $single:path, $double:path
        $(, rounded for $types:ident)? $(; $($how:tt)+)?
    ) => {
        impl $crate::math::Math {
            $(#[$doc])*
            #[inline(always)]
            $vis fn $name<T: $crate::element::Real>(&self, $($x: T),+) -> T {
                by_precision!(@rounded self $name ($($x),+) $($types)?);
                by_precision!(@stages self ($($x),+) $($($how)+)?);
                if const { T::MANTISSA_DIGITS == f32::MANTISSA_DIGITS } {
                    T::lit($single(self, $($x.to_f64() as f32),+).into())
                } else {
                    T::lit($double(self, $($x.to_f64()),+))
                }
            }
        }
    };
    (@rounded $m:ident $name:ident $inputs:tt) => {};
    (@rounded $m:ident $name:ident $inputs:tt $types:ident) => { round_correctly!($m.$name $inputs for $types) };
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

pub(crate) mod rounded;

pub(crate) use context::{CORRECTLY_ROUNDED, RELAXED, STRICT, Tier};
pub use context::{Math, Precision, TIERS};

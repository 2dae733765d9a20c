//! The complex forms of the functors of other families.

use super::arithmetic::*;
use super::exponential::*;
use super::parts::ConjFunctor;
use super::power::PowFunctor;
use super::special::SigmoidFunctor;
use super::trigonometric::*;
use crate::element::{Complex, Constant, DType, Element, Real};
use crate::functor::{Elements, Functor, map_lanes};
use crate::isa::LANES;
use crate::isa::complex::{conjugate_double, conjugate_single, multiply_double, multiply_single};
use crate::loops::Loop;
use crate::math::Math;
use crate::math::complex::pow::{integer_power, is_small_integer};

/// Gives each functor the complex function of `Math` with this name.
macro_rules! on_complexes {
    ($($name:ident = $function:ident($($z:ident),+);)+) => {$(
        implement! { $name; [complexes] |m, $($z: T),+| -> T { m.$function($($z),+) } }
    )+};
}

on_complexes! {
    DivideFunctor = cdiv(a, b);
    ReciprocalFunctor = creciprocal(z);
    SignFunctor = csign(z);
    SqrtFunctor = csqrt(z);
    RsqrtFunctor = crsqrt(z);
    PowFunctor = cpow(z, w);

    ExpFunctor = cexp(z);
    Exp2Functor = cexp2(z);
    Expm1Functor = cexpm1(z);
    LogFunctor = clog(z);
    Log2Functor = clog2(z);
    Log10Functor = clog10(z);
    Log1pFunctor = clog1p(z);
    SinhFunctor = csinh(z);
    CoshFunctor = ccosh(z);
    TanhFunctor = ctanh(z);
    AsinhFunctor = casinh(z);
    AcoshFunctor = cacosh(z);
    AtanhFunctor = catanh(z);

    SinFunctor = csin(z);
    CosFunctor = ccos(z);
    TanFunctor = ctan(z);
    AsinFunctor = casin(z);
    AcosFunctor = cacos(z);
    AtanFunctor = catan(z);
    SincFunctor = csinc(z);
    SigmoidFunctor = csigmoid(z);
}

implement! { AbsFunctor; [reals] |m, z: Complex<T>| -> T { m.cabs(z) } }

/// Implements a functor as `$scalar`, and where it can by `$single` or `$double` on whole blocks.
macro_rules! by_block {
    ($name:ident, $signature:tt => $scalar:tt, $single:ident | $double:ident $operands:tt) => {
        by_block!($name, $signature, $scalar, f32, $single $operands);
        by_block!($name, $signature, $scalar, f64, $double $operands);
    };
    ($name:ident, ($m:ident, $inputs:tt: $Inputs:ty), $scalar:block, $float:ty, $by_block:ident($($z:ident),+)) => {
        const _: () = {
            type T = Complex<$float>;
            impl Functor<$Inputs> for $name {
                type Out = T;
                const SUPPORTS_VEC: bool = true;

                #[inline(always)]
                fn call(&self, $m: &Math, $inputs: $Inputs) -> T $scalar

                #[inline(always)]
                fn call_vec(&self, m: &Math, block: &<$Inputs as Elements>::Block) -> [T; LANES] {
                    let $inputs = block;
                    match $by_block(m.cpu(), $($z),+) {
                        Some(results) => results,
                        None => map_lanes::<$Inputs, Self>(self, m, block),
                    }
                }
            }
        };
    };
}
by_block!(MultiplyFunctor, (m, (a, b): (T, T)) => { m.cmul(a, b) }, multiply_single | multiply_double(a, b));
by_block!(SquareFunctor, (m, z: T) => { m.cmul(z, z) }, multiply_single | multiply_double(z, z));
by_block!(ConjFunctor, (_m, z: T) => { z.conj() }, conjugate_single | conjugate_double(z));

/// `z` to an integer power of at most `BITS` bits.
struct IntegerPower<const BITS: u32>(f64);

impl<T: Real, const BITS: u32> Functor<Complex<T>> for IntegerPower<BITS>
where
    Complex<T>: Element,
{
    type Out = Complex<T>;

    #[inline(always)]
    fn call(&self, m: &Math, z: Complex<T>) -> Complex<T> {
        integer_power::<T, BITS>(m, z, self.0)
    }
}

/// The loop for a complex scalar exponent that needs no logarithm.
pub(super) fn direct_power(exponent: Constant) -> Option<Loop> {
    fn offer<T: Element>(n: f64) -> Loop
    where
        SquareFunctor: Functor<T>,
        IntegerPower<1>: Functor<T>,
        IntegerPower<3>: Functor<T>,
        IntegerPower<7>: Functor<T>,
    {
        match n.abs() {
            _ if n == 2.0 => Loop::builtin::<T, SquareFunctor>(),
            ..2.0 => Loop::shared::<T, _>(IntegerPower::<1>(n)),
            ..8.0 => Loop::shared::<T, _>(IntegerPower::<3>(n)),
            _ => Loop::shared::<T, _>(IntegerPower::<7>(n)),
        }
    }
    let offer = match exponent.dtype() {
        DType::Complex64 => offer::<Complex<f32>>,
        DType::Complex128 => offer::<Complex<f64>>,
        _ => return None,
    };
    let (re, im) = exponent.parts();
    let w = Complex::new(re.to_f64(), im.to_f64());
    is_small_integer(&Math::default(), w).then(|| offer(w.re))
}

//! Sums and products. Floats accumulate in float64, and integers wrap at 64 bits.

use num_traits::One;

use crate::element::{Complex, Element, Float};
use crate::functor::Functor;
use crate::leaf::LeafReducer;
use crate::loops::Unit;
use crate::math::Math;
use crate::ops::arithmetic::{AddFunctor, MultiplyFunctor};
use crate::reducer::Reducer;

/// The sum.
pub struct Sum;

/// The running product of floats.
pub struct Product;

/// The product of integers, which wraps.
pub struct IntegerProduct;

impl Unit for IntegerProduct {
    const VALUE: &Self = &Self;
}

impl<T: Element + One> Reducer<T> for IntegerProduct
where
    MultiplyFunctor: Functor<(T, T), Out = T>,
{
    type State = T;
    type Out = T;

    #[inline(always)]
    fn identity(&self) -> T {
        T::one()
    }

    #[inline(always)]
    fn step(&self, m: &Math, product: T, x: T) -> T {
        self.combine(m, product, x)
    }

    #[inline(always)]
    fn combine(&self, m: &Math, a: T, b: T) -> T {
        MultiplyFunctor {}.call(m, (a, b))
    }

    #[inline(always)]
    fn finish(&self, _: &Math, product: T) -> T {
        product
    }
}

/// The sum of single-precision elements, each widened before it is added.
pub(super) struct WidenedSum;

/// The items of a reducer whose state is its result.
macro_rules! accumulating {
    ($T:ty => $Wide:ty = $neutral:expr, |$x:ident| $widen:expr, |$a:ident, $b:ident| $merge:expr) => {
        type State = $Wide;
        type Out = $Wide;
        const IS_COMMON: bool = true;

        #[inline(always)]
        fn lift($x: $T, _: usize) -> $Wide {
            $widen
        }

        #[inline(always)]
        fn neutral(_: $T) -> $Wide {
            $neutral
        }

        #[inline(always)]
        fn merge($a: $Wide, $b: $Wide) -> $Wide {
            $merge
        }

        #[inline(always)]
        fn finish(state: $Wide) -> $Wide {
            state
        }
    };
}
pub(super) use accumulating;

macro_rules! accumulate {
    ($Reducer:ident by $Functor:ident, from zero $zero:literal: $($($T:ty),+ => $Wide:ty = $neutral:expr, |$x:ident| $widen:expr;)+) => {$($(
        impl LeafReducer<$T> for $Reducer {
            const STARTS_FROM_ZERO: bool = $zero;
            accumulating!($T => $Wide = $neutral, |$x| $widen, |a, b| $Functor {}.call(&Math::default(), (a, b)));
        }
    )+)+};
}

accumulate! { Sum by AddFunctor, from zero true:
    i32, u32 => i64 = 0, |x| x.into();
    i64 => i64 = 0, |x| x;
    f64 => f64 = -0.0, |x| x;
    Complex<f64> => Complex<f64> = Complex::new(-0.0, -0.0), |z| z;
    Complex<i64> => Complex<i64> = Complex::ZERO, |z| z;
}
accumulate! { WidenedSum by AddFunctor, from zero true:
    f32 => f64 = -0.0, |x| x.into();
    Complex<f32> => Complex<f64> = Complex::new(-0.0, -0.0), |z| Complex::new(z.re.into(), z.im.into());
}
accumulate! { Product by MultiplyFunctor, from zero false:
    f32, f64 => f64 = 1.0, |x| x.to_f64();
}

impl LeafReducer<Complex<f64>> for Product {
    accumulating!(Complex<f64> => Complex<f64> = Complex::ONE, |z| z, |a, b| a * b);
}

macro_rules! sum_in_32_bits {
    ($($T:ty),+) => {$(
        impl LeafReducer<$T> for Sum {
            accumulating!($T => i64 = 0, |x| x.into(), |a, b| a.wrapping_add(b));

            /// Integers add up in any order, so LLVM may choose it.
            #[inline(always)]
            fn fold(run: &[$T], _: usize) -> i64 {
                let mut total = 0;
                for piece in run.chunks(1 << 15) {
                    total += i64::from(piece.iter().fold(0, |sum, &x| sum + i32::from(x)));
                }
                total
            }
        }
    )+};
}
sum_in_32_bits!(i8, i16, u8, u16);

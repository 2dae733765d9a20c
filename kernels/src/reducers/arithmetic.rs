//! Sums and products. Floats accumulate in float64, and integers wrap at 64 bits.

use crate::element::{Complex, DType, Element, Real};
use crate::functor::Functor;
use crate::math::Math;
use crate::ops::arithmetic::{AddFunctor, MultiplyFunctor};
use crate::reduce::Reduce;

/// The sum.
pub struct Sum;

/// The product of integers, and the running product of any type.
pub struct Product;

macro_rules! accumulate {
    ($Reducer:ident by $Functor:ident: $($($T:ty),+ => $Wide:ty = $neutral:expr, |$x:ident| $widen:expr, $pairs:literal;)+) => {$($(
        impl Reduce<$T> for $Reducer {
            type Accumulator = $Wide;
            const RESULT: DType = <$Wide>::DTYPE;

            #[inline(always)]
            fn lift($x: $T, _: usize) -> $Wide {
                $widen
            }

            #[inline(always)]
            fn neutral(_: $T) -> $Wide {
                $neutral
            }

            #[inline(always)]
            fn merge(earlier: $Wide, later: $Wide) -> $Wide {
                $Functor {}.call(&Math::default(), (earlier, later))
            }

            #[inline(always)]
            fn lift_four([a, b, c, d]: [$T; 4], _: [usize; 4]) -> $Wide {
                let (lift, merge) = (<Self as Reduce<$T>>::lift, <Self as Reduce<$T>>::merge);
                if $pairs {
                    let join = |a: $T, b: $T| $Functor {}.call(&Math::default(), (a, b));
                    return lift(join(join(a, b), join(c, d)), 0);
                }
                merge(merge(lift(a, 0), lift(b, 0)), merge(lift(c, 0), lift(d, 0)))
            }
        }
    )+)+};
}

// The last field says whether four elements are joined before widening. For float sums that costs
// two roundings, fewer than a pairwise sum makes, and saves most of the conversions.
accumulate! { Sum by AddFunctor:
    i32, u32 => i64 = 0, |x| x.into(), false;
    i64 => i64 = 0, |x| x, false;
    f32, f64 => f64 = -0.0, |x| x.to_f64(), true;
    Complex<f32>, Complex<f64> => Complex<f64> = Complex::new(-0.0, -0.0),
        |z| Complex::new(z.re.to_f64(), z.im.to_f64()), true;
    Complex<i64> => Complex<i64> = Complex::ZERO, |z| z, false;
}
accumulate! { Product by MultiplyFunctor:
    i64 => i64 = 1, |x| x, false;
    f32, f64 => f64 = 1.0, |x| x.to_f64(), false;
    Complex<i64> => Complex<i64> = Complex::ONE, |z| z, false;
}

macro_rules! sum_in_32_bits {
    ($($T:ty),+) => {$(
        impl Reduce<$T> for Sum {
            type Accumulator = i64;
            const RESULT: DType = DType::Int64;

            #[inline(always)]
            fn lift(x: $T, _: usize) -> i64 {
                x.into()
            }

            #[inline(always)]
            fn neutral(_: $T) -> i64 {
                0
            }

            #[inline(always)]
            fn merge(earlier: i64, later: i64) -> i64 {
                earlier.wrapping_add(later)
            }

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

impl Reduce<Complex<f64>> for Product {
    type Accumulator = Complex<f64>;
    const RESULT: DType = DType::Complex128;

    #[inline(always)]
    fn lift(z: Complex<f64>, _: usize) -> Complex<f64> {
        z
    }

    #[inline(always)]
    fn neutral(_: Complex<f64>) -> Complex<f64> {
        Complex::ONE
    }

    #[inline(always)]
    fn merge(earlier: Complex<f64>, later: Complex<f64>) -> Complex<f64> {
        earlier * later
    }
}

//! Sums and products. Floats accumulate in float64, and integers wrap at 64 bits.

use super::Reduce;
use crate::element::{Complex, DType, Element, Real};
use crate::functor::Functor;
use crate::math::Math;
use crate::ops::arithmetic::{AddFunctor, MultiplyFunctor};

/// The sum.
pub struct Sum;

/// The product.
pub struct Product;

macro_rules! accumulate {
    ($Reducer:ident by $Functor:ident: $($($T:ty),+ => $Wide:ty, |$x:ident| $widen:expr, $pairs:literal;)+) => {$($(
        impl Reduce<$T> for $Reducer {
            type Accumulator = $Wide;
            const RESULT: DType = <$Wide>::DTYPE;

            #[inline(always)]
            fn lift($x: $T, _: usize) -> $Wide {
                $widen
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
    i8, i16, i32, u8, u16, u32 => i64, |x| x.into(), false;
    i64 => i64, |x| x, false;
    f32, f64 => f64, |x| x.to_f64(), true;
    Complex<f32>, Complex<f64> => Complex<f64>, |z| Complex::new(z.re.to_f64(), z.im.to_f64()), true;
    Complex<i64> => Complex<i64>, |z| z, false;
}
accumulate! { Product by MultiplyFunctor:
    i64 => i64, |x| x, false;
    f32, f64 => f64, |x| x.to_f64(), false;
    Complex<i64> => Complex<i64>, |z| z, false;
}

impl Reduce<Complex<f64>> for Product {
    type Accumulator = Complex<f64>;
    const RESULT: DType = DType::Complex128;

    #[inline(always)]
    fn lift(z: Complex<f64>, _: usize) -> Complex<f64> {
        z
    }

    #[inline(always)]
    fn merge(earlier: Complex<f64>, later: Complex<f64>) -> Complex<f64> {
        earlier * later
    }
}

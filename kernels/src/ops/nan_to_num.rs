//! Replacing NaNs and infinities.

use crate::element::{
    Complex, Element, F8E4M3, F8E5M2, NarrowFloat, Real, bf16, f16, round_to_odd,
};
use crate::functor::Functor;
use crate::loops::FromParameters;
use crate::math::Math;

/// `complex32`, by a name that a registry line can list.
pub type ComplexF16 = Complex<f16>;
/// `bcomplex32`, likewise.
pub type ComplexBf16 = Complex<bf16>;

/// Puts given numbers in place of NaN, infinity and negative infinity. The largest `f64` stands
/// for the largest finite value of each type, so narrow floats have loops of their own.
#[derive(Clone, Copy, Debug)]
pub struct NanToNumFunctor([f64; 3]);

impl FromParameters for NanToNumFunctor {
    fn from_parameters(values: &[f64]) -> Self {
        Self([values[0], values[1], values[2]])
    }
}

impl NanToNumFunctor {
    /// The replacement at `index`, for a type whose largest finite value is `max`.
    #[inline(always)]
    fn replacement(&self, index: usize, max: f64) -> f64 {
        let given = self.0[index];
        if given.abs() == f64::MAX { max.copysign(given) } else { given }
    }
}

macro_rules! replace {
    ($($T:ty: $widen:expr, $nearest:expr;)+) => {$(
        impl Functor<$T> for NanToNumFunctor {
            type Out = $T;

            #[inline(always)]
            fn call(&self, _: &Math, x: $T) -> $T {
                let max = const { <$T>::DTYPE.finfo().unwrap().max };
                let nan = $nearest(self.replacement(0, max));
                let posinf = $nearest(self.replacement(1, max));
                let neginf = $nearest(self.replacement(2, max));
                let wide = $widen(x);
                let infinite = if wide > 0.0 { posinf } else { neginf };
                let number = if wide.is_infinite() { infinite } else { x };
                if wide.is_nan() { nan } else { number }
            }
        }
    )+};
}
replace! {
    F8E4M3: F8E4M3::widen, nearest::<F8E4M3>;
    F8E5M2: F8E5M2::widen, nearest::<F8E5M2>;
    f16: f16::widen, nearest::<f16>;
    bf16: bf16::widen, nearest::<bf16>;
    f32: f32::from, f32::lit;
    f64: f64::from, f64::lit;
}

#[inline(always)]
fn nearest<T: NarrowFloat>(x: f64) -> T {
    T::nearest(round_to_odd(x))
}

macro_rules! by_parts {
    ($($T:ty),+) => {$(
        impl Functor<Complex<$T>> for NanToNumFunctor {
            type Out = Complex<$T>;

            #[inline(always)]
            fn call(&self, m: &Math, z: Complex<$T>) -> Complex<$T> {
                Complex::new(self.call(m, z.re), self.call(m, z.im))
            }
        }
    )+};
}
by_parts!(f16, bf16, f32, f64);

//! Products of floats that neither overflow nor underflow midway.
//!
//! A reduction multiplies out of order, so one part may overflow where NumPy's running product never
//! does, and then meet another part's zero. These carry a power of two beside the value.

use std::ops::Mul;

use bytemuck::{Pod, Zeroable};

use crate::element::{Complex, Element};
use crate::leaf::{LeafReducer, fold_in_order};
use crate::math::Math;

/// The product.
pub struct ScaledProduct;

/// `value` times two to the power `exponent`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Scaled<T> {
    value: T,
    exponent: i64,
}

/// Float64 or complex128.
pub(super) trait Factor: Copy + Mul<Output = Self> {
    /// The magnitude, within a factor of two.
    fn size(self) -> f64;
    fn ldexp(self, exponent: i64) -> Self;
}

impl Factor for f64 {
    #[inline(always)]
    fn size(self) -> f64 {
        self.abs()
    }

    fn ldexp(self, exponent: i64) -> Self {
        Math::default().ldexp(self, exponent)
    }
}

impl Factor for Complex<f64> {
    #[inline(always)]
    fn size(self) -> f64 {
        Math::default().maximum(self.re.abs(), self.im.abs())
    }

    fn ldexp(self, exponent: i64) -> Self {
        Complex::new(self.re.ldexp(exponent), self.im.ldexp(exponent))
    }
}

#[inline(always)]
fn multiply<T: Factor>(a: Scaled<T>, b: Scaled<T>) -> Scaled<T> {
    let (value, exponent) = (a.value * b.value, a.exponent.wrapping_add(b.exponent));
    if value.size().is_normal() || a.value.size() == 0.0 {
        return Scaled { value, exponent };
    }
    multiply_fractions(a.value, b.value, exponent)
}

#[cold]
fn multiply_fractions<T: Factor>(a: T, b: T, exponent: i64) -> Scaled<T> {
    let [of_a, of_b] = [a, b].map(|factor| i64::from(Math::default().frexp(factor.size()).1));
    Scaled { value: a.ldexp(-of_a) * b.ldexp(-of_b), exponent: exponent.wrapping_add(of_a + of_b) }
}

/// The plain product, which is a normal number only if no part of it was too large or too small.
struct Flushed;

impl<T: Element + Into<f64>> LeafReducer<T> for Flushed {
    type State = f64;
    type Out = f64;

    #[inline(always)]
    fn finish(product: f64) -> f64 {
        product
    }

    #[inline(always)]
    fn lift(x: T, _: usize) -> f64 {
        x.into()
    }

    #[inline(always)]
    fn neutral(_: T) -> f64 {
        1.0
    }

    #[inline(always)]
    fn merge(earlier: f64, later: f64) -> f64 {
        let product = earlier * later;
        if product.abs() < f64::MIN_POSITIVE { 0.0 } else { product }
    }
}

macro_rules! scaled {
    ($($T:ty => $Wide:ty $(, unless $Plain:ident is normal)?;)+) => {$(
        impl LeafReducer<$T> for ScaledProduct {
            type State = Scaled<$Wide>;
            type Out = $Wide;

            #[inline(always)]
            fn lift(x: $T, _: usize) -> Scaled<$Wide> {
                Scaled { value: x.into(), exponent: 0 }
            }

            #[inline(always)]
            fn merge(earlier: Scaled<$Wide>, later: Scaled<$Wide>) -> Scaled<$Wide> {
                multiply(earlier, later)
            }

            #[inline(always)]
            fn fold(run: &[$T], _: usize) -> Scaled<$Wide> {
                $(
                    let value = $Plain::fold(run, 0);
                    if value.is_normal() {
                        return Scaled { value, exponent: 0 };
                    }
                )?
                fold_in_order::<$T, Self>(run, 0)
            }

            #[inline(always)]
            fn finish(Scaled { value, exponent }: Scaled<$Wide>) -> $Wide {
                if exponent == 0 { value } else { value.ldexp(exponent) }
            }
        }
    )+};
}

scaled! {
    f32 => f64, unless Flushed is normal;
    f64 => f64, unless Flushed is normal;
    Complex<f64> => Complex<f64>;
}

//! Functions of a float's representation.

use crate::element::{Integer, Real};
use crate::functor::Functor;
use crate::loops::FromParameters;
use crate::math::Math;

/// `x` times two to the power `n`: the worked example of a functor that is written out in full.
#[derive(Clone, Copy, Debug, Default)]
pub struct LdexpFunctor;

impl<T: Real, N: Integer> Functor<(T, N)> for LdexpFunctor {
    type Out = T;
    const SUPPORTS_SG_LOADSTORE: bool = true;
    const SUPPORTS_VEC: bool = false;

    #[inline(always)]
    fn call(&self, m: &Math, (x, n): (T, N)) -> T {
        m.ldexp(x, n)
    }
}

impl FromParameters for LdexpFunctor {
    fn from_parameters(_: &[f64]) -> Self {
        Self
    }
}

functor! {
    /// The fraction and the exponent.
    FrexpFunctor;
    [reals] |m, x: T| -> (T, i32) { m.frexp(x) }
}

functor! {
    /// Whether `x` is NaN.
    IsnanFunctor;
    [reals] |m, x: T| -> bool { m.isnan(x) }
    [complexes] |m, z: T| -> bool { m.isnan(z.re) | m.isnan(z.im) }
}

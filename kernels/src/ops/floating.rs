//! Functions of a float's representation.

use crate::element::{F8E4M3, F8E5M2, Integer, NarrowFloat, Real, bf16, f16};
use crate::functor::Functor;
use crate::loops::FromParameters;
use crate::math::Math;
use crate::math::nextafter::{step_outwards, step_towards};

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

functor! {
    /// Whether `x` is an infinity, or has an infinite part.
    IsinfFunctor;
    [reals] |m, x: T| -> bool { m.isinf(x) }
    [complexes] |m, z: T| -> bool { m.isinf(z.re) | m.isinf(z.im) }
}

functor! {
    /// Whether `x` is neither infinite nor NaN.
    IsfiniteFunctor;
    [reals] |m, x: T| -> bool { m.isfinite(x) }
    [complexes] |m, z: T| -> bool { m.isfinite(z.re) & m.isfinite(z.im) }
}

functor! {
    /// Whether `x` is positive infinity.
    IsposinfFunctor;
    [reals] |_, x: T| -> bool { x == T::INFINITY }
}

functor! {
    /// Whether `x` is negative infinity.
    IsneginfFunctor;
    [reals] |_, x: T| -> bool { x == T::NEG_INFINITY }
}

functor! {
    /// Whether the sign bit is set.
    SignbitFunctor;
    [reals] |m, x: T| -> bool { m.signbit(x) }
}

functor! {
    /// One operand's magnitude with the other's sign.
    CopysignFunctor;
    [reals] |m, x: T, sign: T| -> T { m.copysign(x, sign) }
}

functor! {
    /// The neighbour of `from` on the side of `to`.
    NextafterFunctor;
    [reals] |m, from: T, to: T| -> T { m.nextafter(from, to) }
    [narrow_floats] |m, from: T, to: T| -> T {
        T::from_bits(step_towards(m, (from.widen(), from.to_bits()), (to.widen(), to.to_bits())))
    }
}

functor! {
    /// The step to the neighbour further from zero. On float16 it is the step upwards, as in NumPy.
    SpacingFunctor;
    [reals] |m, x: T| -> T { m.spacing(x) }
    [F8E4M3, F8E5M2, bf16] |_, x: T| -> T {
        T::nearest(T::from_bits(step_outwards(x.widen(), x.to_bits())).widen() - x.widen())
    }
    [f16] |m, x: T| -> T {
        let above = T::from_bits(step_towards(m, (x.widen(), x.to_bits()), (f32::INFINITY, 0)));
        if m.isfinite(x.widen()) { T::nearest(above.widen() - x.widen()) } else { T::NAN }
    }
}

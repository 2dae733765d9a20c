//! The four operations and their relatives. Integers wrap.

use std::sync::Arc;

use crate::element::{Complex, Constant, DType, Real};
use crate::functor::Functor;
use crate::loops::Loop;
use crate::math::Math;

functor! {
    /// `a + b`, which is `or` on bools.
    AddFunctor;
    [bool] |_, a: T, b: T| -> T { a | b }
    [integers] |_, a: T, b: T| -> T { a.wrapping_add(b) }
    [reals, complexes] |_, a: T, b: T| -> T { a + b }
    [complex_integers] |_, a: T, b: T| -> T {
        Complex::new(a.re.wrapping_add(b.re), a.im.wrapping_add(b.im))
    }
}

functor! {
    /// `a - b`.
    SubtractFunctor;
    [integers] |_, a: T, b: T| -> T { a.wrapping_sub(b) }
    [reals, complexes] |_, a: T, b: T| -> T { a - b }
    [complex_integers] |_, a: T, b: T| -> T {
        Complex::new(a.re.wrapping_sub(b.re), a.im.wrapping_sub(b.im))
    }
}

functor! {
    /// `a * b`, which is `and` on bools.
    MultiplyFunctor;
    [bool] |_, a: T, b: T| -> T { a & b }
    [integers] |_, a: T, b: T| -> T { a.wrapping_mul(b) }
    [reals] |_, a: T, b: T| -> T { a * b }
    [complex_integers] |_, a: T, b: T| -> T {
        Complex::new(
            a.re.wrapping_mul(b.re).wrapping_sub(a.im.wrapping_mul(b.im)),
            a.re.wrapping_mul(b.im).wrapping_add(a.im.wrapping_mul(b.re)),
        )
    }
}

functor! {
    /// `a / b`.
    DivideFunctor;
    [reals] |_, a: T, b: T| -> T { a / b }
}

/// Multiplies by a fixed factor.
struct Times<T>(T);

impl<T: Real> Functor<T> for Times<T> {
    type Out = T;

    #[inline(always)]
    fn call(&self, _: &Math, x: T) -> T {
        x * self.0
    }
}

/// Division by a power of two as a multiplication, which rounds the same exact value.
pub fn divide_by_literal(divisor: Constant) -> Option<Loop> {
    fn by_reciprocal<T: Real>(divisor: T) -> Option<Loop> {
        let (m, reciprocal) = (Math::default(), T::ONE / divisor);
        let is_exact = m.abs(m.frexp(divisor).0) == T::lit(0.5) && m.isfinite(reciprocal);
        is_exact.then(|| Loop::shared::<T, _, false>(Arc::new(Times(reciprocal))))
    }
    let value = divisor.to_scalar().to_f64();
    match divisor.dtype() {
        DType::Float32 => by_reciprocal(value as f32),
        DType::Float64 => by_reciprocal(value),
        _ => None,
    }
}

functor! {
    /// `-x`.
    NegativeFunctor;
    [integers] |_, x: T| -> T { x.wrapping_neg() }
    [reals, complexes] |_, x: T| -> T { -x }
    [complex_integers] |_, z: T| -> T { Complex::new(z.re.wrapping_neg(), z.im.wrapping_neg()) }
}

functor! {
    /// `x * x`.
    SquareFunctor;
    [integers] |_, x: T| -> T { x.wrapping_mul(x) }
    [reals] |_, x: T| -> T { x * x }
}

functor! {
    /// The square root.
    SqrtFunctor;
    [reals] |m, x: T| -> T { m.sqrt(x) }
}

functor! {
    /// `x` itself, for the types on which a function changes nothing.
    IdentityFunctor;
    [bool, integers, reals, complexes, complex_integers] |_, x: T| -> T { x }
}

functor! {
    /// The absolute value. That of the most negative integer wraps to itself.
    AbsFunctor;
    [signed] |_, x: T| -> T { x.wrapping_abs() }
    [reals] |m, x: T| -> T { m.abs(x) }
}

functor! {
    /// -1, 0 or 1.
    SignFunctor;
    [signed] |_, x: T| -> T { x.clamp(-1, 1) }
    [unsigned] |_, x: T| -> T { T::from(x != 0) }
    [reals] |m, x: T| -> T { m.sign(x) }
}

functor! {
    /// `1 / x`, which truncates on integers and is 0 for the integer 0.
    ReciprocalFunctor;
    [signed] |_, x: T| -> T { if (x == 1) | (x == -1) { x } else { 0 } }
    [unsigned] |_, x: T| -> T { T::from(x == 1) }
    [reals] |_, x: T| -> T { 1.0 / x }
}

functor! {
    /// The step function.
    HeavisideFunctor;
    [reals] |m, x: T, at_zero: T| -> T { m.heaviside(x, at_zero) }
}

//! The four operations and their relatives. Integers wrap.

use crate::element::Complex;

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

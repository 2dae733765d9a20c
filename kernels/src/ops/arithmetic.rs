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

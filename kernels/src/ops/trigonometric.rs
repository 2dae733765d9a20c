//! The trigonometric functions, their inverses, and the roots other than `sqrt`.

use std::f64::consts::PI;

use crate::element::Complex;

/// Defines functors that each call one function of `Math` on reals.
macro_rules! from_math {
    ($($(#[$doc:meta])* $name:ident = $function:ident($($x:ident),+);)+) => {$(
        functor! {
            $(#[$doc])*
            $name;
            [reals] |m, $($x: T),+| -> T { m.$function($($x),+) }
        }
    )+};
}

from_math! {
    /// The sine.
    SinFunctor = sin(x);
    /// The cosine.
    CosFunctor = cos(x);
    /// The tangent.
    TanFunctor = tan(x);
    /// The inverse sine.
    AsinFunctor = asin(x);
    /// The inverse cosine.
    AcosFunctor = acos(x);
    /// The inverse tangent.
    AtanFunctor = atan(x);
    /// The angle of a point.
    Atan2Functor = atan2(y, x);
    /// `sin(πx) / (πx)`.
    SincFunctor = sinc(x);
    /// The cube root.
    CbrtFunctor = cbrt(x);
    /// The reciprocal square root.
    RsqrtFunctor = rsqrt(x);
    /// The length of a vector.
    HypotFunctor = hypot(x, y);
}

functor! {
    /// Degrees to radians.
    Deg2radFunctor;
    [reals] |_, x: T| -> T { x * (PI / 180.0) as T }
}

functor! {
    /// Radians to degrees.
    Rad2degFunctor;
    [reals] |_, x: T| -> T { x * (180.0 / PI) as T }
}

functor! {
    /// The argument of a number.
    AngleFunctor;
    [reals] |m, x: T| -> T { if x.is_nan() { x } else if m.signbit(x) { PI as T } else { 0.0 } }
    [reals] |m, z: Complex<T>| -> T { m.carg(z) }
}

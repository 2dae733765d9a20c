//! The trigonometric functions, their inverses, and the roots other than `sqrt`.

use std::f64::consts::PI;

use crate::element::Complex;

from_math! {
    SinFunctor: [reals] sin(x: T) -> T;
    CosFunctor: [reals] cos(x: T) -> T;
    TanFunctor: [reals] tan(x: T) -> T;
    AsinFunctor: [reals] asin(x: T) -> T;
    AcosFunctor: [reals] acos(x: T) -> T;
    AtanFunctor: [reals] atan(x: T) -> T;
    Atan2Functor: [reals] atan2(y: T, x: T) -> T;
    SincFunctor: [reals] sinc(x: T) -> T;
    CbrtFunctor: [reals] cbrt(x: T) -> T;
    RsqrtFunctor: [reals] rsqrt(x: T) -> T;
    HypotFunctor: [reals] hypot(x: T, y: T) -> T;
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

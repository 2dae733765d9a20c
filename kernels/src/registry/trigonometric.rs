//! The trigonometric functions, their inverses, and the roots other than `sqrt`.

use super::{Op, Rule};
use crate::ops::trigonometric::*;

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! trigonometric_ops {
    ($then:ident) => { $then! {
        /// The sine of `x` radians.
        sin(x) = Op::new(loops![SinFunctor + relaxed + rounded_f32: T for reals; SinFunctor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);
        /// The cosine of `x` radians.
        cos(x) = Op::new(loops![CosFunctor + rounded: T for f32; CosFunctor + relaxed: T for f64; CosFunctor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);
        /// The tangent of `x` radians.
        tan(x) = Op::new(loops![TanFunctor + rounded_f32: T for reals; TanFunctor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// The inverse sine, in [-π/2, π/2].
        asin(x) aka "arcsin" = Op::new(loops![AsinFunctor + rounded_f32: T for reals; AsinFunctor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// The inverse cosine, in [0, π].
        acos(x) aka "arccos" = Op::new(loops![AcosFunctor + rounded_f32: T for reals; AcosFunctor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// The inverse tangent, in [-π/2, π/2].
        atan(x) aka "arctan" = Op::new(loops![AtanFunctor + rounded_f32: T for reals; AtanFunctor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// The angle in [-π, π] from the positive x axis to the point `(x, y)`.
        atan2(y, x) aka "arctan2" = Op::new(loops![Atan2Functor + rounded_f32: (T, T) for reals]).ulp(1.0, 1.0);
        /// The argument of `z`, in [-π, π].
        angle(z) = Op::new(loops![AngleFunctor: T for reals, complexes]).ulp(1.0, 1.0).complex_ulp(1.0);
        /// `sin(πx) / (πx)`, which is 1 at zero.
        sinc(x) = Op::new(loops![SincFunctor + rounded_f32: T for reals; SincFunctor: T for complexes]).ulp(1.0, 4.0).complex_ulp(4.0).rule(Rule::TrueDivide);
        /// `x` degrees in radians.
        deg2rad(x) aka "radians" = Op::new(loops![Deg2radFunctor: T for reals]).ulp(1.0, 1.0);
        /// `x` radians in degrees.
        rad2deg(x) aka "degrees" = Op::new(loops![Rad2degFunctor: T for reals]).ulp(1.0, 1.0);

        /// The cube root.
        cbrt(x) = Op::new(loops![CbrtFunctor + rounded_f32: T for reals]).ulp(1.0, 1.0);
        /// `1 / sqrt(x)`.
        rsqrt(x) = Op::new(loops![RsqrtFunctor + rounded_f32: T for reals; RsqrtFunctor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// `sqrt(x² + y²)`, with no overflow or underflow midway.
        hypot(x, y) = Op::new(loops![HypotFunctor + rounded_f32: (T, T) for reals]).ulp(1.0, 1.0);
    }};
}
trigonometric_ops!(define);

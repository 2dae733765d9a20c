//! Exponentials, logarithms, powers and the hyperbolic functions.

use super::literal::as_square;
use super::{Op, Request};
use crate::element::promotion::{Casting, OperandType};
use crate::element::{Complex, DType, Kind, kind_of};
use crate::ops::exponential::*;
use crate::ops::power::*;

fn may_be_negative_power(request: Request, common: DType) -> bool {
    kind_of(common) == Kind::Signed
        && match request.operands[1] {
            OperandType::Weak(exponent) => exponent.to_f64() < 0.0,
            OperandType::Strong(own) => {
                kind_of(own) == Kind::Signed || !own.can_cast(common, Casting::Safe)
            }
        }
}

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! elementary_ops {
    ($then:ident) => { $then! {
        /// `e` to the power `x`.
        exp(x) = Op::new(loops![ExpFunctor + rounded: T for reals; ExpFunctor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// Two to the power `x`.
        exp2(x) = Op::new(loops![Exp2Functor + rounded: T for reals; Exp2Functor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// Ten to the power `x`.
        exp10(x) = Op::new(loops![Exp10Functor + rounded: T for reals]).ulp(1.0, 1.0);
        /// `exp(x) - 1`, which stays accurate near zero.
        expm1(x) = Op::new(loops![Expm1Functor + relaxed + rounded_f32: T for reals; Expm1Functor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);

        /// The natural logarithm.
        log(x) = Op::new(loops![LogFunctor + relaxed + rounded: T for reals; LogFunctor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);
        /// The logarithm to base 2.
        log2(x) = Op::new(loops![Log2Functor + relaxed + rounded: T for reals; Log2Functor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);
        /// The logarithm to base 10.
        log10(x) = Op::new(loops![Log10Functor + relaxed + rounded: T for reals; Log10Functor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);
        /// `log(1 + x)`, which stays accurate near zero.
        log1p(x) = Op::new(loops![Log1pFunctor + relaxed + rounded: T for reals; Log1pFunctor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);
        /// `log(exp(a) + exp(b))`, without overflow.
        logaddexp(a, b) = Op::new(loops![LogaddexpFunctor: (T, T) for reals]).ulp(2.0, 2.0);
        /// `log2(exp2(a) + exp2(b))`, without overflow.
        logaddexp2(a, b) = Op::new(loops![Logaddexp2Functor: (T, T) for reals]).ulp(2.0, 2.0);

        /// The hyperbolic sine.
        sinh(x) = Op::new(loops![SinhFunctor + relaxed + rounded_f32: T for reals; SinhFunctor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);
        /// The hyperbolic cosine.
        cosh(x) = Op::new(loops![CoshFunctor + relaxed + rounded_f32: T for reals; CoshFunctor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);
        /// The hyperbolic tangent.
        tanh(x) = Op::new(loops![TanhFunctor + relaxed + rounded_f32: T for reals; TanhFunctor: T for complexes]).ulp(1.0, 1.0).relaxed_ulp(4.0).complex_ulp(4.0);
        /// The inverse hyperbolic sine.
        asinh(x) aka "arcsinh" = Op::new(loops![AsinhFunctor + rounded_f32: T for reals; AsinhFunctor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// The inverse hyperbolic cosine.
        acosh(x) aka "arccosh" = Op::new(loops![AcoshFunctor + rounded_f32: T for reals; AcoshFunctor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// The inverse hyperbolic tangent.
        atanh(x) aka "arctanh" = Op::new(loops![AtanhFunctor + rounded_f32: T for reals; AtanhFunctor: T for complexes]).ulp(1.0, 1.0).complex_ulp(4.0);

        /// `x` to the power `y`. Integers wrap, and a negative integer exponent is an error.
        ///
        /// On complex numbers the error is at most `4 + |y| (1 + |log x|)` ULP.
        pow(x, y) aka "power" = Op::new(loops![PowFunctor: (T, T) for integers; PowFunctor + rounded_f32: (T, T) for reals; PowFunctor: (T, T) for complexes])
            .rewritten(as_square).on_scalar(direct_power).fails_if(may_be_negative_power).ulp(1.0, 1.0).complex_ulp(256.0);
        /// `x` to the power `y`, in float64 or complex128.
        float_power(x, y) = Op::new(loops![PowFunctor: (T, T) for f64; PowFunctor: (Complex<T>, Complex<T>) for f64])
            .rewritten(as_square).on_scalar(direct_power).ulp(1.0, 1.0).complex_ulp(256.0);
    }};
}
elementary_ops!(define);

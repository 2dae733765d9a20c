//! Special functions and activations.

use super::{Op, Rule};
use crate::ops::activation::*;
use crate::ops::special::*;

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! special_ops {
    ($then:ident) => { $then! {
        /// The error function.
        erf(x) = Op::new(loops![ErfFunctor + relaxed + rounded_f32: T for reals]).ulp(1.0, 1.0).relaxed_ulp(4.0);
        /// `1 - erf(x)`.
        erfc(x) = Op::new(loops![ErfcFunctor + relaxed + rounded_f32: T for reals]).ulp(1.0, 4.0).relaxed_ulp(4.0);
        /// `exp(x²) * erfc(x)`.
        erfcx(x) = Op::new(loops![ErfcxFunctor: T for reals]).ulp(1.0, 4.0);
        /// The inverse of `erf`.
        erfinv(x) = Op::new(loops![ErfinvFunctor + relaxed: T for reals]).ulp(1.0, 4.0).relaxed_ulp(4.0);
        /// The inverse of `erfc`.
        erfcinv(x) = Op::new(loops![ErfcinvFunctor + relaxed: T for reals]).ulp(1.0, 4.0).relaxed_ulp(4.0);

        /// The standard normal distribution function Φ.
        ndtr(x) = Op::new(loops![NdtrFunctor: T for reals]).ulp(4.0, 4.0);
        /// The inverse of Φ.
        ndtri(x) = Op::new(loops![NdtriFunctor: T for reals]).ulp(4.0, 4.0);
        /// `log(Φ(x))`.
        log_ndtr(x) = Op::new(loops![LogNdtrFunctor: T for reals]).ulp(1.0, 4.0).grazes_ties();

        /// The modified Bessel function of the first kind and order 0.
        i0(x) = Op::new(loops![I0Functor: T for reals]).ulp(1.0, 4.0).rule(Rule::TrueDivide);
        /// `exp(-abs(x)) * i0(x)`.
        i0e(x) = Op::new(loops![I0eFunctor: T for reals]).ulp(1.0, 4.0);
        /// The modified Bessel function of the first kind and order 1.
        i1(x) = Op::new(loops![I1Functor: T for reals]).ulp(1.0, 4.0).grazes_ties();
        /// `exp(-abs(x)) * i1(x)`.
        i1e(x) = Op::new(loops![I1eFunctor: T for reals]).ulp(1.0, 4.0).grazes_ties();

        /// The gamma function.
        gamma(x) = Op::new(loops![GammaFunctor: T for reals]).ulp(4.0, 4.0);
        /// `log(abs(gamma(x)))`. For a negative `x`, the error of a result under 1 counts in ULP of 1.
        lgamma(x) aka "gammaln" = Op::new(loops![LgammaFunctor: T for reals]).ulp(4.0, 4.0);
        /// The derivative of `lgamma`. For a negative `x`, the error of a result under 1 counts in ULP of 1.
        digamma(x) aka "psi" = Op::new(loops![DigammaFunctor: T for reals]).ulp(1.0, 4.0);

        /// `1 / (1 + exp(-x))`.
        sigmoid(x) aka "expit" = Op::new(loops![SigmoidFunctor: T for reals, complexes]).ulp(4.0, 4.0).complex_ulp(4.0);
        /// `log(sigmoid(x))`.
        log_sigmoid(x) aka "log_expit", "logsigmoid" = Op::new(loops![LogSigmoidFunctor: T for reals]).ulp(4.0, 4.0);
        /// `-x * log(x)`, which is 0 at 0 and -∞ for a negative `x`.
        entr(x) = Op::new(loops![EntrFunctor: T for reals]).ulp(3.0, 3.0);
        /// `log(x / (1 - x))`. Unless `eps` is negative, `x` is first clipped to `[eps, 1 - eps]`.
        logit(x; eps: f64 = -1.0) = Op::new(loops![LogitFunctor: T for reals]).ulp(3.0, 3.0);
        /// `x * log(y)`, or 0 where `x` is 0 and `y` is not NaN.
        xlogy(x, y) = Op::new(loops![XlogyFunctor: (T, T) for reals]).ulp(3.0, 3.0);
        /// `x * log1p(y)`, or 0 where `x` is 0 and `y` is not NaN.
        xlog1py(x, y) = Op::new(loops![Xlog1pyFunctor: (T, T) for reals]).ulp(3.0, 3.0);

        /// `x`, or 0 where it is negative. Integers keep their type.
        relu(x) = Op::new(loops![ReluFunctor: T for integers, reals]);
        /// `clip(x, 0, 6)`. Integers keep their type.
        relu6(x) = Op::new(loops![Relu6Functor: T for integers, reals]);
        /// `clip(x, min_val, max_val)`. Integers keep their type.
        hardtanh(x; min_val: f64 = -1.0, max_val: f64 = 1.0) = Op::new(loops![HardtanhFunctor: T for integers, reals])
            .fails_if(|request, _| request.parameters[0] > request.parameters[1]);
        /// `x` where it is positive, and `negative_slope * x` elsewhere.
        leaky_relu(x; negative_slope: f64 = 0.01) = Op::new(loops![LeakyReluFunctor: T for reals]).ulp(1.5, 1.0);
        /// `x` where it is positive, and `alpha * expm1(x)` elsewhere.
        elu(x; alpha: f64 = 1.0) = Op::new(loops![EluFunctor: T for reals]).ulp(4.0, 4.0);
        /// `1.0507… * elu(x, 1.6732…)`, which keeps a mean of 0 and a variance of 1.
        selu(x) = Op::new(loops![SeluFunctor: T for reals]).ulp(4.0, 4.0);
        /// `log1p(exp(beta * x)) / beta`, with no threshold.
        softplus(x; beta: f64 = 1.0) = Op::new(loops![SoftplusFunctor: T for reals]).ulp(4.0, 4.0);
        /// `x / (1 + abs(x))`.
        softsign(x) = Op::new(loops![SoftsignFunctor: T for reals]).ulp(2.0, 2.0);
        /// `clip(x / 6 + 1 / 2, 0, 1)`.
        hardsigmoid(x) = Op::new(loops![HardsigmoidFunctor: T for reals]).ulp(2.0, 2.0);
        /// `x * hardsigmoid(x)`.
        hardswish(x) = Op::new(loops![HardswishFunctor: T for reals]).ulp(3.0, 3.0).grazes_ties();
        /// `x * Φ(x)`.
        gelu(x) = Op::new(loops![GeluFunctor: T for reals]).ulp(4.0, 4.0).grazes_ties();
        /// `x / 2 * (1 + tanh(sqrt(2 / π) * (x + 0.044715 * x³)))`.
        gelu_tanh(x) = Op::new(loops![GeluTanhFunctor: T for reals]).ulp(4.0, 4.0).grazes_ties();
        /// `x * sigmoid(x)`.
        silu(x) aka "swish" = Op::new(loops![SiluFunctor: T for reals]).ulp(4.0, 4.0).grazes_ties();
        /// `x * tanh(softplus(x))`.
        mish(x) = Op::new(loops![MishFunctor: T for reals]).ulp(4.0, 4.0);
        /// `x - tanh(x)`.
        tanhshrink(x) = Op::new(loops![TanhshrinkFunctor: T for reals]).ulp(4.0, 4.0).grazes_ties();
    }};
}
special_ops!(define);

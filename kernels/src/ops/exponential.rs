//! Exponentials, logarithms and the hyperbolic functions.

use super::ordinary::{in_stages, ordinary_first};
use crate::math::rounded::double::blocks;
use crate::math::{asinh, exp, exp2, exp10, log, log_base, log1p, logaddexp, tanh};

functor! {
    /// `e` to the power `x`.
    ExpFunctor;
}
ordinary_first!(ExpFunctor(x: T) = exp, exp::factors => exp::product, exp::is_ordinary; blocks::exp);

functor! {
    /// Two to the power `x`.
    Exp2Functor;
}
ordinary_first!(Exp2Functor(x: T) = exp2, exp2::ordinary, exp2::is_ordinary; blocks::exp2);

functor! {
    /// Ten to the power `x`.
    Exp10Functor;
}
ordinary_first!(Exp10Functor(x: T) = exp10, exp10::ordinary, exp10::is_ordinary; blocks::exp10);

functor! {
    /// `exp(x) - 1`, which stays accurate near zero.
    Expm1Functor;
    [reals] |m, x: T| -> T { m.expm1(x) }
}

functor! {
    /// The natural logarithm.
    LogFunctor;
}
ordinary_first!(LogFunctor(x: T) = log, log::ordinary, log::is_ordinary; blocks::log);

functor! {
    /// The logarithm to base 2.
    Log2Functor;
}
ordinary_first!(Log2Functor(x: T) = log2, log_base::ordinary_log2, log::is_ordinary; blocks::log2);

functor! {
    /// The logarithm to base 10.
    Log10Functor;
}
ordinary_first!(Log10Functor(x: T) = log10, log_base::ordinary_log10, log::is_ordinary; blocks::log10);

functor! {
    /// `log(1 + x)`, which stays accurate near zero.
    Log1pFunctor;
}
ordinary_first!(Log1pFunctor(x: T) = log1p, log1p::ordinary, log1p::is_ordinary; blocks::log1p);

functor! {
    /// `log(exp(a) + exp(b))`, without overflow.
    LogaddexpFunctor;
}
in_stages!(LogaddexpFunctor(a: T, b: T) = logaddexp, logaddexp::natural_sum => logaddexp::natural);

functor! {
    /// `log2(exp2(a) + exp2(b))`, without overflow.
    Logaddexp2Functor;
}
in_stages!(Logaddexp2Functor(a: T, b: T) = logaddexp2, logaddexp::binary_sum => logaddexp::binary);

functor! {
    /// The hyperbolic sine.
    SinhFunctor;
    [reals] |m, x: T| -> T { m.sinh(x) }
}

functor! {
    /// The hyperbolic cosine.
    CoshFunctor;
    [reals] |m, x: T| -> T { m.cosh(x) }
}

functor! {
    /// The hyperbolic tangent.
    TanhFunctor;
}
in_stages!(TanhFunctor(x: T) = tanh, tanh::terms => tanh::quotient);

functor! {
    /// The inverse hyperbolic sine.
    AsinhFunctor;
}
ordinary_first!(AsinhFunctor(x: T) = asinh, asinh::moderate_asinh, asinh::is_moderate);

functor! {
    /// The inverse hyperbolic cosine.
    AcoshFunctor;
    [reals] |m, x: T| -> T { m.acosh(x) }
}

functor! {
    /// The inverse hyperbolic tangent.
    AtanhFunctor;
}
in_stages!(AtanhFunctor(x: T) = atanh, asinh::atanh_argument => asinh::atanh_from);

//! Special functions.

use super::ordinary::ordinary_first;
use crate::math::inverse_erf::{erfcinv, erfinv, ndtri};
use crate::math::{digamma, gamma, lgamma};

functor! {
    /// The error function.
    ErfFunctor;
    [reals] |m, x: T| -> T { m.erf(x) }
}

functor! {
    /// `1 - erf(x)`.
    ErfcFunctor;
    [reals] |m, x: T| -> T { m.erfc(x) }
}

functor! {
    /// `exp(x²) * erfc(x)`.
    ErfcxFunctor;
    [reals] |m, x: T| -> T { m.erfcx(x) }
}

functor! {
    /// The inverse of `erf`.
    ErfinvFunctor;
}
ordinary_first!(ErfinvFunctor(x: T) = erfinv, erfinv::ordinary, erfinv::is_ordinary);

functor! {
    /// The inverse of `erfc`.
    ErfcinvFunctor;
}
ordinary_first!(ErfcinvFunctor(x: T) = erfcinv, erfcinv::ordinary, erfcinv::is_ordinary);

functor! {
    /// The standard normal distribution function Φ.
    NdtrFunctor;
    [reals] |m, x: T| -> T { m.ndtr(x) }
}

functor! {
    /// The inverse of Φ.
    NdtriFunctor;
}
ordinary_first!(NdtriFunctor(x: T) = ndtri, ndtri::ordinary, ndtri::is_ordinary);

functor! {
    /// `log(Φ(x))`.
    LogNdtrFunctor;
    [reals] |m, x: T| -> T { m.log_ndtr(x) }
}

functor! {
    /// The modified Bessel function of the first kind and order 0.
    I0Functor;
    [reals] |m, x: T| -> T { m.i0(x) }
}

functor! {
    /// `exp(-abs(x)) * i0(x)`.
    I0eFunctor;
    [reals] |m, x: T| -> T { m.i0e(x) }
}

functor! {
    /// The modified Bessel function of the first kind and order 1.
    I1Functor;
    [reals] |m, x: T| -> T { m.i1(x) }
}

functor! {
    /// `exp(-abs(x)) * i1(x)`.
    I1eFunctor;
    [reals] |m, x: T| -> T { m.i1e(x) }
}

functor! {
    /// The gamma function.
    GammaFunctor;
}
ordinary_first!(GammaFunctor(x: T) = gamma, gamma::ordinary, gamma::is_ordinary);

functor! {
    /// `log(abs(gamma(x)))`.
    LgammaFunctor;
}
ordinary_first!(LgammaFunctor(x: T) = lgamma, lgamma::ordinary, gamma::is_ordinary);

functor! {
    /// The derivative of `lgamma`.
    DigammaFunctor;
}
ordinary_first!(DigammaFunctor(x: T) = digamma, digamma::ordinary, gamma::is_ordinary);

functor! {
    /// `1 / (1 + exp(-x))`.
    SigmoidFunctor;
    [reals] |m, x: T| -> T { m.sigmoid(x) }
}

functor! {
    /// `log(sigmoid(x))`.
    LogSigmoidFunctor;
    [reals] |m, x: T| -> T { m.log_sigmoid(x) }
}

functor! {
    /// `-x * log(x)`, which is 0 at 0 and -∞ for a negative `x`.
    EntrFunctor;
    [reals] |m, x: T| -> T { m.entr(x) }
}

functor! {
    /// `log(x / (1 - x))`, after clipping `x` to `[eps, 1 - eps]` unless `eps` is negative.
    LogitFunctor { eps };
    [reals] |m, x: T| -> T { m.logit_with(x, eps) }
}

functor! {
    /// `x * log(y)`, or 0 where `x` is 0.
    XlogyFunctor;
    [reals] |m, x: T, y: T| -> T { m.xlogy(x, y) }
}

functor! {
    /// `x * log1p(y)`, or 0 where `x` is 0.
    Xlog1pyFunctor;
    [reals] |m, x: T, y: T| -> T { m.xlog1py(x, y) }
}

//! The activations of neural networks. At an infinity, each gives its limit.

use std::hint::select_unpredictable;

use crate::element::Real;
use crate::math::generic::{at_least, at_most};

/// The constants that make SELU keep a mean of 0 and a variance of 1.
const SELU_SCALE: f64 = 1.0507009873554805;
const SELU_SCALED_ALPHA: f64 = 1.7580993408473768;

const CROSSED_BOUNDS: &str = "hardtanh needs a min_val that is not above its max_val";

#[inline(always)]
fn relu6<T: Real>(x: T) -> T {
    at_most(at_least(x, T::ZERO), T::lit(6.0))
}

#[inline(always)]
fn hardsigmoid<T: Real>(x: T) -> T {
    relu6(x + T::lit(3.0)) / T::lit(6.0)
}

functor! {
    /// `x`, or 0 where it is negative.
    ReluFunctor;
    [integers] |_, x: T| -> T { Ord::max(x, 0) }
    [reals] |_, x: T| -> T { at_least(x, 0.0) }
}

functor! {
    /// `x` clipped to `[0, 6]`.
    Relu6Functor;
    [integers] |_, x: T| -> T { x.clamp(0, 6) }
    [reals] |_, x: T| -> T { relu6(x) }
}

functor! {
    /// `x` clipped to `[min_val, max_val]`. For integers, the bounds truncate and saturate.
    HardtanhFunctor { min_val, max_val };
    [integers] |m, x: T| -> T {
        m.fail_if(min_val > max_val, CROSSED_BOUNDS);
        Ord::min(Ord::max(x, min_val as T), max_val as T)
    }
    [reals] |m, x: T| -> T {
        m.fail_if(min_val > max_val, CROSSED_BOUNDS);
        at_most(at_least(x, T::lit(min_val)), T::lit(max_val))
    }
}

functor! {
    /// `x`, times the slope where it is not positive.
    LeakyReluFunctor { negative_slope };
    [reals] |m, x: T| -> T {
        // With a branch, the slope would be loaded conditionally, which keeps the loop scalar.
        select_unpredictable(x > 0.0, x, m.times_parameter(x, negative_slope))
    }
}

functor! {
    /// `x` where it is positive, and `alpha * expm1(x)` elsewhere.
    EluFunctor { alpha };
    [reals] |m, x: T| -> T { m.exponential_unit(x, 1.0, alpha) }
}

functor! {
    /// The self-normalising multiple of ELU.
    SeluFunctor;
    [reals] |m, x: T| -> T { m.exponential_unit(x, SELU_SCALE, SELU_SCALED_ALPHA) }
}

functor! {
    /// `log1p(exp(beta * x)) / beta`.
    SoftplusFunctor { beta };
    [reals] |m, x: T| -> T { m.softplus_with(x, beta) }
}

functor! {
    /// `x / (1 + abs(x))`.
    SoftsignFunctor;
    [reals] |m, x: T| -> T {
        let a = at_most(m.abs(x), T::MAX);
        m.copysign(a / (1.0 + a), x)
    }
}

functor! {
    /// `x / 6 + 1 / 2`, clipped to `[0, 1]`.
    HardsigmoidFunctor;
    [reals] |_, x: T| -> T { hardsigmoid(x) }
}

functor! {
    /// `x * hardsigmoid(x)`.
    HardswishFunctor;
    [reals] |_, x: T| -> T { at_least(x, -3.0) * hardsigmoid(x) }
}

functor! {
    /// `x * Φ(x)`.
    GeluFunctor;
    [reals] |m, x: T| -> T { m.gelu(x) }
}

functor! {
    /// `x / 2 * (1 + tanh(sqrt(2 / π) * (x + 0.044715 * x³)))`.
    GeluTanhFunctor;
    [reals] |m, x: T| -> T { m.gelu_tanh(x) }
}

functor! {
    /// `x * sigmoid(x)`.
    SiluFunctor;
    [reals] |m, x: T| -> T { m.silu(x) }
}

functor! {
    /// `x * tanh(softplus(x))`.
    MishFunctor;
    [reals] |m, x: T| -> T { m.mish(x) }
}

functor! {
    /// `x - tanh(x)`.
    TanhshrinkFunctor;
    [reals] |m, x: T| -> T { m.tanhshrink(x) }
}

//! Choosing between values.

use super::comparison::LessEqualFunctor;
use super::floating::IsnanFunctor;
use crate::element::{Complex, Element};

/// The stand-in for every 16-byte element in a loop that only moves bits.
pub type Bits128 = Complex<u64>;

functor! {
    /// `a` where the condition holds, else `b`. It only moves bits, so one loop serves each size.
    WhereFunctor;
    [unsigned] |_, condition: bool, a: T, b: T| -> T { if condition { a } else { b } }
    [Bits128] |_, condition: bool, a: T, b: T| -> T { choose(condition, a, b) }
}

/// Selects part by part, which vectorises where a select of the whole does not.
#[inline(always)]
pub(super) fn choose<T: Element>(condition: bool, a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(if condition { a.re } else { b.re }, if condition { a.im } else { b.im })
}

functor! {
    /// The larger value, or a NaN.
    MaximumFunctor;
    [bool] |_, a: T, b: T| -> T { a | b }
    [integers] |_, a: T, b: T| -> T { if a > b { a } else { b } }
    [reals] |m, a: T, b: T| -> T { m.maximum(a, b) }
    [complexes] |m, a: T, b: T| -> T {
        choose(IsnanFunctor {}.call(m, a) | LessEqualFunctor {}.call(m, (b, a)), a, b)
    }
}

functor! {
    /// The smaller value, or a NaN.
    MinimumFunctor;
    [bool] |_, a: T, b: T| -> T { a & b }
    [integers] |_, a: T, b: T| -> T { if a < b { a } else { b } }
    [reals] |m, a: T, b: T| -> T { m.minimum(a, b) }
    [complexes] |m, a: T, b: T| -> T {
        choose(IsnanFunctor {}.call(m, a) | LessEqualFunctor {}.call(m, (a, b)), a, b)
    }
}

functor! {
    /// The larger value that is not NaN.
    FmaxFunctor;
    [reals] |m, a: T, b: T| -> T { m.fmax(a, b) }
    [complexes] |m, a: T, b: T| -> T {
        choose(IsnanFunctor {}.call(m, b) | LessEqualFunctor {}.call(m, (b, a)), a, b)
    }
}

functor! {
    /// The smaller value that is not NaN.
    FminFunctor;
    [reals] |m, a: T, b: T| -> T { m.fmin(a, b) }
    [complexes] |m, a: T, b: T| -> T {
        choose(IsnanFunctor {}.call(m, b) | LessEqualFunctor {}.call(m, (a, b)), a, b)
    }
}

functor! {
    /// `minimum(maximum(x, min), max)`.
    ClipFunctor;
    [bool, integers, reals, complexes] |m, x: T, min: T, max: T| -> T {
        MinimumFunctor {}.call(m, (MaximumFunctor {}.call(m, (x, min)), max))
    }
}

//! Comparisons. Complex numbers are ordered by real and then imaginary part, as in NumPy.

use super::floating::{IsfiniteFunctor, IsnanFunctor};
use crate::element::{Complex, Real};

functor! {
    /// `a == b`.
    EqualFunctor;
    [bool, integers, reals] |_, a: T, b: T| -> bool { a == b }
    [complexes, complex_integers] |_, a: T, b: T| -> bool { (a.re == b.re) & (a.im == b.im) }
    [i64] |_, a: T, b: u64| -> bool { (a >= 0) & (a as u64 == b) }
    [u64] |_, a: T, b: i64| -> bool { (b >= 0) & (a == b as u64) }
    [i64] |m, a: Complex<T>, b: Complex<u64>| -> bool {
        Self {}.call(m, (a.re, b.re)) & Self {}.call(m, (a.im, b.im))
    }
    [u64] |m, a: Complex<T>, b: Complex<i64>| -> bool { Self {}.call(m, (b, a)) }
}

functor! {
    /// `a != b`.
    NotEqualFunctor;
    [bool, integers, reals, complexes, complex_integers] |m, a: T, b: T| -> bool {
        !EqualFunctor {}.call(m, (a, b))
    }
    [i64] |m, a: T, b: u64| -> bool { !EqualFunctor {}.call(m, (a, b)) }
    [u64] |m, a: T, b: i64| -> bool { !EqualFunctor {}.call(m, (a, b)) }
    [i64] |m, a: Complex<T>, b: Complex<u64>| -> bool { !EqualFunctor {}.call(m, (a, b)) }
    [u64] |m, a: Complex<T>, b: Complex<i64>| -> bool { !EqualFunctor {}.call(m, (a, b)) }
}

functor! {
    /// `a < b`.
    LessFunctor;
    [bool] |_, a: T, b: T| -> bool { !a & b }
    [integers, reals] |_, a: T, b: T| -> bool { a < b }
    [complexes] |_, a: T, b: T| -> bool {
        ((a.re < b.re) & !a.im.is_nan() & !b.im.is_nan()) | ((a.re == b.re) & (a.im < b.im))
    }
    [i64] |_, a: T, b: u64| -> bool { (a < 0) | ((a as u64) < b) }
    [u64] |_, a: T, b: i64| -> bool { (b >= 0) & (a < b as u64) }
}

functor! {
    /// `a <= b`.
    LessEqualFunctor;
    [bool] |_, a: T, b: T| -> bool { !a | b }
    [integers, reals] |_, a: T, b: T| -> bool { a <= b }
    [complexes] |m, a: T, b: T| -> bool {
        LessFunctor {}.call(m, (a, b)) | EqualFunctor {}.call(m, (a, b))
    }
    [i64] |m, a: T, b: u64| -> bool { !LessFunctor {}.call(m, (b, a)) }
    [u64] |m, a: T, b: i64| -> bool { !LessFunctor {}.call(m, (b, a)) }
}

macro_rules! mirrored {
    ($($(#[$doc:meta])* $name:ident = $mirror:ident;)+) => {$(
        functor! {
            $(#[$doc])*
            $name;
            [bool, integers, reals, complexes] |m, a: T, b: T| -> bool { $mirror {}.call(m, (b, a)) }
            [i64] |m, a: T, b: u64| -> bool { $mirror {}.call(m, (b, a)) }
            [u64] |m, a: T, b: i64| -> bool { $mirror {}.call(m, (b, a)) }
        }
    )+};
}
mirrored! {
    /// `a > b`.
    GreaterFunctor = LessFunctor;
    /// `a >= b`.
    GreaterEqualFunctor = LessEqualFunctor;
}

#[inline(always)]
fn is_within<T: Real>(distance: T, size: T, rtol: f64, atol: f64) -> bool {
    distance <= T::lit(atol) + T::lit(rtol) * size
}

functor! {
    /// Whether `a` is within `atol + rtol * abs(b)` of `b`. An infinity is close only to itself.
    IscloseFunctor { rtol, atol, equal_nan };
    [reals] |m, a: T, b: T| -> bool {
        let is_near = is_within(m.abs(a - b), m.abs(b), rtol, atol);
        (is_near & m.isfinite(b)) | (a == b) | ((equal_nan != 0.0) & m.isnan(a) & m.isnan(b))
    }
    [complexes] |m, a: T, b: T| -> bool {
        // Half the magnitude, because the whole may overflow.
        let half_size = m.hypot(0.5 * b.re, 0.5 * b.im);
        let is_near = is_within(m.hypot(a.re - b.re, a.im - b.im), half_size, 2.0 * rtol, atol);
        (is_near & IsfiniteFunctor {}.call(m, b))
            | EqualFunctor {}.call(m, (a, b))
            | ((equal_nan != 0.0) & IsnanFunctor {}.call(m, a) & IsnanFunctor {}.call(m, b))
    }
}

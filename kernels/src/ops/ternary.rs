//! Arithmetic on three operands.

use crate::element::{NarrowFloat, Real, round_to_odd};
use crate::math::Math;
use crate::math::wide::{Wide, two_sum};

/// `a * b + c`, rounded once. Float64 holds the product, and the sum is rounded to odd, so that
/// even a tiny `c` breaks a tie.
#[inline(always)]
fn narrow_fma<T: NarrowFloat>(a: T, b: T, c: T) -> T {
    let (product, addend) = (f64::from(a.widen()) * f64::from(b.widen()), f64::from(c.widen()));
    let Wide { hi: sum, lo: lost } = two_sum(product, addend);
    let towards_zero = sum.to_bits().wrapping_sub(u64::from((lost < 0.0) != (sum < 0.0)));
    let odd = if lost.abs() > 0.0 { f64::from_bits(towards_zero | 1) } else { sum };
    T::nearest(round_to_odd(odd))
}

/// `a + b / c`, even where the quotient alone overflows.
#[inline(always)]
fn addcdiv<T: Real>(m: &Math, a: T, b: T, c: T) -> T {
    let quotient = b / c;
    // Only an addend this large can bring it back, so dividing by zero is not rare.
    let is_large = m.abs(a) > T::MAX * T::EPSILON * T::lit(0.125);
    if m.rare(m.isinf(quotient) & is_large) && m.isfinite(a) && m.isfinite(b) {
        return m.fma(b / (c + c), T::lit(2.0), a);
    }
    a + quotient
}

functor! {
    /// `a * b + c`, rounded once.
    FmaFunctor;
    [reals] |m, a: T, b: T, c: T| -> T { m.fma(a, b, c) }
    [narrow_floats] |_, a: T, b: T, c: T| -> T { narrow_fma(a, b, c) }
}

functor! {
    /// `a + b * c`.
    AddcmulFunctor;
    [integers] |_, a: T, b: T, c: T| -> T { a.wrapping_add(b.wrapping_mul(c)) }
    [reals] |m, a: T, b: T, c: T| -> T { m.fma(b, c, a) }
    [complexes] |m, a: T, b: T, c: T| -> T { m.caddcmul(a, b, c) }
}

functor! {
    /// `a + b / c`.
    AddcdivFunctor;
    [reals] |m, a: T, b: T, c: T| -> T { addcdiv(m, a, b, c) }
    [complexes] |m, a: T, b: T, c: T| -> T { m.caddcdiv(a, b, c) }
}

functor! {
    /// `start + weight * (end - start)`.
    LerpFunctor;
    [reals] |m, start: T, end: T, weight: T| -> T { m.lerp(start, end, weight) }
    [complexes] |m, start: T, end: T, weight: T| -> T { m.clerp(start, end, weight) }
}

//! Arithmetic on three operands.

use super::selection::choose;
use crate::element::{Complex, NarrowFloat, Real, round_to_odd};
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

#[inline(always)]
fn complex_fma<T: Real>(m: &Math, a: Complex<T>, b: Complex<T>, c: Complex<T>) -> Complex<T> {
    Complex::new(
        m.fma(a.re, b.re, m.fma(-a.im, b.im, c.re)),
        m.fma(a.re, b.im, m.fma(a.im, b.re, c.im)),
    )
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
    [complexes] |m, a: T, b: T, c: T| -> T { complex_fma(m, b, c, a) }
}

functor! {
    /// `a + b / c`.
    AddcdivFunctor;
    [reals] |_, a: T, b: T, c: T| -> T { a + b / c }
    [complexes] |m, a: T, b: T, c: T| -> T { a + m.cdiv(b, c) }
}

functor! {
    /// `start + weight * (end - start)`.
    LerpFunctor;
    [reals] |m, start: T, end: T, weight: T| -> T { m.lerp(start, end, weight) }
    [complexes] |m, start: T, end: T, weight: T| -> T {
        let from_end = weight.re >= 0.5;
        let step = Complex::new(if from_end { weight.re - 1.0 } else { weight.re }, weight.im);
        complex_fma(m, step, end - start, choose(from_end, end, start))
    }
}

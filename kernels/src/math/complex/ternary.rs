//! Sums with a product or a quotient, and linear interpolation.
//!
//! A term may overflow though the sum does not. The plain formula then leaves a part that is not
//! finite, and that part alone is computed again with its powers of two kept aside.

use std::hint::select_unpredictable;

use super::{is_finite, size};
use crate::element::{Complex, Real};
use crate::math::Math;
use crate::math::polynomial::fma;
use crate::math::wide::{two_product, two_sum};

methods! {
    /// `a + b * c`.
    pub(crate) fn caddcmul(a, b, c) = addcmul;
    /// `a + b / c`.
    pub(crate) fn caddcdiv(a, b, c) = addcdiv;
    /// `start + weight * (end - start)`, stepping from the nearer end.
    pub(crate) fn clerp(start, end, weight) = lerp;
}

#[inline(always)]
fn plain_addcmul<T: Real>(a: Complex<T>, b: Complex<T>, c: Complex<T>) -> Complex<T> {
    Complex::new(fma(b.re, c.re, fma(-b.im, c.im, a.re)), fma(b.re, c.im, fma(b.im, c.re, a.im)))
}

/// `a + b c 2^shift` for finite operands, with no overflow midway.
#[cold]
fn scaled_addcmul<T: Real>(a: Complex<T>, b: Complex<T>, c: Complex<T>, shift: i32) -> Complex<T> {
    let m = &Math::strict();
    let product = |x: T, y: T| {
        let ((x, x_exponent), (y, y_exponent)) = (m.frexp(x), m.frexp(y));
        (two_product(x, y), if x * y == T::ZERO { 0 } else { x_exponent + y_exponent + shift })
    };
    let part = |addend: T, [first, second]: [(T, T); 2]| {
        let ((p, p_exponent), (q, q_exponent)) =
            (product(first.0, first.1), product(second.0, second.1));
        let n = p_exponent.max(q_exponent).max(m.frexp(addend).1);
        let lowered = |exponent: i32| m.ldexp(T::ONE, exponent - n);
        let sum = p.scale(lowered(p_exponent)) + q.scale(lowered(q_exponent));
        let sum = two_sum(sum.hi, sum.lo);
        // Where the products cancel, the addend is the whole result, however far below them.
        if sum.hi == T::ZERO { addend } else { m.ldexp((sum + m.ldexp(addend, -n)).round(), n) }
    };
    Complex::new(
        part(a.re, [(b.re, c.re), (-b.im, c.im)]),
        part(a.im, [(b.re, c.im), (b.im, c.re)]),
    )
}

/// Whether `plain` may have overflowed, and all `operands` are finite.
#[inline(always)]
fn overflowed<T: Real>(m: &Math, plain: Complex<T>, [a, b, c]: [Complex<T>; 3]) -> bool {
    m.rare(!m.isfinite(size(m, plain))) && is_finite(m, a) && is_finite(m, b) && is_finite(m, c)
}

/// The parts of `plain` that are finite, and otherwise those of `scaled`.
#[inline(always)]
fn mended<T: Real>(m: &Math, plain: Complex<T>, scaled: Complex<T>) -> Complex<T> {
    let part = |plain: T, scaled: T| if m.isfinite(plain) { plain } else { scaled };
    Complex::new(part(plain.re, scaled.re), part(plain.im, scaled.im))
}

#[inline(always)]
fn addcmul<T: Real>(m: &Math, a: Complex<T>, b: Complex<T>, c: Complex<T>) -> Complex<T> {
    let plain = plain_addcmul(a, b, c);
    if overflowed(m, plain, [a, b, c]) {
        return mended(m, plain, scaled_addcmul(a, b, c, 0));
    }
    plain
}

#[inline(always)]
fn addcdiv<T: Real>(m: &Math, a: Complex<T>, b: Complex<T>, c: Complex<T>) -> Complex<T> {
    let quotient = m.cdiv(b, c);
    let plain = Complex::new(a.re + quotient.re, a.im + quotient.im);
    if overflowed(m, quotient, [a, b, c]) && !is_finite(m, quotient) {
        let half = m.cdiv(b, Complex::new(c.re + c.re, c.im + c.im));
        let part = |a: T, half: T| fma(half, T::lit(2.0), a);
        return mended(m, plain, Complex::new(part(a.re, half.re), part(a.im, half.im)));
    }
    plain
}

#[inline(always)]
fn lerp<T: Real>(m: &Math, start: Complex<T>, end: Complex<T>, weight: Complex<T>) -> Complex<T> {
    let half = T::lit(0.5);
    let from_end = weight.re >= half;
    let pick = |if_end: T, if_start: T| select_unpredictable(from_end, if_end, if_start);
    let base = Complex::new(pick(end.re, start.re), pick(end.im, start.im));
    let step = Complex::new(pick(weight.re - T::ONE, weight.re), weight.im);
    let span = Complex::new(end.re - start.re, end.im - start.im);
    let plain = plain_addcmul(base, step, span);
    if overflowed(m, plain, [start, end, weight]) {
        let halved = |start: T, end: T| end * half - start * half;
        let half_span = Complex::new(halved(start.re, end.re), halved(start.im, end.im));
        let (span, shift) = if is_finite(m, span) { (span, 0) } else { (half_span, 1) };
        return mended(m, plain, scaled_addcmul(base, step, span, shift));
    }
    plain
}

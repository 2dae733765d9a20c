//! Complex functions, under C's names.
//!
//! Errors are in ULP of the result's magnitude unless a file says otherwise, and are the same in
//! both tiers. Zeros stay on the vector path; infinities, NaNs and extreme magnitudes are rare.

use super::Math;
use crate::element::{Complex, Real};
use crate::math::generic::{at_least, pick};

/// Defines methods of [`Math`] on `Complex<T>`, each from a function that takes `m` first.
macro_rules! methods {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident($($z:ident),+) = $function:path;)+) => {
        impl Math {$(
            $(#[$doc])*
            #[inline(always)]
            $vis fn $name<T: Real>(&self, $($z: Complex<T>),+) -> Complex<T> {
                $function(self, $($z),+)
            }
        )+}
    };
}

mod arithmetic;
mod asin;
mod atanh;
mod exp;
mod log;
pub(crate) mod pow;
mod sinc;
mod sinh;
mod sqrt;
mod tanh;
mod ternary;

/// The parts exchanged. An odd function `f` gives `f(iz) / i` as `swap(f(swap(z)))`.
#[inline(always)]
fn swap<T>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.im, z.re)
}

/// `|re| + |im|`: the magnitude within a factor of √2, unless that overflows.
#[inline(always)]
fn size<T: Real>(m: &Math, z: Complex<T>) -> T {
    m.abs(z.re) + m.abs(z.im)
}

/// Whether `size` is NaN, or is not zero and lies outside `[1 / limit, limit]`.
#[inline(always)]
fn is_beyond<T: Real>(size: T, limit: T) -> bool {
    !((size <= limit) & ((size >= T::ONE / limit) | (size == T::ZERO)))
}

#[inline(always)]
fn is_finite<T: Real>(m: &Math, z: Complex<T>) -> bool {
    m.isfinite(z.re) & m.isfinite(z.im)
}

/// `z 2ⁿ`.
#[inline(always)]
fn ldexp<T: Real>(m: &Math, z: Complex<T>, n: i32) -> Complex<T> {
    Complex::new(m.ldexp(z.re, n), m.ldexp(z.im, n))
}

/// `z` as `w 2ⁿ`, with an even `n` and the larger part of `w` near 1.
#[inline(always)]
fn frexp<T: Real>(m: &Math, z: Complex<T>) -> (Complex<T>, i32) {
    let n = m.frexp(at_least(m.abs(z.re), m.abs(z.im))).1 & !1;
    (ldexp(m, z, -n), n)
}

/// As [`frexp`], but `n` is 0 unless the squares of the parts would overflow or underflow.
#[inline(always)]
fn squarable<T: Real>(m: &Math, z: Complex<T>) -> (Complex<T>, i32) {
    if m.rare(is_beyond(size(m, z), pick::<T>(1e15, 1e140))) { frexp(m, z) } else { (z, 0) }
}

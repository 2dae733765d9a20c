//! Polynomials with constant coefficients, lowest power first.
//!
//! Horner's rule has the fewest operations and the least error. The other schemes shorten the chain
//! of dependent operations, which is what limits a long polynomial.

use crate::element::Real;

/// `a * b + c`, rounded once, for code that has no `Math` at hand.
#[inline(always)]
pub(crate) fn fma<T: Real>(a: T, b: T, c: T) -> T {
    super::Math::complete(super::Precision::Strict).fma(a, b, c)
}

/// The most coefficients that a polynomial can have.
const MAX_TERMS: usize = 32;

/// Runs `$body` for each index below [`MAX_TERMS`], downwards. A loop that LLVM chose not to unroll
/// would keep the loop around it from being vectorised.
macro_rules! unrolled {
    ($index:ident => $body:block) => {
        unrolled!($index $body 31 30 29 28 27 26 25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0)
    };
    ($index:ident $body:block $($value:literal)+) => {
        $({
            const $index: usize = $value;
            $body
        })+
    };
}

/// Horner's rule over every `STEP`th coefficient from `FIRST` on.
#[inline(always)]
fn strided<T: Real, const N: usize, const FIRST: usize, const STEP: usize>(x: T, c: &[T; N]) -> T {
    const { assert!(N <= MAX_TERMS) };
    let mut sum = T::ZERO;
    unrolled!(K => {
        if const { K < N && matches!(K.checked_sub(FIRST), Some(past) if past % STEP == 0) } {
            sum = if const { K + STEP < N } { fma(sum, x, c[K % N]) } else { c[K % N] };
        }
    });
    sum
}

/// Horner's rule: one chain of `N - 1` operations.
#[inline(always)]
pub(crate) fn horner<T: Real, const N: usize>(x: T, c: &[T; N]) -> T {
    strided::<T, N, 0, 1>(x, c)
}

/// Horner's rule in `x²` on the even and the odd powers: two chains of half the length.
#[inline(always)]
pub(crate) fn even_odd<T: Real, const N: usize>(x: T, c: &[T; N]) -> T {
    fma(strided::<T, N, 1, 2>(x * x, c), x, strided::<T, N, 0, 2>(x * x, c))
}

/// As [`even_odd`], but the constant term is added last, which is nearly as accurate as [`horner`].
#[inline(always)]
pub(crate) fn constant_last<T: Real, const N: usize>(x: T, c: &[T; N]) -> T {
    fma(fma(strided::<T, N, 2, 2>(x * x, c), x, strided::<T, N, 1, 2>(x * x, c)), x, c[0])
}

/// The quotient of two polynomials.
#[inline(always)]
pub(crate) fn rational<T: Real, const N: usize, const D: usize>(
    x: T,
    numerator: &[T; N],
    denominator: &[T; D],
) -> T {
    horner(x, numerator) / horner(x, denominator)
}

/// Estrin's scheme on groups of four coefficients, which Horner's rule in `x⁴` then joins.
#[inline(always)]
pub(crate) fn estrin<T: Real, const N: usize>(x: T, c: &[T; N]) -> T {
    const { assert!(N <= MAX_TERMS) };
    let square = x * x;
    let mut sum = T::ZERO;
    unrolled!(K => {
        if const { K < N && K.is_multiple_of(4) } {
            let low = pair(x, c, K);
            let group = if const { K + 2 < N } { fma(pair(x, c, K + 2), square, low) } else { low };
            sum = if const { K + 4 < N } { fma(sum, square * square, group) } else { group };
        }
    });
    sum
}

/// `c[k] + c[k + 1] * x`, as far as there are coefficients.
#[inline(always)]
fn pair<T: Real, const N: usize>(x: T, c: &[T; N], k: usize) -> T {
    if k + 1 < N { fma(c[k + 1], x, c[k]) } else { c[k] }
}

//! Constants and bit patterns, for math that is written once for both precisions.

use super::polynomial::{constant_last, horner};
use super::wide::Wide;
use crate::element::Real;

/// Whether `T` is `f32`.
pub(crate) const fn is_single<T: Real>() -> bool {
    T::MANTISSA_DIGITS == f32::MANTISSA_DIGITS
}

/// The constant for `T`.
#[inline(always)]
pub(crate) fn pick<T: Real>(single: f32, double: f64) -> T {
    T::lit(if const { is_single::<T>() } { single.into() } else { double })
}

/// The double-word constant for `T`.
#[inline(always)]
pub(crate) fn pick_wide<T: Real>(single: [f32; 2], double: [f64; 2]) -> Wide<T> {
    Wide { hi: pick(single[0], double[0]), lo: pick(single[1], double[1]) }
}

/// Constants of either precision as `T`.
#[inline(always)]
pub(crate) fn lits<T: Real, From: Real, const N: usize>(values: &[From; N]) -> [T; N] {
    let mut converted = [T::ZERO; N];
    for k in 0..N {
        converted[k] = T::lit(values[k].to_f64());
    }
    converted
}

/// The polynomial for `T`, at `x`.
#[inline(always)]
pub(crate) fn pick_polynomial<T: Real, const S: usize, const D: usize>(
    x: T,
    single: &[f32; S],
    double: &[f64; D],
) -> T {
    let x = x.to_f64();
    if const { is_single::<T>() } {
        T::lit(horner(x as f32, single).into())
    } else {
        T::lit(if const { D < 8 } { horner(x, double) } else { constant_last(x, double) })
    }
}

/// Computes a `T` from the bits of others, as `u32` or `u64`, which the body can name `$Bits`.
macro_rules! from_bits {
    ($T:ident as $Bits:ident, |$($x:ident),+| $body:expr) => {
        if const { is_single::<$T>() } {
            #[allow(dead_code)]
            type $Bits = u32;
            $(let $x = ($x.to_f64() as f32).to_bits();)+
            $T::lit(f32::from_bits($body).into())
        } else {
            #[allow(dead_code)]
            type $Bits = u64;
            $(let $x = $x.to_f64().to_bits();)+
            $T::lit(f64::from_bits($body))
        }
    };
}
pub(crate) use from_bits;

/// Adding this rounds to an integer, and leaves that integer in the low bits of the sum.
#[inline(always)]
pub(crate) fn rounding_shift<T: Real>() -> T {
    T::lit(1.5) / T::EPSILON
}

/// `-x` if bit `bit` of `source` is set, and otherwise `x`.
#[inline(always)]
pub(crate) fn negate_by_bit<T: Real>(x: T, source: T, bit: u32) -> T {
    from_bits!(T as Bits, |x, source| x ^ (source >> bit << (Bits::BITS - 1)))
}

/// Whether bit `bit` of `x` is set.
#[inline(always)]
pub(crate) fn has_bit<T: Real>(x: T, bit: u32) -> bool {
    if const { is_single::<T>() } {
        (x.to_f64() as f32).to_bits() >> bit & 1 == 1
    } else {
        x.to_f64().to_bits() >> bit & 1 == 1
    }
}

/// `x`, lowered to `limit`. NaN stays.
#[inline(always)]
pub(crate) fn at_most<T: Real>(x: T, limit: T) -> T {
    if limit < x { limit } else { x }
}

/// `x`, raised to `limit`. NaN stays.
#[inline(always)]
pub(crate) fn at_least<T: Real>(x: T, limit: T) -> T {
    if limit > x { limit } else { x }
}

/// The smaller and the larger value. A NaN ends up as one of them.
#[inline(always)]
pub(crate) fn sorted<T: Real>(a: T, b: T) -> (T, T) {
    (at_most(a, b), at_least(b, a))
}

/// A power of two near the non-negative `x`, and its reciprocal. Both are normal numbers.
#[inline(always)]
pub(crate) fn binade<T: Real>(x: T) -> (T, T) {
    let (one, infinity) = (T::ONE, T::INFINITY);
    let x = at_most(at_least(x, T::MIN_POSITIVE), T::ONE / T::MIN_POSITIVE);
    let power = from_bits!(T as Bits, |x, infinity| x & infinity);
    (power, from_bits!(T as Bits, |one, power| (2 * one).wrapping_sub(power)))
}

/// `power / x` within 6%, for a constant power of two and a positive `x`. It is finite at zero.
///
/// The bits of a float are nearly linear in its logarithm.
#[inline(always)]
pub(crate) fn rough_quotient<T: Real>(power: f64, x: T) -> T {
    let (one, centred) = (T::ONE, T::lit(0.95 * power));
    from_bits!(T as Bits, |one, centred, x| (one + centred).wrapping_sub(x))
}

/// `x` to the power -1/3 within 4%, for a positive normal `x`.
#[inline(always)]
pub(crate) fn rough_inverse_cbrt<T: Real>(x: T) -> T {
    let (one, centred) = (T::ONE, T::lit(0.967));
    from_bits!(T as Bits, |one, centred, x| {
        const HALF: u32 = Bits::BITS / 2;
        const THIRD: Bits = (1 << HALF) / 3;
        (centred + (one >> HALF) * THIRD).wrapping_sub((x >> HALF) * THIRD)
    })
}

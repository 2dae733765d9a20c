//! The inverse hyperbolic functions.
//!
//! Each is the logarithm of a rounded argument, plus that argument's relative error:
//! `|x| + √(x² ± 1)` for `asinh` and `acosh`, or `2|x|` where the square could overflow, and
//! `(1 + |x|) / (1 - |x|)` for twice `atanh`.
//!
//! | Worst measured, in ULP | float32 | float64 |
//! |---|---|---|
//! | `asinh` | 0.92 at 0.24874087 | 0.90 at 0.24712539178367177 |
//! | `acosh` | 0.88 at 1.0290526 | 0.88 at 1.0290299409546035 |
//! | `atanh` | 0.93 at 0.123015106 | 0.85 at 0.1229586088193492 |

use super::Math;
use super::generic::pick;
use super::log::strict_log_plus;
use super::octave::{Octave, or_special};
use super::polynomial::fma;
use super::screen::Screen;
use super::wide::{Wide, fast_two_fma, fast_two_sum, two_product};
use crate::element::Real;

by_precision! {
    /// The inverse hyperbolic sine.
    pub fn asinh(x) = asinh, asinh, rounded for f32; moderate_asinh if is_moderate
}
by_precision! {
    /// The inverse hyperbolic cosine.
    pub fn acosh(x) = acosh, acosh, rounded for f32
}
by_precision! {
    /// The inverse hyperbolic tangent.
    pub fn atanh(x) = atanh, atanh, rounded for f32; atanh_argument => atanh_from
}

/// From here on, `√(x² ± 1)` is `x` to any precision needed, and soon the square overflows.
const HUGE: f64 = 1e18;

/// A rounded argument of the logarithm, and its relative error.
type Argument<T> = (T, T);

#[inline(always)]
fn asinh<T: Real>(m: &Math, x: T) -> T {
    let a = m.abs(x);
    odd(m, x, log_of_any(a, asinh_argument(m, a)))
}

#[inline(always)]
fn acosh<T: Real>(m: &Math, x: T) -> T {
    if x < T::ONE { T::NAN } else { log_of_any(x, acosh_argument(m, x)) }
}

#[inline(always)]
fn atanh<T: Real>(m: &Math, x: T) -> T {
    atanh_from(m, x, atanh_argument(m, x))
}

/// The first stage of `atanh`.
#[inline(always)]
pub(crate) fn atanh_argument<T: Real>(m: &Math, x: T) -> Argument<T> {
    let (above, below) = (fast_two_sum(T::ONE, m.abs(x)), fast_two_sum(T::ONE, -m.abs(x)));
    let ratio = above.hi / below.hi;
    let residual = fma(-ratio, below.hi, above.hi) + fma(-ratio, below.lo, above.lo);
    (ratio, residual / above.hi)
}

/// The second stage of `atanh`.
#[inline(always)]
pub(crate) fn atanh_from<T: Real>(m: &Math, x: T, argument: Argument<T>) -> T {
    odd(m, x, T::lit(0.5) * or_special(argument.0, log_of(argument)))
}

/// Whether `x` is far from overflowing when squared.
#[inline(always)]
pub(crate) fn is_moderate<T: Real>(_: &Math, x: T) -> Screen {
    Screen::magnitude_below(x, T::lit(HUGE))
}

/// `asinh(x)` for an `x` that [`is_moderate`].
#[inline(always)]
pub(crate) fn moderate_asinh<T: Real>(m: &Math, x: T) -> T {
    odd(m, x, log_of(asinh_argument(m, m.abs(x))))
}

#[inline(always)]
fn asinh_argument<T: Real>(m: &Math, a: T) -> Argument<T> {
    let square = fast_two_fma(a, a, T::ONE);
    let root = m.sqrt(square.hi);
    with_root_error(fast_two_sum(root, a), root, square)
}

#[inline(always)]
fn acosh_argument<T: Real>(m: &Math, x: T) -> Argument<T> {
    let (product, root) = (two_product(x, x), m.sqrt(fma(x, x, -T::ONE)));
    with_root_error(fast_two_sum(x, root), root, Wide { hi: product.hi - T::ONE, lo: product.lo })
}

/// The argument `sum`, of which one term was `root` in place of the exact root of `square`.
#[inline(always)]
fn with_root_error<T: Real>(sum: Wide<T>, root: T, square: Wide<T>) -> Argument<T> {
    let (residual, twice) = (fma(-root, root, square.hi) + square.lo, root + root);
    // The addend keeps a root of zero from giving 0 / 0.
    (sum.hi, fma(sum.lo, twice, residual) / fma(sum.hi, twice, T::MIN_POSITIVE))
}

#[inline(always)]
fn log_of<T: Real>((rounded, error): Argument<T>) -> T {
    strict_log_plus(Octave::of_normal(rounded), error)
}

/// The logarithm of `argument`, or of `2a` if `a` is huge.
#[inline(always)]
fn log_of_any<T: Real>(a: T, (rounded, error): Argument<T>) -> T {
    let (rounded, error, doublings) =
        if a < T::lit(HUGE) { (rounded, error, T::ZERO) } else { (a, T::ZERO, T::ONE) };
    let logarithm = strict_log_plus(Octave::of_normal(rounded).times_power(doublings), error);
    if a < T::INFINITY { logarithm } else { a }
}

/// Completes an odd function with slope 1 at zero from its `magnitude` away from zero.
#[inline(always)]
fn odd<T: Real>(m: &Math, x: T, magnitude: T) -> T {
    m.copysign(if m.abs(x) < pick::<T>(1e-4, 5e-9) { x } else { magnitude }, x)
}

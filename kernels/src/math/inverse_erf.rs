//! The inverses of `erf`, `erfc` and the normal distribution function.
//!
//! Each is `erfinv(y)`, given `y` and the exact distance `c = 1 - |y|`. Near the middle that is `y`
//! times a line in `w = -ln(1 - y²)`, and near the ends it is `√(-ln 2c)`; a small rational
//! corrects either. Strict float32 `erfinv` and `erfcinv` compute in float64.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `erfinv` | 0.52 at 0.81734216 | 1.58 at -0.9999999749288169 |
//! | `erfinv`, relaxed | 1.61 at 0.84121954 | as strict |
//! | `erfcinv` | 0.52 at 5.15918e-27 | 1.61 at 3.699034992385896e-8 |
//! | `erfcinv`, relaxed | 2.04 at 4.042962e-8 | as strict |
//! | `ndtri` | 1.72 at 7.1164286e-5 | 1.49 at 0.026317305138844865 |

use super::Math;
use super::coefficients::error_function::ROOT_2;
use super::coefficients::inverse_error_function::*;
use super::generic::{at_most, is_single, lits, pick_polynomial};
use super::log::{log_for_single, log_wide};
use super::octave::Octave;
use super::polynomial::{fma, horner};
use super::wide::{Wide, fast_two_sum};
use crate::element::Real;

/// An argument of `erfinv`.
#[derive(Clone, Copy)]
struct Argument<T> {
    y: Wide<T>,
    /// `1 - |y|`.
    distance: T,
}

impl<T: Real> Argument<T> {
    #[inline(always)]
    fn of_erf(m: &Math, y: T) -> Self {
        Self { y: Wide { hi: y, lo: T::ZERO }, distance: T::ONE - m.abs(y) }
    }

    #[inline(always)]
    fn of_erfc(_: &Math, c: T) -> Self {
        Self { y: fast_two_sum(T::ONE, -c), distance: at_most(c, T::lit(2.0) - c) }
    }

    #[inline(always)]
    fn of_ndtr(m: &Math, p: T) -> Self {
        Self { y: fast_two_sum(-T::ONE, p + p), ..Self::of_erfc(m, p + p) }
    }

    #[inline(always)]
    fn is_near(self) -> bool {
        self.distance >= T::lit(ERFINV_SWITCH)
    }

    /// `erfinv(y)`, times `scale` if there is one. With `for_single`, float64 stops at the accuracy
    /// of float32.
    #[inline(always)]
    fn invert(self, m: &Math, is_near: bool, scale: Option<Wide<T>>, for_single: bool) -> T {
        let c = self.distance;
        let product = if is_near { fma(-c, c, c + c) } else { c + c };
        let w = -if for_single {
            T::lit(log_for_single(product.to_f64()))
        } else {
            log_wide(if is_near { Octave::of_normal(product) } else { Octave::of(product) }).round()
        };
        let (root, line) = (m.sqrt(w), fma(w, T::lit(ERFINV_LINE[1]), T::lit(ERFINV_LINE[0])));
        let t = root - T::lit(ERFINV_ORIGIN);
        let near = (
            fitted(w, &ERFINV_NEAR_SINGLE_NUMERATOR, &ERFINV_NEAR_DOUBLE_NUMERATOR, for_single),
            fitted(w, &ERFINV_NEAR_SINGLE_DENOMINATOR, &ERFINV_NEAR_DOUBLE_DENOMINATOR, for_single),
        );
        let far = (
            fitted(t, &ERFINV_FAR_SINGLE_NUMERATOR, &ERFINV_FAR_DOUBLE_NUMERATOR, for_single),
            fitted(t, &ERFINV_FAR_SINGLE_DENOMINATOR, &ERFINV_FAR_DOUBLE_DENOMINATOR, for_single),
        );
        let sign = Wide { hi: m.copysign(T::ONE, self.y.hi), lo: T::ZERO };
        let (factor, base, (above, below)) =
            if is_near { (self.y, line, near) } else { (sign, root, far) };
        let Wide { hi, lo } = if let Some(scale) = scale { factor * scale } else { factor };
        let inside = fma(hi, base, fma(lo, base, hi * (above / below)));
        let outside = if c == T::ZERO { T::INFINITY } else { T::NAN };
        m.copysign(if is_near | (c > T::ZERO) { inside } else { outside }, self.y.hi)
    }
}

/// The polynomial for `T`, or the one for float32 in the precision of `T`.
#[inline(always)]
fn fitted<T: Real, const S: usize, const D: usize>(
    x: T,
    single: &[f32; S],
    double: &[f64; D],
    for_single: bool,
) -> T {
    if for_single { horner(x, &lits(single)) } else { pick_polynomial(x, single, double) }
}

/// Defines a method, and a module with its short cut for arguments that are all near the middle.
macro_rules! inverse {
    ($(#[$doc:meta])* $name:ident = $argument:ident, $scale:expr, widens: $widens:literal) => {
        pub(crate) mod $name {
            use super::*;

            by_precision! { $(#[$doc])* pub fn $name(x) = general, general; ordinary if is_ordinary }

            #[inline(always)]
            fn compute<T: Real>(m: &Math, x: T, is_near: bool) -> T {
                if $widens && is_single::<T>() && !m.is_relaxed() {
                    let widened = Argument::$argument(m, x.to_f64());
                    return T::lit(widened.invert(m, is_near, $scale, true));
                }
                Argument::$argument(m, x).invert(m, is_near, $scale, false)
            }

            #[inline(always)]
            fn general<T: Real>(m: &Math, x: T) -> T {
                compute(m, x, is_ordinary(m, x))
            }

            #[inline(always)]
            pub(crate) fn is_ordinary<T: Real>(m: &Math, x: T) -> bool {
                Argument::$argument(m, x).is_near()
            }

            #[inline(always)]
            pub(crate) fn ordinary<T: Real>(m: &Math, x: T) -> T {
                compute(m, x, true)
            }
        }
    };
}

inverse! {
    /// The inverse of `erf`.
    erfinv = of_erf, None, widens: true
}

inverse! {
    /// The inverse of `erfc`.
    erfcinv = of_erfc, None, widens: true
}

inverse! {
    /// The inverse of the standard normal distribution function.
    ndtri = of_ndtr, Some(Wide::lit(ROOT_2)), widens: false
}

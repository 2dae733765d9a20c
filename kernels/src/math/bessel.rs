//! The modified Bessel functions of orders 0 and 1, plain and scaled by `exp(-|x|)`.
//!
//! Near zero the plain function is `xⁿ P(x²)`, and further out the scaled one is `P(1/x) / √x`. An
//! exponential turns either into the other. Float32 computes in float64, and float64 sums the
//! leading terms in double words.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `i0` | 0.53 at 37.36685 | 1.49 at 13.95573570172497 |
//! | `i0e` | 0.53 at 3.3086934e33 | 1.43 at 1.1458780113066899e157 |
//! | `i1` | 0.53 at 13.299374 | 1.34 at -14.666504255042858 |
//! | `i1e` | 0.53 at 1.981996e26 | 1.49 at 12.703101191522714 |

use super::Math;
use super::coefficients::bessel::*;
use super::exp::{exp_for_single, exp_wide};
use super::generic::{at_most, is_single};
use super::polynomial::{estrin, even_odd, fma, horner};
use super::wide::{Wide, fast_two_sum, two_product};
use crate::element::Real;

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Zero,
    One,
}

/// The exponent that turns the polynomial's function into the one that is wanted.
#[inline(always)]
fn exponent(a: f64, is_scaled: bool) -> f64 {
    let (near, far) = if is_scaled { (-a, 0.0) } else { (0.0, a) };
    if a < BESSEL_SWITCH { near } else { far }
}

#[inline(always)]
fn for_single(a: f64, order: Order, is_scaled: bool) -> f64 {
    let (near, far) = match order {
        Order::Zero => (even_odd(a * a, &I0_NEAR_COARSE), &I0_FAR_COARSE),
        Order::One => (even_odd(a * a, &I1_NEAR_COARSE) * a, &I1_FAR_COARSE),
    };
    let far = horner(1.0 / a, far) * (1.0 / a).sqrt();
    exp_for_single(exponent(a, is_scaled)) * if a < BESSEL_SWITCH { near } else { far }
}

/// `P(a²)`. Its terms are positive and the middle ones lead, so plain Horner would gather errors.
#[inline(always)]
fn near(a: f64, coefficients: &[f64; 18], lows: &[f64; 7]) -> Wide<f64> {
    let (square, [_, _, _, _, _, _, _, rest @ ..]) = (two_product(a, a), coefficients);
    let mut sum = Wide { hi: even_odd(square.hi, rest), lo: 0.0 };
    macro_rules! steps {
        ($($k:literal)+) => {
            $(sum = sum * square + Wide { hi: coefficients[$k], lo: lows[$k] };)+
        };
    }
    steps!(6 5 4 3 2 1 0);
    sum
}

/// `P(1 / a)`.
#[inline(always)]
fn far(a: f64, [first, rest @ ..]: &[f64; 20], [low]: &[f64; 1]) -> Wide<f64> {
    fast_two_sum(*first, fma(estrin(1.0 / a, rest), 1.0 / a, *low))
}

#[inline(always)]
fn double(_: &Math, a: f64, order: Order, is_scaled: bool) -> f64 {
    let a = if is_scaled { a } else { at_most(a, 720.0) };
    let (near, far) = match order {
        Order::Zero => (
            near(a, &I0_NEAR_DOUBLE, &I0_NEAR_DOUBLE_LOW),
            far(a, &I0_FAR_DOUBLE, &I0_FAR_DOUBLE_LOW),
        ),
        Order::One => (
            near(a, &I1_NEAR_DOUBLE, &I1_NEAR_DOUBLE_LOW) * a,
            far(a, &I1_FAR_DOUBLE, &I1_FAR_DOUBLE_LOW),
        ),
    };
    let far = far * Math::strict().rsqrt(a);
    let (mantissa, n) = exp_wide(Wide { hi: exponent(a, is_scaled), lo: 0.0 });
    n.scale((mantissa.normalize() * if a < BESSEL_SWITCH { near } else { far }).round())
}

#[inline(always)]
fn bessel<T: Real>(m: &Math, x: T, order: Order, is_scaled: bool) -> T {
    let a = x.to_f64().abs();
    let magnitude = T::lit(if is_single::<T>() {
        for_single(if is_scaled { a } else { at_most(a, 100.0) }, order, is_scaled)
    } else {
        double(m, a, order, is_scaled)
    });
    if order == Order::One { m.copysign(magnitude, x) } else { magnitude }
}

impl Math {
    /// The modified Bessel function of the first kind and order 0.
    #[inline(always)]
    pub fn i0<T: Real>(&self, x: T) -> T {
        self.end_stages();
        bessel(self, x, Order::Zero, false)
    }

    /// `exp(-|x|) i0(x)`.
    #[inline(always)]
    pub fn i0e<T: Real>(&self, x: T) -> T {
        self.end_stages();
        bessel(self, x, Order::Zero, true)
    }

    /// The modified Bessel function of the first kind and order 1.
    #[inline(always)]
    pub fn i1<T: Real>(&self, x: T) -> T {
        self.end_stages();
        bessel(self, x, Order::One, false)
    }

    /// `exp(-|x|) i1(x)`.
    #[inline(always)]
    pub fn i1e<T: Real>(&self, x: T) -> T {
        self.end_stages();
        bessel(self, x, Order::One, true)
    }
}

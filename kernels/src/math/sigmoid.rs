//! The logistic function, and the activations that are made of it.
//!
//! With `exp(-t) = (1 + p) / 2ⁿ`, the sigmoid of `t` is `2ⁿ / (2ⁿ + 1 + p)`. That one form serves
//! both signs, and a factor can go in before the power of two, so subnormal results are rounded
//! once.
//!
//! | Worst ULP | float32 | float64 |
//! |---|---|---|
//! | `sigmoid` | 2.45 at -16.64359 | 1.47 at 8.000075838788726 |
//! | `silu` | 2.38 at -16.678152 | 1.49 at -712.893798583366 |
//! | `gelu_tanh` | 2.48 at -4.915307 | 1.46 at 3.999082018105728 |
//! | `mish` | 2.39 at -16.683136 | 1.60 at 0.6346072104664621 |
//! | `tanhshrink` | 2.07 at 0.98307025 | 1.80 at 0.9882875717184388 |

use super::Math;
use super::coefficients::activation::*;
use super::exp::{expm1_factor, reduce};
use super::exponent::Exponent;
use super::generic::{at_least, at_most, pick, pick_polynomial, pick_wide};
use super::polynomial::fma;
use super::wide::{Wide, fast_two_fma, two_product};
use crate::element::Real;

/// A `t` below which even a large multiple of `exp(t)` is zero.
#[inline(always)]
pub(super) fn underflow<T: Real>() -> T {
    pick(-170.0, -1400.0)
}

/// A `t` above which the sigmoid is 1.
const SATURATION: f64 = 40.0;

/// `exp(-t)` as `exp(r) / 2ⁿ`.
#[derive(Clone, Copy)]
struct Decay<T> {
    r: T,
    n: Exponent<T>,
}

impl<T: Real> Decay<T> {
    #[inline(always)]
    fn of(t: T) -> Self {
        let (remainder, n) = reduce(at_most(at_least(t, underflow()), T::lit(SATURATION)));
        Self { r: -remainder.round(), n }
    }

    /// `2ⁿ`.
    #[inline(always)]
    fn power(self) -> T {
        self.n.scale(T::ONE)
    }

    /// `2ⁿ (1 + exp(-t))`.
    #[inline(always)]
    fn divisor(self) -> T {
        fma(expm1_factor(self.r), self.r, T::ONE + self.power())
    }
}

impl Math {
    /// The logistic function, `1 / (1 + exp(-x))`.
    #[inline(always)]
    pub fn sigmoid<T: Real>(&self, x: T) -> T {
        self.end_stages();
        let decay = Decay::of(x);
        decay.power() / decay.divisor()
    }

    /// `x sigmoid(x)`.
    #[inline(always)]
    pub fn silu<T: Real>(&self, x: T) -> T {
        self.end_stages();
        let decay = Decay::of(x);
        decay.n.scale(at_least(x, underflow()) / decay.divisor())
    }

    /// `x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2`, which is `x` times the sigmoid of a cubic.
    #[inline(always)]
    pub fn gelu_tanh<T: Real>(&self, x: T) -> T {
        self.end_stages();
        // The exponential magnifies the cubic's error some hundred times, so it is a double word.
        let linear = pick_wide::<T>(GELU_LINEAR_SINGLE, GELU_LINEAR_DOUBLE);
        let cubic = pick_wide::<T>(GELU_CUBIC_SINGLE, GELU_CUBIC_DOUBLE);
        let x = at_least(x, pick(-12.0, -23.0));
        let bounded = at_most(x, T::lit(8.0));
        let square = two_product(bounded, bounded);
        let Wide { hi, lo } = fast_two_fma(cubic.hi, square.hi, linear.hi);
        let lo = lo + fma(cubic.hi, square.lo, fma(cubic.lo, square.hi, linear.lo));
        let t = Wide { hi, lo } * bounded;
        let (remainder, n) = reduce(t.hi);
        n.scale(x / Decay { r: -(remainder.hi + remainder.lo_plus(t.lo)), n }.divisor())
    }

    /// `x tanh(softplus(x))`.
    #[inline(always)]
    pub fn mish<T: Real>(&self, x: T) -> T {
        self.end_stages();
        // With E = exp(-x), it is x / (1 + E - E / (1 + 2E)).
        let decay = Decay::of(x);
        let (power, p) = (decay.power(), expm1_factor(decay.r) * decay.r);
        let share = (T::ONE + p) / fma(T::ONE + p, T::lit(2.0), power);
        decay.n.scale(at_least(x, underflow()) / (T::ONE + power + fma(-power, share, p)))
    }

    /// `x - tanh(x)`, which stays accurate near zero.
    #[inline(always)]
    pub fn tanhshrink<T: Real>(&self, x: T) -> T {
        self.end_stages();
        let a = self.abs(x);
        let square = two_product(a, a);
        let series = pick_polynomial(square.hi, &TANHSHRINK_SINGLE, &TANHSHRINK_DOUBLE);
        let near = (fma(a, square.hi, a * square.lo), fma(square.hi, series, T::lit(3.0)));
        let decay = Decay::of(at_least(-(a + a), T::lit(-SATURATION)));
        let far = (decay.power() + decay.power(), decay.divisor());
        let ((above, below), offset) = if a < T::ONE { (near, T::ZERO) } else { (far, a - T::ONE) };
        self.copysign(offset + above / below, x)
    }
}

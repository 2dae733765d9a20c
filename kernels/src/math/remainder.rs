//! Division with a remainder, on floats. Every result is exact or correctly rounded.
//!
//! While the quotient is small enough for floats to hold every integer, the floor of the rounded
//! quotient is right or one too large. A fused multiply-add then gives the remainder exactly, and
//! its sign tells which. Larger quotients are rare, and take long division.

use super::Math;
use crate::element::{Integer, Real};

/// `floor(x / y)` and `x` less that many `y`, for a `y` that is not negative.
#[inline(always)]
fn divide<T: Real>(m: &Math, x: T, y: T) -> (T, T) {
    let estimate = m.floor(x / y);
    // Zero times an infinite divisor would be NaN.
    let rest = if estimate == T::ZERO { x } else { m.fma(-estimate, y, x) };
    // The rest is NaN for a zero divisor and an infinite dividend, which are not rare.
    if m.rare((m.abs(estimate) > T::lit(2.0) / T::EPSILON) & !m.isnan(rest)) {
        return divide_long(x, y);
    }
    let is_over = rest < T::ZERO;
    let quotient = estimate - if is_over { T::ONE } else { T::ZERO };
    let is_undefined = m.isnan(rest) & (y != T::ZERO);
    (if is_undefined { rest } else { quotient }, rest + if is_over { y } else { T::ZERO })
}

#[cold]
#[inline(never)]
fn divide_long<T: Real>(x: T, y: T) -> (T, T) {
    let m = Math::default();
    let truncated = T::lit(x.to_f64() % y.to_f64());
    let remainder = if truncated < T::ZERO { truncated + y } else { truncated };
    // The floor rounds as the quotient does, unless it is the tie just below the rounded quotient.
    let quotient = x / y;
    let half_step = (quotient - m.nextafter(quotient, -T::INFINITY)) * T::lit(0.5);
    let is_tie = m.fma(half_step, y, m.fma(-quotient, y, x)) < y;
    (if is_tie { quotient - half_step } else { quotient }, remainder)
}

impl Math {
    /// [`floor_divide`](Self::floor_divide) and [`remainder`](Self::remainder) together.
    #[inline(always)]
    pub fn divmod<T: Real>(&self, a: T, b: T) -> (T, T) {
        let (quotient, remainder) = divide(self, if self.signbit(b) { -a } else { a }, self.abs(b));
        (quotient, self.copysign(remainder, b))
    }

    /// The floor of the exact quotient `a / b`, so that `floor_divide(1.0, 0.1)` is 9.
    #[inline(always)]
    pub fn floor_divide<T: Real>(&self, a: T, b: T) -> T {
        self.divmod(a, b).0
    }

    /// The remainder of `a / b` with the sign of `b`: Python's `%`.
    #[inline(always)]
    pub fn remainder<T: Real>(&self, a: T, b: T) -> T {
        self.divmod(a, b).1
    }

    /// The remainder of `a / b` with the sign of `a`: Rust's `%`.
    #[inline(always)]
    pub fn fmod<T: Real>(&self, a: T, b: T) -> T {
        self.copysign(divide(self, self.abs(a), self.abs(b)).1, a)
    }

    /// `a` less the nearest multiple of `b`, ties to an even one: IEEE's, C's and SYCL's `remainder`.
    #[inline(always)]
    pub fn ieee_remainder<T: Real>(&self, a: T, b: T) -> T {
        self.remquo(a, b).0
    }

    /// [`ieee_remainder`](Self::ieee_remainder), and the low 7 bits of that multiple's count with the sign of
    /// `a / b`. Beside a NaN the count is 0.
    #[inline(always)]
    pub fn remquo<T: Real>(&self, a: T, b: T) -> (T, i32) {
        let (mut x, y, period) = (self.abs(a), self.abs(b), T::lit(128.0));
        if self.rare((x / y > T::lit(0.25) / T::EPSILON) & self.isfinite(x) & (y > T::ZERO)) {
            x = divide_long(x, y * period).1;
        }
        let estimate = self.rint(x / y);
        let rest = if estimate == T::ZERO { x } else { self.fma(-estimate, y, x) };
        // A quotient that is nearly a tie may have been rounded to one.
        let step = if self.abs(rest + rest) > y { self.copysign(T::ONE, rest) } else { T::ZERO };
        let (count, rest) = (estimate + step, if step == T::ZERO { rest } else { rest - step * y });
        let low = self.fma(-period, self.floor(count / period), count);
        let is_negative = self.signbit(a) != self.signbit(b);
        (
            if self.signbit(a) { -rest } else { rest },
            i32::from_real(if is_negative { -low } else { low }),
        )
    }
}

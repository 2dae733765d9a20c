//! Functions that are exact or correctly rounded, most of them one instruction.

use super::Math;
use super::generic::at_most;
use crate::element::Real;

macro_rules! from_std {
    ($($(#[$doc:meta])* $name:ident($x:ident $(, $more:ident)*) = $method:ident;)+) => {
        impl Math {$(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name<T: Real>(&self, $x: T $(, $more: T)*) -> T {
                if const { T::MANTISSA_DIGITS == f32::MANTISSA_DIGITS } {
                    T::lit(($x.to_f64() as f32).$method($($more.to_f64() as f32),*).into())
                } else {
                    T::lit($x.to_f64().$method($($more.to_f64()),*))
                }
            }
        )+}
    };
}

from_std! {
    /// The absolute value.
    abs(x) = abs;
    /// The square root.
    sqrt(x) = sqrt;
    /// `a * b + c`, rounded once.
    fma(a, b, c) = mul_add;
    /// The largest integer that is not above `x`.
    floor(x) = floor;
    /// The smallest integer that is not below `x`.
    ceil(x) = ceil;
    /// The integer part of `x`.
    trunc(x) = trunc;
    /// The nearest integer, ties to even.
    rint(x) = round_ties_even;
    /// The magnitude of `x` with the sign of `sign`.
    copysign(x, sign) = copysign;
}

impl Math {
    /// Whether `x` is NaN.
    #[inline(always)]
    pub fn isnan<T: Real>(&self, x: T) -> bool {
        x.to_f64().is_nan()
    }

    /// Whether `x` is an infinity.
    #[inline(always)]
    pub fn isinf<T: Real>(&self, x: T) -> bool {
        self.abs(x) == T::INFINITY
    }

    /// Whether `x` is neither an infinity nor NaN.
    #[inline(always)]
    pub fn isfinite<T: Real>(&self, x: T) -> bool {
        self.abs(x) < T::INFINITY
    }

    /// Whether the sign bit is set, as it is for -0.
    #[inline(always)]
    pub fn signbit<T: Real>(&self, x: T) -> bool {
        self.copysign(T::ONE, x) < T::ZERO
    }
}

// The two selects agree unless the operands are opposite zeros or one is NaN. Their bits are then
// combined so that -0 is the smaller zero and the NaN survives.
macro_rules! extremes {
    ($($float:ident: $minimum:ident, $maximum:ident;)+) => {$(
        #[inline(always)]
        fn $minimum(_: &Math, a: $float, b: $float) -> $float {
            let (first, second) = (if a < b { a } else { b }, if b < a { b } else { a });
            $float::from_bits(first.to_bits() | second.to_bits())
        }

        #[inline(always)]
        fn $maximum(_: &Math, a: $float, b: $float) -> $float {
            let (first, second) = (if a > b { a } else { b }, if b > a { b } else { a });
            let all_ones_if_nan = if a.is_nan() | b.is_nan() { !0 } else { 0 };
            $float::from_bits(first.to_bits() & second.to_bits() | all_ones_if_nan)
        }
    )+};
}
extremes! {
    f32: minimum_single, maximum_single;
    f64: minimum_double, maximum_double;
}

by_precision! {
    /// The smaller value. NaN propagates, and -0 is below +0.
    pub fn minimum(a, b) = minimum_single, minimum_double; cheap
}
by_precision! {
    /// The larger value. NaN propagates, and +0 is above -0.
    pub fn maximum(a, b) = maximum_single, maximum_double; cheap
}

impl Math {
    /// The smaller value, ignoring a NaN unless both are.
    #[inline(always)]
    pub fn fmin<T: Real>(&self, a: T, b: T) -> T {
        self.minimum(if self.isnan(a) { b } else { a }, if self.isnan(b) { a } else { b })
    }

    /// The larger value, ignoring a NaN unless both are.
    #[inline(always)]
    pub fn fmax<T: Real>(&self, a: T, b: T) -> T {
        -self.fmin(-a, -b)
    }

    /// `x` limited to the range from `min` to `max`. NaN propagates, and `max` wins over `min`.
    #[inline(always)]
    pub fn clip<T: Real>(&self, x: T, min: T, max: T) -> T {
        self.minimum(self.maximum(x, min), max)
    }

    /// -1 below zero, +0 at either zero, 1 above zero, and NaN for NaN.
    #[inline(always)]
    pub fn sign<T: Real>(&self, x: T) -> T {
        if self.abs(x) > T::ZERO { self.copysign(T::ONE, x) } else { self.abs(x) }
    }

    /// The fractional and the integer part of `x`, both with its sign.
    #[inline(always)]
    pub fn modf<T: Real>(&self, x: T) -> (T, T) {
        let whole = self.trunc(x);
        (self.copysign(if x == whole { T::ZERO } else { x - whole }, x), whole)
    }

    /// `x - floor(x)`, kept below 1, and `floor(x)`. At a zero or an infinity the first is a zero of its sign.
    #[inline(always)]
    pub fn fract<T: Real>(&self, x: T) -> (T, T) {
        let floor = self.floor(x);
        let fraction = at_most(x - floor, T::ONE - T::EPSILON * T::lit(0.5));
        (if (x == T::ZERO) | self.isinf(x) { self.copysign(T::ZERO, x) } else { fraction }, floor)
    }

    /// The nearest integer, ties away from zero: C's and SYCL's `round`.
    #[inline(always)]
    pub fn round_half_away<T: Real>(&self, x: T) -> T {
        let whole = self.trunc(x);
        self.copysign(
            self.abs(whole) + if self.abs(x - whole) >= T::lit(0.5) { T::ONE } else { T::ZERO },
            x,
        )
    }

    /// `a - b` if that is positive, and otherwise +0. NaN propagates.
    #[inline(always)]
    pub fn fdim<T: Real>(&self, a: T, b: T) -> T {
        if a <= b { T::ZERO } else { a - b }
    }

    /// The value of the larger magnitude, or else `fmax`.
    #[inline(always)]
    pub fn maxmag<T: Real>(&self, a: T, b: T) -> T {
        let unless_a = if self.abs(b) > self.abs(a) { b } else { self.fmax(a, b) };
        if self.abs(a) > self.abs(b) { a } else { unless_a }
    }

    /// The value of the smaller magnitude, or else `fmin`.
    #[inline(always)]
    pub fn minmag<T: Real>(&self, a: T, b: T) -> T {
        let unless_a = if self.abs(b) < self.abs(a) { b } else { self.fmin(a, b) };
        if self.abs(a) < self.abs(b) { a } else { unless_a }
    }

    /// 0 below zero, `at_zero` at zero, 1 above zero, and NaN for NaN.
    #[inline(always)]
    pub fn heaviside<T: Real>(&self, x: T, at_zero: T) -> T {
        let step = if x > T::ZERO { T::ONE } else { T::ZERO };
        let number = if x == T::ZERO { at_zero } else { step };
        if self.isnan(x) { x } else { number }
    }
}

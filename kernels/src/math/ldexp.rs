//! Scaling by a power of two, and splitting one off. Both are correctly rounded.
//!
//! `ldexp` is one multiplication while 2ⁿ is a normal number. Otherwise it multiplies by three
//! powers of two whose exponents add up to `n`. The extreme factor is applied last, so a subnormal
//! result is rounded by that one product alone: an earlier product can only be inexact when the
//! result is zero or infinite anyway.

use super::Math;
use crate::element::{Integer, Real};

macro_rules! scaling {
    ($($float:ident, $bits:ident: $ldexp:ident, $frexp:ident;)+) => {$(
        #[inline(always)]
        fn $ldexp(m: &Math, x: $float, n: i64) -> $float {
            const BIAS: i64 = $float::MAX_EXP as i64 - 1;
            let power = |n: i64| {
                $float::from_bits((n.wrapping_add(BIAS) as $bits) << ($float::MANTISSA_DIGITS - 1))
            };
            if m.rare(n.wrapping_add(BIAS - 1) as u64 >= 2 * BIAS as u64) {
                let n = n.clamp(3 * (1 - BIAS), 3 * BIAS);
                let last = n.clamp(1 - BIAS, BIAS);
                let second = (n - last).clamp(1 - BIAS, BIAS);
                return x * power(n - last - second) * power(second) * power(last);
            }
            x * power(n)
        }

        #[inline(always)]
        fn $frexp(x: $float) -> ($float, i32) {
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
            const EXPONENT_FIELD: $bits = $float::INFINITY.to_bits();
            let is_subnormal = x.abs() < $float::MIN_POSITIVE;
            let bits = if is_subnormal { x / $float::EPSILON } else { x }.to_bits();
            let field = ((bits & EXPONENT_FIELD) >> FRACTION_BITS) as i32;
            let scaled_by = if is_subnormal { FRACTION_BITS as i32 } else { 0 };
            let fraction = $float::from_bits(bits & !EXPONENT_FIELD | (0.5 as $float).to_bits());
            let splits = x != 0.0 && x.abs() < $float::INFINITY;
            if splits { (fraction, field + $float::MIN_EXP - 1 - scaled_by) } else { (x, 0) }
        }
    )+};
}
scaling! {
    f32, u32: ldexp_single, frexp_single;
    f64, u64: ldexp_double, frexp_double;
}

impl Math {
    /// `x` times two to the power `n`, rounded once, for any `n`.
    #[inline(always)]
    pub fn ldexp<T: Real, N: Integer>(&self, x: T, n: N) -> T {
        let n = n.to_i64().unwrap_or(i64::MAX);
        if const { T::MANTISSA_DIGITS == f32::MANTISSA_DIGITS } {
            T::lit(ldexp_single(self, x.to_f64() as f32, n).into())
        } else {
            T::lit(ldexp_double(self, x.to_f64(), n))
        }
    }

    /// A fraction with a magnitude in [0.5, 1) and the power of two that scales it to `x`.
    /// Zeros, infinities and NaN come back as they are, with exponent 0.
    #[inline(always)]
    pub fn frexp<T: Real>(&self, x: T) -> (T, i32) {
        if const { T::MANTISSA_DIGITS == f32::MANTISSA_DIGITS } {
            let (fraction, exponent) = frexp_single(x.to_f64() as f32);
            (T::lit(fraction.into()), exponent)
        } else {
            let (fraction, exponent) = frexp_double(x.to_f64());
            (T::lit(fraction), exponent)
        }
    }

    /// `floor(log2 |x|)`, which is -∞ at zero and +∞ at an infinity.
    #[inline(always)]
    pub fn logb<T: Real>(&self, x: T) -> T {
        let exponent =
            if x == T::ZERO { -T::INFINITY } else { T::lit((self.frexp(x).1 - 1).into()) };
        if self.isfinite(x) { exponent } else { self.abs(x) }
    }

    /// [`logb`](Self::logb) as an integer: `i32::MIN` at zero, and `i32::MAX` at an infinity or NaN.
    #[inline(always)]
    pub fn ilogb<T: Real>(&self, x: T) -> i32 {
        let exponent = if x == T::ZERO { i32::MIN } else { self.frexp(x).1 - 1 };
        if self.isfinite(x) { exponent } else { i32::MAX }
    }
}

//! The grid of values that a floating-point type has.

use rug::Float;
use ufunctor::DType;

/// The range and precision of a float type, or of a complex float's parts.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The real type.
    pub dtype: DType,
    /// The significant bits.
    pub digits: i32,
    /// The exponent of the smallest positive value.
    pub least_exponent: i32,
    /// The smallest positive value.
    pub least: f64,
    /// The smallest positive normal value.
    pub least_normal: f64,
    /// The distance from one to the next larger value.
    pub eps: f64,
    /// The largest finite value.
    pub max: f64,
}

impl Format {
    /// The format of `dtype`. Other types have the grid of float64, which only tests of them ask for.
    pub fn of(dtype: DType) -> Self {
        let Some(info) = dtype.finfo() else { return Self { dtype, ..Self::of(DType::Float64) } };
        Self {
            dtype: dtype.component(),
            digits: info.mantissa_digits as i32,
            least_exponent: libm::ilogb(info.smallest_subnormal),
            least: info.smallest_subnormal,
            least_normal: info.smallest_normal,
            eps: info.eps,
            max: info.max,
        }
    }

    /// The exponent of the step from `x` away from zero.
    pub fn step_exponent(self, x: &Float) -> i32 {
        x.get_exp().map_or(i32::MIN, |exponent| exponent - self.digits).max(self.least_exponent)
    }

    /// The exponent of one ULP at `x`. At a power of two that is the smaller of the two steps, so
    /// an error under 1 ULP means that a result which the type holds is exact.
    pub fn ulp_exponent(self, x: &Float) -> i32 {
        let mut below = Float::with_val(x.prec().max(64), &*x.as_abs());
        if below.is_normal() {
            below.next_down();
        }
        self.step_exponent(&below)
    }

    /// The float nearest to `x`, ties to even. `rug`'s own `to_f32` misrounds subnormals.
    pub fn nearest(self, x: &Float) -> f64 {
        let step = self.step_exponent(x);
        let rounded = ((x.clone() >> step).round_even() << step).to_f64();
        if rounded.abs() > self.max { rounded * f64::INFINITY } else { rounded }
    }

    /// How far `x` is from the nearest value that is halfway between two floats, in steps.
    pub fn distance_to_midpoint(self, x: &Float) -> f64 {
        if !x.is_normal() || *x.as_abs() >= self.overflow() {
            return 0.5;
        }
        ((x.clone().abs() >> self.step_exponent(x)).fract() - 0.5_f64).abs().to_f64()
    }

    /// Whether `x` is halfway between two floats.
    pub fn is_midpoint(self, x: &Float) -> bool {
        let half_steps = || x.clone() >> (self.step_exponent(x) - 1);
        x.is_normal() && half_steps().is_integer() && self.distance_to_midpoint(x) == 0.0
    }

    /// The value that an overflow stands for: one step past the largest.
    pub fn overflow(self) -> Float {
        let max = Float::with_val(64, self.max);
        (Float::with_val(64, 1) << self.step_exponent(&max)) + max
    }

    /// Whether an overflow gives NaN, for want of an infinity.
    pub fn overflows_to_nan(self) -> bool {
        self.dtype == DType::Float8E4M3
    }
}

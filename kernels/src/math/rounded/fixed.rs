//! Numbers with 256 bits after the point, which settle the hardest roundings.
//!
//! A product is cut off, and errs by less than 2⁻²⁵³. Each series takes an argument that was divided by
//! 2¹⁰, and its 19 terms leave out less than 2⁻²¹⁵, or 2⁻²⁵⁰ for the exponential. Squaring it back
//! magnifies its error about 2¹¹ times.

use std::f64::consts::LOG2_E;
use std::ops::{Add, Mul, Neg, Sub};

use crate::math::Math;
use crate::math::coefficients::rounded_double::{LN_2_FIXED, LN_10_FIXED, PI_FIXED};

const WORDS: usize = 5;
const HALVINGS: i32 = 10;
const TERMS: usize = 19;

/// `1 / k!`.
const INVERSE_FACTORIALS: [Fixed; TERMS] = {
    let mut all = [Fixed::ONE; TERMS];
    let mut k = 2;
    while k < TERMS {
        all[k] = all[k - 1].over(k as u64);
        k += 1;
    }
    all
};

/// The integer part and then the fraction, in two's complement.
#[derive(Clone, Copy)]
pub(super) struct Fixed([u64; WORDS]);

impl Fixed {
    const ZERO: Self = Self([0; WORDS]);
    pub const ONE: Self = Self([1, 0, 0, 0, 0]);
    pub const LN_2: Self = Self(LN_2_FIXED);
    pub const LN_10: Self = Self(LN_10_FIXED);
    pub const PI: Self = Self(PI_FIXED);

    /// `x` times `2ⁿ`, which must be under 2⁶³. Infinity counts as 2¹⁰²⁴.
    pub fn scaled(x: f64, n: i32) -> Self {
        let (field, fraction) = ((x.to_bits() >> 52) as i32 & 0x7ff, x.to_bits() & ((1 << 52) - 1));
        let significand = fraction | u64::from(field > 0) << 52;
        let size =
            Self(std::array::from_fn(|word| match field.max(1) - 1075 + n + 64 * word as i32 {
                shift @ 0..64 => significand << shift,
                shift @ -63..0 => significand >> -shift,
                _ => 0,
            }));
        if x < 0.0 { -size } else { size }
    }

    /// The mean of two floats, times `2ⁿ`.
    pub fn midpoint([a, b]: [f64; 2], n: i32) -> Self {
        Self::scaled(a, n - 1) + Self::scaled(b, n - 1)
    }

    pub fn is_negative(self) -> bool {
        (self.0[0] as i64) < 0
    }

    pub fn exceeds(self, other: Self) -> bool {
        (other - self).is_negative()
    }

    fn abs(self) -> Self {
        if self.is_negative() { -self } else { self }
    }

    /// The quotient of a number that is not negative.
    const fn over(self, divisor: u64) -> Self {
        let (mut words, mut rest, mut word) = (self.0, 0, 0);
        while word < WORDS {
            let dividend = rest << 64 | words[word] as u128;
            (words[word], rest) = ((dividend / divisor as u128) as u64, dividend % divisor as u128);
            word += 1;
        }
        Self(words)
    }

    /// The product of two numbers that are not negative.
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let (mut words, mut carried) = ([0; WORDS], 0);
        for column in (0..=WORDS).rev() {
            let (mut low, mut high) = (carried, 0);
            for word in column.saturating_sub(WORDS - 1)..WORDS.min(column + 1) {
                let product = u128::from(self.0[word]) * u128::from(other.0[column - word]);
                (low, high) = (low + u128::from(product as u64), high + (product >> 64));
            }
            if column < WORDS {
                words[column] = low as u64;
            }
            carried = high + (low >> 64);
        }
        Self(words)
    }

    /// A number that is not negative, as the argument of a series.
    fn shrunk(self) -> Self {
        self.times(Self::scaled(1.0, -HALVINGS))
    }

    /// `exp(self)` as `m 2ⁿ`, with `m` from 1 to a little over 2, and within 2⁻²³⁵. The argument is under 2¹¹.
    pub fn exp(self) -> (Self, i32) {
        let roughly = f64::from((self.0[0] << 16 | self.0[1] >> 48) as i32) / 65536.0;
        let n = (roughly * LOG2_E - 1e-9).floor();
        let r = (self - Self::LN_2 * n.into()).shrunk();
        let mut sum = Self::ZERO;
        for &coefficient in INVERSE_FACTORIALS.iter().rev() {
            sum = sum.times(r) + coefficient;
        }
        ((0..HALVINGS).fold(sum, |root, _| root.times(root)), n as i32)
    }

    /// `ln x` within 2⁻²³⁰, for a positive float32 `x`. The exponential shows what float64 leaves out.
    pub fn log(x: f64) -> Self {
        let guess = Self::from(Math::strict().log(x));
        let (mantissa, n) = (-guess).exp();
        let excess = mantissa * Self::scaled(x, n) - Self::ONE;
        // The excess is under 2⁻⁴⁵, so five terms of `ln(1 + excess)` are enough.
        guess + (1..=5).rev().fold(Self::ZERO, |sum, k| (Self::ONE.over(k) - sum) * excess)
    }

    /// The cosine and the sine of an angle from 0 to π, within 2⁻²⁰⁰, or 2⁻²³⁵ for one under 1/2.
    pub fn cos_sin(self) -> (Self, Self) {
        let r = self.shrunk();
        let square = r.times(r);
        let series = |first: usize| {
            let coefficients = INVERSE_FACTORIALS[first..].iter().step_by(2);
            coefficients.rev().fold(Self::ZERO, |sum, &coefficient| coefficient - sum.times(square))
        };
        let doubled = |(cos, sin): (Self, Self), _| ((cos - sin) * (cos + sin), (cos + cos) * sin);
        (0..HALVINGS).fold((series(0), series(1).times(r)), doubled)
    }
}

impl From<f64> for Fixed {
    fn from(x: f64) -> Self {
        Self::scaled(x, 0)
    }
}

impl Add for Fixed {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        let mut carry = false;
        for word in (0..WORDS).rev() {
            (self.0[word], carry) = self.0[word].carrying_add(other.0[word], carry);
        }
        self
    }
}

impl Sub for Fixed {
    type Output = Self;

    #[inline(always)]
    fn sub(mut self, other: Self) -> Self {
        let mut borrow = false;
        for word in (0..WORDS).rev() {
            (self.0[word], borrow) = self.0[word].borrowing_sub(other.0[word], borrow);
        }
        self
    }
}

impl Neg for Fixed {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Mul for Fixed {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let size = self.abs().times(other.abs());
        if self.is_negative() == other.is_negative() { size } else { -size }
    }
}

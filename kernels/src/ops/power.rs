//! Powers of floats and integers, and the short cuts for a scalar exponent.

use super::arithmetic::{IdentityFunctor, ReciprocalFunctor};
use super::ordinary::ordinary_first;
use crate::element::{Constant, DType, Element, Integer, Real, with_types};
use crate::functor::Functor;
use crate::isa::LANES;
use crate::loops::Loop;
use crate::math::generic::{at_least, is_single};
use crate::math::{CORRECTLY_ROUNDED, Math, STRICT, Tier, pow, rounded};

const NEGATIVE_POWER: &str = "Integers to negative integer powers are not allowed.";

functor! {
    /// `x` to the power `y`.
    PowFunctor;
}
ordinary_first! {
    PowFunctor(x: T, y: T) = pow,
    pow::ordinary_exponent => pow::ordinary_power,
    pow::is_ordinary,
    else pow::exponent => pow::power
}

/// Raises `N` integers by squaring, in step, until the longest exponent runs out.
#[inline(always)]
fn integer_powers<T: Integer, const N: usize>(
    m: &Math,
    mut squares: [T; N],
    mut exponents: [T; N],
) -> [T; N] {
    let (zero, one) = (T::zero(), T::one());
    let (mut powers, mut all_bits) = ([one; N], zero);
    for lane in 0..N {
        all_bits = all_bits | exponents[lane];
        powers[lane] = if exponents[lane] & one == one { squares[lane] } else { one };
    }
    m.fail_if(all_bits < zero, NEGATIVE_POWER);
    while all_bits > one {
        all_bits = all_bits >> 1;
        for lane in 0..N {
            exponents[lane] = exponents[lane].unsigned_shr(1);
            squares[lane] = squares[lane].wrapping_mul(&squares[lane]);
            let factor = if exponents[lane] & one == one { squares[lane] } else { one };
            powers[lane] = powers[lane].wrapping_mul(&factor);
        }
    }
    powers
}

macro_rules! integer_pow {
    (; $($T:ty),+) => {$(
        impl Functor<($T, $T)> for PowFunctor {
            type Out = $T;
            const SUPPORTS_VEC: bool = true;

            #[inline(always)]
            fn call(&self, m: &Math, (x, y): ($T, $T)) -> $T {
                integer_powers(m, [x], [y])[0]
            }

            #[inline(always)]
            fn call_vec(&self, m: &Math, &(x, y): &([$T; LANES], [$T; LANES])) -> [$T; LANES] {
                integer_powers(m, x, y)
            }
        }
    )+};
}
with_types! { [integers] integer_pow!() }

functor! {
    /// `x` to the power 0.
    OneFunctor;
    [integers] |_, _: T| -> T { 1 }
    [reals] |_, _: T| -> T { 1.0 }
}

functor! {
    /// `x` to the power 3.
    CubeFunctor;
    [integers] |_, x: T| -> T { x.wrapping_mul(x).wrapping_mul(x) }
    [f64] |m, x: T| -> T { pow::cube(m, x) }
    [f32] |m, x: T| -> T {
        if !m.is_correctly_rounded() {
            return pow::cube(m, x);
        }
        let wide = f64::from(x);
        rounded::single::whole_power(m, x, 3.0, wide * wide * wide)
    }
}

functor! {
    /// `x` to the power 1/2.
    HalfPowerFunctor;
    [reals] |m, x: T| -> T { pow::root(m, x) }
}

/// `x` to a small whole power. It holds no flag, for which LLVM would make a copy of the loop.
struct WholePower<T, const IS_NEGATIVE: bool> {
    exponent: T,
    masks: [u64; 4],
    /// The result has the sign of `x` raised to this: -∞ for an odd power, and 1 for an even one.
    least: T,
}

impl<T: Real, const IS_NEGATIVE: bool> Functor<T> for WholePower<T, IS_NEGATIVE> {
    type Out = T;

    #[inline(always)]
    fn call(&self, m: &Math, x: T) -> T {
        if const { is_single::<T>() } && m.is_correctly_rounded() {
            let [single, y] = [x.to_f64() as f32, self.exponent.to_f64() as f32];
            let product = pow::product_of_squares(single, self.masks, IS_NEGATIVE);
            let magnitude = T::lit(rounded::single::whole_power(m, single, y, product).into());
            return m.copysign(magnitude, at_least(x, self.least));
        }
        let (magnitude, is_accurate) = pow::multiplied_out(m, x, self.masks, IS_NEGATIVE);
        if m.rare(!is_accurate) {
            return Math::strict().pow(x, self.exponent);
        }
        m.copysign(magnitude, at_least(x, self.least))
    }
}

fn whole_power<T: Real, const IF_ROUNDED: Tier>(exponent: f64) -> Loop {
    let least = if exponent % 2.0 == 0.0 { T::ONE } else { -T::INFINITY };
    let (masks, exponent) = (pow::bit_masks(exponent.abs()), T::lit(exponent));
    match exponent < T::ZERO {
        true => Loop::shared_in_tiers::<T, _, IF_ROUNDED>(WholePower::<T, true> {
            exponent,
            masks,
            least,
        }),
        false => Loop::shared_in_tiers::<T, _, IF_ROUNDED>(WholePower::<T, false> {
            exponent,
            masks,
            least,
        }),
    }
}

/// The loop for a scalar exponent that needs no logarithm.
pub fn direct_power(exponent: Constant) -> Option<Loop> {
    macro_rules! offer {
        ($power:literal, $Functor:ident; $($T:ty),+) => {$(
            if exponent.dtype() == <$T>::DTYPE && exponent.to_scalar().to_f64() == $power {
                return Some(Loop::builtin::<$T, $Functor>());
            }
        )+};
    }
    with_types! { [integers, reals] offer!(0.0, OneFunctor) }
    with_types! { [integers, reals] offer!(1.0, IdentityFunctor) }
    with_types! { [integers, f64] offer!(3.0, CubeFunctor) }
    with_types! { [reals] offer!(0.5, HalfPowerFunctor) }
    with_types! { [reals] offer!(-1.0, ReciprocalFunctor) }
    let value = exponent.to_scalar().to_f64();
    match exponent.dtype() {
        DType::Float32 if value == 3.0 => {
            Some(Loop::builtin_in_tiers::<f32, CubeFunctor, STRICT, CORRECTLY_ROUNDED>())
        }
        DType::Float32 if pow::is_small_whole(&Math::strict(), value) => {
            Some(whole_power::<f32, CORRECTLY_ROUNDED>(value))
        }
        DType::Float64 if pow::is_small_whole(&Math::strict(), value) => {
            Some(whole_power::<f64, STRICT>(value))
        }
        _ => super::complex::direct_power(exponent),
    }
}

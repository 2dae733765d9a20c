//! The single steps that every cast is put together from.

use std::marker::PhantomData;

use crate::element::{
    Complex, Element, F4E2M1, F6E2M3, F6E3M2, F8E4M3, F8E5M2, F8E5M3, F8E8M0, I4, NarrowFloat, U4,
    bf16, f16, round_to_odd,
};
use crate::functor::{Functor, map_lanes};
use crate::isa::{self, Isa, LANES, Truncate};
use crate::loops::FromParameters;
use crate::math::Math;
use crate::math::generic::rounding_shift;

/// Converts to `To`. Integers wrap, floats round to nearest even, and a float becomes an integer by
/// truncating and saturating.
pub struct CastFunctor<To>(PhantomData<To>);

impl<To: Element> FromParameters for CastFunctor<To> {
    fn from_parameters(_: &[f64]) -> Self {
        Self(PhantomData)
    }
}

macro_rules! casts {
    ($($From:tt => $To:tt |$x:ident| $body:expr;)+) => {
        $(casts!(@from $From $To $x $body);)+
    };
    (@from [$($From:ty),+] $To:tt $x:ident $body:expr) => {
        $(casts!(@to $From, $To $x $body);)+
    };
    (@to $From:ty, [$($To:ty),+] $x:ident $body:expr) => {$(
        impl Functor<$From> for CastFunctor<$To> {
            type Out = $To;

            #[inline(always)]
            fn call(&self, _: &Math, $x: $From) -> $To {
                $body
            }
        }
    )+};
}

casts! {
    [i8, i16, i32, i64, u8, u16, u32, u64] => [u8, u16, u32, u64, f32] |x| x as _;
    [i8, i16, i32, u8, u16, u32, u64] => [f64] |x| x as _;
    [u8, u16, u32, u64] => [bool] |x| x != 0;
    [f32, f64] => [bool] |x| x != 0.0;
    [f32, f64] => [i8, i16, i32, u8, u16, u32, u64] |x| x.truncate();
    [f32, f64] => [f32, f64] |x| x as _;
    [f32] => [bf16, F8E4M3, F8E5M2, F8E8M0, F6E2M3, F6E3M2, F4E2M1, F8E5M3] |x| NarrowFloat::nearest(x);
    [bf16, F8E4M3, F8E5M2, F8E8M0, F6E2M3, F6E3M2, F4E2M1, F8E5M3] => [f32] |x| x.widen();
    [u8] => [I4] |x| I4::wrapping_new(x as i8);
    [u8] => [U4] |x| U4::wrapping_new(x);
    [f32, f64] => [I4] |x| I4::wrapping_new(Truncate::<i32>::truncate(x).clamp(-8, 7) as i8);
    [f32, f64] => [U4] |x| U4::wrapping_new(Truncate::<i32>::truncate(x).clamp(0, 15) as u8);
}

impl Functor<i64> for CastFunctor<f64> {
    type Out = f64;

    /// AVX2 lacks this conversion. There each half becomes the low bits of a float, exactly, and
    /// only their sum rounds.
    #[inline(always)]
    fn call(&self, m: &Math, x: i64) -> f64 {
        const LOW: f64 = (1_u64 << 52) as f64;
        const HIGH: f64 = ((1_u128 << 84) + (1 << 63)) as f64;
        if m.cpu().isa() != Isa::Avx2 {
            return x as f64;
        }
        let low = f64::from_bits(LOW.to_bits() | u64::from(x as u32));
        let high = f64::from_bits(HIGH.to_bits() ^ (x as u64 >> 32));
        (high - (HIGH + LOW)) + low
    }
}

macro_rules! to_int64 {
    ($($Float:ty),+) => {$(
        impl Functor<$Float> for CastFunctor<i64> {
            type Out = i64;

            /// AVX2 lacks this conversion, so there only small values stay on the vector unit.
            #[inline(always)]
            fn call(&self, m: &Math, x: $Float) -> i64 {
                if m.cpu().isa() != Isa::Avx2 || m.rare(x.is_nan() | (x.abs() >= (1_u64 << 51) as $Float)) {
                    return x.truncate();
                }
                let shift = rounding_shift::<f64>();
                (f64::from(x.trunc()) + shift).to_bits().wrapping_sub(shift.to_bits()) as i64
            }
        }
    )+};
}
to_int64!(f32, f64);

impl Functor<f32> for CastFunctor<f16> {
    type Out = f16;
    const SUPPORTS_VEC: bool = true;

    #[inline(always)]
    fn call(&self, _: &Math, x: f32) -> f16 {
        f16::nearest(x)
    }

    #[inline(always)]
    fn call_vec(&self, m: &Math, block: &[f32; LANES]) -> [f16; LANES] {
        let Some(rounded) = isa::half::round(m.cpu(), block) else {
            return map_lanes::<f32, _>(self, m, block);
        };
        rounded
    }
}

impl Functor<f16> for CastFunctor<f32> {
    type Out = f32;
    const SUPPORTS_VEC: bool = true;

    #[inline(always)]
    fn call(&self, _: &Math, x: f16) -> f32 {
        x.widen()
    }

    #[inline(always)]
    fn call_vec(&self, m: &Math, block: &[f16; LANES]) -> [f32; LANES] {
        let Some(widened) = isa::half::widen(m.cpu(), block) else {
            return map_lanes::<f16, _>(self, m, block);
        };
        widened
    }
}

/// Folds the 11 bits that float64 may drop into one sticky bit, which makes the conversion exact.
#[inline(always)]
fn with_sticky_bit(magnitude: u64) -> u64 {
    const DROPPED: u64 = 0x7ff;
    let folded = (magnitude | (magnitude & DROPPED).wrapping_add(DROPPED)) & !DROPPED;
    if magnitude >> f64::MANTISSA_DIGITS == 0 { magnitude } else { folded }
}

functor! {
    /// One step towards a narrow float, rounded to odd so that only the last step really rounds.
    ToOddFunctor;
    [f64] |_, x: T| -> f32 { round_to_odd(x) }
    [u64] |_, x: T| -> f64 { with_sticky_bit(x) as f64 }
    [i64] |m, x: T| -> f64 {
        let magnitude = with_sticky_bit(x.unsigned_abs()) as i64;
        CastFunctor::<f64>(PhantomData).call(m, if x < 0 { magnitude.wrapping_neg() } else { magnitude })
    }
}

functor! {
    /// The bits of a real number, followed by those of a zero imaginary part.
    ToComplexFunctor;
    [u64] |_, x: T| -> Complex<T> { Complex::new(x, 0) }
}

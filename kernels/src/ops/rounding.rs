//! Rounding to integers and to decimal places.

use crate::element::{Complex, Real, f16, with_types};
use crate::functor::Functor;
use crate::loops::FromParameters;
use crate::math::Math;

functor! {
    /// Rounds up.
    CeilFunctor;
    [reals] |m, x: T| -> T { m.ceil(x) }
}

functor! {
    /// Rounds down.
    FloorFunctor;
    [reals] |m, x: T| -> T { m.floor(x) }
}

functor! {
    /// Rounds towards zero.
    TruncFunctor;
    [reals] |m, x: T| -> T { m.trunc(x) }
}

functor! {
    /// Rounds to the nearest integer, ties to even.
    RintFunctor;
    [reals] |m, x: T| -> T { m.rint(x) }
    [complexes] |m, z: T| -> T { Complex::new(m.rint(z.re), m.rint(z.im)) }
}

functor! {
    /// `x - trunc(x)`, which is NaN for an infinity.
    FracFunctor;
    [reals] |m, x: T| -> T { x - m.trunc(x) }
}

functor! {
    /// The fractional and the integer part.
    ModfFunctor;
    [reals] |m, x: T| -> (T, T) { m.modf(x) }
}

/// Rounds to a number of decimal places, ties to even.
#[derive(Clone, Copy, Debug)]
pub struct RoundFunctor {
    decimals: i32,
    /// Ten to the power `abs(decimals)`.
    scale: f64,
    /// The same, if `u64` holds it.
    integer_scale: Option<u64>,
}

impl FromParameters for RoundFunctor {
    fn from_parameters(values: &[f64]) -> Self {
        let decimals = values[0] as i32;
        let places = decimals.unsigned_abs();
        // These are NumPy's products, and `powi` may differ between machines.
        let scale = (0..places.min(f64::MAX_10_EXP as u32 + 1)).fold(1.0, |scale, _| scale * 10.0);
        Self { decimals, scale, integer_scale: 10u64.checked_pow(places) }
    }
}

impl RoundFunctor {
    /// Scales, rounds and scales back, as NumPy does. But where the decimal place is finer than the
    /// type, or nearly so, the roundings on the way must not move a value that needs none.
    #[inline(always)]
    fn real<T: Real>(&self, m: &Math, x: T) -> T {
        let (scale, finest) = (T::lit(self.scale), T::lit(2.0) / T::EPSILON);
        if self.decimals == 0 {
            return m.rint(x);
        }
        let is_down = self.decimals < 0;
        let scaled = if is_down { x / scale } else { x * scale };
        let mut units = m.rint(scaled);
        // Up here `scaled` has one fraction bit, so it may be a tie that the exact value is not.
        let (excess, half) = if is_down {
            (m.fma(-units, scale, x), T::lit(0.5) * scale)
        } else {
            (m.fma(x, scale, -units), T::lit(0.5))
        };
        if (m.abs(scaled) >= T::lit(0.25) * finest) & (m.abs(excess) > half) {
            units += m.copysign(T::ONE, excess);
        }
        let rounded = match is_down {
            true if units == T::ZERO => units,
            true => units * scale,
            false => units / scale,
        };
        if m.abs(scaled) < finest { rounded } else { x }
    }

    /// Rounds exactly to tens, hundreds or the like, wrapping.
    #[inline(always)]
    fn magnitude(&self, x: u64) -> u64 {
        let Some(scale @ 1..) = self.integer_scale else { return 0 };
        let (units, rest) = (x / scale, x % scale);
        (units + u64::from(rest + (units & 1) > scale / 2)).wrapping_mul(scale)
    }
}

macro_rules! round {
    ($groups:tt |$this:ident, $m:tt, $x:ident| -> $Out:ty $body:block) => {
        with_types! { $groups round!(@each $this $m $x $Out, $body) }
    };
    (@each $this:ident $m:tt $x:ident $Out:ty, $body:block; $($T:ty),+) => {$(
        const _: () = {
            type T = $T;
            impl Functor<T> for RoundFunctor {
                type Out = $Out;

                #[inline(always)]
                fn call(&self, $m: &Math, $x: T) -> $Out {
                    let $this = self;
                    $body
                }
            }
        };
    )+};
}

round!([reals] |to, m, x| -> T { to.real(m, x) });
round!([complexes] |to, m, z| -> T { Complex::new(to.real(m, z.re), to.real(m, z.im)) });
round!([bool] |to, _, x| -> f16 { if x & (to.decimals >= 0) { f16::ONE } else { f16::ZERO } });
round!([integers] |to, _, x| -> T {
    if to.decimals >= 0 {
        return x;
    }
    let magnitude = to.magnitude(x.abs_diff(0) as _) as T;
    if x > 0 { magnitude } else { magnitude.wrapping_neg() }
});

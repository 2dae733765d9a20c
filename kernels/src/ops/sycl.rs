//! SYCL's built-in functions that NumPy lacks.

use crate::element::{Integer, NarrowFloat};

from_math! {
    SinpiFunctor: [reals] sinpi(x: T) -> T;
    CospiFunctor: [reals] cospi(x: T) -> T;
    TanpiFunctor: [reals] tanpi(x: T) -> T;
    AsinpiFunctor: [reals] asinpi(x: T) -> T;
    AcospiFunctor: [reals] acospi(x: T) -> T;
    AtanpiFunctor: [reals] atanpi(x: T) -> T;
    Atan2piFunctor: [reals] atan2pi(y: T, x: T) -> T;
    SincosFunctor: [reals] sincos(x: T) -> (T, T);
    FdimFunctor: [reals] fdim(a: T, b: T) -> T;
    FractFunctor: [reals] fract(x: T) -> (T, T);
    IlogbFunctor: [reals] ilogb(x: T) -> i32;
    LogbFunctor: [reals] logb(x: T) -> T;
    LgammaRFunctor: [reals] lgamma_r(x: T) -> (T, i32);
    MaxmagFunctor: [reals] maxmag(a: T, b: T) -> T;
    MinmagFunctor: [reals] minmag(a: T, b: T) -> T;
    PownFunctor: [reals] pown(x: T, n: i64) -> T;
    PowrFunctor: [reals] powr(x: T, y: T) -> T;
    RootnFunctor: [reals] rootn(x: T, n: i64) -> T;
    RemquoFunctor: [reals] remquo(a: T, b: T) -> (T, i32);
    IeeeRemainderFunctor: [reals] ieee_remainder(a: T, b: T) -> T;
    RoundHalfAwayFunctor: [reals] round_half_away(x: T) -> T;
    StepFunctor: [reals] step(edge: T, x: T) -> T;
    SmoothstepFunctor: [reals] smoothstep(edge0: T, edge1: T, x: T) -> T;

    AbsDiffFunctor: [integers] abs_diff(a: T, b: T) -> <T as Integer>::Unsigned;
    AddSatFunctor: [integers] add_sat(a: T, b: T) -> T;
    SubSatFunctor: [integers] sub_sat(a: T, b: T) -> T;
    MadSatFunctor: [integers] mad_sat(a: T, b: T, c: T) -> T;
    HaddFunctor: [integers] hadd(a: T, b: T) -> T;
    RhaddFunctor: [integers] rhadd(a: T, b: T) -> T;
    ClzFunctor: [integers] clz(x: T) -> T;
    CtzFunctor: [integers] ctz(x: T) -> T;
    MulHiFunctor: [integers] mul_hi(a: T, b: T) -> T;
    MadHiFunctor: [integers] mad_hi(a: T, b: T, c: T) -> T;
    RotateFunctor: [integers] rotate(x: T, count: T) -> T;
}

implement! {
    FractFunctor;
    [narrow_floats] |m, x: T| -> (T, T) {
        let (fraction, floor) = m.fract(x.widen());
        let below_one = T::from_bits(T::nearest(1.0).to_bits() - 1).widen();
        (T::nearest(if fraction > below_one { below_one } else { fraction }), T::nearest(floor))
    }
}

functor! {
    /// `Math::upsample`.
    UpsampleFunctor;
    [i8] |m, high: T, low: u8| -> i16 { m.upsample(high, low) }
    [u8] |m, high: T, low: u8| -> u16 { m.upsample(high, low) }
    [i16] |m, high: T, low: u16| -> i32 { m.upsample(high, low) }
    [u16] |m, high: T, low: u16| -> u32 { m.upsample(high, low) }
    [i32] |m, high: T, low: u32| -> i64 { m.upsample(high, low) }
    [u32] |m, high: T, low: u32| -> u64 { m.upsample(high, low) }
}

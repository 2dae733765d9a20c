//! SYCL's built-in functions that NumPy lacks.

use super::Op;
use crate::ops::sycl::*;

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! sycl_ops {
    ($then:ident) => { $then! {
        /// `sin(π x)`, which is exactly zero at integers.
        sinpi(x) = Op::new(loops![SinpiFunctor + rounded_f32: T for reals]).ulp(1.0, 1.0);
        /// `cos(π x)`, which is exactly zero halfway between integers.
        cospi(x) = Op::new(loops![CospiFunctor + rounded_f32: T for reals]).ulp(1.0, 1.0);
        /// `tan(π x)`, which is infinite halfway between integers.
        tanpi(x) = Op::new(loops![TanpiFunctor + rounded_f32: T for reals]).ulp(1.0, 1.0);
        /// `asin(x) / π`.
        asinpi(x) = Op::new(loops![AsinpiFunctor + rounded_f32: T for reals]).ulp(1.0, 1.0);
        /// `acos(x) / π`.
        acospi(x) = Op::new(loops![AcospiFunctor + rounded_f32: T for reals]).ulp(1.0, 1.0);
        /// `atan(x) / π`.
        atanpi(x) = Op::new(loops![AtanpiFunctor + rounded_f32: T for reals]).ulp(1.0, 1.0);
        /// `atan2(y, x) / π`.
        atan2pi(y, x) = Op::new(loops![Atan2piFunctor + rounded_f32: (T, T) for reals]).ulp(1.0, 1.0);
        /// The sine and the cosine of `x` radians.
        sincos(x) -> 2 = Op::new(loops![SincosFunctor + rounded_f32: T for reals]).ulp(1.0, 1.0);

        /// `x` to the integer power `n`, which may be negative.
        pown(x, n) = Op::new(loops![PownFunctor: (T, i64) for reals]).ulp(1.0, 1.0);
        /// `exp(y ln x)`: `pow`, but NaN for a negative `x`, for any NaN, and for 0⁰, ∞⁰ and 1 to an infinite power.
        powr(x, y) = Op::new(loops![PowrFunctor: (T, T) for reals]).ulp(1.0, 1.0);
        /// The `n`th root, for an integer `n`. An odd root of a negative number is negative.
        rootn(x, n) = Op::new(loops![RootnFunctor: (T, i64) for reals]).ulp(1.0, 1.0);
        /// `floor(log2 |x|)`.
        logb(x) = Op::new(loops![LogbFunctor: T for reals]);
        /// `logb` as int32: the least at zero, and the greatest at an infinity or NaN.
        ilogb(x) = Op::new(loops![IlogbFunctor: T for reals]);
        /// `lgamma`, and the int32 sign of `Γ(x)`, which is 0 at a pole.
        lgamma_r(x) -> 2 = Op::new(loops![LgammaRFunctor: T for reals]).ulp(4.0, 4.0);

        /// `x - floor(x)`, kept below 1, and `floor(x)`.
        fract(x) -> 2 = Op::new(loops![FractFunctor: T for reals, narrow_floats]);
        /// The nearest integer, ties away from zero: C's and SYCL's `round`.
        round_half_away(x) = Op::new(loops![RoundHalfAwayFunctor: T for reals]);
        /// `a` less the nearest multiple of `b`: IEEE's, C's and SYCL's `remainder`.
        ieee_remainder(a, b) = Op::new(loops![IeeeRemainderFunctor: (T, T) for reals]).slow();
        /// `ieee_remainder`, and as int32 the low 7 bits of that multiple's count, with the sign of `a / b`.
        remquo(a, b) -> 2 = Op::new(loops![RemquoFunctor: (T, T) for reals]).slow();
        /// `a - b` if that is positive, and otherwise 0.
        fdim(a, b) = Op::new(loops![FdimFunctor: (T, T) for reals]);
        /// The value of the larger magnitude, or else `fmax`.
        maxmag(a, b) = Op::new(loops![MaxmagFunctor: (T, T) for reals]);
        /// The value of the smaller magnitude, or else `fmin`.
        minmag(a, b) = Op::new(loops![MinmagFunctor: (T, T) for reals]);
        /// 0 where `x` is below `edge`, and 1 elsewhere.
        step(edge, x) = Op::new(loops![StepFunctor: (T, T) for reals]);
        /// `t² (3 - 2t)`, where `t` is how far `x` is from `edge0` to `edge1`, limited to [0, 1].
        smoothstep(edge0, edge1, x) = Op::new(loops![SmoothstepFunctor: (T, T, T) for reals]).ulp(2.0, 2.0);

        /// `|a - b|`, in the unsigned type of the same width.
        abs_diff(a, b) = Op::new(loops![AbsDiffFunctor: (T, T) for integers]).depends_on_width();
        /// `a + b`, or the end of the type's range that it passes.
        add_sat(a, b) = Op::new(loops![AddSatFunctor: (T, T) for integers]).depends_on_width();
        /// `a - b`, or the end of the type's range that it passes.
        sub_sat(a, b) = Op::new(loops![SubSatFunctor: (T, T) for integers]).depends_on_width();
        /// `a * b + c`, or the end of the type's range that it passes.
        mad_sat(a, b, c) = Op::new(loops![MadSatFunctor: (T, T, T) for integers]).depends_on_width();
        /// The mean of two integers, rounded down, without overflow.
        hadd(a, b) = Op::new(loops![HaddFunctor: (T, T) for integers]);
        /// The mean of two integers, rounded up, without overflow.
        rhadd(a, b) = Op::new(loops![RhaddFunctor: (T, T) for integers]);
        /// The number of zeros above the highest one, or the width for 0.
        clz(x) = Op::new(loops![ClzFunctor: T for integers]).depends_on_width();
        /// The number of zeros below the lowest one, or the width for 0.
        ctz(x) = Op::new(loops![CtzFunctor: T for integers]).depends_on_width();
        /// The high half of `a * b`.
        mul_hi(a, b) = Op::new(loops![MulHiFunctor: (T, T) for integers]).depends_on_width();
        /// `mul_hi(a, b) + c`, which wraps.
        mad_hi(a, b, c) = Op::new(loops![MadHiFunctor: (T, T, T) for integers]).depends_on_width();
        /// The bits of `x` moved `count` places up, with those that leave coming in at the bottom.
        rotate(x, count) = Op::new(loops![RotateFunctor: (T, T) for integers]).depends_on_width();
        /// The bits of `high` above those of `low`, which is unsigned, in a type of twice the width.
        upsample(high, low) = Op::new(loops![
            UpsampleFunctor: (T, u8) for i8, u8; UpsampleFunctor: (T, u16) for i16, u16; UpsampleFunctor: (T, u32) for i32, u32
        ]).depends_on_width();
    }};
}
sycl_ops!(define);

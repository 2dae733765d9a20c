//! Arithmetic, comparison, logic, rounding and the like.

use super::literal::by_reciprocal;
use super::{Op, Rule};
use crate::element::{Complex, bf16, f16};
use crate::loops::accumulator::Opcode;
use crate::ops::arithmetic::*;
use crate::ops::bitwise::*;
use crate::ops::comparison::*;
use crate::ops::division::*;
use crate::ops::floating::*;
use crate::ops::gcd::*;
use crate::ops::nan_to_num::*;
use crate::ops::narrow::*;
use crate::ops::parts::*;
use crate::ops::rounding::*;
use crate::ops::selection::*;
use crate::ops::ternary::*;

/// A comparison, which has loops for a signed integer beside a uint64 too.
macro_rules! comparison {
    ($Functor:ident $(, $complex_integers:ident)?) => {
        Op::new(loops![
            $Functor: (T, T) for bool, integers, reals, complexes;
            $Functor: (T, u64) for i64; $Functor: (T, i64) for u64;
            $(
                $Functor: (T, T) for $complex_integers;
                $Functor: (Complex<T>, Complex<u64>) for i64;
                $Functor: (Complex<T>, Complex<i64>) for u64;
            )?
        ])
        .rule(Rule::Compare)
    };
}

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! exact_ops {
    ($then:ident) => { $then! {
        /// `a + b`.
        add(a, b) = Op::new(loops![AddFunctor: (T, T) for bool, integers, reals, complexes, complex_integers; NarrowAdd: (T, T) for f16, bf16]).opcode(Opcode::Add);
        /// `a - b`.
        subtract(a, b) = Op::new(loops![SubtractFunctor: (T, T) for integers, reals, complexes, complex_integers; NarrowSubtract: (T, T) for f16, bf16]).refuses_bool().opcode(Opcode::Subtract);
        /// `a * b`.
        multiply(a, b) = Op::new(loops![MultiplyFunctor: (T, T) for bool, integers, reals, complex_integers, complexes; NarrowMultiply: (T, T) for f16, bf16]).complex_ulp(4.0).opcode(Opcode::Multiply);
        /// `a / b`. Integers divide as float64.
        divide(a, b) aka "true_divide" = Op::new(loops![DivideFunctor: (T, T) for reals, complexes; NarrowDivide: (T, T) for f16, bf16]).rule(Rule::TrueDivide).rewritten(by_reciprocal).complex_ulp(4.0).opcode(Opcode::Divide);
        /// `-x`.
        negative(x) = Op::new(loops![NegativeFunctor: T for integers, reals, complexes, complex_integers]).refuses_bool().opcode(Opcode::Negative);
        /// `+x`, a copy.
        positive(x) = Op::new(loops![IdentityFunctor: T for integers, reals, complexes, complex_integers]).refuses_bool();
        /// The absolute value, which is real.
        abs(x) aka "absolute" = Op::new(loops![IdentityFunctor: T for bool, unsigned; AbsFunctor: T for signed, reals, complexes]).complex_ulp(1.0).opcode(Opcode::Abs);
        /// The absolute value of a real number, as a float.
        fabs(x) = Op::new(loops![AbsFunctor: T for reals]);
        /// -1, 0 or 1, and `x / abs(x)` for a complex number.
        sign(x) = Op::new(loops![SignFunctor: T for integers, reals, complexes]).refuses_bool().complex_ulp(4.0);
        /// `1 / x`, which truncates on integers.
        reciprocal(x) = Op::new(loops![ReciprocalFunctor: T for integers, reals, complexes]).complex_ulp(4.0);
        /// 0 below zero, `at_zero` at zero, and 1 above.
        heaviside(x, at_zero) = Op::new(loops![HeavisideFunctor: (T, T) for reals]);
        /// `x * x`.
        square(x) = Op::new(loops![SquareFunctor: T for integers, reals, complexes]).complex_ulp(4.0).opcode(Opcode::Square);
        /// The square root.
        sqrt(x) = Op::new(loops![SqrtFunctor: T for reals, complexes]).complex_ulp(4.0).opcode(Opcode::Sqrt);

        /// The floor of the exact quotient: `a // b`. An integer divided by zero gives 0.
        floor_divide(a, b) = Op::new(loops![FloorDivideFunctor: (T, T) for integers, reals]).on_scalar(floor_divide_by_literal).slow();
        /// The remainder with the sign of `b`: Python's `a % b`.
        remainder(a, b) aka "mod" = Op::new(loops![RemainderFunctor: (T, T) for integers, reals]).on_scalar(remainder_by_literal).slow();
        /// The remainder with the sign of `a`: C's `fmod`.
        fmod(a, b) = Op::new(loops![FmodFunctor: (T, T) for integers, reals]).on_scalar(fmod_by_literal).slow();
        /// `floor_divide` and `remainder` together.
        divmod(a, b) -> 2 = Op::new(loops![DivmodFunctor: (T, T) for integers, reals]).slow();
        /// The greatest common divisor of the absolute values.
        gcd(a, b) = Op::new(loops![GcdFunctor: (T, T) for integers]).refuses_bool().slow();
        /// The least common multiple of the absolute values.
        lcm(a, b) = Op::new(loops![LcmFunctor: (T, T) for integers]).refuses_bool().slow();

        /// `a * b + c`, rounded once.
        fma(a, b, c) = Op::new(loops![FmaFunctor: (T, T, T) for reals, narrow_floats]);
        /// `a + b * c`, as PyTorch's function of this name.
        addcmul(a, b, c) = Op::new(loops![AddcmulFunctor: (T, T, T) for integers, reals, complexes]).ulp(1.0, 1.0).complex_ulp(4.0);
        /// `a + b / c`, as PyTorch's function of this name. Integers divide as float64.
        addcdiv(a, b, c) = Op::new(loops![AddcdivFunctor: (T, T, T) for reals, complexes]).rule(Rule::TrueDivide).ulp(2.0, 2.0).complex_ulp(4.0);
        /// `start + weight * (end - start)`, which is exactly `end` for a weight of one.
        lerp(start, end, weight) = Op::new(loops![LerpFunctor: (T, T, T) for reals, complexes]).ulp(2.0, 2.0).complex_ulp(4.0);

        /// The smallest integer that is not below `x`.
        ceil(x) = Op::new(loops![IdentityFunctor: T for bool, integers; CeilFunctor: T for reals]);
        /// The largest integer that is not above `x`.
        floor(x) = Op::new(loops![IdentityFunctor: T for bool, integers; FloorFunctor: T for reals]);
        /// The integer part of `x`.
        trunc(x) = Op::new(loops![IdentityFunctor: T for bool, integers; TruncFunctor: T for reals]);
        /// The nearest integer, ties to even, as a float.
        rint(x) = Op::new(loops![RintFunctor: T for reals, complexes]);
        /// `x` rounded to `decimals` places, ties to even. A negative number rounds to tens, hundreds and so on.
        round(x; decimals: i32 = 0) aka "around" = Op::new(loops![RoundFunctor: T for bool, integers, reals, complexes]).slow();
        /// `x - trunc(x)`.
        frac(x) = Op::new(loops![FracFunctor: T for reals]);
        /// The fractional and the integer part of `x`, both with its sign.
        modf(x) -> 2 = Op::new(loops![ModfFunctor: T for reals]);

        /// `x * 2ⁿ`, rounded once, for an integer `n` of any size.
        ldexp(x, n) = Op::new(loops![
            LdexpFunctor: (T, i32) for reals; LdexpFunctor: (T, i64) for reals; LdexpFunctor: (T, u64) for reals
        ]).rule(Rule::Scale);
        /// The fraction, with a magnitude in [0.5, 1), and the int32 exponent of `x`.
        frexp(x) -> 2 = Op::new(loops![FrexpFunctor: T for reals]);
        /// Whether `x` is NaN.
        isnan(x) = Op::new(loops![IsnanFunctor: T for reals, complexes]).opcode(Opcode::IsNan);
        /// Whether `x` is infinite.
        isinf(x) = Op::new(loops![IsinfFunctor: T for reals, complexes]);
        /// Whether `x` is neither infinite nor NaN.
        isfinite(x) = Op::new(loops![IsfiniteFunctor: T for reals, complexes]);
        /// Whether `x` is positive infinity.
        isposinf(x) = Op::new(loops![IsposinfFunctor: T for reals]);
        /// Whether `x` is negative infinity.
        isneginf(x) = Op::new(loops![IsneginfFunctor: T for reals]);
        /// Whether the sign bit is set, as it is for -0.
        signbit(x) = Op::new(loops![SignbitFunctor: T for reals]);
        /// The magnitude of `x` with the sign of `sign`.
        copysign(x, sign) = Op::new(loops![CopysignFunctor: (T, T) for reals]);
        /// The neighbour of `x` on the side of `towards`, or `towards` if they are equal.
        nextafter(x, towards) = Op::new(loops![NextafterFunctor: (T, T) for reals, narrow_floats]);
        /// The step from `x` to its neighbour further from zero. On float16 it is the step upwards, as in NumPy.
        spacing(x) = Op::new(loops![SpacingFunctor: T for reals, narrow_floats]);
        /// `x` with NaNs and infinities replaced. `f64::MAX` and `f64::MIN`, the defaults, stand for the ends of the finite range of `x`'s type.
        nan_to_num(x; nan: f64 = 0.0, posinf: f64 = f64::MAX, neginf: f64 = f64::MIN) = Op::new(loops![
            IdentityFunctor: T for bool, integers;
            NanToNumFunctor: T for reals, narrow_floats, complexes, ComplexF16, ComplexBf16
        ]);

        /// `a == b`.
        equal(a, b) = comparison!(EqualFunctor, complex_integers).opcode(Opcode::Equal);
        /// `a != b`.
        not_equal(a, b) = comparison!(NotEqualFunctor, complex_integers).opcode(Opcode::NotEqual);
        /// `a < b`. Complex numbers are ordered by real and then imaginary part.
        less(a, b) = comparison!(LessFunctor).opcode(Opcode::Less);
        /// `a <= b`.
        less_equal(a, b) = comparison!(LessEqualFunctor).opcode(Opcode::LessEqual);
        /// `a > b`.
        greater(a, b) = comparison!(GreaterFunctor).opcode(Opcode::Greater);
        /// `a >= b`.
        greater_equal(a, b) = comparison!(GreaterEqualFunctor).opcode(Opcode::GreaterEqual);
        /// Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.
        isclose(a, b; rtol: f64 = 1e-5, atol: f64 = 1e-8, equal_nan: bool = false) =
            Op::new(loops![IscloseFunctor: (T, T) for reals, complexes]).rule(Rule::TrueDivide);

        /// Whether both are nonzero.
        logical_and(a, b) = Op::new(loops![AndFunctor: (T, T) for bool]).rule(Rule::Logical);
        /// Whether either is nonzero.
        logical_or(a, b) = Op::new(loops![OrFunctor: (T, T) for bool]).rule(Rule::Logical);
        /// Whether exactly one is nonzero.
        logical_xor(a, b) = Op::new(loops![XorFunctor: (T, T) for bool]).rule(Rule::Logical);
        /// Whether `x` is zero.
        logical_not(x) = Op::new(loops![InvertFunctor: T for bool]).rule(Rule::Logical);

        /// `a & b`.
        bitwise_and(a, b) = Op::new(loops![AndFunctor: (T, T) for bool, integers]).opcode(Opcode::And);
        /// `a | b`.
        bitwise_or(a, b) = Op::new(loops![OrFunctor: (T, T) for bool, integers]).opcode(Opcode::Or);
        /// `a ^ b`.
        bitwise_xor(a, b) = Op::new(loops![XorFunctor: (T, T) for bool, integers]).opcode(Opcode::Xor);
        /// `x` with every bit flipped.
        bitwise_invert(x) aka "invert", "bitwise_not" = Op::new(loops![InvertFunctor: T for bool, integers]);
        /// `x << count`. A count that is negative, or the width or more, gives 0.
        bitwise_left_shift(x, count) aka "left_shift" = Op::new(loops![LeftShiftFunctor: (T, T) for integers]).opcode(Opcode::LeftShift);
        /// `x >> count`. A count that is negative, or the width or more, gives 0, or -1 for a negative `x`.
        bitwise_right_shift(x, count) aka "right_shift" = Op::new(loops![RightShiftFunctor: (T, T) for integers]).opcode(Opcode::RightShift);
        /// The number of ones in `abs(x)`, as uint8.
        bitwise_count(x) = Op::new(loops![BitCountFunctor: T for integers]);

        /// The real part.
        real(x) = Op::new(loops![IdentityFunctor: T for bool, integers, reals; RealFunctor: T for complexes, complex_integers]);
        /// The imaginary part.
        imag(x) = Op::new(loops![ImagFunctor: T for bool, integers, reals, complexes, complex_integers]);
        /// The complex conjugate.
        conj(x) aka "conjugate" = Op::new(loops![IdentityFunctor: T for integers, reals; ConjFunctor: T for complexes, complex_integers]);
        /// `x` as a complex number, with every infinity mapped to `inf ± 0j`: C's `cproj`.
        proj(x) = Op::new(loops![ProjFunctor: T for reals, complexes]);

        /// The larger value. NaN propagates, and +0 is above -0.
        maximum(a, b) = Op::new(loops![MaximumFunctor: (T, T) for bool, integers, reals, complexes]).opcode(Opcode::Maximum);
        /// The smaller value. NaN propagates, and -0 is below +0.
        minimum(a, b) = Op::new(loops![MinimumFunctor: (T, T) for bool, integers, reals, complexes]).opcode(Opcode::Minimum);
        /// The larger value, ignoring a NaN unless both are.
        fmax(a, b) = Op::new(loops![MaximumFunctor: (T, T) for bool, integers; FmaxFunctor: (T, T) for reals, complexes]);
        /// The smaller value, ignoring a NaN unless both are.
        fmin(a, b) = Op::new(loops![MinimumFunctor: (T, T) for bool, integers; FminFunctor: (T, T) for reals, complexes]);
        /// `minimum(maximum(x, min), max)`.
        clip(x, min, max) = Op::new(loops![ClipFunctor: (T, T, T) for bool, integers, reals, complexes]).rule(Rule::Clip);
        /// `a` where `condition` is true, and `b` elsewhere.
        r#where(condition, a, b) = Op::new(loops![WhereFunctor: (bool, T, T) for unsigned, Bits128]).rule(Rule::Select).opcode(Opcode::Where);
    }};
}
exact_ops!(define);

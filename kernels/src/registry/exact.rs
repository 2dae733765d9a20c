//! Arithmetic, comparison, logic, rounding and the like.

use super::{Op, Rule};
use crate::ops::arithmetic::*;
use crate::ops::bitwise::*;
use crate::ops::comparison::*;
use crate::ops::floating::*;
use crate::ops::parts::*;
use crate::ops::selection::*;

/// An ordering or equality, which has loops for a signed integer beside a uint64 too.
macro_rules! comparison {
    ($Functor:ident $(, $more:ident)?) => {
        Op::new(loops![
            $Functor: (T, T) for bool, integers, reals, complexes $(, $more)?;
            $Functor: (T, u64) for i64; $Functor: (T, i64) for u64
        ])
        .rule(Rule::Compare)
    };
}

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! exact_ops {
    ($then:ident) => { $then! {
        /// `a + b`.
        add(a, b) = Op::new(loops![AddFunctor: (T, T) for bool, integers, reals, complexes, complex_integers]);
        /// `a - b`.
        subtract(a, b) = Op::new(loops![SubtractFunctor: (T, T) for integers, reals, complexes, complex_integers]).refuses_bool();
        /// `a * b`.
        multiply(a, b) = Op::new(loops![MultiplyFunctor: (T, T) for bool, integers, reals, complex_integers]);
        /// `a / b`. Integers divide as float64.
        divide(a, b) aka "true_divide" = Op::new(loops![DivideFunctor: (T, T) for reals]).rule(Rule::TrueDivide);
        /// `-x`.
        negative(x) = Op::new(loops![NegativeFunctor: T for integers, reals, complexes, complex_integers]).refuses_bool();
        /// `+x`, a copy.
        positive(x) = Op::new(loops![IdentityFunctor: T for integers, reals, complexes, complex_integers]).refuses_bool();
        /// The absolute value, which is real.
        abs(x) aka "absolute" = Op::new(loops![IdentityFunctor: T for bool, unsigned; AbsFunctor: T for signed, reals]);
        /// The absolute value of a real number, as a float.
        fabs(x) = Op::new(loops![AbsFunctor: T for reals]);
        /// -1, 0 or 1, and `x / abs(x)` for a complex number.
        sign(x) = Op::new(loops![SignFunctor: T for integers, reals]).refuses_bool();
        /// `1 / x`, which truncates on integers.
        reciprocal(x) = Op::new(loops![ReciprocalFunctor: T for integers, reals]);
        /// 0 below zero, `at_zero` at zero, and 1 above.
        heaviside(x, at_zero) = Op::new(loops![HeavisideFunctor: (T, T) for reals]);
        /// `x * x`.
        square(x) = Op::new(loops![SquareFunctor: T for integers, reals]);
        /// The square root.
        sqrt(x) = Op::new(loops![SqrtFunctor: T for reals]);

        /// `x * 2ⁿ`, rounded once, for an integer `n` of any size.
        ldexp(x, n) = Op::new(loops![
            LdexpFunctor: (T, i32) for reals; LdexpFunctor: (T, i64) for reals; LdexpFunctor: (T, u64) for reals
        ]).rule(Rule::Scale);
        /// The fraction, with a magnitude in [0.5, 1), and the int32 exponent of `x`.
        frexp(x) -> 2 = Op::new(loops![FrexpFunctor: T for reals]);
        /// Whether `x` is NaN.
        isnan(x) = Op::new(loops![IsnanFunctor: T for reals, complexes]);

        /// `a == b`.
        equal(a, b) = comparison!(EqualFunctor, complex_integers);
        /// `a != b`.
        not_equal(a, b) = comparison!(NotEqualFunctor, complex_integers);
        /// `a < b`. Complex numbers are ordered by real and then imaginary part.
        less(a, b) = comparison!(LessFunctor);
        /// `a <= b`.
        less_equal(a, b) = comparison!(LessEqualFunctor);
        /// `a > b`.
        greater(a, b) = comparison!(GreaterFunctor);
        /// `a >= b`.
        greater_equal(a, b) = comparison!(GreaterEqualFunctor);

        /// Whether both are nonzero.
        logical_and(a, b) = Op::new(loops![AndFunctor: (T, T) for bool]).rule(Rule::Logical);
        /// Whether either is nonzero.
        logical_or(a, b) = Op::new(loops![OrFunctor: (T, T) for bool]).rule(Rule::Logical);
        /// Whether exactly one is nonzero.
        logical_xor(a, b) = Op::new(loops![XorFunctor: (T, T) for bool]).rule(Rule::Logical);
        /// Whether `x` is zero.
        logical_not(x) = Op::new(loops![InvertFunctor: T for bool]).rule(Rule::Logical);

        /// `a & b`.
        bitwise_and(a, b) = Op::new(loops![AndFunctor: (T, T) for bool, integers]);
        /// `a | b`.
        bitwise_or(a, b) = Op::new(loops![OrFunctor: (T, T) for bool, integers]);
        /// `a ^ b`.
        bitwise_xor(a, b) = Op::new(loops![XorFunctor: (T, T) for bool, integers]);
        /// `x` with every bit flipped.
        bitwise_invert(x) aka "invert", "bitwise_not" = Op::new(loops![InvertFunctor: T for bool, integers]);
        /// `x << count`. A count that is negative, or the width or more, gives 0.
        bitwise_left_shift(x, count) aka "left_shift" = Op::new(loops![LeftShiftFunctor: (T, T) for integers]);
        /// `x >> count`. A count that is negative, or the width or more, gives 0, or -1 for a negative `x`.
        bitwise_right_shift(x, count) aka "right_shift" = Op::new(loops![RightShiftFunctor: (T, T) for integers]);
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
        maximum(a, b) = Op::new(loops![MaximumFunctor: (T, T) for bool, integers, reals, complexes]);
        /// The smaller value. NaN propagates, and -0 is below +0.
        minimum(a, b) = Op::new(loops![MinimumFunctor: (T, T) for bool, integers, reals, complexes]);
        /// The larger value, ignoring a NaN unless both are.
        fmax(a, b) = Op::new(loops![MaximumFunctor: (T, T) for bool, integers; FmaxFunctor: (T, T) for reals, complexes]);
        /// The smaller value, ignoring a NaN unless both are.
        fmin(a, b) = Op::new(loops![MinimumFunctor: (T, T) for bool, integers; FminFunctor: (T, T) for reals, complexes]);
        /// `minimum(maximum(x, min), max)`.
        clip(x, min, max) = Op::new(loops![ClipFunctor: (T, T, T) for bool, integers, reals, complexes]).rule(Rule::Clip);
        /// `a` where `condition` is true, and `b` elsewhere.
        r#where(condition, a, b) = Op::new(loops![WhereFunctor: (bool, T, T) for unsigned, Bits128]).rule(Rule::Select);
    }};
}
exact_ops!(define);

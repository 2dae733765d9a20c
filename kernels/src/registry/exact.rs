//! Arithmetic, comparison, logic, rounding and the like.

use super::{Op, Rule};
use crate::ops::arithmetic::*;
use crate::ops::comparison::*;
use crate::ops::floating::*;
use crate::ops::selection::*;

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
        equal(a, b) = Op::new(loops![
            EqualFunctor: (T, T) for bool, integers, reals, complexes, complex_integers;
            EqualFunctor: (T, u64) for i64; EqualFunctor: (T, i64) for u64
        ]).rule(Rule::Compare);
        /// `a < b`.
        less(a, b) = Op::new(loops![
            LessFunctor: (T, T) for bool, integers, reals;
            LessFunctor: (T, u64) for i64; LessFunctor: (T, i64) for u64
        ]).rule(Rule::Compare);

        /// `a` where `condition` is true, and `b` elsewhere.
        r#where(condition, a, b) = Op::new(loops![WhereFunctor: (bool, T, T) for unsigned, Bits128]).rule(Rule::Select);
    }};
}
exact_ops!(define);

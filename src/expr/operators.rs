//! Rust's operators, with NumPy's meaning: `/` is true division and `%` takes the divisor's sign.
//!
//! On arrays they compute at once, and panic where the function would give an error. With an
//! expression on either side they are lazy.

use std::ops;

use ndarray::{ArrayRef, Data, Dimension};

use super::functions as f;
use super::{Expr, update};
use crate::{Array, ArrayBase, ArrayView, ArrayViewMut, Element, Operand, Result};

#[track_caller]
#[inline]
fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// Expands `$then!` with each binary operator and its function.
macro_rules! with_operators {
    ($then:ident) => {
        $then! {
            Add add, AddAssign add_assign => add;
            Sub sub, SubAssign sub_assign => subtract;
            Mul mul, MulAssign mul_assign => multiply;
            Div div, DivAssign div_assign => divide;
            Rem rem, RemAssign rem_assign => remainder;
            BitAnd bitand, BitAndAssign bitand_assign => bitwise_and;
            BitOr bitor, BitOrAssign bitor_assign => bitwise_or;
            BitXor bitxor, BitXorAssign bitxor_assign => bitwise_xor;
            Shl shl, ShlAssign shl_assign => bitwise_left_shift;
            Shr shr, ShrAssign shr_assign => bitwise_right_shift;
        }
    };
}
pub(crate) use with_operators;

/// Makes one operator lazy with a `$Lazy`, which converts to an expression, on either side.
macro_rules! lazy_operator {
    ($Trait:ident $method:ident $function:ident $($Lazy:ty),+) => {$(
        lazy_operator!(@each $Trait $method $function
            [R: Into<Expr<'a>>] $Lazy, R;
            [S] &'a ArrayBase<S>, $Lazy;
            [] Array, $Lazy;
            [] ArrayView<'a>, $Lazy;
            [] f64, $Lazy;
            [] i64, $Lazy;
            [T: Element, S: Data<Elem = T>, D: Dimension] &'a ndarray::ArrayBase<S, D, T>, $Lazy;
            [T: Element, D: Dimension] &'a ArrayRef<T, D>, $Lazy;
        );
    )+};
    (@each $Trait:ident $method:ident $function:ident $([$($generics:tt)*] $Left:ty, $Right:ty;)+) => {$(
        impl<'a, $($generics)*> ops::$Trait<$Right> for $Left {
            type Output = Expr<'a>;

            fn $method(self, right: $Right) -> Expr<'a> {
                Expr::$function(&Into::<Expr<'a>>::into(self), right)
            }
        }
    )+};
}

macro_rules! binary {
    ($($Trait:ident $method:ident, $Assign:ident $assign:ident => $function:ident;)+) => {$(
        binary!(@eager $Trait $method $function
            ['a, S, R: Into<Operand<'a>>] &'a ArrayBase<S>, R;
            ['a, R: Into<Operand<'a>>] ArrayView<'a>, R;
            ['a, R: Into<Operand<'a>>] Array, R;
            [S] f64, &ArrayBase<S>; [] f64, ArrayView<'_>; [] f64, Array;
            [S] i64, &ArrayBase<S>; [] i64, ArrayView<'_>; [] i64, Array;
        );
        binary!(@ndarray $Trait $method $function
            [T: Element, S: Data<Elem = T>, D: Dimension] &'a ndarray::ArrayBase<S, D, T>;
            [T: Element, D: Dimension] &'a ArrayRef<T, D>;
        );
        lazy_operator!($Trait $method $function Expr<'a>, &Expr<'a>);
        binary!(@assign $Assign $assign $function Array, ArrayViewMut<'_>);
    )+};
    (@ndarray $Trait:ident $method:ident $function:ident $([$($generics:tt)*] $Left:ty;)+) => {$(
        binary!(@eager $Trait $method $function
            ['a, R, $($generics)*] $Left, &ArrayBase<R>; ['a, $($generics)*] $Left, Array;
        );
    )+};
    (@eager $Trait:ident $method:ident $function:ident $([$($generics:tt)*] $Left:ty, $Right:ty;)+) => {$(
        impl<$($generics)*> ops::$Trait<$Right> for $Left {
            type Output = Array;

            #[track_caller]
            #[inline]
            fn $method(self, right: $Right) -> Array {
                or_panic(f::$function(self, right))
            }
        }
    )+};
    (@assign $Assign:ident $assign:ident $function:ident $($Left:ty),+) => {$(
        impl<'a, R: Into<Expr<'a>>> ops::$Assign<R> for $Left {
            #[track_caller]
            fn $assign(&mut self, right: R) {
                or_panic(update(self, |old| Expr::$function(&old, right)));
            }
        }
    )+};
}

with_operators!(binary);

macro_rules! unary {
    ($($Trait:ident $method:ident => $function:ident;)+) => {$(
        unary!(@eager $Trait $method $function [S] &ArrayBase<S>; [] ArrayView<'_>; [] Array;);
        unary!(@lazy $Trait $method $function Expr<'a>, &Expr<'a>);
    )+};
    (@eager $Trait:ident $method:ident $function:ident $([$($generics:tt)*] $type:ty;)+) => {$(
        impl<$($generics)*> ops::$Trait for $type {
            type Output = Array;

            #[track_caller]
            fn $method(self) -> Array {
                or_panic(f::$function(self))
            }
        }
    )+};
    (@lazy $Trait:ident $method:ident $function:ident $($type:ty),+) => {$(
        impl<'a> ops::$Trait for $type {
            type Output = Expr<'a>;

            fn $method(self) -> Expr<'a> {
                self.$function()
            }
        }
    )+};
}

unary! {
    Neg neg => negative;
    Not not => bitwise_invert;
}

//! Operators on events, which are lazy and wait for nothing. The result does not borrow the event.

use std::ops;

use crate::expr::with_operators;
use crate::{Array, ArrayBase, Event, Expr, Operand};

macro_rules! binary {
    ($($Trait:ident $method:ident, $Assign:ident $assign:ident => $function:ident;)+) => {$(
        binary!(@each $Trait $method $function
            ['a] &Event, Expr<'a> => 'a;
            ['a] &Event, &Expr<'a> => 'a;
            [] &Event, &Event => 'static;
            [R: Into<Operand<'static>>] &Event, R => 'static;
            [] f64, &Event => 'static;
            [] i64, &Event => 'static;
            [] Array, &Event => 'static;
            ['a, S] &'a ArrayBase<S>, &Event => 'a;
        );
    )+};
    (@each $Trait:ident $method:ident $function:ident $([$($generics:tt)*] $Left:ty, $Right:ty => $life:lifetime;)+) => {$(
        impl<$($generics)*> ops::$Trait<$Right> for $Left {
            type Output = Expr<$life>;

            fn $method(self, right: $Right) -> Expr<$life> {
                Expr::$function(&Expr::from(self), right)
            }
        }
    )+};
}
with_operators!(binary);

impl ops::Neg for &Event {
    type Output = Expr<'static>;

    fn neg(self) -> Expr<'static> {
        -self.lazy()
    }
}

impl ops::Not for &Event {
    type Output = Expr<'static>;

    fn not(self) -> Expr<'static> {
        !self.lazy()
    }
}

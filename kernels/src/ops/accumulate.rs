//! The functors behind the accumulator's opcodes.

use super::arithmetic::*;
use super::bitwise::*;
use super::selection::{MaximumFunctor, MinimumFunctor};
use crate::functor::Functor;
use crate::loops::accumulator::{Accumulate, Opcode};
use crate::math::Math;

macro_rules! accumulate {
    ($($($T:ty),+: $binary:tt $unary:tt;)+) => {$($(accumulate!(@one $T: $binary $unary);)+)+};
    (@one $T:ty: [$($binary:ident $Binary:ident),+] [$($unary:ident $Unary:ident),*]) => {
        impl Accumulate for $T {
            #[inline(always)]
            fn apply(opcode: Opcode, a: $T, b: $T) -> $T {
                let m = &Math::default();
                match opcode {
                    Opcode::Add => AddFunctor {}.call(m, (a, b)),
                    Opcode::Subtract => SubtractFunctor {}.call(m, (a, b)),
                    Opcode::Multiply => MultiplyFunctor {}.call(m, (a, b)),
                    Opcode::Maximum => MaximumFunctor {}.call(m, (a, b)),
                    Opcode::Minimum => MinimumFunctor {}.call(m, (a, b)),
                    Opcode::Square => SquareFunctor {}.call(m, a),
                    Opcode::Negative => NegativeFunctor {}.call(m, a),
                    Opcode::Abs => AbsFunctor {}.call(m, a),
                    $(Opcode::$binary => $Binary {}.call(m, (a, b)),)+
                    $(Opcode::$unary => $Unary {}.call(m, a),)*
                    _ => a,
                }
            }
        }
    };
}

accumulate! {
    f32, f64: [Divide DivideFunctor] [Sqrt SqrtFunctor];
    i32, i64: [And AndFunctor, Or OrFunctor, Xor XorFunctor, LeftShift LeftShiftFunctor, RightShift RightShiftFunctor] [];
}

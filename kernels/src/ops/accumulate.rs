//! The functors behind the accumulator's opcodes.

use super::arithmetic::*;
use super::bitwise::*;
use super::comparison::*;
use super::selection::{MaximumFunctor, MinimumFunctor};
use crate::functor::Functor;
use crate::loops::accumulator::{Accumulate, Opcode};
use crate::math::Math;

macro_rules! accumulate {
    ($($($T:ty as $Bits:ty),+: $binary:tt $unary:tt;)+) => {$($(accumulate!(@one $T as $Bits: $binary $unary);)+)+};
    (@one $T:ty as $Bits:ty: [$($binary:ident $Binary:ident),+] [$($unary:ident $Unary:ident),*]) => {
        impl Accumulate for $T {
            #[inline(always)]
            fn apply(opcode: Opcode, a: $T, b: $T) -> $T {
                let m = &Math::default();
                let mask = |is_set: bool| bytemuck::cast(-<$Bits>::from(is_set));
                match opcode {
                    Opcode::Less => mask(LessFunctor {}.call(m, (a, b))),
                    Opcode::LessEqual => mask(LessEqualFunctor {}.call(m, (a, b))),
                    Opcode::Greater => mask(GreaterFunctor {}.call(m, (a, b))),
                    Opcode::GreaterEqual => mask(GreaterEqualFunctor {}.call(m, (a, b))),
                    Opcode::Equal => mask(EqualFunctor {}.call(m, (a, b))),
                    Opcode::NotEqual => mask(NotEqualFunctor {}.call(m, (a, b))),
                    Opcode::IsNan => mask(NotEqualFunctor {}.call(m, (a, a))),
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

            #[inline(always)]
            fn is_set(self) -> bool {
                bytemuck::cast::<$T, $Bits>(self) < 0
            }
        }
    };
}

accumulate! {
    f32 as i32, f64 as i64: [Divide DivideFunctor] [Sqrt SqrtFunctor];
    i32 as i32, i64 as i64: [And AndFunctor, Or OrFunctor, Xor XorFunctor, LeftShift LeftShiftFunctor, RightShift RightShiftFunctor] [];
}

//! Loops that do the work of two or three arithmetic steps, which spares a trip through the cache.

use super::exact;
use crate::element::DType;
use crate::loops::{Kernel, Loop, Target};
use crate::ops::arithmetic::{AddFunctor, MultiplyFunctor, SubtractFunctor};
use crate::ops::merged::{OfProducts, OnLeft, OnRight, Squared};

/// A float32 or float64 step that may merge with its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Square,
}

impl Arithmetic {
    /// What `kernel`, compiled for `target`, computes, if it is one of these.
    pub fn of(kernel: &Kernel, target: Target) -> Option<Self> {
        use Arithmetic::*;
        let types = Some(kernel.inputs())
            .filter(|types| matches!(types[0], DType::Float32 | DType::Float64))?;
        let candidates = [
            (Add, &exact::add),
            (Subtract, &exact::subtract),
            (Multiply, &exact::multiply),
            (Square, &exact::square),
        ];
        candidates
            .into_iter()
            .filter(|(_, op)| op.signature().operands.len() == types.len())
            .find_map(|(arithmetic, op)| {
                (op.exact_loop(types)?.kernel(target, &[]).code_address() == kernel.code_address())
                    .then_some(arithmetic)
            })
    }
}

/// An outer step, and the steps that make its left and right operands, where those are merged.
pub type Pattern = (Arithmetic, Option<Arithmetic>, Option<Arithmetic>);

macro_rules! table {
    ($($outer:ident($left:tt, $right:tt) = $Functor:ty: $Inputs:ty;)+) => {
        &[$((
            (Arithmetic::$outer, table!(@inner $left), table!(@inner $right)),
            [table!(@loop f32, $Functor, $Inputs), table!(@loop f64, $Functor, $Inputs)],
        )),+]
    };
    (@inner _) => { None };
    (@inner $inner:ident) => { Some(Arithmetic::$inner) };
    (@loop $Float:ty, $Functor:ty, $Inputs:ty) => {{
        type T = $Float;
        Loop::builtin::<$Inputs, $Functor, false>()
    }};
}

/// The inputs of each loop are those of the left step, or the left operand, and then the right.
static MERGED: &[(Pattern, [Loop; 2])] = table! {
    Add(Multiply, Multiply) = OfProducts<AddFunctor>: (T, T, T, T);
    Subtract(Multiply, Multiply) = OfProducts<SubtractFunctor>: (T, T, T, T);
    Add(Multiply, _) = OnLeft<AddFunctor, MultiplyFunctor>: (T, T, T);
    Add(_, Multiply) = OnRight<AddFunctor, MultiplyFunctor>: (T, T, T);
    Add(Add, _) = OnLeft<AddFunctor, AddFunctor>: (T, T, T);
    Subtract(Multiply, _) = OnLeft<SubtractFunctor, MultiplyFunctor>: (T, T, T);
    Subtract(_, Multiply) = OnRight<SubtractFunctor, MultiplyFunctor>: (T, T, T);
    Multiply(Multiply, _) = OnLeft<MultiplyFunctor, MultiplyFunctor>: (T, T, T);
    Multiply(Add, _) = OnLeft<MultiplyFunctor, AddFunctor>: (T, T, T);
    Multiply(_, Add) = OnRight<MultiplyFunctor, AddFunctor>: (T, T, T);
    Multiply(Subtract, _) = OnLeft<MultiplyFunctor, SubtractFunctor>: (T, T, T);
    Multiply(_, Subtract) = OnRight<MultiplyFunctor, SubtractFunctor>: (T, T, T);
    Square(Subtract, _) = Squared<SubtractFunctor>: (T, T);
};

/// The loop for a pattern on float32 or float64, if there is one.
pub fn find(pattern: Pattern, dtype: DType) -> Option<&'static Loop> {
    let (_, loops) = MERGED.iter().find(|(own, _)| *own == pattern)?;
    loops.iter().find(|of| of.inputs()[0] == dtype)
}

/// Every merged loop.
pub fn loops() -> impl Iterator<Item = &'static Loop> {
    MERGED.iter().flat_map(|(_, loops)| loops)
}

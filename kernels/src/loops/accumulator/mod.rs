//! Runs of cheap steps, interpreted with their running value in vector registers.
//!
//! A loop of its own for each step would load and store every value, which takes longer than the
//! arithmetic. Here one loop does this, for up to eight vectors of elements at a time:
//!
//! ```text
//! accumulator = the first operand
//! for each instruction:
//!     accumulator = action(accumulator, x, y)
//! the result = accumulator
//! ```
//!
//! Each action is a function that takes the accumulator as its arguments and ends by calling the next,
//! which compiles to a jump. With a jump of its own in each action, the CPU predicts where it goes.
//! An instruction does two operations where it can, and there is code for each way that its operands
//! can be splats.
//!
//! Every operation rounds as its own functor does, so the bits are those of the separate steps.

mod instruction;
mod stages;

pub use self::instruction::{Action, Instruction, Opcode};
use super::Cursor;
use crate::element::{DType, Element};
use crate::isa::{Detected, Isa, with_vector_isas};

/// The arithmetic of a type that the accumulator can hold.
pub trait Accumulate: Element {
    /// The result of `opcode`. One of a single operand ignores `b`, and one that the type lacks gives `a`.
    fn apply(opcode: Opcode, a: Self, b: Self) -> Self;

    /// Whether a test that gave this mask came out true.
    fn is_set(self) -> bool;
}

/// The loop for one type.
#[derive(Clone, Copy)]
pub struct Accumulator {
    dtype: DType,
    run: unsafe fn(Detected, *const Instruction, *const Cursor, usize),
}

impl Accumulator {
    /// Compiles the loop for `T`, of 4 or 8 bytes.
    pub const fn of<T: Accumulate>() -> Self {
        let run = |cpu: Detected, instructions, cursors, len| {
            macro_rules! enter {
                ($isa:ident, $name:ident, $features:literal) => {
                    if cpu.isa() == Isa::$isa {
                        // SAFETY: `cpu` proves the features, and the contract of `run` holds.
                        return unsafe { stages::$name::run::<T>(instructions, cursors, len) };
                    }
                };
            }
            with_vector_isas!(enter);
            panic!("the baseline has no accumulator");
        };
        Self { dtype: T::DTYPE, run }
    }

    /// The type of every operand and result.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Runs `instructions` on `len` elements.
    ///
    /// # Panics
    /// On the baseline instruction set.
    ///
    /// # Safety
    /// - The last instruction is a [`Finish`](Action::Finish).
    /// - `len` is a multiple of [`LANES`](crate::isa::LANES).
    /// - `cursors` is not empty, and each slot of an instruction indexes it.
    /// - A cursor that is read has `len` elements, or one if the instruction takes it for a splat. One
    ///   that is stored to is writable for `len`.
    /// - Two cursors that overlap, where one is stored to, are equal.
    #[inline]
    pub unsafe fn run(
        &self,
        cpu: Detected,
        instructions: &[Instruction],
        cursors: *const Cursor,
        len: usize,
    ) {
        // SAFETY: the contract above.
        unsafe { (self.run)(cpu, instructions.as_ptr(), cursors, len) }
    }
}

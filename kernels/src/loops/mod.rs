//! Block loops: each functor and type compiled once per instruction set, behind a function pointer.

mod access;
pub mod accumulator;
mod block;
pub mod copy;
mod failures;
mod kernel;
mod line;
pub mod lookup;
mod reducer;
pub mod window;

pub use access::{Access, Cursor};
pub use failures::FailureCodes;
pub use kernel::{FromParameters, Kernel, Loop, Outcome, Target, failed};
pub use line::along_indices;
pub use reducer::{Erased, Outputs, ReducerKernel, RowStarts, Unit};

/// The operand indices for cursors that are already in order: inputs, then outputs.
static IN_ORDER: [u32; 12] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];

//! Block loops: each functor and type compiled once per instruction set, behind a function pointer.

mod access;
pub mod accumulator;
mod block;
pub mod copy;
mod failures;
mod kernel;
mod reducer;

pub use access::{Access, Cursor};
pub use failures::FailureCodes;
pub use kernel::{FromParameters, Kernel, Loop, Target};
pub use reducer::{Erased, Outputs, Reducer};

/// The operand indices for cursors that are already in order: inputs, then outputs.
static IN_ORDER: [u32; 12] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];

//! Lazy expressions, and the functions and operators that build them.

mod axes;
mod cache;
mod calls;
mod creation;
mod evaluate;
mod excuse;
pub(crate) mod functions;
mod kernels;
mod lazy;
mod map;
mod operators;
mod outline;
mod pending;
pub(crate) mod routines;

pub use axes::Axes;
pub(crate) use cache::{Arguments, PlanCache};
pub use evaluate::{Outputs, eval_all, update};
pub(crate) use lazy::Flattened;
pub use lazy::{Expr, Lazy, Operands};
pub use map::map_inlined;
pub(crate) use operators::with_operators;
pub(crate) use pending::{Pending, pending_operands};

//! Lazy expressions, and the functions and operators that build them.

mod axes;
mod calls;
mod creation;
mod evaluate;
mod excuse;
pub(crate) mod functions;
mod lazy;
mod operators;
mod pending;
mod recent;
mod user;

pub use axes::Axes;
pub use evaluate::{Outputs, eval_all, update};
pub use lazy::{Expr, Operands};
pub(crate) use pending::{Pending, pending_operands};
pub use user::map_inlined;

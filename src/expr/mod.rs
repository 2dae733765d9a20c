//! Lazy expressions, and the functions and operators that build them.

mod axes;
mod cache;
mod calls;
mod creation;
mod evaluate;
mod excuse;
pub(crate) mod functions;
mod lazy;
mod operators;
mod outline;
mod pending;
mod user;

pub use axes::Axes;
pub(crate) use cache::{Arguments, PlanCache};
pub use evaluate::{Outputs, eval_all, update};
pub use lazy::{Expr, Operands};
pub(crate) use pending::{Pending, pending_operands};
pub use user::map_inlined;

//! Expression graphs, and the functions, operators and formulas that build them.

mod axes;
mod creation;
mod evaluate;
mod excuse;
mod formula;
pub(crate) mod functions;
pub(crate) mod graph;
mod lazy;
pub(crate) mod lower;
mod operation;
mod operators;
mod pending;
mod recent;
mod user;

pub use axes::Axes;
pub use evaluate::{Outputs, eval_all, update};
pub use formula::Formula;
pub use lazy::{Expr, Operands};
pub use operation::{Operation, OperationBuilder};
pub(crate) use pending::{Pending, pending_operands};
pub use user::map_inlined;

//! Expression graphs, and the functions, operators and formulas that build them.

pub(crate) mod graph;
mod operation;

pub use operation::Operation;

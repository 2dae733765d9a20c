//! The built-in reducers.

mod arithmetic;
mod bitwise;
mod deviations;
mod extreme;
mod log_sum_exp;
mod ranged_sum;
mod scaled;
mod single_sum;
mod spread;
mod squares;

pub use arithmetic::{IntegerProduct, Product, Sum};
pub use bitwise::{BitAnd, BitOr, BitXor};
pub use deviations::Deviations;
pub use extreme::{Extreme, IgnoringNan, Position};
pub use log_sum_exp::LogSumExp;
pub use ranged_sum::RangedSum;
pub use scaled::ScaledProduct;
pub use spread::Spread;
pub use squares::Squares;

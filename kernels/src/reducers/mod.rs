//! The built-in reducers.

mod arithmetic;
mod deviations;
mod extreme;
mod ranged_sum;
mod scaled;
mod single_sum;

pub use arithmetic::{IntegerProduct, Product, Sum};
pub use deviations::Deviations;
pub use extreme::{Extreme, IgnoringNan, Position};
pub use ranged_sum::RangedSum;
pub use scaled::ScaledProduct;

//! The built-in reducers.

mod arithmetic;
mod extreme;
mod scaled;

pub use arithmetic::{Product, Sum};
pub use extreme::{Extreme, IgnoringNan, Position};
pub use scaled::ScaledProduct;

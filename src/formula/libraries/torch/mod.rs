//! PyTorch's meanings, as on the CPU with float32 as the default type.

mod arrays;
mod elementwise;
mod reduction;
mod rows;

pub(super) use self::arrays::{ARRAYS, METHODS, views_as_shape};
pub(super) use self::elementwise::{ELEMENTWISE, FUNCTIONAL, OPERATORS, SPECIAL};
pub(super) use self::reduction::REDUCTIONS;
pub(super) use self::rows::{LAYERS, ROWS};

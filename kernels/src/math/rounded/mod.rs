//! Note [Correct rounding]: the nearest float, at the speed of the vector unit.
//!
//! Each function first makes a [`Trial`]: it estimates its value to some 15 bits more than the type has,
//! and rounds both ends of an interval that is sure to hold the exact one.
//!
//! ```text
//!   float        midpoint        float
//!     |   [--]      :              |      both ends round alike, and that is the result
//!     |           [-:]             |      in doubt, for one input in some thousands
//! ```
//!
//! A lane in doubt is [rare](super::Math::rare), and scalar code settles it:
//!
//! | Functions | How a doubt is settled | Proof |
//! |---|---|---|
//! | Unary float32 | The strict float64 function, or a table where that is too near a midpoint | All 2³² inputs |
//! | The others | Exact arithmetic, or 256 bits, says on which side of the midpoint the value lies | The analysis in each file. That 256 bits suffice is an argument from chance. |
//!
//! In those analyses `u` is 2⁻⁵³, the largest relative error of one float64 operation.

pub(crate) mod double;
mod fixed;
pub(crate) mod single;
mod trial;

//! The bitwise and, or and exclusive or of integers.

use super::arithmetic::accumulating;
use crate::leaf::LeafReducer;

macro_rules! bitwise {
    ($($(#[$doc:meta])* $Name:ident = $neutral:literal, $operator:tt;)+) => {$(
        $(#[$doc])*
        pub struct $Name;

        impl LeafReducer<i64> for $Name {
            accumulating!(i64 => i64 = $neutral, |x| x, |a, b| a $operator b);
        }
    )+};
}

bitwise! {
    /// The bits that every element has.
    BitAnd = -1, &;
    /// The bits that some element has.
    BitOr = 0, |;
    /// The bits that an odd number of elements have.
    BitXor = 0, ^;
}

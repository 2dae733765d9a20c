//! Special functions and activations.

use super::Op;
use crate::ops::special::*;

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! special_ops {
    ($then:ident) => {
        $then! {
            /// The error function.
            erf(x) = Op::new(loops![ErfFunctor: T for reals]).ulp(1.0, 1.0);
        }
    };
}
special_ops!(define);

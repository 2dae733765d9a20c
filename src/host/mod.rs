//! What a binding to another language needs: formulas that take their arguments by position, on memory that
//! the host owns.
//!
//! The host's arrays become views through [`ArrayView::from_raw_parts`] and
//! [`ArrayViewMut::from_raw_parts`](crate::ArrayViewMut::from_raw_parts), which are the only unsafe calls.
//!
//! ```
//! use ufunctor::host::{Argument, Function};
//!
//! let step = Function::new("w - rate * w", &["w", "rate"])?;
//! let mut w = ufunctor::Array::from([8.0_f32, 16.0]);
//! for rate in [0.5, 0.25] {
//!     let arguments = [Argument::Output(0), Argument::Float(rate)];
//!     step.eval_into(&arguments, &mut [w.view_mut()?])?;
//! }
//! assert_eq!(w.to_vec::<f32>()?, [3.0, 6.0]);
//! # Ok::<(), ufunctor::Error>(())
//! ```

mod function;
mod operation;

use ufunctor_kernels::element::Scalar;

pub use self::function::{Call, Function};
pub use self::operation::{aliases, description, map_inspected, signatures};
use crate::{ArrayView, Complex};

/// What a name stands for in one call. A number is weak, as a literal is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// An array that is only read.
    Array(ArrayView<'a>),
    /// The values that the output with this index has before the call.
    Output(usize),
    /// True or false.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A real number.
    Float(f64),
    /// A complex number.
    Complex(Complex<f64>),
}

impl Argument<'_> {
    #[inline]
    fn number(&self) -> Option<Scalar> {
        Some(match *self {
            Self::Array(_) | Self::Output(_) => return None,
            Self::Bool(value) => Scalar::Bool(value),
            Self::Int(value) => Scalar::Int(value),
            Self::Float(value) => Scalar::Float(value),
            Self::Complex(value) => Scalar::Complex(value),
        })
    }
}

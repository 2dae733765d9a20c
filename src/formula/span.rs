//! Places in a formula.

use std::ops::Range;

use crate::{Error, error};

/// A range of bytes of the formula.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// From the start of this span to the end of `last`.
    pub fn through(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    /// Points `error` here.
    pub fn blame(self, error: Error) -> Error {
        error::at(error, Some(self.range()))
    }
}

/// Returns an error in the formula, at `$span`, from the enclosing function.
macro_rules! refuse {
    ($span:expr, $($message:tt)+) => {
        return Err($span.blame($crate::error!(Formula, $($message)+)))
    };
}
pub(super) use refuse;

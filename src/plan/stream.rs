//! Elements as a pass sees them: one sequence, in the order of its walk.

use std::sync::Arc;

use smallvec::smallvec;

use super::tuning::{FEWEST_PERIODS, LONGEST_PERIOD};
use crate::array::extended::Extended;
use crate::array::strided::Strided;

/// Where a stream's elements lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// The pass's operand with this index.
    Operand(usize),
    /// Nowhere: each element is its own offset, as an int64.
    Counter,
}

/// How blocks of a stream are fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    /// Consecutive elements, read where they lie.
    Contiguous,
    /// One element throughout.
    Uniform,
    /// This many elements, over and over: a short row that is broadcast.
    Periodic(usize),
    /// Rows, which are read where they lie, splatted or gathered.
    Rows,
    /// Offsets, which are counted out.
    Counted,
    /// None is fetched: a step looks elements up, near those of the stream.
    Table,
    /// Elements of an array that goes on past its ends. The strides count those elements.
    Extended,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stream {
    pub source: Source,
    pub offset: isize,
    pub elements: Strided,
    pub pattern: Pattern,
    /// The array of an extended stream, whose source is at the offset.
    pub extended: Option<Arc<Extended>>,
}

impl Stream {
    pub fn new(source: Source, offset: isize, elements: Strided) -> Self {
        let (size, len) = (elements.size, elements.len());
        let pattern = match elements.axes[..] {
            _ if source == Source::Counter => Pattern::Counted,
            [(1, _)] => Pattern::Contiguous,
            [(_, 0)] => Pattern::Uniform,
            [(_, stride)] if stride == size as isize => Pattern::Contiguous,
            [.., (repeats @ FEWEST_PERIODS.., 0)] if len / repeats <= LONGEST_PERIOD / size => {
                Pattern::Periodic(len / repeats)
            }
            _ => Pattern::Rows,
        };
        Self { source, offset, elements, pattern, extended: None }
    }

    pub fn table(source: Source, offset: isize, elements: Strided) -> Self {
        Self { source, offset, elements, pattern: Pattern::Table, extended: None }
    }

    pub fn extended(source: Source, offset: isize, elements: Strided, of: Extended) -> Self {
        Self { source, offset, elements, pattern: Pattern::Extended, extended: Some(Arc::new(of)) }
    }

    /// Whether its elements lie where its strides say.
    pub fn is_in_memory(&self) -> bool {
        !matches!(self.pattern, Pattern::Counted | Pattern::Table | Pattern::Extended)
    }

    /// `len` consecutive elements of the pass's operand with this index.
    pub fn consecutive(operand: usize, len: usize, size: usize) -> Self {
        Self::new(
            Source::Operand(operand),
            0,
            Strided { axes: smallvec![(len, size as isize)], size },
        )
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.elements.size
    }

    pub fn has_repeats(&self) -> bool {
        self.elements.axes.iter().any(|axis| axis.1 == 0)
    }

    /// Whether a block of it can be one element throughout.
    pub fn may_be_splat(&self) -> bool {
        self.elements.axes[0].1 == 0
    }

    /// The length of its rows, if a block within a row needs no gather.
    pub fn direct_row(&self) -> Option<usize> {
        let (len, stride) = self.elements.axes[0];
        (self.pattern == Pattern::Rows && (stride == 0 || stride == self.size() as isize))
            .then_some(len)
    }

    /// How many rows of `len` elements follow one another evenly, and the bytes between them.
    pub fn across_rows(&self, len: usize) -> (usize, isize) {
        match self.elements.axes[..] {
            [(own_len, _), outer, ..] if own_len == len => outer,
            ref axes => (axes[0].0 / len, len as isize * axes[0].1),
        }
    }

    /// The offset of `len` elements from `start` on, if they are consecutive.
    #[inline(always)]
    pub fn run(&self, start: usize, len: usize) -> Option<isize> {
        match self.pattern {
            Pattern::Contiguous => Some((start * self.size()) as isize),
            Pattern::Rows | Pattern::Periodic(_)
                if self.elements.axes[0].1 == self.size() as isize =>
            {
                let (offset, in_row) = self.elements.locate(start);
                (in_row >= len).then_some(offset)
            }
            _ => None,
        }
    }
}

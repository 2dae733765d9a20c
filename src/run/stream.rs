//! A place as a pass sees it: one sequence of elements, in the order of the walk.

use smallvec::smallvec;

use super::dataflow::{Place, Source};
use crate::array::strided::Strided;

/// A shape, and the order in which its axes are walked, outermost first.
#[derive(Clone, Copy)]
pub(super) struct Walk<'a> {
    pub shape: &'a [usize],
    pub order: &'a [usize],
}

impl Walk<'_> {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// The longest repeating pattern that is laid out once instead of fetched for each block, in bytes.
const LONGEST_PERIOD: usize = 4096;

/// How blocks of a stream are fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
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
}

#[derive(Clone, Debug)]
pub(super) struct Stream {
    pub source: Source,
    pub offset: isize,
    pub elements: Strided,
    pub pattern: Pattern,
}

impl Stream {
    pub fn new(place: &Place, walk: Walk) -> Self {
        let size = place.size;
        let elements = if let Source::Totals(_) = place.source {
            Strided { axes: smallvec![(walk.len(), size as isize)], size }
        } else {
            let layout =
                place.layout.broadcast_to(walk.shape).expect("a value's leaves broadcast to it");
            Strided::new(&layout, walk.order.iter().copied(), size)
        };
        let pattern = match elements.axes[..] {
            _ if place.source == Source::Offsets => Pattern::Counted,
            [(_, 0)] => Pattern::Uniform,
            [(_, stride)] if stride == size as isize => Pattern::Contiguous,
            [.., (repeats, 0)] if repeats >= 8 && walk.len() / repeats <= LONGEST_PERIOD / size => {
                Pattern::Periodic(walk.len() / repeats)
            }
            _ => Pattern::Rows,
        };
        Self { source: place.source, offset: place.offset, elements, pattern }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.elements.size
    }

    /// The length of its rows, if a block within a row needs no gather.
    pub fn direct_row(&self) -> Option<usize> {
        let (len, stride) = self.elements.axes[0];
        (self.pattern == Pattern::Rows && (stride == 0 || stride == self.size() as isize))
            .then_some(len)
    }

    /// The first element, given the first of each buffer.
    #[inline(always)]
    pub fn base(&self, buffers: &[*mut u8]) -> *mut u8 {
        let start = if let Source::Buffer(index) = self.source {
            buffers[index]
        } else {
            std::ptr::null_mut()
        };
        start.wrapping_offset(self.offset)
    }

    /// The address of `len` elements from `start` on, if they are consecutive.
    #[inline(always)]
    pub fn run(&self, base: *mut u8, start: usize, len: usize) -> Option<*mut u8> {
        match self.pattern {
            Pattern::Contiguous => Some(base.wrapping_add(start * self.size())),
            Pattern::Rows | Pattern::Periodic(_)
                if self.elements.axes[0].1 == self.size() as isize =>
            {
                let (offset, in_row) = self.elements.locate(start);
                (in_row >= len).then(|| base.wrapping_offset(offset))
            }
            _ => None,
        }
    }
}

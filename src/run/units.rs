//! Cutting a walk into the units that threads claim.

use std::ops::Range;

use ufunctor_kernels::isa::memory::LINE;

use crate::plan::tuning::{LEN_WORTH_ALIGNING, LONGEST_UNIT, SHORTEST_UNIT};

#[derive(Clone, Copy)]
pub(super) struct Units {
    len: usize,
    unit: usize,
    /// The positions before the first unit, which go with it.
    head: usize,
}

impl Units {
    /// Units that are each one row.
    #[inline]
    pub fn of_rows(len: usize, row: usize) -> Self {
        Self { len, unit: row, head: 0 }
    }

    /// Units of `len` positions, which are rows if those suit.
    #[inline]
    pub fn new(len: usize, row: Option<usize>) -> Self {
        let row = row.filter(|&row| row.is_multiple_of(SHORTEST_UNIT) && row <= LONGEST_UNIT);
        Self { len, unit: row.unwrap_or(SHORTEST_UNIT), head: 0 }
    }

    /// Moves the bounds to cache lines of the consecutive elements of `size` bytes at `first`.
    #[inline]
    pub fn aligned_to(self, first: *const u8, size: usize) -> Self {
        let head = if self.len >= LEN_WORTH_ALIGNING {
            first.addr().wrapping_neg() % LINE / size
        } else {
            0
        };
        Self { head, ..self }
    }

    #[inline]
    pub fn count(self) -> usize {
        (self.len - self.head).div_ceil(self.unit)
    }

    /// The positions of some units, in at most two pieces.
    #[inline]
    pub fn positions(self, units: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let bound = |units: usize| (self.head + units * self.unit).min(self.len);
        let head = (units.start == 0 && self.head > 0).then_some(0..self.head);
        head.into_iter().chain(Some(bound(units.start)..bound(units.end)))
    }
}

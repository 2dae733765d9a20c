//! The memory of one pass: pointers, whose extents debug builds check every access against.

use std::ops::Range;

use ufunctor_kernels::isa::Detected;

use crate::plan::{Source, Stream};

/// Where the element at offset 0 of an operand is, or would be.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub origin: *mut u8,
    /// The first address that exists, and the one after the last.
    #[cfg(debug_assertions)]
    extent: (usize, usize),
}

impl Region {
    pub const NONE: Self = Self {
        origin: std::ptr::null_mut(),
        #[cfg(debug_assertions)]
        extent: (0, 0),
    };

    /// Memory that has the bytes at these offsets from `origin`.
    #[inline(always)]
    #[cfg_attr(not(debug_assertions), expect(unused_variables))]
    pub fn new(origin: *mut u8, bytes: impl FnOnce() -> Range<isize>) -> Self {
        Self {
            origin,
            #[cfg(debug_assertions)]
            extent: {
                let Range { start, end } = bytes();
                (origin.wrapping_offset(start).addr(), origin.wrapping_offset(end).addr())
            },
        }
    }
}

/// What a pass runs on.
///
/// Whoever makes one promises, for as long as it is used:
/// - each region is the pass's operand with that index, as the plan was made for it;
/// - it is readable, and writable if the pass stores to it;
/// - nothing outside the pass writes any of them, or reads one that the pass writes;
/// - `constants` points to the plan's.
#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    pub regions: &'a [Region],
    pub constants: *const u8,
    pub cpu: Detected,
}

// SAFETY: threads read anywhere, but write only the elements of the units that they claimed, and
// no thread reads an element that another writes.
unsafe impl Sync for Memory<'_> {}

impl Memory<'_> {
    /// The element of `stream` at position 0.
    #[inline(always)]
    pub fn base(&self, stream: &Stream) -> *mut u8 {
        match stream.source {
            Source::Operand(index) => self.regions[index].origin,
            Source::Counter => std::ptr::null_mut(),
        }
        .wrapping_offset(stream.offset)
    }

    /// In a debug build, panics unless the elements of `stream` at `positions` exist.
    #[inline(always)]
    #[cfg_attr(not(debug_assertions), expect(unused_variables))]
    pub fn check(&self, stream: &Stream, positions: &Range<usize>) {
        #[cfg(debug_assertions)]
        if let (Source::Operand(index), None) = (stream.source, &stream.extended) {
            let (first, end) = self.regions[index].extent;
            assert!(positions.end <= stream.elements.len());
            stream.elements.for_each_grid(
                self.base(stream),
                positions.start,
                positions.len(),
                |grid, _| {
                    let down = (grid.rows - 1) as isize * grid.row_stride;
                    let across = (grid.columns - 1) as isize * grid.stride;
                    for corner in [0, down, across, down + across] {
                        let address = grid.pointer.wrapping_offset(corner).addr();
                        assert!(
                            first <= address && address + stream.size() <= end,
                            "out of bounds"
                        );
                    }
                },
            );
        }
    }
}

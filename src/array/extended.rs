//! Reaching the elements of an array that goes on past its ends.
//!
//! An element is named by its offset in a dense array of the extended shape. Along each axis, its index
//! falls in a piece: a stretch in which the source's index rises, falls or stays, or there is none.

use std::mem::MaybeUninit;

use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::copy::{self, Grid};

use super::layout::Dims;
use super::strided::Strided;

/// The most bytes that are put together at once, from elements that are not consecutive.
const PIECE_BYTES: usize = 512;

/// What lies past the ends of `a b c d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ends {
    /// Zero bits.
    Zero,
    /// `a a | a b c d | d d`
    Edge,
    /// `c b | a b c d | c b`
    Reflect,
    /// `b a | a b c d | d c`
    Symmetric,
    /// `c d | a b c d | a b`
    Wrap,
}

/// Consecutive indices along an axis, which may lie past its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub first: isize,
    pub len: usize,
}

impl Span {
    pub fn all(len: usize) -> Self {
        Self { first: 0, len }
    }
}

/// An extended axis, together with the plain axes within it that continue its stride.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Axis {
    /// The elements of those plain axes, which go together.
    cell: isize,
    /// In cells.
    first: isize,
    source_len: isize,
    /// In elements.
    len: isize,
    /// The bytes from one element to the next in the source.
    stride: isize,
}

struct Piece {
    /// The source's byte offset for the index that was asked about, unless the elements are zeros.
    offset: Option<isize>,
    /// The bytes that it moves for each index.
    stride: isize,
    indices: std::ops::Range<isize>,
}

impl Axis {
    fn is_plain(&self) -> bool {
        self.first == 0 && self.len == self.source_len * self.cell
    }

    #[inline(always)]
    fn piece(&self, index: isize, ends: Ends) -> Piece {
        let (own, within) =
            if self.cell == 1 { (index, 0) } else { (index / self.cell, index % self.cell) };
        let (wanted, len) = (own + self.first, self.source_len);
        let periodic = |period: isize, rising: isize, mirror: isize| {
            // Most indices are within one period of the ends, which spares a division.
            let phase = match wanted {
                _ if (-period..0).contains(&wanted) => wanted + period,
                _ if (0..period).contains(&wanted) => wanted,
                _ if (0..period).contains(&(wanted - period)) => wanted - period,
                _ => wanted.rem_euclid(period),
            };
            match phase < rising {
                true => (Some(phase), 1, own - phase..own - phase + rising),
                false => (Some(mirror - phase), -1, own - phase + rising..own - phase + period),
            }
        };
        let (source, direction, mut cells) = match ends {
            _ if (0..len).contains(&wanted) => (Some(wanted), 1, -self.first..len - self.first),
            Ends::Wrap => periodic(len, len, 0),
            Ends::Symmetric => periodic(2 * len, len, 2 * len - 1),
            Ends::Reflect if len > 1 => periodic(2 * len - 2, len, 2 * len - 2),
            _ => {
                let nearest = (ends != Ends::Zero).then_some(wanted.clamp(0, len - 1));
                (nearest, 0, if wanted < 0 { 0..-self.first } else { len - self.first..self.len })
            }
        };
        let goes_by_cells = self.cell > 1 && direction != 1 && source.is_some();
        if goes_by_cells {
            cells = own..own + 1;
        }
        Piece {
            offset: source.map(|source| (source * self.cell + within) * self.stride),
            stride: if goes_by_cells { self.stride } else { direction * self.stride },
            indices: (cells.start * self.cell).max(0)
                ..cells.end.saturating_mul(self.cell).min(self.len),
        }
    }
}

/// A view of an extended array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Extended {
    /// Innermost first.
    axes: Dims<Axis>,
    ends: Ends,
    /// The offset of the view's first element.
    offset: isize,
}

impl Extended {
    /// From each axis, innermost first: its span, and the source's length and byte stride.
    pub fn new(all: impl Iterator<Item = (Span, usize, isize)>, ends: Ends, offset: isize) -> Self {
        let mut axes = Dims::<Axis>::new();
        for (span, len, stride) in all.filter(|&(span, len, _)| (span, len) != (Span::all(1), 1)) {
            let (first, source_len, len) = (span.first, len as isize, span.len as isize);
            match axes.last_mut() {
                Some(inner) if inner.is_plain() && inner.stride * inner.len == stride => {
                    let cell = inner.len;
                    *inner = Axis { cell, first, source_len, len: len * cell, ..*inner };
                }
                _ => axes.push(Axis { cell: 1, first, source_len, len, stride }),
            }
        }
        if axes.is_empty() {
            axes.push(Axis { cell: 1, first: 0, source_len: 1, len: 1, stride: 0 });
        }
        Self { axes, ends, offset }
    }

    /// The source's elements, of `size` bytes.
    pub fn source(&self, size: usize) -> Strided {
        let axis = |axis: &Axis| ((axis.source_len * axis.cell) as usize, axis.stride);
        Strided { axes: self.axes.iter().map(axis).collect(), size }
    }

    /// The elements of `walk` from `start` on: where they lie if that is consecutive, or else at `room`.
    ///
    /// # Safety
    /// - `source` is the first element of the source, which is readable.
    /// - The walk's strides count elements of the extended array, and stay within it from the view's offset.
    /// - The walk has these positions, and `room` is writable for them.
    pub unsafe fn fetch(
        &self,
        cpu: Detected,
        source: *mut u8,
        walk: &Strided,
        (start, len): (usize, usize),
        room: *mut u8,
    ) -> *mut u8 {
        let mut found = room;
        // SAFETY: the contract above, and each piece has its place in the room.
        unsafe {
            self.for_each_piece(cpu, source, walk, (start, len), |from, offset, bytes| {
                match bytes == len * walk.size && bytes > PIECE_BYTES {
                    true => found = from.cast_mut(),
                    false => from.copy_to_nonoverlapping(room.add(offset), bytes),
                }
            });
        }
        found
    }

    /// Gives `put` the elements of `walk` from `start` on, piece by piece: where a piece's bytes are, how
    /// many come before them, and their count. A piece of more than [`PIECE_BYTES`] lies in the source,
    /// and any other lasts only for the call.
    ///
    /// # Safety
    /// As for [`fetch`](Self::fetch), but for the room.
    #[inline(always)]
    pub unsafe fn for_each_piece(
        &self,
        cpu: Detected,
        source: *mut u8,
        walk: &Strided,
        (start, len): (usize, usize),
        mut put: impl FnMut(*const u8, usize, usize),
    ) {
        static ZEROS: [u8; PIECE_BYTES] = [0; _];
        let (size, mut gathered) = (walk.size, MaybeUninit::<[u8; PIECE_BYTES]>::uninit());
        let first = std::ptr::null_mut::<u8>().wrapping_offset(self.offset);
        let most = PIECE_BYTES >> size.ilog2();
        walk.for_each_grid(first, start, len, |grid, mut done| {
            self.for_each_run(grid, |offset, stride, mut left| {
                let mut from = offset.map(|offset| source.wrapping_offset(offset));
                let is_consecutive = from.is_some() && (stride == size as isize || left == 1);
                while left > 0 {
                    let count = if is_consecutive { left } else { left.min(most) };
                    let piece = match from {
                        Some(from) if is_consecutive => from,
                        Some(pointer) => {
                            let run =
                                Grid { pointer, rows: 1, columns: count, row_stride: 0, stride };
                            // SAFETY: a run is elements of the source, and this many fit.
                            unsafe {
                                copy::gather_row(cpu, &run, gathered.as_mut_ptr().cast(), size)
                            };
                            gathered.as_ptr().cast()
                        }
                        None => ZEROS.as_ptr(),
                    };
                    put(piece, done * size, count * size);
                    from =
                        from.map(|from| from.wrapping_offset(stride.wrapping_mul(count as isize)));
                    (done, left) = (done + count, left - count);
                }
            });
        });
    }

    /// Cuts a grid of offsets into evenly spaced runs, and gives the source's byte offset, stride and
    /// count for each.
    #[inline(always)]
    fn for_each_run(&self, grid: &Grid, mut visit: impl FnMut(Option<isize>, isize, usize)) {
        // The axis that a step moves along, and how far. A diagonal step is on none.
        let (mut moving, mut by) = (0, grid.stride);
        while moving + 1 < self.axes.len() && by != 0 && by % self.axes[moving].len == 0 {
            (by, moving) = (by / self.axes[moving].len, moving + 1);
        }
        let along = &self.axes[moving];
        for row in 0..grid.rows as isize {
            let (mut at, mut left) =
                (grid.pointer.addr() as isize + row * grid.row_stride, grid.columns);
            while left > 0 {
                let (outer, mut index) = self.split(at, moving);
                while left > 0 && (0..along.len).contains(&index) {
                    let Piece { offset, stride, indices } = along.piece(index, self.ends);
                    let count = match by {
                        0 => left,
                        1 => (indices.end - index) as usize,
                        2.. => ((indices.end - 1 - index) / by + 1) as usize,
                        _ => ((index - indices.start) / -by + 1) as usize,
                    }
                    .min(left);
                    visit(outer.zip(offset).map(|(a, b)| a + b), stride.wrapping_mul(by), count);
                    left -= count;
                    (at, index) = (at + count as isize * grid.stride, index + count as isize * by);
                }
            }
        }
    }

    /// The source's byte offset along all axes but one, and the index along that one.
    #[inline(always)]
    fn split(&self, mut at: isize, moving: usize) -> (Option<isize>, isize) {
        let (mut offset, mut along) = (Some(0), 0);
        for (which, axis) in self.axes.iter().enumerate() {
            let index;
            (at, index) = if at < axis.len { (0, at) } else { (at / axis.len, at % axis.len) };
            if which == moving {
                along = index;
            } else {
                offset = offset.zip(axis.piece(index, self.ends).offset).map(|(a, b)| a + b);
            }
        }
        (offset, along)
    }
}

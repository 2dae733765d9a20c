//! Reaching a strided array's elements by their position in a walk over it.

use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::copy::{self, Grid};

use super::layout::{Dims, Layout};
use super::reindex::merge_axes;

/// The elements of a layout as one sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Strided {
    /// Lengths and strides, innermost first, merged where they can be. Never empty.
    pub axes: Dims<(usize, isize)>,
    /// The bytes of an element.
    pub size: usize,
}

impl Strided {
    /// Walks the axes in `order`, outermost first.
    pub fn new(
        layout: &Layout,
        order: impl DoubleEndedIterator<Item = usize>,
        size: usize,
    ) -> Self {
        Self {
            axes: merge_axes(order.rev().map(|axis| (layout.shape[axis], layout.strides[axis]))),
            size,
        }
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.0).product()
    }

    /// The offsets of the bytes that the elements lie among.
    pub fn reach(&self) -> std::ops::Range<isize> {
        let ends = self.axes.iter().map(|&(len, stride)| len.saturating_sub(1) as isize * stride);
        ends.fold(0..self.size as isize, |reach, end| {
            reach.start + end.min(0)..reach.end + end.max(0)
        })
    }

    /// The byte offset of the element at `position`, and how many elements its row has from there.
    #[inline(always)]
    pub fn locate(&self, position: usize) -> (isize, usize) {
        let (len, stride) = self.axes[0];
        if position < len {
            return (position as isize * stride, len - position);
        }
        let (mut rest, column) = (position / len, position % len);
        let mut offset = column as isize * stride;
        for &(len, stride) in &self.axes[1..] {
            if rest < len {
                offset += rest as isize * stride;
                break;
            }
            offset += (rest % len) as isize * stride;
            rest /= len;
        }
        (offset, len - column)
    }

    /// Cuts `len` elements from `start` on into grids, and gives each with the count before it.
    #[inline(always)]
    pub fn for_each_grid(
        &self,
        base: *mut u8,
        start: usize,
        len: usize,
        mut visit: impl FnMut(&Grid, usize),
    ) {
        let (row_len, stride) = self.axes[0];
        let (row_count, row_stride) = self.axes.get(1).copied().unwrap_or((1, 0));
        let mut done = 0;
        while done < len {
            let (position, wanted) = (start + done, len - done);
            let (offset, in_row) = self.locate(position);
            let (rows, columns) = if in_row == row_len && wanted >= 2 * row_len {
                ((wanted / row_len).min(row_count - position / row_len % row_count), row_len)
            } else {
                (1, in_row.min(wanted))
            };
            visit(
                &Grid { pointer: base.wrapping_offset(offset), rows, columns, row_stride, stride },
                done,
            );
            done += rows * columns;
        }
    }

    /// Copies `len` elements from `start` on to consecutive places at `to`.
    ///
    /// # Safety
    /// Those elements must be readable, with `base` the first of the array, and `to` writable.
    pub unsafe fn gather(
        &self,
        cpu: Detected,
        base: *const u8,
        start: usize,
        len: usize,
        to: *mut u8,
    ) {
        self.for_each_grid(base.cast_mut(), start, len, |grid, done| {
            // SAFETY: the grid is a part of those elements.
            unsafe { copy::gather(cpu, grid, to.add(done * self.size), self.size) }
        });
    }

    /// Copies `len` consecutive elements at `from` to the places from `start` on.
    ///
    /// # Safety
    /// Those places must be writable, with `base` the first of the array, and `from` readable.
    pub unsafe fn scatter(
        &self,
        cpu: Detected,
        from: *const u8,
        base: *mut u8,
        start: usize,
        len: usize,
    ) {
        self.for_each_grid(base, start, len, |grid, done| {
            // SAFETY: the grid is a part of those places.
            unsafe { copy::scatter(cpu, from.add(done * self.size), grid, self.size) }
        });
    }
}

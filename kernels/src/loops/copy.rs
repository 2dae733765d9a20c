//! Copies between strided memory and contiguous blocks. They depend only on the element size.

use crate::isa::memory::{SQUARE, transpose_square};
use crate::isa::{Detected, LANES, block_boundary};

/// Rows of elements in strided memory. Strides are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The first element.
    pub pointer: *mut u8,
    /// The number of rows.
    pub rows: usize,
    /// The elements in a row.
    pub columns: usize,
    /// From one row to the next.
    pub row_stride: isize,
    /// From one element of a row to the next.
    pub stride: isize,
}

impl Grid {
    /// # Safety
    /// The element must exist. LLVM needs to know that to load several at once.
    #[inline(always)]
    unsafe fn at<T>(&self, row: usize, column: usize) -> *mut T {
        // SAFETY: the caller's promise, and the row's first element exists too.
        unsafe {
            let first = self.pointer.offset((row as isize).unchecked_mul(self.row_stride));
            first.offset((column as isize).unchecked_mul(self.stride)).cast()
        }
    }
}

/// Evaluates `$body` with `$T` an unsigned integer of `$size` bytes.
macro_rules! by_size {
    ($size:expr, $T:ident => $body:expr) => {
        match $size {
            1 => by_size!(@ u8, $T => $body),
            2 => by_size!(@ u16, $T => $body),
            4 => by_size!(@ u32, $T => $body),
            8 => by_size!(@ u64, $T => $body),
            _ => by_size!(@ u128, $T => $body),
        }
    };
    (@ $type:ty, $T:ident => $body:expr) => {{
        type $T = $type;
        $body
    }};
}
pub(super) use by_size;

/// Fills a block of [`LANES`] elements with the one at `element`. Its stores are as wide as the
/// loads of the loop that follows, which would otherwise wait for them to reach the cache.
///
/// # Safety
/// `element` must be readable and `block` writable, for elements of `size` bytes.
#[inline]
pub unsafe fn splat(cpu: Detected, element: *const u8, block: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    by_size!(size, T => cpu.run(#[inline(always)] move |_| unsafe {
        block.cast::<[T; LANES]>().write_unaligned([element.cast::<T>().read_unaligned(); LANES]);
    }))
}

/// Copies the elements of `from`, row by row, to consecutive places.
///
/// # Safety
/// The grid must be readable and `to` writable, without overlap, for elements of `size` bytes.
#[inline]
pub unsafe fn gather(cpu: Detected, from: &Grid, to: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    by_size!(size, T => cpu.run(#[inline(always)] |_| unsafe { gather_as::<T>(*from, to.cast()) }))
}

/// [`gather`] for one row, which is often too short to repay finding a vector loop.
///
/// # Safety
/// As for [`gather`].
#[inline(always)]
pub unsafe fn gather_row(cpu: Detected, from: &Grid, to: *mut u8, size: usize) {
    const SHORTEST_VECTORISED: usize = 8;
    // SAFETY: the contract above.
    unsafe {
        if from.columns >= SHORTEST_VECTORISED {
            return gather(cpu, from, to, size);
        }
        by_size!(size, T => (0..from.columns).for_each(|column| {
            to.cast::<T>().add(column).write_unaligned(from.at::<T>(0, column).read_unaligned())
        }))
    }
}

/// # Safety
/// As for [`gather`], on elements of the size of `T`.
#[inline(always)]
unsafe fn gather_as<T: Copy>(from: Grid, to: *mut T) {
    let size = size_of::<T>() as isize;
    // The same loop serves each arm, but with constants that let LLVM use shuffles.
    macro_rules! known {
        ($($field:ident: $value:expr),*) => {
            // SAFETY: the constants equal the fields that they replace.
            unsafe { copy_grid::<T, true>(Grid { $($field: $value,)* ..from }, to) }
        };
    }
    let repeats_elements = from.stride == 0 && from.row_stride == size;
    let is_transposed = from.row_stride == size;
    match from.columns {
        // SAFETY: the caller's promise.
        _ if from.stride == size => unsafe { copy_runs::<T, true>(from, to) },
        2 if repeats_elements => known!(columns: 2, stride: 0, row_stride: size),
        3 if repeats_elements => known!(columns: 3, stride: 0, row_stride: size),
        4 if repeats_elements => known!(columns: 4, stride: 0, row_stride: size),
        2 if is_transposed => known!(columns: 2, row_stride: size),
        3 if is_transposed => known!(columns: 3, row_stride: size),
        4 if is_transposed => known!(columns: 4, row_stride: size),
        2 => known!(columns: 2),
        3 => known!(columns: 3),
        4 => known!(columns: 4),
        _ if from.stride == 0 => known!(stride: 0),
        _ if from.stride == -size => known!(stride: -size),
        _ if from.stride == 2 * size => known!(stride: 2 * size),
        _ if from.stride == 3 * size => known!(stride: 3 * size),
        _ if from.stride == 4 * size => known!(stride: 4 * size),
        _ => known!(),
    }
}

/// Copies consecutive elements to the places of `to`, row by row.
///
/// # Safety
/// `from` must be readable and the grid writable, without overlap, for elements of `size` bytes.
#[inline]
pub unsafe fn scatter(cpu: Detected, from: *const u8, to: &Grid, size: usize) {
    // SAFETY: the caller's promise.
    by_size!(size, T => cpu.run(#[inline(always)] |_| unsafe { scatter_as::<T>(from.cast_mut().cast(), *to) }))
}

/// # Safety
/// As for [`scatter`], on elements of the size of `T`.
#[inline(always)]
unsafe fn scatter_as<T: Copy>(from: *mut T, to: Grid) {
    let size = size_of::<T>() as isize;
    macro_rules! known {
        ($($field:ident: $value:expr),*) => {
            // SAFETY: the constants equal the fields that they replace.
            unsafe { copy_grid::<T, false>(Grid { $($field: $value,)* ..to }, from) }
        };
    }
    match to.columns {
        // SAFETY: the caller's promise.
        _ if to.stride == size => unsafe { copy_runs::<T, false>(to, from) },
        2 => known!(columns: 2),
        3 => known!(columns: 3),
        4 => known!(columns: 4),
        _ if to.stride == -size => known!(stride: -size),
        _ => known!(),
    }
}

/// [`copy_grid`] for rows of consecutive elements. A short row is one move of the widest size that
/// it holds, or two that overlap.
///
/// # Safety
/// As for [`copy_grid`], and `grid.stride` is the size of `T`.
#[inline(always)]
unsafe fn copy_runs<T: Copy, const GATHER: bool>(grid: Grid, dense: *mut T) {
    let bytes = grid.columns * size_of::<T>();
    macro_rules! each_row {
        (|$from:ident, $to:ident| $copy:expr) => {
            for row in 0..grid.rows {
                block_boundary();
                // SAFETY: both sides have this row of `bytes`, and each move lies within it.
                unsafe {
                    let (strided, dense) =
                        (grid.at::<u8>(row, 0), dense.cast::<u8>().add(row * bytes));
                    let ($from, $to) = if GATHER { (strided, dense) } else { (dense, strided) };
                    $copy
                }
            }
        };
    }
    macro_rules! in_moves_of {
        ($len:literal) => {
            if bytes == $len {
                each_row!(|from, to| to.copy_from_nonoverlapping(from, $len))
            } else {
                each_row!(|from, to| for at in [0, bytes - $len] {
                    to.add(at).copy_from_nonoverlapping(from.add(at), $len);
                })
            }
        };
    }
    match bytes {
        2..4 => in_moves_of!(2),
        4..8 => in_moves_of!(4),
        8..16 => in_moves_of!(8),
        16..32 => in_moves_of!(16),
        32..64 => in_moves_of!(32),
        64..128 => in_moves_of!(64),
        128..256 => in_moves_of!(128),
        _ => each_row!(|from, to| to.copy_from_nonoverlapping(from, bytes)),
    }
}

/// # Safety
/// Both sides have the grid's elements, and do not overlap.
#[inline(always)]
unsafe fn copy_grid<T: Copy, const GATHER: bool>(grid: Grid, dense: *mut T) {
    for row in 0..grid.rows {
        for column in 0..grid.columns {
            // SAFETY: both sides have `rows` by `columns` elements.
            unsafe {
                let (strided, dense) =
                    (grid.at::<T>(row, column), dense.add(row * grid.columns + column));
                let (from, to) = if GATHER { (strided, dense) } else { (dense, strided) };
                to.write_unaligned(from.read_unaligned());
            }
        }
    }
}

/// Copies a grid whose *columns* are contiguous to rows that start `pitch` bytes apart. It reads
/// along the columns, so that each cache line is used whole, whatever the stride.
///
/// # Safety
/// As for [`gather`], and `from.row_stride` must be `size`.
pub unsafe fn transpose(cpu: Detected, from: &Grid, to: *mut u8, pitch: usize, size: usize) {
    // SAFETY: the caller's promise.
    by_size!(size, T => cpu.run(#[inline(always)] |cpu| unsafe { transpose_as::<T>(cpu, *from, to, pitch) }))
}

/// # Safety
/// As for [`transpose`], on elements of the size of `T`.
#[inline(always)]
unsafe fn transpose_as<T: Copy>(cpu: Detected, from: Grid, to: *mut u8, pitch: usize) {
    let to =
        Grid { pointer: to, row_stride: pitch as isize, stride: size_of::<T>() as isize, ..from };
    let (whole_rows, whole_columns) = (from.rows / SQUARE * SQUARE, from.columns / SQUARE * SQUARE);
    for column in (0..whole_columns).step_by(SQUARE) {
        for row in (0..whole_rows).step_by(SQUARE) {
            // SAFETY: the square lies within both grids.
            unsafe {
                let (source, target) = (from.at(row, column), to.at(row, column));
                transpose_square::<T>(cpu, source, from.stride, target, to.row_stride);
            }
        }
    }
    for row in 0..from.rows {
        for column in if row < whole_rows { whole_columns } else { 0 }..from.columns {
            // SAFETY: the element lies within both grids.
            unsafe {
                to.at::<T>(row, column).write_unaligned(from.at::<T>(row, column).read_unaligned())
            };
        }
    }
}

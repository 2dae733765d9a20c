//! Loops that read a table at places that their inputs decide.

use std::slice::from_raw_parts;

use super::Cursor;
use super::copy::{Grid, by_size};
use crate::element::DType;
use crate::isa::memory::{LINE, prefetch};
use crate::isa::{Detected, LANES};
use crate::search::{Key, Search};

/// The types that tables are searched in, narrowest first.
pub const KEY_TYPES: [DType; 5] =
    [DType::Int32, DType::Float32, DType::Int64, DType::Uint64, DType::Float64];

/// Rows shorter than this are not worth a test of whether they can be copied whole.
const SHORTEST_COPIED_ROW: usize = 8;

/// Writes the int64 place of each of `len` keys in a table.
///
/// # Safety
/// - `dtype` is one of [`KEY_TYPES`], and `table` has `entries` aligned elements of it, at least one.
/// - `keys` and `places` are an input and an output as [`Kernel::run`](super::Kernel::run) asks.
pub unsafe fn search(
    cpu: Detected,
    (how, dtype): (Search, DType),
    (table, entries): (*const u8, usize),
    [keys, places]: [Cursor; 2],
    len: usize,
) {
    let typed = match dtype {
        DType::Int32 => search_as::<i32>,
        DType::Float32 => search_as::<f32>,
        DType::Int64 => search_as::<i64>,
        DType::Uint64 => search_as::<u64>,
        _ => search_as::<f64>,
    };
    // SAFETY: the contract above.
    unsafe { typed(cpu, how, (table, entries), [keys, places], len) }
}

/// # Safety
/// As for [`search`], where the type is `T`.
unsafe fn search_as<T: Key>(
    cpu: Detected,
    how: Search,
    (table, entries): (*const u8, usize),
    [keys, places]: [Cursor; 2],
    len: usize,
) {
    // SAFETY: the contract above. A block of keys is copied before its places are written.
    cpu.run(
        #[inline(always)]
        move |_| unsafe {
            let table = from_raw_parts(table.cast::<T>(), entries);
            for done in (0..len).step_by(LANES) {
                let keys = keys.skip(done * size_of::<T>()).pointer.cast::<[T; LANES]>();
                let places = places.pointer.cast::<i64>().add(done).cast::<[i64; LANES]>();
                places.write_unaligned(how.places(table, &keys.read_unaligned()));
            }
        },
    );
}

/// An axis of a table, and the indices that pick along it.
#[derive(Clone, Copy)]
pub struct Picking {
    /// The length of the axis.
    pub len: usize,
    /// Its stride in bytes.
    pub stride: isize,
    /// What is added to a negative index: the length, unless the indices are unsigned.
    pub wrap: i64,
    /// The indices, as int64.
    pub indices: Cursor,
}

/// The index of a picking, and the index in it that is out of bounds.
pub type Miss = (usize, i64);

impl Picking {
    /// # Safety
    /// There is an index at this position.
    #[inline(always)]
    unsafe fn index(&self, position: usize) -> i64 {
        // SAFETY: the contract above.
        unsafe {
            self.indices.skip(position * size_of::<i64>()).pointer.cast::<i64>().read_unaligned()
        }
    }

    /// Whether these are enough consecutive indices to test together, all from 0 to under the length.
    ///
    /// # Safety
    /// There are indices at these positions.
    #[inline(always)]
    unsafe fn are_plain(&self, first: usize, count: usize) -> bool {
        if self.indices.is_repeated() || count < SHORTEST_COPIED_ROW {
            return false;
        }
        let (indices, last) = (self.indices.pointer.cast::<i64>(), self.len as i64 - 1);
        let mut signs = 0;
        for position in first..first + count {
            // SAFETY: the contract above.
            let index = unsafe { indices.add(position).read_unaligned() };
            signs |= index | last.wrapping_sub(index);
        }
        signs >= 0
    }

    /// # Safety
    /// There are indices at these positions.
    #[inline(always)]
    unsafe fn is_constant(&self, first: usize, count: usize) -> bool {
        // SAFETY: the contract above.
        self.indices.is_repeated()
            || unsafe {
                let (index, indices) =
                    (self.index(first), self.indices.pointer.cast::<i64>().add(first));
                index == self.index(first + count - 1)
                    && (0..count).fold(0, |any, at| any | indices.add(at).read_unaligned() ^ index)
                        == 0
            }
    }
}

/// Copies the elements of `from` to consecutive places, each from as far along the picked axes as its
/// indices say. Those start at position `first`.
///
/// # Safety
/// - The grid is readable wherever indices within the pickings' lengths move it, for elements of `size` bytes.
/// - Each picking has an index for each of its elements.
/// - `to` is writable for them, and overlaps nothing but exactly some indices of that size.
pub unsafe fn pick(
    cpu: Detected,
    from: &Grid,
    (pickings, first): (&[Picking], usize),
    to: *mut u8,
    size: usize,
) -> Result<(), Miss> {
    // SAFETY: the contract above. A known number of pickings stays in registers.
    by_size!(size, T => cpu.run(#[inline(always)] |_| unsafe {
        match *pickings {
            [one] if !one.indices.is_repeated() => {
                let one = Picking { indices: Cursor::contiguous(one.indices.pointer), ..one };
                pick_as::<T>(*from, &[one], first, to.cast())
            }
            _ => pick_as::<T>(*from, pickings, first, to.cast()),
        }
    }))
}

/// # Safety
/// As for [`pick`], on elements of the size of `T`.
#[inline(always)]
unsafe fn pick_as<T: Copy>(
    from: Grid,
    pickings: &[Picking],
    first: usize,
    to: *mut T,
) -> Result<(), Miss> {
    let may_copy = from.stride == size_of::<T>() as isize && from.columns >= SHORTEST_COPIED_ROW;
    for row in 0..from.rows {
        let (done, start) =
            (row * from.columns, from.pointer.wrapping_offset(row as isize * from.row_stride));
        // SAFETY: the contract above, and `displacement` has checked each index. That is read before
        // the element that may overwrite it.
        unsafe {
            if may_copy && pickings.iter().all(|of| of.is_constant(first + done, from.columns)) {
                let start = start.wrapping_offset(displacement(pickings, first + done)?);
                start.copy_to_nonoverlapping(to.add(done).cast(), from.columns * size_of::<T>());
                continue;
            }
            if let [one] = pickings
                && one.are_plain(first + done, from.columns)
            {
                let indices = one.indices.pointer.cast::<i64>().add(first + done);
                pick_plainly(start, [from.stride, one.stride], indices, to.add(done), from.columns);
                continue;
            }
            for column in 0..from.columns {
                let offset = displacement(pickings, first + done + column)?;
                let element = start.wrapping_offset(offset + column as isize * from.stride);
                to.add(done + column).write_unaligned(element.cast::<T>().read_unaligned());
            }
        }
    }
    Ok(())
}

/// One row of [`pick_as`], with the strides of the row and of the picked axis. It is compiled for the
/// baseline, since gather instructions are slower than plain loads on many CPUs.
///
/// # Safety
/// As for [`pick`], and the `count` indices are within bounds.
#[inline(never)]
unsafe fn pick_plainly<T: Copy>(
    start: *const u8,
    strides: [isize; 2],
    indices: *const i64,
    to: *mut T,
    count: usize,
) {
    // SAFETY: the contract above. An index is read before the element that may overwrite it.
    unsafe {
        let index = |column: usize| indices.add(column).read_unaligned() as isize;
        let copy = |column: usize, offset: isize| {
            to.add(column)
                .write_unaligned(start.wrapping_offset(offset).cast::<T>().read_unaligned())
        };
        if strides == [0, size_of::<T>() as isize] {
            for_each_index(indices, count, |column| {
                copy(column, index(column) * size_of::<T>() as isize)
            });
        } else {
            for_each_index(indices, count, |column| {
                copy(column, column as isize * strides[0] + index(column) * strides[1])
            });
        }
    }
}

/// Visits `count` positions, and meanwhile asks for as many of the indices that follow.
#[inline(always)]
fn for_each_index(indices: *const i64, count: usize, mut visit: impl FnMut(usize)) {
    const GROUP: usize = LINE / size_of::<i64>();
    for first in (0..count / GROUP).map(|group| group * GROUP) {
        prefetch(indices.wrapping_add(first + count).cast());
        (first..first + GROUP).for_each(&mut visit);
    }
    (count - count % GROUP..count).for_each(visit);
}

/// # Safety
/// Each picking has an index at this position.
#[inline(always)]
unsafe fn displacement(pickings: &[Picking], position: usize) -> Result<isize, Miss> {
    let mut offset = 0;
    for (which, picking) in pickings.iter().enumerate() {
        // SAFETY: the contract above.
        let given = unsafe { picking.index(position) };
        let index = given + (given >> 63 & picking.wrap);
        if index as u64 >= picking.len as u64 {
            return Err((which, given));
        }
        offset += index as isize * picking.stride;
    }
    Ok(offset)
}

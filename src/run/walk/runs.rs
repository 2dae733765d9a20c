//! Runs of elements, copied from where they lie to where they belong. Nothing is computed.

use std::ops::Range;

use ufunctor_kernels::isa::memory::{LINE, copy_past_cache, prefetch};

use crate::Result;
use crate::ir::{Lookup, PickedAxis};
use crate::plan::tuning::PREFETCHED_BYTES;
use crate::plan::{Map, Runs};
use crate::run::lookup::out_of_bounds;
use crate::run::region::Memory;

/// # Safety
/// As for [`walk::store`](super::store), and `runs` is the walk of `map`.
pub(super) unsafe fn store(
    map: &Map,
    runs: Runs,
    memory: Memory,
    positions: Range<usize>,
) -> Result<()> {
    let (store, program) = (&map.stores[0], &map.program);
    let first = memory.base(&store.stream).wrapping_add(positions.start * store.stream.size());
    let put = |from: *const u8, offset: usize, bytes: usize| {
        // SAFETY: each run is readable, and has its place among the positions.
        unsafe {
            match store.bypasses_cache {
                true => copy_past_cache(memory.cpu, from, first.add(offset), bytes),
                false => from.copy_to_nonoverlapping(first.add(offset), bytes),
            }
        }
    };
    // SAFETY: the contract above.
    unsafe {
        match (runs, &program.steps[0].of.lookup, &program.loads[0].extended) {
            (Runs::Rows(len), Some(Lookup::Gather(axes)), _) => {
                copy_rows(map, (len, axes), memory, positions, put)?
            }
            (_, _, Some(extended)) => {
                let (load, range) = (&program.loads[0], (positions.start, positions.len()));
                extended.for_each_piece(memory.cpu, memory.base(load), &load.elements, range, put)
            }
            _ => unreachable!("the walk suits its program"),
        }
    }
    Ok(())
}

/// Gives `put` each row that the indices pick, or the part of it that is among `positions`.
///
/// # Safety
/// As for [`store`], and the map's step gathers rows of `len` elements along these axes.
#[inline(always)]
unsafe fn copy_rows(
    map: &Map,
    (len, axes): (usize, &[PickedAxis]),
    memory: Memory,
    positions: Range<usize>,
    put: impl Fn(*const u8, usize, usize),
) -> Result<()> {
    let (loads, slots) = (&map.program.loads, map.program.steps[0].inputs());
    let element = |slot: u32, position: usize| {
        let load = &loads[slot as usize];
        memory.base(load).wrapping_offset(load.elements.locate(position).0)
    };
    let find = |position: usize| {
        axes.iter().zip(&slots[1..]).try_fold(element(slots[0], position), |row, (axis, &slot)| {
            // SAFETY: the load has an int64 at each position.
            let given = unsafe { element(slot, position).cast::<i64>().read_unaligned() };
            let index = given + (given >> 63 & axis.wrap());
            match (index as u64) < axis.len as u64 {
                true => Ok(row.wrapping_offset(index as isize * axis.stride)),
                false => Err(out_of_bounds(axis, given)),
            }
        })
    };
    let (size, Range { mut start, end }) = (map.stores[0].stream.size(), positions.clone());
    let (mut next, mut row_end) = (find(start)?, (start + 1).next_multiple_of(len));
    while start < end {
        let (row, bytes) = (next, (row_end.min(end) - start) * size);
        // The CPU cannot guess where the next row is, and would wait for its start.
        if row_end < end {
            next = find(row_end)?;
            let ahead = (0..(len * size).min(PREFETCHED_BYTES)).step_by(LINE);
            ahead.for_each(|offset| prefetch(next.wrapping_add(offset)));
        }
        put(row, (start - positions.start) * size, bytes);
        (start, row_end) = (row_end, row_end + len);
    }
    Ok(())
}

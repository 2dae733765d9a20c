//! Block by block, for any strides.

use std::ops::Range;

use ufunctor_kernels::isa::LANES;

use crate::Result;
use crate::run::region::Memory;
use crate::run::sink::store::store_block;
use crate::run::worker::Worker;

/// # Safety
/// As for [`walk::store`](super::store), and the worker is bound to `memory`.
#[inline]
pub(super) unsafe fn store(
    worker: &mut Worker,
    memory: Memory,
    positions: Range<usize>,
) -> Result<()> {
    let (Range { mut start, end }, map) = (positions, worker.map);
    let mut row_end = map.row.map_or(usize::MAX, |row| (start + 1).next_multiple_of(row));
    while start < end {
        // What is left of a row goes into one short block with the start of the next.
        let len = map.program.block.min(end - start).min((row_end - start).max(LANES));
        let len = if len < LANES { len } else { len - len % LANES };
        // SAFETY: the contract above, and this is at most a block.
        unsafe { store_block(worker, memory, start, len)? };
        start += len;
        if start >= row_end {
            row_end += map.row.unwrap_or(0);
        }
    }
    Ok(())
}

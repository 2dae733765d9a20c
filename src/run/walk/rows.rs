//! Row by row, where every operand is consecutive or constant along a row.

use std::ops::Range;

use smallvec::SmallVec;
use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory::copy_past_cache;

use crate::Result;
use crate::plan::{Rows, Stream};
use crate::run::region::Memory;
use crate::run::worker::Worker;

/// Where an operand's current row begins. Strides are in bytes.
struct Row {
    slot: usize,
    start: *mut u8,
    stride: usize,
    row_stride: isize,
}

/// Computes and stores the whole rows with these indices.
///
/// # Safety
/// As for [`walk::store`](super::store) on their positions, and `plan` is the walk of the worker's map.
pub(super) unsafe fn store(
    worker: &mut Worker,
    plan: &Rows,
    memory: Memory,
    mut rows: Range<usize>,
) -> Result<()> {
    let block = worker.map.program.block;
    // The accumulator takes twice the lanes at once, so a last block that steps back takes that many.
    let last = if plan.len.is_multiple_of(LANES) {
        0
    } else {
        (plan.len % (2 * LANES).min(block)).next_multiple_of(LANES)
    };
    let whole = (plan.len - last).next_multiple_of(LANES);
    while !rows.is_empty() {
        let first_row = |(slot, stream): &(usize, Stream)| Row {
            slot: *slot,
            start: memory
                .base(stream)
                .wrapping_offset(stream.elements.locate(rows.start * plan.len).0),
            stride: stream.elements.axes[0].1 as usize,
            row_stride: stream.across_rows(plan.len).1,
        };
        let mut operands = SmallVec::<[Row; 8]>::new();
        plan.operands.iter().for_each(|operand| operands.push(first_row(operand)));
        let (constant, rest) = operands.split_at(plan.constant_count);
        let (moving, bypassing) = rest.split_at(rest.len() - plan.bypassing_count);
        let count = rows.len().min(plan.in_plane - rows.start % plan.in_plane);
        for index in 0..count as isize {
            let at = |row: &Row, column: usize| {
                row.start.wrapping_offset(index * row.row_stride).wrapping_add(column * row.stride)
            };
            for row in constant {
                // SAFETY: the element exists.
                unsafe { worker.set_splat(row.slot, at(row, 0)) };
            }
            let mut done = 0;
            while done < plan.len {
                let (first, len) = if done < whole {
                    (done, block.min(whole - done))
                } else {
                    (plan.len - last, last)
                };
                worker.point_all(moving.iter().map(|row| (row.slot, at(row, first))));
                // SAFETY: every operand has these elements, which are whole lanes within a block. A
                // result that goes around the caches is always computed into its scratch.
                unsafe {
                    worker.run_steps(len)?;
                    for row in bypassing {
                        let new = worker.pointer(row.slot).add((done - first) * row.stride);
                        let bytes = (first + len - done) * row.stride;
                        copy_past_cache(memory.cpu, new, at(row, done), bytes);
                    }
                }
                done = first + len;
            }
        }
        rows.start += count;
    }
    Ok(())
}

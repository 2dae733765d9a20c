//! Row by row, where every operand is consecutive or constant along a row.

use std::ops::Range;

use smallvec::SmallVec;
use ufunctor_kernels::isa::LANES;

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
    let (whole, block) = (plan.len - plan.len % LANES, worker.map.program.block);
    while !rows.is_empty() {
        let first_row = |(slot, stream): &(usize, Stream)| Row {
            slot: *slot,
            start: memory
                .base(stream)
                .wrapping_offset(stream.elements.locate(rows.start * plan.len).0),
            stride: stream.elements.axes[0].1 as usize,
            row_stride: stream.across_rows(plan.len).1,
        };
        let mut operands: SmallVec<[Row; 8]> = plan.operands.iter().map(first_row).collect();
        let (constant, moving) = operands.split_at_mut(plan.constant_count);
        let count = rows.len().min(plan.in_plane - rows.start % plan.in_plane);
        for _ in 0..count {
            for row in &*constant {
                // SAFETY: the element exists. A store has distinct places, so this is a load.
                unsafe { worker.set_splat(row.slot, row.start) };
            }
            let mut done = 0;
            while done < plan.len {
                let (first, len) = if done < whole {
                    (done, block.min(whole - done))
                } else {
                    (plan.len - LANES, LANES)
                };
                for row in &*moving {
                    worker.point(row.slot, row.start.wrapping_add(first * row.stride));
                }
                // SAFETY: every operand has these elements, which are whole lanes within a block.
                unsafe { worker.run_steps(len)? };
                done = first + len;
            }
            for operands in [&mut *constant, &mut *moving] {
                operands
                    .iter_mut()
                    .for_each(|row| row.start = row.start.wrapping_offset(row.row_stride));
            }
        }
        rows.start += count;
    }
    Ok(())
}

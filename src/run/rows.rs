//! Running a program row by row, where every operand is consecutive or constant along a row.
//!
//! Finding a block from its position costs as much as adding two hundred elements. Here each
//! operand's address just moves on by its row stride.

use std::ops::Range;

use smallvec::SmallVec;
use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::loops::Failure;

use super::program::Program;
use super::stream::{Pattern, Stream};
use super::worker::Worker;

/// The shortest row of whole lanes that is worth taking by itself to save one operand's gather.
const SHORTEST: usize = 96;
/// Threads take whole rows, so longer ones could leave some idle.
const LONGEST: usize = 8192;

pub(super) struct Rows {
    /// The elements in a row.
    pub len: usize,
    /// The rows that follow one another evenly, in every operand.
    in_plane: usize,
    /// The loads and stores, with their slots. First come the loads that are constant along a row.
    operands: Vec<(usize, Stream)>,
    constant_count: usize,
}

/// Where an operand's current row begins. Strides are in bytes.
struct Row {
    slot: usize,
    start: *mut u8,
    stride: usize,
    row_stride: isize,
}

impl Rows {
    /// The rows of a program whose steps write `stores` themselves, if it has rows worth taking.
    pub fn new(program: &Program, stores: &[&Stream]) -> Option<Self> {
        let streams = || program.loads.iter().chain(stores.iter().copied());
        let is_direct = |stream: &Stream| {
            let stride = stream.elements.axes[0].1;
            stream.pattern != Pattern::Counted && (stride == 0 || stride == stream.size() as isize)
        };
        let len = streams().map(|stream| stream.elements.axes[0].0).min()?;
        // A row that is not whole lanes ends in a block that steps back, and so stores some
        // elements twice. That needs their operands unchanged.
        let has_tail = !len.is_multiple_of(LANES);
        let gathers = streams().filter(|stream| stream.pattern == Pattern::Rows).count();
        let shortest = (SHORTEST << usize::from(has_tail)).checked_div(gathers)?.max(2 * LANES);
        let is_suited = (shortest..=LONGEST).contains(&len)
            && streams().all(is_direct)
            && !(has_tail && stores.iter().any(|store| program.reads(store.source)));
        if !is_suited {
            return None;
        }
        let in_plane = streams().map(|stream| across_rows(stream, len).0).min()?;
        let slots = (0..program.loads.len()).chain(program.results.iter().copied());
        let (mut operands, moving): (Vec<_>, Vec<_>) =
            slots.zip(streams().cloned()).partition(|(_, stream)| stream.elements.axes[0].1 == 0);
        let constant_count = operands.len();
        operands.extend(moving);
        Some(Self { len, in_plane, operands, constant_count })
    }

    /// Computes and stores whole `rows`.
    ///
    /// # Safety
    /// `worker` must run the program that this was made for, and the rows must exist and be its alone.
    pub unsafe fn store(&self, worker: &mut Worker, mut rows: Range<usize>) -> Failure {
        let (whole, block) = (self.len - self.len % LANES, worker.program.block);
        while !rows.is_empty() {
            let first_row = |(slot, stream): &(usize, Stream)| Row {
                slot: *slot,
                start: (stream.base(worker.memory.buffers))
                    .wrapping_offset(stream.elements.locate(rows.start * self.len).0),
                stride: stream.elements.axes[0].1 as usize,
                row_stride: across_rows(stream, self.len).1,
            };
            let mut operands: SmallVec<[Row; 8]> = self.operands.iter().map(first_row).collect();
            let (constant, moving) = operands.split_at_mut(self.constant_count);
            let count = rows.len().min(self.in_plane - rows.start % self.in_plane);
            for _ in 0..count {
                for row in &*constant {
                    // SAFETY: the element exists. A store has distinct places, so this is a load.
                    unsafe { worker.set_splat(row.slot, row.start) };
                }
                let mut done = 0;
                while done < self.len {
                    let (first, len) = if done < whole {
                        (done, block.min(whole - done))
                    } else {
                        (self.len - LANES, LANES)
                    };
                    for row in &*moving {
                        worker.point(row.slot, row.start.wrapping_add(first * row.stride));
                    }
                    // SAFETY: every operand has these elements, which are whole lanes within a block.
                    if let failure @ Some(_) = unsafe { worker.run_steps(len) } {
                        return failure;
                    }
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
        None
    }
}

/// How many rows of `len` elements follow one another evenly, and the bytes between them.
fn across_rows(stream: &Stream, len: usize) -> (usize, isize) {
    match stream.elements.axes[..] {
        [(own_len, _), outer, ..] if own_len == len => outer,
        ref axes => (axes[0].0 / len, len as isize * axes[0].1),
    }
}

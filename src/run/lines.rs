//! Storing the results of a kernel that computes whole lines.

use ufunctor_kernels::functor::MAX_OUTPUTS;
use ufunctor_kernels::isa::memory::{LINE, copy_past_cache};
use ufunctor_kernels::isa::{Detected, LANES};
use ufunctor_kernels::loops::copy::{self, Grid};
use ufunctor_kernels::loops::{Outcome, Outputs, failed};

use super::scratch::Scratch;
use super::sink::store::Fence;
use crate::Result;
use crate::array::layout::Dims;
use crate::ir::Cost;
use crate::plan::tuning::{SHORT_LINE, least_cost};
use crate::plan::{Patch, Patches};
use crate::pool::{Threads, share};

/// Elements in strided memory. Its strides count bytes.
#[derive(Clone, Copy)]
pub(super) struct Spread<'a> {
    pub first: *mut u8,
    pub strides: &'a [isize],
    pub size: usize,
}

// SAFETY: threads write only the elements of the tiles that they claimed, and read none of those.
unsafe impl Sync for Spread<'_> {}

impl Spread<'_> {
    #[inline(always)]
    pub fn at(&self, index: &[usize]) -> *mut u8 {
        let offsets =
            index.iter().zip(self.strides).map(|(&index, stride)| index as isize * stride);
        self.first.wrapping_offset(offsets.sum())
    }
}

/// The lines of some outputs, which all have one shape.
pub(super) struct Lines<'a> {
    pub patches: &'a Patches,
    pub outputs: &'a [Spread<'a>],
    pub len: usize,
    pub bypasses_cache: bool,
    pub cpu: Detected,
}

/// The tile that a thread is working on.
pub(super) struct Tile<'a> {
    lines: &'a Lines<'a>,
    pub patch_index: usize,
    pub patch: &'a Patch,
    pub start: Dims,
    pub shape: Dims,
    /// Room for a piece of a line of each output.
    pieces: Scratch,
}

/// The bytes for a piece of one output. The last piece of a line takes what is too short for a block.
const PIECE_BYTES: usize = (SHORT_LINE + LANES) * 16;

impl Lines<'_> {
    /// Gives each tile to `work` once, on as many threads as pay, with `scratch_bytes` of its own.
    pub fn share(
        &self,
        threads: &Threads,
        scratch_bytes: usize,
        work: &(dyn Fn(&Tile, &Scratch) -> Result<()> + Sync),
    ) -> Result<()> {
        let effort = self.len.saturating_mul(least_cost(Cost::Unknown));
        share(threads, self.patches.units, effort, &|claims| {
            let (scratch, pieces) =
                (Scratch::new(scratch_bytes), Scratch::new(self.outputs.len() * PIECE_BYTES));
            let _fence = self.bypasses_cache.then(|| Fence);
            let (patch, start, shape) = (&self.patches.all[0].1, Dims::new(), Dims::new());
            let mut tile = Tile { lines: self, patch_index: 0, patch, start, shape, pieces };
            claims.flatten().try_for_each(|unit| {
                let (patch_index, index) = self.patches.find(unit);
                (tile.patch_index, tile.patch) = (patch_index, &self.patches.all[patch_index].1);
                tile.patch.locate(index, &mut tile.start, &mut tile.shape);
                work(&tile, &scratch)
            })
        })
    }
}

/// Calls `visit` with the first index of each line of a box. The lines run along the last of `order`.
#[inline(always)]
pub(super) fn for_each_line(
    start: &[usize],
    shape: &[usize],
    order: &[usize],
    mut visit: impl FnMut(&mut [usize]) -> Outcome,
) -> Outcome {
    let mut index = Dims::<usize>::from_slice(start);
    let index = &mut index[..];
    'lines: loop {
        visit(index)?;
        for &axis in order.iter().rev().skip(1) {
            index[axis] += 1;
            if index[axis] < start[axis] + shape[axis] {
                continue 'lines;
            }
            index[axis] = start[axis];
        }
        return Ok(());
    }
}

impl Tile<'_> {
    /// Stores what `kernel` makes of each line, or piece of one. It gets the first index, the number
    /// of elements, and consecutive room for their results.
    ///
    /// # Safety
    /// The outputs are writable at this tile, and `kernel` fills the room with values of their types.
    #[inline(always)]
    pub unsafe fn store(
        &self,
        mut kernel: impl FnMut(&[usize], usize, &Outputs) -> Outcome,
    ) -> Result<()> {
        let (Lines { outputs, bypasses_cache, cpu, .. }, along) = (self.lines, self.patch.along());
        let (outputs, len) = (*outputs, self.shape[along]);
        let is_consecutive = |output: &Spread| output.strides[along] == output.size as isize;
        let is_direct = !bypasses_cache && outputs.iter().all(is_consecutive);
        let mut room: Outputs = [std::ptr::null_mut(); MAX_OUTPUTS];
        let line = |index: &mut [usize]| {
            if is_direct {
                room.iter_mut().zip(outputs).for_each(|(room, output)| *room = output.at(index));
                return kernel(index, len, &room);
            }
            let end = index[along] + len;
            while index[along] < end {
                let left = end - index[along];
                // A piece ends where a cache line does, so that whole lines go around the caches.
                let past = if *bypasses_cache { outputs[0].at(index).addr() % LINE } else { 0 };
                let columns = if left < SHORT_LINE + LANES {
                    left
                } else {
                    SHORT_LINE - past / outputs[0].size
                };
                (0..outputs.len())
                    .for_each(|output| room[output] = self.pieces.at(output * PIECE_BYTES));
                kernel(index, columns, &room)?;
                for (output, &piece) in outputs.iter().zip(&room) {
                    let (pointer, stride) = (output.at(index), output.strides[along]);
                    // SAFETY: the contract above. The thread holds a fence if it bypasses the caches.
                    unsafe {
                        if *bypasses_cache && is_consecutive(output) {
                            copy_past_cache(*cpu, piece, pointer, columns * output.size);
                        } else {
                            let grid = Grid { pointer, rows: 1, columns, row_stride: 0, stride };
                            copy::scatter(*cpu, piece, &grid, output.size);
                        }
                    }
                }
                index[along] += columns;
            }
            index[along] -= len;
            Ok(())
        };
        for_each_line(&self.start, &self.shape, &self.patch.order, line).map_err(failed)
    }
}

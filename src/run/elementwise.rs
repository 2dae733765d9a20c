//! Passes that store one element of each result per position.

use std::ops::Range;

use ufunctor_kernels::functor::{MAX_INPUTS, MAX_OUTPUTS};
use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory;
use ufunctor_kernels::loops::copy::{self, Grid};
use ufunctor_kernels::loops::{Cursor, Failure};

use super::dataflow::Place;
use super::program::{Home, Program};
use super::rows::Rows;
use super::scratch::Scratch;
use super::stream::{Pattern, Stream, Walk};
use super::tiles::Tiles;
use super::units::Units;
use super::worker::{Memory, Worker};
use crate::Device;
use crate::pool::{is_too_small_to_share, share};

/// A pass that moves this much would only push its own results out of the caches.
pub(super) const BYTES_WORTH_STREAMING: usize = 28 << 20;

/// Whether a block per row beats gathering several rows to a block. The end of a row that is not
/// whole lanes costs a block of its own.
fn is_worth_blocks(row: usize) -> bool {
    row >= if row.is_multiple_of(LANES) { 96 } else { 600 }
}

struct Store {
    stream: Stream,
    /// Whether the step may write the array itself: no later step reads the old values.
    is_direct: bool,
    /// Whether the stores go around the caches.
    is_streamed: bool,
}

pub(super) struct Elementwise {
    pub program: Program,
    stores: Vec<Store>,
    len: usize,
    /// Blocks end where rows of this length do, so that they need no gather.
    row: Option<usize>,
    /// Whether the program is one step on contiguous arrays, which needs no blocks.
    is_one_loop: bool,
    tiles: Option<Tiles>,
    rows: Option<Rows>,
}

impl Elementwise {
    /// Stores each of the program's results to one of `places`.
    pub fn new(program: Program, places: &[Place], walk: Walk, can_stream: bool) -> Self {
        let len = walk.len();
        let streams: Vec<Stream> = places.iter().map(|place| Stream::new(place, walk)).collect();
        let moving = program
            .loads
            .iter()
            .chain(&streams)
            .filter(|of| of.elements.axes.iter().all(|axis| axis.1 != 0));
        let is_large =
            moving.map(Stream::size).sum::<usize>().saturating_mul(len) >= BYTES_WORTH_STREAMING;
        let row = program
            .loads
            .iter()
            .chain(&streams)
            .filter_map(Stream::direct_row)
            .filter(|&row| is_worth_blocks(row))
            .min();
        let store = |(stream, &slot): (Stream, &usize)| {
            let is_read = program.reads(stream.source);
            let is_streamed = can_stream && is_large && !is_read;
            let is_direct =
                !is_streamed && (!is_read || program.is_made_after_reading(slot, stream.source));
            Store { stream, is_direct, is_streamed }
        };
        let stores: Vec<Store> = streams.into_iter().zip(&program.results).map(store).collect();
        let is_one_loop = matches!(&program.steps[..], [step] if !step.on_parts && step.outputs().len() == stores.len())
            && program.loads.iter().all(|load| load.pattern == Pattern::Contiguous)
            && stores
                .iter()
                .all(|store| store.is_direct && store.stream.pattern == Pattern::Contiguous);
        let tiles = Tiles::new(&program.loads, len);
        let direct: Option<Vec<_>> =
            stores.iter().map(|store| store.is_direct.then_some(&store.stream)).collect();
        let rows = direct.and_then(|stores| Rows::new(&program, &stores));
        Self { program, stores, len, row, is_one_loop, tiles, rows }
    }

    /// # Safety
    /// `memory` must keep its promise for this pass.
    #[inline]
    pub unsafe fn run(&self, memory: Memory, device: &Device) -> Failure {
        let effort = self.len.saturating_mul(self.program.effort);
        // SAFETY: the caller's promise.
        unsafe {
            if self.is_one_loop && is_too_small_to_share(effort) {
                self.run_one_loop(memory)
            } else if let Some(tiles) = &self.tiles {
                self.run_tiles(tiles, memory, device, effort)
            } else if let Some(rows) = &self.rows {
                self.run_rows(rows, memory, device, effort)
            } else {
                self.run_blocks(memory, device, effort)
            }
        }
    }

    #[inline]
    unsafe fn run_one_loop(&self, memory: Memory) -> Failure {
        let (program, step) = (&self.program, &self.program.steps[0]);
        let operands = step.inputs().len() + step.outputs().len();
        let mut cursors = [Cursor::NULL; MAX_INPUTS + MAX_OUTPUTS];
        for (cursor, &slot) in cursors.iter_mut().zip(&step.slots[..operands]) {
            let slot = slot as usize;
            let stored = || {
                &self.stores[program.results.iter().take_while(|&&result| result != slot).count()]
                    .stream
            };
            *cursor = match program.homes[slot] {
                Home::Constant(offset) => program.constant(offset),
                Home::Scratch(_) => Cursor::contiguous(
                    program.loads.get(slot).unwrap_or_else(stored).base(memory.buffers),
                ),
            };
        }
        // SAFETY: every operand is a constant, or has `len` consecutive elements.
        unsafe { step.kernel.run_padded(&cursors[..operands], self.len) }
    }

    unsafe fn run_blocks(&self, memory: Memory, device: &Device, effort: usize) -> Failure {
        let Store { stream, is_streamed, .. } = &self.stores[0];
        let mut units = Units::new(self.len, self.row);
        if stream.pattern == Pattern::Contiguous && (*is_streamed || self.row.is_none()) {
            units = units.aligned_to(stream.base(memory.buffers), stream.size());
        }
        share(device.threads(), units.count(), effort, &|claims| {
            let mut worker = Worker::new(&self.program, memory);
            let _fence = self.fence();
            // SAFETY: these positions exist, and are this thread's alone.
            claims
                .flat_map(|claim| units.positions(claim))
                .find_map(|positions| unsafe { self.store(&mut worker, positions) })
        })
    }

    unsafe fn run_rows(
        &self,
        rows: &Rows,
        memory: Memory,
        device: &Device,
        effort: usize,
    ) -> Failure {
        share(device.threads(), self.len / rows.len, effort, &|claims| {
            let mut worker = Worker::new(&self.program, memory);
            // SAFETY: these rows exist, and are this thread's alone.
            claims.find_map(|claim| unsafe { rows.store(&mut worker, claim) })
        })
    }

    /// Something that orders streamed stores when it is dropped, as it is in a panic too.
    fn fence(&self) -> Option<impl Drop> {
        struct Fence;
        impl Drop for Fence {
            fn drop(&mut self) {
                memory::finish_streaming();
            }
        }
        self.stores.iter().find(|store| store.is_streamed).map(|_| Fence)
    }

    /// Computes and stores the elements at `positions`.
    ///
    /// # Safety
    /// `worker` must run this pass's program, and the positions must exist and be its alone.
    #[inline]
    pub unsafe fn store(&self, worker: &mut Worker, positions: Range<usize>) -> Failure {
        let Range { mut start, end } = positions;
        let block = if self.is_one_loop { usize::MAX } else { self.program.block };
        let mut row_end = self.row.map_or(usize::MAX, |row| (start + 1).next_multiple_of(row));
        while start < end {
            // What is left of a row goes into one short block with the start of the next.
            let len = block.min(end - start).min((row_end - start).max(LANES));
            let len = if len < LANES { len } else { len - len % LANES };
            // SAFETY: the caller's promise, and this is at most a block.
            if let failure @ Some(_) = unsafe { self.store_block(worker, start, len) } {
                return failure;
            }
            start += len;
            if start >= row_end {
                row_end += self.row.unwrap_or(0);
            }
        }
        None
    }

    #[inline(always)]
    unsafe fn store_block(&self, worker: &mut Worker, start: usize, len: usize) -> Failure {
        let Memory { buffers, cpu } = worker.memory;
        let stores = self.stores.iter().zip(&self.program.results);
        let mut is_all_direct = true;
        for (Store { stream, is_direct, .. }, &slot) in stores.clone() {
            let place = if *is_direct && len >= LANES {
                stream.run(stream.base(buffers), start, len)
            } else {
                None
            };
            is_all_direct &= place.is_some();
            worker.direct(slot, place);
        }
        // SAFETY: results go to scratch, or to exactly their places if the length needs no padding.
        let failure = unsafe { worker.compute(start, len) };
        if is_all_direct || failure.is_some() {
            return failure;
        }
        for (Store { stream, is_streamed, .. }, &slot) in stores {
            let (computed, base) = (worker.pointer(slot), stream.base(buffers));
            // SAFETY: `computed` holds `len` elements, and their places are this thread's.
            unsafe {
                match stream.run(base, start, len) {
                    Some(place) if place == computed => {}
                    Some(place) if *is_streamed => {
                        memory::stream(cpu, computed, place, len * stream.size())
                    }
                    Some(place) => place.copy_from_nonoverlapping(computed, len * stream.size()),
                    None => stream.elements.scatter(cpu, computed, base, start, len),
                }
            }
        }
        None
    }

    unsafe fn run_tiles(
        &self,
        tiles: &Tiles,
        memory: Memory,
        device: &Device,
        effort: usize,
    ) -> Failure {
        let loads = &self.program.loads;
        share(device.threads(), tiles.count, effort, &|claims| {
            let (mut worker, panels) =
                (Worker::new(&self.program, memory), Scratch::new(tiles.panel_bytes));
            let _fence = self.fence();
            claims.flatten().find_map(|tile| {
                let (corner, rows, columns) = tiles.locate(tile);
                for panel in &tiles.panels {
                    let (elements, size) = (&loads[panel.load].elements, loads[panel.load].size());
                    let pointer =
                        worker.base(panel.load).wrapping_offset(elements.locate(corner).0);
                    let grid = Grid {
                        pointer,
                        rows,
                        columns,
                        row_stride: size as isize,
                        stride: elements.axes[0].1,
                    };
                    // SAFETY: the tile's elements exist, and the panel has room for a whole tile.
                    unsafe {
                        copy::transpose(
                            memory.cpu,
                            &grid,
                            panels.at(panel.offset),
                            panel.pitch,
                            size,
                        )
                    };
                }
                let (rows, columns) =
                    if tiles.is_one_run { (1, rows * columns) } else { (rows, columns) };
                (0..rows).find_map(|row| {
                    let start = corner + row * tiles.columns;
                    for panel in &tiles.panels {
                        worker.set_panel(
                            panel.load,
                            panels.at(panel.offset + row * panel.pitch),
                            start,
                        );
                    }
                    // SAFETY: these positions exist, are this thread's alone, and are in the panels.
                    unsafe { self.store(&mut worker, start..start + columns) }
                })
            })
        })
    }
}

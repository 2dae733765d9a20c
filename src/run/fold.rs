//! Passes that reduce or scan: sharing their units, and taking one unit through the phases.

use std::ops::Range;

use smallvec::SmallVec;
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::isa::memory::LINE;
use ufunctor_kernels::loops::{Outputs, failed};
use ufunctor_kernels::reducer::MAX_REDUCED_INPUTS;

use super::region::{Memory, Region};
use super::scratch::Scratch;
use super::sink::store::Fence;
use super::walk;
use super::watch::{NEVER, Stop};
use super::worker::Worker;
use crate::Result;
use crate::array::Buffer;
use crate::plan::{Extent, Fold, Operand, Sink, Walk};
use crate::pool::{Threads, share};

/// A reducer's arrays, and its mask.
pub(super) const MAX_SINK_INPUTS: usize = MAX_REDUCED_INPUTS + 1;

/// What a thread takes through the phases at once. Rows and columns are those after interleaving.
pub(super) struct Unit {
    pub batches: Range<usize>,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    pub results: Range<usize>,
}

impl Unit {
    /// The unit with these indices among the [cuts](crate::plan::Cut::counts).
    #[inline]
    fn new(fold: &Fold, [group, tile, segment]: [usize; 3]) -> Self {
        let (shape, cut, (rows, width)) = (fold.shape, &fold.cut, fold.shape.wide_rows());
        let part = |index: usize, len: usize, all: usize| index * len..all.min((index + 1) * len);
        let (batches, columns) =
            (part(group, cut.batches, shape.batches), part(tile, cut.columns, width));
        let first = batches.start * shape.width + columns.start;
        let results = first..first + batches.len() * columns.len().min(shape.width);
        Self { batches, columns, rows: part(segment, cut.segment, rows), results }
    }
}

/// # Safety
/// `memory` keeps its promise for the pass that has this fold and these operands, except that its
/// regions of scratch are not set.
pub(super) unsafe fn run(
    fold: &Fold,
    operands: &[Operand],
    memory: Memory,
    threads: &Threads,
) -> Result<()> {
    let (run, units) = (Run::new(fold, operands), fold.cut.counts(fold.shape).iter().product());
    // SAFETY: the contract above, and these are all the units.
    unsafe { run.units(0..units, memory, threads, &NEVER) }
}

/// A fold whose units are being taken through it.
pub(super) struct Run<'a> {
    fold: &'a Fold,
    operands: &'a [Operand],
    partials: Option<Partials<'a>>,
}

impl<'a> Run<'a> {
    #[inline(always)]
    pub fn new(fold: &'a Fold, operands: &'a [Operand]) -> Self {
        let [.., segments] = fold.cut.counts(fold.shape);
        Self { fold, operands, partials: (segments > 1).then(|| Partials::new(fold, segments)) }
    }

    /// # Safety
    /// As for [`run`], for what these units use. All earlier units have been run, and these have not.
    #[inline(always)]
    pub unsafe fn units(
        &self,
        units: Range<usize>,
        memory: Memory,
        threads: &Threads,
        stop: &Stop,
    ) -> Result<()> {
        let Self { fold, operands, partials } = self;
        let [groups, tiles, segments] = fold.cut.counts(fold.shape);
        let count = groups * tiles * segments;
        let effort =
            if units.len() == count { fold.effort } else { fold.effort / count * units.len() };
        share(threads, units.len(), effort, &|claims| {
            let mut hand = Hand::new(fold, operands, memory, stop);
            claims.flatten().map(|index| units.start + index).try_for_each(|index| {
                let (group, tile, segment) = match tiles * segments {
                    1 => (index, 0, 0),
                    each => (index / each, index % tiles, index / tiles % segments),
                };
                let unit = Unit::new(fold, [group, tile, segment]);
                // SAFETY: the contract above, and this unit and its partial states are this thread's.
                unsafe {
                    let Some(partials) = partials else { return hand.run(&unit, 0) };
                    hand.reduce(0, &unit)?;
                    for (index, sink) in fold.phases[0].sinks.iter().enumerate() {
                        let bytes =
                            unit.batches.len() * unit.columns.len() * sink.reducer.state_size();
                        partials
                            .at(index, segment, &unit)
                            .copy_from_nonoverlapping(hand.scratch.at(sink.states), bytes);
                    }
                }
                Ok(())
            })
        })?;
        let Some(partials) = partials.as_ref().filter(|_| units.end == count) else {
            return Ok(());
        };
        let mut hand = Hand::new(fold, operands, memory, stop);
        (0..groups * tiles).try_for_each(|index| {
            let unit = Unit::new(fold, [index / tiles, index % tiles, 0]);
            hand.hold(Extent::Results, unit.results.start, 0);
            // SAFETY: every partial state has been written, and the other threads have left.
            unsafe {
                for (index, sink) in fold.phases[0].sinks.iter().enumerate() {
                    hand.finish(sink, &unit, partials.merge(memory.cpu, index, &unit)?)?;
                }
                hand.run(&unit, 1)
            }
        })
    }

    /// Scans some rows of one batch, which are counted through all batches.
    ///
    /// # Safety
    /// - As for [`run`], for what these rows use, and the fold is one scan.
    /// - `states` has room for the state of each column, and has those after the batch's earlier rows.
    pub unsafe fn scanned_rows(
        &self,
        rows: Range<usize>,
        states: &Buffer,
        memory: Memory,
        threads: &Threads,
    ) -> Result<()> {
        let (fold, sink) = (self.fold, &self.fold.phases[0].sinks[0]);
        let ([_, tiles, _], reduced) = (fold.cut.counts(fold.shape), fold.shape.reduced);
        let (batch, first) = (rows.start / reduced, rows.start % reduced);
        let effort = fold.effort / (fold.shape.batches * reduced) * rows.len();
        share(threads, tiles, effort, &|claims| {
            let mut hand = Hand::new(fold, self.operands, memory, &NEVER);
            claims.flatten().try_for_each(|tile| {
                let (batches, rows) = (batch..batch + 1, first..first + rows.len());
                let unit = Unit { batches, rows, ..Unit::new(fold, [0, tile, 0]) };
                let (size, own) = (sink.reducer.state_size(), hand.scratch.at(sink.states));
                let kept = states.pointer().wrapping_add(unit.columns.start * size);
                // SAFETY: the contract above, and these columns and their states are this thread's.
                unsafe {
                    if first > 0 {
                        own.copy_from_nonoverlapping(kept, unit.columns.len() * size);
                    }
                    hand.scan(0, &unit)?;
                    kept.copy_from_nonoverlapping(own, unit.columns.len() * size);
                }
                Ok(())
            })
        })
    }
}

/// The states of each segment, for a fold whose rows are split between threads.
struct Partials<'a> {
    fold: &'a Fold,
    segments: usize,
    /// The room for one sink. Its segments are packed, so that few cache lines pass between cores.
    bytes: usize,
    states: Scratch,
}

// SAFETY: each unit writes its own states, and they are read only after all units are done.
unsafe impl Sync for Partials<'_> {}

impl<'a> Partials<'a> {
    fn new(fold: &'a Fold, segments: usize) -> Self {
        let sinks = &fold.phases[0].sinks;
        let largest = sinks.iter().map(|sink| sink.reducer.state_size()).fold(0, usize::max);
        let count = segments * fold.shape.batches * fold.shape.wide_rows().1;
        let bytes = (count * largest).next_multiple_of(LINE);
        Self { fold, segments, bytes, states: Scratch::new(sinks.len() * bytes) }
    }

    fn at(&self, sink: usize, segment: usize, unit: &Unit) -> *mut u8 {
        let batch = segment * self.fold.shape.batches + unit.batches.start;
        let first = batch * self.fold.shape.wide_rows().1 + unit.columns.start;
        let size = self.fold.phases[0].sinks[sink].reducer.state_size();
        self.states.at(sink * self.bytes + first * size)
    }

    /// Merges a unit's segments as the rest of the tree, and gives the states.
    ///
    /// # Safety
    /// They have all been written, and no other thread uses them.
    unsafe fn merge(&self, cpu: Detected, sink: usize, unit: &Unit) -> Result<*mut u8> {
        let (reducer, len) =
            (&self.fold.phases[0].sinks[sink].reducer, unit.batches.len() * unit.columns.len());
        for distance in (0..self.segments.next_power_of_two().ilog2()).map(|level| 1 << level) {
            for earlier in (0..self.segments - distance).step_by(2 * distance) {
                // SAFETY: the contract above.
                unsafe {
                    reducer
                        .merge(
                            cpu,
                            self.at(sink, earlier, unit),
                            self.at(sink, earlier + distance, unit),
                            len,
                        )
                        .map_err(failed)?
                };
            }
        }
        Ok(self.at(sink, 0, unit))
    }
}

/// One thread's part in a fold.
pub(super) struct Hand<'a> {
    pub fold: &'a Fold,
    pub cpu: Detected,
    pub scratch: Scratch,
    operands: &'a [Operand],
    /// Those of scratch move, so that the positions in hand land at the start of their room.
    regions: SmallVec<[Region; 12]>,
    constants: *const u8,
    /// One for each phase up to the last that needs one.
    workers: Vec<Option<Worker<'a>>>,
    /// The addresses of the next slab that have not been prefetched.
    ahead: Range<usize>,
    has_pieces: bool,
    stop: &'a Stop,
    _fence: Option<Fence>,
}

impl<'a> Hand<'a> {
    #[inline(always)]
    fn new(fold: &'a Fold, operands: &'a [Operand], memory: Memory, stop: &'a Stop) -> Self {
        let Memory { regions, constants, cpu } = memory;
        let scratch = Scratch::new(fold.cut.scratch_bytes);
        let mut workers = Vec::new();
        for (index, phase) in fold.phases.iter().enumerate() {
            if let Some(map) = &phase.map
                && !matches!(map.walk, Walk::Contiguous)
            {
                workers.reserve_exact(fold.phases.len() - workers.len());
                workers.resize_with(index, || None);
                workers.push(Some(Worker::new(map, memory, scratch.at(phase.scratch))));
            }
        }
        let has_pieces =
            operands.iter().any(|of| matches!(of, Operand::Scratch { extent: Extent::Pieces, .. }));
        let _fence = fold.phases.iter().find_map(|phase| Fence::for_map(phase.map.as_ref()?));
        let regions = SmallVec::from_slice(regions);
        Self {
            fold,
            cpu,
            scratch,
            operands,
            regions,
            constants,
            workers,
            ahead: 0..0,
            has_pieces,
            stop,
            _fence,
        }
    }

    #[inline]
    fn memory(&self) -> Memory<'_> {
        Memory { regions: &self.regions, constants: self.constants, cpu: self.cpu }
    }

    /// Takes a unit through the phases from `first` on.
    ///
    /// # Safety
    /// - The memory that this was made with keeps its promise.
    /// - The unit is one of the fold's, and no other thread has it.
    /// - Its earlier phases have run on this thread, or have left their totals here.
    unsafe fn run(&mut self, unit: &Unit, first: usize) -> Result<()> {
        let len = self.fold.shape.batch_len();
        self.hold(Extent::Results, unit.results.start, 0);
        self.hold(Extent::Elements, unit.batches.start * len, 0);
        for (index, phase) in self.fold.phases.iter().enumerate().skip(first) {
            if let (1, Some(stream)) = (index, &self.fold.prefetched) {
                let base = self.memory().base(stream).addr();
                let at =
                    |batch: usize| base + batch.min(self.fold.shape.batches) * len * stream.size();
                self.ahead = at(unit.batches.end)..at(unit.batches.end + unit.batches.len());
            }
            // SAFETY: the contract above. A phase of elements without sinks has whole batches.
            unsafe {
                match (phase.extent, phase.sinks.first()) {
                    (Extent::Pieces, _) => {}
                    (Extent::Results, _) => self.store(index, unit.results.clone())?,
                    (_, None) => {
                        let len =
                            phase.map.as_ref().map_or(0, |map| map.len / self.fold.shape.batches);
                        self.store(index, unit.batches.start * len..unit.batches.end * len)?
                    }
                    (_, Some(sink)) if sink.is_scan => self.scan(index, unit)?,
                    _ => {
                        self.reduce(index, unit)?;
                        phase.sinks.iter().try_for_each(|sink| {
                            self.finish(sink, unit, self.scratch.at(sink.states))
                        })?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Makes `position` land on the element with the index `place`, in all scratch of this extent.
    #[inline]
    fn hold(&mut self, of_extent: Extent, position: usize, place: usize) {
        for (region, operand) in self.regions.iter_mut().zip(self.operands) {
            if let Operand::Scratch { extent, size, offset, bytes } = *operand
                && extent == of_extent
            {
                let shift = position.wrapping_sub(place).wrapping_mul(size) as isize;
                let origin = self.scratch.at(offset).wrapping_offset(shift.wrapping_neg());
                *region = Region::new(origin, || shift..shift.wrapping_add_unsigned(bytes));
            }
        }
    }

    #[inline]
    pub fn hold_piece(&mut self, position: usize, place: usize) {
        if self.has_pieces {
            self.hold(Extent::Pieces, position, place);
        }
    }

    /// Runs the map of a phase, if it has one.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and the positions are the unit's and are held.
    #[inline]
    pub unsafe fn store(&mut self, phase: usize, positions: Range<usize>) -> Result<()> {
        let Some(map) = &self.fold.phases[phase].map else { return Ok(()) };
        let memory = Memory { regions: &self.regions, constants: self.constants, cpu: self.cpu };
        let Some(Some(worker)) = self.workers.get_mut(phase) else {
            // SAFETY: the contract above, and only a contiguous walk has no worker.
            return unsafe { walk::contiguous::store(map, memory, positions) };
        };
        worker.ahead = std::mem::take(&mut self.ahead);
        // SAFETY: the contract above, and this holds the scratch and the fence.
        let outcome = unsafe { walk::store(worker, memory, positions) };
        self.ahead = std::mem::take(&mut worker.ahead);
        outcome
    }

    /// Computes what the sinks of a phase take at `positions`, into a piece from its element `place` on.
    ///
    /// # Safety
    /// As for [`run`](Self::run). The positions are the unit's, and fit the piece from there on.
    #[inline]
    pub unsafe fn feed(
        &mut self,
        phase: usize,
        positions: Range<usize>,
        place: usize,
    ) -> Result<()> {
        self.stop.check()?;
        self.hold_piece(positions.start, place);
        // SAFETY: the contract above.
        unsafe { self.store(phase, positions) }
    }

    /// The elements at `positions` of a sink's input: where they lie, or else gathered from element
    /// `place` of a piece on.
    ///
    /// # Safety
    /// They have been [fed](Self::feed), are still held, and fit the piece from there on.
    #[inline]
    pub unsafe fn fetch(
        &self,
        sink: &Sink,
        input: usize,
        positions: Range<usize>,
        place: usize,
    ) -> *const u8 {
        let (memory, stream, cut) = (self.memory(), &sink.elements[input], &self.fold.cut);
        let base = memory.base(stream);
        memory.check(stream, &positions);
        if let Some(offset) = stream.run(positions.start, positions.len()) {
            return base.wrapping_offset(offset);
        }
        let gathered =
            self.scratch.at(cut.gathered + input * cut.piece_bytes + place * stream.size());
        // SAFETY: the elements exist, and there is room for a piece of a stream that is not contiguous.
        unsafe {
            stream.elements.gather(self.cpu, base, positions.start, positions.len(), gathered)
        };
        gathered
    }

    /// [`fetch`](Self::fetch) for each input, at the start of a piece.
    ///
    /// # Safety
    /// As for `fetch`.
    #[inline(always)]
    pub unsafe fn fetch_all(
        &self,
        sink: &Sink,
        positions: Range<usize>,
    ) -> [*const u8; MAX_SINK_INPUTS] {
        let mut all = [std::ptr::null(); _];
        for (input, elements) in all[..sink.elements.len()].iter_mut().enumerate() {
            // SAFETY: the contract above.
            *elements = unsafe { self.fetch(sink, input, positions.clone(), 0) };
        }
        all
    }

    /// Where a sink's totals at `positions` go, which must be held.
    #[inline]
    pub fn totals(&self, sink: &Sink, positions: Range<usize>) -> Outputs {
        let memory = self.memory();
        let mut totals = [std::ptr::null_mut(); _];
        for (total, stream) in totals.iter_mut().zip(&sink.totals) {
            memory.check(stream, &positions);
            *total = memory.base(stream).wrapping_add(positions.start * stream.size());
        }
        totals
    }
}

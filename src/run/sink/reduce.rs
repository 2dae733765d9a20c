//! Feeding a phase's reducers, leaf by leaf. See Note [The reduction tree] in `plan/sum_order`.

use std::mem::MaybeUninit;
use std::ops::Range;

use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::copy::{self, Grid};
use ufunctor_kernels::loops::{ReducerKernel, RowStarts, failed};

use crate::Result;
use crate::plan::sum_order::{LEAF_ROWS, SHORT_ROW};
use crate::plan::{Sink, batches_in_piece};
use crate::run::fold::{Hand, MAX_SINK_INPUTS, Unit};

/// The subtrees that wait for their right siblings, largest first, each with `count` states. After
/// `n` leaves there is one for each bit of `n`.
struct Tree<'a> {
    reducer: &'a ReducerKernel,
    cpu: Detected,
    states: *mut u8,
    count: usize,
}

impl Tree<'_> {
    #[inline]
    fn level(&self, level: u32) -> *mut u8 {
        self.states.wrapping_add(level as usize * self.count * self.reducer.state_size())
    }

    /// Where the leaf with this index goes.
    #[inline]
    fn leaf(&self, index: usize) -> *mut u8 {
        self.level(index.count_ones())
    }

    /// Merges the subtrees that a leaf completes, or after the last leaf all of them.
    ///
    /// # Safety
    /// This leaf has been written, and each earlier one has been written and closed.
    #[inline]
    unsafe fn close(&self, index: usize, is_last: bool) -> Result<()> {
        let top = index.count_ones();
        for level in (top - if is_last { top } else { index.trailing_ones() }..top).rev() {
            // SAFETY: both levels hold complete states.
            unsafe {
                self.reducer.merge(self.cpu, self.level(level), self.level(level + 1), self.count)
            }
            .map_err(failed)?;
        }
        Ok(())
    }
}

impl<'a> Hand<'a> {
    /// The tree of a batch, whose first level ends up as that batch's states in the unit.
    #[inline]
    fn tree(&self, sink: &'a Sink, unit: &Unit, batch: usize) -> Tree<'a> {
        let count = unit.columns.len();
        let before = (batch - unit.batches.start) * count * sink.reducer.state_size();
        Tree {
            reducer: &sink.reducer,
            cpu: self.cpu,
            states: self.scratch.at(sink.states + before),
            count,
        }
    }

    /// Leaves the states of `unit` at the start of each sink's, batch after batch.
    ///
    /// # Safety
    /// As for [`Hand::run`], and the sinks of this phase reduce.
    pub(in crate::run) unsafe fn reduce(&mut self, phase: usize, unit: &Unit) -> Result<()> {
        let (shape, sinks) = (self.fold.shape, &self.fold.phases[phase].sinks);
        // SAFETY: the contract above.
        unsafe {
            if shape.width > 1 {
                unit.batches.clone().try_for_each(|batch| self.reduce_columns(phase, unit, batch))
            } else if sinks.iter().all(|sink| shape.reduced <= sink.row_leaf(shape)) {
                self.reduce_whole_rows(phase, unit)
            } else {
                unit.batches.clone().try_for_each(|batch| self.reduce_long_row(phase, unit, batch))
            }
        }
    }

    /// # Safety
    /// As for [`reduce`](Self::reduce). The width is 1, and a row is one leaf for every sink.
    unsafe fn reduce_whole_rows(&mut self, phase: usize, unit: &Unit) -> Result<()> {
        let (fold, cpu) = (self.fold, self.cpu);
        let len = fold.shape.reduced;
        for batches in pieces(unit.batches.clone(), batches_in_piece(fold.cut.piece, len)) {
            let (positions, count) = (batches.start * len..batches.end * len, batches.len());
            // SAFETY: these rows are the unit's and fit a piece, and each has a state.
            unsafe {
                self.feed(phase, positions.clone(), 0)?;
                for sink in &fold.phases[phase].sinks {
                    let rows = self.fetch_all(sink, positions.clone());
                    let states = self.tree(sink, unit, batches.start).states;
                    if len >= SHORT_ROW {
                        sink.reducer
                            .along_rows(cpu, states, count, &rows, len, 0)
                            .map_err(failed)?;
                        continue;
                    }
                    let mut room = [MaybeUninit::uninit(); _];
                    let columns = for_each_input(&mut room, sink, |input, size| {
                        let (row_stride, stride) = (size as isize, (len * size) as isize);
                        let pointer = rows[input].cast_mut();
                        let grid = Grid { pointer, rows: len, columns: count, row_stride, stride };
                        let columns =
                            self.scratch.at(fold.cut.transposed + input * fold.cut.piece_bytes);
                        copy::gather(cpu, &grid, columns, size);
                        evenly_spaced(columns, count * size)
                    });
                    sink.reducer
                        .down_columns(cpu, states, count, columns, len, 0, true)
                        .map_err(failed)?;
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`reduce`](Self::reduce). The width is 1, and the batch is the unit's.
    unsafe fn reduce_long_row(&mut self, phase: usize, unit: &Unit, batch: usize) -> Result<()> {
        let (fold, first) = (self.fold, batch * self.fold.shape.reduced);
        for piece in pieces(unit.rows.clone(), fold.cut.piece) {
            // SAFETY: these positions are the unit's, and a piece is whole leaves of every sink.
            unsafe {
                self.feed(phase, first + piece.start..first + piece.end, 0)?;
                for sink in &fold.phases[phase].sinks {
                    let (tree, len) = (self.tree(sink, unit, batch), sink.row_leaf(fold.shape));
                    for leaf in pieces(piece.clone(), len) {
                        let index = (leaf.start - unit.rows.start) / len;
                        let run = self.fetch_all(sink, first + leaf.start..first + leaf.end);
                        sink.reducer
                            .along_rows(self.cpu, tree.leaf(index), 1, &run, leaf.len(), leaf.start)
                            .map_err(failed)?;
                        tree.close(index, leaf.end == unit.rows.end)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`reduce`](Self::reduce). The width is more than 1, and the batch is the unit's.
    unsafe fn reduce_columns(&mut self, phase: usize, unit: &Unit, batch: usize) -> Result<()> {
        let (fold, shape) = (self.fold, self.fold.shape);
        let (all_rows, width) = shape.wide_rows();
        let at_once = (fold.cut.piece / fold.cut.columns).min(LEAF_ROWS);
        for (index, leaf) in pieces(unit.rows.clone(), LEAF_ROWS).enumerate() {
            let left_over =
                if leaf.end == all_rows { shape.batch_len() - all_rows * width } else { 0 };
            let whole = pieces(leaf.clone(), at_once).map(|rows| (rows, unit.columns.len()));
            // SAFETY: these rows and columns are the unit's, and fit a piece.
            unsafe {
                for (rows, count) in
                    whole.chain((left_over > 0).then_some((all_rows..all_rows + 1, left_over)))
                {
                    let start = batch * shape.batch_len() + rows.start * width + unit.columns.start;
                    let (runs, run_len) =
                        if count == width { (1, rows.len() * count) } else { (rows.len(), count) };
                    let run = |run: usize| start + run * width..start + run * width + run_len;
                    (0..runs).try_for_each(|index| self.feed(phase, run(index), index * count))?;
                    for sink in &fold.phases[phase].sinks {
                        let mut room = [MaybeUninit::uninit(); _];
                        let starts = for_each_input(&mut room, sink, |input, size| {
                            if count == width {
                                return evenly_spaced(
                                    self.fetch(sink, input, run(0), 0),
                                    count * size,
                                );
                            }
                            let mut starts = [std::ptr::null(); _];
                            for (index, start) in starts[..runs].iter_mut().enumerate() {
                                self.hold_piece(run(index).start, index * count);
                                *start = self.fetch(sink, input, run(index), index * count);
                            }
                            starts
                        });
                        let (states, is_first) =
                            (self.tree(sink, unit, batch).leaf(index), rows.start == leaf.start);
                        sink.reducer
                            .down_columns(
                                self.cpu,
                                states,
                                count,
                                starts,
                                rows.len(),
                                rows.start,
                                is_first,
                            )
                            .map_err(failed)?;
                    }
                }
                for sink in &fold.phases[phase].sinks {
                    self.tree(sink, unit, batch).close(index, leaf.end == unit.rows.end)?;
                }
            }
        }
        Ok(())
    }

    /// Turns a unit's complete states into the totals that later phases read.
    ///
    /// # Safety
    /// `states` has the unit's states of this sink, batch after batch, and is this thread's alone.
    /// The unit's results are held.
    pub(in crate::run) unsafe fn finish(
        &self,
        sink: &Sink,
        unit: &Unit,
        states: *mut u8,
    ) -> Result<()> {
        let (shape, reducer) = (self.fold.shape, &sink.reducer);
        // SAFETY: the contract above, and the totals have room for a unit's results.
        unsafe {
            if shape.interleaved == 1 {
                let totals = self.totals(sink, unit.results.clone());
                return reducer
                    .finish(self.cpu, states, unit.results.len(), &totals)
                    .map_err(failed);
            }
            for batch in 0..unit.batches.len() {
                let states = states.add(batch * unit.columns.len() * reducer.state_size());
                for half in (0..shape.interleaved.ilog2()).rev().map(|level| shape.width << level) {
                    reducer
                        .merge(self.cpu, states, states.add(half * reducer.state_size()), half)
                        .map_err(failed)?;
                }
                let first = unit.results.start + batch * shape.width;
                let totals = self.totals(sink, first..first + shape.width);
                reducer.finish(self.cpu, states, shape.width, &totals).map_err(failed)?;
            }
        }
        Ok(())
    }
}

#[inline]
pub(super) fn pieces(all: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = all.start;
    std::iter::from_fn(move || {
        let piece = start..all.end.min(start + len);
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}

/// The rows of each of a sink's inputs, which `starts` gives from the input's index and size.
#[inline(always)]
fn for_each_input<'a>(
    room: &'a mut [MaybeUninit<RowStarts>; MAX_SINK_INPUTS],
    sink: &Sink,
    mut starts: impl FnMut(usize, usize) -> RowStarts,
) -> &'a [RowStarts] {
    let room = &mut room[..sink.elements.len()];
    for (input, (place, stream)) in room.iter_mut().zip(&sink.elements).enumerate() {
        place.write(starts(input, stream.size()));
    }
    // SAFETY: each has just been set.
    unsafe { room.assume_init_ref() }
}

#[inline(always)]
fn evenly_spaced(first: *const u8, bytes: usize) -> RowStarts {
    std::array::from_fn(|index| first.wrapping_add(index * bytes))
}

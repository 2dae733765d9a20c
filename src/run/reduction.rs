//! Passes that reduce or scan along some axes.
//!
//! Every choice that affects the bits is made here from the type, shape and strides alone. Leaves
//! of a fixed length are combined in a binary tree, and threads only take whole subtrees.

use std::ops::Range;

use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory::LINE;
use ufunctor_kernels::loops::{Failure, Outputs, Reducer};
use ufunctor_kernels::reduce::{BYTES_WORTH_QUARTERING, LEAF_ROWS};

use super::elementwise::Elementwise;
use super::program::{LEN_BEYOND_CACHE, Program};
use super::scratch::Scratch;
use super::worker::{Memory, Worker};
use crate::Device;
use crate::array::layout::Dims;
use crate::pool::share;

/// The bytes of elements in a leaf along a row.
const LEAF_BYTES: usize = 16 << 10;
/// The bytes of accumulators that are worked on together.
const TILE_BYTES: usize = 16 << 10;
/// With fewer tiles than this, the reduced axes are split between tasks too.
const TASKS: usize = 64;
const LEAST_SEGMENT: usize = 128;
const MOST_PARTIAL_BYTES: usize = 512 << 10;

/// How a reduction walks its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Direction {
    /// The reduced axes are innermost, and each result comes from one row.
    Rows,
    /// The same, but the rows interleave in memory, so they are taken a leaf at a time together.
    InterleavedRows,
    /// The kept axes are innermost, and a row adds to many results.
    Columns,
}

/// The extent and direction of a reduction.
pub(super) struct Course {
    direction: Direction,
    /// All axes, outermost first.
    pub order: Dims,
    results: usize,
    /// The elements behind each result. Never zero.
    reduced: usize,
}

impl Course {
    /// With `in_index_order`, positions along the reduced axes count in row-major order.
    pub fn new(
        shape: &[usize],
        memory_order: &[usize],
        is_reduced: &[bool],
        in_index_order: bool,
    ) -> Self {
        let (mut gone, kept): (Dims, Dims) =
            memory_order.iter().copied().partition(|&axis| is_reduced[axis]);
        if in_index_order {
            gone.sort_unstable();
        }
        let count = |axes: &[usize]| axes.iter().map(|&axis| shape[axis]).product::<usize>();
        let (results, reduced) = (count(&kept), count(&gone));
        let keeps_innermost = memory_order
            .iter()
            .rfind(|&&axis| shape[axis] > 1)
            .is_some_and(|&axis| !is_reduced[axis]);
        let direction = match () {
            _ if results >= LANES && (keeps_innermost || reduced < LANES / 2) => Direction::Columns,
            _ if keeps_innermost => Direction::InterleavedRows,
            _ => Direction::Rows,
        };
        let (outer, inner) =
            if direction == Direction::Columns { (&gone, &kept) } else { (&kept, &gone) };
        Self { direction, order: outer.iter().chain(inner).copied().collect(), results, reduced }
    }
}

pub(super) struct Reduction {
    /// Computes the elements.
    pub feed: Program,
    /// Turns accumulators into results and stores them.
    pub finish: Elementwise,
    reducer: Reducer,
    course: Course,
    is_scan: bool,
    /// The positions along the reduced axes in a leaf.
    leaf: usize,
    /// The results that one task makes.
    tile: usize,
    /// The results among those that go through the tree together.
    group: usize,
    /// The positions along the reduced axes that one task covers.
    segment: usize,
}

impl Reduction {
    pub fn new(
        feed: Program,
        reducer: Reducer,
        course: Course,
        finish: Elementwise,
        is_scan: bool,
    ) -> Self {
        let Course { direction, results, reduced, .. } = course;
        // A scan keeps a state for each element of a leaf.
        let size = reducer.input().size().max(if is_scan { 4 } else { 1 });
        // A float64 sum cannot afford a long leaf's many roundings in a row.
        let has_long_leaves =
            reduced >= LEN_BEYOND_CACHE && size <= 4 && !is_scan && direction == Direction::Rows;
        let row_leaf = if has_long_leaves { BYTES_WORTH_QUARTERING } else { LEAF_BYTES } / size;
        let most = TILE_BYTES / reducer.state_size().max(8);
        let (leaf, tile, group) = match direction {
            Direction::Columns => {
                // A scan has only its columns to share between threads.
                let tiles =
                    results.div_ceil(most).max(if is_scan { results / 512 } else { 1 }.min(TASKS));
                let tile = results.div_ceil(tiles).next_multiple_of(LANES).min(results);
                (LEAF_ROWS, tile, tile)
            }
            Direction::InterleavedRows if reduced > row_leaf && !is_scan => {
                (row_leaf, results, results)
            }
            Direction::Rows | Direction::InterleavedRows => {
                let group = (row_leaf / reduced).clamp(1, results);
                let tile = (results / TASKS).clamp(1, 8 * LANES).next_multiple_of(group);
                (row_leaf, tile.min(results), group)
            }
        };
        let most_segments = (TASKS / results.div_ceil(tile))
            .min(MOST_PARTIAL_BYTES / reducer.state_size() / results);
        // Partial states pass between cores, so each segment must have far more elements.
        let least_leaves = row_leaf.div_ceil(leaf * tile).max(LEAST_SEGMENT.div_ceil(leaf));
        let leaves = reduced.div_ceil(leaf).div_ceil(most_segments.max(1)).max(least_leaves);
        let segment =
            if is_scan { reduced } else { leaves.next_power_of_two().saturating_mul(leaf) };
        Self { feed, finish, reducer, course, is_scan, leaf, tile, group, segment }
    }

    /// # Safety
    /// `memory` must keep its promise for this pass.
    pub unsafe fn run(&self, memory: Memory, device: &Device) -> Failure {
        let Course { results, reduced, .. } = self.course;
        let (tiles, segments) = (results.div_ceil(self.tile), reduced.div_ceil(self.segment));
        let state_size = self.reducer.state_size();
        let partials =
            (segments > 1).then(|| Partials(Scratch::new(segments * results * state_size)));
        let partial = |segment: usize, result: usize| {
            partials.as_ref().map(|all| all.0.at((segment * results + result) * state_size))
        };
        let effort = (results * reduced)
            .saturating_mul(self.feed.effort + usize::from(!self.feed.steps.is_empty()));
        let failure = share(device.threads(), tiles * segments, effort, &|claims| {
            let mut task = Task::new(self, memory);
            claims.flatten().find_map(|unit| {
                let (first, segment) = (unit % tiles * self.tile, unit / tiles);
                let tile = first..results.min(first + self.tile);
                let along =
                    segment * self.segment..reduced.min((segment + 1).saturating_mul(self.segment));
                // SAFETY: these results, or their partial states, are this thread's alone.
                unsafe {
                    if self.is_scan {
                        task.scan(tile)
                    } else {
                        task.reduce(tile, along, partial(segment, first))
                    }
                }
                .err()
            })
        });
        let Some(total) = partial(0, 0).filter(|_| failure.is_none()) else { return failure };
        // SAFETY: every partial state has been written, and the other threads have left.
        unsafe {
            for distance in (0..segments.next_power_of_two().ilog2()).map(|level| 1 << level) {
                for earlier in (0..segments - distance).step_by(2 * distance) {
                    self.reducer.merge(
                        partial(earlier, 0)?,
                        partial(earlier + distance, 0)?,
                        results,
                    );
                }
            }
            let (_room, totals) = self.totals(results);
            self.reducer.finish(total, results, &totals);
            let mut worker = Worker::new(&self.finish.program, memory);
            worker.set_totals(&totals, 0);
            self.finish.store(&mut worker, 0..results)
        }
    }

    /// Room for `len` of each of the reducer's outputs.
    fn totals(&self, len: usize) -> (Scratch, Outputs) {
        let outputs = self.reducer.outputs();
        let each =
            len.next_multiple_of(LINE) * outputs.iter().map(|of| of.size()).max().unwrap_or(1);
        let room = Scratch::new(outputs.len() * each);
        let totals = std::array::from_fn(|output| room.at(output.min(outputs.len()) * each));
        (room, totals)
    }

    /// The rows that go to the reducer together, down the columns.
    fn rows_at_once(&self) -> usize {
        if self.reducer.takes_whole_leaves() { LEAF_ROWS } else { 4 }
    }
}

struct Partials(Scratch);

// SAFETY: each task writes its own states, and they are read only after all tasks are done.
unsafe impl Sync for Partials {}

type Outcome<T = ()> = Result<T, &'static str>;

/// One thread's part in a reduction.
struct Task<'a> {
    of: &'a Reduction,
    feed: Worker<'a>,
    finish: Option<Worker<'a>>,
    /// Room for some rows or for a leaf, and then the states of each level of the tree.
    scratch: Scratch,
    row_bytes: usize,
    states: *mut u8,
    totals: (Scratch, Outputs),
}

impl<'a> Task<'a> {
    fn new(of: &'a Reduction, memory: Memory<'a>) -> Self {
        let (rows, len) = if of.course.direction == Direction::Columns {
            (of.rows_at_once(), of.tile)
        } else {
            (1, of.leaf)
        };
        let row_bytes =
            (len.next_multiple_of(LANES) * of.reducer.input().size()).next_multiple_of(LINE);
        let levels = of.segment.min(of.course.reduced).div_ceil(of.leaf).next_power_of_two().ilog2()
            as usize;
        let states = if of.is_scan { len } else { of.tile + levels * of.group };
        let scratch = Scratch::new(rows * row_bytes + states * of.reducer.state_size());
        let states = scratch.at(rows * row_bytes);
        let (feed, totals) =
            (Worker::new(&of.feed, memory), of.totals(if of.is_scan { len } else { of.tile }));
        Self { of, feed, finish: None, scratch, row_bytes, states, totals }
    }

    /// The elements at these positions of the walk, computed into the scratch of `row` if need be.
    #[inline]
    unsafe fn values(&mut self, start: usize, len: usize, row: usize) -> Outcome<*const u8> {
        let Course { results, reduced, .. } = self.of.course;
        let buffer = self.scratch.at(row * self.row_bytes);
        // SAFETY: callers ask for existing elements, no more than fit from that row on.
        unsafe {
            self.feed.values(start, len, results * reduced, buffer, self.of.reducer.input().size())
        }
    }

    /// Stores the results at `positions` from the first totals.
    unsafe fn store(&mut self, positions: Range<usize>) -> Outcome {
        let (finish, memory) = (&self.of.finish, self.feed.memory);
        let worker = self.finish.get_or_insert_with(|| Worker::new(&finish.program, memory));
        worker.set_totals(&self.totals.1, positions.start);
        // SAFETY: callers have just written those totals, and the positions are this task's.
        unsafe { finish.store(worker, positions) }.map_or(Ok(()), Err)
    }

    /// Reduces `along` for each result of `tile`, to `partial` states or else to stored results.
    unsafe fn reduce(
        &mut self,
        tile: Range<usize>,
        along: Range<usize>,
        partial: Option<*mut u8>,
    ) -> Outcome {
        let (group, size) = (self.of.group, self.of.reducer.state_size());
        // SAFETY: the scratch has the tile's states, and after each group's, room for the tree.
        unsafe {
            for first in tile.clone().step_by(group) {
                let states = self.states.add((first - tile.start) * size);
                self.tree(first..tile.end.min(first + group), along.clone(), states)?;
            }
            let Some(partial) = partial else {
                self.of.reducer.finish(self.states, tile.len(), &self.totals.1);
                return self.store(tile);
            };
            partial.copy_from_nonoverlapping(self.states, tile.len() * size);
        }
        Ok(())
    }

    /// Writes the state of each of `results` over `along` to `states`, using those after them.
    unsafe fn tree(
        &mut self,
        results: Range<usize>,
        along: Range<usize>,
        states: *mut u8,
    ) -> Outcome {
        let Reduction { reducer, leaf, .. } = self.of;
        // SAFETY: each level of the tree has room for a group of states.
        unsafe {
            if along.len() <= *leaf {
                return self.leaf(results, along, states);
            }
            let middle = along.start + along.len().div_ceil(*leaf).next_power_of_two() / 2 * leaf;
            let later = states.add(results.len() * reducer.state_size());
            self.tree(results.clone(), along.start..middle, states)?;
            self.tree(results.clone(), middle..along.end, later)?;
            reducer.merge(states, later, results.len());
        }
        Ok(())
    }

    unsafe fn leaf(
        &mut self,
        results: Range<usize>,
        along: Range<usize>,
        states: *mut u8,
    ) -> Outcome {
        let Reduction { reducer, course, .. } = self.of;
        let (cpu, count) = (self.feed.memory.cpu, results.len());
        // SAFETY: the positions exist, and tiles and groups were sized so that they fit the scratch.
        unsafe {
            if course.direction == Direction::Columns {
                let (mut rows, at_once) = ([std::ptr::null(); LEAF_ROWS], self.of.rows_at_once());
                for first in along.clone().step_by(at_once) {
                    let rows = &mut rows[..at_once.min(along.end - first)];
                    if count == course.results {
                        let all = self.values(first * count, rows.len() * count, 0)?;
                        rows.iter_mut().zip(0..).for_each(|(row, index)| {
                            *row = all.add(index * count * reducer.input().size())
                        });
                    } else {
                        for (index, row) in rows.iter_mut().enumerate() {
                            *row = self.values(
                                (first + index) * course.results + results.start,
                                count,
                                index,
                            )?;
                        }
                    }
                    reducer.down_columns(cpu, states, count, rows, first, first == along.start);
                }
            } else if along.len() == course.reduced {
                let rows =
                    self.values(results.start * course.reduced, count * course.reduced, 0)?;
                reducer.along_rows(cpu, states, count, rows, course.reduced, 0);
            } else {
                for (index, result) in results.enumerate() {
                    let run = self.values(result * course.reduced + along.start, along.len(), 0)?;
                    reducer.along_rows(
                        cpu,
                        states.add(index * reducer.state_size()),
                        1,
                        run,
                        along.len(),
                        along.start,
                    );
                }
            }
        }
        Ok(())
    }

    /// Stores the running result at every position of each line in `tile`.
    unsafe fn scan(&mut self, tile: Range<usize>) -> Outcome {
        let Reduction { reducer, course, leaf, group, .. } = self.of;
        let (cpu, states, totals) = (self.feed.memory.cpu, self.states, self.totals.1);
        // SAFETY: the positions exist, and there is room for a total of each element fetched at once.
        unsafe {
            if course.direction == Direction::Columns {
                for row in 0..course.reduced {
                    let start = row * course.results + tile.start;
                    let values = self.values(start, tile.len(), 0)?;
                    reducer.scan_columns(cpu, states, values, [1, tile.len()], row == 0, &totals);
                    self.store(start..start + tile.len())?;
                }
                return Ok(());
            }
            // Several lines go together only if they fit in one leaf.
            for line in tile.clone().step_by(*group) {
                for done in (0..course.reduced).step_by(*leaf) {
                    let (lines, len) =
                        ((tile.end - line).min(*group), (course.reduced - done).min(*leaf));
                    let start = line * course.reduced + done;
                    let values = self.values(start, lines * len, 0)?;
                    reducer.scan_rows(states, values, lines, len, done == 0, &totals);
                    self.store(start..start + lines * len)?;
                }
            }
        }
        Ok(())
    }
}

//! Note [Windows]: running a pass a part at a time, so that a result need never be whole in memory.
//!
//! A pass counts off stretches: positions, the units of a fold, or the rows of a long scan. A window is
//! some consecutive stretches. If a pass stores a buffer in the order of its walk, then a window stores
//! consecutive elements of it, and only that window reads them. So those can leave before the next
//! window starts, and the room is used again. The steps and trees are those of the whole pass, so the
//! bits are too.

use std::ops::Range;

use super::tuning::*;
use super::{Buffer, Extent, Fold, Map, Operand, Pass, Pattern, Plan, Source, Stream, Walk, Work};

/// What the windows of a pass are counted in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stretch {
    /// This many positions of a map.
    Positions(usize),
    /// This many units of a fold.
    Units(usize),
    /// One row of one batch of a scan. A window lies within a batch.
    ScannedRow,
    /// All of a pass that cannot be cut.
    Whole,
}

/// A buffer that a pass stores in the order of its walk.
#[derive(Clone, Copy)]
pub struct Passing<'a> {
    pub buffer: usize,
    pub stream: &'a Stream,
    extent: Extent,
}

pub struct Windows<'a> {
    pass: &'a Pass,
    pub stretch: Stretch,
    /// The stretches in the pass, and the most in a window.
    pub count: usize,
    len: usize,
    pub passing: Vec<Passing<'a>>,
}

impl Pass {
    /// The store to a buffer, if there is just one and its elements are consecutive.
    fn passing(&self, buffer: usize) -> Option<Passing<'_>> {
        let operand = self.operands.iter().position(|of| *of == Operand::Buffer(buffer))?;
        let of_map = |map: &'_ Map| -> Vec<usize> {
            let is_own =
                |&index: &usize| map.stores[index].stream.source == Source::Operand(operand);
            (0..map.stores.len()).filter(is_own).collect()
        };
        let mut stores = Vec::new();
        match &self.work {
            Work::Map(map) => {
                stores.extend(
                    of_map(map).into_iter().map(|at| (Extent::Elements, &map.stores[at].stream)),
                );
            }
            Work::Fold(fold) => {
                for phase in &fold.phases {
                    if let Some(map) = &phase.map {
                        stores.extend(
                            of_map(map)
                                .into_iter()
                                .map(|at| (phase.extent, &map.stores[at].stream)),
                        );
                    }
                    for sink in &phase.sinks {
                        let extent = if sink.is_scan { Extent::Elements } else { Extent::Results };
                        let own =
                            sink.totals.iter().filter(|of| of.source == Source::Operand(operand));
                        stores.extend(own.map(|stream| (extent, stream)));
                    }
                }
            }
            Work::Stencil(_) | Work::Count(_) => {}
        }
        let [(extent, stream)] = stores[..] else { return None };
        let passing = Passing { buffer, stream, extent };
        let is_in_order = stream.pattern == Pattern::Contiguous && extent != Extent::Part;
        is_in_order.then_some(passing)
    }

    /// A lower bound on its cost.
    pub fn effort(&self) -> usize {
        match &self.work {
            Work::Map(map) => map.effort(),
            Work::Fold(fold) => fold.effort,
            Work::Count(count) => count.map.effort(),
            Work::Stencil(_) => 0,
        }
    }
}

impl Plan {
    /// The bytes of a buffer that the plan allocates.
    pub fn bytes_of(&self, buffer: usize) -> usize {
        match self.buffers[buffer] {
            Buffer::Temporary(dtype, len) => len * dtype.size(),
            Buffer::Given(_) => 0,
        }
    }

    /// Whether a result is worth passing on window by window, and its windows would come in order.
    pub fn can_pass_on(&self, result: usize) -> bool {
        let (buffer, mut done) = (self.results[result].buffer, 0);
        let mut users =
            self.passes.iter().filter(|of| of.operands.contains(&Operand::Buffer(buffer)));
        let is_next = |pass: &Pass| {
            pass.passing(buffer).is_some_and(|Passing { stream, .. }| {
                let is_next = stream.offset as usize == done;
                done += stream.elements.len() * stream.size();
                is_next && Windows::new(pass, &[buffer], 1).room() <= MOST_WINDOW_BYTES
            })
        };
        self.bytes_of(buffer) > WINDOW_BYTES && users.all(is_next) && done == self.bytes_of(buffer)
    }

    /// The most bytes that are in use at once, if these buffers are passed on.
    pub fn peak_bytes(&self, passed: &[usize], threads: usize) -> usize {
        let whole = |buffers: &[usize]| {
            let kept = buffers.iter().filter(|buffer| !passed.contains(buffer));
            kept.fold(0_usize, |sum, &buffer| sum.saturating_add(self.bytes_of(buffer)))
        };
        let (mut alive, mut peak) = (0_usize, 0);
        for pass in &self.passes {
            alive = alive.saturating_add(whole(&pass.allocates));
            peak = alive.saturating_add(Windows::new(pass, passed, threads).room()).max(peak);
            alive = alive.saturating_sub(whole(&pass.frees));
        }
        peak
    }
}

impl<'a> Windows<'a> {
    /// Cuts a pass for some buffers that it [can pass on](Plan::can_pass_on), if it has them.
    pub fn new(pass: &'a Pass, buffers: &[usize], threads: usize) -> Self {
        let passing: Vec<_> = buffers.iter().filter_map(|&buffer| pass.passing(buffer)).collect();
        let (stretch, count) = match &pass.work {
            Work::Map(map) => {
                let len = match &map.walk {
                    Walk::Rows(rows) => rows.len,
                    Walk::Tiles(tiles) => (tiles.columns * TRANSPOSED_ROWS).min(WINDOW_BYTES),
                    _ => SHORTEST_UNIT,
                };
                (Stretch::Positions(len), map.len.div_ceil(len))
            }
            Work::Fold(fold) => of_fold(fold, &passing),
            Work::Stencil(_) | Work::Count(_) => (Stretch::Whole, 1),
        };
        let one = Self { pass, stretch, count, len: 1, passing };
        let (bytes, effort) = (one.room().max(1), (pass.effort() / count.max(1)).max(1));
        let shared =
            if stretch == Stretch::ScannedRow { 1 } else { STRETCHES_PER_THREAD * threads };
        let len = (WINDOW_BYTES / bytes).min(EFFORT_PER_WINDOW / effort);
        Self { len: len.max(shared.min(MOST_WINDOW_BYTES / bytes)).clamp(1, count.max(1)), ..one }
    }

    /// The stretches of each window.
    pub fn all(&self) -> impl Iterator<Item = Range<usize>> {
        let period = match &self.pass.work {
            Work::Fold(fold) if self.stretch == Stretch::ScannedRow => fold.shape.reduced,
            _ => self.count,
        };
        let mut start = 0;
        std::iter::from_fn(move || {
            let end = (start < self.count)
                .then(|| (start + self.len).min((start + 1).next_multiple_of(period)))?;
            Some(std::mem::replace(&mut start, end)..end)
        })
    }

    /// The bytes that some stretches store, counted from the start of the stream.
    pub fn bytes(&self, of: &Passing, stretches: &Range<usize>) -> Range<usize> {
        let position = |stretch: usize| match (self.stretch, &self.pass.work) {
            (Stretch::Positions(len), _) => stretch * len,
            (Stretch::ScannedRow, Work::Fold(fold)) => stretch * fold.shape.width,
            (Stretch::Units(len), Work::Fold(Fold { shape, cut, .. })) => {
                let ([_, tiles, segments], unit) = (cut.counts(*shape), stretch * len);
                let batch = unit / (tiles * segments) * cut.batches;
                match of.extent {
                    Extent::Results => batch * shape.width + unit % tiles * cut.columns,
                    _ => batch * shape.batch_len(),
                }
            }
            _ => stretch * of.stream.elements.len(),
        };
        let offset = |stretch| position(stretch).min(of.stream.elements.len()) * of.stream.size();
        offset(stretches.start)..offset(stretches.end)
    }

    /// The most bytes that a window stores in one buffer.
    pub fn room_for(&self, of: &Passing) -> usize {
        let stretch = self.bytes(of, &(0..1)).len();
        stretch.saturating_mul(self.len).min(of.stream.elements.len() * of.stream.size())
    }

    fn room(&self) -> usize {
        self.passing.iter().map(|of| self.room_for(of)).fold(0, usize::saturating_add)
    }
}

fn of_fold(fold: &Fold, passing: &[Passing]) -> (Stretch, usize) {
    let (shape, [groups, tiles, segments]) = (fold.shape, fold.cut.counts(fold.shape));
    let has =
        |is_results: bool| passing.iter().any(|of| (of.extent == Extent::Results) == is_results);
    let is_one_scan = matches!(&fold.phases[..], [_, after] if after.extent == Extent::Pieces);
    if is_one_scan && has(false) && shape.batch_len() > WINDOW_BYTES {
        (Stretch::ScannedRow, shape.batches * shape.reduced)
    } else if segments > 1 && has(true) {
        // The results come only after every segment.
        (Stretch::Units(groups * tiles * segments), 1)
    } else if has(false) {
        (Stretch::Units(tiles * segments), groups)
    } else {
        (Stretch::Units(1), groups * tiles * segments)
    }
}

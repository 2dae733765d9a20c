//! Deals a pseudorandom stream's output to its lanes.
//!
//! An *item* is the run of adjacent values that one lane gives: one value, a pair of normals, or
//! Philox's four. Items go to the lanes in turn, round and round. Lanes share nothing, so a task
//! takes some strips of lanes and fills their pieces of every round.

use std::iter;

use super::mrg32k3a::{self, Mrg32k3a};
use super::philox::{self, Philox};
use super::sampler::{Sample, Sampler};
use super::strip::{Strip, WIDTH};
use super::xorwow::{self, Xorwow};
use super::{Algorithm, Ordering, Workers};
use crate::isa::Detected;
use crate::isa::memory::{LINE, prefetch};

/// The most values in an item.
const MAX_VALUES: usize = philox::BLOCK;
/// The most output whose words are drawn before they are converted.
const RUN_BYTES: usize = 2048;
/// The most items that are shared out at once, which bounds the lists of pieces.
const BATCH: usize = 1 << 21;
/// The most strips in a task, so that their states stay in the cache from round to round.
const MAX_TASK_STRIPS: usize = 4;

/// All that decides the lanes' first states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Origin {
    pub(super) algorithm: Algorithm,
    pub(super) ordering: Ordering,
    pub(super) seed: u64,
    /// The words to skip, or for Sobol32 the points.
    pub(super) offset: u64,
}

impl Origin {
    fn lanes(&self) -> usize {
        match (self.algorithm, self.ordering) {
            (Algorithm::Xorwow, _) => xorwow::LANES,
            (Algorithm::Philox, _) => philox::LANES,
            (_, Ordering::PseudoLegacy) => mrg32k3a::LEGACY_LANES,
            _ => mrg32k3a::LANES,
        }
    }

    fn words_per_step(&self) -> usize {
        if self.algorithm == Algorithm::Philox { philox::BLOCK } else { 1 }
    }

    /// The offset as whole rounds, further lanes, and further words.
    fn skipped(&self) -> (u64, usize, usize) {
        let (words, lanes) = (self.words_per_step() as u64, self.lanes() as u64);
        let steps = self.offset / words;
        (steps / lanes, (steps % lanes) as usize, (self.offset % words) as usize)
    }

    /// The strip that starts at the lane `first`, moved to the offset.
    fn strip(&self, cpu: Detected, first: usize) -> Box<dyn Strip> {
        let (seed, (rounds, lanes_ahead, _)) = (self.seed, self.skipped());
        let mut strip: Box<dyn Strip> = match (self.algorithm, self.ordering) {
            (_, Ordering::PseudoSeeded) => Box::new(Xorwow::reseeded(cpu, seed, first, rounds)),
            (Algorithm::Xorwow, _) => Box::new(Xorwow::spaced(cpu, seed, first, rounds)),
            (Algorithm::Philox, _) => Box::new(Philox::new(seed, first, rounds)),
            _ => Box::new(Mrg32k3a::new(cpu, seed, first, rounds)),
        };
        let ahead = lanes_ahead.saturating_sub(first).min(WIDTH);
        if ahead > 0 {
            strip.draw(cpu, 0..ahead, &mut vec![0; ahead * self.words_per_step()]);
        }
        strip
    }
}

/// A strip that is seeded on first use, by whichever task needs it. So a new generator is quick.
#[derive(Default)]
struct LazyStrip(Option<Box<dyn Strip>>);

impl LazyStrip {
    /// The strip, which is the one that holds `lane`.
    fn seeded(&mut self, origin: &Origin, cpu: Detected, lane: usize) -> &mut dyn Strip {
        &mut **self.0.get_or_insert_with(|| origin.strip(cpu, lane - lane % WIDTH))
    }
}

impl Clone for LazyStrip {
    fn clone(&self) -> Self {
        Self(self.0.as_ref().map(|strip| strip.duplicate()))
    }
}

/// Whole items from the lanes of one strip, from `lane` on.
struct Piece<'a, T> {
    lane: usize,
    values: &'a mut [T],
}

impl<T: Sample> Piece<'_, T> {
    fn fill(self, origin: &Origin, sampler: &Sampler, strip: &mut LazyStrip, words: &mut Vec<u32>) {
        let strip = strip.seeded(origin, sampler.cpu, self.lane);
        let mut lane = self.lane % WIDTH;
        for values in self.values.chunks_mut(RUN_BYTES / size_of::<T>()) {
            // The lines then arrive while the words are drawn.
            values.chunks(LINE / size_of::<T>()).for_each(|line| prefetch(line.as_ptr().cast()));
            let end = lane + values.len() / sampler.values_per_item();
            words.resize(values.len() * sampler.words_per_value(), 0);
            strip.draw(sampler.cpu, lane..end, words);
            T::convert(sampler, words, values);
            lane = end;
        }
    }
}

/// The lanes of a pseudorandom stream.
#[derive(Clone)]
pub(super) struct Lanes {
    origin: Origin,
    strips: Vec<LazyStrip>,
    /// The lane whose turn it is.
    next: usize,
    /// How many values of that lane's item have been given out.
    given: usize,
    /// The items finished since the origin.
    items: u64,
}

impl Lanes {
    pub(super) fn new(origin: Origin) -> Self {
        let (_, next, given) = origin.skipped();
        let strips = vec![LazyStrip::default(); origin.lanes() / WIDTH];
        Self { origin, strips, next, given, items: 0 }
    }

    /// The offset at which cuRAND goes on after a change of seed or ordering. For Philox, that
    /// counts a block of four as one.
    pub(super) fn resumed_offset(&self) -> u64 {
        self.origin.offset.wrapping_add(self.items)
    }

    /// Gives the next values, which may start and end within an item.
    pub(super) fn fill<T: Sample>(&mut self, sampler: &Sampler, values: &mut [T], by: Workers<'_>) {
        let size = sampler.values_per_item();
        let (head, rest) = values.split_at_mut(values.len().min((size - self.given) % size));
        let (body, tail) = rest.split_at_mut(rest.len() - rest.len() % size);
        self.fill_within_item(sampler, head);
        for batch in body.chunks_mut(BATCH * size) {
            self.fill_items(sampler, batch, by);
        }
        self.fill_within_item(sampler, tail);
    }

    /// Computes the current item in full, but keeps its lane in place until the last value is out.
    fn fill_within_item<T: Sample>(&mut self, sampler: &Sampler, values: &mut [T]) {
        if values.is_empty() {
            return;
        }
        let mut item = [T::default(); MAX_VALUES];
        let item = &mut item[..sampler.values_per_item()];
        let (start, end) = (self.given, self.given + values.len());
        let strip = &mut self.strips[self.next / WIDTH];
        strip.seeded(&self.origin, sampler.cpu, self.next);
        let is_finished = end == item.len();
        let strip = if is_finished { strip } else { &mut strip.clone() };
        let piece = Piece { lane: self.next, values: item };
        piece.fill(&self.origin, sampler, strip, &mut Vec::new());
        values.copy_from_slice(&item[start..end]);
        self.given = end % item.len();
        self.advance(is_finished.into());
    }

    fn fill_items<T: Sample>(&mut self, sampler: &Sampler, values: &mut [T], workers: Workers<'_>) {
        let (origin, size) = (self.origin, sampler.values_per_item());
        let (items, wanted_tasks) = (values.len() / size, workers.tasks_for(values.len()));
        let pieces = pieces(self.next, origin.lanes(), size, values);
        self.advance(items);
        let fill = |first_strip: usize,
                    strips: &mut [LazyStrip],
                    pieces: &mut dyn Iterator<Item = Piece<'_, T>>| {
            let mut words = Vec::new();
            for piece in pieces {
                let strip = &mut strips[piece.lane / WIDTH - first_strip];
                piece.fill(&origin, sampler, strip, &mut words);
            }
        };
        if wanted_tasks == 1 {
            return fill(0, &mut self.strips, &mut { pieces });
        }
        let width = (self.strips.len() / workers.count).clamp(1, MAX_TASK_STRIPS);
        let groups = self.strips.chunks_mut(width).enumerate();
        let mut tasks: Vec<_> = groups.map(|(i, strips)| (i * width, strips, Vec::new())).collect();
        for piece in pieces {
            tasks[piece.lane / WIDTH / width].2.push(piece);
        }
        tasks.retain(|(_, _, pieces)| !pieces.is_empty());
        workers.run(tasks, |(first, strips, pieces)| fill(first, strips, &mut pieces.into_iter()));
    }

    fn advance(&mut self, items: usize) {
        self.next = (self.next + items) % self.origin.lanes();
        self.items = self.items.wrapping_add(items as u64);
    }
}

/// Cuts items of `size` values, the first from `lane`, wherever the strip changes.
fn pieces<T>(
    mut lane: usize,
    lanes: usize,
    size: usize,
    mut values: &mut [T],
) -> impl Iterator<Item = Piece<'_, T>> {
    iter::from_fn(move || {
        let items = (WIDTH - lane % WIDTH).min(values.len() / size);
        let piece = Piece { lane, values: values.split_off_mut(..items * size)? };
        lane = (lane + items) % lanes;
        (items > 0).then_some(piece)
    })
}

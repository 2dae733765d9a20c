//! Sobol's points. A point's word is the exclusive or of the direction numbers that its index
//! selects in Gray code, so any run of points can start anywhere.

use super::Workers;
use super::joe_kuo::{self, Directions};
use super::sampler::{Sample, Sampler};
use crate::isa::{Detected, LANES, block_boundary};

/// The most words that are made before they are converted.
const RUN: usize = 2048;

/// The dimensions of a Sobol stream, and the points of its current call.
#[derive(Clone)]
pub(super) struct Sobol {
    directions: Vec<Directions>,
    /// The call's first point. The sequence repeats after 2³².
    first: u32,
    points: usize,
    /// The values of the call that have been given out.
    given: usize,
}

impl Sobol {
    pub(super) fn new() -> Self {
        Self { directions: joe_kuo::directions().take(1).collect(), first: 0, points: 0, given: 0 }
    }

    pub(super) fn dimensions(&self) -> usize {
        self.directions.len()
    }

    pub(super) fn set_dimensions(&mut self, dimensions: usize) {
        if dimensions != self.dimensions() {
            self.directions = joe_kuo::directions().take(dimensions).collect();
        }
    }

    pub(super) fn set_offset(&mut self, offset: u64) {
        (self.first, self.points) = (offset as u32, 0);
    }

    /// Starts a call of `count` values: all its points in one dimension, then in the next.
    pub(super) fn begin(&mut self, count: usize) {
        self.first = self.first.wrapping_add(self.points as u32);
        (self.points, self.given) = (count / self.dimensions(), 0);
    }

    /// Gives the call's next values.
    pub(super) fn fill<T: Sample>(&mut self, sampler: &Sampler, values: &mut [T], by: Workers<'_>) {
        let (start, tasks) = (self.given, by.tasks_for(values.len()));
        self.given += values.len();
        if tasks == 1 {
            return self.fill_from(start, sampler, values);
        }
        let len = values.len().div_ceil(tasks).next_multiple_of(RUN);
        by.run(values.chunks_mut(len).enumerate().collect(), |(task, values)| {
            self.fill_from(start + task * len, sampler, values);
        });
    }

    fn fill_from<T: Sample>(&self, mut index: usize, sampler: &Sampler, values: &mut [T]) {
        let mut words = vec![0; RUN.min(values.len())];
        for values in values.chunks_mut(RUN) {
            let mut rest = &mut words[..values.len()];
            while !rest.is_empty() {
                let (dimension, point) = (index / self.points, index % self.points);
                let (run, after) = rest.split_at_mut(rest.len().min(self.points - point));
                let first = self.first.wrapping_add(point as u32);
                draw(sampler.cpu, &self.directions[dimension], first, run);
                (index, rest) = (index + run.len(), after);
            }
            T::convert(sampler, &words[..values.len()], values);
        }
    }
}

/// The words of the points from `first` on, in one dimension.
fn draw(cpu: Detected, directions: &Directions, first: u32, words: &mut [u32]) {
    // The one bit in which a point's Gray code differs from that of the point before.
    let entering = |point: u32| directions[point.trailing_zeros().min(31) as usize];
    let gray = first ^ (first >> 1);
    let mut word = (0..32).fold(0, |word, k| word ^ (directions[k] * (gray >> k & 1)));

    // A point at a time, until the end of a whole aligned block.
    let unaligned = first.wrapping_neg() as usize % LANES;
    let (head, rest) = words.split_at_mut(words.len().min(unaligned + LANES));
    let mut point = first;
    for slot in &mut *head {
        point = point.wrapping_add(1);
        (*slot, word) = (word, word ^ entering(point));
    }
    let Some(&block) = head.last_chunk::<LANES>() else { return };

    // From one aligned block to the next, every point's Gray code changes in the same two bits.
    let top_of_block = directions[LANES.ilog2() as usize - 1];
    let (blocks, tail) = rest.as_chunks_mut::<LANES>();
    cpu.run(
        #[inline(always)]
        move |_| {
            let mut change = 0;
            let mut next_block = |words: &mut [u32]| {
                change ^= entering(point) ^ top_of_block;
                point = point.wrapping_add(LANES as u32);
                for (word, base) in words.iter_mut().zip(&block) {
                    *word = base ^ change;
                }
            };
            for words in blocks {
                block_boundary();
                next_block(words);
            }
            next_block(tail);
        },
    );
}

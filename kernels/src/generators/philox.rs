//! Philox4x32-10: ten rounds that scramble a lane's number and counter into a block of four words.
//!
//! A word is kept in the low half of a `u64`, whose high half is ignored. That is the form in which
//! vector units take the factors of a wide product, so the rounds need no shuffles.

use std::array;
use std::ops::Range;

use super::strip::{Strip, WIDTH};
use crate::isa::Detected;

pub(super) const LANES: usize = 65_536;
/// The words in a block.
pub(super) const BLOCK: usize = 4;

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_INCREMENTS: [u64; 2] = [0x9e37_79b9, 0xbb67_ae85];
const LOW: u64 = 0xffff_ffff;

/// The blocks that go through the rounds together.
const PASS: usize = 128;

#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Philox {
    counters: [u64; WIDTH],
    /// The blocks of a pass, between its loops.
    partial: [[u64; PASS]; BLOCK],
    keys: [[u64; 2]; 10],
    first_lane: usize,
}

#[inline(always)]
fn rounds(mut w: [u64; BLOCK], keys: &[[u64; 2]]) -> [u64; BLOCK] {
    for key in keys {
        let (p, q) = ((w[0] & LOW) * MULTIPLIERS[0], (w[2] & LOW) * MULTIPLIERS[1]);
        w = [(q >> 32) ^ w[1] ^ key[0], q, (p >> 32) ^ w[3] ^ key[1], p];
    }
    w
}

impl Philox {
    /// The lanes from `first_lane` on, each with its counter at `steps`.
    pub(super) fn new(seed: u64, first_lane: usize, steps: u64) -> Self {
        let key = |round: usize, half: usize| {
            (seed >> (32 * half)).wrapping_add(round as u64 * KEY_INCREMENTS[half])
        };
        let keys = array::from_fn(|round| [key(round, 0), key(round, 1)]);
        Self { counters: [steps; WIDTH], partial: [[0; PASS]; BLOCK], keys, first_lane }
    }

    /// Computes up to [`PASS`] blocks, `EACH` for each lane from `first` on.
    ///
    /// Ten rounds are too long a chain for the CPU to overlap with the next, hence three loops.
    #[inline(always)]
    fn pass<const EACH: usize>(&mut self, first: usize, blocks: &mut [[u32; BLOCK]]) {
        let (keys, len) = (self.keys, blocks.len().min(PASS));
        let [a, b, c, d] = &mut self.partial;
        for (starts, counter) in
            a[..len].as_chunks_mut::<EACH>().0.iter_mut().zip(&mut self.counters[first..])
        {
            for start in starts {
                (*start, *counter) = (*counter, counter.wrapping_add(1));
            }
        }
        let first_lane = (self.first_lane + first) as u64;
        for i in 0..len {
            let start = [a[i], a[i] >> 32, first_lane + (i / EACH) as u64, 0];
            [a[i], b[i], c[i], d[i]] = rounds(start, &keys[..4]);
        }
        for i in 0..len {
            [a[i], b[i], c[i], d[i]] = rounds([a[i], b[i], c[i], d[i]], &keys[4..8]);
        }
        for (i, block) in blocks[..len].iter_mut().enumerate() {
            let w = rounds([a[i], b[i], c[i], d[i]], &keys[8..]);
            *block = [w[0] as u32, w[1] as u32, w[2] as u32, w[3] as u32];
        }
    }

    fn draw_each<const EACH: usize>(
        &mut self,
        cpu: Detected,
        first: usize,
        blocks: &mut [[u32; BLOCK]],
    ) {
        cpu.run(
            #[inline(always)]
            |_| {
                for (index, blocks) in blocks.chunks_mut(PASS).enumerate() {
                    self.pass::<EACH>(first + index * PASS / EACH, blocks);
                }
            },
        );
    }
}

impl Strip for Philox {
    fn draw(&mut self, cpu: Detected, lanes: Range<usize>, words: &mut [u32]) {
        let (blocks, _) = words.as_chunks_mut();
        match blocks.len() / lanes.len() {
            1 => self.draw_each::<1>(cpu, lanes.start, blocks),
            _ => self.draw_each::<2>(cpu, lanes.start, blocks),
        }
    }

    fn duplicate(&self) -> Box<dyn Strip> {
        Box::new(self.clone())
    }
}

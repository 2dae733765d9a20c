//! XORWOW: five words of xorshift, plus a counter.

use std::ops::Range;

use super::gf2::{DEGREE, Polynomial};
use super::strip::{States, Strip, WIDTH, jumps_for};
use crate::isa::{Detected, LANES as BLOCK};

pub(super) const LANES: usize = 4096;
/// Lanes start two to this power of steps apart.
const SPACING: usize = 67;
/// The distance between the seeds of adjacent lanes in the seeded ordering.
const SEED_SPACING: u64 = 3_133_713;
const INCREMENT: u32 = 362_437;

const CHARACTERISTIC: Polynomial = {
    let (mut state, mut bits, mut n) = (seeded(0), [false; 2 * DEGREE], 0);
    while n < bits.len() {
        step(&mut state);
        bits[n] = state[4] & 1 == 1;
        n += 1;
    }
    Polynomial::characteristic(&bits)
};

/// Entry `k` jumps `2ᵏ` steps.
static JUMPS: [Polynomial; SPACING + LANES.ilog2() as usize] = {
    let (mut jumps, mut k) = ([Polynomial::X; _], 1);
    while k < SPACING + LANES.ilog2() as usize {
        jumps[k] = jumps[k - 1].times(jumps[k - 1], CHARACTERISTIC);
        k += 1;
    }
    jumps
};

#[inline(always)]
const fn seeded(seed: u64) -> [u32; 6] {
    let a = (seed as u32 ^ 0xaad2_6b49).wrapping_mul(1_099_087_573);
    let b = ((seed >> 32) as u32 ^ 0xf7dc_efdd).wrapping_mul(2_591_861_531);
    [
        a.wrapping_add(123_456_789),
        a ^ 362_436_069,
        b.wrapping_add(521_288_629),
        b ^ 88_675_123,
        a.wrapping_add(5_783_321),
        a.wrapping_add(b).wrapping_add(6_615_241),
    ]
}

/// The xorshift word that follows five, from the oldest and newest of them.
#[inline(always)]
const fn xorshift(oldest: u32, newest: u32) -> u32 {
    let t = oldest ^ (oldest >> 2);
    newest ^ (newest << 4) ^ t ^ (t << 1)
}

#[inline(always)]
const fn step(state: &mut [u32; 6]) -> u32 {
    let [v0, v1, v2, v3, v4, counter] = *state;
    *state = [v1, v2, v3, v4, xorshift(v0, v4), counter.wrapping_add(INCREMENT)];
    state[4].wrapping_add(state[5])
}

/// Applies a jump to the xorshift words of `lanes`.
fn jump(cpu: Detected, states: &mut States, lanes: Range<usize>, by: Polynomial) {
    // The state after `n` steps is rows `n` to `n + 4`.
    let mut history = [[0; BLOCK]; DEGREE + 4];
    let terms: Vec<usize> = (0..DEGREE).filter(|&power| by.has(power)).collect();
    let rows = terms.last().map_or(0, |degree| degree + 5);
    cpu.run(
        #[inline(always)]
        |_| {
            for first in lanes.clone().step_by(BLOCK) {
                let len = BLOCK.min(lanes.end - first);
                for (row, words) in history.iter_mut().zip(&states.0[..5]) {
                    row[..len].copy_from_slice(&words[first..][..len]);
                }
                for row in 5..rows {
                    let (oldest, newest) = (history[row - 5], history[row - 1]);
                    for (lane, word) in history[row].iter_mut().enumerate() {
                        *word = xorshift(oldest[lane], newest[lane]);
                    }
                }
                for (index, words) in states.0[..5].iter_mut().enumerate() {
                    let mut sum = [0; BLOCK];
                    for power in &terms {
                        for (sum, word) in sum.iter_mut().zip(&history[power + index]) {
                            *sum ^= word;
                        }
                    }
                    words[first..][..len].copy_from_slice(&sum[..len]);
                }
            }
        },
    );
}

#[derive(Clone)]
pub(super) struct Xorwow(States);

impl Xorwow {
    /// The lanes from `first_lane` on, each `steps` into its part of the seed's sequence.
    pub(super) fn spaced(cpu: Detected, seed: u64, first_lane: usize, steps: u64) -> Self {
        let mut strip = Self(States::repeat(seeded(seed)));
        strip.skip(cpu, 0..1, ((first_lane as u128) << SPACING) + u128::from(steps));
        strip.0.fan_out(|states, lanes, k| jump(cpu, states, lanes, JUMPS[SPACING + k]));
        strip
    }

    /// The lanes from `first_lane` on, each `steps` into the sequence of a seed of its own.
    pub(super) fn reseeded(cpu: Detected, seed: u64, first_lane: usize, steps: u64) -> Self {
        let mut strip = Self(States::repeat([0; 6]));
        let own_seed = |lane: usize| seed.wrapping_add(SEED_SPACING * (first_lane + lane) as u64);
        strip.0.update(0..WIDTH, |lane, _| seeded(own_seed(lane)));
        strip.skip(cpu, 0..WIDTH, steps.into());
        strip
    }

    fn skip(&mut self, cpu: Detected, lanes: Range<usize>, steps: u128) {
        let jumps = jumps_for(&JUMPS, steps);
        let whole = jumps.fold(Polynomial::ONE, |whole, &part| whole.times(part, CHARACTERISTIC));
        jump(cpu, &mut self.0, lanes.clone(), whole);
        for counter in &mut self.0.0[5][lanes] {
            *counter = counter.wrapping_add(INCREMENT.wrapping_mul(steps as u32));
        }
    }
}

impl Strip for Xorwow {
    fn draw(&mut self, cpu: Detected, lanes: Range<usize>, words: &mut [u32]) {
        cpu.run(
            #[inline(always)]
            |_| self.0.draw(lanes, words, step),
        );
    }

    fn duplicate(&self) -> Box<dyn Strip> {
        Box::new(self.clone())
    }
}

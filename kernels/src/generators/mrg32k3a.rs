//! MRG32k3a: the difference of two linear recurrences of order three, each modulo a prime.

use std::ops::Range;

use super::strip::{States, Strip, jumps_for};
use crate::isa::Detected;

pub(super) const LANES: usize = 81_920;
pub(super) const LEGACY_LANES: usize = 4096;
/// Lanes start two to this power of steps apart.
const SPACING: usize = 76;

const M1: u32 = 4_294_967_087;
const M2: u32 = 4_294_944_443;
/// x₃ = A·x₁ − B·x₀ modulo M1, and y₃ = C·y₂ − D·y₀ modulo M2.
const A: u32 = 1_403_580;
const B: u32 = 810_728;
const C: u32 = 527_612;
const D: u32 = 1_370_589;

type Matrix = [[u32; 3]; 3];

/// Entry `k` jumps `2ᵏ` steps of each recurrence.
static JUMPS: [[Matrix; 2]; SPACING + LANES.ilog2() as usize + 1] = {
    let one_step = [[[0, 1, 0], [0, 0, 1], [M1 - B, A, 0]], [[0, 1, 0], [0, 0, 1], [M2 - D, 0, C]]];
    let (mut jumps, mut k) = ([one_step; _], 1);
    while k <= SPACING + LANES.ilog2() as usize {
        jumps[k] = [square::<M1>(&jumps[k - 1][0]), square::<M2>(&jumps[k - 1][1])];
        k += 1;
    }
    jumps
};

#[inline(always)]
const fn product(a: u32, b: u32) -> u64 {
    a as u64 * b as u64
}

/// A smaller number that is the same modulo `M`, which is less than 2¹⁵ below 2³².
#[inline(always)]
const fn fold<const M: u32>(n: u64) -> u64 {
    product((n >> 32) as u32, M.wrapping_neg()) + (n & 0xffff_ffff)
}

/// `n % M` for `n` below 2⁶², without the wide product that vector units lack.
#[inline(always)]
const fn reduce<const M: u32>(n: u64) -> u32 {
    let below_twice = fold::<M>(fold::<M>(n));
    // The top half is all ones if the subtraction borrows.
    let less = below_twice.wrapping_sub(M as u64);
    less.wrapping_add(less >> 32 & M as u64) as u32
}

#[inline(always)]
const fn dot<const M: u32>(a: [u32; 3], b: [u32; 3]) -> u32 {
    let terms = [product(a[0], b[0]), product(a[1], b[1]), product(a[2], b[2])];
    reduce::<M>(fold::<M>(terms[0]) + fold::<M>(terms[1]) + fold::<M>(terms[2]))
}

#[inline(always)]
const fn apply<const M: u32>(rows: &Matrix, vector: [u32; 3]) -> [u32; 3] {
    [dot::<M>(rows[0], vector), dot::<M>(rows[1], vector), dot::<M>(rows[2], vector)]
}

const fn square<const M: u32>(matrix: &Matrix) -> Matrix {
    let [[a, b, c], [d, e, f], [g, h, i]] = *matrix;
    let columns = &[[a, d, g], [b, e, h], [c, f, i]];
    [apply::<M>(columns, matrix[0]), apply::<M>(columns, matrix[1]), apply::<M>(columns, matrix[2])]
}

#[inline(always)]
fn jump([x0, x1, x2, y0, y1, y2]: [u32; 6], by: &[Matrix; 2]) -> [u32; 6] {
    let (x, y) = (apply::<M1>(&by[0], [x0, x1, x2]), apply::<M2>(&by[1], [y0, y1, y2]));
    [x[0], x[1], x[2], y[0], y[1], y[2]]
}

/// Gives a word from 1 to `M1`.
#[inline(always)]
fn step(state: &mut [u32; 6]) -> u32 {
    let [x0, x1, x2, y0, y1, y2] = *state;
    let x3 = reduce::<M1>(product(A, x1) + product(B, M1 - x0));
    let y3 = reduce::<M2>(product(C, y2) + product(D, M2 - y0));
    *state = [x1, x2, x3, y1, y2, y3];
    x3.wrapping_sub(y3).wrapping_add(if x3 > y3 { 0 } else { M1 })
}

fn seeded(seed: u64) -> [u32; 6] {
    let (a, b) = (seed as u32 ^ 0x5555_5555, (seed >> 32) as u32 ^ 0xaaaa_aaaa);
    let (a, b) = if seed == 0 { (1, 1) } else { (a, b) };
    let (x, y) = (|n| reduce::<M1>(product(12345, n)), |n| reduce::<M2>(product(12345, n)));
    [x(a), x(b), x(a), y(b), y(a), y(b)]
}

#[derive(Clone)]
pub(super) struct Mrg32k3a(States);

impl Mrg32k3a {
    /// The lanes from `first_lane` on, each `steps` into its part of the seed's sequence.
    pub(super) fn new(cpu: Detected, seed: u64, first_lane: usize, steps: u64) -> Self {
        let distance = ((first_lane as u128) << SPACING) + u128::from(steps);
        let mut states = States::repeat(jumps_for(&JUMPS, distance).fold(seeded(seed), jump));
        states.fan_out(|states, lanes, k| {
            let by = JUMPS[SPACING + k];
            cpu.run(
                #[inline(always)]
                move |_| {
                    states.update(
                        lanes,
                        #[inline(always)]
                        |_, state| jump(state, &by),
                    );
                },
            );
        });
        Self(states)
    }
}

impl Strip for Mrg32k3a {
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

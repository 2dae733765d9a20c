//! The state of adjacent lanes, laid out so that a loop over lanes vectorises.

use std::ops::Range;

use crate::isa::Detected;

/// The lanes in a strip. It is a power of two that divides every algorithm's number of lanes.
pub(super) const WIDTH: usize = 512;

/// [`WIDTH`] lanes of a pseudorandom generator.
pub(super) trait Strip: Send + Sync {
    /// Advances `lanes`, and gives each one's next words after those of the lane before. All get
    /// equally many: 1, 2 or 4 steps' worth, or for Philox 1 or 2.
    fn draw(&mut self, cpu: Detected, lanes: Range<usize>, words: &mut [u32]);

    /// A copy that goes on by itself.
    fn duplicate(&self) -> Box<dyn Strip>;
}

/// A state of six words for each lane, stored word by word.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct States(pub(super) [[u32; WIDTH]; 6]);

impl States {
    /// Gives every lane the same state.
    pub(super) fn repeat(state: [u32; 6]) -> Self {
        Self(state.map(|word| [word; WIDTH]))
    }

    /// Replaces the state of each of `lanes`.
    #[inline(always)]
    pub(super) fn update(
        &mut self,
        lanes: Range<usize>,
        mut next: impl FnMut(usize, [u32; 6]) -> [u32; 6],
    ) {
        let [a, b, c, d, e, f] = &mut self.0;
        for i in lanes.start..lanes.end.min(WIDTH) {
            [a[i], b[i], c[i], d[i], e[i], f[i]] = next(i, [a[i], b[i], c[i], d[i], e[i], f[i]]);
        }
    }

    /// [`Strip::draw`], for a generator whose `step` advances a state and gives a word.
    #[inline(always)]
    pub(super) fn draw(
        &mut self,
        lanes: Range<usize>,
        words: &mut [u32],
        step: impl Fn(&mut [u32; 6]) -> u32,
    ) {
        match words.len() / lanes.len() {
            1 => self.draw_each::<1>(lanes, words.as_chunks_mut().0, step),
            2 => self.draw_each::<2>(lanes, words.as_chunks_mut().0, step),
            _ => self.draw_each::<4>(lanes, words.as_chunks_mut().0, step),
        }
    }

    #[inline(always)]
    fn draw_each<const STEPS: usize>(
        &mut self,
        lanes: Range<usize>,
        items: &mut [[u32; STEPS]],
        step: impl Fn(&mut [u32; 6]) -> u32,
    ) {
        // With the lengths in plain sight, the loop has no bounds checks.
        let [a, b, c, d, e, f] = self.0.each_mut().map(|words| &mut words[lanes.start..]);
        let len = items.len();
        let (a, b, c) = (&mut a[..len], &mut b[..len], &mut c[..len]);
        let (d, e, f) = (&mut d[..len], &mut e[..len], &mut f[..len]);
        for i in 0..len {
            let mut state = [a[i], b[i], c[i], d[i], e[i], f[i]];
            for word in &mut items[i] {
                *word = step(&mut state);
            }
            [a[i], b[i], c[i], d[i], e[i], f[i]] = state;
        }
    }

    /// Fills the strip from lane 0 by doubling: `jump(states, lanes, k)` must move `lanes`, which
    /// are copies of the first `2ᵏ`, on by `2ᵏ` lanes.
    #[inline(always)]
    pub(super) fn fan_out(&mut self, mut jump: impl FnMut(&mut Self, Range<usize>, usize)) {
        for k in 0..WIDTH.ilog2() as usize {
            for words in &mut self.0 {
                words.copy_within(..1 << k, 1 << k);
            }
            jump(self, 1 << k..2 << k, k);
        }
    }
}

/// The entries of a table of jumps by powers of two that add up to a jump by `steps`.
pub(super) fn jumps_for<J>(powers: &[J], steps: u128) -> impl Iterator<Item = &J> {
    powers.iter().enumerate().filter(move |(k, _)| steps >> k & 1 == 1).map(|(_, jump)| jump)
}

//! The positions of a mask's true elements, kept as a bit for each element.

use crate::isa::Detected;

const WORD: usize = u64::BITS as usize;
/// The words that share one count of the ones before them.
const GROUP: usize = 8;

/// A mask that can say where its true element of each rank is.
pub struct Positions {
    words: Vec<u64>,
    /// The ones before each group of words, and then all of them.
    ranks: Vec<usize>,
}

impl Positions {
    /// From the words that [`pack`] wrote. Gives `None` if memory runs out.
    pub fn new(mut words: Vec<u64>, cpu: Detected) -> Option<Self> {
        let mut ranks = Vec::new();
        ranks.try_reserve_exact(words.len().div_ceil(GROUP) + 1).ok()?;
        words.iter_mut().for_each(|word| *word = u64::from_le(*word));
        cpu.run(
            #[inline(always)]
            |_| {
                let mut count = 0;
                for group in words.chunks(GROUP) {
                    ranks.push(count);
                    for word in group {
                        count += word.count_ones() as usize;
                    }
                }
                ranks.push(count);
            },
        );
        Some(Self { words, ranks })
    }

    /// The number of true elements.
    pub fn count(&self) -> usize {
        self.ranks[self.ranks.len() - 1]
    }

    /// Replaces each rank, which is under the [count](Self::count), by the position of that true element.
    pub fn locate(&self, cpu: Detected, mut ranks: &mut [i64]) {
        cpu.run(
            #[inline(always)]
            |_| {
                while let [first, ..] = *ranks {
                    let len = consecutive(ranks);
                    let (run, rest) = std::mem::take(&mut ranks).split_at_mut(len);
                    self.fill(first as usize, run);
                    ranks = rest;
                }
            },
        );
    }

    /// The positions of consecutive ranks from `first` on.
    #[inline(always)]
    fn fill(&self, first: usize, mut positions: &mut [i64]) {
        let group = self.ranks.partition_point(|&rank| rank <= first) - 1;
        let (mut index, mut skipped) = (group * GROUP, first - self.ranks[group]);
        while skipped >= self.words[index].count_ones() as usize {
            skipped -= self.words[index].count_ones() as usize;
            index += 1;
        }
        let mut word = (0..skipped).fold(self.words[index], |word, _| word & (word - 1));
        loop {
            let (count, start) = (word.count_ones() as usize, (index * WORD) as i64);
            match positions.first_chunk_mut::<WORD>() {
                Some(room) if count == WORD => {
                    room.iter_mut().zip(start..).for_each(|(place, position)| *place = position);
                }
                // Writing eight at a time leaves fewer branches to mispredict. The next word mends the excess.
                Some(room) => {
                    for eight in &mut room.as_chunks_mut::<8>().0[..count.div_ceil(8)] {
                        eight.iter_mut().for_each(|place| *place = start + take_lowest(&mut word));
                    }
                }
                None => {
                    let room = positions.iter_mut().take(count);
                    room.for_each(|place| *place = start + take_lowest(&mut word));
                }
            }
            if count >= positions.len() {
                return;
            }
            (positions, index) = (&mut positions[count..], index + 1);
            word = self.words[index];
        }
    }
}

/// Writes a bit for each flag, lowest first.
pub fn pack(flags: &[bool], bytes: &mut [u8]) {
    // The product moves the low bit of each byte into the top byte.
    const GATHERER: u64 = 0x0102_0408_1020_4080;
    let (whole, rest) = flags.as_chunks::<8>();
    for (byte, eight) in bytes.iter_mut().zip(whole) {
        *byte = (u64::from_le_bytes(bytemuck::cast(*eight)).wrapping_mul(GATHERER) >> 56) as u8;
    }
    if !rest.is_empty() {
        bytes[whole.len()] = rest.iter().rfold(0, |byte, &flag| byte << 1 | u8::from(flag));
    }
}

#[inline(always)]
fn take_lowest(word: &mut u64) -> i64 {
    let bit = word.trailing_zeros();
    *word &= word.wrapping_sub(1);
    bit.into()
}

/// How many of the first ranks count up by one. Most often that is all of them.
#[inline(always)]
fn consecutive(ranks: &[i64]) -> usize {
    let expected = || ranks.iter().zip(ranks[0]..);
    if ranks[ranks.len() - 1] - ranks[0] == ranks.len() as i64 - 1
        && expected().fold(0, |differences, (rank, wanted)| differences | rank ^ wanted) == 0
    {
        return ranks.len();
    }
    expected().take_while(|&(&rank, wanted)| rank == wanted).count()
}

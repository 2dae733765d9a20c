//! Finding where keys belong in a sorted table.
//!
//! A table that is not sorted gives some place within it, and the same one on every CPU.

use std::hint::select_unpredictable;
use std::ops::AddAssign;

use crate::element::Element;
use crate::isa::{LANES, Truncate, block_boundary};

/// Up to this size, comparing with every entry on the vector unit beats bisecting.
const SMALL_TABLE_BYTES: usize = 256;

/// Which place a key gets among entries that equal it. NaN comes after every number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Search {
    /// Before them.
    Left,
    /// After them.
    Right,
    /// After them, in a table that is about evenly spaced, so that the place can be guessed.
    RightInEven,
}

/// A type that tables are searched in.
pub trait Key: Element + PartialOrd {
    /// An integer of the same size, so that a comparison's mask can be added to it.
    type Count: Copy + From<bool> + AddAssign + Into<i64>;

    /// The nearest `f64`.
    fn roughly(self) -> f64;
}

macro_rules! keys {
    ($($T:ty => $Count:ty),+) => {$(
        impl Key for $T {
            type Count = $Count;

            #[inline(always)]
            fn roughly(self) -> f64 {
                self as f64
            }
        }
    )+};
}
keys!(i32 => i32, f32 => i32, i64 => i64, u64 => i64, f64 => i64);

impl Search {
    /// For each key, the number of entries that come before it. The table is not empty.
    #[inline(always)]
    pub fn places<T: Key>(self, table: &[T], keys: &[T; LANES]) -> [i64; LANES] {
        let mut places = match self {
            Search::Left => count_before::<T, false>(table, keys),
            Search::Right => count_before::<T, true>(table, keys),
            Search::RightInEven if size_of_val(table) <= SMALL_TABLE_BYTES => {
                count_before::<T, true>(table, keys)
            }
            Search::RightInEven => guess(table, keys),
        };
        if keys.iter().fold(false, |any, key| any | is_nan(key)) {
            let place = match self {
                Search::Left => table.partition_point(|entry| !is_nan(entry)),
                _ => table.len(),
            };
            for lane in 0..LANES {
                places[lane] = if is_nan(&keys[lane]) { place as i64 } else { places[lane] };
            }
        }
        places
    }
}

#[inline(always)]
fn is_nan<T: Key>(x: &T) -> bool {
    x.partial_cmp(x).is_none()
}

#[inline(always)]
fn is_before<T: Key, const RIGHT: bool>(entry: T, key: T) -> bool {
    if RIGHT { entry <= key } else { entry < key }
}

#[inline(always)]
fn count_before<T: Key, const RIGHT: bool>(table: &[T], keys: &[T; LANES]) -> [i64; LANES] {
    let mut places = [0; LANES];
    if size_of_val(table) <= SMALL_TABLE_BYTES {
        let mut counts = [T::Count::from(false); LANES];
        for &entry in table {
            block_boundary();
            for lane in 0..LANES {
                counts[lane] += is_before::<T, RIGHT>(entry, keys[lane]).into();
            }
        }
        // LLVM vectorises backwards from stores.
        let counts = std::hint::black_box(counts);
        for lane in 0..LANES {
            places[lane] = counts[lane].into();
        }
        return places;
    }
    // All lanes bisect in step and without branches, which keeps many loads in flight.
    let (mut firsts, mut len) = ([0_usize; LANES], table.len());
    while len > 1 {
        let half = len / 2;
        for lane in 0..LANES {
            let middle = firsts[lane] + half;
            let is_above = is_before::<T, RIGHT>(table[middle], keys[lane]);
            firsts[lane] = select_unpredictable(is_above, middle, firsts[lane]);
        }
        len -= half;
    }
    for lane in 0..LANES {
        let is_above = is_before::<T, RIGHT>(table[firsts[lane]], keys[lane]);
        places[lane] = firsts[lane] as i64 + i64::from(is_above);
    }
    places
}

/// Each guess is checked against its two entries, and a wrong one is searched for.
#[inline(always)]
fn guess<T: Key>(table: &[T], keys: &[T; LANES]) -> [i64; LANES] {
    let (first, last, intervals) = (table[0], table[table.len() - 1], table.len() - 1);
    let scale = intervals as f64 / (last.roughly() - first.roughly());
    let highest = (intervals - 1).min(i32::MAX as usize) as i32;
    let (mut guesses, mut places) = ([0; LANES], [0; LANES]);
    for lane in 0..LANES {
        let guess: i32 = ((keys[lane].roughly() - first.roughly()) * scale).truncate();
        guesses[lane] = guess.clamp(0, highest);
    }
    let (mut lows, mut highs) = ([first; LANES], [first; LANES]);
    for lane in 0..LANES {
        let pair = &table[guesses[lane] as usize..][..2];
        (lows[lane], highs[lane]) = (pair[0], pair[1]);
    }
    let mut is_any_wrong = false;
    for lane in 0..LANES {
        let (is_below, is_above) = (keys[lane] < lows[lane], keys[lane] >= highs[lane]);
        is_any_wrong |= is_below & (keys[lane] >= first) | is_above & (keys[lane] < last);
        places[lane] = i64::from(guesses[lane] - i32::from(is_below) + i32::from(is_above)) + 1;
    }
    if is_any_wrong || intervals > i32::MAX as usize {
        return count_before::<T, true>(table, keys);
    }
    places
}

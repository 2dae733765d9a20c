//! The least or greatest element, and where it is.

use std::hint::black_box;

use bytemuck::{Pod, Zeroable};

use crate::element::{Complex, Element, Real};
use crate::isa::block_boundary;
use crate::leaf::{LeafReducer, WAYS, fold_in_order, fold_in_ways};
use crate::math::Math;
use crate::math::screen::top_word;

/// The order of NumPy's `min` and `max`. Complex numbers compare by real, then imaginary part.
pub trait Ordered: Element + Pod {
    /// Whether the value is, or has a part that is, NaN.
    fn is_nan(self) -> bool;

    /// `self < other`.
    fn is_below(self, other: Self) -> bool;

    /// Whether `later` takes over from `self`: it is more extreme, or is the first NaN.
    #[inline(always)]
    fn loses_to<const MAX: bool>(self, later: Self) -> bool {
        let is_beaten = if MAX { self.is_below(later) } else { later.is_below(self) };
        !self.is_nan() & (is_beaten | later.is_nan())
    }

    /// The more extreme value, or NaN if either is.
    #[inline(always)]
    fn extreme<const MAX: bool>(self, other: Self) -> Self {
        if self.loses_to::<MAX>(other) { other } else { self }
    }

    /// The extreme of a run, where there is a faster way to it than [`extreme`](Self::extreme).
    #[inline(always)]
    fn quick_extreme<const MAX: bool>(_: &[Self]) -> Option<Self> {
        None
    }

    /// The place of a run's first extreme, where one trip can find it.
    #[inline(always)]
    fn quick_place<const MAX: bool>(_: &[Self]) -> Option<usize> {
        None
    }
}

/// The extreme by plain comparisons, which are one instruction, unless there may be a NaN. A sum
/// watches for that, on other units. Only at zero is a second look needed, for the sign.
#[inline(always)]
fn by_comparisons<T: Real, const MAX: bool>(run: &[T]) -> Option<T> {
    const HALF: usize = WAYS / 2;
    let pick = |a: T, b: T| if if MAX { a > b } else { a < b } { a } else { b };
    // Counting the last elements twice is harmless.
    let last: &[T; WAYS] = run.last_chunk().filter(|_| run.len() >= 4 * WAYS)?;
    let (mut best, mut sums) = (*last, [T::ZERO; HALF]);
    for way in 0..HALF {
        sums[way] = last[way] + last[way + HALF];
    }
    for group in run.as_chunks::<WAYS>().0 {
        block_boundary();
        for way in 0..WAYS {
            best[way] = pick(best[way], group[way]);
        }
        for way in 0..HALF {
            sums[way] += group[way] + group[way + HALF];
        }
    }
    let mut ends = [[T::ZERO; 8]; 2];
    for way in 0..8 {
        ends[0][way] = pick(pick(best[way], best[way + 8]), pick(best[way + 16], best[way + 24]));
        ends[1][way] = sums[way] + sums[way + 8];
    }
    // LLVM vectorises backwards from stores.
    let [mut best, mut sums] = *black_box(&mut ends);
    for half in [4, 2, 1] {
        for way in 0..half {
            (best[way], sums[way]) =
                (pick(best[way], best[way + half]), sums[way] + sums[way + half]);
        }
    }
    if Math::default().isnan(sums[0]) {
        return None;
    } else if best[0] != T::ZERO {
        return Some(best[0]);
    }
    let mut signs = if MAX { -1 } else { 0 };
    for &x in run {
        signs = if MAX { signs & top_word(x) } else { signs | top_word(x) };
    }
    Some(if signs < 0 { -T::ZERO } else { T::ZERO })
}

/// The place of the first extreme, unless there may be a NaN. Each way picks among four elements of a span
/// before it compares with its best, so noting the span costs little.
#[inline(always)]
fn by_spans<T: Real, const MAX: bool, const N: usize>(run: &[T]) -> Option<usize> {
    let beats = |a: T, b: T| if MAX { a > b } else { a < b };
    let pick = |a: T, b: T| if beats(a, b) { a } else { b };
    // A place is noted as a float, which has the width of the comparison's mask.
    let last = run.len().checked_sub(4 * N).filter(|&last| last < 1 << f32::MANTISSA_DIGITS)?;
    let (mut best, mut starts, mut sums) = (*run.first_chunk::<N>()?, [T::ZERO; N], [T::ZERO; N]);
    for index in 0..run.len().div_ceil(4 * N) {
        block_boundary();
        // The last span overlaps the one before it.
        let start = last.min(index * 4 * N);
        let (span, start) = (&run[start..][..4 * N], T::lit((start as i32).into()));
        for way in 0..N {
            let [a, b, c, d] = [span[way], span[way + N], span[way + 2 * N], span[way + 3 * N]];
            let extreme = pick(pick(a, b), pick(c, d));
            starts[way] = if beats(extreme, best[way]) { start } else { starts[way] };
            best[way] = pick(extreme, best[way]);
            sums[way] += (a + b) + (c + d);
        }
    }
    // LLVM vectorises backwards from stores.
    let ends = [best, starts, sums];
    let [best, starts, sums] = black_box(&ends);
    let extreme = by_halves(*best, pick);
    let (mut winners, mut has_nan) = (0_u32, false);
    for way in 0..N {
        winners |= u32::from(best[way] == extreme) << way;
        has_nan |= Math::default().isnan(sums[way]);
    }
    let mut place = usize::MAX;
    while winners != 0 && !has_nan {
        let way = winners.trailing_zeros() as usize % N;
        let first = starts[way].to_f64() as u32 as usize + way;
        let hits =
            (0..4).fold(0_u32, |hits, at| hits | u32::from(run[first + at * N] == extreme) << at);
        (place, winners) =
            (place.min(first + hits.trailing_zeros() as usize * N), winners & (winners - 1));
    }
    (!has_nan).then_some(place)
}

#[inline(always)]
fn by_halves<T: Copy, const N: usize>(mut values: [T; N], join: impl Fn(T, T) -> T) -> T {
    const { assert!(N == 4 || N == 8) };
    for half in [4, 2, 1] {
        for way in 0..if half < N { half } else { 0 } {
            values[way] = join(values[way], values[way + half]);
        }
    }
    values[0]
}

macro_rules! ordered {
    (integers $($T:ty),+) => {$(
        impl Ordered for $T {
            #[inline(always)]
            fn is_nan(self) -> bool {
                false
            }

            #[inline(always)]
            fn is_below(self, other: Self) -> bool {
                self < other
            }
        }
    )+};
    (floats $($T:ty),+) => {$(
        impl Ordered for $T {
            #[inline(always)]
            fn is_nan(self) -> bool {
                <$T>::is_nan(self)
            }

            #[inline(always)]
            fn is_below(self, other: Self) -> bool {
                self < other
            }

            #[inline(always)]
            fn extreme<const MAX: bool>(self, other: Self) -> Self {
                let m = Math::default();
                if MAX { m.maximum(self, other) } else { m.minimum(self, other) }
            }

            #[inline(always)]
            fn quick_extreme<const MAX: bool>(run: &[Self]) -> Option<Self> {
                by_comparisons::<Self, MAX>(run)
            }

            #[inline(always)]
            fn quick_place<const MAX: bool>(run: &[Self]) -> Option<usize> {
                by_spans::<Self, MAX, { 32 / size_of::<$T>() }>(run)
            }
        }
    )+};
}
ordered!(integers i8, i16, i32, i64, u8, u16, u32, u64);
ordered!(floats f32, f64);

impl Ordered for Complex<f64> {
    #[inline(always)]
    fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }

    #[inline(always)]
    fn is_below(self, other: Self) -> bool {
        (self.re < other.re) | ((self.re == other.re) & (self.im < other.im))
    }
}

/// The least element, or the greatest if `MAX`. NaN propagates, and -0 is below +0.
pub struct Extreme<const MAX: bool>;

impl<T: Ordered, const MAX: bool> LeafReducer<T> for Extreme<MAX> {
    type State = T;
    type Out = T;

    #[inline(always)]
    fn finish(state: T) -> T {
        state
    }

    #[inline(always)]
    fn lift(x: T, _: usize) -> T {
        x
    }

    #[inline(always)]
    fn merge(earlier: T, later: T) -> T {
        earlier.extreme::<MAX>(later)
    }

    #[inline(always)]
    fn fold(run: &[T], _: usize) -> T {
        match T::quick_extreme::<MAX>(run) {
            Some(extreme) => extreme,
            None => fold_in_ways::<T, Self>(run),
        }
    }
}

/// Like [`Extreme`], but NaN only if every element is.
pub struct IgnoringNan<const MAX: bool>;

impl<T: Ordered, const MAX: bool> LeafReducer<T> for IgnoringNan<MAX> {
    type State = T;
    type Out = T;

    #[inline(always)]
    fn finish(state: T) -> T {
        state
    }

    #[inline(always)]
    fn lift(x: T, _: usize) -> T {
        x
    }

    #[inline(always)]
    fn merge(earlier: T, later: T) -> T {
        let earlier = if earlier.is_nan() { later } else { earlier };
        earlier.extreme::<MAX>(if later.is_nan() { earlier } else { later })
    }
}

/// The position of the first NaN, or else of the first least element, or greatest if `MAX`.
pub struct Position<const MAX: bool>;

/// The elements whose extreme is found before any of them is searched for it.
const SEARCHED: usize = 1024;

/// The best element so far.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Candidate<T> {
    position: i64,
    value: T,
}

impl<T: Ordered, const MAX: bool> LeafReducer<T> for Position<MAX> {
    type State = Candidate<T>;
    type Out = i64;

    #[inline(always)]
    fn finish(best: Candidate<T>) -> i64 {
        best.position
    }

    #[inline(always)]
    fn lift(value: T, position: usize) -> Candidate<T> {
        Candidate { position: position as i64, value }
    }

    #[inline(always)]
    fn merge(earlier: Candidate<T>, later: Candidate<T>) -> Candidate<T> {
        let loses = earlier.value.loses_to::<MAX>(later.value);
        Candidate {
            position: if loses { later.position } else { earlier.position },
            value: if loses { later.value } else { earlier.value },
        }
    }

    /// Finding the value first and then its place is faster than carrying positions in each way.
    #[inline(always)]
    fn fold(run: &[T], first: usize) -> Candidate<T> {
        if run.len() < WAYS {
            return fold_in_order::<T, Self>(run, first);
        } else if let Some(place) = T::quick_place::<MAX>(run) {
            return Self::lift(run[place], first + place);
        }
        let mut best = Self::lift(run[0], 0);
        for start in (0..run.len()).step_by(SEARCHED) {
            let value = Extreme::<MAX>::fold(&run[start..run.len().min(start + SEARCHED)], 0);
            best = Self::merge(best, Self::lift(value, start));
        }
        let mut start = best.position as usize;
        loop {
            // The last group overlaps the one before it.
            start = start.min(run.len() - WAYS);
            let mut hits = 0_u32;
            for (way, &x) in run[start..][..WAYS].iter().enumerate() {
                hits |= u32::from((x == { best.value }) | x.is_nan()) << way;
            }
            if hits != 0 {
                return Self::lift(best.value, first + start + hits.trailing_zeros() as usize);
            }
            start += WAYS;
        }
    }
}

//! The least or greatest element, and where it is.

use bytemuck::{Pod, Zeroable};

use crate::element::{Complex, Element};
use crate::math::Math;
use crate::reduce::{Reduce, WAYS, fold_in_order};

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

impl<T: Ordered, const MAX: bool> Reduce<T> for Extreme<MAX> {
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
}

/// Like [`Extreme`], but NaN only if every element is.
pub struct IgnoringNan<const MAX: bool>;

impl<T: Ordered, const MAX: bool> Reduce<T> for IgnoringNan<MAX> {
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

impl<T: Ordered, const MAX: bool> Reduce<T> for Position<MAX> {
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

//! Reducers: how elements become accumulators, and how those combine.
//!
//! The order of every combination is written out here and in the executor, and never left to the
//! compiler, so the bits do not depend on the instruction set.

mod arithmetic;
mod extreme;

pub use arithmetic::{Product, Sum};
pub use extreme::{Extreme, IgnoringNan, Position};

use crate::element::{DType, Element};

/// The accumulators that a run is spread over.
const WAYS: usize = 16;

/// A reduction of elements `T`. It is never given an empty run, so it needs no identity.
pub trait Reduce<T: Element>: 'static {
    /// The running state. Every bit pattern must be a valid one.
    type Accumulator: Copy;

    /// The type of the result, which is what an accumulator starts with in memory.
    const RESULT: DType;

    /// The state after one element, at this position along the reduced axes.
    fn lift(x: T, position: usize) -> Self::Accumulator;

    /// Joins the states of two runs. `earlier` has the lower positions, except within
    /// [`fold`](Self::fold), which a reducer that minds must replace.
    fn merge(earlier: Self::Accumulator, later: Self::Accumulator) -> Self::Accumulator;

    /// The state after four elements, for a reducer that can join them before it widens them.
    #[inline(always)]
    fn lift_four([a, b, c, d]: [T; 4], positions: [usize; 4]) -> Self::Accumulator {
        let first = Self::merge(Self::lift(a, positions[0]), Self::lift(b, positions[1]));
        Self::merge(first, Self::merge(Self::lift(c, positions[2]), Self::lift(d, positions[3])))
    }

    /// The state after a run whose first element is at position `first`.
    #[inline(always)]
    fn fold(run: &[T], first: usize) -> Self::Accumulator {
        let _ = first;
        let (groups, rest) = run.as_chunks::<WAYS>();
        let Some((start, groups)) = groups.split_first() else {
            return fold_in_order::<T, Self>(Self::lift(rest[0], 0), &rest[1..], 0);
        };
        let mut ways = [Self::lift(start[0], 0); WAYS];
        for way in 0..WAYS {
            ways[way] = Self::lift(start[way], 0);
        }
        let (fours, singles) = groups.as_chunks::<4>();
        for [a, b, c, d] in fours {
            crate::isa::block_boundary();
            for way in 0..WAYS {
                let four = Self::lift_four([a[way], b[way], c[way], d[way]], [0; 4]);
                ways[way] = Self::merge(ways[way], four);
            }
        }
        for group in singles {
            crate::isa::block_boundary();
            for way in 0..WAYS {
                ways[way] = Self::merge(ways[way], Self::lift(group[way], 0));
            }
        }
        let total = merge_ways::<T, Self>(&mut ways);
        if rest.is_empty() {
            return total;
        }
        Self::merge(total, fold_in_order::<T, Self>(Self::lift(rest[0], 0), &rest[1..], 0))
    }
}

/// Joins the ways as a tree. `black_box` keeps this from disturbing the loops before it, which
/// LLVM would otherwise vectorise only as wide as the last step here.
#[inline(always)]
fn merge_ways<T: Element, R: Reduce<T> + ?Sized>(
    ways: &mut [R::Accumulator; WAYS],
) -> R::Accumulator {
    let ways = std::hint::black_box(ways);
    for width in [8, 4, 2, 1] {
        for way in 0..width {
            ways[way] = R::merge(ways[way], ways[way + width]);
        }
    }
    ways[0]
}

#[inline(always)]
fn fold_in_order<T: Element, R: Reduce<T> + ?Sized>(
    mut state: R::Accumulator,
    run: &[T],
    first: usize,
) -> R::Accumulator {
    for (offset, &x) in run.iter().enumerate() {
        crate::isa::block_boundary();
        state = R::merge(state, R::lift(x, first + offset));
    }
    state
}

/// Reduces each run of `elements` to one accumulator.
#[inline(always)]
pub(crate) fn along_rows<T: Element, R: Reduce<T>>(
    states: &mut [R::Accumulator],
    elements: &[T],
    first: usize,
) {
    let len = elements.len() / states.len();
    for (state, run) in states.iter_mut().zip(elements.chunks_exact(len)) {
        *state = R::fold(run, first);
    }
}

/// Adds each of `rows` to `states`, column by column. If `is_first`, they start afresh.
#[inline(always)]
pub(crate) fn down_columns<T: Element, R: Reduce<T>>(
    states: &mut [R::Accumulator],
    rows: &[&[T]],
    first: usize,
    is_first: bool,
) {
    let len = states.len();
    match (rows, is_first) {
        ([a, b, c, d], _) => {
            let (a, b, c, d) = (&a[..len], &b[..len], &c[..len], &d[..len]);
            let positions = [first, first + 1, first + 2, first + 3];
            for i in 0..len {
                let four = R::lift_four([a[i], b[i], c[i], d[i]], positions);
                states[i] = if is_first { four } else { R::merge(states[i], four) };
            }
        }
        _ => {
            for (offset, row) in rows.iter().enumerate() {
                for (state, &x) in states.iter_mut().zip(*row) {
                    let one = R::lift(x, first + offset);
                    *state = if is_first && offset == 0 { one } else { R::merge(*state, one) };
                }
            }
        }
    }
}

/// Gives the state after each element of each run of `len`. A run continues from `carry` if given.
#[inline(always)]
pub(crate) fn scan_rows<T: Element, R: Reduce<T>>(
    states: &mut [R::Accumulator],
    elements: &[T],
    len: usize,
    carry: Option<R::Accumulator>,
) {
    for (states, run) in states.chunks_exact_mut(len).zip(elements.chunks_exact(len)) {
        let first = R::lift(run[0], 0);
        let mut state = if let Some(carry) = carry { R::merge(carry, first) } else { first };
        states[0] = state;
        for (slot, &x) in states[1..].iter_mut().zip(&run[1..]) {
            state = R::merge(state, R::lift(x, 0));
            *slot = state;
        }
    }
}

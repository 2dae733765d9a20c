//! What a reducer defines: how elements become accumulators, and how those combine.
//!
//! The order of every combination is written out here and in the executor, and left to the
//! compiler only for integers, so the bits do not depend on the instruction set.

use std::hint::black_box;

use crate::element::{DType, Element};
use crate::isa::block_boundary;

/// The accumulators that a run is spread over.
pub(crate) const WAYS: usize = 32;

/// Reading a run's four quarters side by side keeps a third more memory in flight, if it is this
/// long. Shorter quarters only confuse the CPU's prefetcher.
pub const BYTES_WORTH_QUARTERING: usize = 64 << 10;

/// An array with `$value` for each way. `array::from_fn` would not be inlined.
macro_rules! by_way {
    ($way:ident in ..$count:expr => $value:expr) => {{
        let $way = 0;
        let mut ways = [$value; $count];
        for $way in 0..$count {
            ways[$way] = $value;
        }
        ways
    }};
}

/// A reduction of elements `T`. It is never given an empty run.
pub trait Reduce<T: Element>: 'static {
    /// The running state. Every bit pattern must be a valid one.
    type Accumulator: Copy;

    /// The type of the result, which is what an accumulator starts with in memory.
    const RESULT: DType;

    /// The state after one element, at this position along the reduced axes.
    fn lift(x: T, position: usize) -> Self::Accumulator;

    /// A state that changes nothing when it is merged with that of a run that includes `x`. The
    /// default suits reducers that pick an element.
    #[inline(always)]
    fn neutral(x: T) -> Self::Accumulator {
        Self::lift(x, 0)
    }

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
        fold_in_ways::<T, Self>(run)
    }

    /// The final state, for a reducer whose others do not start with its result. It cannot scan.
    #[inline(always)]
    fn settle(state: Self::Accumulator) -> Self::Accumulator {
        state
    }
}

/// The state after a run, whose elements are dealt out to [`WAYS`] accumulators.
#[inline(always)]
fn fold_in_ways<T: Element, R: Reduce<T> + ?Sized>(run: &[T]) -> R::Accumulator {
    let (groups, rest) = run.as_chunks::<WAYS>();
    if groups.is_empty() {
        return fold_in_order::<T, R>(run, 0);
    }
    let mut ways = [R::neutral(run[0]); WAYS];
    let quarter = groups.len() / 4;
    let (fours, singles) = groups.split_at(4 * quarter);
    let (step, gap) =
        if size_of_val(run) >= BYTES_WORTH_QUARTERING { (1, quarter) } else { (4, 1) };
    for index in 0..quarter {
        let first = index * step;
        let (a, b) = (&fours[first], &fours[first + gap]);
        let (c, d) = (&fours[first + 2 * gap], &fours[first + 3 * gap]);
        block_boundary();
        ways = by_way!(way in ..WAYS => {
            R::merge(ways[way], R::lift_four([a[way], b[way], c[way], d[way]], [0; 4]))
        });
    }
    for group in singles {
        block_boundary();
        ways = by_way!(way in ..WAYS => R::merge(ways[way], R::lift(group[way], 0)));
    }
    let ways = by_way!(way in ..16 => R::merge(ways[way], ways[way + 16]));
    let mut ways = by_way!(way in ..8 => R::merge(ways[way], ways[way + 8]));
    let (eights, rest) = rest.as_chunks::<8>();
    for eight in eights {
        block_boundary();
        ways = by_way!(way in ..8 => R::merge(ways[way], R::lift(eight[way], 0)));
    }
    // LLVM vectorises backwards from stores, so without one all of the above would stay scalar.
    black_box(&mut ways);
    let ways = by_way!(way in ..4 => R::merge(ways[way], ways[way + 4]));
    let total = R::merge(R::merge(ways[0], ways[2]), R::merge(ways[1], ways[3]));
    if rest.is_empty() { total } else { R::merge(total, fold_in_order::<T, R>(rest, 0)) }
}

/// The state after a short run, joined from left to right in fours.
#[inline(always)]
pub(crate) fn fold_in_order<T: Element, R: Reduce<T> + ?Sized>(
    run: &[T],
    first: usize,
) -> R::Accumulator {
    let (mut state, mut position) = (R::lift(run[0], first), first + 1);
    let (fours, singles) = run[1..].as_chunks::<4>();
    for &four in fours {
        block_boundary();
        state = R::merge(
            state,
            R::lift_four(four, [position, position + 1, position + 2, position + 3]),
        );
        position += 4;
    }
    for (offset, &x) in singles.iter().enumerate() {
        state = R::merge(state, R::lift(x, position + offset));
    }
    state
}

/// Reduces each run of `len` elements to one accumulator.
#[inline(always)]
pub(crate) fn along_rows<T: Element, R: Reduce<T>>(
    states: &mut [R::Accumulator],
    elements: &[T],
    len: usize,
    first: usize,
) {
    for (row, state) in states.iter_mut().enumerate() {
        block_boundary();
        *state = R::fold(&elements[row * len..][..len], first);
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

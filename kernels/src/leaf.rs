//! Built-in reducers that choose how a leaf's elements combine, for speed or for accuracy.
//!
//! The order of every combination is written out here and in the executor, and left to the
//! compiler only for integers, so the bits do not depend on the instruction set.

use std::hint::black_box;

use bytemuck::Pod;

use crate::element::Element;
use crate::functor::Elements;
use crate::isa::block_boundary;

/// The states that a run is spread over.
pub const WAYS: usize = 32;

/// The rows in a leaf down the columns.
pub const LEAF_ROWS: usize = 32;

/// The columns that [`Strips`] takes at once.
const STRIP: usize = 16;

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
pub trait LeafReducer<T: Element>: 'static {
    /// The running state, which the executor keeps as plain bytes.
    type State: Pod;

    /// The result: one element, or a tuple of up to 4.
    type Out: Elements;

    /// Whether [`fold_columns`](Self::fold_columns) must get a leaf's rows all at once. Otherwise
    /// it may get them in fours, and must give the same bits.
    const TAKES_WHOLE_LEAVES: bool = false;

    /// Whether it is common enough to repay more code, for scans and for very short columns.
    const IS_COMMON: bool = false;

    /// Whether a total is merged with a state of zero bits, as NumPy's sums start from +0.
    const STARTS_FROM_ZERO: bool = false;

    /// The state after one element, at this position along the reduced axes.
    fn lift(x: T, position: usize) -> Self::State;

    /// A state that changes nothing when it is merged with that of a run that includes `x`. The
    /// default suits reducers that pick an element.
    #[inline(always)]
    fn neutral(x: T) -> Self::State {
        Self::lift(x, 0)
    }

    /// Joins the states of two runs. `earlier` has the lower positions, except within
    /// [`fold`](Self::fold), which a reducer that minds must replace.
    fn merge(earlier: Self::State, later: Self::State) -> Self::State;

    /// The state after four elements, for a reducer that can join them before it widens them.
    #[inline(always)]
    fn lift_four([a, b, c, d]: [T; 4], positions: [usize; 4]) -> Self::State {
        let first = Self::merge(Self::lift(a, positions[0]), Self::lift(b, positions[1]));
        Self::merge(first, Self::merge(Self::lift(c, positions[2]), Self::lift(d, positions[3])))
    }

    /// [`lift_four`](Self::lift_four) for each way.
    #[inline(always)]
    fn lift_fours([a, b, c, d]: [&[T; WAYS]; 4]) -> [Self::State; WAYS] {
        by_way!(way in ..WAYS => Self::lift_four([a[way], b[way], c[way], d[way]], [0; 4]))
    }

    /// The state after a run whose first element is at position `first`.
    #[inline(always)]
    fn fold(run: &[T], first: usize) -> Self::State {
        let _ = first;
        fold_in_ways::<T, Self>(run)
    }

    /// Adds `rows`, whose positions start at `first`, to the state of each column. If `is_first`,
    /// the states start afresh.
    #[inline(always)]
    fn fold_columns(states: &mut [Self::State], rows: &[&[T]], first: usize, is_first: bool) {
        fold_columns_by_fours::<T, Self>(states, rows, first, is_first);
    }

    /// The result of a state.
    fn finish(state: Self::State) -> Self::Out;
}

/// The state after a run, whose elements are dealt out to [`WAYS`] states.
#[inline(always)]
pub(crate) fn fold_in_ways<T: Element, R: LeafReducer<T> + ?Sized>(run: &[T]) -> R::State {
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
        let lifted = R::lift_fours([a, b, c, d]);
        ways = by_way!(way in ..WAYS => R::merge(ways[way], lifted[way]));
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
pub(crate) fn fold_in_order<T: Element, R: LeafReducer<T> + ?Sized>(
    run: &[T],
    first: usize,
) -> R::State {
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

/// [`LeafReducer::fold_columns`], across all columns for four rows at a time.
#[inline(always)]
pub(crate) fn fold_columns_by_fours<T: Element, R: LeafReducer<T> + ?Sized>(
    states: &mut [R::State],
    rows: &[&[T]],
    mut first: usize,
    mut is_first: bool,
) {
    let ((fours, singles), len) = (rows.as_chunks::<4>(), states.len());
    for [a, b, c, d] in fours {
        let (a, b, c, d) = (&a[..len], &b[..len], &c[..len], &d[..len]);
        let positions = [first, first + 1, first + 2, first + 3];
        for i in 0..len {
            let four = R::lift_four([a[i], b[i], c[i], d[i]], positions);
            states[i] = if is_first { four } else { R::merge(states[i], four) };
        }
        (first, is_first) = (first + 4, false);
    }
    if let ([a, b, rest @ ..], true) = (singles, R::IS_COMMON && is_first) {
        let (a, b) = (&a[..len], &b[..len]);
        let two = |i: usize| R::merge(R::lift(a[i], first), R::lift(b[i], first + 1));
        if let Some(c) = rest.first().map(|c| &c[..len]) {
            for i in 0..len {
                states[i] = R::merge(two(i), R::lift(c[i], first + 2));
            }
        } else {
            for (i, state) in states.iter_mut().enumerate() {
                *state = two(i);
            }
        }
        return;
    }
    for row in singles {
        for (state, &x) in states.iter_mut().zip(*row) {
            let one = R::lift(x, first);
            *state = if is_first { one } else { R::merge(*state, one) };
        }
        (first, is_first) = (first + 1, false);
    }
}

/// A reducer that goes down a few columns at a time, with their sums in registers.
pub(crate) trait Strips<T: Element>: LeafReducer<T> {
    /// The states of `N` columns from `column` on. Each must be the same for any `N`.
    fn strip<const N: usize>(rows: &[&[T]], column: usize) -> [Self::State; N];
}

/// [`LeafReducer::fold_columns`] by [`Strips`].
#[inline(always)]
pub(crate) fn fold_columns_by_strips<T: Element, R: Strips<T>>(
    states: &mut [R::State],
    rows: &[&[T]],
    is_first: bool,
) {
    let len = states.len();
    if len < STRIP {
        for (column, state) in states.iter_mut().enumerate() {
            let [new] = R::strip::<1>(rows, column);
            *state = if is_first { new } else { R::merge(*state, new) };
        }
        return;
    }
    for done in (0..len).step_by(STRIP) {
        // The last strip overlaps the one before it.
        let column = done.min(len - STRIP);
        let strip = R::strip::<STRIP>(rows, column);
        let states = &mut states[column..][..STRIP];
        if is_first {
            states.copy_from_slice(&strip);
        } else {
            for lane in done - column..STRIP {
                states[lane] = R::merge(states[lane], strip[lane]);
            }
        }
    }
}

/// The states of `N` columns from `column` on, with the bits of [`fold_columns_by_fours`].
#[inline(always)]
pub(crate) fn fold_strip<T: Element, R: LeafReducer<T>, const N: usize>(
    rows: &[&[T]],
    column: usize,
) -> [R::State; N] {
    let (fours, singles) = rows.as_chunks::<4>();
    let mut states = [R::neutral(rows[0][column]); N];
    for [a, b, c, d] in fours {
        block_boundary();
        let (a, b) = (&a[column..][..N], &b[column..][..N]);
        let (c, d) = (&c[column..][..N], &d[column..][..N]);
        for i in 0..N {
            states[i] = R::merge(states[i], R::lift_four([a[i], b[i], c[i], d[i]], [0; 4]));
        }
    }
    for row in singles {
        block_boundary();
        let strip = &row[column..][..N];
        for i in 0..N {
            states[i] = R::merge(states[i], R::lift(strip[i], 0));
        }
    }
    // LLVM vectorises backwards from stores.
    black_box(states)
}

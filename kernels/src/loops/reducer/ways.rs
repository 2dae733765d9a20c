//! The loops of a [`Reducer`]. Their order of steps defines the bits of its results.
//!
//! A long run is dealt out to 64 states, by its four quarters in turn if it is very long, and those
//! combine by halves into 16. These take what is left, or a short run, and combine by halves too. The
//! last elements, which do not fill 16, are stepped into the total. Down the columns, each column has
//! one state, which takes its rows in order.

use std::hint::black_box;
use std::marker::PhantomData;
use std::ops::Deref;

use smallvec::SmallVec;

use super::planes::Planes;
use super::{Erased, Outputs, RowStarts, cursors};
use crate::element::{Constant, DType};
use crate::functor::{Elements, MAX_OUTPUTS};
use crate::isa::memory::{LINE, freeze};
use crate::isa::{Detected, Isa, block_boundary};
use crate::leaf::BYTES_WORTH_QUARTERING;
use crate::loops::{Access, Cursor, Outcome};
use crate::math::{CORRECTLY_ROUNDED, Math, TIERS, Tier};
use crate::reducer::{MAX_REDUCED_INPUTS, Reducer};

/// The states that the vector unit takes at once.
const STRIP: usize = 16;
/// Enough states to hide the latency of a step that divides.
const WAYS: usize = 64;
/// The shortest run that repays combining all the ways.
const LONG_RUN: usize = 256;
const MOST_STATE_BYTES: usize = 256;

/// The reducer that `P` points to.
pub(super) struct Ways<I, P, const TIER: Tier, const MASKED: bool> {
    reducer: P,
    /// Those of `I`, and then bools.
    inputs: [DType; MAX_REDUCED_INPUTS + 1],
    elements: PhantomData<fn(I)>,
}

/// Consecutive elements of each input.
struct Run<I: Elements> {
    elements: I::Cursors,
    mask: *const bool,
}

impl<I: Elements> Run<I> {
    #[inline(always)]
    fn new(start: impl Fn(usize) -> *const u8, has_mask: bool) -> Self {
        let mask = if has_mask { start(I::DTYPES.len()).cast() } else { std::ptr::null() };
        Self { elements: I::cursors(|input| Cursor::contiguous(start(input).cast_mut())), mask }
    }

    #[inline(always)]
    fn skip(&self, count: usize) -> Self {
        Self { elements: I::skip(self.elements, count), mask: self.mask.wrapping_add(count) }
    }
}

impl<I, R, P, const TIER: Tier, const MASKED: bool> Ways<I, P, TIER, MASKED>
where
    I: Elements,
    R: Reducer<I>,
    P: Deref<Target = R>,
{
    pub const fn new(reducer: P) -> Self {
        const {
            assert!(I::DTYPES.len() <= MAX_REDUCED_INPUTS, "a reducer takes at most 4 arrays");
            assert!(R::Out::DTYPES.len() <= MAX_OUTPUTS, "a reducer has at most 4 outputs");
            let size = size_of::<R::State>();
            assert!(0 < size && size <= MOST_STATE_BYTES, "a reducer's state has 1 to 256 bytes");
            assert!(
                align_of::<R::State>() <= LINE,
                "a reducer's state is aligned to at most 64 bytes"
            );
        }
        let mut inputs = [DType::Bool; _];
        inputs.split_at_mut(I::DTYPES.len()).0.copy_from_slice(I::DTYPES);
        Self { reducer, inputs, elements: PhantomData }
    }

    /// Does `work` on the vector unit, and again with every slow path if it met a rare value. It must
    /// leave what it reads as it was while its results are [provisional](Math::is_provisional).
    #[inline(always)]
    fn hopefully(cpu: Detected, work: impl Fn(&Math)) -> Outcome {
        let is_done = cpu.run(
            #[inline(always)]
            |cpu| {
                let m = Math::vector(TIERS[TIER], cpu);
                cpu.isa() != Isa::Baseline && {
                    work(&m);
                    !m.met_rare()
                }
            },
        );
        if is_done {
            Ok(())
        } else if const { TIER == CORRECTLY_ROUNDED } {
            // Some value of a long run is often in doubt.
            Self::completely_on(cpu, work)
        } else {
            Self::completely(work)
        }
    }

    /// Does `work` with every slow path.
    #[inline(always)]
    fn completely(work: impl Fn(&Math)) -> Outcome {
        let m = Math::complete(TIERS[TIER]);
        work(&m);
        m.failure().map_or(Ok(()), Err)
    }

    /// The same, compiled for `cpu`.
    #[inline(always)]
    fn completely_on(cpu: Detected, work: impl Fn(&Math)) -> Outcome {
        cpu.run(
            #[inline(always)]
            |_| Self::completely(work),
        )
    }

    /// # Safety
    /// The run has an element at `index`.
    #[inline(always)]
    unsafe fn step(reducer: &R, m: &Math, state: R::State, run: &Run<I>, index: usize) -> R::State {
        // SAFETY: the contract above.
        let (x, is_taken) =
            unsafe { (I::read(run.elements, index), !MASKED || *run.mask.add(index)) };
        if is_taken { reducer.step(m, state, x) } else { state }
    }

    /// Steps each of the first `strips` through four runs, or through one if `N` is 1.
    ///
    /// # Safety
    /// These states are set, and the runs have an element for each.
    #[inline(always)]
    unsafe fn step_strips<const N: usize, const COLUMNS: usize>(
        reducer: &R,
        m: &Math,
        states: &mut Planes<R::State, COLUMNS>,
        strips: usize,
        runs: [Run<I>; N],
    ) {
        for first in (0..strips).map(|strip| strip * STRIP) {
            block_boundary();
            // LLVM sees that a strip of its own overlaps no elements.
            let mut strip = Planes::<_, STRIP>::new();
            // SAFETY: the contract above.
            unsafe {
                for lane in 0..STRIP {
                    let mut state = states.get(first + lane);
                    macro_rules! steps {
                        ($($run:literal)+) => {$(if const { $run < N } {
                            state = Self::step(reducer, m, state, &runs[$run], first + lane);
                        })+};
                    }
                    steps!(0 1 2 3);
                    strip.set(lane, state);
                }
                states.set_all(first, &strip);
            }
        }
    }

    /// The states after each has taken its element of some rows. `first` says where a row starts.
    ///
    /// # Safety
    /// The states are set, and the run has those elements.
    #[inline(always)]
    unsafe fn step_rows<const N: usize>(
        reducer: &R,
        m: &Math,
        mut ways: Planes<R::State, N>,
        run: &Run<I>,
        rows: usize,
        first: impl Fn(usize) -> usize,
    ) -> Planes<R::State, N> {
        for row in 0..rows {
            block_boundary();
            let row = run.skip(first(row));
            for way in 0..N {
                // SAFETY: the contract above.
                unsafe { ways.set(way, Self::step(reducer, m, ways.get(way), &row, way)) };
            }
        }
        ways
    }

    /// Combines each state of the first half with its like in the second.
    ///
    /// # Safety
    /// The states are set.
    #[inline(always)]
    unsafe fn halve<const N: usize, const HALF: usize>(
        reducer: &R,
        m: &Math,
        ways: Planes<R::State, N>,
    ) -> Planes<R::State, HALF> {
        const { assert!(N == 2 * HALF) };
        let mut half = Planes::new();
        for way in 0..HALF {
            // SAFETY: the contract above.
            unsafe { half.set(way, reducer.combine(m, ways.get(way), ways.get(way + HALF))) };
        }
        half
    }

    /// The state after `len` elements.
    ///
    /// # Safety
    /// The run has them.
    #[inline(always)]
    unsafe fn fold(reducer: &R, m: &Math, run: &Run<I>, len: usize) -> R::State {
        let (identity, rows) = (reducer.identity(), if len < LONG_RUN { 0 } else { len / WAYS });
        let quarter =
            if len * I::DTYPES[0].size() >= BYTES_WORTH_QUARTERING { rows / 4 } else { 0 };
        let by_quarters =
            |turn| WAYS * if turn < 4 * quarter { turn % 4 * quarter + turn / 4 } else { turn };
        // SAFETY: each state is set before it is read, and the rows lie within the run.
        unsafe {
            let strip: Planes<_, STRIP> = if rows > 0 {
                // LLVM sees that planes overlap no elements only if they have few uses, so these are
                // copied in and out whole.
                let fresh = black_box(Planes::<_, WAYS>::all(identity));
                let ways = black_box(Self::step_rows(reducer, m, fresh, run, rows, by_quarters));
                Self::halve(reducer, m, Self::halve::<WAYS, 32>(reducer, m, ways))
            } else {
                Planes::all(identity)
            };
            let (rest, strips) = (run.skip(rows * WAYS), (len - rows * WAYS) / STRIP);
            let strip = Self::step_rows(reducer, m, strip, &rest, strips, |row| row * STRIP);
            let four = Self::halve::<8, 4>(reducer, m, Self::halve(reducer, m, strip));
            let mut total = Self::halve::<2, 1>(reducer, m, Self::halve(reducer, m, four)).get(0);
            for index in len - len % STRIP..len {
                block_boundary();
                total = Self::step(reducer, m, total, run, index);
            }
            total
        }
    }

    /// Takes `COLUMNS` at a time down all the rows.
    ///
    /// # Safety
    /// As for [`Erased::down_columns`].
    #[inline(always)]
    unsafe fn fold_columns<const COLUMNS: usize>(
        reducer: &R,
        cpu: Detected,
        states: *mut R::State,
        starts: &[RowStarts],
        [rows, len]: [usize; 2],
        is_first: bool,
    ) -> Outcome {
        (0..len).step_by(COLUMNS).try_for_each(|first| {
            let (states, count) = (states.wrapping_add(first), COLUMNS.min(len - first));
            let run = |row: usize| Run::new(|input| starts[input][row], MASKED).skip(first);
            Self::hopefully(
                cpu,
                #[inline(always)]
                |m| {
                    let (mut planes, strips) = (Planes::<_, COLUMNS>::new(), count / STRIP);
                    // SAFETY: the contract gives these columns their elements and states.
                    unsafe {
                        for column in 0..count {
                            planes.set(
                                column,
                                if is_first { reducer.identity() } else { *states.add(column) },
                            );
                        }
                        for row in (0..rows / 4).map(|four| 4 * four) {
                            let four = [run(row), run(row + 1), run(row + 2), run(row + 3)];
                            Self::step_strips(reducer, m, &mut planes, strips, four);
                        }
                        for row in rows - rows % 4..rows {
                            Self::step_strips(reducer, m, &mut planes, strips, [run(row)]);
                        }
                        for row in 0..if count.is_multiple_of(STRIP) { 0 } else { rows } {
                            let run = run(row);
                            for column in count - count % STRIP..count {
                                block_boundary();
                                planes.set(
                                    column,
                                    Self::step(reducer, m, planes.get(column), &run, column),
                                );
                            }
                        }
                        for column in 0..if m.is_provisional() { 0 } else { count } {
                            states.add(column).write(planes.get(column));
                        }
                    }
                },
            )
        })
    }
}

// A state can have padding, so each method that writes states ends by making their bytes initialised.
impl<I, R, P, const TIER: Tier, const MASKED: bool> Erased for Ways<I, P, TIER, MASKED>
where
    I: Elements,
    R: Reducer<I>,
    P: Deref<Target = R> + Send + Sync,
{
    fn inputs(&self) -> &[DType] {
        &self.inputs[..I::DTYPES.len() + usize::from(MASKED)]
    }

    fn outputs(&self) -> &'static [DType] {
        R::Out::DTYPES
    }

    fn state_size(&self) -> usize {
        size_of::<R::State>()
    }

    fn takes_whole_leaves(&self) -> bool {
        true
    }

    fn of_nothing(&self) -> Option<Result<SmallVec<[Constant; 2]>, &'static str>> {
        let (mut bytes, state) = ([[0_u8; 16]; MAX_OUTPUTS], self.reducer.identity());
        let places = bytes.each_mut().map(|place| place.as_mut_ptr());
        // SAFETY: there is one state, and room for the largest results.
        let outcome =
            unsafe { self.finish(Detected::BASELINE, (&raw const state).cast(), 1, &places) };
        let constant = |(&dtype, bytes): (&DType, [u8; 16])| {
            Constant::from_bytes(dtype, &bytes[..dtype.size()])
        };
        Some(outcome.map(|()| R::Out::DTYPES.iter().zip(bytes).map(constant).collect()))
    }

    unsafe fn along_rows(
        &self,
        cpu: Detected,
        states: *mut u8,
        rows: usize,
        elements: &[*const u8],
        len: usize,
        _: usize,
    ) -> Outcome {
        let (_frozen, reducer) = (Frozen(states), &*self.reducer);
        let (states, all) = (states.cast::<R::State>(), Run::new(|input| elements[input], MASKED));
        Self::hopefully(
            cpu,
            #[inline(always)]
            |m| {
                for row in 0..rows {
                    block_boundary();
                    // SAFETY: the contract gives each row its elements and a state.
                    unsafe {
                        states.add(row).write(Self::fold(reducer, m, &all.skip(row * len), len))
                    };
                }
            },
        )
    }

    unsafe fn down_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        len: usize,
        starts: &[RowStarts],
        rows: usize,
        _: usize,
        is_first: bool,
    ) -> Outcome {
        let (_frozen, reducer) = (Frozen(states), &*self.reducer);
        let (states, shape) = (states.cast(), [rows, len]);
        // SAFETY: the contract. Memory delivers long pieces of rows fastest, if their states fit the cache.
        unsafe {
            if const { size_of::<R::State>() <= 24 } {
                Self::fold_columns::<1024>(reducer, cpu, states, starts, shape, is_first)
            } else {
                Self::fold_columns::<128>(reducer, cpu, states, starts, shape, is_first)
            }
        }
    }

    unsafe fn merge(
        &self,
        cpu: Detected,
        earlier: *mut u8,
        later: *const u8,
        len: usize,
    ) -> Outcome {
        let (_frozen, reducer) = (Frozen(earlier), &*self.reducer);
        let (earlier, later) = (earlier.cast::<R::State>(), later.cast::<R::State>());
        Self::completely_on(
            cpu,
            #[inline(always)]
            |m| {
                for index in 0..len {
                    // SAFETY: the contract gives both `len` states.
                    unsafe {
                        *earlier.add(index) =
                            reducer.combine(m, *earlier.add(index), *later.add(index))
                    };
                }
            },
        )
    }

    unsafe fn finish(
        &self,
        cpu: Detected,
        states: *const u8,
        len: usize,
        outputs: &Outputs,
    ) -> Outcome {
        let (states, outputs, reducer) =
            (states.cast::<R::State>(), cursors::<R::Out>(outputs), &*self.reducer);
        Self::completely_on(
            cpu,
            #[inline(always)]
            |m| {
                for index in 0..len {
                    // SAFETY: the contract gives `len` states, and room for as many results.
                    unsafe { reducer.finish(m, *states.add(index)).write(outputs, index) };
                }
            },
        )
    }

    unsafe fn scan_rows(
        &self,
        cpu: Detected,
        carry: *mut u8,
        elements: &[*const u8],
        rows: usize,
        len: usize,
        is_first: bool,
        outputs: &Outputs,
    ) -> Outcome {
        let (_frozen, reducer, outputs) =
            (Frozen(carry), &*self.reducer, cursors::<R::Out>(outputs));
        let (carry, run) = (carry.cast::<R::State>(), Run::new(|input| elements[input], MASKED));
        Self::completely_on(
            cpu,
            #[inline(always)]
            |m| {
                for row in 0..rows {
                    // SAFETY: the contract gives the state, the elements, and room for a result of each.
                    unsafe {
                        let mut state =
                            if is_first || row > 0 { reducer.identity() } else { *carry };
                        for index in row * len..(row + 1) * len {
                            state = Self::step(reducer, m, state, &run, index);
                            reducer.finish(m, state).write(outputs, index);
                        }
                        carry.write(state);
                    }
                }
            },
        )
    }

    unsafe fn scan_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        elements: &[*const u8],
        [rows, len]: [usize; 2],
        is_first: bool,
        outputs: &Outputs,
    ) -> Outcome {
        let (_frozen, reducer, outputs) =
            (Frozen(states), &*self.reducer, cursors::<R::Out>(outputs));
        let (states, run) = (states.cast::<R::State>(), Run::new(|input| elements[input], MASKED));
        Self::completely_on(
            cpu,
            #[inline(always)]
            |m| {
                // SAFETY: the contract gives the states, the elements, and room for a result of each.
                unsafe {
                    for column in 0..if is_first { len } else { 0 } {
                        states.add(column).write(reducer.identity());
                    }
                    for row in 0..rows {
                        for column in 0..len {
                            let index = row * len + column;
                            let state = Self::step(reducer, m, *states.add(column), &run, index);
                            states.add(column).write(state);
                            reducer.finish(m, state).write(outputs, index);
                        }
                    }
                }
            },
        )
    }
}

/// Makes the bytes of states initialised when it is dropped, as it is in a panic too.
struct Frozen(*mut u8);

impl Drop for Frozen {
    #[inline(always)]
    fn drop(&mut self) {
        freeze(self.0);
    }
}

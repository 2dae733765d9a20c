//! Reducers with their types erased.

use std::slice::{from_raw_parts, from_raw_parts_mut};

use bytemuck::Zeroable;

use super::{Access, Cursor};
use crate::element::{DType, Element};
use crate::functor::{Elements, MAX_OUTPUTS};
use crate::isa::memory::LINE;
use crate::isa::{Detected, block_boundary};
use crate::reduce::{LEAF_ROWS, Reduce};

/// Where each of a reducer's outputs goes.
pub type Outputs = [*mut u8; MAX_OUTPUTS];

/// A reduction on one type.
///
/// # Safety
/// In every unsafe method:
/// - `states` has the stated number of initialised states, a multiple of
///   [`state_size`](Self::state_size) bytes after the start of a cache line;
/// - elements are valid, aligned and of the [`input`](Self::input) type;
/// - `outputs` has a place for each of the [`outputs`](Self::outputs), with room for its results;
/// - no count is zero, and nothing that is written overlaps anything else.
#[derive(Clone, Copy)]
pub struct Reducer {
    name: &'static str,
    typed: &'static dyn Erased,
}

impl Reducer {
    /// Compiles `R` for elements `T`.
    ///
    /// A state that some bytes are no value of is refused:
    ///
    /// ```compile_fail,E0277
    /// # use ufunctor_kernels::reduce::Reduce;
    /// struct Last;
    ///
    /// impl Reduce<u8> for Last {
    ///     type State = &'static u8;
    ///     type Out = u8;
    ///     fn lift(_: u8, _: usize) -> Self::State { &1 }
    ///     fn merge(_: Self::State, later: Self::State) -> Self::State { later }
    ///     fn finish(state: Self::State) -> u8 { *state }
    /// }
    /// ```
    pub const fn of<T: Element, R: Reduce<T>>(name: &'static str) -> Self {
        const { assert!(size_of::<R::State>() > 0 && align_of::<R::State>() <= LINE) };
        const { assert!(R::Out::DTYPES.len() <= MAX_OUTPUTS, "a reducer has at most 4 outputs") };
        Self { name, typed: &Typed::<T, R>(std::marker::PhantomData) }
    }

    /// The name, which tells it from every other reducer of its input type.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl std::ops::Deref for Reducer {
    type Target = dyn Erased;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.typed
    }
}

/// The methods of a [`Reducer`].
pub trait Erased: Send + Sync {
    /// The type of the elements.
    fn input(&self) -> DType;

    /// The types of the results.
    fn outputs(&self) -> &'static [DType];

    /// The bytes of a state.
    fn state_size(&self) -> usize;

    /// See [`Reduce::TAKES_WHOLE_LEAVES`].
    fn takes_whole_leaves(&self) -> bool;

    /// Sets each of `rows` states from a run of `len` elements, whose positions start at `first`.
    ///
    /// # Safety
    /// See [`Reducer`].
    unsafe fn along_rows(
        &self,
        cpu: Detected,
        states: *mut u8,
        rows: usize,
        elements: *const u8,
        len: usize,
        first: usize,
    );

    /// Adds up to [`LEAF_ROWS`] rows of `len` elements to as many states, which start afresh if
    /// `is_first`. The rows' positions start at `first`.
    ///
    /// # Safety
    /// See [`Reducer`].
    unsafe fn down_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        len: usize,
        rows: &[*const u8],
        first: usize,
        is_first: bool,
    );

    /// Merges each of `len` `later` states into the `earlier` one.
    ///
    /// # Safety
    /// See [`Reducer`]. Both are states.
    unsafe fn merge(&self, earlier: *mut u8, later: *const u8, len: usize);

    /// Writes the results of `len` states.
    ///
    /// # Safety
    /// See [`Reducer`].
    unsafe fn finish(&self, states: *const u8, len: usize, outputs: &Outputs);

    /// Writes the running result at each element of `rows` runs of `len`, and leaves the last state
    /// in `carry`. Unless `is_first`, the first run continues from there.
    ///
    /// # Safety
    /// See [`Reducer`]. `carry` is one state.
    unsafe fn scan_rows(
        &self,
        carry: *mut u8,
        elements: *const u8,
        rows: usize,
        len: usize,
        is_first: bool,
        outputs: &Outputs,
    );

    /// Adds `shape[0]` consecutive rows of `shape[1]` elements to as many states, which start afresh
    /// if `is_first`, and writes the running result at each element.
    ///
    /// # Safety
    /// See [`Reducer`].
    unsafe fn scan_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        elements: *const u8,
        shape: [usize; 2],
        is_first: bool,
        outputs: &Outputs,
    );
}

struct Typed<T, R>(std::marker::PhantomData<fn(T, R)>);

#[inline(always)]
fn cursors<Out: Access>(outputs: &Outputs) -> Out::Cursors {
    Out::cursors(|output| Cursor::contiguous(outputs[output]))
}

impl<T: Element, R: Reduce<T>> Erased for Typed<T, R> {
    fn input(&self) -> DType {
        T::DTYPE
    }

    fn outputs(&self) -> &'static [DType] {
        R::Out::DTYPES
    }

    fn state_size(&self) -> usize {
        size_of::<R::State>()
    }

    fn takes_whole_leaves(&self) -> bool {
        R::TAKES_WHOLE_LEAVES
    }

    unsafe fn along_rows(
        &self,
        cpu: Detected,
        states: *mut u8,
        rows: usize,
        elements: *const u8,
        len: usize,
        first: usize,
    ) {
        // SAFETY: the contract gives both their types and counts, and any bytes are a state.
        let (states, elements): (&mut [R::State], &[T]) = unsafe {
            (from_raw_parts_mut(states.cast(), rows), from_raw_parts(elements.cast(), rows * len))
        };
        cpu.run(
            #[inline(always)]
            |_| {
                for (row, state) in states.iter_mut().enumerate() {
                    block_boundary();
                    *state = R::fold(&elements[row * len..][..len], first);
                }
            },
        );
    }

    unsafe fn down_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        len: usize,
        pointers: &[*const u8],
        first: usize,
        is_first: bool,
    ) {
        let mut rows = [std::mem::MaybeUninit::<&[T]>::uninit(); LEAF_ROWS];
        let rows = &mut rows[..pointers.len()];
        for (row, pointer) in rows.iter_mut().zip(pointers) {
            // SAFETY: the contract gives each row `len` elements.
            row.write(unsafe { from_raw_parts(pointer.cast(), len) });
        }
        // SAFETY: every row has just been set. The contract gives `len` states.
        let (rows, states) =
            unsafe { (rows.assume_init_ref(), from_raw_parts_mut(states.cast(), len)) };
        cpu.run(
            #[inline(always)]
            |_| R::fold_columns(states, rows, first, is_first),
        );
    }

    unsafe fn merge(&self, earlier: *mut u8, later: *const u8, len: usize) {
        // SAFETY: the contract gives both `len` states.
        let (earlier, later): (&mut [R::State], _) =
            unsafe { (from_raw_parts_mut(earlier.cast(), len), from_raw_parts(later.cast(), len)) };
        earlier.iter_mut().zip(later).for_each(|(state, &later)| *state = R::merge(*state, later));
    }

    unsafe fn finish(&self, states: *const u8, len: usize, outputs: &Outputs) {
        let outputs = cursors::<R::Out>(outputs);
        // SAFETY: the contract gives `len` states, and room for as many results.
        unsafe {
            for (index, &state) in from_raw_parts(states.cast(), len).iter().enumerate() {
                let state =
                    if R::STARTS_FROM_ZERO { R::merge(Zeroable::zeroed(), state) } else { state };
                R::finish(state).write(outputs, index);
            }
        }
    }

    unsafe fn scan_rows(
        &self,
        carry: *mut u8,
        elements: *const u8,
        rows: usize,
        len: usize,
        is_first: bool,
        outputs: &Outputs,
    ) {
        let mut outputs = cursors::<R::Out>(outputs);
        // SAFETY: the contract gives the state, the elements, and room for a result of each.
        unsafe {
            let carry = &mut *carry.cast::<R::State>();
            for row in 0..rows {
                let run: &[T] = from_raw_parts(elements.cast::<T>().add(row * len), len);
                let first = R::lift(run[0], 0);
                let mut state = if is_first || row > 0 { first } else { R::merge(*carry, first) };
                R::finish(state).write(outputs, 0);
                for (index, &x) in run.iter().enumerate().skip(1) {
                    state = R::merge(state, R::lift(x, 0));
                    R::finish(state).write(outputs, index);
                }
                (*carry, outputs) = (state, R::Out::skip(outputs, len));
            }
        }
    }

    unsafe fn scan_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        elements: *const u8,
        [rows, len]: [usize; 2],
        is_first: bool,
        outputs: &Outputs,
    ) {
        let mut outputs = cursors::<R::Out>(outputs);
        // SAFETY: the contract gives both their types and counts.
        let (states, elements): (&mut [R::State], &[T]) = unsafe {
            (from_raw_parts_mut(states.cast(), len), from_raw_parts(elements.cast(), rows * len))
        };
        cpu.run(
            #[inline(always)]
            |_| {
                // SAFETY: the contract gives room for a result of each element.
                unsafe {
                    match len {
                        _ if !R::IS_COMMON || rows < 4 => {}
                        2 => return scan_strips::<T, R, 2>(states, elements, is_first, outputs),
                        3 => return scan_strips::<T, R, 3>(states, elements, is_first, outputs),
                        4..8 => return scan_strips::<T, R, 4>(states, elements, is_first, outputs),
                        8..256 => {
                            return scan_strips::<T, R, 8>(states, elements, is_first, outputs);
                        }
                        _ => {}
                    }
                }
                for (row, run) in elements.chunks_exact(len).enumerate() {
                    let is_fresh = is_first && row == 0;
                    for (index, (state, &x)) in states.iter_mut().zip(run).enumerate() {
                        let one = R::lift(x, 0);
                        *state = if is_fresh { one } else { R::merge(*state, one) };
                        // SAFETY: the contract gives room for a result of each element.
                        unsafe { R::finish(*state).write(outputs, index) };
                    }
                    outputs = R::Out::skip(outputs, len);
                }
            },
        );
    }
}

/// Scans down `N` columns at a time, with their states in registers. There are at least `N`, and the
/// last strip overlaps the one before it, so that no width leaves a scalar tail.
///
/// # Safety
/// `outputs` has room for a result of each element.
#[inline(always)]
unsafe fn scan_strips<T: Element, R: Reduce<T>, const N: usize>(
    states: &mut [R::State],
    elements: &[T],
    is_first: bool,
    outputs: <R::Out as Access>::Cursors,
) {
    let len = states.len();
    let last: [R::State; N] = *states.last_chunk().expect("there is a strip");
    for done in (0..len).step_by(N) {
        let column = done.min(len - N);
        let mut strip = *states[column..].first_chunk().filter(|_| column == done).unwrap_or(&last);
        let mut position = column;
        while position < elements.len() {
            block_boundary();
            let run: [T; N] = *elements[position..].first_chunk().expect("rows are whole");
            let is_fresh = is_first && position < len;
            for lane in 0..N {
                let one = R::lift(run[lane], 0);
                strip[lane] = if is_fresh { one } else { R::merge(strip[lane], one) };
                // SAFETY: this element exists, so its result has a place.
                unsafe { R::finish(strip[lane]).write(outputs, position + lane) };
            }
            position += len;
        }
        states[column..][..N].copy_from_slice(&strip);
    }
}

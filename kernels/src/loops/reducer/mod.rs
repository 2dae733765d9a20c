//! Reducers with their types erased.

mod leaves;
mod planes;
mod ways;

use std::sync::Arc;

use smallvec::SmallVec;

use self::leaves::Leaves;
use self::ways::Ways;
use super::kernel::Outcome;
use super::{Access, Cursor};
use crate::element::{Constant, DType, Element};
use crate::functor::{Elements, MAX_OUTPUTS};
use crate::isa::Detected;
use crate::isa::memory::LINE;
use crate::leaf::{LEAF_ROWS, LeafReducer};
use crate::math::{CORRECTLY_ROUNDED, Precision, RELAXED, STRICT, Tier};
use crate::reducer::Reducer;

/// The start of each of some rows.
pub type RowStarts = [*const u8; LEAF_ROWS];

/// Where each of a reducer's outputs goes.
pub type Outputs = [*mut u8; MAX_OUTPUTS];

/// A reduction on one list of types.
///
/// # Safety
/// In every unsafe method:
/// - `states` has room for the stated number of states, in initialised bytes, a multiple of
///   [`state_size`](Erased::state_size) bytes after the start of a cache line;
/// - a state that is read has been written by this reducer;
/// - there are elements for each of the [`inputs`](Erased::inputs): valid, aligned and of its type;
/// - `outputs` has a place for each of the [`outputs`](Erased::outputs), with room for its results;
/// - no count is zero, and nothing that is written overlaps anything else.
#[derive(Clone)]
pub struct ReducerKernel {
    name: &'static str,
    code: Code,
}

#[derive(Clone)]
enum Code {
    Builtin(&'static dyn Erased),
    User(Arc<dyn Erased>),
}

impl ReducerKernel {
    /// Compiles `R` for elements `T`.
    ///
    /// A state that some bytes are no value of is refused:
    ///
    /// ```compile_fail,E0277
    /// # use ufunctor_kernels::leaf::LeafReducer;
    /// struct Last;
    ///
    /// impl LeafReducer<u8> for Last {
    ///     type State = &'static u8;
    ///     type Out = u8;
    ///     fn lift(_: u8, _: usize) -> Self::State { &1 }
    ///     fn merge(_: Self::State, later: Self::State) -> Self::State { later }
    ///     fn finish(state: Self::State) -> u8 { *state }
    /// }
    /// ```
    pub const fn of<T: Element, R: LeafReducer<T>>(name: &'static str) -> Self {
        const { assert!(size_of::<R::State>() > 0 && align_of::<R::State>() <= LINE) };
        const { assert!(R::Out::DTYPES.len() <= MAX_OUTPUTS, "a reducer has at most 4 outputs") };
        Self { name, code: Code::Builtin(&Leaves::<T, R>(std::marker::PhantomData)) }
    }

    /// Compiles a built-in [`Reducer`], which has no parameters, for the strict tier.
    pub const fn builtin<I: Elements, R: Reducer<I> + Unit>(name: &'static str) -> Self {
        Self { name, code: Code::Builtin(const { &Ways::<I, &R, STRICT, false>::new(R::VALUE) }) }
    }

    /// Compiles a user's [`Reducer`]. With a mask, that is one more input, after the others.
    pub fn shared<I: Elements, R: Reducer<I> + 'static>(
        name: &'static str,
        reducer: Arc<R>,
        precision: Precision,
        has_mask: bool,
    ) -> Self {
        fn in_tier<I: Elements, R: Reducer<I> + 'static, const TIER: Tier>(
            reducer: Arc<R>,
            has_mask: bool,
        ) -> Arc<dyn Erased> {
            match has_mask {
                false => Arc::new(Ways::<I, _, TIER, false>::new(reducer)),
                true => Arc::new(Ways::<I, _, TIER, true>::new(reducer)),
            }
        }
        let code = match precision {
            Precision::Strict => in_tier::<I, R, STRICT>(reducer, has_mask),
            Precision::Relaxed => in_tier::<I, R, RELAXED>(reducer, has_mask),
            Precision::CorrectlyRounded => in_tier::<I, R, CORRECTLY_ROUNDED>(reducer, has_mask),
        };
        Self { name, code: Code::User(code) }
    }

    /// The name. It tells a built-in reducer from every other of its input types.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// For a user's reducer, a number that no other has while this one lives.
    pub fn user_identity(&self) -> Option<usize> {
        if let Code::User(code) = &self.code { Some(Arc::as_ptr(code).addr()) } else { None }
    }

    /// The bytes of the largest element that it takes.
    pub fn widest_input(&self) -> usize {
        self.inputs().iter().map(|dtype| dtype.size()).fold(1, usize::max)
    }
}

/// A type with one value.
pub trait Unit: 'static {
    /// That value.
    const VALUE: &Self;
}

impl std::ops::Deref for ReducerKernel {
    type Target = dyn Erased;

    #[inline]
    fn deref(&self) -> &Self::Target {
        match &self.code {
            Code::Builtin(code) => *code,
            Code::User(code) => &**code,
        }
    }
}

/// The methods of a [`ReducerKernel`].
#[allow(clippy::too_many_arguments)]
pub trait Erased: Send + Sync {
    /// The types of the elements.
    fn inputs(&self) -> &[DType];

    /// The types of the results.
    fn outputs(&self) -> &'static [DType];

    /// The bytes of a state.
    fn state_size(&self) -> usize;

    /// See [`LeafReducer::TAKES_WHOLE_LEAVES`].
    fn takes_whole_leaves(&self) -> bool;

    /// The results of no elements, if the reducer says what they are.
    fn of_nothing(&self) -> Option<Result<SmallVec<[Constant; 2]>, &'static str>>;

    /// Sets each of `rows` states from a run of `len` elements, whose positions start at `first`.
    ///
    /// # Safety
    /// See [`ReducerKernel`].
    unsafe fn along_rows(
        &self,
        cpu: Detected,
        states: *mut u8,
        rows: usize,
        elements: &[*const u8],
        len: usize,
        first: usize,
    ) -> Outcome;

    /// Adds `rows`, at most [`LEAF_ROWS`], of `len` elements to as many states, which start afresh if
    /// `is_first`. The rows' positions start at `first`.
    ///
    /// # Safety
    /// See [`ReducerKernel`].
    unsafe fn down_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        len: usize,
        starts: &[RowStarts],
        rows: usize,
        first: usize,
        is_first: bool,
    ) -> Outcome;

    /// Merges each of `len` `later` states into the `earlier` one.
    ///
    /// # Safety
    /// See [`ReducerKernel`]. Both are states.
    unsafe fn merge(
        &self,
        cpu: Detected,
        earlier: *mut u8,
        later: *const u8,
        len: usize,
    ) -> Outcome;

    /// Writes the results of `len` states.
    ///
    /// # Safety
    /// See [`ReducerKernel`].
    unsafe fn finish(
        &self,
        cpu: Detected,
        states: *const u8,
        len: usize,
        outputs: &Outputs,
    ) -> Outcome;

    /// Writes the running result at each element of `rows` runs of `len`, and leaves the last state
    /// in `carry`. Unless `is_first`, the first run continues from there.
    ///
    /// # Safety
    /// See [`ReducerKernel`]. `carry` is one state.
    unsafe fn scan_rows(
        &self,
        cpu: Detected,
        carry: *mut u8,
        elements: &[*const u8],
        rows: usize,
        len: usize,
        is_first: bool,
        outputs: &Outputs,
    ) -> Outcome;

    /// Adds `shape[0]` consecutive rows of `shape[1]` elements to as many states, which start afresh
    /// if `is_first`, and writes the running result at each element.
    ///
    /// # Safety
    /// See [`ReducerKernel`].
    unsafe fn scan_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        elements: &[*const u8],
        shape: [usize; 2],
        is_first: bool,
        outputs: &Outputs,
    ) -> Outcome;
}

#[inline(always)]
fn cursors<Out: Access>(outputs: &Outputs) -> Out::Cursors {
    Out::cursors(|output| Cursor::contiguous(outputs[output]))
}

//! Reducers with their types erased.

use std::slice::{from_raw_parts, from_raw_parts_mut};

use crate::element::{DType, Element};
use crate::isa::Detected;
use crate::reduce::{self, Reduce};

/// The most rows that [`Reducer::down_columns`] takes at once.
pub const ROWS_AT_ONCE: usize = 4;

/// A reduction on one type.
///
/// In all methods, `states` are accumulators and elements are of the `input` type. Both must be
/// aligned, initialised and of the stated count, which is not zero, and must not overlap.
#[derive(Clone, Copy)]
pub struct Reducer {
    /// The type of the elements.
    pub input: DType,
    /// The type of the result, which each accumulator starts with.
    pub result: DType,
    /// The bytes of an accumulator.
    pub state_size: usize,
    along_rows: unsafe fn(Detected, *mut u8, usize, *const u8, usize, usize),
    down_columns: unsafe fn(Detected, *mut u8, usize, &[*const u8], usize, bool),
    merge: unsafe fn(*mut u8, *const u8, usize),
    settle: unsafe fn(*mut u8, usize),
    scan_rows: unsafe fn(*mut u8, *const u8, usize, usize, Option<*const u8>),
}

impl Reducer {
    /// Compiles `R` for elements `T`.
    pub const fn of<T: Element, R: Reduce<T>>() -> Self {
        Self {
            input: T::DTYPE,
            result: R::RESULT,
            state_size: size_of::<R::Accumulator>(),
            along_rows: |cpu, states, rows, elements, len, first| {
                // SAFETY: the type's contract.
                let (states, elements) = unsafe {
                    (
                        from_raw_parts_mut(states.cast(), rows),
                        from_raw_parts(elements.cast(), rows * len),
                    )
                };
                cpu.run(
                    #[inline(always)]
                    |_| reduce::along_rows::<T, R>(states, elements, len, first),
                );
            },
            down_columns: |cpu, states, len, pointers, first, is_first| {
                let mut rows: [&[T]; ROWS_AT_ONCE] = [&[]; _];
                for (row, pointer) in rows.iter_mut().zip(pointers) {
                    // SAFETY: the type's contract.
                    *row = unsafe { from_raw_parts(pointer.cast(), len) };
                }
                // SAFETY: the type's contract.
                let (states, rows) =
                    (unsafe { from_raw_parts_mut(states.cast(), len) }, &rows[..pointers.len()]);
                cpu.run(
                    #[inline(always)]
                    |_| reduce::down_columns::<T, R>(states, rows, first, is_first),
                );
            },
            merge: |earlier, later, len| {
                // SAFETY: the type's contract.
                let (earlier, later) = unsafe {
                    (
                        from_raw_parts_mut(earlier.cast::<R::Accumulator>(), len),
                        from_raw_parts(later.cast(), len),
                    )
                };
                earlier
                    .iter_mut()
                    .zip(later)
                    .for_each(|(state, &later)| *state = R::merge(*state, later));
            },
            settle: |states, len| {
                // SAFETY: the type's contract.
                let states = unsafe { from_raw_parts_mut(states.cast::<R::Accumulator>(), len) };
                states.iter_mut().for_each(|state| *state = R::settle(*state));
            },
            scan_rows: |states, elements, rows, len, carry| {
                // SAFETY: the type's contract. The carry is read before the states are borrowed.
                unsafe {
                    let carry = carry.map(|carry| carry.cast::<R::Accumulator>().read());
                    let states = from_raw_parts_mut(states.cast(), rows * len);
                    reduce::scan_rows::<T, R>(
                        states,
                        from_raw_parts(elements.cast(), rows * len),
                        len,
                        carry,
                    );
                }
            },
        }
    }

    /// Sets each of `rows` states from a run of `len` elements, whose positions start at `first`.
    ///
    /// # Safety
    /// See the type.
    #[inline]
    pub unsafe fn along_rows(
        &self,
        cpu: Detected,
        states: *mut u8,
        rows: usize,
        elements: *const u8,
        len: usize,
        first: usize,
    ) {
        // SAFETY: the caller's promise.
        unsafe { (self.along_rows)(cpu, states, rows, elements, len, first) }
    }

    /// Adds up to [`ROWS_AT_ONCE`] rows of `len` elements to as many states, which start afresh if
    /// `is_first`. The rows' positions start at `first`.
    ///
    /// # Safety
    /// See the type.
    #[inline]
    pub unsafe fn down_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        len: usize,
        rows: &[*const u8],
        first: usize,
        is_first: bool,
    ) {
        // SAFETY: the caller's promise.
        unsafe { (self.down_columns)(cpu, states, len, rows, first, is_first) }
    }

    /// Merges each of `len` `later` states into the `earlier` one.
    ///
    /// # Safety
    /// See the type.
    #[inline]
    pub unsafe fn merge(&self, earlier: *mut u8, later: *const u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { (self.merge)(earlier, later, len) }
    }

    /// Makes each of `len` complete states start with its result.
    ///
    /// # Safety
    /// See the type.
    #[inline]
    pub unsafe fn settle(&self, states: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { (self.settle)(states, len) }
    }

    /// Writes the running state for each element of `rows` runs of `len`, continuing from `carry`,
    /// which may be one of the states.
    ///
    /// # Safety
    /// See the type.
    #[inline]
    pub unsafe fn scan_rows(
        &self,
        states: *mut u8,
        elements: *const u8,
        rows: usize,
        len: usize,
        carry: Option<*const u8>,
    ) {
        // SAFETY: the caller's promise.
        unsafe { (self.scan_rows)(states, elements, rows, len, carry) }
    }
}

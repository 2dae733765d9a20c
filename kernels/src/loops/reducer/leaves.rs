//! The loops of a [`LeafReducer`].

use std::slice::{from_raw_parts, from_raw_parts_mut};

use bytemuck::Zeroable;
use smallvec::SmallVec;

use super::{Erased, Outputs, RowStarts, cursors};
use crate::element::{Constant, DType, Element};
use crate::functor::Elements;
use crate::isa::{Detected, block_boundary};
use crate::leaf::{LEAF_ROWS, LeafReducer};
use crate::loops::{Access, Outcome};

pub(super) struct Leaves<T, R>(pub std::marker::PhantomData<fn(T, R)>);

impl<T: Element, R: LeafReducer<T>> Erased for Leaves<T, R> {
    fn inputs(&self) -> &[DType] {
        T::DTYPES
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

    fn of_nothing(&self) -> Option<Result<SmallVec<[Constant; 2]>, &'static str>> {
        None
    }

    unsafe fn along_rows(
        &self,
        cpu: Detected,
        states: *mut u8,
        rows: usize,
        elements: &[*const u8],
        len: usize,
        first: usize,
    ) -> Outcome {
        // SAFETY: the contract gives both their types and counts, and any bytes are a state.
        let (states, elements): (&mut [R::State], &[T]) = unsafe {
            (
                from_raw_parts_mut(states.cast(), rows),
                from_raw_parts(elements[0].cast(), rows * len),
            )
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
        Ok(())
    }

    unsafe fn down_columns(
        &self,
        cpu: Detected,
        states: *mut u8,
        len: usize,
        starts: &[RowStarts],
        rows: usize,
        first: usize,
        is_first: bool,
    ) -> Outcome {
        let mut room = [std::mem::MaybeUninit::<&[T]>::uninit(); LEAF_ROWS];
        let rows = &mut room[..rows];
        for (row, pointer) in rows.iter_mut().zip(&starts[0]) {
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
        Ok(())
    }

    unsafe fn merge(&self, _: Detected, earlier: *mut u8, later: *const u8, len: usize) -> Outcome {
        // SAFETY: the contract gives both `len` states.
        let (earlier, later): (&mut [R::State], _) =
            unsafe { (from_raw_parts_mut(earlier.cast(), len), from_raw_parts(later.cast(), len)) };
        earlier.iter_mut().zip(later).for_each(|(state, &later)| *state = R::merge(*state, later));
        Ok(())
    }

    unsafe fn finish(
        &self,
        _: Detected,
        states: *const u8,
        len: usize,
        outputs: &Outputs,
    ) -> Outcome {
        let outputs = cursors::<R::Out>(outputs);
        // SAFETY: the contract gives `len` states, and room for as many results.
        unsafe {
            for (index, &state) in from_raw_parts(states.cast(), len).iter().enumerate() {
                let state =
                    if R::STARTS_FROM_ZERO { R::merge(Zeroable::zeroed(), state) } else { state };
                R::finish(state).write(outputs, index);
            }
        }
        Ok(())
    }

    unsafe fn scan_rows(
        &self,
        _: Detected,
        carry: *mut u8,
        elements: &[*const u8],
        rows: usize,
        len: usize,
        is_first: bool,
        outputs: &Outputs,
    ) -> Outcome {
        let mut outputs = cursors::<R::Out>(outputs);
        // SAFETY: the contract gives the state, the elements, and room for a result of each.
        unsafe {
            let carry = &mut *carry.cast::<R::State>();
            for row in 0..rows {
                let run: &[T] = from_raw_parts(elements[0].cast::<T>().add(row * len), len);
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
        Ok(())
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
        let mut outputs = cursors::<R::Out>(outputs);
        // SAFETY: the contract gives both their types and counts.
        let (states, elements): (&mut [R::State], &[T]) = unsafe {
            (from_raw_parts_mut(states.cast(), len), from_raw_parts(elements[0].cast(), rows * len))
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
        Ok(())
    }
}

/// Scans down `N` columns at a time, with their states in registers. There are at least `N`, and the
/// last strip overlaps the one before it, so that no width leaves a scalar tail.
///
/// # Safety
/// `outputs` has room for a result of each element.
#[inline(always)]
unsafe fn scan_strips<T: Element, R: LeafReducer<T>, const N: usize>(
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

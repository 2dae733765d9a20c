//! The code of each action, for each instruction set.
//!
//! Rust's own calling convention would pass the vectors through memory, so a stage has C's. A build
//! that does not turn the calls into jumps goes only as deep as there are instructions.

use super::Accumulate;
use super::instruction::{ACTIONS, Action, Instruction, with_actions};
use crate::isa::LANES;
use crate::loops::Cursor;

/// Defines a module whose `run` has the contract of `Accumulator::run`. It fills `$wide` vectors, or
/// `$narrow` at the end of a run of 4-byte elements.
macro_rules! define {
    ($name:ident, $features:literal, $abi:literal, $Vector:ty, $wide:literal, $narrow:literal) => {
        #[allow(improper_ctypes_definitions, clippy::too_many_arguments)]
        pub(super) mod $name {
            use super::*;

            type V = $Vector;
            type Stage = unsafe extern $abi fn(*const Instruction, *const Cursor, usize, *const (), V, V, V, V, V, V, V, V);

            #[inline(never)]
            #[target_feature(enable = $features)]
            pub unsafe fn run<T: Accumulate>(first: *const Instruction, cursors: *const Cursor, len: usize) {
                const { assert!(LANES * size_of::<T>() % ($narrow * size_of::<V>()) == 0) };
                let (bytes, mut done) = (len * size_of::<T>(), 0);
                // SAFETY: the contract above, each call is for bytes that exist, and zeros are a vector.
                unsafe {
                    let v = std::mem::zeroed();
                    let start = |stages: &[[Stage; 4]], offset| {
                        let stages = stages.as_ptr().cast::<Stage>();
                        let stage = *stages.add((*first).code.into());
                        stage(first, cursors, offset, stages.cast(), v, v, v, v, v, v, v, v)
                    };
                    while done + $wide * size_of::<V>() <= bytes {
                        start(Stages::<T, $wide>::BY_CODE, done);
                        done += $wide * size_of::<V>();
                    }
                    if const { LANES * size_of::<T>() < $wide * size_of::<V>() } && done < bytes {
                        start(Stages::<T, $narrow>::BY_CODE, done);
                    }
                }
            }

            struct Stages<T, const COUNT: usize>(T);

            impl<T: Accumulate, const COUNT: usize> Stages<T, COUNT> {
                const BY_CODE: &[[Stage; 4]] = with_actions!(stages_by_code);
            }

            /// Does one action on `COUNT` vectors, and then the instructions after it.
            ///
            /// # Safety
            /// As for `run`, for the vectors from `offset` bytes on. `instruction` has this action and
            /// these splats, and `stages` is the table that this stage is in.
            #[target_feature(enable = $features)]
            unsafe extern $abi fn stage<T: Accumulate, const COUNT: usize, const INDEX: usize, const SPLATS: u8>(
                instruction: *const Instruction, cursors: *const Cursor, offset: usize, stages: *const (),
                v0: V, v1: V, v2: V, v3: V, v4: V, v5: V, v6: V, v7: V,
            ) {
                // SAFETY: the contract above, and only the last instruction has none after it.
                unsafe {
                    let [x, y] = (*instruction).slots;
                    let operands = [(*cursors.add(x as usize)).pointer, (*cursors.add(y as usize)).pointer];
                    macro_rules! act {
                        ($index:literal, $v:ident) => {
                            let at = offset + $index * size_of::<V>();
                            let $v = if const { $index < COUNT } { act::<T, V, INDEX, SPLATS>($v, operands, at) } else { $v };
                        };
                    }
                    act!(0, v0); act!(1, v1); act!(2, v2); act!(3, v3);
                    act!(4, v4); act!(5, v5); act!(6, v6); act!(7, v7);
                    if const { !matches!(ACTIONS[INDEX], Action::Finish) } {
                        let next = instruction.add(1);
                        let stage = *stages.cast::<Stage>().add((*next).code.into());
                        stage(next, cursors, offset, stages, v0, v1, v2, v3, v4, v5, v6, v7)
                    }
                }
            }
        }
    };
}

macro_rules! stages_by_code {
    ($($index:literal $action:expr,)+) => {
        &[$([
            stage::<T, COUNT, $index, 0>,
            stage::<T, COUNT, $index, { 1 & ACTIONS[$index].reads() }>,
            stage::<T, COUNT, $index, { 2 & ACTIONS[$index].reads() }>,
            stage::<T, COUNT, $index, { 3 & ACTIONS[$index].reads() }>,
        ]),+]
    };
}

macro_rules! define_for {
    (Avx2, $name:ident, $features:literal) => {
        define!($name, $features, "sysv64", std::arch::x86_64::__m256, 8, 4);
    };
    (Avx512, $name:ident, $features:literal) => {
        define!($name, $features, "sysv64", std::arch::x86_64::__m512, 4, 2);
    };
    (Neon, $name:ident, $features:literal) => {
        define!($name, $features, "C", std::arch::aarch64::float32x4_t, 8, 8);
    };
}
crate::isa::with_vector_isas!(define_for);

/// The vector `a` after the action with this index. The bits of `SPLATS` mark the operands that are
/// splats.
///
/// # Safety
/// `V` is a vector. Each operand of the action has one at `offset`, or an element if it is a splat.
#[inline(always)]
unsafe fn act<T: Accumulate, V: Copy, const INDEX: usize, const SPLATS: u8>(
    mut a: V,
    operands: [*mut u8; 2],
    offset: usize,
) -> V {
    let (action, reads) = const { (ACTIONS[INDEX], ACTIONS[INDEX].reads()) };
    let lanes = (&raw mut a).cast::<T>();
    // SAFETY: the contract above, a store's operand is writable, and any bits are elements.
    unsafe {
        if const { ACTIONS[INDEX].stores() } {
            operands[0].add(offset).cast::<V>().write_unaligned(a);
        }
        for lane in 0..const { size_of::<V>() / size_of::<T>() } {
            let a = *lanes.add(lane);
            let read = |operand: usize| match (reads >> operand & 1, SPLATS >> operand & 1) {
                (0, _) => a,
                (_, 0) => operands[operand].add(offset).cast::<T>().add(lane).read_unaligned(),
                _ => operands[operand].cast::<T>().read_unaligned(),
            };
            let (x, y) = (read(0), read(1));
            *lanes.add(lane) = match action {
                Action::Store | Action::Finish => a,
                Action::Load => x,
                Action::Switch => y,
                Action::Choose => {
                    if a.is_set() {
                        x
                    } else {
                        y
                    }
                }
                Action::Start(opcode) => T::apply(opcode, x, y),
                Action::Keep(opcode) => T::apply(opcode, a, y),
                Action::One(opcode) => T::apply(opcode, a, x),
                Action::Reversed(opcode) => T::apply(opcode, x, a),
                Action::Two(one, two) => T::apply(two, T::apply(one, a, x), y),
                Action::Nested(outer, inner) => T::apply(outer, a, T::apply(inner, x, y)),
            };
        }
    }
    a
}

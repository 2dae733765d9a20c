//! Loops along a line of positions, for kernels that find their own inputs.
//!
//! The loop is a functor's, over an input that is only counted and never read. LLVM then sees that
//! neighbouring lanes have neighbouring positions.

use super::block::Loops;
use super::kernel::Outcome;
use super::{Access, Cursor, IN_ORDER, Outputs, Target};
use crate::element::DType;
use crate::functor::{Elements, Functor, MAX_OUTPUTS};
use crate::isa::{Isa, LANES};
use crate::math::{CORRECTLY_ROUNDED, Math, Precision, RELAXED, STRICT};

/// The index of an element within its line.
#[derive(Clone, Copy, Default)]
pub(super) struct Position(pub usize);

// SAFETY: its one cursor is a count, and no method touches memory.
unsafe impl Access for Position {
    type Cursors = [Cursor; 1];

    #[inline(always)]
    fn cursors(of_member: impl Fn(usize) -> Cursor) -> Self::Cursors {
        [Cursor::contiguous(of_member(0).pointer)]
    }

    #[inline(always)]
    fn skip([cursor]: Self::Cursors, elements: usize) -> Self::Cursors {
        [cursor.skip(elements)]
    }

    #[inline(always)]
    unsafe fn read([cursor]: Self::Cursors, lane: usize) -> Self {
        Self(cursor.pointer.addr() + lane)
    }

    unsafe fn write(self, _: Self::Cursors, _: usize) {
        unreachable!("a position is no output")
    }

    fn block_cursors(_: *mut u8) -> Self::Cursors {
        unreachable!("positions are taken lane by lane")
    }

    unsafe fn copy_block(_: Self::Cursors, _: Self::Cursors) {
        unreachable!("positions are taken lane by lane")
    }
}

impl Elements for Position {
    type Block = ();
    const DTYPES: &'static [DType] = &[DType::Uint8];

    fn zeroed() {}

    fn get((): &(), lane: usize) -> Self {
        Self(lane)
    }

    fn set(self, (): &mut (), _: usize) {}
}

/// Calls `functor` on each position below `len`, some perhaps twice, and on no other.
///
/// # Safety
/// Each output has room for `len` results, and overlaps nothing that the functor reads.
#[inline(always)]
pub(super) unsafe fn run<F: Functor<Position>, const STAGED: bool>(
    functor: &F,
    target: Target,
    outputs: &Outputs,
    len: usize,
) -> Outcome {
    const { assert!(F::Out::DTYPES.len() <= MAX_OUTPUTS, "a kernel has at most 4 outputs") };
    let by_isa = match target.precision {
        Precision::Strict => const { &<F as Loops<Position, STRICT, STAGED>>::BY_ISA },
        Precision::Relaxed => const { &<F as Loops<Position, RELAXED, STAGED>>::BY_ISA },
        Precision::CorrectlyRounded => {
            const { &<F as Loops<Position, CORRECTLY_ROUNDED, STAGED>>::BY_ISA }
        }
    };
    let part = |isa: Isa, first: usize, len: usize| {
        let mut cursors =
            [Cursor::contiguous(std::ptr::without_provenance_mut(first)); 1 + MAX_OUTPUTS];
        for (output, dtype) in F::Out::DTYPES.iter().enumerate() {
            cursors[1 + output] = Cursor::contiguous(outputs[output]).skip(first * dtype.size());
        }
        let functor = std::ptr::from_ref(functor).cast();
        // SAFETY: the contract above, for a part of the line. `target` proves the instruction set.
        unsafe { by_isa[isa as usize](functor, cursors.as_ptr(), IN_ORDER.as_ptr(), len) }
    };
    if len < LANES {
        return part(Isa::Baseline, 0, len);
    }
    part(target.cpu.isa(), 0, len - len % LANES)?;
    // The last block steps back, since there is nothing to pad it with.
    if len.is_multiple_of(LANES) { Ok(()) } else { part(target.cpu.isa(), len - LANES, LANES) }
}

/// A closure of an index, along the last axis if `IS_LAST`, and otherwise along the one that `step` has.
struct Indexed<'a, F, const N: usize, const IS_LAST: bool> {
    closure: &'a F,
    start: [i32; N],
    step: [i32; N],
}

impl<F, Out: Elements, const N: usize, const IS_LAST: bool> Functor<Position>
    for Indexed<'_, F, N, IS_LAST>
where
    F: Fn(&Math, [i32; N]) -> Out + Sync,
{
    type Out = Out;

    #[inline(always)]
    fn call(&self, m: &Math, Position(position): Position) -> Out {
        let mut index = self.start;
        for (axis, index) in index.iter_mut().enumerate() {
            let step = if IS_LAST { i32::from(axis == N - 1) } else { self.step[axis] };
            *index = index.wrapping_add(step * position as i32);
        }
        (self.closure)(m, index)
    }
}

/// Calls `closure` on `len` indices from `start` on along `axis`, which all fit an `i32`.
///
/// # Safety
/// Each output has room for `len` results, and overlaps nothing that the closure reads.
#[inline]
pub unsafe fn along_indices<Out: Elements, const N: usize>(
    closure: &(impl Fn(&Math, [i32; N]) -> Out + Sync),
    target: Target,
    (start, axis, len): (&[usize], usize, usize),
    outputs: &Outputs,
) -> Outcome {
    let start = std::array::from_fn(|axis| start[axis] as i32);
    let step = std::array::from_fn(|other| i32::from(other == axis));
    // SAFETY: the contract above. Such closures often have loops, which stages would run twice.
    unsafe {
        if const { N == 1 } || axis == N - 1 {
            run::<_, false>(&Indexed::<_, N, true> { closure, start, step }, target, outputs, len)
        } else {
            run::<_, false>(&Indexed::<_, N, false> { closure, start, step }, target, outputs, len)
        }
    }
}

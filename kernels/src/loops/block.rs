//! The three loops that a functor's flags choose between, and their wrapper per instruction set.

use std::mem::MaybeUninit;

use super::kernel::{LoopFn, Outcome};
use super::{Access, Cursor};
use crate::functor::{Elements, Functor};
use crate::isa::{Detected, Isa, LANES, block_boundary, with_vector_isas};
use crate::math::screen::Screen;
use crate::math::stages::Halfway;
use crate::math::{CORRECTLY_ROUNDED, Math, TIERS, Tier};

/// A loop takes its functor by reference, which tells LLVM that the fields are readable and do not
/// change. A field that is read in one arm of an `if` would otherwise keep the loop scalar.
const fn erase<F>(typed: unsafe fn(&F, *const Cursor, *const u32, usize) -> Outcome) -> LoopFn {
    // SAFETY: a reference to a sized type is passed as a pointer is, and `LoopFn`'s contract makes
    // that pointer a valid `&F`.
    unsafe { std::mem::transmute(typed) }
}

macro_rules! declare {
    ($isa:ident, $name:ident, $features:literal) => {
        unsafe fn $name(&self, _: *const Cursor, _: *const u32, _: usize) -> Outcome;
    };
}

macro_rules! define {
    ($isa:ident, $name:ident, $features:literal) => {
        #[target_feature(enable = $features)]
        unsafe fn $name(
            &self,
            cursors: *const Cursor,
            operands: *const u32,
            len: usize,
        ) -> Outcome {
            // SAFETY: `LoopFn`'s contract, which includes that the CPU has these features.
            unsafe {
                let cpu = Detected::assume(Isa::$isa);
                let (inputs, outputs) = find::<I, F>(cursors, operands);
                if const { F::SUPPORTS_VEC } {
                    blocks_by_call_vec::<I, F, TIER, STAGED>(self, cpu, inputs, outputs, len)
                } else if const { F::SUPPORTS_SG_LOADSTORE } {
                    blocks_by_lane::<I, F, TIER, STAGED>(self, cpu, inputs, outputs, len)
                } else {
                    elements::<I, F, TIER>(self, Detected::BASELINE, inputs, outputs, len)
                }
            }
        }
    };
}

/// The compiled loops of a functor. They are methods, because rustc then puts each loop in the
/// codegen unit of its functor's module, so families of functors build in parallel.
///
/// Each method has the contract of [`LoopFn`], and needs a CPU with its instruction set. `STAGED` is for
/// users' functors; see Note [Stages] in `math/stages`.
pub(super) trait Loops<I, const TIER: Tier, const STAGED: bool>: Sized {
    /// The loop for each instruction set, indexed by [`Isa`]. Foreign ones hold the baseline.
    const BY_ISA: [LoopFn; 4] = {
        let mut by_isa = [erase(Self::baseline); 4];
        macro_rules! enter {
            ($isa:ident, $name:ident, $features:literal) => {
                by_isa[Isa::$isa as usize] = erase(Self::$name);
            };
        }
        with_vector_isas!(enter);
        by_isa
    };

    declare!(Baseline, baseline, "");
    with_vector_isas!(declare);
}

impl<I: Elements, F: Functor<I>, const TIER: Tier, const STAGED: bool> Loops<I, TIER, STAGED>
    for F
{
    #[inline(never)]
    unsafe fn baseline(&self, cursors: *const Cursor, operands: *const u32, len: usize) -> Outcome {
        // SAFETY: `LoopFn`'s contract.
        unsafe {
            let (inputs, outputs) = find::<I, F>(cursors, operands);
            elements::<I, F, TIER>(self, Detected::BASELINE, inputs, outputs, len)
        }
    }

    with_vector_isas!(define);
}

type Inputs<I> = <I as Access>::Cursors;
type Outputs<I, F> = <<F as Functor<I>>::Out as Access>::Cursors;
type OutBlock<I, F> = <<F as Functor<I>>::Out as Elements>::Block;

/// Looks up the cursors of the inputs and outputs.
///
/// # Safety
/// `operands` has an index into `cursors` for each input and output.
#[inline(always)]
unsafe fn find<I: Elements, F: Functor<I>>(
    cursors: *const Cursor,
    operands: *const u32,
) -> (Inputs<I>, Outputs<I, F>) {
    // SAFETY: `operands` has an index into `cursors` for each input and output.
    let cursor = |operand: usize| unsafe { *cursors.add(*operands.add(operand) as usize) };
    let output = |output| Cursor::contiguous(cursor(I::DTYPES.len() + output).pointer);
    (I::cursors(cursor), F::Out::cursors(output))
}

/// An element at a time, taking slow paths as they come.
///
/// # Safety
/// The cursors are as [`Kernel::run`](super::Kernel::run) asks, for any `len`.
#[inline(always)]
unsafe fn elements<I: Elements, F: Functor<I>, const TIER: Tier>(
    functor: &F,
    cpu: Detected,
    mut inputs: Inputs<I>,
    mut outputs: Outputs<I, F>,
    len: usize,
) -> Outcome {
    let m = Math::complete_on(TIERS[TIER], cpu);
    for _ in 0..len {
        block_boundary();
        // SAFETY: the cursors cover `len` elements.
        unsafe { functor.call(&m, I::read(inputs, 0)).write(outputs, 0) };
        (inputs, outputs) = (I::skip(inputs, 1), F::Out::skip(outputs, 1));
    }
    m.failure().map_or(Ok(()), Err)
}

/// Computes a block into a local array before storing it, so an output may be an input too.
///
/// # Safety
/// The cursors and `len` are as [`Kernel::run`](super::Kernel::run) asks.
#[inline(always)]
unsafe fn blocks_by_lane<I: Elements, F: Functor<I>, const TIER: Tier, const STAGED: bool>(
    functor: &F,
    cpu: Detected,
    mut inputs: Inputs<I>,
    mut outputs: Outputs<I, F>,
    len: usize,
) -> Outcome {
    // After one block with a special value, others are likely, and their first runs would be wasted.
    let (mut outcome, mut is_hopeful) = (Ok(()), true);
    for _ in 0..len / LANES {
        block_boundary();
        let mut block = MaybeUninit::<OutBlock<I, F>>::uninit();
        let results = F::Out::block_cursors(block.as_mut_ptr().cast());
        // SAFETY: the cursors cover a block, and every lane of `block` is written before the copy.
        unsafe {
            let mut met_rare = None;
            if const { STAGED && TIER != CORRECTLY_ROUNDED } && is_hopeful {
                met_rare = in_stages::<I, F, TIER>(functor, cpu, inputs, results);
                is_hopeful = met_rare.is_some();
            }
            if met_rare.is_none() {
                let m = Math::vector(TIERS[TIER], cpu);
                for lane in 0..LANES {
                    functor.call(&m, I::read(inputs, lane)).write(results, lane);
                }
                met_rare = Some(m.met_rare());
            }
            if const { TIER == CORRECTLY_ROUNDED } && met_rare == Some(true) {
                outcome = outcome.and(mend_block::<I, F>(functor, cpu, inputs, outputs));
            } else if met_rare == Some(true) {
                // A copy, so that `block` never escapes: it then needs no overlap checks.
                let mut mended = block;
                let results = F::Out::block_cursors(mended.as_mut_ptr().cast());
                for lane in 0..LANES {
                    // Only the rare test survives optimisation here, so this is cheap.
                    let m = Math::vector(TIERS[TIER], cpu);
                    functor.call(&m, I::read(inputs, lane));
                    if m.met_rare() {
                        outcome = outcome
                            .and(redo::<I, F, TIER, STAGED>(functor, inputs, results, lane, 1));
                    }
                }
                F::Out::copy_block(results, outputs);
            } else {
                F::Out::copy_block(results, outputs);
            }
        }
        (inputs, outputs) = (I::skip(inputs, LANES), F::Out::skip(outputs, LANES));
    }
    outcome
}

/// Computes a block and says whether a lane was rare, unless the block has a special value.
///
/// # Safety
/// The cursors cover a block, and do not overlap.
#[inline(always)]
unsafe fn in_stages<I: Elements, F: Functor<I>, const TIER: Tier>(
    functor: &F,
    cpu: Detected,
    inputs: Inputs<I>,
    results: Outputs<I, F>,
) -> Option<bool> {
    let (first, second) = (Math::vector(TIERS[TIER], cpu), Math::vector(TIERS[TIER], cpu));
    let (mut singles, mut doubles) = (<(f32, f32)>::zeroed(), <(f64, f64)>::zeroed());
    let (mut all, mut is_staged, blank) = (Screen::PASS, false, F::Out::get(&F::Out::zeroed(), 0));
    for lane in 0..LANES {
        first.begin_first_stage();
        // SAFETY: the contract above.
        let result = functor.call(&first, unsafe { I::read(inputs, lane) });
        let (screen, Halfway { single, double }) = first.first_stage();
        // SAFETY: the contract above. The blank tells LLVM that a staged call's value is not needed.
        unsafe { (if screen.is_some() { blank } else { result }).write(results, lane) };
        single.set(&mut singles, lane);
        double.set(&mut doubles, lane);
        (all, is_staged) = (all & screen.unwrap_or(Screen::PASS), is_staged | screen.is_some());
    }
    if !is_staged {
        return Some(first.met_rare());
    } else if !all.passes() {
        return None;
    }
    for lane in 0..LANES {
        let (single, double) = (Elements::get(&singles, lane), Elements::get(&doubles, lane));
        second.begin_second_stage(Halfway { single, double });
        // SAFETY: the contract above.
        unsafe { functor.call(&second, I::read(inputs, lane)).write(results, lane) };
    }
    Some(second.met_rare())
}

/// # Safety
/// The cursors and `len` are as [`Kernel::run`](super::Kernel::run) asks.
#[inline(always)]
unsafe fn blocks_by_call_vec<I: Elements, F: Functor<I>, const TIER: Tier, const STAGED: bool>(
    functor: &F,
    cpu: Detected,
    mut inputs: Inputs<I>,
    mut outputs: Outputs<I, F>,
    len: usize,
) -> Outcome {
    let mut outcome = Ok(());
    for _ in 0..len / LANES {
        block_boundary();
        let mut block = MaybeUninit::<I::Block>::uninit();
        let m = Math::vector(TIERS[TIER], cpu);
        // SAFETY: the cursors cover a block, and the first copy fills `block`.
        unsafe {
            I::copy_block(inputs, I::block_cursors(block.as_mut_ptr().cast()));
            let mut results = functor.call_vec(&m, block.assume_init_ref());
            if const { TIER == CORRECTLY_ROUNDED } && m.met_rare() {
                outcome = outcome.and(mend_block::<I, F>(functor, cpu, inputs, outputs));
            } else if m.met_rare() {
                outcome =
                    outcome.and(redo::<I, F, TIER, STAGED>(functor, inputs, outputs, 0, LANES));
            } else {
                F::Out::copy_block(F::Out::block_cursors((&raw mut results).cast()), outputs);
            }
        }
        (inputs, outputs) = (I::skip(inputs, LANES), F::Out::skip(outputs, LANES));
    }
    outcome
}

/// Computes a block of the correctly rounded tier again, an element at a time. There it takes a whole result
/// to tell that a lane is rare, and that is common enough to need the CPU's own fused multiply-add.
///
/// # Safety
/// The cursors cover a block, and `cpu` has a vector instruction set.
#[inline(never)]
unsafe fn mend_block<I: Elements, F: Functor<I>>(
    functor: &F,
    cpu: Detected,
    inputs: Inputs<I>,
    outputs: Outputs<I, F>,
) -> Outcome {
    // rustc ignores `inline(never)` on a function with target features.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    unsafe fn mend_block<I: Elements, F: Functor<I>>(
        functor: &F,
        cpu: Detected,
        inputs: Inputs<I>,
        outputs: Outputs<I, F>,
    ) -> Outcome {
        // SAFETY: the outer function's contract.
        unsafe { elements::<I, F, CORRECTLY_ROUNDED>(functor, cpu, inputs, outputs, LANES) }
    }
    // SAFETY: the contract above.
    unsafe { mend_block(functor, cpu, inputs, outputs) }
}

/// Computes `len` lanes of a block again, from `first` on, by the baseline loop.
///
/// # Safety
/// The cursors cover a block, and these lanes lie within it.
#[inline(always)]
unsafe fn redo<I: Elements, F: Functor<I>, const TIER: Tier, const STAGED: bool>(
    functor: &F,
    inputs: Inputs<I>,
    outputs: Outputs<I, F>,
    first: usize,
    len: usize,
) -> Outcome {
    #[repr(C)]
    struct Both<A, B>(A, B);
    let cursors = Both(I::skip(inputs, first), F::Out::skip(outputs, first));
    let cursors = (&raw const cursors).cast();
    // SAFETY: both halves are arrays of cursors, so together they are one, in operand order. The
    // lanes lie within the block that the caller's cursors cover.
    unsafe {
        <F as Loops<I, TIER, STAGED>>::baseline(functor, cursors, super::IN_ORDER.as_ptr(), len)
    }
}

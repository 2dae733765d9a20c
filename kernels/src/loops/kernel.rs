//! Loops with their types erased.

use std::any::Any;
use std::mem::MaybeUninit;
use std::sync::Arc;

use super::block::Loops;
use super::copy::splat;
use super::{Cursor, IN_ORDER};
use crate::element::{DType, Element};
use crate::error::{Error, ErrorKind, Result};
use crate::functor::{Elements, Functor, MAX_INPUTS, MAX_OUTPUTS};
use crate::isa::{Detected, Isa, LANES};
use crate::math::{CORRECTLY_ROUNDED, Precision, RELAXED, STRICT, TIERS, Tier};

/// The error is the message of a functor that could not compute some element. It comes back in registers.
pub type Outcome = std::result::Result<(), &'static str>;

/// The error for an [`Outcome`]'s message.
#[cold]
pub fn failed(message: &'static str) -> Error {
    Error::new(ErrorKind::Value, message)
}

/// Takes the functor, a table of cursors, an index into it for each input and output, and the
/// number of elements. [`Kernel::run`] states the contract.
pub(super) type LoopFn = unsafe fn(*const (), *const Cursor, *const u32, usize) -> Outcome;

type SharedFunctor = Arc<dyn Any + Send + Sync>;

/// Which of a functor's compiled loops to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The instruction set.
    pub cpu: Detected,
    /// The precision tier.
    pub precision: Precision,
}

impl Target {
    /// The target for the steps of a function that the correctly rounded tier does not cover.
    pub fn uncovered(self) -> Self {
        match self.precision {
            Precision::CorrectlyRounded => Self { precision: Precision::Strict, ..self },
            _ => self,
        }
    }
}

/// A built-in functor, which is made from the values of its operation's parameters.
#[doc(hidden)]
pub trait FromParameters: Send + Sync + 'static {
    /// `values` has one value for each parameter of the registry line, in order.
    fn from_parameters(values: &[f64]) -> Self;
}

#[derive(Clone)]
enum Storage {
    /// Makes a functor that needs no memory, which proves that one can exist.
    ZeroSized(fn(&[f64])),
    FromParameters(fn(&[f64]) -> SharedFunctor),
    Shared(SharedFunctor),
}

/// A functor on one list of types, compiled for every instruction set.
#[derive(Clone)]
pub struct Loop {
    inputs: &'static [DType],
    outputs: &'static [DType],
    /// The code for each tier and instruction set.
    by_tier: [&'static [LoopFn; 4]; TIERS.len()],
    rounds_correctly: bool,
    source: Storage,
}

impl Loop {
    /// The loop of a built-in functor. The relaxed and the correctly rounded tier run the code of the
    /// tiers that are given for them.
    pub(crate) const fn builtin_in_tiers<I, F, const IF_RELAXED: Tier, const IF_ROUNDED: Tier>()
    -> Self
    where
        I: Elements,
        F: Functor<I> + FromParameters,
    {
        Self::with_source::<I, F, IF_RELAXED, IF_ROUNDED, false>(if size_of::<F>() == 0 {
            Storage::ZeroSized(|values| std::mem::forget(F::from_parameters(values)))
        } else {
            Storage::FromParameters(|values| Arc::new(F::from_parameters(values)))
        })
    }

    /// The loop of a built-in functor that is the same in every tier.
    pub const fn builtin<I: Elements, F: Functor<I> + FromParameters>() -> Self {
        Self::builtin_in_tiers::<I, F, STRICT, STRICT>()
    }

    /// The loop of a built-in functor that exists already, and is the same in every tier.
    pub(crate) fn shared<I: Elements, F: Functor<I> + 'static>(functor: F) -> Self {
        Self::shared_in_tiers::<I, F, STRICT>(functor)
    }

    /// The same, where the correctly rounded tier runs the code of the tier that is given.
    pub(crate) fn shared_in_tiers<I: Elements, F: Functor<I> + 'static, const IF_ROUNDED: Tier>(
        functor: F,
    ) -> Self {
        Self::with_source::<I, F, STRICT, IF_ROUNDED, true>(Storage::Shared(Arc::new(functor)))
    }

    /// The loop of a user's functor, with code for each tier.
    pub fn of_user<I: Elements, F: Functor<I> + 'static>(functor: Arc<F>) -> Self {
        Self::with_source::<I, F, RELAXED, CORRECTLY_ROUNDED, true>(Storage::Shared(functor))
    }

    /// A loop with types and no code, by which a reducer or a stencil is picked as a functor is.
    pub fn of_types<I: Elements, Out: Elements>() -> Self {
        Self::of_dtypes(I::DTYPES, Out::DTYPES)
    }

    /// The same for run-time types, which stands for a step that the executor runs by itself.
    pub fn of_dtypes(inputs: &'static [DType], outputs: &'static [DType]) -> Self {
        const NONE: &[LoopFn; 4] = &[|_, _, _, _| Err("only a functor is called elementwise"); 4];
        Self {
            inputs,
            outputs,
            by_tier: [NONE; _],
            rounds_correctly: false,
            source: Storage::ZeroSized(|_| ()),
        }
    }

    const fn with_source<
        I: Elements,
        F: Functor<I>,
        const IF_RELAXED: Tier,
        const IF_ROUNDED: Tier,
        const STAGED: bool,
    >(
        source: Storage,
    ) -> Self {
        const { assert!(F::Out::DTYPES.len() <= MAX_OUTPUTS, "a functor has at most 4 outputs") };
        Self {
            inputs: I::DTYPES,
            outputs: F::Out::DTYPES,
            by_tier: [
                const { &<F as Loops<I, STRICT, STAGED>>::BY_ISA },
                const { &<F as Loops<I, IF_RELAXED, STAGED>>::BY_ISA },
                const { &<F as Loops<I, IF_ROUNDED, STAGED>>::BY_ISA },
            ],
            rounds_correctly: IF_ROUNDED == CORRECTLY_ROUNDED,
            source,
        }
    }

    /// The types that the functor takes.
    #[inline]
    pub const fn inputs(&self) -> &'static [DType] {
        self.inputs
    }

    /// The types that the functor gives.
    #[inline]
    pub fn outputs(&self) -> &'static [DType] {
        self.outputs
    }

    /// Whether the correctly rounded tier has code of its own.
    pub fn rounds_correctly(&self) -> bool {
        self.rounds_correctly
    }

    #[inline]
    fn code(&self, isa: Isa, precision: Precision) -> LoopFn {
        self.by_tier[precision as Tier][isa as usize]
    }

    /// The address of the machine code for `isa`, which this CPU need not be able to run.
    pub fn code_address(&self, isa: Isa, precision: Precision) -> usize {
        self.code(isa, precision) as usize
    }

    /// Picks the code for `target`, and makes the functor if it takes `parameters`.
    #[inline]
    pub fn kernel(&self, target: Target, parameters: &[f64]) -> Kernel {
        let code = self.code(target.cpu.isa(), target.precision);
        let owner = match &self.source {
            Storage::ZeroSized(make) => {
                make(parameters);
                None
            }
            Storage::FromParameters(make) => Some(make(parameters)),
            Storage::Shared(functor) => Some(Arc::clone(functor)),
        };
        let functor = owner.as_ref().map_or(ALIGNED_FOR_ANY, |owner| Arc::as_ptr(owner).cast());
        let (inputs, outputs) = (self.inputs, self.outputs);
        let portable = self.code(Isa::Baseline, target.precision);
        Kernel { code, portable, cpu: target.cpu, functor, inputs, outputs, _owner: owner }
    }
}

/// The address of a zero-sized functor.
const ALIGNED_FOR_ANY: *const () = std::ptr::without_provenance(1 << 29);

/// One compiled loop and its functor, ready to run.
#[derive(Clone)]
pub struct Kernel {
    code: LoopFn,
    /// The loop that takes any number of elements.
    portable: LoopFn,
    cpu: Detected,
    functor: *const (),
    inputs: &'static [DType],
    outputs: &'static [DType],
    _owner: Option<SharedFunctor>,
}

// SAFETY: `functor` is only read, and `Functor` requires `Send` and `Sync`.
unsafe impl Send for Kernel {}
// SAFETY: as for `Send`.
unsafe impl Sync for Kernel {}

impl Kernel {
    /// The kernel of a functor that may borrow.
    ///
    /// # Safety
    /// Neither the kernel nor a clone may run once the borrow of `functor` has ended.
    pub unsafe fn borrowing<I: Elements, F: Functor<I>>(functor: &F, target: Target) -> Self {
        let kernel =
            Loop::with_source::<I, F, RELAXED, CORRECTLY_ROUNDED, true>(Storage::ZeroSized(|_| ()))
                .kernel(target, &[]);
        Self { functor: std::ptr::from_ref(functor).cast(), ..kernel }
    }

    /// A kernel of untyped code.
    ///
    /// # Safety
    /// Given a pointer to `functor`, `code` must be sound whenever the contract of
    /// [`run`](Self::run) holds for these types.
    pub(super) unsafe fn from_code(
        code: LoopFn,
        functor: SharedFunctor,
        inputs: &'static [DType],
        outputs: &'static [DType],
        cpu: Detected,
    ) -> Self {
        let (portable, owner): (LoopFn, _) = (|_, _, _, _| Ok(()), Some(Arc::clone(&functor)));
        let functor = Arc::as_ptr(&functor).cast();
        Self { code, portable, cpu, functor, inputs, outputs, _owner: owner }
    }

    pub(super) fn cpu(&self) -> Detected {
        self.cpu
    }

    /// Whether one element fails. Its results may or may not be written.
    ///
    /// # Safety
    /// `cursors` are the inputs and then the outputs, each with one element of its type.
    pub(super) unsafe fn run_element(&self, cursors: &[Cursor]) -> Outcome {
        // SAFETY: the contract above, and the portable loop was compiled for `functor`.
        unsafe { (self.portable)(self.functor, cursors.as_ptr(), IN_ORDER.as_ptr(), 1) }
    }

    /// The types that the functor takes.
    #[inline]
    pub fn inputs(&self) -> &'static [DType] {
        self.inputs
    }

    /// The types that the functor gives.
    #[inline]
    pub fn outputs(&self) -> &'static [DType] {
        self.outputs
    }

    /// The address of the machine code, which identifies the loop.
    pub fn code_address(&self) -> usize {
        self.code as usize
    }

    /// Computes `len` elements, a multiple of [`LANES`].
    ///
    /// # Safety
    /// `operands` must index `cursors`, for each input and then each output. Inputs must hold `len`
    /// valid elements, or a block of equal ones if repeated, and outputs must be writable for
    /// `len`. An output may be exactly an input of the same element size, but overlap nothing else.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        cursors: *const Cursor,
        operands: *const u32,
        len: usize,
    ) -> Result<()> {
        // SAFETY: the contract above.
        unsafe { self.run_loop(cursors, operands, len) }.map_err(failed)
    }

    /// [`run`](Self::run), without the cost of an error.
    ///
    /// # Safety
    /// As for `run`.
    #[inline(always)]
    pub(super) unsafe fn run_loop(
        &self,
        cursors: *const Cursor,
        operands: *const u32,
        len: usize,
    ) -> Outcome {
        // SAFETY: the contract above. `Detected` chose `code`, which was compiled for `functor`.
        unsafe { (self.code)(self.functor, cursors, operands, len) }
    }

    /// Computes any number of elements, padding the last block with copies of a real element.
    ///
    /// # Safety
    /// `cursors` are the inputs and then the outputs, under the rules of [`run`](Self::run).
    #[inline]
    pub unsafe fn run_padded(&self, cursors: &[Cursor], len: usize) -> Result<()> {
        let whole = len - len % LANES;
        // SAFETY: the caller's promise.
        unsafe {
            if whole > 0 {
                self.run(cursors.as_ptr(), IN_ORDER.as_ptr(), whole)?;
            }
            if whole < len { self.run_tail(cursors, whole, len - whole) } else { Ok(()) }
        }
    }

    /// Computes fewer than a block of elements, from `start` on.
    ///
    /// # Safety
    /// As for [`run_padded`](Self::run_padded) on `start + len` elements.
    unsafe fn run_tail(&self, cursors: &[Cursor], start: usize, len: usize) -> Result<()> {
        const OPERANDS: usize = MAX_INPUTS + MAX_OUTPUTS;
        let mut blocks = [MaybeUninit::<[u128; LANES]>::uninit(); OPERANDS];
        let mut padded = [Cursor::NULL; OPERANDS];
        let (inputs, blocks) = (self.inputs.len(), blocks.as_mut_ptr());
        // SAFETY: each operand has a cursor that covers `start + len` elements, and a block of room
        // for the largest element.
        unsafe {
            let operand = |index: usize, dtype: &DType| {
                let place = cursors.get_unchecked(index).skip(start * dtype.size()).pointer;
                (place, blocks.add(index).cast::<u8>(), dtype.size())
            };
            for (index, dtype) in self.inputs.iter().enumerate() {
                let (place, block, size) = operand(index, dtype);
                splat(self.cpu, place, block, size);
                block.copy_from_nonoverlapping(place, len * size);
            }
            for (index, cursor) in padded.iter_mut().enumerate() {
                cursor.pointer = blocks.add(index).cast();
            }
            self.run(padded.as_ptr(), IN_ORDER.as_ptr(), LANES)?;
            for (index, dtype) in self.outputs.iter().enumerate() {
                let (place, block, size) = operand(inputs + index, dtype);
                place.copy_from_nonoverlapping(block, len * size);
            }
        }
        Ok(())
    }

    /// Applies a kernel of one input and one output to a slice.
    ///
    /// # Panics
    /// If the kernel has other types, or fails.
    pub fn map<T: Element, U: Element>(&self, inputs: &[T]) -> Vec<U> {
        assert!(self.inputs == [T::DTYPE] && self.outputs == [U::DTYPE]);
        let mut outputs = vec![U::default(); inputs.len()];
        let pointers = [inputs.as_ptr().cast_mut().cast(), outputs.as_mut_ptr().cast()];
        // SAFETY: both slices have the kernel's types and this length.
        unsafe { self.run_padded(&pointers.map(Cursor::contiguous), inputs.len()) }
            .expect("no element fails");
        outputs
    }

    /// As [`map`](Self::map), where each result replaces its input.
    pub fn map_in_place<T: Element>(&self, values: &mut [T]) {
        assert!(self.inputs == [T::DTYPE] && self.outputs == [T::DTYPE]);
        let cursor = Cursor::contiguous(values.as_mut_ptr().cast());
        // SAFETY: the slice has the kernel's type and this length, and an output may be an input.
        unsafe { self.run_padded(&[cursor; 2], values.len()) }.expect("no element fails");
    }
}

//! Single calls that need no expression graph. On contiguous arrays they skip planning too.

use std::mem::MaybeUninit;
use std::sync::Arc;

use smallvec::SmallVec;
use ufunctor_kernels::element::promotion::OperandType;
use ufunctor_kernels::functor::MAX_INPUTS;
use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::loops::{Cursor, Kernel, copy};
use ufunctor_kernels::registry::{Feed, Op, Request};

use super::units::Units;
use crate::array::layout::{Layout, MAX_AXES, is_same};
use crate::array::{Buffer, Plain, Raw};
use crate::ir::Cost;
use crate::plan::tuning::{BYTES_WORTH_BYPASSING, LEN_WORTH_ALIGNING, SHORT_CALL, least_cost};
use crate::pool::{is_too_small_to_share, share};
use crate::{Array, DType, Device, Result};

/// The cursors of a call's inputs, and then of its output.
#[derive(Clone)]
struct Cursors([Cursor; MAX_INPUTS + 1]);

// SAFETY: threads write only the output elements of the units that they claimed.
unsafe impl Sync for Cursors {}

/// A call that may run directly, and the general way to run it.
struct DirectCall<'a> {
    op: &'static Op,
    operands: &'a [Plain<'a>],
    parameters: &'a [f64],
    device: &'a Device,
    with_plan: WithPlan,
}

type WithPlan = fn(&'static Op, &[Plain], &[f64]) -> Result<Array>;

/// Runs an operation with one result, or leaves that to `with_plan` if it needs a plan.
/// It is compiled for each number of operands, which unrolls its loops.
#[inline(never)]
pub(crate) fn call_directly<const N: usize>(
    op: &'static Op,
    operands: &[Plain; N],
    parameters: &[f64],
    with_plan: WithPlan,
) -> Result<Array> {
    Device::with_current(
        #[inline(always)]
        |device| DirectCall { op, operands, parameters, device, with_plan }.run(),
    )
}

impl DirectCall<'_> {
    fn run_with_plan(&self) -> Result<Array> {
        (self.with_plan)(self.op, self.operands, self.parameters)
    }

    #[inline(always)]
    fn run(&self) -> Result<Array> {
        let Some(first) = self.operands.iter().find_map(Plain::raw) else {
            return self.run_with_plan();
        };
        let (settings, shape) = (self.device.settings(), &*first.layout().shape);
        let (mut types, mut cursors) = ([DType::Bool; MAX_INPUTS], Cursors([Cursor::NULL; _]));
        let mut needs_resolving = !settings.fp64.0;
        for (operand, (dtype, cursor)) in
            self.operands.iter().zip(types.iter_mut().zip(&mut cursors.0))
        {
            match operand.raw() {
                Some(raw) if is_same(&raw.layout().shape, shape) && raw.is_c_order() => {
                    (*dtype, *cursor) = (raw.dtype(), Cursor::contiguous(raw.pointer()));
                }
                Some(_) => return self.run_with_plan(),
                None => needs_resolving = true,
            }
        }
        let Some(exact) =
            self.op.exact_loop(&types[..self.operands.len()]).filter(|_| !needs_resolving)
        else {
            return self.run_resolved(shape);
        };
        // SAFETY: each input has the elements of `shape`, consecutive and of the loop's type.
        unsafe {
            self.run_kernel(
                &exact.kernel(settings.target, self.parameters),
                &mut cursors,
                shape,
                exact.outputs()[0],
            )
        }
    }

    /// Goes on with literals or a table, if no array needs a cast. All have this shape, row-major.
    #[inline(never)]
    fn run_resolved(&self, shape: &[usize]) -> Result<Array> {
        let settings = self.device.settings();
        let types: SmallVec<[OperandType; 3]> =
            self.operands.iter().map(Plain::operand_type).collect();
        let resolution = self.op.resolve(
            Request { operands: &types, parameters: self.parameters, dtype: None },
            settings,
        )?;
        let mut splats = [MaybeUninit::<[u128; LANES]>::uninit(); MAX_INPUTS];
        let mut cursors = Cursors([Cursor::NULL; _]);
        for (feed, (cursor, block)) in
            resolution.feeds.iter().zip(cursors.0.iter_mut().zip(&mut splats))
        {
            *cursor = match feed {
                Feed::Operand(operand, dtype) => match self.operands[*operand].raw() {
                    Some(raw) if raw.dtype() == *dtype => Cursor::contiguous(raw.pointer()),
                    _ => return self.run_with_plan(),
                },
                Feed::Constant(constant, _) => {
                    let (element, block) = (constant.bytes(), block.as_mut_ptr().cast());
                    // SAFETY: the block has room for the largest elements.
                    unsafe {
                        copy::splat(settings.target.cpu, element.as_ptr(), block, element.len())
                    };
                    Cursor::repeated(block)
                }
            };
        }
        let (computed, result) = resolution.outputs[0];
        if computed != result {
            return self.run_with_plan();
        }
        // SAFETY: each input is a splat, or has the elements of `shape` in the type that is fed.
        unsafe { self.run_kernel(&resolution.kernel, &mut cursors, shape, result) }
    }

    /// # Safety
    /// The kernel gives elements of the size of `dtype`. Each input is a splat, or has the elements of
    /// `shape`, consecutive and of its type.
    #[inline(always)]
    unsafe fn run_kernel(
        &self,
        kernel: &Kernel,
        cursors: &mut Cursors,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        if needs_plan(kernel, shape) {
            return self.run_with_plan();
        }
        // SAFETY: the contract above.
        unsafe {
            run_whole(kernel, cursors, shape, dtype, || Cost::of(self.op, dtype, None), self.device)
        }
    }
}

/// Whether a call on contiguous arrays has several results, or one that is empty, worth storing
/// past the caches, or to be refused.
#[inline(always)]
fn needs_plan(kernel: &Kernel, shape: &[usize]) -> bool {
    let len = shape.iter().product::<usize>();
    let bytes = || kernel.inputs().iter().chain(kernel.outputs()).map(|of| of.size()).sum();
    kernel.outputs().len() > 1
        || shape.len() > MAX_AXES
        || !(1..SHORT_CALL).contains(&len)
            && (len == 0 || len.saturating_mul(bytes()) >= BYTES_WORTH_BYPASSING)
}

/// Runs a kernel into a new row-major array of `dtype`.
///
/// # Safety
/// The kernel must not [need a plan](needs_plan), and must give elements of the size of `dtype`.
/// Each input must be a splat, or have the elements of `shape`, consecutive and of its type.
#[inline(always)]
unsafe fn run_whole(
    kernel: &Kernel,
    cursors: &mut Cursors,
    shape: &[usize],
    dtype: DType,
    cost: impl Fn() -> Cost,
    device: &Device,
) -> Result<Array> {
    let (len, inputs) = (shape.iter().product::<usize>(), kernel.inputs().len());
    let buffer = Arc::new(Buffer::uninitialised(dtype, len)?);
    let pointer = buffer.pointer();
    cursors.0[inputs] = Cursor::contiguous(pointer);
    let effort = || len * least_cost(cost()) * dtype.size().max(kernel.inputs()[0].size()) / 4;
    // SAFETY: the contract above, and the output has room for `len` elements.
    unsafe {
        if len < SHORT_CALL || is_too_small_to_share(effort()) && len < LEN_WORTH_ALIGNING {
            kernel.run_padded(&cursors.0[..=inputs], len)?;
        } else {
            let units = Units::new(len, None).aligned_to(pointer, dtype.size());
            run_shared(kernel, cursors, units, effort(), device)?;
        }
    }
    // SAFETY: the kernel has filled the buffer, in row-major order.
    Ok(unsafe { Array::from_buffer(buffer, pointer, dtype, Layout::c_order(shape, dtype.size())) })
}

/// # Safety
/// As for [`run_whole`], where the last cursor is the output and all have the positions of `units`.
unsafe fn run_shared(
    kernel: &Kernel,
    cursors: &Cursors,
    units: Units,
    effort: usize,
    device: &Device,
) -> Result<()> {
    share(device.threads(), units.count(), effort, &|claims| {
        claims.flat_map(|claim| units.positions(claim)).try_for_each(|positions| {
            let mut moved = cursors.clone().0;
            for (cursor, dtype) in
                moved.iter_mut().zip(kernel.inputs().iter().chain(kernel.outputs()))
            {
                *cursor = cursor.skip(positions.start * dtype.size());
            }
            // SAFETY: the contract above, and these positions are this thread's alone.
            unsafe { kernel.run_padded(&moved[..=kernel.inputs().len()], positions.len()) }
        })
    })
}

/// Runs a user's kernel on `inputs` of its types, unless they need a plan.
pub(super) fn run_if_contiguous(
    kernel: &Kernel,
    inputs: &[&Raw],
    device: &Device,
) -> Option<Result<Array>> {
    let shape = &*inputs.first()?.layout().shape;
    let is_direct = inputs.iter().map(|raw| raw.dtype()).eq(kernel.inputs().iter().copied())
        && inputs.iter().all(|raw| is_same(&raw.layout().shape, shape) && raw.is_c_order())
        && !needs_plan(kernel, shape);
    let mut cursors = Cursors([Cursor::NULL; _]);
    for (cursor, raw) in cursors.0.iter_mut().zip(inputs) {
        *cursor = Cursor::contiguous(raw.pointer());
    }
    // SAFETY: the inputs have just been checked.
    is_direct.then(|| unsafe {
        run_whole(kernel, &mut cursors, shape, kernel.outputs()[0], || Cost::Unknown, device)
    })
}

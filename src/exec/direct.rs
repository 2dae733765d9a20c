//! Single calls that need no expression graph. On contiguous arrays they skip planning too.

use std::mem::MaybeUninit;
use std::sync::Arc;

use smallvec::SmallVec;
use ufunctor_kernels::element::promotion::OperandType;
use ufunctor_kernels::functor::MAX_INPUTS;
use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::loops::{Cursor, Failure, Kernel, copy};
use ufunctor_kernels::registry::{Feed, Op, Request, Settings};

use super::builder::Builder;
use super::dataflow::{Cost, Value};
use super::elementwise::BYTES_WORTH_STREAMING;
use super::share::{is_too_small_to_share, share};
use super::units::Units;
use crate::array::layout::{Layout, is_same};
use crate::array::{Buffer, Plain, Raw};
use crate::{Array, DType, Device, Elements, Functor, Result, bail};

/// The cursors of a call's inputs, and then of its output.
#[derive(Clone)]
struct Cursors([Cursor; MAX_INPUTS + 1]);

// SAFETY: threads write only the output elements of the units that they claimed.
unsafe impl Sync for Cursors {}

/// A splatted block for each input that is a literal.
type Splats = MaybeUninit<[[u128; LANES]; MAX_INPUTS]>;

/// Runs an operation with one result, or gives `None` if the call needs a plan.
#[inline]
pub(crate) fn call_directly(
    op: &Op,
    operands: &[Plain],
    parameters: &[f64],
    device: &Device,
) -> Option<Result<Array>> {
    let settings = device.settings();
    let shape = &*operands.iter().find_map(Plain::raw)?.layout().shape;
    let (mut types, mut cursors) = ([DType::Bool; MAX_INPUTS], Cursors([Cursor::NULL; _]));
    let mut has_literal = false;
    for (index, operand) in operands.iter().enumerate() {
        match operand.raw() {
            Some(raw) if is_same(&raw.layout().shape, shape) && raw.is_c_order() => {
                (*types.get_mut(index)?, cursors.0[index]) =
                    (raw.dtype(), Cursor::contiguous(raw.pointer()));
            }
            Some(_) => return None,
            None => has_literal = true,
        }
    }
    let mut splats = Splats::uninit();
    let exact = if has_literal || !settings.fp64.0 {
        None
    } else {
        op.exact_loop(&types[..operands.len()])
    };
    let (kernel, dtype) = match exact {
        Some(exact) => (exact.kernel(settings.target, parameters), exact.outputs()[0]),
        None => {
            resolve_without_casts(op, operands, parameters, settings, &mut cursors, &mut splats)?
        }
    };
    let len: usize = shape.iter().product();
    let bytes = kernel.inputs().iter().fold(dtype.size(), |sum, input| sum + input.size());
    if kernel.outputs().len() > 1 || len.saturating_mul(bytes) >= BYTES_WORTH_STREAMING {
        return None;
    }
    // SAFETY: each input has `len` consecutive elements of the kernel's type, or is a splat.
    Some(unsafe { run_into_new(op, &kernel, &mut cursors, shape, dtype, device) })
}

/// The kernel of a call whose arrays and result need no cast, and the type of that result.
fn resolve_without_casts(
    op: &Op,
    operands: &[Plain],
    parameters: &[f64],
    settings: Settings,
    cursors: &mut Cursors,
    splats: &mut Splats,
) -> Option<(Kernel, DType)> {
    let types: SmallVec<[OperandType; 3]> = operands.iter().map(Plain::operand_type).collect();
    let resolution =
        op.resolve(Request { operands: &types, parameters, dtype: None }, settings).ok()?;
    for (index, feed) in resolution.feeds.iter().enumerate() {
        cursors.0[index] = match feed {
            Feed::Operand(operand, dtype) => Cursor::contiguous(
                operands[*operand].raw().filter(|raw| raw.dtype() == *dtype)?.pointer(),
            ),
            Feed::Constant(constant) => {
                let block = splats.as_mut_ptr().cast::<[u128; LANES]>().wrapping_add(index).cast();
                // SAFETY: each input has a block of room for the largest elements.
                unsafe {
                    copy::splat(
                        settings.target.cpu,
                        constant.bytes().as_ptr(),
                        block,
                        constant.bytes().len(),
                    )
                };
                Cursor::repeated(block)
            }
        };
    }
    let (computed, result) = resolution.outputs[0];
    (computed == result).then_some((resolution.kernel, result))
}

#[inline]
unsafe fn run_into_new(
    op: &Op,
    kernel: &Kernel,
    cursors: &mut Cursors,
    shape: &[usize],
    dtype: DType,
    device: &Device,
) -> Result<Array> {
    let (len, inputs) = (shape.iter().product(), kernel.inputs().len());
    let buffer = Arc::new(Buffer::uninitialised(dtype, len)?);
    let pointer = buffer.pointer();
    cursors.0[inputs] = Cursor::contiguous(pointer);
    let effort = len * Cost::of(op) as usize * dtype.size().max(kernel.inputs()[0].size()) / 4;
    // SAFETY: the caller's promise, and the output has room for `len` elements.
    let failure = unsafe {
        if is_too_small_to_share(effort) && len < Units::LEN_WORTH_ALIGNING {
            kernel.run_padded(&cursors.0[..=inputs], len)
        } else {
            run_shared(
                kernel,
                cursors,
                Units::new(len, None).aligned_to(pointer, dtype.size()),
                effort,
                device,
            )
        }
    };
    if let Some(message) = failure {
        bail!(Value, "{message}");
    }
    // SAFETY: the kernel has filled the buffer, in row-major order.
    Ok(unsafe { Array::from_buffer(buffer, pointer, dtype, Layout::c_order(shape, dtype.size())) })
}

unsafe fn run_shared(
    kernel: &Kernel,
    cursors: &Cursors,
    units: Units,
    effort: usize,
    device: &Device,
) -> Failure {
    share(device, units.count(), effort, &|claims| {
        claims.flat_map(|claim| units.positions(claim)).find_map(|positions| {
            let mut moved = cursors.clone().0;
            for (cursor, dtype) in
                moved.iter_mut().zip(kernel.inputs().iter().chain(kernel.outputs()))
            {
                *cursor = cursor.skip(positions.start * dtype.size());
            }
            // SAFETY: the caller's promise, and these positions are this thread's alone.
            unsafe { kernel.run_padded(&moved[..=kernel.inputs().len()], positions.len()) }
        })
    })
}

/// Applies a functor that may borrow to `operands` of exactly its types, which are made from
/// `inputs`, and gives its first result.
pub(crate) fn map_borrowed<I: Elements, F: Functor<I>>(
    functor: &F,
    inputs: &[&Raw],
    operands: impl FnOnce(&mut Builder) -> Result<Vec<Value>>,
    device: &Device,
) -> Result<Array> {
    for &dtype in I::DTYPES.iter().chain(F::Out::DTYPES) {
        device.settings().fp64.check(dtype)?;
    }
    let mut builder = Builder::new(inputs, &[], device.settings());
    let operands = operands(&mut builder)?;
    assert!(operands.iter().map(Value::dtype).eq(I::DTYPES.iter().copied()));
    // SAFETY: the kernel goes into a plan that is dropped before this returns.
    let kernel = unsafe { Kernel::borrowing(functor, builder.target()) };
    let result = builder.call(kernel, &operands, F::Out::DTYPES, Cost::Unknown)?.remove(0);
    Ok(builder.finish(vec![result])?.run(inputs, device)?.remove(0))
}

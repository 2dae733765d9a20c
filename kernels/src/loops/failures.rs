//! Kernels that carry on past a failure, or that say which elements fail.

use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, PoisonError};

use super::kernel::Outcome;
use super::{Cursor, IN_ORDER, Kernel};
use crate::element::DType;
use crate::functor::{MAX_INPUTS, MAX_OUTPUTS};
use crate::isa::LANES;

/// The messages that elements have failed with. Each has a code, and 0 stands for success.
#[derive(Debug, Default)]
pub struct FailureCodes(Mutex<Vec<&'static str>>);

impl FailureCodes {
    /// Messages past the 255th share its code.
    fn code(&self, message: &'static str) -> u8 {
        let mut messages = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = messages.iter().position(|&known| known == message).unwrap_or_else(|| {
            messages.push(message);
            messages.len() - 1
        });
        u8::try_from(index + 1).unwrap_or(u8::MAX)
    }

    /// The message with this code.
    pub fn message(&self, code: u8) -> Option<&'static str> {
        let messages = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        messages.get(usize::from(code).checked_sub(1)?).copied()
    }
}

impl Kernel {
    /// The same kernel, except that an element which fails just gets an arbitrary result.
    pub fn ignoring_failures(self) -> Self {
        let (inputs, outputs, cpu) = (self.inputs(), self.outputs(), self.cpu());
        // SAFETY: the loop is the inner kernel's, on the same operands.
        unsafe { Self::from_code(ignore_failures, Arc::new(self), inputs, outputs, cpu) }
    }

    /// A kernel on the same inputs, whose one result is each element's uint8 code among `codes`.
    pub fn failure_codes(self, codes: Arc<FailureCodes>) -> Self {
        let (inputs, cpu, functor) = (self.inputs(), self.cpu(), Arc::new((self, codes)));
        // SAFETY: the loop reads the inner kernel's inputs, and writes a byte for each element.
        unsafe { Self::from_code(write_codes, functor, inputs, &[DType::Uint8], cpu) }
    }
}

/// # Safety
/// `functor` must point to a [`Kernel`], and the rest is as for [`Kernel::run`] on that one.
unsafe fn ignore_failures(
    functor: *const (),
    cursors: *const Cursor,
    operands: *const u32,
    len: usize,
) -> Outcome {
    // SAFETY: the contract above. A loop writes all its results even if some fail.
    _ = unsafe { (*functor.cast::<Kernel>()).run_loop(cursors, operands, len) };
    Ok(())
}

/// # Safety
/// `functor` must point to a kernel and its codes. The rest is as for [`Kernel::run`], with that
/// kernel's inputs and one output of bytes.
unsafe fn write_codes(
    functor: *const (),
    cursors: *const Cursor,
    operands: *const u32,
    len: usize,
) -> Outcome {
    let mut discarded = [MaybeUninit::<[u128; LANES]>::uninit(); MAX_OUTPUTS];
    // SAFETY: the contract above. The inner kernel's results go to blocks of the largest elements.
    unsafe {
        let (kernel, codes) = &*functor.cast::<(Kernel, Arc<FailureCodes>)>();
        let cursor = |operand: usize| *cursors.add(*operands.add(operand) as usize);
        let mut inner = [Cursor::NULL; MAX_INPUTS + MAX_OUTPUTS];
        for (output, block) in inner[kernel.inputs().len()..].iter_mut().zip(&mut discarded) {
            output.pointer = block.as_mut_ptr().cast();
        }
        let from = |position: usize| {
            let mut moved = inner;
            for (index, dtype) in kernel.inputs().iter().enumerate() {
                moved[index] = cursor(index).skip(position * dtype.size());
            }
            moved
        };
        let mut last = None;
        for first in (0..len).step_by(LANES) {
            let mut block = [0; LANES];
            if kernel.run_loop(from(first).as_ptr(), IN_ORDER.as_ptr(), LANES).is_err() {
                for (lane, code) in block.iter_mut().enumerate() {
                    let Err(message) = kernel.run_element(&from(first + lane)) else { continue };
                    let known = last.filter(|&(seen, _)| std::ptr::eq(seen, message));
                    *code = last.insert(known.unwrap_or_else(|| (message, codes.code(message)))).1;
                }
            }
            cursor(kernel.inputs().len()).pointer.add(first).cast::<[u8; LANES]>().write(block);
        }
    }
    Ok(())
}

//! Going through a plan's passes, with the temporaries that live between them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::region::{Memory, Region};
use super::{count, fold, stencil, walk};
use crate::array::{self, Raw};
use crate::ir::Given;
use crate::plan::{Buffer, Operand, Pass, Plan, ResultBuffer, Work};
use crate::{Array, ArrayViewMut, Device, Result};

/// For each buffer, its memory if it is a temporary that is in use.
pub(super) type Live = SmallVec<[Option<array::Buffer>; 8]>;

impl Plan {
    /// Computes the results.
    #[inline]
    pub fn run(&self, inputs: &[&Raw], device: &Device) -> Result<SmallVec<[Array; 1]>> {
        self.run_into(inputs, &mut [], device)
    }

    /// Computes the first result. A plan of one pass over its inputs takes a short way.
    #[inline]
    pub fn run_one(&self, inputs: &[&Raw], device: &Device) -> Result<Array> {
        let ([pass], [result], &[Buffer::Temporary(dtype, len)]) =
            (&self.passes[..], &self.results[..], &self.buffers[self.inputs..])
        else {
            return Ok(self.run(inputs, device)?.swap_remove(0));
        };
        assert!(self.fits(inputs, &[], device.settings()));
        let buffer = Arc::new(array::Buffer::uninitialised(dtype, len)?);
        let pointer = buffer.pointer();
        // SAFETY: the inputs were checked, and the pass fills the one temporary, which is the result.
        unsafe {
            self.run_pass(
                pass,
                |index| inputs.get(index).map_or(pointer, |raw| raw.pointer()),
                device,
            )?;
            Ok(Array::from_buffer(buffer, pointer, result.dtype, result.layout.clone()))
        }
    }

    /// Writes the outputs, and computes the results.
    ///
    /// # Panics
    /// If the plan was made for other operands.
    pub fn run_into(
        &self,
        inputs: &[&Raw],
        outputs: &mut [ArrayViewMut],
        device: &Device,
    ) -> Result<SmallVec<[Array; 1]>> {
        let outputs: SmallVec<[&Raw; 4]> = outputs.iter().map(ArrayViewMut::raw).collect();
        assert!(self.fits(inputs, &outputs, device.settings()));
        let mut live = self.nothing_live();
        for pass in &self.passes {
            for &index in &pass.allocates {
                live[index] = Some(self.allocate(index)?);
            }
            let pointer = |index| self.pointer(index, [inputs, &outputs], &live);
            // SAFETY: the operands were checked above, and outputs are borrowed exclusively.
            unsafe { self.run_pass(pass, pointer, device)? };
            pass.frees.iter().for_each(|&index| live[index] = None);
        }
        let mut results = SmallVec::new();
        for result in &self.results {
            // SAFETY: every pass has run.
            results.push(unsafe { self.take_result(result, &mut live)? });
        }
        Ok(results)
    }

    #[inline(always)]
    pub(super) fn nothing_live(&self) -> Live {
        let mut live = Live::new();
        live.resize_with(self.buffers.len(), || None);
        live
    }

    /// The first element of a buffer, given the inputs and the outputs.
    #[inline(always)]
    pub(super) fn pointer(
        &self,
        buffer: usize,
        [inputs, outputs]: [&[&Raw]; 2],
        live: &Live,
    ) -> *mut u8 {
        match &self.buffers[buffer] {
            Buffer::Given(Given::Operand(..)) if buffer < self.inputs => inputs[buffer].pointer(),
            Buffer::Given(Given::Operand(..)) => outputs[buffer - self.inputs].pointer(),
            Buffer::Given(Given::Literal(array)) => array.raw().pointer(),
            Buffer::Temporary(..) => live[buffer].as_ref().expect("it is in use").pointer(),
        }
    }

    /// # Safety
    /// The passes have filled the result's buffer.
    #[inline(always)]
    pub(super) unsafe fn take_result(
        &self,
        result: &ResultBuffer,
        live: &mut Live,
    ) -> Result<Array> {
        let ResultBuffer { buffer, dtype, layout } = result;
        // No pass has allocated a result without elements.
        let filled = live[*buffer].take().map_or_else(|| self.allocate(*buffer), Ok)?;
        let pointer = filled.pointer();
        // SAFETY: the buffer is filled with this type, and the layout covers it.
        Ok(unsafe { Array::from_buffer(Arc::new(filled), pointer, *dtype, layout.clone()) })
    }

    pub(super) fn allocate(&self, index: usize) -> Result<array::Buffer> {
        let Buffer::Temporary(dtype, len) = self.buffers[index] else {
            unreachable!("it is given")
        };
        array::Buffer::uninitialised(dtype, len)
    }

    /// # Safety
    /// `pointer` gives the first element of each buffer that the pass uses, and those keep the promise
    /// of [`Memory`].
    #[inline]
    pub(super) unsafe fn run_pass(
        &self,
        pass: &Pass,
        pointer: impl Fn(usize) -> *mut u8,
        device: &Device,
    ) -> Result<()> {
        let mut regions = SmallVec::<[Region; 8]>::new();
        for operand in &pass.operands {
            regions.push(match *operand {
                Operand::Buffer(index) => {
                    Region::new(pointer(index), || self.buffers[index].extent().0)
                }
                Operand::Scratch { .. } => Region::NONE,
            });
        }
        let (constants, cpu) = (self.constants.pointer(), self.settings.target.cpu);
        let memory = Memory { regions: &regions, constants, cpu };
        // SAFETY: the contract above. A fold gives each thread its own regions of scratch.
        unsafe {
            match &pass.work {
                Work::Map(map) => walk::run(map, memory, device.threads()),
                Work::Stencil(work) => {
                    stencil::run(work, memory, self.settings.target, device.threads())
                }
                Work::Count(work) => count::run(work, memory, device.threads()),
                Work::Fold(work) => fold::run(work, &pass.operands, memory, device.threads()),
            }
        }
    }
}

//! Plans: passes over buffers, compiled for operands of given types and layouts.

use std::sync::Arc;

use smallvec::SmallVec;
use ufunctor_kernels::registry::Settings;

use super::elementwise::Elementwise;
use super::reduction::Reduction;
use super::worker::Memory;
use crate::array::layout::Layout;
use crate::array::{Buffer, Raw};
use crate::{Array, ArrayViewMut, DType, Device, Result, bail};

/// What one of a plan's buffers is.
pub(super) enum Slot {
    /// An input, or after those an output, that each run is given.
    Given(DType, Layout),
    /// Values that are written in the formula.
    Literal(Array),
    /// Memory that passes fill whole before any reads it.
    Temporary(DType, usize),
}

#[expect(clippy::large_enum_variant, reason = "most plans have one pass")]
pub(super) enum Pass {
    Elementwise(Elementwise),
    Reduction(Reduction),
}

impl Pass {
    /// # Safety
    /// `memory` must keep its promise for this pass.
    #[inline]
    unsafe fn run(&self, memory: Memory, device: &Device) -> Result<()> {
        // SAFETY: the caller's promise.
        let failure = unsafe {
            match self {
                Pass::Elementwise(pass) => pass.run(memory, device),
                Pass::Reduction(pass) => pass.run(memory, device),
            }
        };
        failure.map_or(Ok(()), |message| bail!(Value, "{message}"))
    }
}

pub(super) struct Stage {
    /// The temporaries that are first written here.
    pub allocates: SmallVec<[usize; 2]>,
    /// `None` if there are no elements.
    pub pass: Option<Pass>,
    /// The temporaries that are last read here.
    pub frees: SmallVec<[usize; 2]>,
}

/// A temporary that is handed out, whole, as a result.
pub(super) struct Handed {
    pub buffer: usize,
    pub dtype: DType,
    pub layout: Layout,
}

/// A computation that can be run many times.
pub(crate) struct Plan {
    pub(super) settings: Settings,
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) slots: Vec<Slot>,
    pub(super) stages: Vec<Stage>,
    pub(super) results: Vec<Handed>,
}

impl Plan {
    /// Whether the plan was compiled for inputs of these types and layouts, on such a device.
    #[inline]
    pub fn fits(&self, inputs: &[&Raw], settings: Settings) -> bool {
        settings == self.settings
            && inputs.len() == self.inputs
            && inputs.iter().zip(&self.slots).all(|(raw, slot)| slot.is(raw))
    }

    /// Whether the plan was compiled for outputs of these types and layouts.
    #[inline]
    pub fn fits_outputs<'a>(&self, outputs: impl ExactSizeIterator<Item = &'a Raw>) -> bool {
        outputs.len() == self.outputs
            && outputs.zip(&self.slots[self.inputs..]).all(|(raw, slot)| slot.is(raw))
    }

    pub fn result_types(&self) -> impl Iterator<Item = DType> {
        self.results.iter().map(|result| result.dtype)
    }

    /// Computes the results.
    #[inline]
    pub fn run(&self, inputs: &[&Raw], device: &Device) -> Result<SmallVec<[Array; 1]>> {
        self.run_into(inputs, &mut [], device)
    }

    /// Computes the first result. A plan of one pass over its inputs takes a short way.
    #[inline]
    pub fn run_one(&self, inputs: &[&Raw], device: &Device) -> Result<Array> {
        let mut buffers = [std::ptr::null_mut(); 8];
        let (
            [Stage { pass: Some(pass), .. }],
            [Handed { dtype, layout, .. }],
            [Slot::Temporary(own, len)],
            true,
        ) = (
            &self.stages[..],
            &self.results[..],
            &self.slots[self.inputs..],
            inputs.len() < buffers.len(),
        )
        else {
            return Ok(self.run(inputs, device)?.swap_remove(0));
        };
        assert!(self.fits(inputs, device.settings()));
        let buffer = Arc::new(Buffer::uninitialised(*own, *len)?);
        let result = buffer.pointer();
        buffers.iter_mut().zip(inputs).for_each(|(pointer, input)| *pointer = input.pointer());
        buffers[inputs.len()] = result;
        // SAFETY: the inputs were checked, and the pass fills the one temporary, which is the result.
        unsafe {
            pass.run(Memory { buffers: &buffers, cpu: self.settings.target.cpu }, device)?;
            Ok(Array::from_buffer(buffer, result, *dtype, layout.clone()))
        }
    }

    /// Writes the outputs, and computes the results.
    ///
    /// # Panics
    /// If the plan was compiled for other operands.
    #[inline]
    pub fn run_into(
        &self,
        inputs: &[&Raw],
        outputs: &mut [ArrayViewMut],
        device: &Device,
    ) -> Result<SmallVec<[Array; 1]>> {
        let fits_outputs = self.fits_outputs(outputs.iter().map(ArrayViewMut::raw));
        assert!(self.fits(inputs, device.settings()) && fits_outputs);

        let mut buffers = SmallVec::<[*mut u8; 8]>::new();
        for (index, slot) in self.slots.iter().enumerate() {
            buffers.push(match slot {
                Slot::Given(..) if index < self.inputs => inputs[index].pointer(),
                Slot::Given(..) => outputs[index - self.inputs].raw().pointer(),
                Slot::Literal(array) => array.raw().pointer(),
                Slot::Temporary(..) => std::ptr::null_mut(),
            });
        }
        let mut live = SmallVec::new();
        let take = |live: &mut SmallVec<[(usize, Arc<Buffer>); 2]>, index: usize| {
            let position = live.iter().rposition(|(own, _)| *own == index);
            live.swap_remove(position.expect("a temporary is taken once, after it is made")).1
        };
        for stage in &self.stages {
            for &index in &stage.allocates {
                let Slot::Temporary(dtype, len) = self.slots[index] else {
                    unreachable!("it is a temporary")
                };
                let buffer = Buffer::uninitialised(dtype, len)?;
                buffers[index] = buffer.pointer();
                live.push((index, Arc::new(buffer)));
            }
            let memory = Memory { buffers: &buffers, cpu: self.settings.target.cpu };
            if let Some(pass) = &stage.pass {
                // SAFETY: the operands were checked above, only outputs and temporaries are
                // written, and the temporaries that this pass uses are live.
                unsafe { pass.run(memory, device)? };
            }
            stage.frees.iter().for_each(|&index| drop(take(&mut live, index)));
        }
        let mut results = SmallVec::new();
        for Handed { buffer, dtype, layout } in &self.results {
            // SAFETY: passes have filled the buffer with this type, and the layout covers it.
            results.push(unsafe {
                Array::from_buffer(
                    take(&mut live, *buffer),
                    buffers[*buffer],
                    *dtype,
                    layout.clone(),
                )
            });
        }
        Ok(results)
    }
}

impl Slot {
    #[inline]
    fn is(&self, raw: &Raw) -> bool {
        matches!(self, Slot::Given(dtype, layout) if *dtype == raw.dtype() && layout.is_same(raw.layout()))
    }
}

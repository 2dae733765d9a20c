//! Planning a stencil's pass.
//!
//! The interior is one patch, and each end of each axis is another. An input is read where it lies in
//! the interior, if it is consecutive along the lines. Otherwise each tile of it is copied to scratch
//! first, with a halo that follows the boundary's rule.
//!
//! ```text
//! ┌───────────────────┐
//! ├─┬───────────────┬─┤      The lines of a thin patch run along its length.
//! │ │   interior    │ │
//! ├─┴───────────────┴─┤
//! └───────────────────┘
//! ```

use smallvec::{SmallVec, smallvec};
use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory::LINE;

use super::tuning::{LINE_TILE, MOST_HALO_BYTES, SHORT_LINE};
use super::{Patch, Patches};
use crate::array::layout::{Dims, Layout};
use crate::ir::{Boundary, StencilStep};

/// A view of one of the pass's operands. Its offset and strides count bytes.
pub struct Placed {
    pub operand: usize,
    pub offset: isize,
    pub layout: Layout,
    pub size: usize,
}

pub struct StencilPass {
    pub step: StencilStep,
    pub reach: Dims,
    pub inputs: Vec<Placed>,
    pub outputs: Vec<Placed>,
    pub patches: Patches,
    /// For each patch, where each input's tile goes in scratch, unless it is read where it lies.
    pub copies: Vec<SmallVec<[Option<usize>; 2]>>,
    pub scratch_bytes: usize,
    /// Whether the stores go around the caches.
    pub bypasses_cache: bool,
}

impl StencilPass {
    pub(super) fn new(
        step: StencilStep,
        inputs: Vec<Placed>,
        outputs: Vec<Placed>,
        order: &[usize],
        bypasses_cache: bool,
    ) -> Self {
        let mut shape = outputs[0].layout.shape.clone();
        let (mut start, reach): (Dims, _) = (smallvec![0; shape.len()], step.reach(shape.len()));
        let (patches, copies) = Default::default();
        let mut pass = Self {
            step,
            reach,
            inputs,
            outputs,
            patches,
            copies,
            scratch_bytes: 0,
            bypasses_cache,
        };
        let axes_with_ends = if pass.step.boundary == Boundary::Valid { &[] } else { order };
        for &axis in axes_with_ends {
            let low = pass.reach[axis].min(shape[axis]);
            let high = pass.reach[axis].min(shape[axis] - low);
            for (first, len) in [(0, low), (shape[axis] - high, high)] {
                let (mut start, mut shape) = (start.clone(), shape.clone());
                (start[axis], shape[axis]) = (first, len);
                pass.add(start, shape, order, false);
            }
            (start[axis], shape[axis]) = (low, shape[axis] - low - high);
        }
        pass.add(start, shape, order, true);
        pass
    }

    fn add(&mut self, start: Dims, shape: Dims, order: &[usize], is_interior: bool) {
        if shape.contains(&0) {
            return;
        }
        let mut patch = Patch::new(start, shape, order);
        let along = patch.along();
        let is_copied =
            |input: &Placed| !is_interior || input.layout.strides[along] != input.size as isize;
        let element: usize = self.inputs.iter().filter(|of| is_copied(of)).map(|of| of.size).sum();
        let with_halo = |tile: &Dims| -> usize {
            tile.iter().zip(&self.reach).map(|(len, reach)| len + 2 * reach).product()
        };
        if element > 0 {
            let mut len = LINE_TILE.end;
            patch.cut(SHORT_LINE, len);
            while with_halo(&patch.tile) * element > MOST_HALO_BYTES && len > LANES {
                len /= 2;
                patch.cut(SHORT_LINE.min(len), len);
            }
        }
        let mut bytes = 0;
        let place = |input: &Placed| {
            let offset = is_copied(input).then_some(bytes)?;
            bytes += (with_halo(&patch.tile) * input.size).next_multiple_of(LINE);
            Some(offset)
        };
        self.copies.push(self.inputs.iter().map(place).collect());
        self.scratch_bytes = self.scratch_bytes.max(bytes);
        self.patches.push(patch);
    }

    pub fn len(&self) -> usize {
        self.outputs[0].layout.len()
    }
}

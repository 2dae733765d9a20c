//! Where a stencil's pass finds its inputs and outputs.

use smallvec::SmallVec;
use ufunctor_kernels::isa::memory::can_bypass_cache;

use super::Assembler;
use super::streams::Operands;
use crate::Result;
use crate::ir::{Kind, NodeId, Value};
use crate::plan::tuning::BYTES_WORTH_BYPASSING;
use crate::plan::{Pass, Placed, StencilPass, Work};

impl Assembler<'_> {
    pub(super) fn stencil_pass(
        &mut self,
        id: NodeId,
        places: SmallVec<[Value; 1]>,
        task: usize,
    ) -> Result<Pass> {
        let graph = self.graph;
        let Kind::Stencil(step) = &graph.nodes[id].kind else {
            unreachable!("its task is a stencil")
        };
        let (mut operands, mut allocates) = (Operands::default(), SmallVec::new());
        let mut placed = |view: &Value| {
            let ((buffer, is_new), size) = (self.buffer(view)?, view.dtype.size());
            allocates.extend(is_new.then_some(buffer));
            let unit = if graph.nodes[view.node].is_leaf() { 1 } else { size as isize };
            let layout = view.layout.axes().map(|(len, stride)| (len, stride * unit)).collect();
            Ok(Placed {
                operand: operands.buffer(buffer),
                offset: view.offset * unit,
                layout,
                size,
            })
        };
        let inputs: Vec<_> =
            graph.nodes[id].operands.iter().map(&mut placed).collect::<Result<_>>()?;
        let outputs: Vec<_> = places.iter().map(&mut placed).collect::<Result<_>>()?;
        let element: usize = inputs.iter().chain(&outputs).map(|placed| placed.size).sum();
        let bypasses_cache = can_bypass_cache(graph.settings.target.cpu)
            && places[0].len().saturating_mul(element) >= BYTES_WORTH_BYPASSING;
        let pass = StencilPass::new(
            step.clone(),
            inputs,
            outputs,
            &self.tasks[task].order,
            bypasses_cache,
        );
        Ok(Pass {
            operands: operands.all,
            work: Work::Stencil(pass),
            allocates,
            frees: SmallVec::new(),
        })
    }
}

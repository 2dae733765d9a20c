//! The pass of a task that adds elements to bins, or packs bools into words.

use smallvec::SmallVec;

use super::Assembler;
use super::streams::Operands;
use crate::Result;
use crate::ir::{Kind, Node, NodeId};
use crate::plan::phase::PhaseBuilder;
use crate::plan::sum_order::count_segment;
use crate::plan::{CountPass, Map, Pass, Stream, Work};

impl Assembler<'_> {
    pub(super) fn count_pass(&mut self, id: NodeId, task: usize) -> Result<Pass> {
        let (place, mut operands) = (self.graph.whole(id, 0), Operands::default());
        let (buffer, _) = self.buffer(&place)?;
        let operand = operands.buffer(buffer);
        let bins = Stream::consecutive(operand, place.len(), place.dtype.size());
        let (task, mut builder) = (&self.tasks[task], PhaseBuilder::new(self.graph));
        let Node { kind, operands: values, .. } = &self.graph.nodes[id];
        let (packs, size) = (*kind == Kind::Bits, values[0].dtype.size());
        // The operands stay in the program's scratch, so only the size of this stream counts.
        for root in builder.add(&task.body, |read| self.stream(read, task, &mut operands)) {
            builder.store(root, Stream::consecutive(operand, task.len(), size));
        }
        let (program, _) = builder.finish(task.len()).expect("it has stores");
        let segment = count_segment(task.len(), if packs { 1 } else { place.len() });
        let map = Map::in_scratch(program, task.len());
        let work = Work::Count(CountPass { map, bins, segment, packs });
        Ok(Pass {
            operands: operands.all,
            work,
            allocates: [buffer][..].into(),
            frees: SmallVec::new(),
        })
    }
}

//! The types and shapes of a graph's nodes, while the graph is still being built.

use ufunctor_kernels::element::promotion::default_type;
use ufunctor_kernels::registry::Settings;

use super::untyped::{NodeId, UntypedGraph};
use super::{Lowered, Lowering, Results};
use crate::array::Raw;
use crate::array::layout::Dims;
use crate::error::at;
use crate::run::Builder;
use crate::{DType, Result};

/// Lowers the nodes that it is asked about, each once, into a plan that never runs.
pub(crate) struct Probe {
    builder: Builder,
    settings: Settings,
    /// A node that has not been lowered has no results.
    lowered: Vec<Results>,
}

impl Probe {
    pub fn new(inputs: &[&Raw], settings: Settings) -> Self {
        Self { builder: Builder::new(inputs, &[], settings), settings, lowered: Vec::new() }
    }

    /// A weak scalar has its default type. `graph` may only have grown since the last call.
    pub fn type_and_shape(&mut self, graph: &UntypedGraph, root: NodeId) -> Result<(DType, Dims)> {
        self.lowered.resize_with(graph.nodes().len(), Results::new);
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let (node, span) = &graph.nodes()[id];
            let known = pending.len();
            pending.extend(node.operands.iter().filter(|&&id| self.lowered[id].is_empty()));
            if pending.len() > known {
                continue;
            }
            pending.pop();
            if self.lowered[id].is_empty() {
                let mut lowering = Lowering { builder: &mut self.builder, settings: self.settings };
                let results = lowering.node(node, &self.lowered);
                let results = results.and_then(|results| lowering.stand_ins(results));
                self.lowered[id] = results.map_err(|error| at(error, span.clone()))?;
            }
        }
        Ok(match &self.lowered[root][0] {
            &Lowered::Weak(scalar) => (default_type(scalar, self.settings.fp64), Dims::new()),
            Lowered::Strong(value) => (value.dtype(), value.shape().into()),
        })
    }
}

impl Lowering<'_> {
    /// Constants of the same types and shapes, so that no node costs more for what feeds it.
    fn stand_ins(&mut self, mut results: Results) -> Result<Results> {
        for result in &mut results {
            if let Lowered::Strong(value) = result {
                *value = self.full(&0.0.into(), value.shape(), Some(value.dtype()))?;
            }
        }
        Ok(results)
    }
}

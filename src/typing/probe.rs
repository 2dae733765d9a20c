//! The types and shapes of a graph's nodes, while the graph is still being built.

use ufunctor_kernels::element::promotion::default_type;
use ufunctor_kernels::registry::Settings;

use super::untyped::{NodeId, UntypedGraph};
use super::{Lowered, Lowering, Results};
use crate::array::Raw;
use crate::array::layout::Dims;
use crate::error::at;
use crate::ir::Graph;
use crate::{DType, Result};

/// Lowers the nodes that it is asked about, each once, into a graph that is never planned.
pub(crate) struct Probe {
    typed: Graph,
    pub settings: Settings,
    /// A node that has not been lowered has no results.
    lowered: Vec<Results>,
}

impl Probe {
    pub fn new(inputs: &[&Raw], outputs: &[&Raw], settings: Settings) -> Self {
        Self { typed: Graph::new(inputs, outputs, settings), settings, lowered: Vec::new() }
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
                let mut lowering = Lowering { graph: &mut self.typed, settings: self.settings };
                let results = lowering.node(node, &self.lowered);
                self.lowered[id] = results.map_err(|error| at(error, span.clone()))?;
            }
        }
        Ok(match &self.lowered[root][0] {
            &(Lowered::Weak(scalar) | Lowered::Parameter(_, scalar)) => {
                (default_type(scalar, self.settings.fp64), Dims::new())
            }
            Lowered::Strong(value) => (value.dtype(), value.shape().into()),
        })
    }
}

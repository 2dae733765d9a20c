//! The types and shapes of a graph's nodes, while the graph is still being built.

use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::element::promotion::{compute_type, default_type};
use ufunctor_kernels::registry::Settings;

use super::untyped::{NodeId, UntypedGraph};
use super::{Lowered, Lowering, Results};
use crate::array::Raw;
use crate::array::layout::{Dims, Tuple};
use crate::error::at;
use crate::ir::Graph;
use crate::{DType, Result, bail};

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

    /// Whether some answer so far depended on the arrays' values.
    pub fn has_read_values(&self) -> bool {
        self.typed.depends_on_values
    }

    /// A weak scalar has its default type. `arrays` are the inputs and then the outputs that it was made
    /// for, and `graph` may only have grown since the last call.
    pub fn type_and_shape(
        &mut self,
        graph: &UntypedGraph,
        arrays: &[&Raw],
        root: NodeId,
    ) -> Result<(DType, Dims)> {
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
                let mut lowering =
                    Lowering { graph: &mut self.typed, settings: self.settings, arrays };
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

    /// Computes a node of one element, on the terms of [`type_and_shape`](Self::type_and_shape).
    pub fn item(&mut self, graph: &UntypedGraph, arrays: &[&Raw], root: NodeId) -> Result<Scalar> {
        let (dtype, shape) = self.type_and_shape(graph, arrays, root)?;
        if shape.iter().any(|&len| len != 1) {
            bail!(
                Shape,
                "only an array of one element has an item, not one of shape {}",
                Tuple(&shape)
            );
        }
        let mut lowering = Lowering { graph: &mut self.typed, settings: self.settings, arrays };
        let value = lowering.cast(&self.lowered[root][0], Some(compute_type(dtype)))?;
        Ok(lowering.scalars([value])?[0])
    }
}

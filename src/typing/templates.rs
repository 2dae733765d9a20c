//! Parts of a graph that can be written out only once the types and shapes of their operands are known.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Probe;
use super::untyped::{Action, NodeId, Number, UntypedGraph};
use crate::Result;
use crate::array::Raw;

/// A formula, as the graph sees it.
pub(crate) trait Template: Send + Sync + fmt::Debug {
    /// Adds its nodes, and gives its results.
    fn expand(
        &self,
        call: &TemplateCall,
        operands: &[NodeId],
        graph: &mut UntypedGraph,
        probe: &mut Probe,
        arrays: &[&Raw],
    ) -> Result<Vec<NodeId>>;

    /// Whether keeping it alive could keep a user's memory, files or locks.
    fn owns_resources(&self) -> bool;
}

#[derive(Clone, Debug)]
pub(crate) struct TemplateCall {
    pub template: Arc<dyn Template>,
    /// The name of each operand.
    pub names: Vec<String>,
    /// Names of numbers, which the formula computes with as it does with literals.
    pub numbers: Vec<(String, Number)>,
}

impl TemplateCall {
    fn key(&self) -> impl Eq + std::hash::Hash {
        (Arc::as_ptr(&self.template).addr(), &self.names, &self.numbers)
    }
}
equal_by_key!(TemplateCall);

/// The graph with its templates written out. `roots` become its own, and `probe` must be new.
pub(crate) fn expand(
    graph: &UntypedGraph,
    roots: &mut [NodeId],
    probe: &mut Probe,
    arrays: &[&Raw],
) -> Result<UntypedGraph> {
    let (nodes, mut plain) = (graph.nodes(), UntypedGraph::default());
    let mut results: Vec<Vec<NodeId>> = Vec::with_capacity(nodes.len());
    for (node, span) in nodes {
        let operands: SmallVec<[NodeId; 3]> =
            node.operands.iter().map(|&id| results[id][0]).collect();
        results.push(match &node.action {
            Action::Template(call) => {
                call.template.expand(call, &operands, &mut plain, probe, arrays)?
            }
            &Action::Result { index, of }
                if matches!(nodes[node.operands[0]].0.action, Action::Template(_)) =>
            {
                vec![*super::result(&results[node.operands[0]], index, of, "formula")?]
            }
            action => vec![plain.add(action.clone(), &operands, span.clone())],
        });
    }
    roots.iter_mut().for_each(|root| *root = results[*root][0]);
    Ok(plain)
}

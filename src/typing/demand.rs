//! Which passes would compute each node of a graph.

use super::untyped::{Action, NodeId, UntypedGraph};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    Unused,
    /// Only the pass that this node takes over its operand with this index.
    OnePass(NodeId, usize),
    Shared,
}

/// The demand for each node. A shared node counts as a pass of its own, since it is either stored
/// or cheap, so that what only it uses stays fused.
pub(super) fn demands(graph: &UntypedGraph, roots: &[NodeId]) -> Vec<Demand> {
    let nodes = graph.nodes();
    let mut demands = vec![Demand::Unused; nodes.len()];
    roots.iter().for_each(|&root| demands[root] = Demand::OnePass(nodes.len(), 0));
    for (id, (node, _)) in nodes.iter().enumerate().rev() {
        let takes_passes = matches!(
            node.action,
            Action::Reduce { .. }
                | Action::Scan { .. }
                | Action::View(_)
                | Action::Concat { .. }
                | Action::Stack { .. }
        );
        for (index, &operand) in node.operands.iter().enumerate() {
            let pass = match demands[id] {
                Demand::Unused => break,
                _ if takes_passes => Demand::OnePass(id, index),
                Demand::Shared => Demand::OnePass(id, 0),
                own @ Demand::OnePass(..) => own,
            };
            let is_alone = [Demand::Unused, pass].contains(&demands[operand]);
            demands[operand] = if is_alone { pass } else { Demand::Shared };
        }
    }
    demands
}

//! What one task computes, with its views pushed down to what it reads.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::storing::Stored;
use crate::ir::{Graph, Kind, NodeId, StepId, Value, through};

/// One output of one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wire {
    pub item: usize,
    pub output: usize,
}

pub enum Item {
    /// A view of a leaf or of a stored node, in the task's shape.
    Read(Value),
    Step(StepId, SmallVec<[Wire; 3]>),
}

/// Items, each after its operands.
#[derive(Default)]
pub struct Body {
    pub items: Vec<Item>,
    pub roots: SmallVec<[Wire; 1]>,
}

impl Body {
    /// Unfolds `roots` down to stored nodes, other than `own`. It needs no recursion, since a chain
    /// may be any length.
    pub(super) fn new(
        graph: &Graph,
        stored: &Stored,
        roots: &[Value],
        own: Option<NodeId>,
    ) -> Self {
        let mut body = Self::default();
        let mut wires = FxHashMap::<Value, Wire>::default();
        let mut pending: Vec<Value> = roots.iter().rev().cloned().collect();
        while let Some(view) = pending.pop() {
            let node = &graph.nodes[view.node];
            if wires.contains_key(&view) {
                continue;
            } else if node.is_leaf() || stored.has(view.node) && own != Some(view.node) {
                wires.insert(view.clone(), Wire { item: body.items.len(), output: 0 });
                body.items.push(Item::Read(view));
                continue;
            }
            let pushed = |operand| through(node, operand, &view).expect("or it would be stored");
            let mut operands: SmallVec<[Value; 3]> = node.operands.iter().map(pushed).collect();
            let known: Option<SmallVec<[Wire; 3]>> =
                operands.iter().map(|operand| wires.get(operand).copied()).collect();
            match (known, &node.kind) {
                (Some(operands), &Kind::Step(step)) => {
                    // Two outputs of one call give two equal items, which the program merges.
                    let wire = Wire { item: body.items.len(), output: view.output };
                    body.items.push(Item::Step(step, operands));
                    wires.insert(view, wire);
                }
                (Some(copied), _) => _ = wires.insert(view, copied[0]),
                (None, _) => {
                    // The costliest operand goes first, which keeps fewer values waiting.
                    operands.reverse();
                    operands.sort_by(|a, b| stored.costs[a.node].total_cmp(&stored.costs[b.node]));
                    pending.push(view);
                    pending.extend(operands);
                }
            }
        }
        body.roots = roots.iter().map(|root| wires[root]).collect();
        body
    }

    pub fn reads(&self) -> impl Iterator<Item = &Value> + Clone {
        self.items
            .iter()
            .filter_map(|item| if let Item::Read(view) = item { Some(view) } else { None })
    }

    /// What it reads through tables and extensions, so at any position.
    pub fn sources<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = &'a Value> + Clone {
        self.reads().filter_map(|read| graph.nodes[read.node].source())
    }

    /// All that must be computed before it.
    pub fn needs<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = &'a Value> + Clone {
        self.reads().chain(self.sources(graph))
    }

    pub fn can_fail(&self, graph: &Graph) -> bool {
        self.items
            .iter()
            .any(|item| matches!(item, Item::Step(step, _) if graph.steps[*step].can_fail))
    }
}

//! Tasks: the walks that a plan would make if none shared a pass, in an order that keeps few arrays alive.

use smallvec::SmallVec;

use super::storing::Stored;
use super::{Body, has_no_repeats, is_in_place};
use crate::array::layout::Dims;
use crate::ir::{Graph, Kind, NodeId, ReduceStep, Value, memory_order};
use crate::plan::Goals;
use crate::plan::sum_order::ReductionShape;

/// What becomes of the roots of a task's body.
pub enum Goal {
    /// Each goes to one of these views: of a stored node, of a part of a join, or of an output.
    Store(SmallVec<[Value; 1]>),
    /// They go to this node's reducer.
    Reduce(NodeId, ReductionShape),
    /// They are in memory, and this node's stencil writes these views from them.
    Stencil(NodeId, SmallVec<[Value; 1]>),
    /// They go to this node's bins.
    Count(NodeId),
}

pub struct Task {
    pub goal: Goal,
    pub shape: Dims,
    /// The order in which it walks the axes, outermost first.
    pub order: Dims,
    pub body: Body,
}

impl Task {
    /// The node that it computes, or a part of. It is an array if it writes outputs.
    pub fn node(&self) -> NodeId {
        match &self.goal {
            Goal::Store(places) | Goal::Stencil(_, places) => places[0].node,
            Goal::Reduce(node, _) | Goal::Count(node) => *node,
        }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether it runs something that may fail or panic.
    pub fn can_fail(&self, graph: &Graph) -> bool {
        let is_users = |step: &ReduceStep| step.reducer.user_identity().is_some();
        self.body.can_fail(graph)
            || matches!(&graph.nodes[self.node()].kind, Kind::Reduce(step) if is_users(step))
    }
}

/// A task, or a join that waits for its parts.
#[derive(Default)]
struct Entry {
    task: Option<Task>,
    /// The entries to do first, in order.
    needs: Vec<usize>,
    /// The bytes that it leaves alive, and the most that are alive on the way there.
    kept: usize,
    peak: usize,
}

struct Entries<'a> {
    graph: &'a Graph,
    stored: &'a Stored,
    all: Vec<Entry>,
    of_node: Vec<usize>,
}

pub(super) fn in_order(graph: &Graph, stored: &Stored, goals: &Goals) -> Vec<Task> {
    let mut entries =
        Entries { graph, stored, all: Vec::new(), of_node: vec![0; graph.nodes.len()] };
    for id in (0..graph.nodes.len()).filter(|&id| stored.has(id)) {
        entries.of_node[id] = entries.add_node(id);
    }
    let (first, last) = match goals {
        Goals::Results(results) => {
            let computed = results.iter().filter(|result| result.len() > 0);
            (computed.map(|result| entries.of_node[result.node]).collect(), Vec::new())
        }
        Goals::Outputs { values, is_atomic: false } if is_one_stencil(graph, values) => {
            let (id, place) = (values[0].node, graph.output(0));
            let order = place.layout.memory_order();
            let goal = Goal::Stencil(id, [place].into());
            (vec![entries.add_task(goal, &graph.nodes[id].operands, order, 0)], Vec::new())
        }
        Goals::Outputs { values, .. } => {
            // All that the outputs need comes before any of them is written.
            let last = entries.add_outputs(values);
            (last.iter().flat_map(|&entry| entries.all[entry].needs.clone()).collect(), last)
        }
    };
    let first = entries.add(None, first, 0);
    let mut pending: Vec<usize> = last.into_iter().chain([first]).collect();
    let mut tasks = Vec::new();
    while let Some(&index) = pending.last() {
        let needs = std::mem::take(&mut entries.all[index].needs);
        if needs.is_empty() {
            tasks.extend(entries.all[index].task.take());
            pending.pop();
        }
        pending.extend(needs.into_iter().rev());
    }
    tasks
}

/// Whether the only value is all that a stencil gives, which can then write the output itself. It reads
/// no old values, since only an update and a mask do.
fn is_one_stencil(graph: &Graph, values: &[Value]) -> bool {
    let [value] = values else { return false };
    let node = &graph.nodes[value.node];
    matches!(node.kind, Kind::Stencil(_))
        && node.types.len() == 1
        && value.len() > 0
        && is_in_place(graph, value)
}

impl Entries<'_> {
    fn add_node(&mut self, id: NodeId) -> usize {
        let (graph, node) = (self.graph, &self.graph.nodes[id]);
        match &node.kind {
            Kind::Reduce(reduction) => {
                let shape = node.operands[0].shape();
                let (mut walk, mut order) = ReductionShape::new(shape, &node.order, reduction);
                // Short rows would be made only to be transposed, if no operand lies in their order.
                let is_made = || {
                    let body = Body::new(graph, self.stored, &node.operands, Some(id));
                    !body.reads().any(has_no_repeats)
                };
                if let Some(columns) = walk.as_columns(reduction).filter(|_| is_made()) {
                    order.sort_by_key(|&axis| !reduction.is_reduced[axis]);
                    walk = columns;
                }
                self.add_task(Goal::Reduce(id, walk), &node.operands, order, 0)
            }
            Kind::Stencil(_) => {
                let places = (0..node.types.len()).map(|output| graph.whole(id, output)).collect();
                self.add_task(
                    Goal::Stencil(id, places),
                    &node.operands,
                    node.order.clone(),
                    node.bytes(),
                )
            }
            Kind::Count(_) | Kind::Bits => {
                let order = memory_order(node.operands.iter().map(|operand| &operand.layout));
                self.add_task(Goal::Count(id), &node.operands, order, node.bytes())
            }
            &Kind::Join(axis) => {
                let (mut place, mut parts) = (graph.whole(id, 0), Vec::new());
                for part in node.operands.iter().filter(|part| part.len() > 0) {
                    place.layout.shape[axis] = part.shape()[axis];
                    let goal = Goal::Store([place.clone()].into());
                    parts.push(self.add_task(
                        goal,
                        std::slice::from_ref(part),
                        node.order.clone(),
                        0,
                    ));
                    place.offset += part.shape()[axis] as isize * place.layout.strides[axis];
                }
                self.add(None, parts, node.bytes())
            }
            _ => {
                let outputs = self.stored.needed_outputs(id).map(|output| graph.whole(id, output));
                let places: SmallVec<[Value; 1]> = outputs.collect();
                self.add_task(
                    Goal::Store(places.clone()),
                    &places,
                    node.order.clone(),
                    node.bytes(),
                )
            }
        }
    }

    /// Outputs of one shape are written together, since each may read the others' old values.
    fn add_outputs(&mut self, values: &[Value]) -> Vec<usize> {
        let mut indices: Vec<usize> = (0..values.len()).filter(|&i| values[i].len() > 0).collect();
        indices.sort_by_key(|&index| values[index].shape());
        let add = |group: &[usize]| {
            let places: SmallVec<[Value; 1]> =
                group.iter().map(|&index| self.graph.output(index)).collect();
            let roots: Vec<Value> = group.iter().map(|&index| values[index].clone()).collect();
            let order = places[0].layout.memory_order();
            self.add_task(Goal::Store(places), &roots, order, 0)
        };
        indices.chunk_by(|&a, &b| values[a].shape() == values[b].shape()).map(add).collect()
    }

    fn add_task(&mut self, goal: Goal, roots: &[Value], order: Dims, kept: usize) -> usize {
        let mut task = Task { goal, shape: roots[0].shape().into(), order, body: Body::default() };
        task.body = Body::new(self.graph, self.stored, roots, Some(task.node()));
        let computed = task.body.needs(self.graph).filter(|read| self.stored.has(read.node));
        let needs = computed.map(|read| self.of_node[read.node]).collect();
        self.add(Some(task), needs, kept)
    }

    /// What needs the most memory beyond its own result goes first, as in Sethi and Ullman's order.
    fn add(&mut self, task: Option<Task>, mut needs: Vec<usize>, kept: usize) -> usize {
        needs.sort_by_key(|&need| {
            let Entry { kept, peak, .. } = self.all[need];
            (std::cmp::Reverse(peak - kept), kept, need)
        });
        needs.dedup();
        let (mut alive, mut peak) = (0_usize, 0);
        for need in needs.iter().map(|&need| &self.all[need]) {
            peak = alive.saturating_add(need.peak).max(peak);
            alive = alive.saturating_add(need.kept);
        }
        self.all.push(Entry { task, needs, kept, peak: alive.saturating_add(kept).max(peak) });
        self.all.len() - 1
    }
}

//! The one place that decides what is stored, and where passes are cut.
//!
//! 1. `storing` picks the nodes that are computed once, by a cost model. The others are computed
//!    wherever they are needed.
//! 2. `tasks` gives each such node a [`Body`], in which every view has been pushed down to what it
//!    reads, and orders the tasks to keep few arrays alive. `packing` adds some that save gathers.
//! 3. `passes` puts each task into a phase of a pass. It joins an earlier one if it can.
//!
//! A node that is computed once need not reach memory. It stays in registers if its readers are in
//! its phase, and in scratch if they are in its pass.

mod body;
mod packing;
mod passes;
mod storing;
mod tasks;

pub(super) use self::body::{Body, Item, Wire};
pub(super) use self::passes::{Group, Grouping};
pub(super) use self::tasks::{Goal, Task};
use super::Goals;
use crate::ir::{Graph, Kind, Value};

/// The tasks that reach `goals`, and their passes. Each result becomes a whole node of its own.
pub(super) fn fuse(graph: &mut Graph, goals: &mut Goals) -> (Vec<Task>, Grouping) {
    let mut forced = Vec::new();
    if let Goals::Results(results) = goals {
        let mut taken = rustc_hash::FxHashSet::default();
        for result in results {
            if !is_whole(graph, result) || !taken.insert((result.node, result.output)) {
                *result = graph.private_copy(result);
            }
            forced.push(result.clone());
        }
    }
    let mut stored = storing::choose(graph, &forced, goals.outputs());
    if let Goals::Outputs { values, is_atomic } = goals {
        let must_wait = |&index: &usize| must_wait(graph, &stored, &values[index], *is_atomic);
        let waiting: Vec<usize> = (0..values.len()).filter(must_wait).collect();
        for &index in &waiting {
            values[index] = graph.private_copy(&values[index]);
            forced.push(values[index].clone());
        }
        if !waiting.is_empty() {
            stored = storing::choose(graph, &forced, values);
        }
    }
    let tasks = tasks::in_order(graph, &stored, goals);
    let tasks = packing::pack(graph, tasks);
    passes::group(graph, tasks, goals)
}

/// Whether `value` is every element of a computed node, once.
fn is_whole(graph: &Graph, value: &Value) -> bool {
    let node = &graph.nodes[value.node];
    !node.is_leaf()
        && value.offset == 0
        && value.len() == node.layout.len()
        && value.layout.is_dense(1)
}

/// Whether an output's value must be stored before any output is written. A pass may read old elements
/// only at the position that it overwrites, and an atomic one may not fail.
fn must_wait(graph: &Graph, stored: &storing::Stored, value: &Value, is_atomic: bool) -> bool {
    if value.len() == 0 {
        return false;
    }
    let body = Body::new(graph, stored, std::slice::from_ref(value), None);
    let is_stale = |read: &Value| is_old(graph, read) && !is_in_place(graph, read);
    body.reads().any(is_stale)
        || body.sources(graph).any(|source| is_old(graph, source))
        || is_atomic && body.can_fail(graph)
}

/// Whether a view reads the values that an output had before the plan.
fn is_old(graph: &Graph, read: &Value) -> bool {
    let outputs = graph.inputs..graph.inputs + graph.outputs;
    matches!(graph.nodes[read.node].kind, Kind::Array(index) if outputs.contains(&index))
}

/// Whether a view of a node has each of that node's elements at its own index.
fn is_in_place(graph: &Graph, view: &Value) -> bool {
    let node = &graph.nodes[view.node];
    let is_same = |((len, stride), (own_len, own_stride))| {
        len == own_len && (len == 1 || stride == own_stride)
    };
    view.offset == 0
        && view.dtype.size() == node.types[view.output].size()
        && view.shape().len() == node.layout.shape.len()
        && view.layout.axes().zip(node.layout.axes()).all(is_same)
}

fn has_no_repeats(view: &Value) -> bool {
    view.layout.axes().all(|(len, stride)| len == 1 || stride != 0)
}

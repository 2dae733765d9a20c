//! Copying a strided input once, where a task would otherwise gather it again for each repeat.

use rustc_hash::FxHashMap;

use super::{Body, Goal, Item, Task, Wire, is_old};
use crate::array::layout::Layout;
use crate::ir::{Graph, Kind, Value};
use crate::plan::tuning::{GATHER_COST, MOST_PACKED_BYTES, PASS_COST, store_cost};

/// Puts the copies first, where they come between no tasks that could share a pass.
pub(super) fn pack(graph: &mut Graph, mut tasks: Vec<Task>) -> Vec<Task> {
    let (mut copies, mut known, mut room) = (Vec::new(), FxHashMap::default(), MOST_PACKED_BYTES);
    let may_pack = |task: &&mut Task| !matches!(task.goal, Goal::Stencil(..));
    for Task { order, body, .. } in tasks.iter_mut().filter(may_pack) {
        for item in &mut body.items {
            let Item::Read(view) = item else { continue };
            let Some(once) = worth_packing(graph, view, order) else { continue };
            let key = (once, order.clone());
            if !known.contains_key(&key)
                && let Some(left) = room.checked_sub(key.0.len() * key.0.dtype.size())
            {
                let packed = graph.copy_in_order(&key.0, order);
                let roots = [Wire { item: 0, output: 0 }].into();
                let body = Body { items: vec![Item::Read(key.0.clone())], roots };
                let (goal, shape) = (Goal::Store([packed.clone()].into()), packed.shape().into());
                copies.push(Task { goal, shape, order: order.clone(), body });
                known.insert(key.clone(), packed);
                room = left;
            }
            if let Some(packed) = known.get(&key) {
                let layout = packed.layout.broadcast_to(view.shape()).expect("it was a broadcast");
                *view = Value { layout, ..*packed };
            }
        }
    }
    copies.append(&mut tasks);
    copies
}

/// The view without its repeats, if gathering those costs more than a copy.
fn worth_packing(graph: &Graph, view: &Value, order: &[usize]) -> Option<Value> {
    let inner = *order.iter().rfind(|&&axis| view.shape()[axis] > 1)?;
    let is_input = matches!(graph.nodes[view.node].kind, Kind::Array(_)) && !is_old(graph, view);
    if !is_input || [0, view.dtype.size() as isize].contains(&view.layout.strides[inner]) {
        return None;
    }
    let once = |(len, stride)| (if stride == 0 { 1 } else { len }, stride);
    let layout: Layout = view.layout.axes().map(once).collect();
    let bytes = layout.len().checked_mul(view.dtype.size())?;
    let saved = (view.len() - layout.len()) as f64 * GATHER_COST;
    (saved > bytes as f64 / 4.0 * store_cost(bytes) + PASS_COST).then(|| Value { layout, ..*view })
}

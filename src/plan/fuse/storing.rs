//! The cost model: which nodes are computed once, and which again wherever they are needed.
//!
//! It goes from the results back to the inputs, so each node knows all the ways it is needed. A node
//! is stored if the elements that would be computed again cost more than its trip through memory.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Graph, Kind, Node, NodeId, Value, Yield, through};
use crate::plan::tuning::{
    BYTES_WORTH_FREEING, BYTES_WORTH_SPARING, GATHER_COST, LOAD_COST, MOST_HELD, MOST_USES,
    PASS_COST, SPARING_FACTOR, store_cost, usual_cost,
};

/// What has been decided about each node.
pub(super) struct Stored {
    is_stored: Vec<bool>,
    /// A bit for each output that anything needs.
    needed: Vec<u8>,
    /// The cost of an element, if nothing that it needs were stored by choice.
    pub costs: Vec<f64>,
}

impl Stored {
    pub fn has(&self, node: NodeId) -> bool {
        self.is_stored[node]
    }

    pub fn needed_outputs(&self, node: NodeId) -> impl Iterator<Item = usize> {
        let needed = self.needed[node];
        (0..8).filter(move |output| needed >> output & 1 == 1)
    }
}

/// A task, by any number that tells it from the others, and the view of a node that it needs.
type Use = (usize, Value);

/// Chooses for a graph that stores the nodes of `forced`, and writes `outputs` to existing arrays.
pub(super) fn choose(graph: &Graph, forced: &[Value], outputs: &[Value]) -> Stored {
    let count = graph.nodes.len();
    let mut stored =
        Stored { is_stored: vec![false; count], needed: vec![0; count], costs: costs(graph) };
    let mut uses: Vec<Vec<Use>> = vec![Vec::new(); count];
    let add_use = |uses: &mut [Vec<Use>], needed: &mut [u8], task: usize, view: Value| {
        let (node, known) = (&graph.nodes[view.node], &mut uses[view.node]);
        if view.len() > 0 {
            needed[view.node] |= 1 << view.output;
            let is_same = |(own, other): &Use| {
                *own == task && other.offset == view.offset && other.layout.is_same(&view.layout)
            };
            if node.is_elementwise() && known.len() <= MOST_USES && !known.iter().any(is_same) {
                known.push((task, view));
            }
        }
    };
    for value in forced.iter().filter(|value| value.len() > 0) {
        stored.is_stored[value.node] = true;
        stored.needed[value.node] |= 1 << value.output;
    }
    for value in outputs {
        add_use(&mut uses, &mut stored.needed, 0, value.clone());
    }
    let (mut tasks, on_totals) = (1.., on_totals(graph));
    for (id, node) in graph.nodes.iter().enumerate().rev() {
        let own = std::mem::take(&mut uses[id]);
        if let Some(source) = node.source().filter(|_| stored.needed[id] != 0) {
            stored.is_stored[source.node] = !graph.nodes[source.node].is_leaf();
            stored.needed[source.node] |= 1 << source.output;
        }
        if stored.needed[id] == 0 || node.is_leaf() {
            continue;
        }
        if let Kind::Stencil(_) = node.kind {
            let computed = node.operands.iter().filter(|of| !graph.nodes[of.node].is_leaf());
            computed.for_each(|operand| stored.is_stored[operand.node] = true);
        }
        let is_fused = node.is_elementwise()
            && !(stored.is_stored[id] || node.ends_reduction || own.len() > MOST_USES)
            && !is_worth_storing(graph, node, stored.costs[id], &own, on_totals[id]);
        let pushed = is_fused.then(|| push_down(node, &own)).flatten();
        stored.is_stored[id] = pushed.is_none();
        let pushed = pushed.unwrap_or_else(|| {
            // Each part of a join is a task of its own.
            let mut task = tasks.next().unwrap_or(0);
            let operand = |operand: &Value| {
                let is_join = matches!(node.kind, Kind::Join(_));
                task = if is_join { tasks.next().unwrap_or(0) } else { task };
                (task, operand.clone())
            };
            node.operands.iter().map(operand).collect()
        });
        for (task, view) in pushed {
            add_use(&mut uses, &mut stored.needed, task, view);
        }
    }
    free_temporaries(graph, forced, &mut stored);
    stored
}

fn is_worth_storing(
    graph: &Graph,
    node: &Node,
    cost: f64,
    uses: &[Use],
    is_on_totals: bool,
) -> bool {
    let repeats =
        uses.iter().map(|(_, view)| view.len() as f64).sum::<f64>() - node.layout.len() as f64;
    let bytes = if is_on_totals { 0 } else { node.bytes() };
    let is_spared = graph.is_for_files && bytes >= BYTES_WORTH_SPARING;
    let per_word = store_cost(bytes) * if is_spared { SPARING_FACTOR } else { 1.0 };
    repeats * cost > node.bytes() as f64 / 4.0 * per_word + PASS_COST
}

/// Which nodes are made from the totals of reductions alone. Such a node is stored in their place, so
/// it costs no trip through memory of its own.
fn on_totals(graph: &Graph) -> Vec<bool> {
    let mut found: Vec<bool> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        let suits = |operand: &Value| match graph.nodes[operand.node].kind {
            Kind::Constant(_) => true,
            _ => found[operand.node] && super::has_no_repeats(operand),
        };
        found.push(match &node.kind {
            Kind::Reduce(reduction) => reduction.yields != Yield::Running,
            _ => node.is_elementwise() && node.operands.iter().all(suits),
        });
    }
    found
}

/// The uses of the node's operands, if every view reaches them.
fn push_down(node: &Node, uses: &[Use]) -> Option<SmallVec<[Use; 3]>> {
    let mut pushed = SmallVec::new();
    for (task, view) in uses {
        for operand in &node.operands {
            pushed.push((*task, through(node, operand, view)?));
        }
    }
    Some(pushed)
}

/// What computing an element of each node costs, beyond reading it from memory. Shared parts count
/// once per path, which errs towards storing.
fn costs(graph: &Graph) -> Vec<f64> {
    let mut costs: Vec<f64> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        let width = |dtype: crate::DType| dtype.size() as f64 / 4.0;
        let of_operand = |operand: &Value| match graph.nodes[operand.node].kind {
            Kind::Constant(_) => 0.0,
            Kind::Counter => GATHER_COST,
            _ => {
                let is_array = matches!(graph.nodes[operand.node].kind, Kind::Array(_));
                let unit = if is_array { operand.dtype.size() as isize } else { 1 };
                let inner = node.order.iter().rfind(|&&axis| operand.shape()[axis] > 1);
                let stride = inner.map_or(0, |&axis| operand.layout.strides[axis]);
                let gather = if stride == 0 || stride == unit { 0.0 } else { GATHER_COST };
                costs[operand.node] + gather + LOAD_COST * width(operand.dtype)
            }
        };
        let own = match node.kind {
            Kind::Step(step) => {
                let widest = width(node.types[0]).max(width(node.operands[0].dtype));
                usual_cost(graph.steps[step].cost) * widest
            }
            _ => 0.0,
        };
        let is_fusable = node.is_elementwise() && !node.ends_reduction;
        let loads = || node.operands.iter().map(of_operand).sum::<f64>();
        let cost = if is_fusable { own + loads() - LOAD_COST * width(node.types[0]) } else { 0.0 };
        costs.push(cost.clamp(0.0, 1e12));
    }
    costs
}

/// Stores each step that gathers up several large temporaries, as a long sum of scans does. They would
/// otherwise all stay alive until the end.
fn free_temporaries(graph: &Graph, forced: &[Value], stored: &mut Stored) {
    let mut is_kept = vec![false; graph.nodes.len()];
    forced.iter().for_each(|value| is_kept[value.node] = true);
    let mut held: Vec<SmallVec<[NodeId; MOST_HELD]>> = Vec::with_capacity(graph.nodes.len());
    for (id, node) in graph.nodes.iter().enumerate() {
        let mut own = SmallVec::new();
        if stored.needed[id] != 0 && !stored.is_stored[id] {
            for &temporary in node.operands.iter().flat_map(|operand| &held[operand.node]) {
                if own.len() < MOST_HELD && !own.contains(&temporary) {
                    own.push(temporary);
                }
            }
            let bytes = own
                .iter()
                .fold(0, |sum: usize, &of: &NodeId| sum.saturating_add(graph.nodes[of].bytes()));
            stored.is_stored[id] =
                !node.is_leaf() && own.len() == MOST_HELD && bytes / 2 >= node.bytes();
        }
        if stored.is_stored[id] {
            own = if node.bytes() >= BYTES_WORTH_FREEING && !is_kept[id] {
                smallvec![id]
            } else {
                smallvec![]
            };
        }
        held.push(own);
    }
}

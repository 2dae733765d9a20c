//! Finding out whether a mask excuses a failure.
//!
//! It does unless an element that it selects depends on one that failed. That may be through any
//! views, joins and reductions, so a graph of flags is built beside the graph of values. None of
//! this runs until a plain attempt has failed.

use std::sync::Arc;

use smallvec::SmallVec;
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::loops::FailureCodes;
use ufunctor_kernels::registry::{Op, exact};

use super::Expr;
use super::lazy::Flattened;
use crate::array::reindex::Reindex;
use crate::typing::OnFailure;
use crate::typing::untyped::{Action, NodeId, Number, Statistic, UntypedGraph};
use crate::typing::{self, Operation};
use crate::{ArrayViewMut, DType, Device, Result, bail};

/// Writes a value where a mask is true, unless one of those elements, or the mask, depends on a failure.
pub(super) fn write_despite_failures(
    value_and_mask: &[Expr; 2],
    outputs: &mut [ArrayViewMut; 1],
    device: &Device,
) -> Result<()> {
    let (codes, settings) = (Arc::new(FailureCodes::default()), device.settings());
    let Flattened { graph, roots, inputs, .. } =
        Flattened::new(value_and_mask, None, &[], settings)?;
    let mut code = 1;
    let (graph, [value, mask]) = loop {
        let mut tracer = Tracer::new(&graph, &codes, code);
        let verdict = tracer.verdict(roots[0], roots[1], outputs[0].shape());
        let plan = typing::compile(&tracer.graph, &[verdict], &inputs, settings)?;
        if plan.run_one(&inputs, device)?.item()? {
            bail!(Value, "{}", codes.message(code).expect("an element has this code"));
        }
        match code.checked_add(1).filter(|&next| codes.message(next).is_some()) {
            Some(next) => code = next,
            None => break (tracer.graph, [0, 1].map(|root| tracer.values[roots[root]])),
        }
    };
    let (target, write) = ([outputs[0].raw()], typing::Write::Where(mask));
    let plan = typing::compile_into(&graph, &[value], write, &inputs, &target, settings)?;
    plan.run_into(&inputs, outputs, device).map(drop)
}

/// A graph in which no call fails, with flags of the elements that depend on one kind of failure.
struct Tracer {
    graph: UntypedGraph,
    /// The counterpart of each node of the original.
    values: Vec<NodeId>,
    /// For each of those, a bool node of its shape, unless it depends on nothing that can fail.
    flags: Vec<Option<NodeId>>,
}

impl Tracer {
    fn new(original: &UntypedGraph, codes: &Arc<FailureCodes>, code: u8) -> Self {
        let mut tracer =
            Self { graph: UntypedGraph::default(), values: Vec::new(), flags: Vec::new() };
        for (node, _) in original.nodes() {
            let operands: SmallVec<[NodeId; 3]> =
                node.operands.iter().map(|&operand| tracer.values[operand]).collect();
            let mut inherited = tracer.inherited(&node.action, &node.operands);
            let value = match &node.action {
                Action::Call { operation, parameters, dtype } if operation.op().is_fallible() => {
                    let [value, own_codes] = [OnFailure::Ignore, OnFailure::Tell(codes.clone())]
                        .map(|on_failure| {
                            let operation = operation.with(on_failure);
                            let (parameters, dtype) = (parameters.clone(), *dtype);
                            tracer.add(Action::Call { operation, parameters, dtype }, &operands)
                        });
                    let code = tracer.scalar(code);
                    let own = tracer.call(&exact::equal, [own_codes, code]);
                    inherited = tracer.either([inherited, Some(own)]);
                    value
                }
                action => tracer.add(action.clone(), &operands),
            };
            let flags = inherited.map(|flags| tracer.shaped_like(value, flags));
            tracer.values.push(value);
            tracer.flags.push(flags);
        }
        tracer
    }

    /// The flags that a node gets from its operands, which are nodes of the original.
    fn inherited(&mut self, action: &Action, operands: &[NodeId]) -> Option<NodeId> {
        let flags: SmallVec<[_; 3]> = operands.iter().map(|&operand| self.flags[operand]).collect();
        let first = flags.iter().find_map(|&flags| flags)?;
        let action = match *action {
            // The first operand gives only its type or shape.
            Action::Bound { .. } | Action::FullLike { .. } => return flags[1],
            Action::View(_) => action.clone(),
            Action::Reduce { ref axes, keepdims, .. } if operands.len() == 1 => {
                any(axes.clone(), keepdims)
            }
            Action::Scan { axis, .. } => {
                Action::Scan { statistic: Statistic::Sum, axis, dtype: None }
            }
            Action::Concat { .. } | Action::Stack { .. } => {
                let parts: Vec<_> =
                    operands.iter().map(|&part| self.flags_or_false(part)).collect();
                return Some(self.add(action.clone(), &parts));
            }
            Action::Reduction(ref call) => {
                let all: Vec<_> =
                    operands.iter().map(|&of| Some(self.flags_or_false(of))).collect();
                let together = self.either(all)?;
                return Some(self.add(any(call.axes.clone(), call.keepdims), &[together]));
            }
            // Which elements these read is not known, so each result may depend on any.
            Action::Stencil(_) | Action::Routine(_) | Action::Reduce { .. } => {
                let whole = |flags| Some(self.add(any(None, false), &[flags?]));
                let all: Vec<_> = flags.into_iter().map(whole).collect();
                return self.either(all);
            }
            _ => return self.either(flags),
        };
        Some(self.add(action, &[first]))
    }

    /// Whether the mask is flagged anywhere, or the value where the mask is true.
    fn verdict(&mut self, value: NodeId, mask: NodeId, shape: &[usize]) -> NodeId {
        let [of_value, of_mask] = [value, mask].map(|node| self.flags_or_false(node));
        let selected = self.call(&exact::logical_and, [of_value, self.values[mask]]);
        let either = self.call(&exact::logical_or, [selected, of_mask]);
        let written = self.add(Action::View(Reindex::Broadcast(shape.to_vec())), &[either]);
        self.add(any(None, false), &[written])
    }

    fn flags_or_false(&mut self, node: NodeId) -> NodeId {
        self.flags[node].unwrap_or_else(|| {
            let none = self.scalar(false);
            self.shaped_like(self.values[node], none)
        })
    }

    fn either(&mut self, flags: impl IntoIterator<Item = Option<NodeId>>) -> Option<NodeId> {
        flags.into_iter().flatten().reduce(|a, b| self.call(&exact::logical_or, [a, b]))
    }

    fn shaped_like(&mut self, value: NodeId, flags: NodeId) -> NodeId {
        self.add(Action::FullLike { dtype: Some(DType::Bool) }, &[value, flags])
    }

    fn scalar(&mut self, value: impl Into<Scalar>) -> NodeId {
        self.add(Action::Scalar(Number(value.into())), &[])
    }

    fn call(&mut self, op: &'static Op, operands: [NodeId; 2]) -> NodeId {
        let operation = Operation::from_static(op);
        self.add(Action::Call { operation, parameters: SmallVec::new(), dtype: None }, &operands)
    }

    fn add(&mut self, action: Action, operands: &[NodeId]) -> NodeId {
        self.graph.add(action, operands, None)
    }
}

fn any(axes: Option<Vec<isize>>, keepdims: bool) -> Action {
    Action::Reduce { statistic: Statistic::Any, axes, keepdims, dtype: None }
}

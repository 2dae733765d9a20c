//! Computes a part of a formula that reads no input, so that `float(np.sqrt(2))` is a number.

use std::collections::BTreeSet;

use ufunctor_kernels::element::Constant;

use super::builder::Builder;
use super::literal::Literal;
use super::term::{Term, Value};
use crate::typing;
use crate::typing::untyped::{Action, NodeId, UntypedGraph};
use crate::{Device, Operation, Precision, Result};

/// The most elements that all the steps of a constant may have, which keeps binding quick.
const MOST_ELEMENTS: usize = 1 << 14;

impl Builder<'_> {
    /// The value of a number, or of an array without axes that is made of numbers alone.
    pub fn constant(&mut self, term: &Term) -> Result<Option<Literal>> {
        let root = match term.value {
            Value::Number(ref number) => return Ok(Some(number.clone())),
            Value::Array(node) | Value::Foreign(node, _) => node,
            _ => return Ok(None),
        };
        let (dtype, shape) = self.type_and_shape(root)?;
        // Values of less than a byte are packed when they are read out.
        if !shape.is_empty() || dtype.component().bits() < 8 {
            return Ok(None);
        }
        let Some(nodes) = self.constant_nodes(root)? else { return Ok(None) };
        let mut graph = UntypedGraph::default();
        for &id in &nodes {
            let (node, span) = &self.graph.nodes()[id];
            let position = |operand: &NodeId| nodes.partition_point(|id| id < operand);
            let operands: Vec<_> = node.operands.iter().map(position).collect();
            graph.add(node.action.clone(), &operands, span.clone());
        }
        // Other numbers in a formula are not relaxed either.
        let precision = match self.probe.settings.target.precision {
            Precision::Relaxed => Precision::Strict,
            other => other,
        };
        let device = Device::builder().precision(precision).fp64(self.fp64.0).build()?;
        let plan = device
            .install(|| typing::compile(&graph, &[nodes.len() - 1], &[], device.settings()))?;
        let value = Constant::from_bytes(dtype, &plan.run_one(&[], &device)?.to_bytes()?);
        Ok(Some(value.to_scalar().into()))
    }

    /// `root` and all that feeds it, in order, if they are small and the same at every evaluation.
    fn constant_nodes(&mut self, root: NodeId) -> Result<Option<Vec<NodeId>>> {
        let (mut found, mut pending, mut elements) = (BTreeSet::new(), vec![root], 0_usize);
        while let Some(id) = pending.pop() {
            if !found.insert(id) {
                continue;
            }
            elements = elements.saturating_add(self.type_and_shape(id)?.1.iter().product());
            let (node, _) = &self.graph.nodes()[id];
            let may_vary = match &node.action {
                Action::Call { operation, .. } => Operation::builtins().all(|of| of != *operation),
                other => matches!(other, Action::Input(_) | Action::Old(_) | Action::Parameter(..)),
            };
            if may_vary || elements > MOST_ELEMENTS {
                return Ok(None);
            }
            pending.extend(&node.operands);
        }
        Ok(Some(found.into_iter().collect()))
    }
}

//! Adds the nodes that a formula's values stand for to a graph.

use std::ops::Range;

use rustc_hash::FxHashMap;
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::element::promotion::Fp64;

use super::span::{Span, refuse};
use super::term::{Term, Value};
use crate::array::Raw;
use crate::array::layout::{Dims, Tuple};
use crate::typing::Probe;
use crate::typing::untyped::{Action, NodeId, Number, UntypedGraph};
use crate::{DType, Result};

pub(super) struct Builder<'a> {
    pub graph: &'a mut UntypedGraph,
    /// The nodes that the inputs stand for, unless they are the graph's own inputs.
    operands: Option<&'a [NodeId]>,
    pub fp64: Fp64,
    /// Whether the formula names an input or a type of 64 bits, which tells JAX's mode.
    pub names_64_bits: bool,
    /// If numbers may be parameters: where the formula names one, and its index. A use that becomes a
    /// parameter is taken out, so those that are left fix their number.
    pub uses_of_numbers: Option<FxHashMap<Range<usize>, usize>>,
    pub probe: &'a mut Probe,
    /// Those that the probe was made for.
    arrays: &'a [&'a Raw],
}

impl<'a> Builder<'a> {
    pub fn new(
        graph: &'a mut UntypedGraph,
        probe: &'a mut Probe,
        arrays: &'a [&'a Raw],
        operands: Option<&'a [NodeId]>,
    ) -> Self {
        Self {
            graph,
            operands,
            fp64: probe.settings.fp64,
            names_64_bits: false,
            uses_of_numbers: None,
            probe,
            arrays,
        }
    }

    pub fn input(&mut self, index: usize, span: Span) -> NodeId {
        match self.operands {
            Some(operands) => operands[index],
            None => self.add(Action::Input(index), &[], span),
        }
    }

    pub fn type_and_shape(&mut self, node: NodeId) -> Result<(DType, Dims)> {
        self.probe.type_and_shape(self.graph, self.arrays, node)
    }

    /// Computes a node of one element.
    pub fn item(&mut self, node: NodeId) -> Result<Scalar> {
        self.probe.item(self.graph, self.arrays, node)
    }

    /// The term with each integer array that has no axes computed, where a length or a bound is wanted.
    pub fn settled(&mut self, term: Term) -> Result<Term> {
        let value = match term.value {
            Value::List(items) | Value::Tuple(items) => Value::Tuple(
                items.into_iter().map(|item| self.settled(item)).collect::<Result<_>>()?,
            ),
            ref value if value.is_array() => {
                let node = self.array(term.clone())?;
                match self.type_and_shape(node)? {
                    (dtype, shape) if dtype.is_integer() && shape.is_empty() => {
                        Value::Number(self.item(node)?.into())
                    }
                    _ => term.value,
                }
            }
            other => other,
        };
        Ok(Term { value, span: term.span })
    }

    /// All `count` results of the call that `first` is.
    pub fn results(&mut self, first: NodeId, count: usize, span: Span) -> Value {
        let result = |index| {
            let node = if index == 0 {
                first
            } else {
                self.add(Action::Result { index, of: count }, &[first], span)
            };
            Term { value: Value::Array(node), span }
        };
        Value::Results((0..count).map(result).collect(), &[])
    }

    pub fn add(&mut self, action: Action, operands: &[NodeId], span: Span) -> NodeId {
        self.graph.add(action, operands, Some(span.range()))
    }

    /// The node of anything that can be an operand. A number stays weak.
    pub fn array(&mut self, term: Term) -> Result<NodeId> {
        let span = term.span;
        match term.value {
            Value::Array(node) | Value::Foreign(node, _) => Ok(node),
            Value::Input(index) => Ok(self.input(index, span)),
            Value::Number(_) => Ok(self.add(Action::Scalar(term.number()?), &[], span)),
            Value::List(_) | Value::Tuple(_) => self.as_array(term, None),
            _ => term.expected("an array or a number"),
        }
    }

    /// Like [`array`](Self::array), for an operand whose value nothing has looked at.
    pub fn operand(&mut self, term: Term) -> Result<NodeId> {
        let (span, is_number) = (term.span, matches!(term.value, Value::Number(_)));
        match self
            .uses_of_numbers
            .as_mut()
            .filter(|_| is_number)
            .and_then(|uses| uses.remove(&span.range()))
        {
            Some(index) => Ok(self.add(Action::Parameter(index, term.number()?), &[], span)),
            None => self.array(term),
        }
    }

    /// NumPy's `asarray`. Literals go straight to `dtype`, so one that does not fit is an error.
    pub fn as_array(&mut self, term: Term, dtype: Option<DType>) -> Result<NodeId> {
        let span = term.span;
        if let Some(shape) = literal_shape(&term)? {
            let mut values = Vec::new();
            flatten(term, &mut values)?;
            return Ok(self.add(Action::List { shape, values, dtype }, &[], span));
        }
        let node = match term.value {
            Value::List(items) | Value::Tuple(items) | Value::Results(items, _) => {
                let items = self.strong_arrays(items)?;
                self.add(Action::Stack { axis: 0 }, &items, span)
            }
            _ => self.array(term)?,
        };
        Ok(if dtype.is_some() { self.add(Action::Cast(dtype), &[node], span) } else { node })
    }

    /// As in NumPy, a number among the items of a list counts with its default type.
    pub fn strong_arrays(&mut self, items: Vec<Term>) -> Result<Vec<NodeId>> {
        items.into_iter().map(|item| self.as_array(item, None)).collect()
    }
}

/// The shape of a number or of nested lists of numbers, and `None` for anything else.
fn literal_shape(term: &Term) -> Result<Option<Vec<usize>>> {
    let items = match &term.value {
        Value::Number(_) => return Ok(Some(Vec::new())),
        Value::List(items) | Value::Tuple(items) => items,
        _ => return Ok(None),
    };
    let mut first = None;
    for item in items {
        let Some(shape) = literal_shape(item)? else { return Ok(None) };
        let first = first.get_or_insert_with(|| shape.clone());
        if shape != *first {
            let (shape, first) = (Tuple(&shape), Tuple(first));
            refuse!(
                item.span,
                "this item has shape {shape}, but the first of its list has {first}"
            );
        }
    }
    Ok(Some([vec![items.len()], first.unwrap_or_default()].concat()))
}

fn flatten(term: Term, values: &mut Vec<Number>) -> Result<()> {
    match term.value {
        Value::List(items) | Value::Tuple(items) => {
            items.into_iter().try_for_each(|item| flatten(item, values))
        }
        _ => term.number().map(|number| values.push(number)),
    }
}

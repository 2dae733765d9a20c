//! Arrays that go on past their ends, as `pad` and `roll` need. No memory holds one.

use std::sync::Arc;

use super::build::dense;
use super::order::memory_order;
use super::{Graph, Kind, Value};
use crate::Result;
use crate::array::extended::{Ends, Extended, Span};
use crate::array::layout::{Dims, Layout, checked_len};

/// The most arrays that are extended to save storing one that is computed from them.
const MOST_SOURCES: usize = 4;

/// Which indices of its operand a node covers along each axis, and what lies past the ends.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Extension {
    pub spans: Dims<Span>,
    pub ends: Ends,
}

impl Graph {
    /// The elements of `source` at `spans`, laid out as it is. It is not empty. With [`Ends::Zero`], the
    /// flag says whether the elements past the ends are zero: otherwise they are arbitrary.
    pub fn extend(&mut self, source: &Value, spans: &[Span], ends: Ends) -> Result<(Value, bool)> {
        let shape: Dims = spans.iter().map(|span| span.len).collect();
        checked_len(&shape, source.dtype.size())?;
        let order = memory_order([&source.layout].into_iter());
        let moves = |of: &Value| {
            let axes = of.layout.axes().zip(spans);
            axes.into_iter().any(|((len, stride), span)| stride != 0 && *span != Span::all(len))
        };
        let exists = |of: &Value| match &self.nodes[of.node] {
            node if node.is_elementwise() => node.ends_reduction,
            node => !matches!(node.kind, Kind::Extension(_)),
        };
        let recipe = self.recipe(source).filter(|recipe| {
            let moving = recipe.sources.iter().filter(|of| moves(of));
            moving.clone().count() <= MOST_SOURCES && moving.into_iter().all(exists)
        });
        // A stencil takes many extensions of one value, and storing that beats a slow step in each.
        let is_first = self.extended.insert(source.node);
        let Some(recipe) = recipe.filter(|recipe| is_first || !recipe.has_slow_step) else {
            return Ok((self.extension(source, spans, ends, &order), true));
        };
        let extended = self.remake(&recipe, |graph, of| {
            Ok(match moves(of) {
                true => graph.extension(of, spans, ends, &order),
                false => {
                    let axes = shape.iter().copied().zip(of.layout.strides.iter().copied());
                    Value { layout: axes.collect(), ..*of }
                }
            })
        })?;
        Ok((self.in_order(&extended, &order), false))
    }

    /// Whether each element of an extension of `source` lies within its ends.
    pub fn is_within_ends(&mut self, source: &Value, spans: &[Span]) -> Result<Value> {
        let truth = self.literal(ndarray::arr0(true).into())?;
        let truths = Value { layout: Layout::uniform(source.shape()), ..truth };
        Ok(self.extension(&truths, spans, Ends::Zero, &memory_order([&source.layout].into_iter())))
    }

    fn extension(&mut self, source: &Value, spans: &[Span], ends: Ends, order: &[usize]) -> Value {
        let (source, spans) = match self.combined(source, spans, ends) {
            Some(combined) => combined,
            None => (self.in_memory(source), spans.into()),
        };
        let (shape, types) = (Dims::from_iter(spans.iter().map(|span| span.len)), [source.dtype]);
        let kind = Kind::Extension(Arc::new(Extension { spans, ends }));
        let node = dense(kind, [source].into_iter().collect(), &types, &shape, order.into());
        let id = self.intern(node);
        self.whole(id, 0)
    }

    /// An extension of an extension as one, if they do not meet on any axis.
    fn combined(&self, outer: &Value, spans: &[Span], ends: Ends) -> Option<(Value, Dims<Span>)> {
        let node = &self.nodes[outer.node];
        let Kind::Extension(inner) = &node.kind else { return None };
        let source = Value { dtype: outer.dtype, ..node.operands[0].clone() };
        let either = |((&outer, &inner), &len): ((&Span, &Span), &usize)| match () {
            _ if outer == Span::all(inner.len) => Some(inner),
            _ => (inner == Span::all(len)).then_some(outer),
        };
        let is_whole = outer.offset == 0 && outer.layout.is_same(&node.layout);
        let spans = spans.iter().zip(&inner.spans).zip(source.shape()).map(either);
        let spans = spans.collect::<Option<_>>().filter(|_| is_whole && inner.ends == ends)?;
        Some((source, spans))
    }

    /// How to find the elements of a view of an extension, from the first of its operand.
    pub fn extended(&self, view: &Value) -> Option<Extended> {
        let node = &self.nodes[view.node];
        let Kind::Extension(extension) = &node.kind else { return None };
        let (source, unit) = (&node.operands[0], self.unit(&node.operands[0]));
        let axis = |&axis: &usize| {
            (extension.spans[axis], source.shape()[axis], source.layout.strides[axis] * unit)
        };
        Some(Extended::new(node.order.iter().rev().map(axis), extension.ends, view.offset))
    }
}

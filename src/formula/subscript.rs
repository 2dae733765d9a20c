//! Subscripts: of lists, of arrays, and of `mgrid`.

use ufunctor_kernels::element::Scalar;

use super::builder::Builder;
use super::span::{Span, refuse};
use super::term::{Origin, Term, Value};
use crate::array::layout::axis_index;
use crate::array::reindex::{Reindex, Subscript, select};
use crate::typing::Routine;
use crate::typing::untyped::{Action, Number};
use crate::{DType, Result, bail};

/// An entry, unless it is an array.
fn plain(term: &Term) -> Result<Option<Subscript>> {
    Ok(Some(match &term.value {
        Value::None => Subscript::NewAxis,
        Value::Subscript(entry) => *entry,
        other if other.is_array() || other.items().is_some() => return Ok(None),
        _ => Subscript::At(term.clone().integer()?),
    }))
}

impl Builder<'_> {
    pub fn subscript(&mut self, base: Term, index: Term, span: Span) -> Result<Value> {
        let terms = match index.value {
            Value::Tuple(terms) | Value::Results(terms, _) => terms,
            _ => vec![index],
        };
        let entries = terms.iter().map(plain).collect::<Result<Vec<_>>>()?;
        match (base.value, &entries[..]) {
            (
                Value::List(mut items) | Value::Tuple(mut items) | Value::Results(mut items, _),
                &[Some(Subscript::At(index))],
            ) => match axis_index(index, items.len()) {
                Ok(position) => Ok(items.swap_remove(position).value),
                Err(_) => bail!(Shape, "index {index} is out of bounds for {} items", items.len()),
            },
            (
                Value::List(items) | Value::Tuple(items),
                &[Some(slice @ Subscript::Python { .. })],
            ) => {
                let (first, count, step) = select(slice, 0, items.len() as isize)?;
                let mut items: Vec<_> = items.into_iter().map(Some).collect();
                let take = |taken: isize| items[(first + taken * step) as usize].take();
                Ok(Value::List((0..count as isize).filter_map(take).collect()))
            }
            (Value::Grid { is_sparse }, _) => self.grid(&entries, is_sparse, span),
            (value, _) => match entries.iter().copied().collect() {
                Some(entries) => {
                    self.view(Term { value, ..base }, Reindex::Subscript(entries), span)
                }
                None => self.index(Term { value, ..base }, entries, terms, span),
            },
        }
    }

    pub fn view(&mut self, term: Term, reindex: Reindex, span: Span) -> Result<Value> {
        let origin = term.value.origin().filter(|&origin| origin != Origin::Python);
        let array = self.array(term)?;
        Ok(Value::Array(self.add(Action::View(reindex), &[array], span)).with_origin(origin))
    }

    fn index(
        &mut self,
        base: Term,
        entries: Vec<Option<Subscript>>,
        terms: Vec<Term>,
        span: Span,
    ) -> Result<Value> {
        let origin = base.value.origin().filter(|&origin| origin != Origin::Python);
        let mut operands = vec![self.array(base)?];
        for (term, _) in terms.into_iter().zip(&entries).filter(|(_, entry)| entry.is_none()) {
            operands.push(self.array(term)?);
        }
        if origin == Some(Origin::Torch) {
            let is_integer = |entry: &Subscript| matches!(entry, Subscript::At(_));
            let plain = || entries.iter().flatten();
            if plain().any(is_integer) && !plain().all(is_integer) {
                refuse!(
                    span,
                    "PyTorch and NumPy may order these axes differently; write the integers in a subscript of their own"
                );
            }
            for &array in &operands[1..] {
                if self.type_and_shape(array)?.0 == DType::Uint8 {
                    refuse!(
                        span,
                        "PyTorch reads uint8 as a mask, and NumPy as indices; write `.bool()` or `.long()`"
                    );
                }
            }
        }
        let picked = self.add(Action::Routine(Routine::Index(entries)), &operands, span);
        Ok(Value::Array(picked).with_origin(origin))
    }

    fn grid(
        &mut self,
        entries: &[Option<Subscript>],
        is_sparse: bool,
        span: Span,
    ) -> Result<Value> {
        let mut ranges = Vec::new();
        for entry in entries {
            let &Some(Subscript::Python { start, stop: Some(stop), step }) = entry else {
                refuse!(span, "a grid takes slices that have a stop");
            };
            let [start, stop, step] =
                [start.unwrap_or(0), stop, step].map(|of| Number(Scalar::from(of)));
            ranges.push(self.add(Action::Arange { start, stop, step, dtype: None }, &[], span));
        }
        if let [range] = *ranges {
            return Ok(Value::Array(range));
        }
        let grids = self.add(
            Action::Routine(Routine::Meshgrid { is_cartesian: false, is_sparse }),
            &ranges,
            span,
        );
        let grids = self.results(grids, ranges.len(), span);
        if is_sparse {
            Ok(grids)
        } else {
            self.as_array(Term { value: grids, span }, None).map(Value::Array)
        }
    }
}

//! Indexing, searching and counting.

use super::super::call::Call;
use super::super::literal::Literal;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, AXIS, Table, elementwise};
use crate::typing::untyped::{Action, NodeId};
use crate::typing::{Bins, OutOfBounds, Routine};
use crate::{Result, Side};

pub(super) const TABLE: Table = &[
    ("take", take),
    ("take_along_axis", |call| {
        let operands = [call.array("arr|a|x")?, call.array("indices")?];
        let axis = call.defaulting(AXIS, -1, Term::integer)?;
        call.routine(Routine::TakeAlongAxis { axis }, &operands)
    }),
    ("compress", compress),
    ("extract", |call| {
        let (condition, array) = (call.array("condition")?, call.array("arr")?);
        let condition = call.flat(condition);
        call.routine(Routine::Compress { axis: None }, &[condition, array])
    }),
    ("nonzero", |call| call.array(ARRAY).and_then(|array| nonzero(call, array))),
    ("where", |call| match call.arguments().count() {
        1 => call.array("condition").and_then(|array| nonzero(call, array)),
        _ => elementwise::apply(call, elementwise::operation("where")?),
    }),
    ("flatnonzero", |call| {
        let array = call.array(ARRAY)?;
        let array = call.flat(array);
        call.routine(Routine::Nonzero, &[array])
    }),
    ("argwhere", |call| {
        let array = call.array(ARRAY)?;
        let indices = Term { value: nonzero(call, array)?, span: call.span }.items()?;
        let indices = call.builder.strong_arrays(indices)?;
        call.give(Action::Stack { axis: 1 }, &indices)
    }),
    ("unravel_index", |call| {
        let (positions, shape) = (call.array("indices")?, call.required("shape")?.shape()?);
        let count = shape.len().max(1);
        call.results(Routine::UnravelIndex { shape }, &[positions], count)
    }),
    ("isin", isin),
    ("select", select),
    ("digitize", |call| {
        let operands = [call.array("x")?, call.array("bins")?];
        let right = call.optional("right", Term::flag)?.unwrap_or(false);
        call.routine(Routine::Digitize { right }, &operands)
    }),
    ("searchsorted", |call| {
        let operands = [call.array("a|x1")?, call.array("v|x2")?];
        let side = call.optional("side", |term| {
            term.choice(&[("left", Side::Left), ("right", Side::Right)])
        })?;
        call.routine(Routine::Searchsorted(side.unwrap_or(Side::Left)), &operands)
    }),
    ("interp", |call| {
        let mut operands = vec![call.array("x")?, call.array("xp")?, call.array("fp")?];
        let ends = [call.optional_array("left")?, call.optional_array("right")?];
        operands.extend(ends.iter().flatten());
        call.routine(Routine::Interp { has_ends: ends.map(|end| end.is_some()) }, &operands)
    }),
    ("bincount", |call| {
        let (array, weights) = (call.array("x")?, call.optional_array("weights")?);
        let minlength = call.optional_array("minlength")?.unwrap_or_else(|| call.scalar(0));
        call.routine(Routine::Bincount, &[&[array, minlength], weights.as_slice()].concat())
    }),
    ("histogram", histogram),
];

fn take(call: &mut Call) -> Result<Value> {
    use OutOfBounds::*;
    let (operands, axis) =
        ([call.array(ARRAY)?, call.array("indices|index")?], call.optional(AXIS, Term::integer)?);
    let outside = call
        .keyword("mode", |term| term.choice(&[("raise", Raise), ("wrap", Wrap), ("clip", Clip)]))?;
    call.routine(Routine::Take { axis, outside: outside.unwrap_or(Raise) }, &operands)
}

/// As a method, it has its condition second.
fn compress(call: &mut Call) -> Result<Value> {
    let operands = match call.is_method() {
        true => call.array("a").and_then(|array| Ok([call.array("condition")?, array]))?,
        false => [call.array("condition")?, call.array("a")?],
    };
    let axis = call.optional(AXIS, Term::integer)?;
    call.routine(Routine::Compress { axis }, &operands)
}

fn nonzero(call: &mut Call, array: NodeId) -> Result<Value> {
    let count = call.shape(array)?.len().max(1);
    call.results(Routine::Nonzero, &[array], count)
}

fn isin(call: &mut Call) -> Result<Value> {
    let operands = [call.array("element|elements")?, call.array("test_elements")?];
    call.optional("assume_unique", Term::flag)?;
    let found = call.add(Action::Routine(Routine::Isin), &operands);
    match call.optional("invert", Term::flag)? {
        Some(true) => call.compute("logical_not", &[found]).map(Value::Array),
        _ => Ok(Value::Array(found)),
    }
}

fn select(call: &mut Call) -> Result<Value> {
    let (conditions, choices) =
        (call.required("condlist")?.items()?, call.required("choicelist")?.items()?);
    if conditions.len() != choices.len() || choices.is_empty() {
        refuse!(
            call.span,
            "select needs a choice for each condition, and at least one, not {} for {}",
            choices.len(),
            conditions.len()
        );
    }
    let operands = conditions.into_iter().chain(choices).map(|term| call.builder.array(term));
    let mut operands = operands.collect::<Result<Vec<_>>>()?;
    operands.push(call.optional_array("default")?.unwrap_or_else(|| call.scalar(0)));
    call.routine(Routine::Select, &operands)
}

fn histogram(call: &mut Call) -> Result<Value> {
    let (mut operands, given, range) =
        (vec![call.array(ARRAY)?], call.optional("bins", Ok)?, call.optional("range", Ok)?);
    let ten = Term { value: Value::Number(Literal::Int(10.into())), span: call.span };
    let bins = match (given.unwrap_or(ten), range) {
        (count @ Term { value: Value::Number(_) | Value::Text(_), .. }, None) => {
            Bins::Spanning(count.length()?)
        }
        (count @ Term { value: Value::Number(_) | Value::Text(_), .. }, Some(range)) => {
            let Some([first, last]) = range.value.items() else {
                return range.expected("two numbers, as in `(0, 1)`");
            };
            operands
                .extend([call.builder.array(first.clone())?, call.builder.array(last.clone())?]);
            Bins::Between(count.length()?)
        }
        (edges, _) => {
            operands.push(call.builder.array(edges)?);
            Bins::Edges
        }
    };
    let density = call.optional("density", Term::flag)?.unwrap_or(false);
    operands.extend(call.optional_array("weights")?);
    let counts = call.add(Action::Routine(Routine::Histogram { bins, density }), &operands);
    Ok(call.builder.results(counts, 2, call.span))
}

//! Views, and functions that join, split and repeat arrays.

use super::super::call::Call;
use super::super::literal::Literal;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, AXIS, Table};
use crate::Result;
use crate::array::layout::axis_index;
use crate::array::reindex::{Reindex, Subscript};
use crate::typing::untyped::{Action, NodeId};
use crate::typing::{Routine, Stacking};

pub(super) const TABLE: Table = &[
    ("permute_dims|transpose", |call| {
        view(call, |call| {
            call.gather_method_arguments();
            call.optional("axes", Term::integers).map(Reindex::Permute)
        })
    }),
    ("reshape", |call| {
        view(call, |call| {
            call.gather_method_arguments();
            call.required("shape|newshape")?.integers().map(Reindex::Reshape)
        })
    }),
    ("ravel|flatten", |call| view(call, |_| Ok(Reindex::Reshape(vec![-1])))),
    ("broadcast_to", |call| {
        view(call, |call| call.required("shape")?.shape().map(Reindex::Broadcast))
    }),
    ("expand_dims", |call| {
        view(call, |call| {
            Ok(Reindex::ExpandDims(call.optional(AXIS, Term::integers)?.unwrap_or(vec![0])))
        })
    }),
    ("squeeze", |call| {
        view(call, |call| call.optional(AXIS, Term::integers).map(Reindex::Squeeze))
    }),
    ("flip", |call| {
        view(call, |call| call.optional("axis|dims", Term::integers).map(Reindex::Flip))
    }),
    ("concat|concatenate", concat),
    ("stack", stack),
    ("flipud", |call| view(call, |_| Ok(Reindex::Flip(Some(vec![0]))))),
    ("fliplr", |call| view(call, |_| Ok(Reindex::Flip(Some(vec![1]))))),
    ("matrix_transpose", |call| view(call, |_| Ok(Reindex::SwapAxes(-1, -2)))),
    ("swapaxes", |call| {
        view(call, |call| {
            Ok(Reindex::SwapAxes(
                call.required("axis1")?.integer()?,
                call.required("axis2")?.integer()?,
            ))
        })
    }),
    ("moveaxis", |call| view(call, moves)),
    ("rot90", rot90),
    ("atleast_1d", |call| at_least(call, Stacking::Horizontal)),
    ("atleast_2d", |call| at_least(call, Stacking::Vertical)),
    ("atleast_3d", |call| at_least(call, Stacking::Depth)),
    ("vstack", |call| stacked(call, Stacking::Vertical)),
    ("hstack", |call| stacked(call, Stacking::Horizontal)),
    ("dstack", |call| stacked(call, Stacking::Depth)),
    ("column_stack", |call| stacked(call, Stacking::Columns)),
    ("append", |call| {
        let parts = vec![call.required("arr")?, call.required("values")?];
        let (arrays, axis) =
            (call.builder.strong_arrays(parts)?, call.optional(AXIS, Term::integer)?);
        call.give(Action::Concat { axis }, &arrays)
    }),
    ("split", split),
    ("repeat", |call| {
        let (operands, axis) =
            ([call.array(ARRAY)?, call.array("repeats")?], call.optional(AXIS, Term::integer)?);
        call.routine(Routine::Repeat { axis }, &operands)
    }),
    ("tile", |call| {
        let (array, counts) =
            (call.array("A|a|x|input")?, call.required("reps|repetitions|dims")?.shape()?);
        call.routine(Routine::Tile(counts), &[array])
    }),
    ("tril|triu", |call| {
        let (array, diagonal) =
            (call.array("m|x|input")?, call.optional("k|diagonal", Term::bound)?.unwrap_or(0));
        call.routine(Routine::Triangle { diagonal, is_upper: call.name == "triu" }, &[array])
    }),
    ("len", len),
    ("shape", |call| {
        call.array(ARRAY).and_then(|array| Ok(Value::shape(&call.shape(array)?, call.span)))
    }),
    ("ndim", |call| measure(call, <[usize]>::len)),
    ("size", |call| measure(call, |shape| shape.iter().product())),
];

fn view(call: &mut Call, read: fn(&mut Call) -> Result<Reindex>) -> Result<Value> {
    let (array, reindex) = (call.array(ARRAY)?, read(call)?);
    call.give(Action::View(reindex), &[array])
}

fn joined(call: &mut Call) -> Result<Vec<NodeId>> {
    let items = call.required("arrays|tup")?.items()?;
    if items.is_empty() {
        refuse!(call.span, "{} needs at least one array", call.name);
    }
    call.builder.strong_arrays(items)
}

fn concat(call: &mut Call) -> Result<Value> {
    let arrays = joined(call)?;
    let axis = call.defaulting(AXIS, 0, Term::integer)?;
    call.give(Action::Concat { axis }, &arrays)
}

fn stack(call: &mut Call) -> Result<Value> {
    let (arrays, axis) = (joined(call)?, call.optional(AXIS, Term::integer)?.unwrap_or(0));
    call.give(Action::Stack { axis }, &arrays)
}

fn stacked(call: &mut Call, stacking: Stacking) -> Result<Value> {
    let arrays = joined(call)?;
    call.routine(Routine::Stack(stacking), &arrays)
}

fn moves(call: &mut Call) -> Result<Reindex> {
    let (sources, destinations) =
        (call.required("source")?.integers()?, call.required("destination")?.integers()?);
    if sources.len() != destinations.len() {
        refuse!(
            call.span,
            "{} axes cannot move to {} positions",
            sources.len(),
            destinations.len()
        );
    }
    Ok(Reindex::MoveAxes(sources.into_iter().zip(destinations).collect()))
}

fn rot90(call: &mut Call) -> Result<Value> {
    let (array, turns) = (call.array("m|input")?, call.optional("k", Term::integer)?.unwrap_or(1));
    let axes = call.optional("axes|dims", |term| {
        term.clone().integers()?.try_into().or_else(|_| term.expected("two axes"))
    })?;
    call.routine(Routine::Rot90 { turns, axes: axes.unwrap_or([0, 1]) }, &[array])
}

/// The array with the axes that a part of such a stack has.
fn at_least(call: &mut Call, stacking: Stacking) -> Result<Value> {
    let array = call.array(ARRAY)?;
    let lengths = stacking.shape_of(&call.shape(array)?).iter().map(|&len| len as isize).collect();
    call.give(Action::View(Reindex::Reshape(lengths)), &[array])
}

fn split(call: &mut Call) -> Result<Value> {
    const MOST_PARTS: usize = 256;
    let (array, cuts) = (call.array("ary")?, call.required("indices_or_sections")?);
    let shape = call.shape(array)?;
    let axis = axis_index(call.optional(AXIS, Term::integer)?.unwrap_or(0), shape.len())?;
    let (len, count) = (
        shape[axis],
        cuts.value.items().map_or_else(|| cuts.clone().length(), |items| Ok(items.len() + 1))?,
    );
    let cuts = match cuts.value.items() {
        _ if !(1..=MOST_PARTS).contains(&count) => {
            refuse!(cuts.span, "split makes from 1 to {MOST_PARTS} parts, not {count}")
        }
        Some(_) => cuts.integers()?,
        None if len.is_multiple_of(count) => {
            (1..count).map(|part| (len / count * part) as isize).collect()
        }
        None => refuse!(cuts.span, "{len} elements do not split into {count} equal parts"),
    };
    let part = |index: usize| {
        let slice = Subscript::Python {
            start: index.checked_sub(1).map(|cut| cuts[cut]),
            stop: cuts.get(index).copied(),
            step: 1,
        };
        Term {
            value: Value::Array(call.add(Action::View(Reindex::along(axis, slice)), &[array])),
            span: call.span,
        }
    };
    Ok(Value::Results((0..count).map(part).collect(), &[]))
}

fn measure(call: &mut Call, of_shape: fn(&[usize]) -> usize) -> Result<Value> {
    let array = call.array(ARRAY)?;
    Ok(Value::Number(Literal::Int(of_shape(&call.shape(array)?).into())))
}

fn len(call: &mut Call) -> Result<Value> {
    let term = call.required("a")?;
    let len = match term.value.items() {
        Some(items) => items.len(),
        None => {
            let array = call.builder.array(term.clone())?;
            match call.builder.type_and_shape(array)?.1.first() {
                Some(&len) => len,
                None => refuse!(term.span, "an array without axes has no length"),
            }
        }
    };
    Ok(Value::Number(Literal::Int(len.into())))
}

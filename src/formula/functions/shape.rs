//! Views, and functions that join arrays.

use super::super::call::Call;
use super::super::literal::Literal;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, AXIS, Table};
use crate::Result;
use crate::array::reindex::Reindex;
use crate::typing::untyped::{Action, NodeId};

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
    ("len", len),
];

fn view(call: &mut Call, read: fn(&mut Call) -> Result<Reindex>) -> Result<Value> {
    let (array, reindex) = (call.array(ARRAY)?, read(call)?);
    call.give(Action::View(reindex), &[array])
}

fn joined(call: &mut Call) -> Result<Vec<NodeId>> {
    let items = call.required("arrays")?.items()?;
    if items.is_empty() {
        refuse!(call.span, "{} needs at least one array", call.name);
    }
    call.builder.strong_arrays(items)
}

fn concat(call: &mut Call) -> Result<Value> {
    let arrays = joined(call)?;
    let axis = match call.argument(AXIS)? {
        Some(written) => written.given().map(Term::integer).transpose()?,
        None => Some(0),
    };
    call.give(Action::Concat { axis }, &arrays)
}

fn stack(call: &mut Call) -> Result<Value> {
    let (arrays, axis) = (joined(call)?, call.optional(AXIS, Term::integer)?.unwrap_or(0));
    call.give(Action::Stack { axis }, &arrays)
}

fn len(call: &mut Call) -> Result<Value> {
    let term = call.required("a")?;
    let len = match &term.value {
        Value::List(items) | Value::Tuple(items) | Value::Results(items, _) => items.len(),
        _ => {
            let array = call.builder.array(term.clone())?;
            match call.builder.type_and_shape(array)?.1.first() {
                Some(&len) => len,
                None => refuse!(term.span, "an array without axes has no length"),
            }
        }
    };
    Ok(Value::Number(Literal::Int(len.into())))
}

//! Row functions, norms and products of vectors.

use super::super::call::Call;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, AXIS, KEEPDIMS, Table};
use crate::Result;
use crate::array::layout::Tuple;
use crate::typing::Routine;
use crate::typing::untyped::{Action, NodeId, Number, Statistic};

pub(super) const TABLE: Table = &[
    ("softmax|log_softmax", |call| softmax(call, Some(vec![-1]))),
    ("layer_norm|rms_norm", |call| {
        // No weight is a tuple of lengths, so that is PyTorch's `normalized_shape`.
        let is_shape = |of: &Term| of.value.items().is_some() && of.clone().shape().is_ok();
        let is_tuple = |of: &Term| matches!(of.value, Value::Tuple(_)) || call.positional.len() > 3;
        let has_shape = call.positional.get(1).is_some_and(|of| is_shape(of) && is_tuple(of));
        normalise(call, has_shape || call.keyword_argument("normalized_shape").is_some())
    }),
    ("vector_norm", vector_norm),
    ("norm", norm),
    ("vecdot", |call| {
        let operands = [call.array("x1|x")?, call.array("x2|y")?];
        let axis = call.keyword(AXIS, Term::integer)?.unwrap_or(-1);
        call.routine(Routine::Vecdot { axis }, &operands)
    }),
    ("dot", |call| product(call, Routine::Dot)),
    ("matmul", matmul),
    ("outer", |call| product(call, Routine::Outer)),
    ("polyval", |call| {
        let operands = [call.array("p")?, call.array("x")?];
        call.routine(Routine::Polyval, &operands)
    }),
];

/// `default` is the axes where none are given, and `None` there means all.
pub fn softmax(call: &mut Call, default: Option<Vec<isize>>) -> Result<Value> {
    let mut array = call.array(ARRAY)?;
    let axes = match default {
        Some(default) => call.defaulting(AXIS, default, Term::integers)?,
        None => call.optional(AXIS, Term::integers)?,
    };
    if let Some(dtype) = call.keyword_dtype()? {
        array = call.cast(array, dtype)?;
    }
    call.routine(Routine::Softmax { axes, takes_log: call.name == "log_softmax" }, &[array])
}

/// `layer_norm` or `rms_norm`. With `has_shape`, the lengths of the axes to normalise come second.
pub fn normalise(call: &mut Call, has_shape: bool) -> Result<Value> {
    let (array, mut axes) = (call.array(ARRAY)?, 1);
    if has_shape {
        let (term, shape) = (call.required("normalized_shape")?, call.shape(array)?);
        let (span, lengths) = (term.span, term.shape()?);
        if lengths.is_empty() || !shape.ends_with(&lengths) {
            refuse!(
                span,
                "the shape {} does not end with the lengths {}",
                Tuple(&shape),
                Tuple(&lengths)
            );
        }
        axes = lengths.len();
    }
    let weight = call.optional_array("weight")?.unwrap_or_else(|| call.scalar(1.0));
    if call.name == "rms_norm" {
        let eps = call.optional("eps", Term::real)?;
        return call.routine(Routine::RmsNorm { axes, eps }, &[array, weight]);
    }
    let bias = call.optional_array("bias")?.unwrap_or_else(|| call.scalar(0.0));
    let eps = call.optional("eps", Term::real)?.unwrap_or(Number(Routine::LAYER_NORM_EPS.into()));
    call.routine(Routine::LayerNorm { axes, eps }, &[array, weight, bias])
}

/// The order of a norm, unless it is left out or is Frobenius's, which means the same.
pub fn order(call: &mut Call, name: &'static str) -> Result<Option<Term>> {
    let is_frobenius = |ord: &Term| matches!(&ord.value, Value::Text(name) if name == "fro");
    Ok(call.optional(name, Ok)?.filter(|ord| !is_frobenius(ord)))
}

pub fn give_norm(
    call: &mut Call,
    array: NodeId,
    ord: Option<Number>,
    axes: Option<Vec<isize>>,
    keepdims: bool,
) -> Result<Value> {
    let statistic = Statistic::VectorNorm { ord: ord.unwrap_or(Number(2.into())) };
    call.give(Action::Reduce { statistic, axes, keepdims, dtype: None }, &[array])
}

/// NumPy has only keywords after the array. By position they are PyTorch's.
fn vector_norm(call: &mut Call) -> Result<Value> {
    let (array, ord, axes) = (
        call.array(ARRAY)?,
        call.optional("ord", Term::real)?,
        call.optional(AXIS, Term::integers)?,
    );
    let keepdims = call.optional(KEEPDIMS, Term::flag)?.unwrap_or(false);
    give_norm(call, array, ord, axes, keepdims)
}

/// `linalg.norm`, where that is a norm of the elements as one vector.
fn norm(call: &mut Call) -> Result<Value> {
    let (array, ord, axes) =
        (call.array(ARRAY)?, order(call, "ord")?, call.optional(AXIS, Term::integers)?);
    let keepdims = call.optional(KEEPDIMS, Term::flag)?.unwrap_or(false);
    if let Some(ord) = &ord
        && axes
            .as_ref()
            .map_or_else(|| call.shape(array).map(|shape| shape.len()), |axes| Ok(axes.len()))?
            > 1
    {
        refuse!(
            ord.span,
            "this is a norm of a matrix, and those are left out, except Frobenius's; for a norm of the elements, write `vector_norm(a, ord=…)`"
        );
    }
    give_norm(call, array, ord.map(Term::real).transpose()?, axes, keepdims)
}

fn product(call: &mut Call, routine: Routine) -> Result<Value> {
    let terms = vec![call.required("a|input")?, call.required("b|other")?];
    let operands = call.convert(terms)?;
    call.routine(routine, &operands)
}

fn matmul(call: &mut Call) -> Result<Value> {
    for position in 0..call.positional.len().min(2) {
        let operand = call.builder.array(call.positional[position].clone())?;
        if call.shape(operand)?.is_empty() {
            refuse!(call.span, "an operand of `@` needs an axis; write `*` to scale");
        }
    }
    product(call, Routine::Dot)
}

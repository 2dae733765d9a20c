//! Functions that make an array from nothing but a shape or a range.

use ufunctor_kernels::element::Scalar;

use super::super::call::Call;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, Table};
use crate::array::layout::checked_len;
use crate::typing::Routine;
use crate::typing::untyped::{Action, NodeId, Number};
use crate::{DType, Result};

pub(super) const TABLE: Table = &[
    ("zeros", |call| full(call, Some(0.0))),
    ("ones", |call| full(call, Some(1.0))),
    ("full", |call| full(call, None)),
    ("zeros_like", |call| full_like(call, Some(0.0))),
    ("ones_like", |call| full_like(call, Some(1.0))),
    ("full_like", |call| full_like(call, None)),
    ("arange|range", |call| arange(call.standing_for("arange"))),
    ("linspace", linspace),
    ("indices", indices),
    ("eye", |call| {
        let rows = call.required("N|n_rows")?.length()?;
        let shape = [rows, call.optional("M|n_cols", Term::length)?.unwrap_or(rows)];
        let (diagonal, dtype) = (call.optional("k", Term::bound)?.unwrap_or(0), call.dtype()?);
        call.routine(Routine::Eye { shape, diagonal, dtype }, &[])
    }),
    ("identity", |call| {
        let (len, dtype) = (call.required("n")?.length()?, call.dtype()?);
        call.routine(Routine::Eye { shape: [len; 2], diagonal: 0, dtype }, &[])
    }),
    ("meshgrid", meshgrid),
];

fn fill_value(call: &mut Call, fixed: Option<f64>) -> Result<NodeId> {
    match fixed {
        Some(value) => Ok(call.add(Action::Scalar(Number(Scalar::Float(value))), &[])),
        None => call.array("fill_value"),
    }
}

fn full(call: &mut Call, fixed: Option<f64>) -> Result<Value> {
    let shape = call.required("shape")?.shape()?;
    let (value, dtype) = (fill_value(call, fixed)?, call.dtype()?);
    call.give(Action::Full { shape, dtype }, &[value])
}

fn full_like(call: &mut Call, fixed: Option<f64>) -> Result<Value> {
    let (model, value, dtype) = (call.array(ARRAY)?, fill_value(call, fixed)?, call.dtype()?);
    call.give(Action::FullLike { dtype }, &[model, value])
}

fn arange(call: &mut Call) -> Result<Value> {
    let zero = Number(Scalar::Int(0));
    let (start, stop) = match call.optional("start", Term::real)? {
        Some(first) => {
            call.optional("stop", Term::real)?.map_or((zero, first), |stop| (first, stop))
        }
        None => (zero, call.required("stop")?.real()?),
    };
    let step = call.optional("step", Term::real)?.unwrap_or(Number(Scalar::Int(1)));
    let dtype = call.dtype()?;
    call.give(Action::Arange { start, stop, step, dtype }, &[])
}

fn linspace(call: &mut Call) -> Result<Value> {
    let (start, stop) = (call.required("start")?, call.required("stop")?);
    let count = call.optional("num|steps", Term::length)?.unwrap_or(50);
    let endpoint = call.optional("endpoint", Term::flag)?.unwrap_or(true);
    let dtype = call.keyword_dtype()?;
    if let (Value::Number(_), Value::Number(_)) = (&start.value, &stop.value) {
        let (start, stop) = (start.number()?, stop.number()?);
        return call.give(Action::Linspace { start, stop, count, endpoint, dtype }, &[]);
    }
    let ends = call.convert(vec![start, stop])?;
    let mut values = call.add(Action::Routine(Routine::Linspace { count, endpoint }), &ends);
    if dtype.is_some_and(DType::is_integer) {
        values = call.compute("floor", &[values])?;
    }
    call.give(Action::Cast(dtype), &[values])
}

fn meshgrid(call: &mut Call) -> Result<Value> {
    let vectors = Vec::from(std::mem::take(&mut call.positional));
    let vectors = call.builder.strong_arrays(vectors)?;
    if vectors.is_empty() {
        refuse!(call.span, "meshgrid needs at least one vector");
    }
    let is_cartesian = call
        .keyword("indexing", |term| term.choice(&[("xy", true), ("ij", false)]))?
        .unwrap_or(true);
    let is_sparse = call.keyword("sparse", Term::flag)?.unwrap_or(false);
    call.keyword("copy", Term::flag)?;
    call.results(Routine::Meshgrid { is_cartesian, is_sparse }, &vectors, vectors.len())
}

fn indices(call: &mut Call) -> Result<Value> {
    let (shape, dtype) = (call.required("dimensions")?.shape()?, call.dtype()?);
    checked_len(&shape, 1)?;
    let along = |axis| call.add(Action::Indices { shape: shape.clone(), axis }, &[]);
    let all: Vec<_> = (0..shape.len()).map(along).collect();
    let stacked = call.add(Action::Stack { axis: 0 }, &all);
    call.give(Action::Cast(dtype), &[stacked])
}

//! Functions that make an array from nothing but a shape or a range.

use ufunctor_kernels::element::Scalar;

use super::super::call::Call;
use super::super::term::{Term, Value};
use super::{ARRAY, Table};
use crate::Result;
use crate::array::layout::checked_len;
use crate::typing::untyped::{Action, NodeId, Number};

pub(super) const TABLE: Table = &[
    ("zeros", |call| full(call, Some(0.0))),
    ("ones", |call| full(call, Some(1.0))),
    ("full", |call| full(call, None)),
    ("zeros_like", |call| full_like(call, Some(0.0))),
    ("ones_like", |call| full_like(call, Some(1.0))),
    ("full_like", |call| full_like(call, None)),
    ("arange", arange),
    ("linspace", linspace),
    ("indices", indices),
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
    let (start, stop) = (call.required("start")?.number()?, call.required("stop")?.number()?);
    let count = call.optional("num|steps", Term::length)?.unwrap_or(50);
    let endpoint = call.optional("endpoint", Term::flag)?.unwrap_or(true);
    let dtype = call.keyword_dtype()?;
    call.give(Action::Linspace { start, stop, count, endpoint, dtype }, &[])
}

fn indices(call: &mut Call) -> Result<Value> {
    let (shape, dtype) = (call.required("dimensions")?.shape()?, call.dtype()?);
    checked_len(&shape, 1)?;
    let along = |axis| call.add(Action::Indices { shape: shape.clone(), axis }, &[]);
    let all: Vec<_> = (0..shape.len()).map(along).collect();
    let stacked = call.add(Action::Stack { axis: 0 }, &all);
    call.give(Action::Cast(dtype), &[stacked])
}

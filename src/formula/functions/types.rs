//! Casts, and types called as functions.

use super::super::call::{Call, Form, is_among};
use super::super::libraries::python;
use super::super::names::{self, Module};
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, Table};
use crate::Result;
use crate::array::reindex::Reindex;
use crate::typing::Routine;
use crate::typing::untyped::Action;

pub(super) const TABLE: Table = &[
    ("astype", astype),
    ("asarray|array|copy", asarray),
    ("ascontiguousarray", ascontiguousarray),
    ("view", view),
    ("item", item),
    ("finfo|iinfo", limits),
];

fn astype(call: &mut Call) -> Result<Value> {
    let (array, dtype) = (call.array(ARRAY)?, call.required_dtype()?);
    call.keyword("copy", Term::flag)?;
    match call.keyword("saturate", Term::flag)? {
        Some(true) => call.routine(Routine::Saturate(dtype), &[array]),
        _ => call.give(Action::Cast(Some(dtype)), &[array]),
    }
}

/// A reshape of the flattened array is row-major.
fn ascontiguousarray(call: &mut Call) -> Result<Value> {
    let array = asarray(call)?.into_node();
    let mut lengths: Vec<_> = call.shape(array)?.iter().map(|&len| len as isize).collect();
    lengths.resize(lengths.len().max(1), 1);
    let flat = call.flat(array);
    call.give(Action::View(Reindex::Reshape(lengths)), &[flat])
}

/// It is computed at once, so that it is a number like any that is written.
fn item(call: &mut Call) -> Result<Value> {
    let array = call.array(ARRAY)?;
    Ok(Value::Number(call.builder.item(array)?.into()))
}

fn asarray(call: &mut Call) -> Result<Value> {
    let (term, dtype) = (call.required("a|obj|object")?, call.dtype()?);
    call.keyword("copy", Term::flag)?;
    let array = call.builder.as_array(term, dtype)?;
    // A copy is no view, so it can be an `out`.
    if call.name == "copy" {
        call.give(Action::Cast(None), &[array])
    } else {
        Ok(Value::Array(array))
    }
}

fn view(call: &mut Call) -> Result<Value> {
    let (array, dtype) = (call.array(ARRAY)?, call.required_dtype()?);
    call.give(Action::Reinterpret(dtype), &[array])
}

fn limits(call: &mut Call) -> Result<Value> {
    let dtype = call.required_dtype()?;
    if if call.name == "finfo" { dtype.finfo().is_none() } else { dtype.iinfo().is_none() } {
        refuse!(call.span, "{} is not defined for {dtype}", call.name);
    }
    Ok(Value::Limits(dtype))
}

/// `float32(a)`. Python's own `float(2)`, `int(2.5)`, `bool(2)` and `complex(1, 2)` are weak.
pub(super) fn construct(call: &mut Call) -> Result<Value> {
    let name = call.name;
    let dtype = names::dtype_in(call.module, name, call.builder.fp64);
    let Some(dtype) = dtype.filter(|_| !call.is_method()) else {
        let advice = if dtype.is_some() { "; write `astype` with a type" } else { "" };
        refuse!(call.span, "there is no function `{name}` here{advice}");
    };
    let term = call.required("x")?;
    // `np.float` was another name for Python's `float`, but `np.bool` is NumPy's own type.
    let is_pythons = call.form == Form::Bare || call.module == Module::NumPy && name != "bool";
    if is_pythons && is_among(name, python::TYPES) {
        return python::convert(call, term, dtype);
    }
    call.builder.as_array(term, Some(dtype)).map(Value::Array)
}

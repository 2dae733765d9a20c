//! Casts, and types called as functions.

use super::super::call::{Call, Form, is_among};
use super::super::libraries::python;
use super::super::names::{self, Module};
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, Table};
use crate::Result;
use crate::typing::untyped::Action;

pub(super) const TABLE: Table =
    &[("astype", astype), ("asarray|array|copy", asarray), ("view", view), ("finfo|iinfo", limits)];

fn astype(call: &mut Call) -> Result<Value> {
    let (array, dtype) = (call.array(ARRAY)?, call.required_dtype()?);
    call.keyword("copy", Term::flag)?;
    call.give(Action::Cast(Some(dtype)), &[array])
}

fn asarray(call: &mut Call) -> Result<Value> {
    let (term, dtype) = (call.required("a|obj|object")?, call.dtype()?);
    call.keyword("copy", Term::flag)?;
    call.builder.as_array(term, dtype).map(Value::Array)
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

//! Casts, and types called as functions.

use num_bigint::BigInt;
use num_traits::FromPrimitive;

use super::super::call::Call;
use super::super::fold;
use super::super::literal::Literal;
use super::super::names;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, Table};
use crate::expr::graph::Action;
use crate::{Complex, Result, error};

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

/// `float32(a)`. Python's own `float(2)`, `int(2.5)`, `bool(2)` and `complex(1, 2)` stay weak.
pub(super) fn construct(call: &mut Call) -> Result<Value> {
    let name = call.name;
    let dtype = names::dtype(name, call.dialect, call.builder.fp64);
    let Some(dtype) = dtype.filter(|_| !call.is_method) else {
        let advice = if dtype.is_some() { "; write `astype` with a type" } else { "" };
        refuse!(call.span, "there is no function `{name}` here{advice}");
    };
    let term = call.required("x")?;
    let number = match (name, &term.value) {
        ("float", Value::Text(text)) => match text.trim().parse() {
            Ok(value) => Ok(Literal::Float(value)),
            Err(_) => return term.expected("a number"),
        },
        ("float" | "int", Value::Number(Literal::Complex(_))) => {
            return term.expected("a real number");
        }
        ("float", Value::Number(number)) => number.to_complex().map(|z| Literal::Float(z.re)),
        ("int", &Value::Number(Literal::Float(value))) => BigInt::from_f64(value)
            .map(Literal::Int)
            .ok_or_else(|| error!(Value, "cannot convert {value} to an integer")),
        ("int", Value::Number(number)) => fold::unary("+", number),
        ("bool", Value::Number(number)) => fold::binary("!=", number, &Literal::Bool(false)),
        ("complex", Value::Number(number)) => match call.optional("imag", Term::real)? {
            Some(im) => Ok(Literal::Complex(Complex::new(term.real()?.0.to_f64(), im.0.to_f64()))),
            None => number.to_complex().map(Literal::Complex),
        },
        _ => return call.builder.as_array(term, Some(dtype)).map(Value::Array),
    };
    number.map(Value::Number)
}

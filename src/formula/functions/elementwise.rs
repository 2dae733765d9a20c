//! Calls of the registry's operations and of users' own.

use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry::{self, Parameter};

use super::super::call::Call;
use super::super::names::Module;
use super::super::term::{Term, Value};
use super::Table;
use super::ufunc::Destination;
use crate::error::counted;
use crate::typing::untyped::{Action, NodeId, Number, Statistic};
use crate::{Operation, Result, error};

pub(super) const TABLE: Table = &[
    ("clip|clamp", clip),
    ("allclose", allclose),
    ("angle", angle),
    ("gelu", gelu),
    ("nan_to_num", nan_to_num),
];

pub fn operation(name: &str) -> Result<Operation> {
    let op = registry::find(name).ok_or_else(|| error!(Formula, "unknown function `{name}`"))?;
    Ok(Operation::from_static(op))
}

pub fn apply(call: &mut Call, operation: Operation) -> Result<Value> {
    let outputs = operation.op().outputs();
    let operands = operands(call, &operation)?;
    let first = add_call(call, operation, &operands)?;
    if outputs == 1 {
        return Ok(Value::Array(first));
    }
    Ok(call.builder.results(first, outputs, call.span))
}

fn operands(call: &mut Call, operation: &Operation) -> Result<Vec<NodeId>> {
    let (names, count) = (operation.op().signature().operands, operation.op().inputs());
    let given = call.positional.len();
    if given < count && (names.is_empty() || call.keywords.is_empty()) {
        let error =
            error!(Formula, "{} takes {}, not {given}", call.name, counted(count, "operand"));
        return Err(call.span.blame(error));
    }
    let terms = (0..count).map(|index| call.required(names.get(index).unwrap_or(&"")));
    let terms = terms.collect::<Result<_>>()?;
    call.convert(terms)
}

fn operand(call: &mut Call, names: &'static str) -> Result<NodeId> {
    let term = call.required(names)?;
    Ok(call.convert(vec![term])?[0])
}

/// Reads the arguments that follow the operands.
fn add_call(call: &mut Call, operation: Operation, operands: &[NodeId]) -> Result<NodeId> {
    let read = |&Parameter { name, default }: &Parameter| {
        let whole = |term: Term| term.bound().map(|count| Number(count.into()));
        let given = call.optional(name, if name == "decimals" { whole } else { Term::real })?;
        Ok(given.unwrap_or(Number(Scalar::Float(default))))
    };
    let parameters = operation.op().signature().parameters.iter().map(read);
    let parameters = parameters.collect::<Result<_>>()?;
    let dtype = call.keyword_dtype()?;
    let has_destination = call.module == Module::NumPy && operation.op().outputs() == 1;
    let destination = if has_destination { Destination::read(call)? } else { None };
    let Some(destination) = destination else {
        return Ok(call.add(Action::Call { operation, parameters, dtype }, operands));
    };
    // A negative integer power is no error where it is masked out.
    let mut operands = operands.to_vec();
    if let (Some(mask), "pow", [_, exponent]) =
        (destination.mask, operation.name(), &mut operands[..])
        && !call.shape(*exponent)?.is_empty()
    {
        let one = call.scalar(true);
        *exponent = call.compute("where", &[mask, *exponent, one])?;
    }
    let result = call.add(Action::Call { operation, parameters, dtype }, &operands);
    Ok(destination.write(call, result))
}

fn clip(call: &mut Call) -> Result<Value> {
    let x = call.required("x|a|input")?;
    let (min, max) = (call.optional("min|a_min", Ok)?, call.optional("max|a_max", Ok)?);
    let is_upper = min.is_none();
    let given = call.convert([Some(x), min, max].into_iter().flatten().collect())?;
    let (function, operands) = match *given {
        [x] => ("maximum", vec![x, x]),
        [x, bound] => {
            let bound = call.add(Action::Bound { is_upper }, &[x, bound]);
            (if is_upper { "minimum" } else { "maximum" }, vec![x, bound])
        }
        _ => ("clip", given),
    };
    add_call(call, operation(function)?, &operands).map(Value::Array)
}

fn allclose(call: &mut Call) -> Result<Value> {
    let isclose = operation("isclose")?;
    let operands = operands(call, &isclose)?;
    let close = add_call(call, isclose, &operands)?;
    let statistic = Statistic::All;
    call.give(Action::Reduce { statistic, axes: None, keepdims: false, dtype: None }, &[close])
}

fn angle(call: &mut Call) -> Result<Value> {
    let (z, in_degrees) = (operand(call, "z|x")?, call.optional("deg", Term::flag)?);
    let radians = add_call(call, operation("angle")?, &[z])?;
    if in_degrees != Some(true) {
        return Ok(Value::Array(radians));
    }
    call.compute("rad2deg", &[radians]).map(Value::Array)
}

fn gelu(call: &mut Call) -> Result<Value> {
    let x = operand(call, "x|input")?;
    let function = call.optional("approximate", |term| match &term.value {
        Value::Text(form) if form == "none" => Ok("gelu"),
        Value::Text(form) if form == "tanh" => Ok("gelu_tanh"),
        _ => term.expected(r#""none" or "tanh""#),
    })?;
    add_call(call, operation(function.unwrap_or("gelu"))?, &[x]).map(Value::Array)
}

/// `copy` changes nothing, since a formula never writes to its inputs.
fn nan_to_num(call: &mut Call) -> Result<Value> {
    let x = operand(call, "x|input")?;
    call.optional("copy", Term::real)?;
    add_call(call, operation("nan_to_num")?, &[x]).map(Value::Array)
}

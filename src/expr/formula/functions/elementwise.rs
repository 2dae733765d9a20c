//! Calls of the registry's operations and of users' own.

use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry::{self, Parameter};

use super::super::call::Call;
use super::super::literal::Literal;
use super::super::term::{Term, Value};
use super::Table;
use crate::error::counted;
use crate::expr::graph::{Action, NodeId, Number, Statistic};
use crate::{Operation, Result, error};

pub(super) const TABLE: Table = &[
    ("clip|clamp", clip),
    ("allclose", allclose),
    ("angle", angle),
    ("gelu", gelu),
    ("nan_to_num", nan_to_num),
];

fn builtin(name: &str) -> Result<Operation> {
    let op = registry::find(name).ok_or_else(|| error!(Formula, "unknown function `{name}`"))?;
    Ok(Operation::from_static(op))
}

pub(super) fn apply(call: &mut Call, operation: Operation) -> Result<Value> {
    let outputs = operation.op().outputs();
    let operands = operands(call, &operation)?;
    let first = add_call(call, operation, &operands)?;
    if outputs == 1 {
        return Ok(Value::Array(first));
    }
    let result = |index| {
        let node = if index == 0 {
            first
        } else {
            call.add(Action::Result { index, of: outputs }, &[first])
        };
        Term { value: Value::Array(node), span: call.span }
    };
    Ok(Value::Results((0..outputs).map(result).collect()))
}

fn operands(call: &mut Call, operation: &Operation) -> Result<Vec<NodeId>> {
    let (names, count) = (operation.op().signature().operands, operation.op().inputs());
    let given = call.positional.len();
    if given < count && (names.is_empty() || call.keywords.is_empty()) {
        let error =
            error!(Formula, "{} takes {}, not {given}", call.name, counted(count, "operand"));
        return Err(call.span.blame(error));
    }
    (0..count).map(|index| call.array(names.get(index).unwrap_or(&""))).collect()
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
    Ok(call.add(Action::Call { operation, parameters, dtype }, operands))
}

fn clip(call: &mut Call) -> Result<Value> {
    let x = call.array("x|a|input")?;
    let mut bound = |names| {
        let term = call.optional(names, Ok)?;
        term.map(|term| call.builder.array(term)).transpose()
    };
    let (function, operands) = match (bound("min|a_min")?, bound("max|a_max")?) {
        (Some(min), Some(max)) => ("clip", vec![x, min, max]),
        (Some(min), None) => {
            ("maximum", vec![x, call.add(Action::Bound { is_upper: false }, &[x, min])])
        }
        (None, Some(max)) => {
            ("minimum", vec![x, call.add(Action::Bound { is_upper: true }, &[x, max])])
        }
        (None, None) => ("maximum", vec![x, x]),
    };
    add_call(call, builtin(function)?, &operands).map(Value::Array)
}

fn allclose(call: &mut Call) -> Result<Value> {
    let isclose = builtin("isclose")?;
    let operands = operands(call, &isclose)?;
    let close = add_call(call, isclose, &operands)?;
    let statistic = Statistic::All;
    call.give(Action::Reduce { statistic, axes: None, keepdims: false, dtype: None }, &[close])
}

fn angle(call: &mut Call) -> Result<Value> {
    let (z, in_degrees) = (call.array("z|x")?, call.optional("deg", Term::flag)?);
    let radians = add_call(call, builtin("angle")?, &[z])?;
    if in_degrees != Some(true) {
        return Ok(Value::Array(radians));
    }
    let operation = builtin("rad2deg")?;
    call.give(Action::Call { operation, parameters: Default::default(), dtype: None }, &[radians])
}

fn gelu(call: &mut Call) -> Result<Value> {
    let x = call.array("x|input")?;
    let function = call.optional("approximate", |term| match &term.value {
        Value::Text(form) if form == "none" => Ok("gelu"),
        Value::Text(form) if form == "tanh" => Ok("gelu_tanh"),
        _ => term.expected(r#""none" or "tanh""#),
    })?;
    add_call(call, builtin(function.unwrap_or("gelu"))?, &[x]).map(Value::Array)
}

/// NumPy has `copy` where PyTorch has the first replacement.
fn nan_to_num(call: &mut Call) -> Result<Value> {
    let x = call.array("x|input")?;
    call.positional.pop_front_if(|term| matches!(term.value, Value::Number(Literal::Bool(_))));
    call.keyword("copy", Term::flag)?;
    add_call(call, builtin("nan_to_num")?, &[x]).map(Value::Array)
}

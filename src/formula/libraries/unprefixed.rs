//! Names without a prefix that Python or PyTorch reads otherwise than NumPy does.
//!
//! NumPy's reading wins where it does something. Where NumPy has no reading, the other library's is
//! taken. Where NumPy's would do nothing, the writer probably meant the other, so it is refused.

use super::super::call::Call;
use super::super::functions::{Table, builtin};
use super::super::literal::Literal;
use super::super::names::Module;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{apply_in, conversion, python};
use crate::array::layout::{Dims, axis_index};
use crate::{DType, Result};

pub(super) const BARE: Table = &[
    ("abs", python::abs),
    ("pow", python::pow),
    ("round", python::round),
    ("max|min", extreme),
    ("nan_to_num", nan_to_num),
];

pub(super) const METHODS: Table = &[
    ("transpose", transpose),
    ("flatten", |call| torchs_if(call, call.arguments().count() > 1)),
    ("size|norm|softmax|log_softmax|logsumexp|logcumsumexp", |call| torchs_if(call, true)),
    ("repeat", |call| torchs_if(call, call.positional.len() > 3)),
    ("view", |call| torchs_if(call, super::torch::views_as_shape(call))),
    ("nan_to_num", nan_to_num),
    ("where", r#where),
    ("equal", equal),
    ("conj|conjugate", conversion::keeping_bool),
];

fn torchs_if(call: &mut Call, is_torchs: bool) -> Result<Value> {
    if is_torchs { apply_in(call, Module::Torch) } else { builtin(call) }
}

/// The type and shape of a positional argument that is an array.
fn array_at(call: &mut Call, position: usize) -> Result<Option<(DType, Dims)>> {
    let Some(term) = call.positional.get(position).filter(|term| term.value.is_array()) else {
        return Ok(None);
    };
    let node = call.builder.array(term.clone())?;
    call.builder.type_and_shape(node).map(Some)
}

fn integer_at(call: &Call, position: usize) -> Option<isize> {
    call.positional.get(position)?.clone().integer().ok()
}

fn extreme(call: &mut Call) -> Result<Value> {
    if let Some(constant) = python::extreme(call)? {
        return Ok(constant);
    } else if let Some(second) = integer_at(call, 1)
        && array_at(call, 0)?.is_some_and(|(_, shape)| shape.is_empty())
    {
        let name = call.name;
        refuse!(
            call.span,
            "{name} would take {second} for an axis of an array that has none; to compare two \
             values, write `{name}imum(a, {second})`"
        );
    }
    builtin(call)
}

/// NumPy has `copy` where PyTorch, which alone has it as a method, has the first replacement.
fn nan_to_num(call: &mut Call) -> Result<Value> {
    match call.positional.get(1) {
        None | Some(Term { value: Value::Number(Literal::Bool(_)), .. }) => builtin(call),
        Some(_) if call.is_method() => apply_in(call, Module::Torch),
        Some(second) => refuse!(
            second.span,
            "NumPy reads this argument as `copy`, and PyTorch as `nan`; write \
             `nan_to_num(a, nan=…, posinf=…, neginf=…)`"
        ),
    }
}

/// NumPy takes an order of all the axes, and PyTorch two axes to swap.
fn transpose(call: &mut Call) -> Result<Value> {
    let (Some(first), Some(second), 3) =
        (integer_at(call, 1), integer_at(call, 2), call.positional.len())
    else {
        return builtin(call);
    };
    let ndim = array_at(call, 0)?.map_or(2, |(_, shape)| shape.len());
    if ndim == 2 && matches!([first, second].map(|axis| axis_index(axis, 2)), [Ok(0), Ok(1)]) {
        refuse!(
            call.span,
            "NumPy reads `transpose({first}, {second})` as doing nothing, and PyTorch as swapping \
             the axes; write `a.T` or `torch.transpose(a, {first}, {second})`"
        );
    }
    torchs_if(call, ndim != 2)
}

/// `condition.where(a, b)` is the function as a method, and `a.where(condition, b)` is PyTorch's.
fn r#where(call: &mut Call) -> Result<Value> {
    let is_bool = |array: Option<(DType, _)>| array.is_some_and(|(dtype, _)| dtype == DType::Bool);
    let (first, second) = (is_bool(array_at(call, 0)?), is_bool(array_at(call, 1)?));
    if first && second {
        refuse!(call.span, "either array could be the condition; write `where(condition, a, b)`");
    }
    torchs_if(call, second)
}

/// Only PyTorch has this method, and it takes an array.
fn equal(call: &mut Call) -> Result<Value> {
    if array_at(call, 1)?.is_some() {
        refuse!(
            call.span,
            "PyTorch's `a.equal(b)` is one bool, and NumPy's `equal` is elementwise; write \
             `torch.equal(a, b)` or `a == b`"
        );
    }
    builtin(call)
}

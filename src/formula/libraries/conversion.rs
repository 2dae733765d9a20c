//! Converts a call's operands to a library's type, so that the built-in function, which promotes as
//! NumPy does, computes in that type.

use std::ops::Range;

use ufunctor_kernels::element::promotion::{OperandType, promote};

use super::super::call::Call;
use super::super::functions::builtin;
use super::super::names::Module;
use super::super::term::{Origin, Term, Value};
use super::promotion::{
    Category, Operand, Rank, category, common_type, default_type, describe, describe_all,
    float_for, is_promoted,
};
use crate::typing::untyped::NodeId;
use crate::{DType, Result, bail};

/// Makes nodes of a function's operands.
pub type Conversion = fn(&mut Call, Vec<Term>) -> Result<Vec<NodeId>>;

/// The operands that share a type.
fn promoted_range(function: &str, count: usize) -> Range<usize> {
    match function {
        "where" => 1..count,
        "ldexp" => 0..1,
        "float_power" => 0..0,
        _ => 0..count,
    }
}

/// Casts the operands to what `choose` makes of their common type, unless `dtype=` decides.
pub(super) fn convert(
    call: &mut Call,
    terms: Vec<Term>,
    choose: impl FnOnce(&Call, DType) -> DType,
) -> Result<Vec<NodeId>> {
    let operands = describe_all(call, terms)?;
    let mut nodes: Vec<_> = operands.iter().map(|operand| operand.node).collect();
    let range = promoted_range(call.function, operands.len());
    let promoted = &operands[range.clone()];
    // PyTorch has no function of one number, and so no type for it.
    let is_number = matches!(*operands, [Operand { literal: Some(_), .. }]);
    if is_number && call.module != Module::Jax
        || call.keyword_argument("dtype").is_some()
        || !promoted.iter().all(|operand| is_promoted(call.module, operand.dtype))
    {
        return Ok(nodes);
    }
    let common = common_type(call, promoted);
    if let Some(Origin::Jax { is_weak }) = &mut call.origin {
        let least = category(common).min(Category::Float);
        *is_weak = promoted.iter().all(|of| of.rank == Rank::Weak || category(of.dtype) < least);
    }
    let dtype = choose(call, common);
    // A literal beside an array stays weak, so that it is checked as any other literal is.
    let has_array = promoted.iter().any(|operand| operand.literal.is_none());
    for (node, operand) in nodes[range].iter_mut().zip(promoted) {
        if operand.literal.is_none() || !has_array || dtype == DType::Complex32 {
            *node = call.cast(*node, dtype)?;
        }
    }
    Ok(nodes)
}

pub(super) fn to_common(call: &mut Call, terms: Vec<Term>) -> Result<Vec<NodeId>> {
    convert(call, terms, |_, common| common)
}

/// The common type, in which a literal becomes an array too.
pub(super) fn to_common_arrays(call: &mut Call, terms: Vec<Term>) -> Result<Vec<NodeId>> {
    let operands = describe_all(call, terms)?;
    let dtype = common_type(call, &operands);
    operands.iter().map(|operand| call.cast(operand.node, dtype)).collect()
}

/// The common type, where a bool counts as an integer.
pub(super) fn to_numeric(call: &mut Call, terms: Vec<Term>) -> Result<Vec<NodeId>> {
    convert(call, terms, |call, common| match common {
        DType::Bool => default_type(call, Category::Integer),
        other => other,
    })
}

/// The common type, or the float that the library has for it.
pub(super) fn to_float(call: &mut Call, terms: Vec<Term>) -> Result<Vec<NodeId>> {
    convert(call, terms, float_for)
}

pub fn as_given(call: &mut Call, terms: Vec<Term>) -> Result<Vec<NodeId>> {
    terms.into_iter().map(|term| call.builder.array(term)).collect()
}

/// NumPy's conversion. A real Python number that is computed from the inputs, such as
/// `float(a.max())`, takes the precision of the floats beside it, as a literal does.
pub fn keeping_numbers_weak(call: &mut Call, terms: Vec<Term>) -> Result<Vec<NodeId>> {
    if terms.iter().all(|term| term.value.origin() != Some(Origin::Python)) {
        return terms.into_iter().map(|term| call.builder.operand(term)).collect();
    }
    let operands = describe_all(call, terms)?;
    let mut nodes: Vec<_> = operands.iter().map(|operand| operand.node).collect();
    let range = promoted_range(call.function, operands.len());
    let promoted = &operands[range.clone()];
    let strong = promoted.iter().filter(|operand| operand.rank != Rank::Weak);
    let strong: Vec<_> = strong.map(|operand| OperandType::Strong(operand.dtype)).collect();
    let float = promote(&strong, call.builder.fp64).component();
    for (node, operand) in nodes[range].iter_mut().zip(promoted) {
        // In float8, an ordinary number could become 0 or NaN.
        let fits = float.is_float() && float.bits() >= 16 && !operand.dtype.is_complex();
        if fits && operand.rank == Rank::Weak && operand.literal.is_none() {
            *node = call.cast(*node, float)?;
        }
    }
    Ok(nodes)
}

/// Calls the built-in function on operands that `conversion` has converted.
pub(super) fn converted(call: &mut Call, conversion: Conversion) -> Result<Value> {
    call.conversion = conversion;
    builtin(call)
}

/// The built-in function, on the operands' common type.
pub(super) fn common(call: &mut Call) -> Result<Value> {
    converted(call, to_common)
}

/// The same, but bools become integers.
pub(super) fn numeric(call: &mut Call) -> Result<Value> {
    converted(call, to_numeric)
}

/// The same, but bools and integers become floats.
pub(super) fn floating(call: &mut Call) -> Result<Value> {
    converted(call, to_float)
}

/// A comparison. Both libraries wrap an integer that does not fit, so that is refused.
pub(super) fn comparison(call: &mut Call) -> Result<Value> {
    converted(call, |call, terms| {
        let operands = describe_all(call, terms.clone())?;
        let dtype = common_type(call, &operands);
        if let Some(literal) =
            operands.iter().find_map(|of| of.literal.filter(|x| x.overflows(dtype)))
        {
            bail!(
                Value,
                "{} would wrap {literal} to fit {dtype}; for an exact comparison, write `np.{}`",
                call.module,
                call.function
            );
        }
        to_common(call, terms)
    })
}

/// A function that leaves a bool as it is, where NumPy's refuses it or makes it an int8.
pub(super) fn keeping_bool(call: &mut Call) -> Result<Value> {
    if let Some(term) = call.peek(0, "x").cloned()
        && describe(call, term)?.dtype == DType::Bool
    {
        return call.array("x").map(Value::Array);
    }
    common(call)
}

/// `concat` or `stack`, of arrays that are converted to their common type.
pub(super) fn joined(call: &mut Call) -> Result<Value> {
    let items = call.required("arrays|tensors")?.items()?;
    let (span, nodes) = (call.span, to_common(call, items)?);
    let items = nodes.into_iter().map(|node| Term { value: Value::Array(node), span });
    call.positional.push_front(Term { value: Value::List(items.collect()), span });
    builtin(call)
}

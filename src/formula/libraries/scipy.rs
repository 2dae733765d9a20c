//! `scipy.special`, whose functions have loops for float32 and float64 alone.

use ufunctor_kernels::element::complex_of;

use super::super::call::Call;
use super::super::functions::{ARRAY, Table, builtin, rows};
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::conversion::converted;
use super::promotion::{Rank, describe_all};
use crate::typing::untyped::NodeId;
use crate::{Casting, DType, Result};

pub(super) const SPECIAL: Table = &[
    (
        "cbrt|digamma|erf|erfc|erfcx|exp10|exp2|expit|expm1|gamma|gammaln|i0|i0e|i1|i1e|log1p|\
         log_expit|log_ndtr|logit|ndtr|psi|xlog1py|xlogy",
        |call| ufunc(call, false),
    ),
    ("entr|erfcinv|erfinv|ndtri|round", |call| ufunc(call, true)),
    ("sinc", builtin),
    ("softplus", softplus),
    ("softmax|log_softmax", |call| of_floats(call).and_then(|_| rows::softmax(call, None))),
    ("logsumexp", |call| of_floats(call).and_then(|_| builtin(call))),
];

/// Which float SciPy takes an integer for depends on the function and the version.
fn of_floats(call: &mut Call) -> Result<()> {
    let Some(term) = call.peek(0, ARRAY).cloned() else { return Ok(()) };
    let (span, array) = (term.span, call.builder.array(term)?);
    let (dtype, _) = call.builder.type_and_shape(array)?;
    if !matches!(dtype, DType::Float16 | DType::Float32 | DType::Float64) {
        refuse!(
            span,
            "SciPy's type for this of {dtype} is not the same here; cast it first, or write `{}`",
            call.name
        );
    }
    Ok(())
}

/// A ufunc takes its first loop that holds the operands, unless one has their very type.
fn ufunc(call: &mut Call, lists_float32_first: bool) -> Result<Value> {
    let operands = if call.name.starts_with("xlog") { 2 } else { 1 };
    if let Some(out) = call.positional.get(operands) {
        refuse!(out.span, "SciPy reads this argument as `out`, which formulas do not have");
    } else if lists_float32_first {
        converted(call, |call, terms| {
            to_loop(call, terms, |dtype| dtype.can_cast(DType::Float32, Casting::Safe))
        })
    } else {
        converted(call, |call, terms| to_loop(call, terms, |dtype| dtype == DType::Float32))
    }
}

fn to_loop(call: &mut Call, terms: Vec<Term>, is_single: fn(DType) -> bool) -> Result<Vec<NodeId>> {
    let operands = describe_all(call, terms)?;
    let types = || operands.iter().map(|operand| operand.dtype);
    let are_single = operands.iter().all(|operand| match operand.rank {
        Rank::Weak => operand.dtype == DType::Bool && is_single(DType::Bool),
        _ => is_single(operand.dtype.component()),
    });
    let real = if are_single { DType::Float32 } else { call.builder.fp64.widest_float() };
    let dtype = if types().any(DType::is_complex) { complex_of(real) } else { real };
    operands.iter().map(|operand| call.cast(operand.node, dtype)).collect()
}

/// It is `logaddexp(0, x)`, in which the 0 makes a bool an int64.
fn softplus(call: &mut Call) -> Result<Value> {
    let (zero, x) = (call.scalar(0), call.array("x")?);
    if call.builder.type_and_shape(x)?.0 == DType::Bool {
        return call.compute("logaddexp", &[zero, x]).map(Value::Array);
    }
    call.compute("softplus", &[x]).map(Value::Array)
}

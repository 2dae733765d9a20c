//! PyTorch's elementwise functions and activations.

use ufunctor_kernels::element::Scalar;

use crate::formula::call::Call;
use crate::formula::functions::{ARRAY, Table, builtin, elementwise};
use crate::formula::libraries::conversion::{
    self, common, comparison, converted, floating, keeping_bool, numeric, to_common, to_float,
};
use crate::formula::libraries::promotion::{self, Category, Rank, category};
use crate::formula::literal::Literal;
use crate::formula::term::{Term, Value};
use crate::typing::untyped::{Action, Number, Statistic};
use crate::{DType, Result};

pub const ELEMENTWISE: Table = &[
    (
        "abs|absolute|add|addcmul|bitwise_and|bitwise_left_shift|bitwise_not|bitwise_or|\
         bitwise_right_shift|bitwise_xor|ceil|clamp|clip|floor|floor_divide|fmax|fmin|fmod|gcd|\
         imag|lcm|maximum|minimum|negative|positive|real|relu|remainder|round|subtract|trunc",
        common,
    ),
    (
        "acos|acosh|addcdiv|allclose|angle|arccos|arccosh|arcsin|arcsinh|arctan|arctan2|arctanh|\
         asin|asinh|atan|atan2|atanh|copysign|cos|cosh|deg2rad|digamma|erf|erfc|erfinv|exp|exp2|\
         expm1|frac|hypot|i0|isclose|ldexp|lerp|lgamma|log|log10|log1p|log2|logaddexp|logaddexp2|\
         logit|nextafter|rad2deg|reciprocal|rsqrt|selu|sigmoid|sin|sinc|sinh|sqrt|tan|tanh|xlogy",
        floating,
    ),
    (
        "float_power|isfinite|isinf|isnan|isneginf|isposinf|logical_and|logical_not|logical_or|\
         logical_xor|signbit",
        builtin,
    ),
    ("greater|greater_equal|less|less_equal|not_equal", comparison),
    ("multiply", |call| scaling(call, common)),
    ("divide|true_divide", |call| scaling(call, floating)),
    ("mul", |call| scaling(call.standing_for("multiply"), common)),
    ("div", |call| scaling(call.standing_for("divide"), floating)),
    ("sub", |call| common(call.standing_for("subtract"))),
    ("neg", |call| common(call.standing_for("negative"))),
    ("eq", |call| comparison(call.standing_for("equal"))),
    ("ne", |call| comparison(call.standing_for("not_equal"))),
    ("lt", |call| comparison(call.standing_for("less"))),
    ("le", |call| comparison(call.standing_for("less_equal"))),
    ("gt", |call| comparison(call.standing_for("greater"))),
    ("ge", |call| comparison(call.standing_for("greater_equal"))),
    ("clamp_min", |call| common(call.standing_for("clamp"))),
    ("clamp_max", clamp_max),
    ("masked_fill", masked_fill),
    ("square", numeric),
    ("conj", keeping_bool),
    ("pow", pow),
    ("equal", equal),
    ("frexp", |call| Ok(floating(call)?.with_fields(&["mantissa", "exponent"]))),
    ("heaviside", heaviside),
    ("nan_to_num", nan_to_num),
    ("sign", sign),
    ("where", r#where),
];

/// The operators whose functions have other names in PyTorch.
pub const OPERATORS: Table = &[("equal", comparison), ("bitwise_invert|matmul", common)];

/// `torch.nn.functional`.
pub const FUNCTIONAL: Table = &[
    ("hardtanh|relu|relu6", common),
    (
        "elu|gelu|hardsigmoid|hardswish|leaky_relu|logsigmoid|mish|selu|sigmoid|silu|softsign|\
         tanh|tanhshrink",
        floating,
    ),
    ("softplus", softplus),
];

/// `torch.special`.
pub const SPECIAL: Table = &[
    (
        "digamma|entr|erf|erfc|erfcx|erfinv|exp2|expit|expm1|gammaln|i0|i0e|i1|i1e|log1p|log_ndtr|\
         logit|ndtr|ndtri|psi|sinc|xlog1py|xlogy",
        floating,
    ),
    ("round", common),
    ("softmax|log_softmax", builtin),
];

/// A product or quotient of 16-bit floats is computed in float32, so a scalar is not rounded first.
fn scaling(call: &mut Call, otherwise: fn(&mut Call) -> Result<Value>) -> Result<Value> {
    let operands = promotion::describe_all(call, call.positional.clone().into())?;
    let dtype = promotion::common_type(call, &operands);
    let has_scalar = operands.iter().any(|of| of.rank != Rank::Array && of.dtype != dtype);
    if !(has_scalar
        && matches!(dtype, DType::Float16 | DType::BFloat16)
        && call.keywords.is_empty())
    {
        return otherwise(call);
    }
    let wide =
        converted(call, |call, terms| conversion::convert(call, terms, |_, _| DType::Float32));
    call.cast(wide?.into_node(), dtype).map(Value::Array)
}

fn clamp_max(call: &mut Call) -> Result<Value> {
    call.positional
        .insert(call.positional.len().min(1), Term { value: Value::None, span: call.span });
    common(call.standing_for("clamp"))
}

/// The value takes the tensor's type.
fn masked_fill(call: &mut Call) -> Result<Value> {
    let (x, mask, value) = (call.array(ARRAY)?, call.array("mask")?, call.array("value")?);
    let (dtype, _) = call.builder.type_and_shape(x)?;
    let value = call.cast(value, dtype)?;
    call.compute("where", &[mask, value, x]).map(Value::Array)
}

/// It has no `copy` before the replacements.
fn nan_to_num(call: &mut Call) -> Result<Value> {
    call.rename_keyword("input", "x");
    elementwise::apply(call, elementwise::operation("nan_to_num")?)
}

/// A power of bools is a bool.
fn pow(call: &mut Call) -> Result<Value> {
    let operands = promotion::describe_all(call, call.positional.clone().into())?;
    let power = common(call)?;
    if operands.len() == 2 && operands.iter().all(|operand| operand.dtype == DType::Bool) {
        return call.cast(power.into_node(), DType::Bool).map(Value::Array);
    }
    Ok(power)
}

/// Whether two tensors have the same shape and elements.
fn equal(call: &mut Call) -> Result<Value> {
    let terms = vec![call.required("input")?, call.required("other")?];
    let operands = to_common(call, terms)?;
    call.origin = None;
    if call.builder.type_and_shape(operands[0])?.1 != call.builder.type_and_shape(operands[1])?.1 {
        return Ok(Value::Number(Literal::Bool(false)));
    }
    let (same, statistic) = (call.compute("equal", &operands)?, Statistic::All);
    call.give(Action::Reduce { statistic, axes: None, keepdims: false, dtype: None }, &[same])
}

/// It keeps an integer type, and is 0 at NaN.
fn heaviside(call: &mut Call) -> Result<Value> {
    let terms = vec![call.required(ARRAY)?, call.required("values|at_zero")?];
    let (operands, zero) = (to_common(call, terms)?, call.scalar(false));
    let is_zero = call.compute("equal", &[operands[0], zero])?;
    let is_positive = call.compute("greater", &[operands[0], zero])?;
    let (dtype, _) = call.builder.type_and_shape(operands[0])?;
    let step = call.cast(is_positive, dtype)?;
    call.compute("where", &[is_zero, operands[1], step]).map(Value::Array)
}

/// It is 0 at NaN.
fn sign(call: &mut Call) -> Result<Value> {
    let sign = keeping_bool(call)?.into_node();
    if category(call.builder.type_and_shape(sign)?.0) != Category::Float {
        return Ok(Value::Array(sign));
    }
    call.compute("nan_to_num", &[sign]).map(Value::Array)
}

/// As a method, it has its condition second.
fn r#where(call: &mut Call) -> Result<Value> {
    if call.is_method() && call.positional.len() > 1 {
        let mut is_bool = |position: usize| {
            let operand = promotion::describe(call, call.positional[position].clone())?;
            Ok::<_, crate::Error>(operand.dtype == DType::Bool)
        };
        // PyTorch takes no other condition, so without one this is the function as a method.
        if is_bool(1)? {
            call.positional.swap(0, 1);
        }
    }
    common(call)
}

/// It is `x` itself where `beta * x` is above the threshold.
fn softplus(call: &mut Call) -> Result<Value> {
    let term = call.required(ARRAY)?;
    let x = to_float(call, vec![term])?[0];
    let beta = call.optional("beta", Term::real)?.map_or(1.0, |beta| beta.0.to_f64());
    let threshold = call.optional("threshold", Term::real)?.map_or(20.0, |of| of.0.to_f64());
    let (operation, dtype) = (elementwise::operation("softplus")?, call.keyword_dtype()?);
    let parameters = [Number(Scalar::Float(beta))].into();
    let smooth = call.add(Action::Call { operation, parameters, dtype }, &[x]);
    // From 20 on, the two differ by less than float32 can show.
    if threshold >= 20.0 && call.builder.type_and_shape(smooth)?.0 != DType::Float64 {
        return Ok(Value::Array(smooth));
    }
    let (beta, threshold) = (call.scalar(beta), call.scalar(threshold));
    let scaled = call.compute("multiply", &[x, beta])?;
    let is_linear = call.compute("greater", &[scaled, threshold])?;
    call.compute("where", &[is_linear, x, smooth]).map(Value::Array)
}

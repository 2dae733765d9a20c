//! `jax.numpy`: NumPy's arguments, with JAX's types.
//!
//! JAX has 32-bit defaults unless it is in 64-bit mode, the only one that has 64-bit arrays. So a
//! formula is read in that mode if it names a 64-bit input or type.

use ufunctor_kernels::element::{Kind, kind_of};

use super::super::call::Call;
use super::super::functions::{ARRAY, Table, builtin};
use super::super::term::{Origin, Term, Value};
use super::conversion::{self, common, comparison, floating, keeping_bool, numeric};
use super::promotion::{self, Category, category, default_type, describe, literal_type};
use super::{KEYWORD_ONLY, with_default_type};
use crate::{DType, Result};

pub(super) const FUNCTIONS: Table = &[
    (
        "abs|absolute|add|around|bitwise_and|bitwise_invert|bitwise_not|bitwise_or|bitwise_xor|\
         ceil|clip|floor|fmax|fmin|gcd|imag|invert|lcm|maximum|minimum|multiply|nan_to_num|\
         negative|real|round|sign|subtract|trunc|where",
        common,
    ),
    (
        "bitwise_left_shift|bitwise_right_shift|divmod|floor_divide|fmod|left_shift|mod|pow|power|\
         remainder|right_shift|square",
        numeric,
    ),
    (
        "acos|acosh|allclose|angle|arccos|arccosh|arcsin|arcsinh|arctan|arctan2|arctanh|asin|\
         asinh|atan|atan2|atanh|cbrt|copysign|cos|cosh|deg2rad|degrees|divide|exp|exp2|expm1|fabs|\
         frexp|heaviside|hypot|i0|isclose|ldexp|log|log10|log1p|log2|logaddexp|logaddexp2|modf|\
         nextafter|rad2deg|radians|reciprocal|rint|sin|sinc|sinh|sqrt|tan|tanh|true_divide",
        floating,
    ),
    ("float_power", |call| {
        call.function = "pow";
        floating(call)
    }),
    ("equal|greater|greater_equal|less|less_equal|not_equal", comparison),
    ("conj|conjugate|positive", keeping_bool),
    (
        "all|amax|amin|any|astype|bitwise_count|broadcast_to|copy|expand_dims|flip|full_like|\
         isfinite|isinf|isnan|isneginf|isposinf|logical_and|logical_not|logical_or|logical_xor|\
         max|min|nanmax|nanmin|ones_like|permute_dims|ravel|reshape|signbit|squeeze|transpose|\
         zeros_like",
        of_array,
    ),
    (
        "diff|fliplr|flipud|moveaxis|pad|ptp|repeat|roll|rot90|swapaxes|take|take_along_axis|tile|tril|triu",
        of_array,
    ),
    ("dot|matmul|outer", |call| conversion::converted(call, conversion::to_common_arrays)),
    ("finfo|iinfo|isin", builtin),
    ("spacing", spacing),
    ("argmax|argmin|count_nonzero", index),
    ("nansum|prod|sum", |call| reduction(call, total_type)),
    ("cumprod|cumsum|cumulative_prod|cumulative_sum", |call| reduction(call, running_type)),
    ("mean|nanmean|std|var", average),
    ("concat|concatenate|stack", conversion::joined),
    ("ones|zeros", |call| with_default_type(call, 1, default_type(call, Category::Float))),
    ("indices", |call| with_default_type(call, 1, default_type(call, Category::Integer))),
    ("array|asarray", |call| from_literals(call, 0, "a|obj|object", 1)),
    ("full", |call| from_literals(call, 1, "fill_value", 2)),
    ("arange", |call| range(call, 3, Category::Integer)),
    ("linspace", |call| range(call, KEYWORD_ONLY, Category::Float)),
];

pub(super) const METHODS: Table = &[("flatten|item|view", builtin)];

/// In 32-bit mode, Python's `float`, `int` and `complex` are the default types.
pub(super) fn narrow_types(call: &mut Call) {
    let narrowed = |term: &Term| match term.value {
        Value::Type(dtype) => Some(Value::Type(promotion::in_jax(call, dtype))),
        _ => None,
    };
    let types: Vec<_> = call.arguments().map(narrowed).collect();
    let keywords = call.keywords.iter_mut().map(|(.., term)| term);
    for (term, narrowed) in call.positional.iter_mut().chain(keywords).zip(types) {
        if let Some(narrowed) = narrowed {
            term.value = narrowed;
        }
    }
}

fn operand_type(call: &mut Call) -> Result<DType> {
    let Some(term) = call.peek(0, ARRAY).cloned() else { return Ok(DType::Bool) };
    let literal = literal_type(call, [&term]);
    literal.map_or_else(|| Ok(describe(call, term)?.dtype), Ok)
}

/// The built-in function, on its first argument in the type that JAX has for it.
fn of_array(call: &mut Call) -> Result<Value> {
    if let Some(term) = call.positional.front().cloned() {
        let dtype = operand_type(call)?;
        let array = if term.value.is_array() {
            let node = call.builder.array(term)?;
            call.cast(node, dtype)?
        } else {
            call.builder.as_array(term, Some(dtype))?
        };
        call.positional[0].value = Value::Array(array);
    }
    builtin(call)
}

/// It has the sign of -0 too.
fn spacing(call: &mut Call) -> Result<Value> {
    let term = call.required("x")?;
    let x = conversion::to_float(call, vec![term])?[0];
    let spacing = call.compute("spacing", &[x])?;
    call.compute("copysign", &[spacing, x]).map(Value::Array)
}

fn index(call: &mut Call) -> Result<Value> {
    let node = builtin(call)?.into_node();
    call.cast(node, default_type(call, Category::Integer)).map(Value::Array)
}

fn reduction(call: &mut Call, result_type: fn(&Call, DType) -> DType) -> Result<Value> {
    let dtype = operand_type(call)?;
    with_default_type(call, 2, result_type(call, dtype))
}

fn total_type(call: &Call, dtype: DType) -> DType {
    match (category(dtype), default_type(call, Category::Integer)) {
        (Category::Float | Category::Complex, _) => dtype,
        (_, DType::Int32) if kind_of(dtype) == Kind::Unsigned => DType::Uint32,
        _ if kind_of(dtype) == Kind::Unsigned => DType::Uint64,
        (_, integer) => integer,
    }
}

/// Of JAX's scans, only `cumulative_sum` widens a narrow integer.
fn running_type(call: &Call, dtype: DType) -> DType {
    if dtype == DType::Bool || call.name == "cumulative_sum" {
        total_type(call, dtype)
    } else {
        dtype
    }
}

fn average(call: &mut Call) -> Result<Value> {
    let dtype = operand_type(call)?;
    match category(dtype) {
        Category::Complex => of_array(call),
        _ => with_default_type(call, 2, promotion::float_for(call, dtype)),
    }
}

/// A function whose type is that of the literals in one argument. A lone number stays weak.
fn from_literals(call: &mut Call, position: usize, names: &str, dtype_at: usize) -> Result<Value> {
    let given = call.peek(position, names);
    let Some(dtype) = given.and_then(|term| literal_type(call, [term])) else {
        return builtin(call);
    };
    let is_weak = matches!(given, Some(Term { value: Value::Number(_), .. }))
        && call.peek(dtype_at, "dtype").is_none();
    call.origin = Some(Origin::Jax { is_weak });
    with_default_type(call, dtype_at, dtype)
}

fn range(call: &mut Call, dtype_at: usize, least: Category) -> Result<Value> {
    with_default_type(call, dtype_at, promotion::range_type(call, least))
}

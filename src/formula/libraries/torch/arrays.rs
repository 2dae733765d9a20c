//! PyTorch's functions that make, view and join tensors.

use crate::array::layout::axis_index;
use crate::array::reindex::Reindex;
use crate::formula::call::Call;
use crate::formula::functions::{ARRAY, AXIS, Table, builtin};
use crate::formula::libraries::conversion::{self};
use crate::formula::libraries::promotion::{self, Category, category, literal_type};
use crate::formula::libraries::{KEYWORD_ONLY, renamed, with_default_type};
use crate::formula::literal::Literal;
use crate::formula::span::refuse;
use crate::formula::term::{Term, Value};
use crate::typing::untyped::Action;
use crate::{DType, Result};

pub const ARRAYS: Table = &[
    ("broadcast_to|finfo|full_like|iinfo|ones_like|ravel|reshape|zeros_like", builtin),
    ("concat|concatenate|stack", conversion::joined),
    ("flatten", flatten),
    ("flip", flip),
    ("squeeze", squeeze),
    ("transpose", transpose),
    ("ones|zeros", filled),
    ("full", |call| from_literals(call, 1, "fill_value")),
    ("asarray", |call| from_literals(call, 0, "obj")),
    ("arange", |call| range(call, Category::Integer)),
    ("linspace", |call| range(call, Category::Float)),
];

/// What only a tensor has.
pub const METHODS: Table = &[
    ("size", size),
    ("view", |call| if views_as_shape(call) { renamed(call, "reshape") } else { builtin(call) }),
];

/// Whether `view` is given a shape, and not a type.
pub fn views_as_shape(call: &Call) -> bool {
    let is_shape =
        |of: &Term| matches!(of.value, Value::Number(_) | Value::List(_) | Value::Tuple(_));
    call.positional.get(1).is_some_and(is_shape)
}

/// A tensor without axes takes the axes 0 and -1.
fn dim_index(dim: isize, shape: &[usize]) -> Result<usize> {
    axis_index(dim, shape.len().max(1))
}

fn size(call: &mut Call) -> Result<Value> {
    let array = call.array(ARRAY)?;
    let (_, shape) = call.builder.type_and_shape(array)?;
    Ok(match call.optional("dim", Term::integer)? {
        Some(dim) => Value::Number(Literal::Int(shape[axis_index(dim, shape.len())?].into())),
        None => Value::shape(&shape, call.span),
    })
}

/// Merges the axes from `start_dim` to `end_dim`.
fn flatten(call: &mut Call) -> Result<Value> {
    let array = call.array(ARRAY)?;
    let (_, shape) = call.builder.type_and_shape(array)?;
    let start = dim_index(call.optional("start_dim", Term::integer)?.unwrap_or(0), &shape)?;
    let end = dim_index(call.optional("end_dim", Term::integer)?.unwrap_or(-1), &shape)?;
    if start > end {
        refuse!(call.span, "flatten cannot start at axis {start} and end at axis {end}");
    }
    let mut lengths: Vec<_> = shape.iter().map(|&len| len as isize).collect();
    lengths.resize(shape.len().max(1), 1);
    let merged = lengths.drain(start..=end).product();
    lengths.insert(start, merged);
    call.give(Action::View(Reindex::Reshape(lengths)), &[array])
}

fn flip(call: &mut Call) -> Result<Value> {
    let array = call.array(ARRAY)?;
    call.gather_method_arguments();
    let axes = call.optional("dims|axis", Term::integers)?;
    call.give(Action::View(Reindex::Flip(axes)), &[array])
}

/// It leaves an axis that is longer than 1, which NumPy refuses.
fn squeeze(call: &mut Call) -> Result<Value> {
    let array = call.array(ARRAY)?;
    call.gather_method_arguments();
    let (_, shape) = call.builder.type_and_shape(array)?;
    let mut axes = call.optional(AXIS, Term::integers)?;
    if let Some(axes) = &mut axes {
        let is_short = |&dim: &isize| Ok(shape.get(dim_index(dim, &shape)?) == Some(&1));
        let mut are_short = axes.iter().map(is_short).collect::<Result<Vec<_>>>()?.into_iter();
        axes.retain(|_| are_short.next() == Some(true));
    }
    call.give(Action::View(Reindex::Squeeze(axes)), &[array])
}

/// Swaps two axes. Any other number of arguments can only be NumPy's order of all the axes.
fn transpose(call: &mut Call) -> Result<Value> {
    if call.arguments().count() != 3 {
        return builtin(call);
    }
    let array = call.array(ARRAY)?;
    let (_, shape) = call.builder.type_and_shape(array)?;
    let first = dim_index(call.required("dim0")?.integer()?, &shape)?;
    let second = dim_index(call.required("dim1")?.integer()?, &shape)?;
    let mut order: Vec<_> = (0..shape.len() as isize).collect();
    if first != second {
        order.swap(first, second);
    }
    call.give(Action::View(Reindex::Permute(Some(order))), &[array])
}

/// `zeros(2, 3)` or `zeros((2, 3))`.
fn filled(call: &mut Call) -> Result<Value> {
    if call.positional.iter().all(|term| matches!(term.value, Value::Number(_))) {
        call.gather_arguments();
    }
    call.rename_keyword("size", "shape");
    with_default_type(call, 1, DType::Float32)
}

/// A function whose type is that of the literals in one argument, which `dtype` follows.
fn from_literals(call: &mut Call, position: usize, name: &str) -> Result<Value> {
    call.rename_keyword("size", "shape");
    match call.peek(position, name).and_then(|term| literal_type(call, [term])) {
        Some(dtype) => with_default_type(call, position + 1, dtype),
        None => builtin(call),
    }
}

fn range(call: &mut Call, least: Category) -> Result<Value> {
    call.rename_keyword("end", "stop");
    let own = promotion::range_type(call, Category::Integer);
    let is_negative = |term: &Term| term.clone().real().is_ok_and(|end| end.0.to_f64() < 0.0);
    if let Some(Term { value: Value::Type(dtype), span }) = call.keyword_argument("dtype")
        && category(*dtype) == Category::Integer
        && (category(own) >= Category::Float
            || call.name == "linspace" && call.arguments().any(is_negative))
    {
        let name = call.name;
        refuse!(
            span,
            "PyTorch and NumPy round this range to {dtype} in different ways; write \
             `np.{name}(…).astype({dtype})` to truncate each value"
        );
    }
    let dtype_at = if call.name == "arange" { 3 } else { KEYWORD_ONLY };
    with_default_type(call, dtype_at, promotion::range_type(call, least))
}

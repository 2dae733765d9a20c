//! PyTorch's functions that make, view and join tensors.

use crate::array::layout::axis_index;
use crate::array::reindex::{Reindex, Subscript};
use crate::formula::call::Call;
use crate::formula::functions::{ARRAY, AXIS, Table, builtin};
use crate::formula::libraries::conversion::{self};
use crate::formula::libraries::promotion::{self, Category, category, literal_type};
use crate::formula::libraries::{KEYWORD_ONLY, renamed, with_default_type};
use crate::formula::literal::Literal;
use crate::formula::names::{self, Module};
use crate::formula::span::refuse;
use crate::formula::term::{Term, Value};
use crate::typing::untyped::Action;
use crate::typing::{OutOfBounds, Routine};
use crate::{DType, Result};

pub const ARRAYS: Table = &[
    ("broadcast_to|finfo|full_like|iinfo|ones_like|ravel|reshape|zeros_like", builtin),
    ("concat|concatenate|stack", conversion::joined),
    ("column_stack|dstack|hstack|vstack", stacked),
    ("cat", |call| conversion::joined(call.standing_for("concat"))),
    ("argwhere|fliplr|flipud|isin|moveaxis|roll|rot90|swapaxes|tile|tril|triu", builtin),
    ("unsqueeze", |call| renamed(call, "expand_dims")),
    ("permute", |call| {
        call.rename_keyword("dims", "axes");
        renamed(call, "permute_dims")
    }),
    ("nonzero", |call| renamed(call, "argwhere")),
    ("repeat_interleave", |call| renamed(call, "repeat")),
    ("diff", diff),
    ("index_select", index_select),
    ("gather", gather),
    ("flatten", flatten),
    ("flip", flip),
    ("squeeze", squeeze),
    ("transpose", transpose),
    ("ones|zeros", filled),
    ("full", |call| from_literals(call, 1, "fill_value")),
    ("as_tensor|asarray|from_numpy|tensor", |call| {
        from_literals(call.standing_for("asarray"), 0, "obj")
    }),
    ("arange", |call| range(call, Category::Integer)),
    ("linspace", |call| range(call, Category::Float)),
];

/// What only a tensor has.
pub const METHODS: Table = &[
    ("size", size),
    ("item", builtin),
    ("numel", |call| renamed(call, "size")),
    ("dim", |call| renamed(call, "ndim")),
    ("clone|contiguous|cpu|detach", |call| call.array(ARRAY).map(Value::Array)),
    ("numpy", |call| {
        call.origin = None;
        call.array(ARRAY).map(Value::Array)
    }),
    ("type_as", |call| {
        let (array, other) = (call.array(ARRAY)?, call.array("other")?);
        let (dtype, _) = call.builder.type_and_shape(other)?;
        call.give(Action::Cast(Some(dtype)), &[array])
    }),
    ("expand_as", |call| {
        let (array, other) = (call.array(ARRAY)?, call.array("other")?);
        let shape = call.shape(other)?.into_vec();
        call.give(Action::View(Reindex::Broadcast(shape)), &[array])
    }),
    ("expand", expand),
    ("to|type", |call| renamed(call, "astype")),
    ("bfloat16|bool|double|float|half|int|long|short", |call| {
        let (array, dtype) =
            (call.array(ARRAY)?, names::dtype_in(Module::Torch, call.name, call.builder.fp64));
        call.give(Action::Cast(dtype), &[array])
    }),
    ("repeat", |call| {
        let array = call.array(ARRAY)?;
        call.gather_arguments();
        let counts = call.required("repeats")?.shape()?;
        call.routine(Routine::Tile(counts), &[array])
    }),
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

/// A tensor without axes gets one before the types are promoted.
fn stacked(call: &mut Call) -> Result<Value> {
    let mut items = call.required("tensors")?.items()?;
    for item in &mut items {
        let array = call.builder.array(item.clone())?;
        if call.shape(array)?.is_empty() {
            item.value = call.give(Action::View(Reindex::Reshape(vec![1])), &[array])?;
        }
    }
    call.positional.push_front(Term { value: Value::List(items), span: call.span });
    conversion::joined(call)
}

/// A length of -1 keeps that of the tensor's own axis.
fn expand(call: &mut Call) -> Result<Value> {
    let array = call.array(ARRAY)?;
    call.gather_arguments();
    let (mut own, mut shape) = (call.shape(array)?, Vec::new());
    for term in call.required("size")?.one_or_many().into_iter().rev() {
        let kept = own.pop().filter(|_| term.clone().integer().is_ok_and(|len| len == -1));
        shape.insert(0, kept.map_or_else(|| term.length(), Ok)?);
    }
    call.give(Action::View(Reindex::Broadcast(shape)), &[array])
}

/// Its ends would promote in another way.
fn diff(call: &mut Call) -> Result<Value> {
    if let Some(end) = call.peek(3, "prepend|append") {
        refuse!(
            end.span,
            "PyTorch and NumPy give this different types; join the ends first, with `torch.cat`"
        );
    }
    builtin(call)
}

fn index_select(call: &mut Call) -> Result<Value> {
    let (array, axis, indices) =
        (call.array(ARRAY)?, call.required("dim")?.integer()?, call.array("index")?);
    let indices = call.flat(indices);
    call.routine(Routine::Take { axis: Some(axis), outside: OutOfBounds::Raise }, &[array, indices])
}

/// Along the other axes, it takes as many of the first elements as there are indices.
fn gather(call: &mut Call) -> Result<Value> {
    let (array, dim, indices) =
        (call.array(ARRAY)?, call.required("dim")?.integer()?, call.array("index")?);
    let lengths = call.shape(indices)?;
    let axis = axis_index(dim, lengths.len())?;
    let first = |(other, &len): (usize, &usize)| Subscript::Python {
        start: None,
        stop: (other != axis).then_some(len as isize),
        step: 1,
    };
    let part = call.add(
        Action::View(Reindex::Subscript(lengths.iter().enumerate().map(first).collect())),
        &[array],
    );
    call.routine(Routine::TakeAlongAxis { axis: Some(dim) }, &[part, indices])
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

//! PyTorch's reductions and scans, which take `keepdim` by position and sum integers as int64.

use ufunctor_kernels::element::Scalar;

use crate::array::reindex::Reindex;
use crate::formula::call::Call;
use crate::formula::functions::{ARRAY, AXIS, KEEPDIMS, Table, builtin};
use crate::formula::libraries::conversion::common;
use crate::formula::libraries::promotion::{Category, category};
use crate::formula::libraries::with_default_type;
use crate::formula::literal::Literal;
use crate::formula::term::{Term, Value};
use crate::typing::untyped::Statistic::{self, *};
use crate::typing::untyped::{Action, NodeId, Number};
use crate::{DType, Result};

pub const REDUCTIONS: Table = &[
    ("sum", |call| total(call, Sum)),
    ("nansum", |call| total(call, Nansum)),
    ("prod", |call| total(call, Prod)),
    ("mean", |call| total(call, Mean)),
    ("nanmean", |call| total(call, Nanmean)),
    ("var", |call| spread(call, |ddof| Var { ddof })),
    ("std", |call| spread(call, |ddof| Std { ddof })),
    ("amin", |call| plain(call, Min)),
    ("amax", |call| plain(call, Max)),
    ("argmin", |call| position(call, Argmin)),
    ("argmax", |call| position(call, Argmax)),
    ("count_nonzero", |call| plain(call, CountNonzero)),
    ("min", |call| extreme(call, Min, Argmin, "minimum")),
    ("max", |call| extreme(call, Max, Argmax, "maximum")),
    ("any", |call| truth(call, Any)),
    ("all", |call| truth(call, All)),
    ("logsumexp", logsumexp),
    ("cumsum|cumprod", scan),
];

/// The operand of a reduction, and the axes to reduce.
struct Over {
    array: NodeId,
    axes: Option<Vec<isize>>,
}

impl Over {
    /// An empty list of axes means all of them, and so does 0 or -1 of a tensor without axes.
    fn read(call: &mut Call) -> Result<Self> {
        let (array, axes) = (call.array(ARRAY)?, call.optional(AXIS, Term::integers)?);
        let is_all = match axes.as_deref() {
            Some([0 | -1]) => call.builder.type_and_shape(array)?.1.is_empty(),
            other => other.is_none_or(<[_]>::is_empty),
        };
        Ok(Self { array, axes: axes.filter(|_| !is_all) })
    }

    fn read_one_axis(call: &mut Call) -> Result<Self> {
        let (array, axis) = (call.array(ARRAY)?, call.optional(AXIS, Term::integer)?);
        Ok(Self { array, axes: axis.map(|axis| vec![axis]) })
    }

    fn reduce(
        &self,
        call: &mut Call,
        statistic: Statistic,
        keepdims: bool,
        dtype: Option<DType>,
    ) -> NodeId {
        let axes = self.axes.clone();
        call.add(Action::Reduce { statistic, axes, keepdims, dtype }, &[self.array])
    }
}

fn keepdim(call: &mut Call) -> Result<bool> {
    Ok(call.optional(KEEPDIMS, Term::flag)?.unwrap_or(false))
}

fn plain(call: &mut Call, statistic: Statistic) -> Result<Value> {
    let (over, keepdims) = (Over::read(call)?, keepdim(call)?);
    Ok(Value::Array(over.reduce(call, statistic, keepdims, None)))
}

fn position(call: &mut Call, statistic: Statistic) -> Result<Value> {
    let (over, keepdims) = (Over::read_one_axis(call)?, keepdim(call)?);
    Ok(Value::Array(over.reduce(call, statistic, keepdims, None)))
}

fn is_integral(call: &mut Call, array: NodeId) -> Result<bool> {
    Ok(category(call.builder.type_and_shape(array)?.0) < Category::Float)
}

fn total(call: &mut Call, statistic: Statistic) -> Result<Value> {
    let (over, keepdims, dtype) = (Over::read(call)?, keepdim(call)?, call.keyword_dtype()?);
    let is_int64 = !matches!(statistic, Mean | Nanmean) && is_integral(call, over.array)?;
    let dtype = dtype.or(is_int64.then_some(DType::Int64));
    Ok(Value::Array(over.reduce(call, statistic, keepdims, dtype)))
}

fn logsumexp(call: &mut Call) -> Result<Value> {
    let (mut over, keepdims) = (Over::read(call)?, keepdim(call)?);
    if is_integral(call, over.array)? {
        over.array = call.cast(over.array, DType::Float32)?;
    }
    Ok(Value::Array(over.reduce(call, Logsumexp, keepdims, None)))
}

/// It corrects by one unless told otherwise, and `unbiased` may stand in the place of `dim`.
fn spread(call: &mut Call, statistic: fn(Number) -> Statistic) -> Result<Value> {
    if let Some(Term { value: Value::Number(Literal::Bool(_)), span }) = call.positional.get(1) {
        call.positional.insert(1, Term { value: Value::None, span: *span });
    }
    let (over, unbiased) = (Over::read(call)?, call.optional("unbiased", Term::flag)?);
    let (keepdims, dtype) = (keepdim(call)?, call.keyword_dtype()?);
    let ddof = match unbiased {
        Some(unbiased) => Number(Scalar::Int(unbiased.into())),
        None => call.keyword("correction|ddof", Term::real)?.unwrap_or(Number(Scalar::Int(1))),
    };
    Ok(Value::Array(over.reduce(call, statistic(ddof), keepdims, dtype)))
}

/// Along one axis it gives values and their indices. With a second tensor it is elementwise.
fn extreme(
    call: &mut Call,
    of_values: Statistic,
    of_indices: Statistic,
    pairwise: &'static str,
) -> Result<Value> {
    match call.positional.get(1).map(|term| &term.value) {
        Some(second) if second.is_array() => {
            call.function = pairwise;
            return common(call);
        }
        // This is refused, with advice.
        Some(Value::Number(Literal::Float(_))) => return builtin(call),
        _ => {}
    }
    let over = Over { array: call.array(ARRAY)?, axes: call.optional(AXIS, Term::integers)? };
    let keepdims = keepdim(call)?;
    let mut reduce = |statistic| Value::Array(over.reduce(call, statistic, keepdims, None));
    if !matches!(over.axes.as_deref(), Some([_])) {
        return Ok(reduce(of_values));
    }
    let both = [reduce(of_values), reduce(of_indices)].map(|value| Term { value, span: call.span });
    Ok(Value::Results(both.into(), &["values", "indices"]))
}

/// Of uint8 it gives uint8, and an empty list of axes means none.
fn truth(call: &mut Call, statistic: Statistic) -> Result<Value> {
    let over = Over { array: call.array(ARRAY)?, axes: call.optional(AXIS, Term::integers)? };
    let keepdims = keepdim(call)?;
    let truth = over.reduce(call, statistic, keepdims, None);
    match call.builder.type_and_shape(over.array)?.0 {
        DType::Uint8 => call.cast(truth, DType::Uint8).map(Value::Array),
        _ => Ok(Value::Array(truth)),
    }
}

/// A tensor without axes stays without them.
fn scan(call: &mut Call) -> Result<Value> {
    let Some(term) = call.peek(0, ARRAY).cloned() else { return builtin(call) };
    let array = call.builder.array(term)?;
    let running = match is_integral(call, array)? {
        true => with_default_type(call, 2, DType::Int64)?,
        false => builtin(call)?,
    };
    if call.builder.type_and_shape(array)?.1.is_empty() {
        return call.give(Action::View(Reindex::Squeeze(None)), &[running.into_node()]);
    }
    Ok(running)
}

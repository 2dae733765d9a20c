//! Reductions and scans.

use ufunctor_kernels::element::Scalar;

use super::super::call::Call;
use super::super::literal::Literal;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, AXIS, KEEPDIMS, Table};
use crate::array::layout::MAX_AXES;
use crate::array::reindex::{Reindex, Subscript};
use crate::typing::Routine;
use crate::typing::untyped::Statistic::{self, *};
use crate::typing::untyped::{Action, NodeId, Number};
use crate::{DType, Result};

pub(super) const TABLE: Table = &[
    ("sum", |call| reduce(call, Sum)),
    ("prod", |call| reduce(call, Prod)),
    ("min|amin", |call| extreme(call, Min, "minimum")),
    ("max|amax", |call| extreme(call, Max, "maximum")),
    ("mean", |call| reduce(call, Mean)),
    ("var", |call| spread(call, |ddof| Var { ddof })),
    ("std", |call| spread(call, |ddof| Std { ddof })),
    ("any", |call| reduce(call, Any)),
    ("all", |call| reduce(call, All)),
    ("count_nonzero", |call| reduce(call, CountNonzero)),
    ("argmin", |call| reduce(call, Argmin)),
    ("argmax", |call| reduce(call, Argmax)),
    ("nansum", |call| reduce(call, Nansum)),
    ("nanmean", |call| reduce(call, Nanmean)),
    ("nanmin", |call| extreme(call, Nanmin, "fmin")),
    ("nanmax", |call| extreme(call, Nanmax, "fmax")),
    ("nanprod", |call| reduce(call, Nanprod)),
    ("nanvar", |call| spread(call, |ddof| Nanvar { ddof })),
    ("nanstd", |call| spread(call, |ddof| Nanstd { ddof })),
    ("nanargmin", |call| reduce(call, Nanargmin)),
    ("nanargmax", |call| reduce(call, Nanargmax)),
    ("ptp", |call| reduce(call, Ptp)),
    ("logsumexp", |call| reduce(call, Logsumexp)),
    ("average", average),
    ("array_equal", array_equal),
    ("cumulative_sum|cumsum", |call| scan(call, Sum)),
    ("cumulative_prod|cumprod", |call| scan(call, Prod)),
    ("cumulative_min", |call| scan(call, Min)),
    ("cumulative_max", |call| scan(call, Max)),
    ("nancumsum", |call| scan(call, Nansum)),
    ("nancumprod", |call| scan(call, Nanprod)),
    ("logcumsumexp", |call| scan(call, Logsumexp)),
];

fn reduce(call: &mut Call, statistic: Statistic) -> Result<Value> {
    let array = call.array(ARRAY)?;
    let axes = match statistic {
        Argmin | Argmax | Nanargmin | Nanargmax => {
            call.optional(AXIS, Term::integer)?.map(|axis| vec![axis])
        }
        _ => call.optional(AXIS, Term::integers)?,
    };
    over(call, array, axes, statistic)
}

/// Reads `dtype`, if the statistic has it.
pub(super) fn dtype(call: &mut Call, statistic: Statistic) -> Result<Option<DType>> {
    match statistic {
        Sum | Prod | Nansum | Nanprod | Mean | Nanmean => call.dtype(),
        Var { .. } | Std { .. } | Nanvar { .. } | Nanstd { .. } => call.dtype(),
        _ => Ok(None),
    }
}

/// Reads the arguments that follow the axes.
pub(super) fn over(
    call: &mut Call,
    array: NodeId,
    axes: Option<Vec<isize>>,
    statistic: Statistic,
) -> Result<Value> {
    let dtype = dtype(call, statistic)?;
    let keepdims = call.keyword(KEEPDIMS, Term::flag)?.unwrap_or(false);
    let (initial, mask) = match statistic {
        Argmin | Argmax | Nanargmin | Nanargmax | CountNonzero | Ptp | VectorNorm { .. } => {
            (None, None)
        }
        Mean | Nanmean | Var { .. } | Std { .. } | Nanvar { .. } | Nanstd { .. } => {
            (None, call.keyword_array("where")?)
        }
        _ => (call.keyword_array("initial")?, call.keyword_array("where")?),
    };
    let mask = mask.or_else(|| initial.map(|_| call.scalar(true)));
    let operands: Vec<_> = [array].into_iter().chain(mask).chain(initial).collect();
    call.give(Action::Reduce { statistic, axes, keepdims, dtype }, &operands)
}

fn average(call: &mut Call) -> Result<Value> {
    let (array, axes, weights) =
        (call.array(ARRAY)?, call.optional(AXIS, Term::integers)?, call.optional_array("weights")?);
    let keepdims = call.keyword(KEEPDIMS, Term::flag)?.unwrap_or(false);
    match weights {
        Some(weights) => call.routine(Routine::Average { axes, keepdims }, &[array, weights]),
        None => {
            call.give(Action::Reduce { statistic: Mean, axes, keepdims, dtype: None }, &[array])
        }
    }
}

fn array_equal(call: &mut Call) -> Result<Value> {
    let operands = [call.array("a1")?, call.array("a2")?];
    let equal_nan = call.optional("equal_nan", Term::flag)?.unwrap_or(false);
    call.routine(Routine::ArrayEqual { equal_nan }, &operands)
}

/// Tells `max(a, b)`, which is meant as Python's, from NumPy's `max(a, 0)`, which names an axis.
fn extreme(call: &mut Call, statistic: Statistic, pairwise: &str) -> Result<Value> {
    let [first, second] = [0, 1].map(|index| call.positional.get(index).map(|term| &term.value));
    if let (Some(Value::Number(_)), Some(_))
    | (
        _,
        Some(
            Value::Input(_)
            | Value::Array(_)
            | Value::Foreign(..)
            | Value::Number(Literal::Float(_)),
        ),
    ) = (first, second)
    {
        let name = call.name;
        refuse!(
            call.span,
            "{name} reduces one array, and its second argument is an axis; to compare two \
             values, write `{pairwise}(a, b)`"
        );
    }
    reduce(call, statistic)
}

fn spread(call: &mut Call, statistic: fn(Number) -> Statistic) -> Result<Value> {
    let ddof = call.keyword("ddof|correction", Term::real)?.unwrap_or(Number(Scalar::Int(0)));
    reduce(call, statistic(ddof))
}

fn scan(call: &mut Call, statistic: Statistic) -> Result<Value> {
    let (mut array, axis, dtype) =
        (call.array(ARRAY)?, call.optional(AXIS, Term::integer)?, dtype(call, statistic)?);
    // NumPy's older names flatten, where the standard's ask for an axis.
    if axis.is_none() && matches!(call.name, "cumsum" | "cumprod" | "nancumsum" | "nancumprod") {
        array = call.flat(array);
    }
    let running = call.add(Action::Scan { statistic, axis, dtype }, &[array]);
    if !matches!(statistic, Sum | Prod)
        || call.keyword("include_initial", Term::flag)? != Some(true)
    {
        return Ok(Value::Array(running));
    }
    // The initial values are the reduction of none of the elements along the axis.
    let slice = |stop| Subscript::Python { start: None, stop, step: 1 };
    let along = axis.unwrap_or(0);
    let whole = vec![slice(None); (if along < 0 { !along } else { along } as usize).min(MAX_AXES)];
    let entries = match along {
        0.. => [whole, vec![slice(Some(0))]],
        _ => [vec![Subscript::Ellipsis, slice(Some(0))], whole],
    };
    let none = call.add(Action::View(Reindex::Subscript(entries.concat())), &[running]);
    let axes = Some(vec![along]);
    let initial = call.add(Action::Reduce { statistic, axes, keepdims: true, dtype }, &[none]);
    call.give(Action::Concat { axis: Some(along) }, &[initial, running])
}

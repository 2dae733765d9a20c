//! Functions that shift an array, extend it, or combine neighbouring elements.

use super::super::call::Call;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{ARRAY, AXIS, Table};
use crate::Result;
use crate::array::extended::Ends;
use crate::array::layout::axis_flags;
use crate::typing::Routine;
use crate::typing::untyped::Action;

pub(super) const TABLE: Table = &[
    ("roll", roll),
    ("pad", pad),
    ("diff", diff),
    ("gradient", gradient),
    ("trapezoid|trapz", trapezoid),
];

fn roll(call: &mut Call) -> Result<Value> {
    let (array, shifts) = (call.array(ARRAY)?, call.required("shift|shifts")?.integers()?);
    let axes: Vec<_> = match call.optional("axis|dims", Term::integers)? {
        Some(axes) => axes.into_iter().map(Some).collect(),
        None => vec![None],
    };
    let count = match (shifts.len(), axes.len()) {
        (1, count) | (count, 1) => count,
        (count, other) if count == other => count,
        (count, other) => refuse!(call.span, "roll has {count} shifts for {other} axes"),
    };
    let pairs = shifts.into_iter().cycle().zip(axes.into_iter().cycle());
    call.routine(Routine::Roll(pairs.take(count).collect()), &[array])
}

/// `n`, `(before, after)`, or a list of either for the axes, as one pair or a pair for each axis.
fn pairs(term: Term) -> Result<Vec<[Term; 2]>> {
    let pair = |term: Term| match &term.clone().one_or_many()[..] {
        [both] => Ok([both.clone(), both.clone()]),
        [before, after] => Ok([before.clone(), after.clone()]),
        _ => term.expected("one number or two"),
    };
    match term.value.items() {
        Some(items) if items.iter().any(|item| item.value.items().is_some()) => {
            items.iter().cloned().map(pair).collect()
        }
        _ => Ok(vec![pair(term)?]),
    }
}

fn pad(call: &mut Call) -> Result<Value> {
    use Ends::*;
    let (mut operands, widths) =
        (vec![call.array("array|a|x")?], pairs(call.required("pad_width")?)?);
    let widths = widths
        .into_iter()
        .map(|[before, after]| Ok((before.length()?, after.length()?)))
        .collect::<Result<_>>()?;
    let modes = [
        ("constant", Zero),
        ("edge", Edge),
        ("reflect", Reflect),
        ("symmetric", Symmetric),
        ("wrap", Wrap),
    ];
    let ends = call.optional("mode", |term| term.choice(&modes))?.unwrap_or(Zero);
    if ends == Zero {
        for fill in call.keyword("constant_values", pairs)?.into_iter().flatten().flatten() {
            operands.push(call.builder.array(fill)?);
        }
    }
    if operands.iter().skip(2).all(|&fill| fill == operands[1]) {
        operands.truncate(2);
    }
    call.routine(Routine::Pad { widths, ends }, &operands)
}

fn diff(call: &mut Call) -> Result<Value> {
    let (mut operands, order) =
        (vec![call.array(ARRAY)?], call.optional("n", Term::length)?.unwrap_or(1));
    let axis = call.optional(AXIS, Term::integer)?.unwrap_or(-1);
    let ends = [call.optional_array("prepend")?, call.optional_array("append")?];
    operands.extend(ends.iter().flatten());
    call.routine(Routine::Diff { order, axis, has_ends: ends.map(|end| end.is_some()) }, &operands)
}

fn gradient(call: &mut Call) -> Result<Value> {
    let array = call.array("f")?;
    let spacings = Vec::from(std::mem::take(&mut call.positional));
    let mut spacings =
        spacings.into_iter().map(|term| call.builder.array(term)).collect::<Result<Vec<_>>>()?;
    let ndim = call.shape(array)?.len();
    let axes = call.keyword(AXIS, Term::integers)?.unwrap_or_else(|| (0..ndim as isize).collect());
    axis_flags(Some(&axes), ndim)?;
    let order = call.keyword("edge_order", |term| match term.clone().integer()? {
        order @ (1 | 2) => Ok(order),
        _ => term.expected("1 or 2"),
    })?;
    match *spacings {
        [] => spacings = vec![call.scalar(1.0); axes.len()],
        [one] if call.shape(one)?.is_empty() => spacings = vec![one; axes.len()],
        _ => {}
    }
    if spacings.len() != axes.len() || axes.is_empty() {
        refuse!(
            call.span,
            "gradient needs an axis, and a spacing for each, not {} for {}",
            spacings.len(),
            axes.len()
        );
    }
    let along = |(axis, spacing)| {
        let routine = Routine::Gradient { axis, has_second_order_ends: order == Some(2) };
        Term {
            value: Value::Array(call.add(Action::Routine(routine), &[array, spacing])),
            span: call.span,
        }
    };
    let mut slopes: Vec<_> = axes.into_iter().zip(spacings).map(along).collect();
    Ok(if slopes.len() == 1 { slopes.remove(0).value } else { Value::Tuple(slopes) })
}

fn trapezoid(call: &mut Call) -> Result<Value> {
    let (y, x, dx) = (call.array("y")?, call.optional_array("x")?, call.optional_array("dx")?);
    let spacing = x.or(dx).unwrap_or_else(|| call.scalar(1.0));
    if x.is_some() == call.shape(spacing)?.is_empty() {
        refuse!(call.span, "`x` must be the coordinates, and `dx` one number");
    }
    let axis = call.optional(AXIS, Term::integer)?.unwrap_or(-1);
    call.routine(Routine::Trapezoid { axis }, &[y, spacing])
}

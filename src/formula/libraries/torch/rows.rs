//! PyTorch's row functions, and the layers of `torch.nn.functional` that are built-in functions.

use crate::Result;
use crate::array::extended::Ends;
use crate::formula::call::Call;
use crate::formula::functions::{ARRAY, AXIS, KEEPDIMS, Table, builtin, rows};
use crate::formula::libraries::conversion::common;
use crate::formula::span::refuse;
use crate::formula::term::{Term, Value};
use crate::typing::Routine;

pub const ROWS: Table =
    &[("softmax|log_softmax|logcumsumexp", builtin), ("dot|matmul|outer", common), ("norm", norm)];

pub const LAYERS: Table = &[
    ("softmax|log_softmax", softmax),
    ("layer_norm|rms_norm", |call| rows::normalise(call, true)),
    ("pad", pad),
];

/// Without `dim`, it takes the axis that is the channels' in most layouts.
fn softmax(call: &mut Call) -> Result<Value> {
    let Some(term) = call.peek(0, ARRAY).cloned() else { return builtin(call) };
    let array = call.builder.array(term)?;
    let axis = if matches!(call.shape(array)?.len(), 0 | 1 | 3) { 0 } else { 1 };
    if call.peek(1, AXIS).is_some_and(|dim| matches!(dim.value, Value::None)) {
        refuse!(call.span, "PyTorch reads `dim=None` as `dim={axis}` here; write that");
    }
    rows::softmax(call, Some(vec![axis]))
}

/// It takes the elements as one vector, whatever their axes.
fn norm(call: &mut Call) -> Result<Value> {
    let (array, ord) = (call.array(ARRAY)?, rows::order(call, "p")?);
    let axes = call.optional(AXIS, Term::integers)?.filter(|axes| !axes.is_empty());
    let keepdims = call.optional(KEEPDIMS, Term::flag)?.unwrap_or(false);
    rows::give_norm(call, array, ord.map(Term::real).transpose()?, axes, keepdims)
}

/// Its widths start with those of the last axis.
fn pad(call: &mut Call) -> Result<Value> {
    use Ends::*;
    let (array, given) = (call.array(ARRAY)?, call.required("pad")?.shape()?);
    let mut widths = vec![(0, 0); call.shape(array)?.len()];
    let (pairs, odd) = given.as_chunks();
    if !odd.is_empty() || pairs.len() > widths.len() {
        refuse!(
            call.span,
            "{} widths are not pairs for some of {} axes",
            given.len(),
            widths.len()
        );
    }
    widths.iter_mut().rev().zip(pairs).for_each(|(pair, &[before, after])| *pair = (before, after));
    let modes = [("constant", Zero), ("replicate", Edge), ("reflect", Reflect), ("circular", Wrap)];
    let ends = call.optional("mode", |term| term.choice(&modes))?.unwrap_or(Zero);
    let fill = call.optional_array("value")?.filter(|_| ends == Zero);
    call.routine(Routine::Pad { widths, ends }, &[&[array], fill.as_slice()].concat())
}

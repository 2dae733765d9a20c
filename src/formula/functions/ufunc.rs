//! What NumPy's ufuncs have beyond a plain call: their methods, and `out=` with `where=`.

use super::super::call::Call;
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::{AXIS, elementwise, reduction};
use crate::array::reindex::Reindex;
use crate::typing::Routine;
use crate::typing::untyped::Statistic::{self, *};
use crate::typing::untyped::{Action, NodeId, Number};
use crate::{DType, Operation, Result};

pub const METHODS: &str = "reduce|accumulate|outer";

fn statistic_of(operation: &Operation) -> Option<Statistic> {
    let is_builtin = elementwise::operation(operation.name()).is_ok_and(|of| of == *operation);
    Some(match operation.name() {
        _ if !is_builtin => return None,
        "add" => Sum,
        "multiply" => Prod,
        "minimum" => Min,
        "maximum" => Max,
        "fmin" => Nanmin,
        "fmax" => Nanmax,
        "logical_and" => All,
        "logical_or" => Any,
        "bitwise_and" => BitwiseAnd,
        "bitwise_or" => BitwiseOr,
        "bitwise_xor" | "logical_xor" => BitwiseXor,
        "logaddexp" => Logsumexp,
        "hypot" => VectorNorm { ord: Number(2.into()) },
        _ => return None,
    })
}

pub fn method(call: &mut Call, operation: Operation) -> Result<Value> {
    if call.name == "outer" {
        return outer(call, operation);
    }
    let (name, is_running) = (operation.name(), call.name == "accumulate");
    let Some(statistic) =
        statistic_of(&operation).filter(|of| !is_running || of.running_name().is_some())
    else {
        refuse!(call.span, "formulas have no `{name}.{}`", call.name);
    };
    let mut array = call.array("array")?;
    if name == "logical_xor" {
        array = call.cast(array, DType::Bool)?;
    } else if matches!(statistic, Logsumexp | VectorNorm { .. }) {
        // Integers rise to the float type that the function itself gives.
        let pairwise = call.compute(name, &[array, array])?;
        let (dtype, _) = call.builder.type_and_shape(pairwise)?;
        array = call.cast(array, dtype)?;
    }
    if is_running {
        let (axis, dtype) =
            (call.optional(AXIS, Term::integer)?.or(Some(0)), reduction::dtype(call, statistic)?);
        return call.give(Action::Scan { statistic, axis, dtype }, &[array]);
    }
    let axes = call.defaulting(AXIS, vec![0], Term::integers)?;
    reduction::over(call, array, axes, statistic)
}

fn outer(call: &mut Call, operation: Operation) -> Result<Value> {
    let (a, b) = (call.required("A")?, call.required("B")?);
    let (a, b) = (call.builder.as_array(a, None)?, call.builder.as_array(b, None)?);
    let new_axes = (-(call.shape(b)?.len() as isize)..0).collect();
    let a = call.add(Action::View(Reindex::ExpandDims(new_axes)), &[a]);
    for node in [b, a] {
        call.positional.push_front(Term { value: Value::Array(node), span: call.span });
    }
    elementwise::apply(call, operation)
}

/// The array that a result goes to, and the mask of the elements that do.
pub(super) struct Destination {
    out: NodeId,
    pub mask: Option<NodeId>,
}

impl Destination {
    pub fn read(call: &mut Call) -> Result<Option<Self>> {
        if call.keyword_argument("out|where").is_none() {
            return Ok(None);
        }
        match (call.keyword_array("out")?, call.keyword_array("where")?) {
            (Some(out), mask) => Ok(Some(Self { out, mask })),
            (None, None) => Ok(None),
            (None, Some(_)) => {
                refuse!(
                    call.span,
                    "`where` needs `out` for the other elements, as in `out=zeros_like(a)`"
                )
            }
        }
    }

    /// What the array holds afterwards.
    pub fn write(self, call: &mut Call, result: NodeId) -> NodeId {
        let operands: Vec<_> = [self.out, result].into_iter().chain(self.mask).collect();
        call.add(Action::Routine(Routine::Written), &operands)
    }
}

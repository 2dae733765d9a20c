//! Giving a graph its types and shapes, by NumPy's rules, and so making the typed graph that is planned.

/// Makes values equal, and hash alike, if their `key`s do.
macro_rules! equal_by_key {
    ($type:ty) => {
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                // Each key has a type of its own lifetime, so both come from one call.
                let [own, other] = [self, other].map(Self::key);
                own == other
            }
        }

        impl Eq for $type {}

        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.key().hash(state);
            }
        }
    };
}

/// Adds a built-in function of anything that converts to a `Lowered`, and returns its error.
macro_rules! call {
    ($lowering:expr, $op:expr, $($operand:expr),+) => {{
        let operands = [$($crate::typing::Lowered::from($operand)),+];
        let op: &'static ufunctor_kernels::registry::Op = &$op;
        $lowering.apply(op, operands)?
    }};
}

mod calls;
mod creation;
mod evaluation;
mod operation;
mod probe;
mod ranges;
mod reduction;
mod routines;
mod statistics;
mod stencil;
mod templates;
pub(crate) mod untyped;

use smallvec::{SmallVec, smallvec};
use ufunctor_kernels::element::promotion::{OperandType, default_type, promote};
use ufunctor_kernels::element::{Constant, Scalar, is_storage_only};
use ufunctor_kernels::error::at;
use ufunctor_kernels::registry::{Conversion, Settings, check_same_kind, exact};

pub(crate) use self::operation::OnFailure;
pub use self::operation::{Operation, OperationBuilder};
pub(crate) use self::probe::Probe;
pub(crate) use self::reduction::ReductionCall;
pub use self::reduction::{Reduction, ReductionBuilder};
pub use self::routines::Side;
pub(crate) use self::routines::{Bins, OutOfBounds, Routine, Stacking};
pub(crate) use self::stencil::StencilCall;
pub use self::stencil::{Stencil, StencilBuilder};
pub(crate) use self::templates::{Template, TemplateCall, expand};
use self::untyped::{Action, Node, NodeId, UntypedGraph};
use crate::array::Raw;
use crate::array::layout::Dims;
use crate::error::counted;
use crate::ir::{Graph, Value, memory_order};
use crate::plan::tuning::BYTES_WORTH_SPARING;
use crate::plan::{Goals, Plan};
use crate::{DType, Result, bail};

/// The plan that computes `roots` as new arrays.
pub(crate) fn compile(
    graph: &UntypedGraph,
    roots: &[NodeId],
    inputs: &[&Raw],
    settings: Settings,
) -> Result<Plan> {
    let mut typed = Graph::new(inputs, &[], settings);
    let values = lower(graph, roots, inputs, &mut typed)?;
    Plan::new(typed, Goals::Results(values))
}

/// The plan that computes `roots` for files. Each result is row-major, or column-major if it would be
/// anyway and its file allows that.
pub(crate) fn compile_for_files(
    graph: &UntypedGraph,
    roots: &[NodeId],
    inputs: &[&Raw],
    settings: Settings,
    allows_columns: &dyn Fn(usize) -> bool,
) -> Result<Plan> {
    let mut typed = Graph::new(inputs, &[], settings);
    typed.is_for_files = true;
    let mut values = lower(graph, roots, inputs, &mut typed)?;
    for (index, value) in values.iter_mut().enumerate() {
        let (node, axes) = (&typed.nodes[value.node], 0..value.shape().len());
        let is_in = |order: &Dims| {
            let is_long = |axis: &usize| value.shape()[*axis] > 1;
            let own = memory_order([&value.layout].into_iter());
            own.into_iter().filter(is_long).eq(order.iter().copied().filter(is_long))
        };
        let (rows, columns) = (Dims::from_iter(axes.clone()), Dims::from_iter(axes.rev()));
        let order = if allows_columns(index) && is_in(&columns) { columns } else { rows };
        // A copy is a node that nothing reads, so it can leave as it is made.
        let may_be_read =
            node.is_elementwise() && !node.ends_reduction && node.bytes() >= BYTES_WORTH_SPARING;
        if may_be_read || !is_in(&order) {
            *value = typed.copy_in_order(value, &order);
        }
    }
    Plan::new(typed, Goals::Results(values))
}

fn lower(
    graph: &UntypedGraph,
    roots: &[NodeId],
    inputs: &[&Raw],
    typed: &mut Graph,
) -> Result<Vec<Value>> {
    let mut lowering = Lowering { settings: typed.settings, graph: typed, arrays: inputs };
    let lowered = lowering.roots(graph, roots)?;
    let located = |(root, lowered): (&NodeId, _)| {
        lowering.strong(lowered).map_err(|error| at(error, graph.nodes()[*root].1.clone()))
    };
    roots.iter().zip(&lowered).map(located).collect()
}

/// How results go into existing arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Write {
    /// A failure may leave them partly written.
    Plain,
    /// A failure leaves them as they were.
    AllOrNothing,
    /// Only where this node is true.
    Where(NodeId),
}

/// The plan that writes each of `roots` to the output with its index.
pub(crate) fn compile_into(
    graph: &UntypedGraph,
    roots: &[NodeId],
    write: Write,
    inputs: &[&Raw],
    outputs: &[&Raw],
    settings: Settings,
) -> Result<Plan> {
    let mut typed = Graph::new(inputs, outputs, settings);
    let mask = if let Write::Where(mask) = write { Some(mask) } else { None };
    let arrays = &[inputs, outputs].concat();
    let mut lowering = Lowering { graph: &mut typed, settings, arrays };
    let mut lowered = lowering.roots(graph, &[roots, mask.as_slice()].concat())?;
    let mask = lowered.pop_if(|_| mask.is_some()).map(|mask| lowering.mask(&mask)).transpose()?;
    let output = |(index, lowered)| {
        let old = lowering.graph.old_output(index)?;
        lowering.written(&old, lowered, mask.as_ref())
    };
    let values = lowered.iter().enumerate().map(output).collect::<Result<_>>()?;
    let is_atomic = write == Write::AllOrNothing || typed.checks_values;
    Plan::new(typed, Goals::Outputs { values, is_atomic })
}

/// A node's result.
#[derive(Clone)]
enum Lowered {
    Weak(Scalar),
    /// A weak scalar with its index among the caller's.
    Parameter(usize, Scalar),
    Strong(Value),
}

impl Lowered {
    fn operand_type(&self) -> OperandType {
        match self {
            Lowered::Weak(scalar) | Lowered::Parameter(_, scalar) => OperandType::Weak(*scalar),
            Lowered::Strong(value) => OperandType::Strong(value.dtype()),
        }
    }

    fn as_bound(&self, like: &Lowered, is_upper: bool) -> Lowered {
        match (self, like) {
            (Lowered::Weak(x), Lowered::Strong(like)) => {
                Lowered::Weak(x.as_bound(like.dtype(), is_upper))
            }
            _ => self.clone(),
        }
    }
}

impl From<&Value> for Lowered {
    fn from(value: &Value) -> Self {
        Lowered::Strong(value.clone())
    }
}

impl From<Value> for Lowered {
    fn from(value: Value) -> Self {
        Lowered::Strong(value)
    }
}

impl From<&Lowered> for Lowered {
    fn from(lowered: &Lowered) -> Self {
        lowered.clone()
    }
}

macro_rules! weak_from {
    ($($T:ty),+) => {$(
        impl From<$T> for Lowered {
            fn from(value: $T) -> Self {
                Lowered::Weak(value.into())
            }
        }
    )+};
}
weak_from!(bool, i32, isize, usize, f64, Scalar);

/// The result with this index of a call, which must have `of`.
fn result<'a, T>(results: &'a [T], index: usize, of: usize, callee: &str) -> Result<&'a T> {
    if results.len() != of {
        let advice = if of == 1 { "; use the method whose name ends in `_many`" } else { "" };
        bail!(Value, "the {callee} has {}, not {of}{advice}", counted(results.len(), "result"));
    }
    Ok(&results[index])
}

type Results = SmallVec<[Lowered; 1]>;

struct Lowering<'a> {
    graph: &'a mut Graph,
    settings: Settings,
    /// The inputs and then the outputs, for a shape that depends on their values.
    arrays: &'a [&'a Raw],
}

impl Lowering<'_> {
    fn roots(&mut self, untyped: &UntypedGraph, roots: &[NodeId]) -> Result<Vec<Lowered>> {
        let nodes = untyped.nodes();
        let mut is_used = vec![false; nodes.len()];
        roots.iter().for_each(|&root| is_used[root] = true);
        for (id, (node, _)) in nodes.iter().enumerate().rev() {
            node.operands.iter().for_each(|&operand| is_used[operand] |= is_used[id]);
        }
        let mut lowered: Vec<Results> = Vec::with_capacity(nodes.len());
        for ((node, span), is_used) in nodes.iter().zip(is_used) {
            let results = if is_used { self.node(node, &lowered) } else { Ok(Results::new()) };
            lowered.push(results.map_err(|error| at(error, span.clone()))?);
        }
        Ok(roots.iter().map(|&root| lowered[root][0].clone()).collect())
    }

    fn node(&mut self, node: &Node, lowered: &[Results]) -> Result<Results> {
        let mut operands: SmallVec<[Lowered; 3]> =
            node.operands.iter().map(|&id| lowered[id][0].clone()).collect();
        for operand in &mut operands {
            if let Lowered::Strong(value) = operand
                && is_storage_only(value.dtype())
                && node.action.computes()
            {
                *value = self.graph.cast(value, DType::Float32)?;
            }
        }
        let results = self.results(node, &operands, lowered);
        results.map_err(|error| calls::blame(error, node.action.function(), &operands))
    }

    fn all_strong(&self, results: impl IntoIterator<Item = Value>) -> Result<Results> {
        let strong =
            |value: Value| self.settings.fp64.check(value.dtype()).map(|_| Lowered::Strong(value));
        results.into_iter().map(strong).collect()
    }

    fn results(
        &mut self,
        node: &Node,
        operands: &[Lowered],
        lowered: &[Results],
    ) -> Result<Results> {
        let value = match &node.action {
            Action::Scalar(number) => return Ok(smallvec![Lowered::Weak(number.0)]),
            &Action::Parameter(index, number) => {
                return Ok(smallvec![Lowered::Parameter(index, number.0)]);
            }
            Action::Call { operation, parameters, dtype } => {
                let parameters: SmallVec<[f64; 3]> =
                    parameters.iter().map(|value| value.0.to_f64()).collect();
                let results = self.call(operation, operands, &parameters, *dtype, self.settings)?;
                return self.all_strong(results);
            }
            Action::Reduction(call) => {
                let results = self.user_reduction(call, operands)?;
                return self.all_strong(results);
            }
            Action::Stencil(call) => {
                let results = self.stencil(call, operands)?;
                return self.all_strong(results);
            }
            Action::Routine(routine) => {
                let results = self.routine(routine, operands)?;
                return self.all_strong(results);
            }
            Action::Template(_) => unreachable!("templates have been written out"),
            &Action::Result { index, of } => {
                return Ok(smallvec![
                    result(&lowered[node.operands[0]], index, of, "operation")?.clone()
                ]);
            }
            &Action::Bound { is_upper } => {
                return Ok(smallvec![operands[1].as_bound(&operands[0], is_upper)]);
            }
            &Action::Input(index) => self.graph.input(index)?,
            &Action::Old(index) => self.graph.old_output(index)?,
            &Action::Cast(dtype) => {
                let value = self.cast(&operands[0], dtype)?;
                self.graph.as_new(&value)
            }
            &Action::Reinterpret(dtype) => {
                let value = self.strong(&operands[0])?;
                self.graph.reinterpret(&value, dtype)?
            }
            #[cfg(feature = "cli")]
            &Action::FromBytes(dtype) => {
                let bytes = self.strong(&operands[0])?;
                self.graph.elements_of_bytes(&bytes, dtype)?
            }
            Action::View(reindex) => {
                let value = self.strong(&operands[0])?;
                self.graph.view(&value, reindex)?
            }
            Action::Reduce { statistic, axes, keepdims, dtype } => {
                self.reduce(operands, *statistic, axes.as_deref(), *keepdims, *dtype)?
            }
            &Action::Scan { statistic, axis, dtype } => {
                self.scan(&operands[0], statistic, axis, dtype)?
            }
            &Action::Concat { axis } => self.concat(operands, axis)?,
            &Action::Stack { axis } => self.stack(operands, axis)?,
            Action::List { shape, values, dtype } => self.list(shape, values, *dtype)?,
            Action::Full { shape, dtype } => self.full(&operands[0], shape, *dtype)?,
            &Action::FullLike { dtype } => {
                let like = self.strong(&operands[0])?;
                let value = match dtype {
                    Some(_) => self.cast(&operands[1], dtype)?,
                    None => self.adapt(&operands[1], like.dtype())?,
                };
                self.filled(&value, like.shape())?
            }
            &Action::Arange { start, stop, step, dtype } => {
                self.arange([start.0, stop.0, step.0], dtype)?
            }
            &Action::Linspace { start, stop, count, endpoint, dtype } => {
                self.linspace(start.0, stop.0, count, endpoint, dtype)?
            }
            Action::Indices { shape, axis } => self.graph.indices(shape, *axis)?,
        };
        self.all_strong([value])
    }

    /// The value, where a weak scalar has its default type.
    fn strong(&mut self, lowered: &Lowered) -> Result<Value> {
        self.cast(lowered, None)
    }

    fn mask(&mut self, lowered: &Lowered) -> Result<Value> {
        let mask = self.strong(lowered)?;
        if mask.dtype() != DType::Bool {
            bail!(Type, "a mask must be bool, not {}", mask.dtype());
        }
        Ok(mask)
    }

    fn cast(&mut self, lowered: &Lowered, dtype: Option<DType>) -> Result<Value> {
        match lowered {
            Lowered::Strong(value) => self.graph.cast(value, dtype.unwrap_or(value.dtype())),
            &(Lowered::Weak(scalar) | Lowered::Parameter(_, scalar)) => {
                let dtype = dtype.unwrap_or_else(|| default_type(scalar, self.settings.fp64));
                Ok(self.constant(
                    lowered,
                    Some(Conversion::to(dtype)),
                    Constant::new(scalar, dtype)?,
                ))
            }
        }
    }

    /// A cast that the user did not ask for, which must not lose a literal.
    fn adapt(&mut self, lowered: &Lowered, dtype: DType) -> Result<Value> {
        if let OperandType::Weak(scalar) = lowered.operand_type() {
            Constant::of_literal(scalar, dtype)?;
        }
        self.cast(lowered, Some(dtype))
    }

    /// The constant that a weak scalar has become.
    fn constant(
        &mut self,
        weak: &Lowered,
        conversion: Option<Conversion>,
        constant: Constant,
    ) -> Value {
        match *weak {
            Lowered::Parameter(index, scalar) => {
                self.graph.parameter((index, scalar), conversion, constant)
            }
            _ => self.graph.constant(constant),
        }
    }

    /// A new row-major array of `value`, repeated.
    fn filled(&mut self, value: &Value, shape: &[usize]) -> Result<Value> {
        let repeated = self.graph.broadcast(value, shape)?;
        Ok(self.graph.copy(&repeated))
    }

    /// What an array becomes when `new` is written to it.
    fn written(&mut self, old: &Value, new: &Lowered, mask: Option<&Value>) -> Result<Value> {
        let (dtype, fp64) = (self.settings.fp64.check(old.dtype())?, self.settings.fp64);
        let given = match new.operand_type() {
            OperandType::Strong(given) => given,
            weak => promote(&[OperandType::Strong(dtype), weak], fp64),
        };
        check_same_kind(given, dtype, "writing to an output")?;
        let new = self.adapt(new, dtype)?;
        let new = self.graph.broadcast(&new, old.shape());
        let new = new.map_err(|cause| crate::error::within("writing to an output", cause))?;
        let Some(mask) = mask else { return Ok(new) };
        let mask = self.graph.broadcast(mask, old.shape())?;
        Ok(call!(self, exact::r#where, mask, new, old))
    }
}

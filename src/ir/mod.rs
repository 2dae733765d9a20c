//! The typed graph: every array that evaluating step by step would make, and how.
//!
//! A node stands for a dense array in the memory order that NumPy would give it, and a [`Value`] is
//! a strided view of a node. So views cost nothing here, and whatever the planner fuses, a result's
//! layout and a sum's bits are those of the plain evaluation.

mod build;
mod constants;
mod extension;
mod lookup;
mod order;
mod recipe;
mod stencil;
mod step;
mod views;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use ufunctor_kernels::element::Constant;
use ufunctor_kernels::loops::ReducerKernel;
use ufunctor_kernels::registry::Settings;

pub(crate) use self::constants::{Number, Parameter};
use self::extension::Extension;
pub(crate) use self::lookup::{Lookup, Origin, Pick, PickedAxis};
pub(crate) use self::order::memory_order;
pub use self::stencil::Boundary;
pub(crate) use self::stencil::StencilStep;
pub(crate) use self::step::{Cost, Identity, Step, StepId, copy_step};
pub(crate) use self::views::through;
use crate::array::layout::{Dims, Layout};
use crate::{Array, DType};

/// The index of a node. Operands come before the nodes that use them.
pub(crate) type NodeId = usize;

/// A view of one output of a node. Its offset and strides count that node's elements, except that
/// they count bytes for an [array](Kind::Array) or a [table](Kind::Table).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub node: NodeId,
    pub output: usize,
    pub dtype: DType,
    pub offset: isize,
    pub layout: Layout,
}

impl Value {
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    pub fn len(&self) -> usize {
        self.layout.len()
    }
}

/// Where a node's elements come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// The [`Given`] array with this index.
    Array(usize),
    /// The constant with this index.
    Constant(usize),
    /// No memory: each element is its own offset, as an int64.
    Counter,
    /// An elementwise step on operands that have been broadcast to the node's shape.
    Step(StepId),
    /// The operand's elements.
    Copy,
    /// A reducer's outputs. Only the steps that [end](Node::ends_reduction) it may use them.
    Reduce(ReduceStep),
    /// A stencil's outputs. Its operands have one shape, and are arrays or computed nodes.
    Stencil(StencilStep),
    /// The operands, one after another along this axis.
    Join(usize),
    /// The operand's memory, which only a step that [looks up](Lookup) may use.
    Table,
    /// The operand, which is in memory, continued past its ends.
    Extension(Arc<Extension>),
    /// For each of this many bins, how often the first operand names it, or the sum of the second
    /// where it does. They are int64 within the bins, and float64.
    Count(usize),
    /// A bit for each element of a bool vector, in uint64 words.
    Bits,
}

/// A reducer, and the axes that it runs along.
#[derive(Clone)]
pub(crate) struct ReduceStep {
    pub reducer: ReducerKernel,
    pub is_reduced: Dims<bool>,
    pub yields: Yield,
}

/// What a reduction gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Yield {
    /// One result per line, with the reduced axes kept at length 1.
    Total,
    /// The same, where positions count in row-major order.
    Position,
    /// One result per element: a scan.
    Running,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub kind: Kind,
    pub operands: SmallVec<[Value; 2]>,
    /// The type of each output.
    pub types: SmallVec<[DType; 2]>,
    /// Dense, unless it is an array.
    pub layout: Layout,
    /// Its axes in memory, outermost first.
    pub order: Dims,
    /// Whether it is the last of the steps that turn a reducer's outputs into a result.
    pub ends_reduction: bool,
}

/// An array that exists before the plan runs.
#[derive(Clone)]
pub(crate) enum Given {
    /// An input, or after those an output, that each run is given.
    Operand(DType, Layout),
    /// Values that are written in the formula.
    Literal(Array),
}

/// Nodes, of which equal ones are stored once, and the tables that they refer to.
#[derive(Clone)]
pub(crate) struct Graph {
    pub settings: Settings,
    pub inputs: usize,
    pub outputs: usize,
    pub nodes: Vec<Node>,
    pub arrays: Vec<Given>,
    pub steps: Vec<Step>,
    pub constants: Vec<Constant>,
    pub parameters: Vec<Parameter>,
    /// Whether some step refuses bad values, such as an index out of bounds. No output is touched then.
    pub checks_values: bool,
    /// Whether some shape or step follows from the inputs' values, so that it suits no others.
    pub depends_on_values: bool,
    /// Whether the results go to files, so that memory counts for more than time.
    pub is_for_files: bool,
    /// How often values have been computed to find a shape or a step.
    pub evaluations: usize,
    /// For each mask that has been computed, the positions of its true elements.
    pub positions: FxHashMap<Value, Value>,
    /// The nodes that have been extended.
    extended: FxHashSet<NodeId>,
    node_ids: FxHashMap<(Kind, SmallVec<[Value; 2]>), NodeId>,
    step_ids: FxHashMap<step::Key, StepId>,
    constant_ids: FxHashMap<constants::Key, usize>,
}

impl ReduceStep {
    fn key(&self) -> (&str, Option<usize>, &[DType], &[bool], Yield) {
        let reducer = &self.reducer;
        (reducer.name(), reducer.user_identity(), reducer.inputs(), &self.is_reduced, self.yields)
    }
}

impl PartialEq for ReduceStep {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for ReduceStep {}

impl std::hash::Hash for ReduceStep {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl std::fmt::Debug for ReduceStep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.key().fmt(f)
    }
}

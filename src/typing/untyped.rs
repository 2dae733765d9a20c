//! Expressions as a flat list of nodes without types or shapes. Lazy expressions and formulas both
//! become one.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Operation, ReductionCall, Routine, StencilCall, TemplateCall};
use crate::DType;
use crate::array::reindex::Reindex;
pub(crate) use crate::ir::Number;

/// The index of a node.
pub(crate) type NodeId = usize;

/// What a reduction computes, with the meaning of NumPy's function of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Statistic {
    Sum,
    Prod,
    Min,
    Max,
    Mean,
    Var { ddof: Number },
    Std { ddof: Number },
    Any,
    All,
    CountNonzero,
    Argmin,
    Argmax,
    Nansum,
    Nanmean,
    Nanmin,
    Nanmax,
    Nanprod,
    Nanvar { ddof: Number },
    Nanstd { ddof: Number },
    Nanargmin,
    Nanargmax,
    Ptp,
    Logsumexp,
    VectorNorm { ord: Number },
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
}

impl Statistic {
    pub fn name(self) -> &'static str {
        use Statistic::*;
        match self {
            Sum => "sum",
            Prod => "prod",
            Min => "min",
            Max => "max",
            Mean => "mean",
            Var { .. } => "var",
            Std { .. } => "std",
            Any => "any",
            All => "all",
            CountNonzero => "count_nonzero",
            Argmin => "argmin",
            Argmax => "argmax",
            Nansum => "nansum",
            Nanmean => "nanmean",
            Nanmin => "nanmin",
            Nanmax => "nanmax",
            Nanprod => "nanprod",
            Nanvar { .. } => "nanvar",
            Nanstd { .. } => "nanstd",
            Nanargmin => "nanargmin",
            Nanargmax => "nanargmax",
            Ptp => "ptp",
            Logsumexp => "logsumexp",
            VectorNorm { .. } => "vector_norm",
            BitwiseAnd => "bitwise_and.reduce",
            BitwiseOr => "bitwise_or.reduce",
            BitwiseXor => "bitwise_xor.reduce",
        }
    }

    /// The name of its scan, if it has one.
    pub fn running_name(self) -> Option<&'static str> {
        use Statistic::*;
        Some(match self {
            Sum => "cumulative_sum",
            Prod => "cumulative_prod",
            Min => "cumulative_min",
            Max => "cumulative_max",
            Nansum => "nancumsum",
            Nanprod => "nancumprod",
            Logsumexp => "logcumsumexp",
            Nanmin => "fmin.accumulate",
            Nanmax => "fmax.accumulate",
            Any => "logical_or.accumulate",
            All => "logical_and.accumulate",
            BitwiseAnd => "bitwise_and.accumulate",
            BitwiseOr => "bitwise_or.accumulate",
            BitwiseXor => "bitwise_xor.accumulate",
            _ => return None,
        })
    }
}

/// What a node does with its operands. Arguments have NumPy's meaning, and `None` its default.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    /// The array with this index among the inputs.
    Input(usize),
    /// The old values of the output with this index.
    Old(usize),
    /// A weak scalar.
    Scalar(Number),
    /// The weak scalar with this index among the caller's, which a plan may be given another value of.
    Parameter(usize, Number),
    /// An array of literals, in row-major order.
    List {
        shape: Vec<usize>,
        values: Vec<Number>,
        dtype: Option<DType>,
    },
    /// The first result of an operation, with a value for each of its parameters.
    Call {
        operation: Operation,
        parameters: SmallVec<[Number; 1]>,
        dtype: Option<DType>,
    },
    /// The first result of a user's reducer.
    Reduction(ReductionCall),
    /// The first result of a user's stencil.
    Stencil(StencilCall),
    /// The first result of a function that is made of other steps.
    Routine(Routine),
    /// A formula, which only `Result` may use. It is written out before the graph gets its types.
    Template(TemplateCall),
    /// The result with this index of its operand, which is a call that must have `of` results.
    Result {
        index: usize,
        of: usize,
    },
    /// `astype`. Without a type, it gives a weak scalar its default type, as `asarray` does.
    Cast(Option<DType>),
    /// The second operand, as a bound on values of the first's type. See `Scalar::as_bound`.
    Bound {
        is_upper: bool,
    },
    /// The same bits as another type.
    Reinterpret(DType),
    /// The elements whose bytes lie along the last axis of an input, which need not be aligned.
    #[cfg(feature = "cli")]
    FromBytes(DType),
    View(Reindex),
    /// A second operand is NumPy's `where`, with `true` for none, and a third is its `initial`.
    Reduce {
        statistic: Statistic,
        axes: Option<Vec<isize>>,
        keepdims: bool,
        dtype: Option<DType>,
    },
    /// A running statistic. Only a vector needs no axis.
    Scan {
        statistic: Statistic,
        axis: Option<isize>,
        dtype: Option<DType>,
    },
    /// Without an axis, joins the flattened operands.
    Concat {
        axis: Option<isize>,
    },
    Stack {
        axis: isize,
    },
    /// Its operand repeated over `shape`. `zeros` and `ones` fill with a float.
    Full {
        shape: Vec<usize>,
        dtype: Option<DType>,
    },
    /// The second operand repeated over the shape of the first, in the type of the first.
    FullLike {
        dtype: Option<DType>,
    },
    Arange {
        start: Number,
        stop: Number,
        step: Number,
        dtype: Option<DType>,
    },
    Linspace {
        start: Number,
        stop: Number,
        count: usize,
        endpoint: bool,
        dtype: Option<DType>,
    },
    /// Each element's int64 index along `axis`.
    Indices {
        shape: Vec<usize>,
        axis: usize,
    },
}

impl Action {
    /// Whether it computes on its operands, and does more than move or cast them.
    pub fn computes(&self) -> bool {
        match self {
            Action::Routine(routine) => !routine.only_moves(),
            Action::Call { .. } | Action::Reduction(_) | Action::Stencil(_) => true,
            other => matches!(other, Action::Reduce { .. } | Action::Scan { .. }),
        }
    }

    /// Whether keeping it alive could keep a user's memory, files or locks.
    #[inline]
    pub fn owns_resources(&self) -> bool {
        match self {
            Action::Call { operation, .. } => operation.owns_resources(),
            Action::Reduction(call) => call.reduction.operation.owns_resources(),
            Action::Stencil(call) => call.stencil.operation.owns_resources(),
            Action::Template(call) => call.template.owns_resources(),
            _ => false,
        }
    }

    /// The function that an error is said to be met by.
    pub(super) fn function(&self) -> Option<&'static str> {
        match self {
            Action::Call { operation, .. } => Some(operation.name()),
            Action::Reduction(call) => Some(call.reduction.operation.name()),
            Action::Stencil(call) => Some(call.stencil.operation.name()),
            Action::Reduce { statistic, .. } => Some(statistic.name()),
            Action::Scan { statistic, .. } => statistic.running_name(),
            Action::Routine(routine) => Some(routine.name()),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub action: Action,
    pub operands: SmallVec<[NodeId; 3]>,
}

/// Nodes, each after its operands. Equal nodes are stored once, so they are computed once.
#[derive(Debug, Default)]
pub(crate) struct UntypedGraph {
    nodes: Vec<(Node, Option<Range<usize>>)>,
    ids: FxHashMap<Node, NodeId>,
}

impl UntypedGraph {
    /// Adds a node. Errors about it will point at `span` in the formula.
    pub fn add(
        &mut self,
        action: Action,
        operands: &[NodeId],
        span: Option<Range<usize>>,
    ) -> NodeId {
        *self.ids.entry(Node { action, operands: operands.into() }).or_insert_with_key(|node| {
            self.nodes.push((node.clone(), span));
            self.nodes.len() - 1
        })
    }

    pub fn nodes(&self) -> &[(Node, Option<Range<usize>>)] {
        &self.nodes
    }
}

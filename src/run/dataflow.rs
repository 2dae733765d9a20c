//! Typed values that have not been computed yet.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use ufunctor_kernels::element::Constant;
use ufunctor_kernels::loops::Kernel;

use ufunctor_kernels::registry::Op;

use crate::array::layout::{Dims, Layout};
use crate::{DType, Precision};

/// One result of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Wire {
    pub node: usize,
    pub output: usize,
}

/// An array in a plan. Its node broadcasts to its shape, and gives elements of its type's size.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(super) wire: Wire,
    pub(super) dtype: DType,
    pub(super) shape: Dims,
}

impl Value {
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// Where a leaf's elements come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// The plan's buffer with this index.
    Buffer(usize),
    /// No memory: each element is its own offset, as an int64.
    Offsets,
    /// The output with this index of the reducer that this program finishes.
    Totals(usize),
}

/// Elements that exist already.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub source: Source,
    pub offset: isize,
    pub layout: Layout,
    /// The bytes of an element.
    pub size: usize,
}

/// A lower bound on a step's time per element, relative to an addition.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cost {
    Arithmetic = 1,
    Transcendental = 4,
    /// A user's functor, which may take any time. The bound is high so that it gets timed.
    Unknown = 32,
}

impl Cost {
    #[inline]
    pub fn of(op: &Op) -> Self {
        match op.signature().operands {
            [] => Cost::Unknown,
            _ if op.error_bound(DType::Float32, Precision::Strict) > 0.5 => Cost::Transcendental,
            _ => Cost::Arithmetic,
        }
    }
}

/// A kernel and its operands.
#[derive(Clone)]
pub(super) struct Call {
    pub kernel: Kernel,
    pub operands: SmallVec<[Wire; 3]>,
    /// Whether the kernel runs on both parts of complex elements, so on twice as many values.
    pub on_parts: bool,
    pub cost: Cost,
    pub can_fail: bool,
}

impl Call {
    pub fn output_size(&self, output: usize) -> usize {
        self.kernel.outputs()[output].size() << usize::from(self.on_parts)
    }
}

pub(super) enum Node {
    Leaf(Place),
    Constant(Constant),
    /// `weight` counts the nodes that it depends on, once per path, up to a limit.
    Step {
        call: Call,
        shape: Dims,
        weight: usize,
    },
}

impl Node {
    pub fn weight(&self) -> usize {
        if let Node::Step { weight, .. } = self { *weight } else { 1 }
    }
}

/// The nodes that `roots` depend on, each after its operands, with all that the first root needs
/// before any other.
pub(super) fn reachable(nodes: &[Node], roots: impl IntoIterator<Item = Wire>) -> Vec<usize> {
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    for root in roots {
        let (first, mut pending) = (found.len(), vec![root.node]);
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                found.push(node);
                if let Node::Step { call, .. } = &nodes[node] {
                    pending.extend(call.operands.iter().map(|operand| operand.node));
                }
            }
        }
        found[first..].sort_unstable();
    }
    found
}

/// The places that `roots` read.
pub(super) fn places(
    nodes: &[Node],
    roots: impl IntoIterator<Item = Wire>,
) -> impl Iterator<Item = &Place> {
    reachable(nodes, roots).into_iter().filter_map(|node| match &nodes[node] {
        Node::Leaf(place) => Some(place),
        _ => None,
    })
}

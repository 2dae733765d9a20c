//! Elementwise steps: a kernel, and what the planner needs to know about it.

use smallvec::SmallVec;
use ufunctor_kernels::loops::accumulator::Opcode;
use ufunctor_kernels::loops::{Kernel, Target};
use ufunctor_kernels::registry::{Op, exact};

use super::Lookup;
use crate::DType;

/// The index of a step among its graph's. Steps with the same one compute the same function.
pub(crate) type StepId = usize;

/// Words that tell a step from any other of its name and types, such as its parameters' bits.
pub(crate) type Identity = SmallVec<[u64; 4]>;

pub(super) type Key = (&'static str, Identity, Option<Opcode>, SmallVec<[DType; 8]>);

const COPY: &str = "copy";

#[derive(Clone)]
pub(crate) struct Step {
    pub name: &'static str,
    pub kernel: Kernel,
    /// What the accumulator calls it, if it has it.
    pub opcode: Option<Opcode>,
    /// Whether the kernel runs on both parts of complex elements, so on twice as many values.
    pub on_parts: bool,
    /// What runs in place of the kernel, which then only has the types.
    pub lookup: Option<Lookup>,
    pub cost: Cost,
    pub can_fail: bool,
}

impl Step {
    /// A cheap step that cannot fail.
    pub fn cheap(name: &'static str, kernel: Kernel) -> Self {
        let (opcode, lookup) = (None, None);
        Self { name, kernel, opcode, on_parts: false, lookup, cost: Cost::Cheap, can_fail: false }
    }

    pub fn is_copy(&self) -> bool {
        self.name == COPY && self.cost == Cost::Cheap
    }

    pub fn output_size(&self, output: usize) -> usize {
        self.kernel.outputs()[output].size() << usize::from(self.on_parts)
    }
}

/// The unsigned type of `size` bytes.
pub(super) const fn bits_of_size(size: usize) -> DType {
    use DType::*;
    [Uint8, Uint16, Uint32, Uint64, ComplexUint64][size.ilog2() as usize]
}

/// The step that copies elements of `size` bytes.
pub(crate) fn copy_step(size: usize, target: Target) -> Step {
    let identity = exact::positive.exact_loop(&[bits_of_size(size)]);
    Step::cheap(COPY, identity.expect("every integer type has one").kernel(target, &[]))
}

/// Roughly how long a step takes. `plan/tuning` has the figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cost {
    /// An instruction or a few.
    Cheap,
    /// A division or a square root.
    Dividing,
    /// A transcendental function, or the like.
    Slow,
    /// A user's functor, which may take any time.
    Unknown,
}

impl Cost {
    /// The cost of `op` when it computes in `dtype`, as `opcode` if it has one.
    #[inline]
    pub fn of(op: &Op, dtype: DType, opcode: Option<Opcode>) -> Self {
        match opcode {
            _ if op.signature().operands.is_empty() => Cost::Unknown,
            Some(Opcode::Multiply | Opcode::Square) => Cost::Cheap,
            _ if op.is_slow(dtype) => Cost::Slow,
            Some(Opcode::Divide | Opcode::Sqrt) => Cost::Dividing,
            _ => Cost::Cheap,
        }
    }
}

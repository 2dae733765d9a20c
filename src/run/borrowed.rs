//! Running a functor that may borrow, which no expression graph can hold.

use ufunctor_kernels::loops::Kernel;

use super::direct::run_if_contiguous;
use crate::array::Raw;
use crate::ir::{Cost, Graph, Identity, Step, Value};
use crate::plan::{Goals, Plan};
use crate::{Array, DType, Device, Elements, Functor, Result};

/// What a borrowed functor runs over.
pub(crate) enum Domain<'a> {
    /// Arrays of exactly its types.
    Arrays(&'a [&'a Raw]),
    /// The int32 index along each axis of this shape.
    Indices(&'a [usize]),
}

/// Applies a functor that may borrow, and gives its first result.
pub(crate) fn map_borrowed<I: Elements, F: Functor<I>>(
    functor: &F,
    domain: Domain,
) -> Result<Array> {
    Device::with_current(|device| {
        // SAFETY: the kernel is dropped, with any plan that holds it, before this returns.
        run_over(unsafe { Kernel::borrowing(functor, device.settings().target) }, domain, device)
    })
}

fn run_over(kernel: Kernel, domain: Domain, device: &Device) -> Result<Array> {
    let (takes, gives) = (kernel.inputs(), kernel.outputs());
    for &dtype in takes.iter().chain(gives) {
        device.settings().fp64.check(dtype)?;
    }
    let inputs = if let Domain::Arrays(inputs) = domain { inputs } else { &[] };
    if let Some(result) = run_if_contiguous(&kernel, inputs, device) {
        return result;
    }
    let mut graph = Graph::new(inputs, &[], device.settings());
    let operands: Vec<Value> = match domain {
        Domain::Arrays(_) => {
            (0..inputs.len()).map(|index| graph.input(index)).collect::<Result<_>>()?
        }
        Domain::Indices(range) => {
            let along = |axis: usize| {
                // Broadcasting each axis's indices lets the planner compute them once.
                let mut shape = vec![1; range.len()];
                shape[axis] = range[axis];
                let indices = graph.indices(&shape, axis)?;
                graph.cast(&indices, DType::Int32)
            };
            (0..range.len()).map(along).collect::<Result<_>>()?
        }
    };
    assert!(operands.iter().map(Value::dtype).eq(takes.iter().copied()));
    let step = Step { cost: Cost::Unknown, can_fail: true, ..Step::cheap("closure", kernel) };
    let result = graph.call((step, Identity::new()), &operands, gives)?.remove(0);
    Plan::new(graph, Goals::Results(vec![result]))?.run_one(inputs, device)
}

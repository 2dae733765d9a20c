//! Running a functor that may borrow, which no expression graph can hold.

use ufunctor_kernels::loops::Kernel;

use super::direct::run_if_contiguous;
use crate::array::Raw;
use crate::ir::{Cost, Graph, Identity, Step, Value};
use crate::plan::{Goals, Plan};
use crate::{Array, Device, Elements, Functor, Result};

/// Applies a functor that may borrow to arrays of exactly its types, and gives its first result.
pub(crate) fn map_borrowed<I: Elements, F: Functor<I>>(
    functor: &F,
    inputs: &[&Raw],
) -> Result<Array> {
    Device::with_current(|device| {
        // SAFETY: the kernel is dropped, with any plan that holds it, before this returns.
        run_over(unsafe { Kernel::borrowing(functor, device.settings().target) }, inputs, device)
    })
}

fn run_over(kernel: Kernel, inputs: &[&Raw], device: &Device) -> Result<Array> {
    let (takes, gives) = (kernel.inputs(), kernel.outputs());
    for &dtype in takes.iter().chain(gives) {
        device.settings().fp64.check(dtype)?;
    }
    if let Some(result) = run_if_contiguous(&kernel, inputs, device) {
        return result;
    }
    let mut graph = Graph::new(inputs, &[], device.settings());
    let operands: Vec<Value> =
        (0..inputs.len()).map(|index| graph.input(index)).collect::<Result<_>>()?;
    assert!(operands.iter().map(Value::dtype).eq(takes.iter().copied()));
    let step = Step { cost: Cost::Unknown, can_fail: true, ..Step::cheap("closure", kernel) };
    let result = graph.call((step, Identity::new()), &operands, gives)?.remove(0);
    Plan::new(graph, Goals::Results(vec![result]))?.run_one(inputs, device)
}

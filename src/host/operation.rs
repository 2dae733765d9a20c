//! Single operations, as a host's own table of loops wants them.

use smallvec::SmallVec;
use ufunctor_kernels::element::promotion::{OperandType, compute_type};
use ufunctor_kernels::registry::Request;

use super::Argument;
use crate::error::listed;
use crate::run::{Line, map_line};
use crate::{ArrayViewMut, DType, Device, Element, Operation, Result, bail};

/// The other names that formulas have for a built-in operation.
pub fn aliases(operation: &Operation) -> &'static [&'static str] {
    operation.op().signature().aliases
}

/// What a built-in operation computes, as text for people to read.
pub fn description(operation: &Operation) -> String {
    let signature = operation.op().signature();
    let settings = signature.parameters.iter().map(|of| format!("{} = {}", of.name, of.default));
    let settings = if settings.len() == 0 {
        String::new()
    } else {
        format!(" By default, {}.", listed(settings))
    };
    format!("Of {}: {}{settings}", listed(signature.operands), signature.description.trim())
}

/// Lists of operands' types that an operation takes, each with the types of its results. They are in the order
/// of promotion, so the first to which some operands cast safely is the one to use for them.
pub fn signatures(operation: &Operation) -> Vec<(Vec<DType>, Vec<DType>)> {
    let (op, mut all) = (operation.op(), Vec::<(Vec<DType>, _)>::new());
    let parameters: Vec<f64> = op.signature().parameters.iter().map(|of| of.default).collect();
    let settings = Device::with_current(Device::settings);
    for &dtype in DType::ALL {
        let (uniform, own) = (vec![dtype; op.inputs()], compute_type(dtype));
        let narrowed = |input: &DType| if *input == own { dtype } else { *input };
        // `where` has one loop for each size of element, after its mask.
        let selecting = (operation.name() == "where").then(|| vec![DType::Bool, dtype, dtype]);
        let mixed = op
            .loops()
            .filter(|of| of.inputs()[0] == own)
            .map(|of| of.inputs().iter().map(narrowed).collect());
        let lists: Vec<Vec<DType>> = selecting
            .map_or_else(|| [uniform].into_iter().chain(mixed).collect(), |list| vec![list]);
        for inputs in lists {
            let operands: Vec<_> = inputs.iter().copied().map(OperandType::Strong).collect();
            let request = Request { operands: &operands, parameters: &parameters, dtype: None };
            if all.iter().all(|known| known.0 != inputs)
                && let Ok(resolution) = op.resolve(request, settings)
            {
                all.push((inputs, resolution.outputs.iter().map(|output| output.1).collect()));
            }
        }
    }
    all
}

/// Computes an operation on vectors of one type, and shows each block of results to `inspect` while it is in the
/// cache. That gets the same block of each operand too, even of one that is the output, and runs on any thread.
///
/// # Errors
/// Unless the arrays are vectors of `T` and of one length, and the operation gives one result of `T` with no cast.
pub fn map_inspected<T: Element>(
    operation: &Operation,
    operands: &[Argument<'_>],
    output: &mut ArrayViewMut<'_>,
    inspect: impl Fn(&[&[T]], &[T]) + Sync,
) -> Result<()> {
    let mut lines = SmallVec::<[Line; 2]>::new();
    for operand in operands {
        lines.push(match (operand, operand.number()) {
            (_, Some(number)) => Line::Number(number),
            (Argument::Array(array), _) => Line::Array(array.raw()),
            (Argument::Output(0), _) => Line::Output,
            _ => bail!(Value, "the call has one output"),
        });
    }
    Device::with_current(|device| map_line(operation.op(), &lines, output, device, &inspect))
}

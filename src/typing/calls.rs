//! Calls of operations: picking a loop, and the casts around it.

use smallvec::{SmallVec, smallvec};
use ufunctor_kernels::element::Constant;
use ufunctor_kernels::element::promotion::{Fp64, OperandType};
use ufunctor_kernels::error::{at, listed, within};
use ufunctor_kernels::registry::{Feed, Op, Request, Resolution, Settings, exact};

use super::{Lowered, Lowering, Operation};
use crate::array::layout::Tuple;
use crate::ir::{Cost, Identity, Step, Value};
use crate::{DType, Error, ErrorKind, Result, error};

type Inputs = SmallVec<[Value; 3]>;

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        operation: &Operation,
        operands: &[Lowered],
        parameters: &[f64],
        dtype: Option<DType>,
        settings: Settings,
    ) -> Result<SmallVec<[Value; 2]>> {
        let op = operation.op();
        if let ([Lowered::Strong(value)], None) = (operands, dtype)
            && let Some(imaginary) =
                [&exact::real, &exact::imag].iter().position(|&part| std::ptr::eq(op, part))
            && let Some(part) = self.graph.part(value, imaginary == 1)
        {
            return Ok(smallvec![part]);
        }
        let types: SmallVec<[OperandType; 3]> =
            operands.iter().map(Lowered::operand_type).collect();
        let Resolution { kernel, opcode, built_in_operand, feeds, outputs, common, can_fail } =
            operation.resolve(Request { operands: &types, parameters, dtype }, settings)?;
        let inputs = self.fed(&feeds, operands)?;
        let computed: SmallVec<[DType; 4]> = outputs.iter().map(|output| output.0).collect();
        let mut identity = Identity::from_slice(&operation.identity());
        identity.extend(parameters.iter().map(|value| value.to_bits()));
        identity.extend(built_in_operand.iter().flat_map(Constant::bytes).map(|&byte| byte.into()));
        let (name, cost) = (op.signature().name, Cost::of(op, common, opcode));
        let step = Step { opcode, cost, can_fail, ..Step::cheap(name, kernel) };
        let results = self.graph.call((step, identity), &inputs, &computed)?;
        results
            .iter()
            .zip(outputs)
            .map(|(value, (_, dtype))| self.graph.cast(value, dtype))
            .collect()
    }

    /// A built-in function as a part of some larger action, which may use float64 on any device.
    pub(super) fn apply<const N: usize>(
        &mut self,
        op: &'static Op,
        operands: [Lowered; N],
    ) -> Result<Value> {
        let settings = Settings {
            fp64: Fp64(true),
            target: self.settings.target.uncovered(),
            ..self.settings
        };
        Ok(self.call(&Operation::from_static(op), &operands, &[], None, settings)?.remove(0))
    }

    /// For a reducer or a stencil: the index of its loop, that loop's inputs, and the types of the results.
    pub(super) fn picked(
        &mut self,
        operation: &Operation,
        operands: &[Lowered],
    ) -> Result<(usize, Inputs, SmallVec<[DType; 2]>)> {
        let types: SmallVec<[OperandType; 3]> =
            operands.iter().map(Lowered::operand_type).collect();
        let Resolution { kernel, feeds, outputs, common, .. } = operation
            .resolve(Request { operands: &types, parameters: &[], dtype: None }, self.settings)?;
        let index = operation.op().loops().position(|of| of.inputs() == kernel.inputs());
        // Small integers rise to float16, in which a sum of many would overflow.
        let is_rounded = types.contains(&OperandType::Strong(common));
        let fp64 = self.settings.fp64.0;
        let results = outputs.iter().map(|&(own, rounded)| match own {
            _ if is_rounded => rounded,
            DType::Float64 if !fp64 => DType::Float32,
            DType::Complex128 if !fp64 => DType::Complex64,
            _ => own,
        });
        Ok((
            index.expect("the kernel is of a loop"),
            self.fed(&feeds, operands)?,
            results.collect(),
        ))
    }

    /// The inputs of a kernel.
    fn fed(&mut self, feeds: &[Feed], operands: &[Lowered]) -> Result<Inputs> {
        let mut inputs = Inputs::new();
        for operand in &operands[feeds.len()..] {
            if let &Lowered::Parameter(index, scalar) = operand {
                self.graph.pin(index, scalar);
            }
        }
        for (feed, operand) in feeds.iter().copied().zip(operands) {
            inputs.push(match feed {
                Feed::Operand(index, dtype) => self.cast(&operands[index], Some(dtype))?,
                Feed::Constant(constant, conversion) => {
                    self.constant(operand, conversion, constant)
                }
            });
        }
        Ok(inputs)
    }
}

/// Makes an error of shapes or types name the function that met it, and the shapes of its operands.
#[cold]
pub(super) fn blame(mut error: Error, function: Option<&str>, operands: &[Lowered]) -> Error {
    let Some(function) = function else { return error };
    if error.kind() == ErrorKind::Type && operands.len() > 1 {
        let shapes = operands.iter().map(|operand| match operand {
            Lowered::Strong(value) => Tuple(value.shape()),
            _ => Tuple(&[]),
        });
        error =
            at(error!(Type, "{error}; the operands' shapes are {}", listed(shapes)), error.span());
    }
    let is_named = error.to_string().starts_with(&format!("{function} "));
    let is_of_operands = matches!(error.kind(), ErrorKind::Shape | ErrorKind::Type);
    if is_of_operands && !is_named { within(function, error) } else { error }
}

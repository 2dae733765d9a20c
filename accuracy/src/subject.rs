//! A function on one type, called through the public interface as a user would call it.

use std::sync::LazyLock;

use anyhow::Result;
use ufunctor::{Array, DType, Device, Operation, Precision};
use ufunctor_kernels::element::promotion::{Fp64, OperandType};
use ufunctor_kernels::element::{Kind, Scalar, kind_of};
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::Target;
use ufunctor_kernels::registry::{Op, Request, Resolution, Settings};

use crate::judge::Rules;
use crate::oracle::Oracle;

/// What is measured.
pub struct Subject {
    pub(crate) op: &'static Op,
    pub(crate) dtype: DType,
    pub(crate) operand_types: Vec<DType>,
    /// The type of each real result, and of each part of a complex one.
    pub(crate) result_types: Vec<DType>,
    /// The strict device, and the relaxed one if it runs other code.
    pub(crate) tiers: Vec<Device>,
    pub(crate) oracle: Oracle,
    pub(crate) rules: Rules,
    operation: Operation,
}

impl Subject {
    /// `op` with operands of type `dtype`, but for a condition or an exponent.
    pub fn new(op: &'static Op, dtype: DType) -> Result<Self> {
        let name = op.signature().name;
        let operand_types = match name {
            "where" => vec![DType::Bool, dtype, dtype],
            "ldexp" if dtype == DType::Float64 => vec![dtype, DType::Int64],
            "ldexp" => vec![dtype, DType::Int32],
            _ => vec![dtype; op.inputs()],
        };
        let strict = resolve(op, &operand_types, Precision::Strict)?;
        let relaxed = resolve(op, &operand_types, Precision::Relaxed)?;
        let mut tiers = vec![device(Precision::Strict)?];
        if relaxed.kernel.code_address() != strict.kernel.code_address() {
            tiers.push(device(Precision::Relaxed)?);
        }
        let parts = |&(_, result): &(DType, DType)| {
            std::iter::repeat_n(result.component(), 1 + usize::from(result.is_complex()))
        };
        Ok(Self {
            op,
            dtype,
            operand_types,
            result_types: strict.outputs.iter().flat_map(parts).collect(),
            tiers,
            oracle: Oracle::new(op, dtype)?,
            rules: Rules::new(op, dtype, op.error_bound(dtype, Precision::Strict)),
            operation: Operation::builtins().find(|one| one.name() == name).expect("a built-in"),
        })
    }

    pub(crate) fn name(&self) -> &'static str {
        self.op.signature().name
    }

    pub(crate) fn bound(&self, tier: Precision) -> f64 {
        self.op.error_bound(self.dtype, tier)
    }

    /// The bits of all operands together.
    pub(crate) fn input_bits(&self) -> u32 {
        self.operand_types.iter().map(|dtype| dtype.bits()).sum()
    }

    /// The results, with each complex one split into its parts.
    pub fn call(&self, device: &Device, operands: &[Array]) -> Result<Vec<Array>> {
        let operation = &self.operation;
        let results = device.install(|| match (operands, self.op.outputs()) {
            ([a], 1) => operation.call(a).map(|result| vec![result]),
            ([a], _) => operation.call_many::<2>(a).map(Vec::from),
            ([a, b], 1) => operation.call((a, b)).map(|result| vec![result]),
            ([a, b], _) => operation.call_many::<2>((a, b)).map(Vec::from),
            _ => operation
                .call((&operands[0], &operands[1], &operands[2]))
                .map(|result| vec![result]),
        })?;
        Ok(results.iter().map(parts).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The operands, in the fewest digits that identify them.
    pub(crate) fn describe(&self, operands: &[[Scalar; 2]]) -> String {
        let operand = |(&[re, im], dtype): (&[Scalar; 2], &DType)| {
            let part = |part: Scalar| match part {
                Scalar::Float(x) if dtype.component() != DType::Float64 => {
                    format!("{:?}", x as f32)
                }
                other => other.to_string(),
            };
            if dtype.is_complex() { format!("{}+{}j", part(re), part(im)) } else { part(re) }
        };
        let operands: Vec<_> = operands.iter().zip(&self.operand_types).map(operand).collect();
        operands.join(", ").replace("+-", "-")
    }
}

fn resolve(op: &Op, types: &[DType], precision: Precision) -> Result<Resolution> {
    let operands: Vec<_> = types.iter().copied().map(OperandType::Strong).collect();
    let parameters: Vec<_> = op.signature().parameters.iter().map(|one| one.default).collect();
    let settings =
        Settings { target: Target { cpu: Detected::widest(), precision }, fp64: Fp64(true) };
    Ok(op
        .resolve(Request { operands: &operands, parameters: &parameters, dtype: None }, settings)?)
}

/// A device of one thread, since the harness shares out the work itself.
pub fn device(precision: Precision) -> Result<Device> {
    Ok(Device::builder().threads(1).precision(precision).build()?)
}

/// `array` as another type.
pub fn cast(array: &Array, dtype: DType) -> Result<Array> {
    static SERIAL: LazyLock<Device> =
        LazyLock::new(|| device(Precision::Strict).expect("a device"));
    Ok(SERIAL.install(|| ufunctor::astype(array, dtype))?)
}

/// The real and imaginary parts of a complex array, or a real array alone.
pub(crate) fn parts(array: &Array) -> Result<Vec<Array>> {
    Ok(if array.dtype().is_complex() {
        vec![array.real(), array.imag()?]
    } else {
        vec![array.clone()]
    })
}

/// The exact values of a real array.
pub(crate) fn scalars(array: &Array) -> Result<Vec<Scalar>> {
    fn read<T: ufunctor::Element + Into<Scalar>>(array: &Array) -> Result<Vec<Scalar>> {
        Ok(cast(array, T::DTYPE)?.to_vec::<T>()?.into_iter().map(T::into).collect())
    }
    match kind_of(array.dtype()) {
        Kind::Float => read::<f64>(array),
        Kind::Signed => read::<i64>(array),
        Kind::Unsigned | Kind::Bool => read::<u64>(array),
    }
}

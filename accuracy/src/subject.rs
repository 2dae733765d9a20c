//! A function on one type, called through the public interface as a user would call it.

use std::sync::LazyLock;

use anyhow::Result;
use ufunctor::{Array, DType, Device, Formula, Precision};
use ufunctor_kernels::element::promotion::{Fp64, OperandType};
use ufunctor_kernels::element::{Kind, Scalar, kind_of};
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::Target;
use ufunctor_kernels::math::TIERS;
use ufunctor_kernels::registry::{Op, Request, Resolution, Settings};

use crate::judge::Rules;
use crate::oracle::Oracle;

const OPERANDS: [&str; 3] = ["a", "b", "c"];

/// What is measured.
pub struct Subject {
    /// The function.
    pub op: &'static Op,
    /// The type that it computes in.
    pub dtype: DType,
    pub(crate) operand_types: Vec<DType>,
    /// The type of each real result, and of each part of a complex one.
    pub(crate) result_types: Vec<DType>,
    /// The strict device, and one for each tier that runs other code.
    pub(crate) tiers: Vec<Device>,
    pub(crate) oracle: Oracle,
    pub(crate) rules: Rules,
    /// The parameters that are not at their defaults, as keywords that follow the operands.
    keywords: String,
    formula: Formula,
}

impl Subject {
    /// `op` with operands of type `dtype`, but for a condition or an exponent.
    pub fn new(op: &'static Op, dtype: DType) -> Result<Self> {
        let defaults: Vec<_> = op.signature().parameters.iter().map(|one| one.default).collect();
        Self::with_parameters(op, dtype, &defaults)
    }

    /// The same, with a value for each parameter in place of its default.
    pub fn with_parameters(op: &'static Op, dtype: DType, parameters: &[f64]) -> Result<Self> {
        let name = op.signature().name;
        let operand_types = match name {
            "where" => vec![DType::Bool, dtype, dtype],
            "ldexp" if dtype == DType::Float64 => vec![dtype, DType::Int64],
            "ldexp" => vec![dtype, DType::Int32],
            "pown" | "rootn" => vec![dtype, DType::Int64],
            "upsample" => op
                .loops()
                .find(|of| of.inputs()[0] == dtype)
                .map_or(vec![dtype; 2], |of| of.inputs().into()),
            _ => vec![dtype; op.inputs()],
        };
        let strict = resolve(op, &operand_types, parameters, Precision::Strict)?;
        let mut tiers = Vec::new();
        for tier in TIERS {
            let code = resolve(op, &operand_types, parameters, tier)?.kernel.code_address();
            if tier == Precision::Strict || code != strict.kernel.code_address() {
                tiers.push(device(tier)?);
            }
        }
        let parts = |&(_, result): &(DType, DType)| {
            std::iter::repeat_n(result.component(), 1 + usize::from(result.is_complex()))
        };
        let given = op.signature().parameters.iter().zip(parameters);
        let keywords: String = given
            .filter(|&(one, &value)| value != one.default)
            .map(|(one, value)| format!(", {}={value:?}", one.name))
            .collect();
        let call = format!("{name}({}{keywords})", OPERANDS[..op.inputs()].join(", "));
        Ok(Self {
            op,
            dtype,
            operand_types,
            result_types: strict.outputs.iter().flat_map(parts).collect(),
            tiers,
            oracle: Oracle::new(op, dtype, parameters)?,
            rules: Rules::new(op, dtype, op.error_bound(dtype, Precision::Strict)),
            keywords,
            formula: Formula::parse(&call)?,
        })
    }

    pub(crate) fn name(&self) -> &'static str {
        self.op.signature().name
    }

    pub(crate) fn bound(&self, tier: Precision) -> f64 {
        self.op.error_bound(self.dtype, tier)
    }

    /// How many real numbers the operands are made of.
    pub(crate) fn parts(&self) -> usize {
        self.operand_types.iter().map(|dtype| 1 + usize::from(dtype.is_complex())).sum()
    }

    /// The bits of all operands together.
    pub(crate) fn input_bits(&self) -> u32 {
        self.operand_types.iter().map(|dtype| dtype.bits()).sum()
    }

    /// The results, with each complex one split into its parts.
    pub fn call(&self, device: &Device, operands: &[Array]) -> Result<Vec<Array>> {
        let named: Vec<_> = OPERANDS.into_iter().zip(operands.iter().map(Array::view)).collect();
        let results = device.install(|| self.formula.eval_all(&named))?;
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
        operands.join(", ").replace("+-", "-") + &self.keywords
    }
}

fn resolve(
    op: &Op,
    types: &[DType],
    parameters: &[f64],
    precision: Precision,
) -> Result<Resolution> {
    let operands: Vec<_> = types.iter().copied().map(OperandType::Strong).collect();
    let settings = Settings {
        target: Target { cpu: Detected::widest(), precision },
        fp64: Fp64(true),
        has_few_threads: false,
    };
    Ok(op.resolve(Request { operands: &operands, parameters, dtype: None }, settings)?)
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

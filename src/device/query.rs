//! What a device says about itself, in SYCL's and OpenCL's terms.

use std::fmt;

use ufunctor_kernels::element::promotion::OperandType;
use ufunctor_kernels::element::{Kind, kind_of};
use ufunctor_kernels::error::suggestion;
use ufunctor_kernels::registry::{self, Request};

use super::Device;
use crate::{DType, LANES, Precision, Result, bail};

/// An optional ability of a device. It displays as SYCL spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// The device is a CPU.
    Cpu,
    /// It computes on float16.
    Fp16,
    /// It computes on float64 and complex128.
    Fp64,
    /// Its events give submit, start and end times.
    QueueProfiling,
}

impl fmt::Display for Aspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Aspect::Cpu => "cpu",
            Aspect::Fp16 => "fp16",
            Aspect::Fp64 => "fp64",
            Aspect::QueueProfiling => "queue_profiling",
        })
    }
}

impl Device {
    /// A description for people to read, such as `x86_64 CPU (avx2)`.
    pub fn name(&self) -> String {
        format!("{} CPU ({})", std::env::consts::ARCH, self.isa())
    }

    /// The number of elements that a loop loads, computes and stores at a time.
    pub fn sub_group_size(&self) -> usize {
        LANES
    }

    /// Whether the device has `aspect`.
    pub fn has(&self, aspect: Aspect) -> bool {
        aspect != Aspect::Fp64 || self.settings().fp64.0
    }

    /// Every aspect that the device has.
    pub fn aspects(&self) -> Vec<Aspect> {
        let all = [Aspect::Cpu, Aspect::Fp16, Aspect::Fp64, Aspect::QueueProfiling];
        all.into_iter().filter(|&aspect| self.has(aspect)).collect()
    }

    /// The names of its OpenCL extensions: `cl_khr_fp16`, and if it has float64, `cl_amd_fp64` at
    /// relaxed precision and otherwise `cl_khr_fp64`.
    pub fn extensions(&self) -> Vec<&'static str> {
        let fp64 = match self.precision() {
            Precision::Relaxed => "cl_amd_fp64",
            _ => "cl_khr_fp64",
        };
        ["cl_khr_fp16"].into_iter().chain(self.has(Aspect::Fp64).then_some(fp64)).collect()
    }

    /// The largest error, in ULP, of the built-in elementwise `function` on arrays of these types.
    /// It is 0 for integer and bool results, and 0.5 for exact or correctly rounded floats.
    ///
    /// ```
    /// use ufunctor::{DType, Device};
    ///
    /// let device = Device::builder().fp64(false).build()?;
    /// assert!(device.error_bound("exp", &[DType::Float32])? <= 1.0);
    /// assert!(device.error_bound("exp", &[DType::Float64]).is_err());
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the device does not support the function on these types. The error says why.
    pub fn error_bound(&self, function: &str, operands: &[DType]) -> Result<f64> {
        let Some(op) = registry::find(function) else {
            let hint = suggestion(function, registry::all().map(|op| op.signature().name));
            bail!(Value, "no elementwise function is named `{function}`{hint}");
        };
        let operands: Vec<_> = operands.iter().copied().map(OperandType::Strong).collect();
        let parameters: Vec<_> = op.signature().parameters.iter().map(|of| of.default).collect();
        let request = Request { operands: &operands, parameters: &parameters, dtype: None };
        let resolution = op.resolve(request, self.settings())?;
        let rounds = resolution.outputs.iter().any(|&(_, dtype)| kind_of(dtype) == Kind::Float);
        Ok(if rounds { op.error_bound(resolution.common, self.precision()) } else { 0.0 })
    }
}

//! Measures the error of every function in the registry, on every type that it has.
//!
//! [`measure`] is the entry. It runs a function on [`inputs`], and has [`judge`] compare each
//! result with an [`oracle`] in MPFR or MPC. Where the inputs are too many for that, a float64
//! [`mod@reference`] first clears those that cannot be the worst. [`edges`] finds further inputs,
//! where the true result overflows or underflows, and [`hard`] those where it is hard to round.

pub mod edges;
mod exhaustive;
pub mod format;
pub mod hard;
pub mod inputs;
pub mod interpolate;
pub mod judge;
mod measurement;
pub mod oracle;
pub mod page;
pub mod promises;
pub mod reference;
pub mod sampled;
pub mod subject;

use anyhow::Result;
use ufunctor::DType;
use ufunctor_kernels::registry::Op;

pub use measurement::Measurement;
use subject::Subject;

/// How many inputs to try where there are too many to try all.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// Whether unary core functions get every float32.
    pub every_float32: bool,
    /// The samples for a core function on float64.
    pub core_float64: usize,
    /// The samples for other real floats.
    pub real: usize,
    /// The samples for complex floats and for integers.
    pub other: usize,
}

/// The types that `op` is measured on: all that it computes in, and float32 if it is swept.
pub fn types(op: &Op) -> Vec<DType> {
    let is_measured = |dtype: &DType| {
        op.types().any(|own| own == *dtype) || (*dtype == DType::Float32 && promises::is_swept(op))
    };
    DType::ALL.iter().copied().filter(is_measured).collect()
}

/// The worst error of `op` on `dtype`, for each precision tier that has code of its own.
pub fn measure(op: &'static Op, dtype: DType, effort: Effort) -> Result<Vec<Measurement>> {
    let subject = Subject::new(op, dtype)?;
    let is_swept = effort.every_float32 && dtype == DType::Float32 && promises::is_swept(op);
    let is_small = dtype.is_float() && subject.input_bits() <= 16;
    if is_swept || (is_small && reference::find(op).is_some()) {
        return exhaustive::measure(&subject);
    }
    let samples = match dtype {
        _ if is_small => return sampled::measure(&subject, &inputs::all(&subject)?, true),
        DType::Float64 if promises::is_core(op) => effort.core_float64,
        _ if dtype.is_float() => effort.real,
        _ => effort.other,
    };
    sampled::measure(&subject, &inputs::sample(&subject, samples)?, false)
}

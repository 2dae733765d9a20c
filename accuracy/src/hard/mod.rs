//! Hard cases: operands whose true result is very near the midpoint of two floats.
//!
//! A search only proposes operands. The oracle says how hard they are, and what their result is.

mod doubles;
mod pairs;
mod singles;

use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;
use rug::Float;
use serde::{Deserialize, Serialize};
use ufunctor::{Array, DType};
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry;

use crate::format::Format;
use crate::promises::is_covered;
use crate::subject::{Subject, cast};

/// The consecutive values of the first operand that a search tries at once.
pub const RUN: usize = 1 << 14;

/// The operands of a call. A unary function ignores the second.
pub type Operands = [f64; 2];

/// One hard case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HardCase {
    /// The function's name.
    pub function: String,
    /// The name of its operands' type.
    pub dtype: String,
    /// The first operand.
    pub a: f64,
    /// The second operand, or 0.
    pub b: f64,
    /// The true result is 2 to the minus this many ULP from a midpoint.
    pub bits: f64,
}

/// The file of the hardest cases that the full search found.
pub fn path() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("hard_cases.csv")
}

/// Each function and type that the correctly rounded tier covers.
pub fn subjects() -> Result<Vec<Subject>> {
    let all = registry::all().flat_map(|op| [DType::Float32, DType::Float64].map(|of| (op, of)));
    all.filter(|&(op, dtype)| is_covered(op, dtype)).map(|(op, of)| Subject::new(op, of)).collect()
}

/// The cases within 2 to the `-bits` ULP of a midpoint in this many runs, hardest first. For a unary float32
/// function, 2¹⁸ runs are all there are.
pub fn search(subject: &Subject, runs: u64, bits: i32) -> Result<Vec<HardCase>> {
    let distance = libm::ldexp(1.0, -bits);
    let cases = (0..runs).into_par_iter().map(|run| {
        let rng = &mut Rng::with_seed(run);
        let proposed = match (subject.dtype, subject.op.inputs()) {
            (DType::Float64, _) => doubles::propose(subject, rng, distance),
            (_, 1) => singles::propose(subject, run, distance)?,
            _ => pairs::propose(subject, rng, distance)?,
        };
        let cases = proposed.into_iter().map(|operands| HardCase::new(subject, operands));
        Ok(cases.filter(|case| case.bits > f64::from(bits)).collect())
    });
    let join = |mut all: Vec<HardCase>, mut more| {
        all.append(&mut more);
        anyhow::Ok(all)
    };
    let mut cases = cases.try_reduce(Vec::new, join)?;
    cases.sort_by(|a, b| b.bits.total_cmp(&a.bits));
    Ok(cases)
}

impl HardCase {
    fn new(subject: &Subject, operands @ [a, b]: Operands) -> Self {
        let format = Format::of(subject.dtype);
        let truths = truths(subject, operands);
        let distance =
            truths.iter().map(|truth| format.distance_to_midpoint(truth)).fold(0.5, f64::min);
        let (function, dtype) = (subject.name().into(), subject.dtype.name().into());
        Self { function, dtype, a, b, bits: (-distance.log2() * 100.0).ceil() / 100.0 }
    }

    /// Whether it is a case of this function and type.
    pub fn is_of(&self, subject: &Subject) -> bool {
        self.function == subject.name() && self.dtype == subject.dtype.name()
    }
}

/// The true results of a call.
pub fn truths(subject: &Subject, operands: Operands) -> Vec<Float> {
    let operands = operands.map(|x| [Scalar::Float(x), Scalar::Int(0)]);
    subject.oracle.evaluate(&operands[..subject.op.inputs()])
}

/// An array for each operand of these calls, in the subject's type.
pub fn arrays(subject: &Subject, calls: &[Operands]) -> Result<Vec<Array>> {
    let array = |operand: usize| {
        let values: Vec<f64> = calls.iter().map(|call| call[operand]).collect();
        cast(&Array::from_shape_vec(&[calls.len()], values)?, subject.dtype)
    };
    (0..subject.op.inputs()).map(array).collect()
}

/// Whether a value may be within this many ULP of a midpoint of float32.
#[inline(always)]
pub(crate) fn is_near_midpoint(value: f64, distance: f64) -> bool {
    // The ULP of a subnormal is large, but that only leaves out cases that no estimate gets wrong.
    let error = value * distance * f64::from(f32::EPSILON);
    (value - error) as f32 != (value + error) as f32 && value.is_finite()
}

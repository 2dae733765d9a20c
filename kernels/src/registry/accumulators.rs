//! The compiled accumulators.

use crate::element::DType;
use crate::isa::{Detected, Isa};
use crate::loops::accumulator::Accumulator;

static ALL: [Accumulator; 4] = [
    Accumulator::of::<f32>(),
    Accumulator::of::<f64>(),
    Accumulator::of::<i32>(),
    Accumulator::of::<i64>(),
];

/// The accumulator for `dtype`. The baseline has none, and so checks the others' results.
pub fn find(dtype: DType, cpu: Detected) -> Option<Accumulator> {
    ALL.into_iter().find(|of| of.dtype() == dtype && cpu.isa() != Isa::Baseline)
}

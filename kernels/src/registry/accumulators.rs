//! The compiled accumulators.

use crate::isa::{Detected, Isa};
use crate::loops::accumulator::Accumulator;

static ALL: [Accumulator; 4] = [
    Accumulator::of::<f32>(),
    Accumulator::of::<f64>(),
    Accumulator::of::<i32>(),
    Accumulator::of::<i64>(),
];

/// The accumulators of an instruction set. The baseline has none, and so checks the others' results.
pub fn all(cpu: Detected) -> &'static [Accumulator] {
    if cpu.isa() == Isa::Baseline { &[] } else { &ALL }
}

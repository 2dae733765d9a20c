//! The float64 reference on a run of consecutive float32 values, from a few calls of it.
//!
//! Such a run is so short that a cubic through four points matches a smooth function to about
//! float64's accuracy. Two more points check that, and a run that fails is split. The cubic only
//! clears results: any that it doubts go to the oracle, so a poor one costs time and hides nothing
//! unless the function under test makes the same mistake.

use crate::format::Format;
use crate::reference::Reference;

/// The longest run. Runs start at multiples of their length, so their values are evenly spaced.
pub const RUN: usize = 4096;
const SHORTEST_RUN: usize = 256;
/// The relative error allowed at the two checks: 2⁻¹⁴ ULP of float32.
const TOLERANCE: f64 = 1.0 / (1u64 << 38) as f64;

/// Fills `values` with the reference at `xs`, a run whose length is a power of two.
pub fn fill(reference: Reference, xs: &[f64], values: &mut [f64], format: Format) {
    if fill_by_cubic(reference, xs, values, format) {
        return;
    }
    if xs.len() <= SHORTEST_RUN {
        return reference(xs, values, format);
    }
    let quarter = xs.len() / 4;
    for (xs, values) in xs.chunks(quarter).zip(values.chunks_mut(quarter)) {
        fill(reference, xs, values, format);
    }
}

fn fill_by_cubic(reference: Reference, xs: &[f64], values: &mut [f64], format: Format) -> bool {
    let last = xs.len() - 1;
    let at = [0, last, last / 4, last - last / 4, last / 2, last / 11].map(|index| xs[index]);
    let mut known = [0.0; 6];
    reference(&at, &mut known, format);

    // Where the function is saturated or undefined, there is nothing to fit.
    let is_flat = known.iter().all(|value| value.to_bits() == known[0].to_bits());
    if is_flat || known.iter().all(|value| value.is_nan()) {
        values.fill(known[0]);
        return true;
    }
    // Newton's divided differences, in units of the run so that they neither overflow nor underflow.
    let (start, per_run) = (at[0], 1.0 / (at[1] - at[0]));
    let nodes = at.map(|x| (x - start) * per_run);
    let mut c = known;
    for order in 1..4 {
        for i in (order..4).rev() {
            c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - order]);
        }
    }
    let cubic = |t: f64| c[0] + t * (c[1] + (t - nodes[1]) * (c[2] + (t - nodes[2]) * c[3]));
    // The tolerance follows the smallest value, and a run with a root in it always fails.
    let least = known.iter().map(|value| value * known[0].signum()).fold(f64::INFINITY, f64::min);
    let fits = (4..6).all(|i| (cubic(nodes[i]) - known[i]).abs() < TOLERANCE * least);
    if fits {
        for (value, x) in values.iter_mut().zip(xs) {
            *value = cubic((x - start) * per_run);
        }
    }
    fits
}

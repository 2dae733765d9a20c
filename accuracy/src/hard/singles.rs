//! A unary float32 function, by its float64 reference.

use anyhow::{Context, Result};

use super::{Operands, RUN, is_near_midpoint};
use crate::format::Format;
use crate::subject::Subject;
use crate::{interpolate, reference};

/// More than the error of the interpolated reference and of the plain one, in ULP.
const DOUBTS: [f64; 2] = [1.0 / (1 << 12) as f64, 1.0 / (1 << 24) as f64];

pub(super) fn propose(subject: &Subject, run: u64, distance: f64) -> Result<Vec<Operands>> {
    let references = reference::find(subject.op).context("a swept function has a reference")?;
    // An odd multiplier spreads the first runs over all floats, and reaches each run once.
    let first = (run as u32).wrapping_mul(162_013).wrapping_mul(RUN as u32);
    let xs: Vec<f64> =
        (0..RUN as u32).map(|offset| f32::from_bits(first + offset).into()).collect();
    let (format, mut values, mut found) =
        (Format::of(subject.dtype), [0.0; interpolate::RUN], Vec::new());
    for &reference in references {
        for xs in xs.chunks(values.len()) {
            interpolate::fill(reference, xs, &mut values, format);
            for (&x, &rough) in xs.iter().zip(&values) {
                if is_near_midpoint(rough, distance + DOUBTS[0]) {
                    let mut value = [0.0];
                    reference(&[x], &mut value, format);
                    found.extend(
                        is_near_midpoint(value[0], distance + DOUBTS[1]).then_some([x, 0.0]),
                    );
                }
            }
        }
    }
    Ok(found)
}

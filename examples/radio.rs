//! Turns the raw bytes of a software radio, pairs of int16, into power in decibels.

use ufunctor::{Array, ArrayView, DType, Result};

const FULL_SCALE: f64 = 32768.0;

/// The power of each sample relative to full scale, as float32. Silence is minus infinity.
pub fn decibels(capture: &[u8]) -> Result<Array> {
    let samples = ArrayView::from_bytes(capture, DType::ComplexInt16, &[capture.len() / 4])?;
    let z = samples.lazy().astype(DType::Complex64);
    let power = (z.real().square() + z.imag().square()) / FULL_SCALE.powi(2);
    (10.0 * power.log10()).eval()
}

fn main() -> Result<()> {
    // A tone that fades by 60 dB.
    let capture: Vec<u8> = (0..1_000_000)
        .map(|n| (f64::from(n) * 0.1, 32767.0 * 1e-3_f64.powf(f64::from(n) / 1e6)))
        .flat_map(|(phase, level)| [level * phase.cos(), level * phase.sin()])
        .flat_map(|part| (part.round() as i16).to_le_bytes())
        .collect();
    let power = decibels(&capture)?;
    println!("dBFS by tenths: {}", power.lazy().reshape(&[10, -1]).mean(1).round(1).eval()?);
    Ok(())
}

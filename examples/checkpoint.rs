//! Converts a safetensors checkpoint to bfloat16, and to int4 with a scale per row.
//!
//! `cargo run --release --example checkpoint -- model.safetensors bf16.safetensors int4.safetensors`

use std::process::ExitCode;

use ufunctor::{Array, Axes, DType, Expr, Result, astype, eval_all, io};

/// Levels from -7 to 7, and the scale of each row that turns them back into weights.
pub fn quantize(weights: &Array) -> Result<[Array; 2]> {
    let weights = weights.lazy().astype(DType::Float32);
    let scales = (weights.abs().max(Axes::keep(1)) / 7.0).maximum(f32::MIN_POSITIVE);
    eval_all([(weights / &scales).rint().astype(DType::Int4), scales])
}

/// The norm of the error over the norm of the weights.
pub fn relative_error(weights: &Array, restored: Expr) -> Result<f32> {
    let weights = weights.lazy().astype(DType::Float32);
    let [error, norm] = [restored - &weights, weights].map(|x| x.square().sum(..).sqrt());
    (error / norm.maximum(f32::MIN_POSITIVE)).eval()?.item()
}

/// Writes both checkpoints, and prints the errors of each tensor.
pub fn convert(input: &str, bf16_output: &str, int4_output: &str) -> Result<()> {
    let mut checkpoint = io::Reader::open(input)?;
    let (mut bf16_tensors, mut int4_tensors) = (Vec::new(), Vec::new());
    for name in checkpoint.keys() {
        let tensor = checkpoint.get(&name)?;
        if !tensor.dtype().is_float() {
            bf16_tensors.push((name.clone(), tensor.clone()));
            int4_tensors.push((name, tensor));
            continue;
        }
        let rounded = astype(&tensor, DType::BFloat16)?;
        print!("{name:52} bfloat16 {:.3}%", 100.0 * relative_error(&tensor, rounded.lazy())?);
        match *tensor.shape() {
            [rows, columns] if columns % 2 == 0 => {
                let [levels, scales] = quantize(&tensor)?;
                println!(
                    "  int4 {:.1}%",
                    100.0 * relative_error(&tensor, &levels * scales.lazy())?
                );
                // The format has no int4, so the levels go in as bytes, two to each.
                let packed =
                    Array::from_shape_vec(&[rows, columns / 2], levels.to_bytes()?.into())?;
                int4_tensors.extend([(name.clone(), packed), (format!("{name}.scales"), scales)]);
            }
            _ => {
                println!();
                int4_tensors.push((name.clone(), tensor));
            }
        }
        bf16_tensors.push((name, rounded));
    }
    io::save_named(bf16_output, bf16_tensors.iter().map(|(name, tensor)| (name, tensor)))?;
    io::save_named(int4_output, int4_tensors.iter().map(|(name, tensor)| (name, tensor)))
}

fn main() -> ExitCode {
    let [_, input, bf16_output, int4_output] = &Vec::from_iter(std::env::args())[..] else {
        eprintln!("usage: checkpoint INPUT.safetensors BF16.safetensors INT4.safetensors");
        return ExitCode::from(2);
    };
    let Err(error) = convert(input, bf16_output, int4_output) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

//! Normalises a uint8 image of height × width × channel into float32 planes, as a vision model
//! takes them.

use ndarray::{Array3, ArrayRef3, s};
use ufunctor::{Array, DType, Expr, Result, stack};

/// The mean of each channel over ImageNet.
pub const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
/// The standard deviation of each channel over ImageNet.
pub const STD: [f32; 3] = [0.229, 0.224, 0.225];

/// Casts and scales each channel straight into its plane.
pub fn normalize(image: &ArrayRef3<u8>) -> Result<Array> {
    let pixels = Expr::from(image).astype(DType::Float32) / 255.0;
    stack((0..3).map(|c| (pixels.slice(s![.., .., c]) - MEAN[c]) / STD[c]), 0)
}

fn main() -> Result<()> {
    let image = Array3::from_shape_fn((1080, 1920, 3), |(y, x, c)| [y / 5, x / 8, 128][c] as u8);
    let planes = normalize(&image)?;
    println!("{} planes of shape {:?}", planes.dtype(), planes.shape());
    println!("means {}", ufunctor::mean(&planes, [1, 2])?);
    Ok(())
}

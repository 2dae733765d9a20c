//! The normalised difference vegetation index of a satellite scene with gaps, and its mean.

use ndarray::{Array2, ArrayRef2};
use ufunctor::{Array, DType, Expr, Result, eval_all};

/// What a band holds where the sensor saw nothing.
pub const NO_DATA: i16 = -9999;

/// The index, which is NaN where it is unknown, and its mean over the rest.
pub fn ndvi(red: &ArrayRef2<i16>, infrared: &ArrayRef2<i16>) -> Result<(Array, f32)> {
    let [red, infrared] = [red, infrared].map(|band| Expr::from(band).astype(DType::Float32));
    let total = &infrared + &red;
    let is_known = red.not_equal(NO_DATA) & infrared.not_equal(NO_DATA) & total.not_equal(0);
    let index = is_known.r#where((infrared - red) / total, f32::NAN);
    let [mean, index] = eval_all([index.nanmean(..), index])?;
    Ok((index, mean.item()?))
}

fn main() -> Result<()> {
    // Greener towards the east, under a round cloud.
    let is_cloud = |y: usize, x: usize| y.pow(2) + x.pow(2) < 500 * 500;
    let infrared = Array2::from_shape_fn((2000, 2000), |(_, x)| 2000 + x as i16);
    let red = Array2::from_shape_fn((2000, 2000), |(y, x)| {
        if is_cloud(y, x) { NO_DATA } else { 1500 - x as i16 / 2 }
    });
    let (index, mean) = ndvi(&red, &infrared)?;
    println!("{index}\nmean {mean}");
    Ok(())
}

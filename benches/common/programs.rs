//! The programs of `examples/` as modules, and inputs for them.

#![allow(dead_code, reason = "their `main` functions are not called")]

use ndarray::Array2;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

#[path = "../../examples/adam.rs"]
pub mod adam;
#[path = "../../examples/black_scholes.rs"]
pub mod black_scholes;
#[path = "../../examples/checkpoint.rs"]
pub mod checkpoint;
#[path = "../../examples/gray_scott.rs"]
pub mod gray_scott;
#[path = "../../examples/image.rs"]
pub mod image;
#[path = "../../examples/moments.rs"]
pub mod moments;
#[path = "../../examples/radio.rs"]
pub mod radio;
#[path = "../../examples/vegetation.rs"]
pub mod vegetation;

/// Uniform values, seeded by their bounds.
pub fn noise(len: usize, low: f32, high: f32) -> Vec<f32> {
    let mut random = SmallRng::seed_from_u64((high - low).to_bits().into());
    (0..len).map(|_| random.random_range(low..high)).collect()
}

/// A square band of reflectances below `high`, of which one in 21 is missing.
pub fn band(side: usize, high: f32) -> Array2<i16> {
    let values = Array2::from_shape_vec((side, side), noise(side * side, -high / 20.0, high));
    values.unwrap().mapv(|value| if value < 0.0 { vegetation::NO_DATA } else { value as i16 })
}

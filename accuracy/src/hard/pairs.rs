//! A binary float32 function, by the library's float64 one, which is fast enough for billions of pairs.

use anyhow::Result;
use fastrand::Rng;
use ufunctor::Array;

use super::{Operands, RUN, is_near_midpoint};
use crate::exhaustive::values;
use crate::subject::Subject;

pub(super) fn propose(subject: &Subject, rng: &mut Rng, distance: f64) -> Result<Vec<Operands>> {
    let (sign, fraction) = (if rng.bool() { 1.0 } else { -1.0 }, 1.0 + rng.f64());
    let first = libm::ldexp(1.0 + rng.f64(), rng.i32(-149..127) >> rng.u8(..8));
    let second = sign
        * match subject.name() {
            "pow" => 150.0 * rng.f64() / first.log2(),
            "hypot" => libm::ldexp(first * fraction, rng.i32(-10..10)),
            _ => libm::ldexp(first * fraction, rng.i32(-20..150) >> rng.u8(..6)),
        };
    let (first, b) = ((first as f32).to_bits(), f64::from(second as f32));
    let xs: Vec<f64> =
        (0..RUN as u32).map(|offset| f32::from_bits(first + offset).into()).collect();
    let operands = [Array::from_shape_vec(&[RUN], xs)?, Array::from_shape_vec(&[], vec![b])?];
    let results = subject.call(&subject.tiers[0], &operands)?;
    let pairs = values::<f64>(&operands[0]).iter().zip(values(&results[0]));
    let near =
        pairs.filter(|&(_, &value)| is_near_midpoint(value, distance + 1.0 / (1 << 28) as f64));
    Ok(near.map(|(&a, _)| [a, b]).collect())
}

//! Seeded random shapes, layouts and devices for the property tests.

use ndarray::{ArrayD, Axis, IxDyn, Slice};
use rand::prelude::*;
use ufunctor::{Device, Isa};

pub fn rng(seed: u64) -> SmallRng {
    SmallRng::seed_from_u64(seed)
}

/// A device for each instruction set of this machine, with one and with several threads.
pub fn devices() -> Vec<Device> {
    let device = |isa, threads| Device::builder().isa(isa).threads(threads).build().unwrap();
    Isa::available().flat_map(|isa| [device(isa, 1), device(isa, 3)]).collect()
}

/// A shape of at most `most` elements, with lengths around those at which the executor changes course.
pub fn shape(rng: &mut SmallRng, most: usize) -> Vec<usize> {
    const LENGTHS: [usize; 24] = [
        1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 31, 32, 33, 64, 96, 100, 128, 129, 513, 611, 2049,
        9001,
    ];
    loop {
        let length = |rng: &mut SmallRng| {
            if rng.random_ratio(1, 60) { 0 } else { *LENGTHS.choose(rng).unwrap() }
        };
        let shape: Vec<usize> =
            (0..*[0, 1, 2, 2, 2, 3, 3, 4].choose(rng).unwrap()).map(|_| length(rng)).collect();
        if shape.iter().map(|len| len.max(&1)).product::<usize>() <= most {
            return shape;
        }
    }
}

/// A shape that broadcasts to `shape`, and is often the same.
pub fn narrowed(rng: &mut SmallRng, shape: &[usize]) -> Vec<usize> {
    if rng.random() {
        return shape.to_vec();
    }
    let dropped = rng.random_range(0..=shape.len()) * usize::from(rng.random::<bool>());
    shape[dropped..].iter().map(|&len| if rng.random_ratio(1, 3) { 1 } else { len }).collect()
}

/// An array of this shape whose axes are permuted, stepped and reversed at random.
pub fn strided<T: Clone>(
    rng: &mut SmallRng,
    shape: &[usize],
    mut element: impl FnMut(&mut SmallRng) -> T,
) -> ArrayD<T> {
    let mut order: Vec<usize> = (0..shape.len()).collect();
    let is_plain = rng.random_ratio(1, 3);
    if !is_plain && rng.random() {
        order.shuffle(rng);
    }
    let step = |rng: &mut SmallRng| {
        if is_plain { 1 } else { *[1, 1, 1, 1, 1, -1, 2, 3, -2].choose(rng).unwrap() }
    };
    let steps: Vec<isize> = order.iter().map(|_| step(rng)).collect();
    let padding = usize::from(!is_plain && rng.random_ratio(1, 4));
    let stored: Vec<usize> = order
        .iter()
        .zip(&steps)
        .map(|(&axis, step)| shape[axis] * step.unsigned_abs() + padding)
        .collect();
    let mut array = ArrayD::from_shape_simple_fn(IxDyn(&stored), || element(rng));
    for (axis, &step) in steps.iter().enumerate() {
        array.slice_axis_inplace(Axis(axis), Slice::new(padding as isize, None, step));
    }
    let inverse: Vec<usize> =
        (0..order.len()).map(|axis| order.iter().position(|&at| at == axis).unwrap()).collect();
    array.permuted_axes(inverse)
}

/// Whole numbers, so that sums and products of a few are exact in every type.
pub fn small_integers(rng: &mut SmallRng, shape: &[usize]) -> ArrayD<f64> {
    strided(rng, shape, |rng| rng.random_range(0..12).into())
}

//! The order in which a pass walks the axes.

use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory::LINE;

use super::dataflow::{Place, Source};
use crate::array::layout::Dims;

/// The strides of the places in memory, each broadcast to `shape`.
fn strides_in<'a>(shape: &[usize], places: impl Iterator<Item = &'a Place>) -> Vec<Dims<isize>> {
    let in_memory = places.filter(|place| matches!(place.source, Source::Buffer(_)));
    in_memory
        .filter_map(|place| place.layout.broadcast_to(shape).ok())
        .map(|layout| layout.strides)
        .collect()
}

/// The axes, outermost first, in the order that `places` lie in memory. Where they disagree or
/// say nothing, the order is row-major. This is NumPy's rule for laying out a result.
pub(super) fn memory_order<'a>(shape: &[usize], places: impl Iterator<Item = &'a Place>) -> Dims {
    let mut order: Dims = (0..shape.len()).collect();
    if shape.len() < 2 {
        return order;
    }
    let strides = strides_in(shape, places);
    let lies_outside = |axis: usize, other: usize| {
        let informed = strides.iter().filter(|of| of[axis] != 0 && of[other] != 0);
        informed.map(|of| of[axis].abs() > of[other].abs()).reduce(|all, this| all && this)
    };
    // An insertion sort, since an axis must be able to pass those that nothing compares it with.
    for next in 1..order.len() {
        let mut place = next;
        for earlier in (0..next).rev() {
            match lies_outside(order[next], order[earlier]) {
                Some(true) => place = earlier,
                Some(false) => break,
                None => {}
            }
        }
        order[place..=next].rotate_right(1);
    }
    order
}

/// If some place takes a new cache line at each step of the innermost axis, moves the axis that it
/// is contiguous along next to that one, so that the two can be walked in tiles.
pub(super) fn pair_for_tiling<'a>(
    order: &mut Dims,
    shape: &[usize],
    places: impl Iterator<Item = &'a Place>,
) {
    order.retain(|axis| shape[*axis] != 1);
    let [outer @ .., inner] = &mut order[..] else { return };
    if outer.is_empty() || shape[*inner] < LANES {
        return;
    }
    let is_near = |stride: isize| stride.unsigned_abs() < LINE;
    for strides in strides_in(shape, places).iter().filter(|strides| !is_near(strides[*inner])) {
        let moving = (0..outer.len()).filter(|&index| strides[outer[index]] != 0);
        let nearest = moving.min_by_key(|&index| strides[outer[index]].unsigned_abs());
        if let Some(index) = nearest.filter(|&index| is_near(strides[outer[index]])) {
            return outer[index..].rotate_left(1);
        }
    }
}

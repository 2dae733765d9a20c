//! NumPy's rule for the memory order of a result.

use crate::array::layout::{Dims, Layout};

/// The axes, outermost first, in the order that `operands` lie in memory. Where they disagree or say
/// nothing, the order is row-major. All have the same shape.
pub(crate) fn memory_order<'a>(operands: impl Iterator<Item = &'a Layout> + Clone) -> Dims {
    let ndim = operands.clone().next().map_or(0, |first| first.shape.len());
    let lies_outside = |axis: usize, other: usize| {
        let moves = |of: &Layout, axis: usize| of.shape[axis] != 1 && of.strides[axis] != 0;
        let informed = operands.clone().filter(|of| moves(of, axis) && moves(of, other));
        informed.map(|of| of.strides[axis].abs() > of.strides[other].abs()).reduce(|a, b| a && b)
    };
    // An insertion sort, since an axis must be able to pass those that nothing compares it with.
    let mut order: Dims = (0..ndim).collect();
    for next in 1..ndim {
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

//! Pushing a view of an elementwise node down to one of its operands.

use super::{Node, Value};
use crate::array::layout::{Dims, Layout};
use crate::array::reindex::merge_axes;

/// The elements of `operand` that make the elements of `node` in `view`, which is not empty. There is
/// no such view if a reshape has merged axes that the operand does not have evenly spaced.
///
/// An offset in the node is a number whose digits are positions in the operand's evenly spaced runs.
/// If no digit carries anywhere in the view, each stride changes each digit by a fixed amount.
pub(crate) fn through(node: &Node, operand: &Value, view: &Value) -> Option<Value> {
    if view.offset == 0 && view.layout.is_same(&node.layout) {
        return Some(operand.clone());
    }
    let axis = |&axis: &usize| (operand.layout.shape[axis], operand.layout.strides[axis]);
    let runs = merge_axes(node.order.iter().rev().map(axis));
    let digits = |mut offset: isize| -> Dims<isize> {
        let digit = |&(len, _): &(usize, isize)| {
            let digit = offset % len as isize;
            offset /= len as isize;
            digit
        };
        runs.iter().map(digit).collect()
    };
    let first = digits(view.offset);
    let (mut least, mut most) = (first.clone(), first.clone());
    let mut layout = Layout::uniform(view.shape());
    for ((len, stride), new_stride) in view.layout.axes().zip(&mut layout.strides) {
        if len == 1 || stride == 0 {
            continue;
        }
        for (run, second) in digits(view.offset + stride).into_iter().enumerate() {
            let change = second - first[run];
            let reach = change.checked_mul(len as isize - 1)?;
            let end = if reach < 0 { &mut least[run] } else { &mut most[run] };
            *end =
                end.checked_add(reach).filter(|&end| (0..runs[run].0 as isize).contains(&end))?;
            *new_stride += change * runs[run].1;
        }
    }
    let offset = first.iter().zip(&runs).map(|(digit, run)| digit * run.1).sum::<isize>();
    Some(Value { offset: operand.offset + offset, layout, ..*operand })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DType;
    use crate::ir::Kind;

    fn value(offset: isize, axes: &[(usize, isize)]) -> Value {
        let layout = axes.iter().copied().collect();
        Value { node: 0, output: 0, dtype: DType::Uint8, offset, layout }
    }

    fn pushed(operand: &Value, view: &Value) -> Option<Value> {
        let (layout, order) = (Layout::c_order(&[4, 6], 1), [0, 1][..].into());
        let (operands, types) = Default::default();
        let node = Node { kind: Kind::Copy, operands, types, layout, order, ends_reduction: false };
        through(&node, operand, view)
    }

    #[test]
    fn slices_flips_and_splits_reach_any_operand() {
        let transposed = value(100, &[(4, 1), (6, 4)]);
        let flipped_rows = value(19, &[(4, -6), (2, 3)]);
        assert_eq!(pushed(&transposed, &flipped_rows), Some(value(107, &[(4, -1), (2, 12)])));
        let split = value(0, &[(4, 6), (2, 3), (3, 1)]);
        assert_eq!(pushed(&transposed, &split), Some(value(100, &[(4, 1), (2, 12), (3, 4)])));
    }

    #[test]
    fn merged_axes_reach_only_an_evenly_spaced_operand() {
        let flat = value(0, &[(24, 1)]);
        assert_eq!(pushed(&value(0, &[(4, 12), (6, 2)]), &flat), Some(value(0, &[(24, 2)])));
        assert_eq!(pushed(&value(0, &[(4, 0), (6, 1)]), &flat), None);
        let diagonal = value(0, &[(4, 7)]);
        assert_eq!(pushed(&value(0, &[(4, 1), (6, 4)]), &diagonal), Some(value(0, &[(4, 5)])));
    }
}

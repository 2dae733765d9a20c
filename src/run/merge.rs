//! Merging neighbouring arithmetic steps, whose time goes to loads and stores.

use rustc_hash::FxHashMap;
use ufunctor_kernels::loops::Target;
use ufunctor_kernels::registry::merged::{self, Arithmetic};

use super::dataflow::{Call, Wire};

/// Folds a step into the only one that uses it, where a loop for both exists. `calls` are in order,
/// each with its node, and `kept` must stay as they are.
pub(super) fn merge_arithmetic(
    calls: Vec<(usize, Call)>,
    kept: impl Iterator<Item = Wire>,
    target: Target,
) -> Vec<(usize, Call)> {
    if calls.len() < 2 {
        return calls;
    }
    let mut uses = FxHashMap::<usize, usize>::default();
    for wire in calls.iter().flat_map(|(_, call)| call.operands.iter().copied()).chain(kept) {
        *uses.entry(wire.node).or_default() += 1;
    }
    let mut done: Vec<Option<(usize, Call)>> = Vec::new();
    // The steps that could still be folded, by node: what each is, and its place in `done`.
    let mut foldable = FxHashMap::<usize, (Arithmetic, usize)>::default();
    for (node, mut call) in calls {
        if let Some(outer) = Arithmetic::of(&call.kernel, target) {
            let dtype = call.kernel.inputs()[0];
            let [left, right] =
                [0, 1].map(|side| foldable.get(&call.operands.get(side)?.node).copied());
            let is_same_type = |&(_, place): &(_, usize)| {
                done[place].as_ref().is_some_and(|(_, inner)| inner.kernel.inputs()[0] == dtype)
            };
            let (left, right) = (left.filter(is_same_type), right.filter(is_same_type));
            let found =
                [[left, right], [left, None], [None, right]].into_iter().find_map(|sides| {
                    let [left, right] = sides.map(|side| side.map(|(inner, _)| inner));
                    Some((merged::find((outer, left, right), dtype)?, sides))
                });
            if let Some((both, sides)) = found {
                let inputs = |(&operand, side): (&Wire, Option<(_, usize)>)| match side
                    .and_then(|(_, place)| done[place].take())
                {
                    Some((_, inner)) => inner.operands,
                    None => [operand][..].into(),
                };
                call.operands = call.operands.iter().zip(sides).flat_map(inputs).collect();
                call.kernel = both.kernel(target, &[]);
            } else if uses[&node] == 1 {
                foldable.insert(node, (outer, done.len()));
            }
        }
        done.push(Some((node, call)));
    }
    done.into_iter().flatten().collect()
}

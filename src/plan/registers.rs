//! Giving the values of a program room in scratch.

use super::Step;

/// Gives each computed slot a register, reusing those whose values are dead, and counts them.
///
/// A step may overwrite an input of its output's size, which keeps more in cache.
pub(super) fn assign_registers(
    steps: &[Step],
    first: usize,
    sizes: &[usize],
    results: &[usize],
) -> (Vec<usize>, usize) {
    let computed = |&slot: &u32| (slot as usize).checked_sub(first);
    let mut last_use = vec![0; sizes.len()];
    for (index, step) in steps.iter().enumerate() {
        step.inputs()
            .iter()
            .chain(step.outputs())
            .filter_map(computed)
            .for_each(|slot| last_use[slot] = index);
    }
    results
        .iter()
        .filter_map(|slot| slot.checked_sub(first))
        .for_each(|slot| last_use[slot] = usize::MAX);

    let (mut registers, mut free, mut count) = (vec![0; sizes.len()], Vec::new(), 0);
    for (index, step) in steps.iter().enumerate() {
        let mut dying: Vec<usize> = step
            .inputs()
            .iter()
            .filter_map(computed)
            .filter(|&slot| last_use[slot] == index)
            .collect();
        dying.sort_unstable();
        dying.dedup();
        for output in step.outputs().iter().filter_map(computed) {
            let overwritten = dying.iter().position(|&input| sizes[input] == sizes[output]);
            let reused = overwritten
                .map(|position| registers[dying.swap_remove(position)])
                .or_else(|| free.pop());
            registers[output] = reused.unwrap_or(count);
            count += usize::from(reused.is_none());
        }
        dying.extend(
            step.outputs().iter().filter_map(computed).filter(|&slot| last_use[slot] == index),
        );
        free.extend(dying.iter().map(|&slot| registers[slot]));
    }
    (registers, count)
}

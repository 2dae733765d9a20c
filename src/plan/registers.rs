//! Giving the values of a program room in scratch.

use super::{Call, Step};

/// Gives each computed slot a register, reusing those whose values are dead, and counts them.
///
/// A step may overwrite an input of its output's size, which keeps more in cache.
pub(super) fn assign_registers(
    (steps, calls): (&[Step], &[Call]),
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
    // A chain goes through all its steps for a few elements at a time, so a wider value would overtake
    // the bools whose register it had been given.
    for call in calls {
        let Call::Chain { steps: run, .. } = call else { continue };
        for slot in steps[run.clone()].iter().flat_map(Step::inputs).filter_map(computed) {
            last_use[slot] = last_use[slot].max(if sizes[slot] == 1 { run.end - 1 } else { 0 });
        }
    }
    let mut dying = vec![Vec::new(); steps.len()];
    for slot in (0..sizes.len()).filter(|slot| !results.contains(&(slot + first))) {
        dying[last_use[slot]].push(slot);
    }

    let (mut registers, mut free, mut count) = (vec![0; sizes.len()], Vec::new(), 0);
    for (step, mut dying) in steps.iter().zip(dying) {
        let is_input = |slot: usize| step.inputs().contains(&((slot + first) as u32));
        for output in step.outputs().iter().filter_map(computed) {
            let overwritten =
                dying.iter().position(|&of| is_input(of) && sizes[of] == sizes[output]);
            let reused = overwritten
                .map(|position| registers[dying.swap_remove(position)])
                .or_else(|| free.pop());
            registers[output] = reused.unwrap_or(count);
            count += usize::from(reused.is_none());
        }
        free.extend(dying.iter().map(|&slot| registers[slot]));
    }
    (registers, count)
}

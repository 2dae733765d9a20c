//! Turning runs of cheap steps into instructions for the accumulator.

use std::ops::Range;

use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::accumulator::{Accumulator, Action, Instruction, Opcode};
use ufunctor_kernels::registry::accumulators;

use super::tuning::LONGEST_CHAIN;
use super::{Call, Chain, Home, Step, Stream};
use crate::ir;

fn has(accumulator: &Accumulator, step: &ir::Step) -> bool {
    let (own, takes) = (accumulator.dtype(), step.kernel.inputs());
    match step.opcode {
        None => false,
        // It only moves bits.
        Some(Opcode::Where) => takes[1].size() == own.size(),
        Some(_) => takes.iter().all(|&dtype| dtype == own),
    }
}

/// The bytes of an element in an accumulator that has this step, if one does.
pub(super) fn size_in_accumulator(step: &ir::Step, cpu: Detected) -> Option<usize> {
    accumulators::all(cpu).iter().find(|of| has(of, step)).map(|of| of.dtype().size())
}

/// The calls that run `steps`, whose slots have these homes, and keep `results`.
pub(super) fn calls(
    steps: &[Step],
    loads: &[Stream],
    homes: &[Home],
    results: &[usize],
    cpu: Detected,
) -> Vec<Call> {
    let is_constant = |slot: usize| matches!(homes[slot], Home::Constant(_));
    let may_be_splat = |&slot: &u32| loads.get(slot as usize).is_some_and(Stream::may_be_splat);
    let mut uses = vec![0; homes.len()];
    steps.iter().flat_map(Step::inputs).for_each(|&slot| uses[slot as usize] += 1);
    results.iter().for_each(|&slot| uses[slot] += 1);
    let (mut calls, mut first) = (Vec::new(), 0);
    while first < steps.len() {
        let rest = &steps[first..steps.len().min(first + LONGEST_CHAIN)];
        let runs = accumulators::all(cpu).iter().map(|&of| (of, run_len(&of, rest, &uses)));
        match runs.max_by_key(|run| run.1) {
            Some((accumulator, len @ 2..)) => {
                let run: Range<usize> = first..first + len;
                let paired = pair_up(encode(&steps[run.clone()], &uses));
                calls.push(Call::Chain(Chain {
                    steps: run,
                    accumulator,
                    may_meet_splats: paired.iter().flat_map(Instruction::slots).any(may_be_splat),
                    instructions: paired.iter().map(|one| one.with_splats(is_constant)).collect(),
                }));
                first += len;
            }
            _ => {
                calls.push(Call::Kernel(first));
                first += 1;
            }
        }
    }
    calls
}

/// How many of the first steps the accumulator can run. A mask is never loaded or stored, so a test
/// and a `where` come only as a pair.
fn run_len(accumulator: &Accumulator, steps: &[Step], uses: &[usize]) -> usize {
    let had = steps.iter().take_while(|step| has(accumulator, &step.of)).count();
    let mut rest = &steps[..had];
    loop {
        rest = match rest {
            [step, after @ ..] if !is_in_pair(opcode(step)) => after,
            [test, choice, after @ ..]
                if opcode(test).is_test()
                    && opcode(choice) == Opcode::Where
                    && choice.inputs()[0] == test.outputs()[0]
                    && uses[test.outputs()[0] as usize] == 1 =>
            {
                after
            }
            _ => return had - rest.len(),
        };
    }
}

pub(super) fn is_in_pair(opcode: Opcode) -> bool {
    opcode.is_test() || opcode == Opcode::Where
}

fn instruction(action: Action, slots: &[u32]) -> Instruction {
    Instruction::new(action, slots).expect("every opcode has code by itself")
}

fn opcode(step: &Step) -> Opcode {
    step.of.opcode.expect("a run has only steps with opcodes")
}

/// Each step's result stays in the accumulator, and is stored only if something else reads it.
fn encode(run: &[Step], uses: &[usize]) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    // The slot whose value the accumulator holds, and how many of that value's uses are still to come.
    let mut held: Option<(u32, usize)> = None;
    let mut rest = run;
    while let [step, after @ ..] = rest {
        let holds = |slot: u32| held.is_some_and(|(own, _)| own == slot);
        let [left, right] = [step.inputs()[0], step.inputs()[step.inputs().len() - 1]];
        let nested = after.first().and_then(|next| {
            let (made, outer) = (step.outputs()[0], opcode(next));
            let inner =
                if opcode(step) == Opcode::Square { Opcode::Multiply } else { opcode(step) };
            let is_nested = match *next.inputs() {
                [a, b] if holds(a) => b == made,
                [a, b] if holds(b) => a == made && outer.mirrored() == Some(outer),
                _ => false,
            };
            (is_nested && uses[made as usize] == 1).then_some(())?;
            Some((next, Instruction::new(Action::Nested(outer, inner), &[left, right])?))
        });
        let (own, taken) = match (opcode(step), nested) {
            (_, Some((_, both))) => (both, 1),
            (Opcode::Where, _) => (instruction(Action::Choose, &step.inputs()[1..]), 1),
            (Opcode::Multiply, _) if left == right => {
                (instruction(Action::One(Opcode::Square), &[]), 2 * usize::from(holds(left)))
            }
            (unary, _) if unary.is_unary() => {
                (instruction(Action::One(unary), &[]), holds(left).into())
            }
            (binary, _) if holds(left) || !holds(right) => {
                (instruction(Action::One(binary), &[right]), holds(left).into())
            }
            (binary, _) => match Instruction::new(
                binary.mirrored().map_or(Action::Reversed(binary), Action::One),
                &[left],
            ) {
                Some(reversed) => (reversed, 1),
                None => (instruction(Action::One(binary), &[right]), 0),
            },
        };
        if let Some((slot, _)) = held.filter(|&(_, remaining)| remaining > taken) {
            instructions.push(instruction(Action::Store, &[slot]));
        }
        if taken == 0 {
            instructions.push(instruction(Action::Load, &[left]));
        }
        instructions.push(own);
        let made = nested.map_or(step, |(next, _)| next).outputs()[0];
        held = Some((made, uses[made as usize]));
        rest = &after[usize::from(nested.is_some())..];
    }
    instructions.extend(held.map(|(slot, _)| instruction(Action::Finish, &[slot])));
    instructions
}

/// Joins neighbouring operations that have code together.
fn pair_up(singles: Vec<Instruction>) -> Vec<Instruction> {
    let mut paired: Vec<Instruction> = Vec::with_capacity(singles.len());
    for second in singles {
        let both = paired.last().and_then(|first| {
            let action = match (first.action(), second.action()) {
                (Action::One(one), Action::One(two)) if !one.is_unary() => Action::Two(one, two),
                (Action::Load, Action::One(opcode)) if !opcode.is_unary() => Action::Start(opcode),
                (Action::Store, Action::One(opcode)) => Action::Keep(opcode),
                (Action::Store, Action::Load) => Action::Switch,
                _ => return None,
            };
            Instruction::new(action, &[first.slots(), second.slots()].concat())
        });
        paired.truncate(paired.len() - usize::from(both.is_some()));
        paired.push(both.unwrap_or(second));
    }
    paired
}

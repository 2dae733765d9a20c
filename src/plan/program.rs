//! Programs: the steps of a phase, and where each value lives while a block of elements is computed.

use std::ops::Range;

use ufunctor_kernels::functor::{MAX_INPUTS, MAX_OUTPUTS};
use ufunctor_kernels::isa::memory::LINE;
use ufunctor_kernels::isa::{Detected, LANES};
use ufunctor_kernels::loops::accumulator::{Accumulator, Instruction};

use super::chains::calls;
use super::registers::assign_registers;
use super::tuning::*;
use super::{Pattern, SPLAT_BYTES, Source, Stream};
use crate::ir;

/// A step, and the slot of each of its inputs and then of each output.
pub struct Step {
    pub of: ir::Step,
    pub slots: [u32; MAX_INPUTS + MAX_OUTPUTS],
}

/// What runs some of the steps.
pub enum Call {
    /// The kernel of the step with this index.
    Kernel(usize),
    /// The accumulator, in place of these steps.
    Chain(Chain),
}

pub struct Chain {
    pub steps: Range<usize>,
    pub accumulator: Accumulator,
    /// They take constants for splats, and nothing else.
    pub instructions: Vec<Instruction>,
    /// Whether it reads a load that is a splat in some blocks.
    pub may_meet_splats: bool,
}

/// Where a slot's cursor points unless a block says otherwise.
#[derive(Clone, Copy)]
pub enum Home {
    /// This offset in the program's scratch.
    Scratch(usize),
    /// This offset among the plan's constants.
    Constant(usize),
}

/// Steps over slots. The first slots are those of the loads, and the next those of the constants.
pub struct Program {
    pub loads: Vec<Stream>,
    pub steps: Vec<Step>,
    pub calls: Vec<Call>,
    pub homes: Vec<Home>,
    /// The slot of each value that is stored. No later step overwrites it.
    pub results: Vec<usize>,
    /// The most elements in a block, a multiple of [`LANES`].
    pub block: usize,
    pub scratch_bytes: usize,
    /// A lower bound on the cost of the steps per element.
    pub effort: usize,
}

impl Program {
    /// A program for `uncached` positions that no earlier phase has brought into the cache. Each result is a different output of a step.
    pub fn new(
        (loads, constants, steps): (Vec<Stream>, Vec<usize>, Vec<Step>),
        results: Vec<usize>,
        uncached: usize,
        cpu: Detected,
    ) -> Self {
        let output_sizes = |step: &Step| {
            let sizes =
                [0, 1, 2, 3].map(|at| (at < step.outputs().len()).then(|| step.of.output_size(at)));
            sizes.into_iter().flatten()
        };
        let sizes: Vec<usize> = steps.iter().flat_map(output_sizes).collect();
        let first_computed = loads.len() + constants.len();
        let (registers, register_count) =
            assign_registers(&steps, first_computed, &sizes, &results);

        let widest = loads.iter().map(Stream::size).chain(sizes).max().unwrap_or(1);
        let blocks = (loads.len() + register_count).max(1);
        let in_cache = (WORKING_BYTES / blocks).clamp(BLOCK_BYTES.start, BLOCK_BYTES.end);
        let waits_on_memory =
            uncached >= LEN_BEYOND_CACHE && !loads.iter().all(Stream::has_repeats);
        let block_bytes =
            (in_cache >> usize::from(waits_on_memory)).min(MOST_PROGRAM_BYTES / blocks);
        let block = 1 << (block_bytes / widest).max(LANES).ilog2();

        let mut scratch_bytes = register_count * block * widest;
        let for_load = |load: &Stream| {
            let period = if let Pattern::Periodic(period) = load.pattern { period } else { 0 };
            let offset = scratch_bytes.next_multiple_of(LINE);
            scratch_bytes = (offset + (block + period) * load.size()).next_multiple_of(LINE);
            Home::Scratch(offset)
        };
        let mut homes: Vec<Home> = loads.iter().map(for_load).collect();
        homes.extend(constants.iter().map(|index| Home::Constant(index * SPLAT_BYTES)));
        homes.extend(registers.iter().map(|register| Home::Scratch(register * block * widest)));
        let scratch_bytes = scratch_bytes.next_multiple_of(LINE);

        let calls = calls(&steps, &loads, &homes, &results, cpu);
        let cost = |call: &Call| match call {
            &Call::Kernel(step) => least_cost(steps[step].of.cost),
            Call::Chain(chain) => chain.steps.len().div_ceil(2),
        };
        let gathers = loads
            .iter()
            .filter(|load| load.pattern == Pattern::Rows || !load.is_in_memory())
            .count();
        let effort =
            ((calls.iter().map(cost).sum::<usize>() + gathers) * widest).div_ceil(4).max(1);
        Self { loads, steps, calls, homes, results, block, scratch_bytes, effort }
    }

    pub fn reads(&self, source: Source) -> bool {
        self.loads.iter().any(|load| load.source == source)
    }

    /// Whether the step that makes `slot` comes after every other step that reads from `source`.
    pub fn is_made_after_reading(&self, slot: usize, source: Source) -> bool {
        let reads =
            |&input: &u32| self.loads.get(input as usize).is_some_and(|load| load.source == source);
        let mut later =
            self.steps.iter().rev().take_while(|step| !step.outputs().contains(&(slot as u32)));
        !later.any(|step| step.inputs().iter().any(reads))
    }
}

impl Step {
    #[inline]
    pub fn inputs(&self) -> &[u32] {
        &self.slots[..self.of.kernel.inputs().len()]
    }

    #[inline]
    pub fn outputs(&self) -> &[u32] {
        &self.slots[self.of.kernel.inputs().len()..][..self.of.kernel.outputs().len()]
    }
}

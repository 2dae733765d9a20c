//! Block programs: the steps of a pass, and where each value lives while a block is computed.

use std::ops::Range;

use rustc_hash::FxHashMap;
use ufunctor_kernels::functor::{MAX_INPUTS, MAX_OUTPUTS};
use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory::LINE;
use ufunctor_kernels::loops::{Kernel, Target, copy};

use super::dataflow::{Node, Source, Wire, reachable};
use super::merge::merge_arithmetic;
use super::scratch::{Line, lines};
use super::stream::{Pattern, Stream, Walk};

/// The bytes that the blocks of all operands should take together, to stay in the first-level cache,
/// and the range of one block's.
const WORKING_BYTES: usize = 24 << 10;
const BLOCK_BYTES: Range<usize> = 2048..4096;
/// From this length on blocks are halved, which keeps more streams from memory in flight.
pub(super) const LEN_BEYOND_CACHE: usize = 1 << 21;
/// The scratch that a program may take, which makes the blocks of a huge one shorter.
const SCRATCH_BYTES: usize = 256 << 10;

pub(super) struct Step {
    pub kernel: Kernel,
    /// The slot of each input, then of each output.
    pub slots: [u32; MAX_INPUTS + MAX_OUTPUTS],
    pub on_parts: bool,
}

/// Where a slot's cursor points unless a block says otherwise.
#[derive(Clone, Copy)]
pub(super) enum Home {
    /// This offset in the scratch.
    Scratch(usize),
    /// This offset among the constants.
    Constant(usize),
}

/// Steps over slots. The first slots are those of the loads.
pub(super) struct Program {
    pub loads: Vec<Stream>,
    pub steps: Vec<Step>,
    pub homes: Vec<Home>,
    /// A splatted block for each constant.
    pub constants: Vec<Line>,
    /// The slot of each root. No later step overwrites it.
    pub results: Vec<usize>,
    /// The most elements in a block, a multiple of [`LANES`].
    pub block: usize,
    pub scratch_bytes: usize,
    /// The cost of the steps per element.
    pub effort: usize,
}

impl Program {
    /// Each root must be a different result of a step, or else the only root and a leaf.
    pub fn new(nodes: &[Node], roots: &[Wire], walk: Walk, target: Target) -> Self {
        let needed = || roots.iter().copied();
        let order = reachable(nodes, needed());
        let (mut loads, mut constants, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        for &node in &order {
            match &nodes[node] {
                Node::Leaf(place) => loads.push((node, Stream::new(place, walk))),
                Node::Constant(constant) => constants.push((node, constant)),
                Node::Step { call, .. } => calls.push((node, call.clone())),
            }
        }
        let calls = merge_arithmetic(calls, needed(), target);
        let firsts =
            loads.iter().map(|load| load.0).chain(constants.iter().map(|constant| constant.0));
        let mut slots: FxHashMap<Wire, usize> =
            firsts.map(|node| Wire { node, output: 0 }).zip(0..).collect();
        let first_computed = slots.len();
        let mut sizes = Vec::new();
        let mut steps = Vec::new();
        for &(node, ref call) in &calls {
            let mut step =
                Step { kernel: call.kernel.clone(), slots: [0; _], on_parts: call.on_parts };
            for (slot, operand) in step.slots.iter_mut().zip(&call.operands) {
                *slot = slots[operand] as u32;
            }
            for output in 0..call.kernel.outputs().len() {
                step.slots[call.operands.len() + output] = slots.len() as u32;
                slots.insert(Wire { node, output }, slots.len());
                sizes.push(call.output_size(output));
            }
            steps.push(step);
        }
        let results: Vec<usize> = roots.iter().map(|root| slots[root]).collect();
        let (registers, register_count) =
            assign_registers(&steps, first_computed, &sizes, &results);

        let loads: Vec<Stream> = loads.into_iter().map(|load| load.1).collect();
        let widest = loads.iter().map(Stream::size).chain(sizes).max().unwrap_or(1);
        let periods = loads.iter().map(|load| {
            if let Pattern::Periodic(period) = load.pattern { period * load.size() } else { 0 }
        });
        let blocks = (loads.len() + register_count).max(1);
        let in_cache = (WORKING_BYTES / blocks).clamp(BLOCK_BYTES.start, BLOCK_BYTES.end);
        let block_bytes =
            (in_cache >> usize::from(walk.len() >= LEN_BEYOND_CACHE)).min(SCRATCH_BYTES / blocks);
        let block = 1 << (block_bytes / widest).max(LANES).ilog2();
        let mut scratch_bytes = 0;
        let mut reserve = |bytes: usize| {
            let offset = scratch_bytes;
            scratch_bytes += bytes.next_multiple_of(LINE);
            offset
        };
        let first_register = reserve(register_count * block * widest);
        let mut homes: Vec<Home> = loads
            .iter()
            .zip(periods)
            .map(|(load, period)| Home::Scratch(reserve(block * load.size() + period)))
            .collect();

        let mut splats = lines(constants.len() * LANES * size_of::<u128>());
        for (index, (_, constant)) in constants.iter().enumerate() {
            let (offset, element) = (index * LANES * size_of::<u128>(), constant.bytes());
            // SAFETY: each constant has room for a block of the largest elements.
            unsafe {
                copy::splat(
                    target.cpu,
                    element.as_ptr(),
                    splats.as_mut_ptr().cast::<u8>().add(offset),
                    element.len(),
                )
            };
            homes.push(Home::Constant(offset));
        }
        homes.extend(
            registers
                .iter()
                .map(|register| Home::Scratch(first_register + register * block * widest)),
        );

        let gathers = loads.iter().filter(|load| load.pattern == Pattern::Rows).count();
        let effort = calls.iter().map(|(_, call)| call.cost as usize).sum::<usize>() + gathers;
        let effort = (effort * widest).div_ceil(4).max(1);
        Self { loads, steps, homes, constants: splats, results, block, scratch_bytes, effort }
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
    pub fn inputs(&self) -> &[u32] {
        &self.slots[..self.kernel.inputs().len()]
    }

    pub fn outputs(&self) -> &[u32] {
        &self.slots[self.kernel.inputs().len()..][..self.kernel.outputs().len()]
    }
}

/// Gives each computed slot a register, reusing those whose values are dead, and counts them.
///
/// A step may overwrite an input of its output's size, which keeps more in cache.
fn assign_registers(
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

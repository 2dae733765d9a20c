//! From tasks and their passes to a plan: giving each value a buffer, and each phase a program.

mod buffers;
mod count;
mod stencil;
mod streams;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use ufunctor_kernels::isa::memory::can_bypass_cache;

use self::buffers::{Reach, reaches};
use self::streams::{Built, Operands};
use super::fuse::{Goal, Group, Grouping, Task};
use super::tiles::pair_for_tiling;
use super::tuning::LEN_BEYOND_CACHE;
use super::*;
use crate::ir::{Cost, Kind, NodeId};

/// One output of a node.
type Name = (NodeId, usize);

fn name(value: &Value) -> Name {
    (value.node, value.output)
}

struct Assembler<'a> {
    graph: &'a Graph,
    tasks: Vec<Task>,
    reaches: FxHashMap<Name, Reach>,
    /// The temporaries, which come after the graph's arrays among the buffers.
    temporaries: Vec<Buffer>,
    buffers: FxHashMap<Name, usize>,
}

pub(super) fn assemble(
    graph: Graph,
    goals: &Goals,
    tasks: Vec<Task>,
    grouping: &Grouping,
) -> Result<Plan> {
    let results = if let Goals::Results(results) = goals { &results[..] } else { &[] };
    let reaches = reaches(&graph, &tasks, grouping, results);
    let (temporaries, buffers) = Default::default();
    let mut assembler = Assembler { graph: &graph, tasks, reaches, temporaries, buffers };
    let pass = |(index, group)| assembler.pass(index, group);
    let mut passes: Vec<Pass> =
        grouping.groups.iter().enumerate().map(pass).collect::<Result<_>>()?;
    let result = |value: &Value| {
        let (buffer, dtype) = (assembler.buffer(value)?.0, value.dtype);
        let in_bytes = |(len, stride)| (len, stride * dtype.size() as isize);
        Ok(ResultBuffer { buffer, dtype, layout: value.layout.axes().map(in_bytes).collect() })
    };
    let results: Vec<ResultBuffer> = results.iter().map(result).collect::<Result<_>>()?;

    let Assembler { temporaries, .. } = assembler;
    let Graph {
        settings, inputs, outputs, arrays, constants, parameters, depends_on_values, ..
    } = graph;
    let mut is_needed: Vec<bool> =
        (0..arrays.len() + temporaries.len()).map(|of| of < arrays.len()).collect();
    results.iter().for_each(|result| is_needed[result.buffer] = true);
    for Pass { operands, frees, .. } in passes.iter_mut().rev() {
        for operand in operands {
            if let Operand::Buffer(buffer) = *operand
                && !std::mem::replace(&mut is_needed[buffer], true)
            {
                frees.push(buffer);
            }
        }
    }
    let buffers = arrays.into_iter().map(Buffer::Given).chain(temporaries).collect();
    let constants = Constants::new(&constants, parameters);
    Ok(Plan { settings, inputs, outputs, buffers, constants, passes, results, depends_on_values })
}

impl Assembler<'_> {
    /// A view's elements in a walk, with strides in bytes, and their offset.
    fn walked(&self, view: &Value, order: &[usize]) -> (isize, Strided) {
        let size = view.dtype.size();
        let unit = if self.graph.nodes[view.node].is_leaf() { 1 } else { size as isize };
        let mut elements = Strided::new(&view.layout, order.iter().copied(), size);
        elements.axes.iter_mut().for_each(|axis| axis.1 *= unit);
        (view.offset * unit, elements)
    }

    fn pass(&mut self, index: usize, group: &Group) -> Result<Pass> {
        if let Goal::Stencil(id, places) = &self.tasks[group.phases[0].1[0]].goal {
            return self.stencil_pass(*id, places.clone(), group.phases[0].1[0]);
        } else if let Goal::Count(id) = self.tasks[group.phases[0].1[0]].goal {
            return self.count_pass(id, group.phases[0].1[0]);
        } else if group.reduction.is_none() && !self.graph.is_for_files {
            self.order_for_tiles(&group.phases[0].1);
        }
        let allocates = self.allocate(index, group)?;
        let mut operands = Operands::default();
        let built: Vec<_> =
            group.phases.iter().map(|phase| self.phase(phase, group, &mut operands)).collect();
        let loads = built.iter().flat_map(|(program, sinks)| {
            let loads = program.iter().flat_map(|(program, _)| &program.loads);
            loads.chain(sinks.iter().flat_map(|sink| &sink.elements))
        });
        let read: FxHashSet<Source> = loads.map(|load| load.source).collect();
        let Settings { target, has_few_threads, .. } = self.graph.settings;
        // The relaxed functions are fast enough to wait on memory.
        let has_few_threads = has_few_threads && target.precision != crate::Precision::Relaxed;
        let may_bypass = |source| {
            is_buffer(source, &operands.all)
                && can_bypass_cache(target.cpu)
                && !self.graph.is_for_files
                && !read.contains(&source)
        };
        let phase = |((program, sinks), (extent, members)): (Built, &(Extent, Vec<usize>))| {
            let map = |(program, stores): (Program, _)| {
                let slow = program.steps.iter().filter(|step| step.of.cost == Cost::Slow).count();
                let moving = program.loads.iter().filter(|load| !load.has_repeats()).count();
                let has_time = has_few_threads && slow >= moving.max(1);
                let len = self.tasks[members[0]].len();
                Map::new(program, stores, len, |source| !has_time && may_bypass(source))
            };
            Phase { extent: *extent, map: program.map(map), sinks, scratch: 0 }
        };
        let mut phases: Vec<Phase> = built.into_iter().zip(&group.phases).map(phase).collect();
        let work = match group.reduction {
            None => Work::Map(phases.remove(0).map.expect("a pass is for what leaves it")),
            Some(shape) => {
                let cut = Cut::new(shape, &mut phases, &mut operands.all);
                let effort = |phase: &Phase| {
                    let steps = phase.map.as_ref().map_or(0, Map::effort);
                    let sinks = phase.sinks.iter().map(Sink::effort);
                    steps.saturating_add(shape.len().saturating_mul(sinks.sum()))
                };
                let effort = phases.iter().map(effort).fold(0, usize::saturating_add);
                let prefetched = worth_prefetching(&phases, &operands.all).cloned();
                Work::Fold(Fold { shape, phases, cut, effort, prefetched })
            }
        };
        Ok(Pass { operands: operands.all, work, allocates, frees: SmallVec::new() })
    }

    /// Tasks that all walk alike can take any order of the axes, so they take one that suits tiles.
    fn order_for_tiles(&mut self, members: &[usize]) {
        let (first, all) = (&self.tasks[members[0]], members.iter().map(|&task| &self.tasks[task]));
        if first.shape.len() < 3
            || all.clone().any(|of| of.shape != first.shape || of.order != first.order)
        {
            return;
        }
        let in_bytes = |read: &Value| {
            let unit =
                if self.graph.nodes[read.node].is_leaf() { 1 } else { read.dtype.size() as isize };
            read.layout.strides.iter().map(|stride| stride.saturating_mul(unit)).collect()
        };
        let reads = all.flat_map(|task| task.body.reads());
        let in_memory = reads.filter(|read| {
            let node = &self.graph.nodes[read.node];
            node.kind != Kind::Counter && node.source().is_none()
        });
        let order = pair_for_tiling(&first.order, &first.shape, in_memory.map(in_bytes));
        members.iter().for_each(|&task| self.tasks[task].order = order.clone());
    }
}

fn is_buffer(source: Source, operands: &[Operand]) -> bool {
    matches!(source, Source::Operand(of) if matches!(operands[of], Operand::Buffer(_)))
}

/// Only a slab's first phase reads memory, which would stand idle during the others.
fn worth_prefetching<'a>(phases: &'a [Phase], operands: &[Operand]) -> Option<&'a Stream> {
    let loads = phases[0].map.iter().flat_map(|map| &map.program.loads);
    let mut read = loads.chain(phases[0].sinks.iter().flat_map(|sink| &sink.elements));
    let is_from_memory = |stream: &&Stream| {
        is_buffer(stream.source, operands)
            && stream.pattern == Pattern::Contiguous
            && stream.elements.len() >= LEN_BEYOND_CACHE
    };
    read.find(is_from_memory).filter(|_| Fold::has_slabs(phases))
}

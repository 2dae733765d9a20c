//! From tasks and their passes to a plan: giving each value a buffer, and each phase a program.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use ufunctor_kernels::isa::memory::can_bypass_cache;

use super::fuse::{Goal, Group, Grouping, Task};
use super::phase::PhaseBuilder;
use super::tiles::pair_for_tiling;
use super::tuning::{BYTES_WORTH_BYPASSING, BYTES_WORTH_FREEING, LEN_BEYOND_CACHE};
use super::*;
use crate::array::layout::checked_len;
use crate::ir::{Cost, Kind, NodeId, Yield};

/// One output of a node.
type Name = (NodeId, usize);

fn name(value: &Value) -> Name {
    (value.node, value.output)
}

/// How far a computed value has to go.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Phase,
    Pass,
    /// As far as the pass with this index, so into memory.
    Until(usize),
    Result,
}

struct Assembler<'a> {
    graph: &'a Graph,
    tasks: Vec<Task>,
    reaches: FxHashMap<Name, Reach>,
    /// The temporaries, which come after the graph's arrays among the buffers.
    temporaries: Vec<Buffer>,
    buffers: FxHashMap<Name, usize>,
}

/// The operands of the pass that is being assembled.
#[derive(Default)]
struct Operands {
    all: SmallVec<[Operand; 4]>,
    of_buffer: FxHashMap<usize, usize>,
    in_scratch: FxHashMap<Name, usize>,
    /// The tasks that would only copy a total, which its sink stores in their place.
    spared: SmallVec<[usize; 4]>,
}

pub(super) fn assemble(
    graph: Graph,
    goals: &Goals,
    tasks: Vec<Task>,
    grouping: &Grouping,
) -> Result<Plan> {
    let results = if let Goals::Results(results) = goals { &results[..] } else { &[] };
    let reaches = reaches(&tasks, grouping, results);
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
    let Graph { settings, inputs, outputs, arrays, constants, parameters, .. } = graph;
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
    Ok(Plan { settings, inputs, outputs, buffers, constants, passes, results })
}

fn reaches(tasks: &[Task], grouping: &Grouping, results: &[Value]) -> FxHashMap<Name, Reach> {
    let mut reaches: FxHashMap<_, _> = results.iter().map(|of| (name(of), Reach::Result)).collect();
    for (pass, group) in grouping.groups.iter().enumerate() {
        for (phase, (_, members)) in group.phases.iter().enumerate() {
            for read in members.iter().flat_map(|&task| tasks[task].body.reads()) {
                let reach = match grouping.makers.get(&read.node) {
                    None => continue,
                    Some(maker) if maker.pass < pass => Reach::Until(pass),
                    Some(maker) if maker.phase < phase => Reach::Pass,
                    Some(_) => Reach::Phase,
                };
                reaches.entry(name(read)).and_modify(|far| *far = reach.max(*far)).or_insert(reach);
            }
        }
    }
    reaches
}

impl Assembler<'_> {
    fn reach(&self, value: &Value) -> Reach {
        let is_array = self.graph.nodes[value.node].is_leaf();
        if is_array {
            Reach::Result
        } else {
            self.reaches.get(&name(value)).copied().unwrap_or(Reach::Phase)
        }
    }

    /// The buffer of a value that reaches memory, and whether it is new.
    fn buffer(&mut self, value: &Value) -> Result<(usize, bool)> {
        let node = &self.graph.nodes[value.node];
        if let Some(buffer) = self.known_buffer(value) {
            return Ok((buffer, false));
        }
        let (dtype, buffer) =
            (node.types[value.output], self.graph.arrays.len() + self.temporaries.len());
        self.temporaries
            .push(Buffer::Temporary(dtype, checked_len(&node.layout.shape, dtype.size())?));
        self.buffers.insert(name(value), buffer);
        Ok((buffer, true))
    }

    fn known_buffer(&self, value: &Value) -> Option<usize> {
        match self.graph.nodes[value.node].kind {
            Kind::Array(index) => Some(index),
            _ => self.buffers.get(&name(value)).copied(),
        }
    }

    /// A view's elements in a walk, with strides in bytes, and their offset.
    fn walked(&self, view: &Value, order: &[usize]) -> (isize, Strided) {
        let size = view.dtype.size();
        let unit = if self.graph.nodes[view.node].is_leaf() { 1 } else { size as isize };
        let mut elements = Strided::new(&view.layout, order.iter().copied(), size);
        elements.axes.iter_mut().for_each(|axis| axis.1 *= unit);
        (view.offset * unit, elements)
    }

    /// A large temporary that `place` can overwrite, because its phase is the last to read it, and only
    /// at the positions that it writes. That saves memory, and a trip through it.
    fn dying(
        &self,
        place: &Value,
        task: &Task,
        (pass, group): (usize, &Group),
        phase: &[usize],
    ) -> Option<Value> {
        let (node, written) = (&self.graph.nodes[place.node], self.walked(place, &task.order));
        let is_overwritten = |old: &&Value| {
            let own = &self.graph.nodes[old.node];
            let is_harmless = |reader: usize| {
                let other = &self.tasks[reader];
                let mut reads = other.body.reads().filter(|read| name(read) == name(old));
                let is_beside = phase.contains(&reader) && matches!(other.goal, Goal::Store(_));
                reads.all(|read| is_beside && self.walked(read, &other.order) == written)
            };
            self.reach(old) == Reach::Until(pass)
                && (own.types[old.output], own.layout.len()) == (place.dtype, node.layout.len())
                && group.tasks().all(is_harmless)
        };
        // A sink could be handed the old elements where they lie, after they had been overwritten.
        let has_sinks = phase.iter().any(|&task| matches!(self.tasks[task].goal, Goal::Reduce(..)));
        let is_worth_it =
            node.is_elementwise() && node.bytes() >= BYTES_WORTH_FREEING && !has_sinks;
        is_worth_it.then(|| task.body.reads().find(is_overwritten).cloned())?
    }

    /// Gives a buffer to each value of a pass that reaches memory, and gives the new ones.
    fn allocate(&mut self, pass: usize, group: &Group) -> Result<SmallVec<[usize; 2]>> {
        let (mut allocates, mut reused) = (SmallVec::new(), FxHashSet::default());
        for (_, phase) in &group.phases {
            for &index in phase {
                let Goal::Store(places) = &self.tasks[index].goal else { continue };
                for place in places
                    .clone()
                    .iter()
                    .filter(|place| self.reach(place) > Reach::Pass)
                    .collect::<Vec<_>>()
                {
                    let dying = self.dying(place, &self.tasks[index], (pass, group), phase);
                    if let Some(old) = dying.filter(|old| reused.insert(name(old))) {
                        self.buffers.insert(name(place), self.buffers[&name(&old)]);
                    }
                    let (buffer, is_new) = self.buffer(place)?;
                    allocates.extend(is_new.then_some(buffer));
                }
            }
        }
        Ok(allocates)
    }

    fn pass(&mut self, index: usize, group: &Group) -> Result<Pass> {
        if group.reduction.is_none() {
            self.order_for_tiles(&group.phases[0].1);
        }
        let allocates = self.allocate(index, group)?;
        let mut operands = Operands::default();
        let built: Vec<_> =
            group.phases.iter().map(|phase| self.phase(phase, group, &mut operands)).collect();
        let loads = built.iter().flat_map(|(program, sinks)| {
            let loads = program.iter().flat_map(|(program, _)| &program.loads);
            loads.chain(sinks.iter().map(|sink| &sink.elements))
        });
        let read: FxHashSet<Source> = loads.map(|load| load.source).collect();
        let cpu = self.graph.settings.target.cpu;
        let may_bypass = |source| {
            let is_buffer = matches!(source, Source::Operand(of) if matches!(operands.all[of], Operand::Buffer(_)));
            is_buffer && can_bypass_cache(cpu) && !read.contains(&source)
        };
        let phase = |((program, sinks), (extent, members)): (Built, &(Extent, Vec<usize>))| {
            let map = |(program, stores): (Program, _)| {
                let slow = program.steps.iter().filter(|step| step.of.cost == Cost::Slow).count();
                let moving = program.loads.iter().filter(|load| !load.has_repeats()).count();
                let has_time = self.graph.settings.has_few_threads && slow >= moving.max(1);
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
                    let sinks = phase.sinks.iter().map(|sink| sink.elements.size().div_ceil(4));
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
        let in_memory = reads.filter(|read| self.graph.nodes[read.node].kind != Kind::Counter);
        let order = pair_for_tiling(&first.order, &first.shape, in_memory.map(in_bytes));
        members.iter().for_each(|&task| self.tasks[task].order = order.clone());
    }

    fn phase(
        &self,
        (extent, members): &(Extent, Vec<usize>),
        group: &Group,
        operands: &mut Operands,
    ) -> Built {
        let (mut builder, mut reducers) = (PhaseBuilder::new(self.graph), Vec::new());
        for &index in members {
            if operands.spared.contains(&index) {
                continue;
            }
            let task = &self.tasks[index];
            let roots = builder.add(&task.body, |read| self.stream(read, task, operands));
            let Goal::Store(places) = &task.goal else {
                reducers.push((task.node(), roots[0]));
                continue;
            };
            for (place, &root) in places.iter().zip(&roots) {
                if self.graph.nodes[place.node].is_elementwise() {
                    builder.offer(place, root);
                }
                if self.reach(place) == Reach::Pass
                    && !operands.in_scratch.contains_key(&name(place))
                {
                    let held =
                        if *extent == Extent::Results { Extent::Results } else { Extent::Elements };
                    let operand = operands.scratch(held, place.dtype.size());
                    operands.in_scratch.insert(name(place), operand);
                }
                if self.reach(place) > Reach::Phase {
                    builder.store(root, self.stream(place, task, operands));
                }
            }
        }
        let sink = |(id, root): (NodeId, _)| {
            let node = &self.graph.nodes[id];
            let Kind::Reduce(reduction) = &node.kind else { unreachable!("its task reduces") };
            let (reducer, is_scan) = (reduction.reducer, reduction.yields == Yield::Running);
            let (len, size) = (node.operands[0].len(), reducer.input().size());
            let piece = || Stream::consecutive(operands.scratch(Extent::Pieces, size), len, size);
            let elements = builder.in_memory(root, piece);
            let total =
                |output| self.total(&self.graph.whole(id, output), is_scan, group, operands);
            let totals = (0..node.types.len()).map(total).collect();
            Sink { reducer, is_scan, elements, totals, states: 0 }
        };
        let sinks = reducers.into_iter().map(sink).collect();
        let is_first = members[0] == group.phases[0].1[0];
        (builder.finish(if is_first { self.tasks[members[0]].len() } else { 0 }), sinks)
    }

    /// Where a sink puts one of its outputs: in scratch, or where the only task on it would copy it.
    fn total(
        &self,
        total: &Value,
        is_scan: bool,
        group: &Group,
        operands: &mut Operands,
    ) -> Stream {
        let (len, size) = (total.len(), total.dtype.size());
        let reads = |&task: &usize| self.tasks[task].body.reads().any(|of| name(of) == name(total));
        // Only a copy can go around the caches, but a scan along rows waits on its own arithmetic.
        let has_columns = group.reduction.is_some_and(|shape| shape.width > 1);
        let needs_copy = has_columns && len.saturating_mul(2 * size) >= BYTES_WORTH_BYPASSING;
        if let [index] = group.tasks().filter(reads).collect::<SmallVec<[_; 2]>>()[..]
            && let task @ Task { goal: Goal::Store(places), .. } = &self.tasks[index]
            && task.body.items.len() == 1
            && self.walked(&places[0], &task.order).1 == Stream::consecutive(0, len, size).elements
            && !needs_copy
        {
            operands.spared.push(index);
            if self.reach(&places[0]) <= Reach::Pass {
                let held = if is_scan { Extent::Elements } else { Extent::Results };
                let operand = operands.scratch(held, size);
                operands.in_scratch.insert(name(&places[0]), operand);
            }
            return self.stream(&places[0], task, operands);
        }
        let operand =
            operands.scratch(if is_scan { Extent::Pieces } else { Extent::Results }, size);
        operands.in_scratch.insert(name(total), operand);
        Stream::consecutive(operand, len, size)
    }

    fn stream(&self, view: &Value, task: &Task, operands: &mut Operands) -> Stream {
        let (offset, elements) = self.walked(view, &task.order);
        let source = match (operands.in_scratch.get(&name(view)), self.known_buffer(view)) {
            (Some(&operand), _) => match operands.all[operand] {
                Operand::Scratch { extent: Extent::Results, .. } => Source::Operand(operand),
                _ if matches!(self.graph.nodes[view.node].kind, Kind::Join(_)) => {
                    Source::Operand(operand)
                }
                _ => return Stream::consecutive(operand, task.len(), elements.size),
            },
            (None, Some(buffer)) => Source::Operand(operands.buffer(buffer)),
            (None, None) => {
                assert!(self.graph.nodes[view.node].kind == Kind::Counter);
                Source::Counter
            }
        };
        Stream::new(source, offset, elements)
    }
}

/// Only a slab's first phase reads memory, which would stand idle during the others.
fn worth_prefetching<'a>(phases: &'a [Phase], operands: &[Operand]) -> Option<&'a Stream> {
    let loads = phases[0].map.iter().flat_map(|map| &map.program.loads);
    let mut read = loads.chain(phases[0].sinks.iter().map(|sink| &sink.elements));
    let is_from_memory = |stream: &&Stream| {
        matches!(stream.source, Source::Operand(of) if matches!(operands[of], Operand::Buffer(_)))
            && stream.pattern == Pattern::Contiguous
            && stream.elements.len() >= LEN_BEYOND_CACHE
    };
    read.find(is_from_memory).filter(|_| Fold::has_slabs(phases))
}

/// A phase's program with the streams of its results, and its sinks.
type Built = (Option<(Program, Vec<Stream>)>, Vec<Sink>);

impl Operands {
    fn buffer(&mut self, buffer: usize) -> usize {
        *self.of_buffer.entry(buffer).or_insert_with(|| {
            self.all.push(Operand::Buffer(buffer));
            self.all.len() - 1
        })
    }

    fn scratch(&mut self, extent: Extent, size: usize) -> usize {
        self.all.push(Operand::Scratch { extent, size, offset: 0, bytes: 0 });
        self.all.len() - 1
    }
}

//! Where each phase finds what it reads, and puts what it stores or reduces.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::buffers::Reach;
use super::{Assembler, Name, name};
use crate::ir::{Kind, NodeId, Value, Yield};
use crate::plan::fuse::{Goal, Group, Task};
use crate::plan::phase::PhaseBuilder;
use crate::plan::tuning::BYTES_WORTH_BYPASSING;
use crate::plan::{Extent, Operand, Program, Sink, Source, Stream};

/// The operands of the pass that is being assembled.
#[derive(Default)]
pub(super) struct Operands {
    pub all: SmallVec<[Operand; 4]>,
    of_buffer: FxHashMap<usize, usize>,
    in_scratch: FxHashMap<Name, usize>,
    /// The tasks that would only copy a total, which its sink stores in their place.
    spared: SmallVec<[usize; 4]>,
}

impl Assembler<'_> {
    pub(super) fn phase(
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
                reducers.push((task.node(), roots));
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
        let sink = |(id, roots): (NodeId, SmallVec<_>)| {
            let node = &self.graph.nodes[id];
            let Kind::Reduce(reduction) = &node.kind else { unreachable!("its task reduces") };
            let (reducer, is_scan) =
                (reduction.reducer.clone(), reduction.yields == Yield::Running);
            let in_memory = |(root, operand): (_, &Value)| {
                let (len, size) = (operand.len(), operand.dtype.size());
                builder.in_memory(root, || {
                    Stream::consecutive(operands.scratch(Extent::Pieces, size), len, size)
                })
            };
            let elements = roots.into_iter().zip(&node.operands).map(in_memory).collect();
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

    pub(super) fn stream(&self, view: &Value, task: &Task, operands: &mut Operands) -> Stream {
        let (offset, elements) = self.walked(view, &task.order);
        if let Some(of) = self.graph.nodes[view.node].source() {
            let buffer = self.known_buffer(of).expect("an earlier pass has stored it");
            let (source, first) =
                (Source::Operand(operands.buffer(buffer)), of.offset * self.graph.unit(of));
            return match self.graph.extended(view) {
                Some(extended) => Stream::extended(source, first, elements, extended),
                None => Stream::table(source, first + offset, elements),
            };
        }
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

/// A phase's program with the streams of its results, and its sinks.
pub(super) type Built = (Option<(Program, Vec<Stream>)>, Vec<Sink>);

impl Operands {
    pub fn buffer(&mut self, buffer: usize) -> usize {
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

//! Which values reach memory, and the buffer that each of those gets.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Assembler, Name, name};
use crate::Result;
use crate::array::layout::checked_len;
use crate::ir::{Graph, Kind, Value};
use crate::plan::Buffer;
use crate::plan::fuse::{Goal, Group, Grouping, Task};
use crate::plan::tuning::BYTES_WORTH_FREEING;

/// How far a computed value has to go.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Phase,
    Pass,
    /// As far as the pass with this index, so into memory.
    Until(usize),
    Result,
}

pub(super) fn reaches(
    graph: &Graph,
    tasks: &[Task],
    grouping: &Grouping,
    results: &[Value],
) -> FxHashMap<Name, Reach> {
    let mut reaches: FxHashMap<_, _> = results.iter().map(|of| (name(of), Reach::Result)).collect();
    for (pass, group) in grouping.groups.iter().enumerate() {
        for (phase, (_, members)) in group.phases.iter().enumerate() {
            for read in members.iter().flat_map(|&task| tasks[task].body.needs(graph)) {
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
    pub(super) fn reach(&self, value: &Value) -> Reach {
        let is_array = self.graph.nodes[value.node].is_leaf();
        if is_array {
            Reach::Result
        } else {
            self.reaches.get(&name(value)).copied().unwrap_or(Reach::Phase)
        }
    }

    /// The buffer of a value that reaches memory, and whether it is new.
    pub(super) fn buffer(&mut self, value: &Value) -> Result<(usize, bool)> {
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

    pub(super) fn known_buffer(&self, value: &Value) -> Option<usize> {
        match self.graph.nodes[value.node].kind {
            Kind::Array(index) => Some(index),
            _ => self.buffers.get(&name(value)).copied(),
        }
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
                    && other.body.sources(self.graph).all(|source| name(source) != name(old))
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
    pub(super) fn allocate(&mut self, pass: usize, group: &Group) -> Result<SmallVec<[usize; 2]>> {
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
}

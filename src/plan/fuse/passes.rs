//! Note [Slabs]: putting tasks into the phases of passes.
//!
//! A task can join the pass that makes what it reads, if each of its positions reads only what that
//! pass makes for the same position, or for the same result of its reduction. All phases then run on a
//! few batches, a slab, before any moves on, and what they hand on stays in the cache. For a softmax:
//!
//! ```text
//!           elements   results   elements     results   elements
//! slab 0    max     →  end    →  exp, sum  →  end    →  divide
//! slab 1    max     →  end    →  exp, sum  →  end    →  divide
//! ```
//!
//! Where a batch is too long for the cache, a pass has only one phase over the elements. Reductions
//! with the same axes that read the same elements share that phase.
//!
//! A join along an inner axis has batches too, so its parts can be phases of the pass that reads it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Goal, Task, has_no_repeats, is_in_place, is_old};
use crate::array::reindex::merge_axes;
use crate::array::strided::Strided;
use crate::ir::{Graph, Kind, NodeId, Value, Yield};
use crate::plan::sum_order::ReductionShape;
use crate::plan::tuning::*;
use crate::plan::{Extent, Goals};

/// The tasks of one pass.
pub struct Group {
    /// Without one, it has a single phase, which only stores.
    pub reduction: Option<ReductionShape>,
    pub phases: Vec<(Extent, Vec<usize>)>,
    /// The bytes of an element, in all the values that it computes for each.
    element_bytes: usize,
}

/// Passes, and the pass, phase and task that last write each node.
pub struct Grouping {
    pub groups: Vec<Group>,
    pub makers: FxHashMap<NodeId, Maker>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Maker {
    pub pass: usize,
    pub phase: usize,
    pub task: usize,
}

/// Where a task can go. A phase past the last is a new one.
struct Seat {
    pass: usize,
    phase: usize,
    extent: Extent,
}

struct Grouper<'a> {
    graph: &'a Graph,
    tasks: Vec<Task>,
    grouping: Grouping,
    /// The last pass that reduces, in this way, something that is made from these elements.
    reducers: FxHashMap<(NodeId, isize, Strided, ReductionShape), usize>,
    is_atomic: bool,
    reads_outputs: bool,
    output_tasks: usize,
}

pub(super) fn group(graph: &Graph, tasks: Vec<Task>, goals: &Goals) -> (Vec<Task>, Grouping) {
    let is_atomic = matches!(goals, Goals::Outputs { is_atomic: true, .. });
    let reads_outputs =
        tasks.iter().flat_map(|task| task.body.needs(graph)).any(|of| is_old(graph, of));
    let output_tasks = tasks.iter().filter(|task| graph.nodes[task.node()].is_leaf()).count();
    let grouping = Grouping { groups: Vec::new(), makers: FxHashMap::default() };
    let reducers = FxHashMap::default();
    let mut grouper =
        Grouper { graph, tasks, grouping, reducers, is_atomic, reads_outputs, output_tasks };
    (0..grouper.tasks.len()).for_each(|task| grouper.place(task));
    (grouper.tasks, grouper.grouping)
}

/// A view's elements in the order of a walk, counted as its own strides are.
fn walked(view: &Value, order: &[usize]) -> Strided {
    Strided::new(&view.layout, order.iter().copied(), 1)
}

impl Group {
    pub fn tasks(&self) -> impl Iterator<Item = usize> + Clone {
        self.phases.iter().flat_map(|(_, tasks)| tasks).copied()
    }
}

impl Grouper<'_> {
    fn place(&mut self, index: usize) {
        let seat = if self.is_alone(index) {
            None
        } else {
            self.beside_reducer(index)
                .or_else(|| self.find_seat(index))
                .or_else(|| self.after_parts(index))
        };
        let (is_scan, element_bytes) = (self.is_scan(index), self.element_bytes(index));
        let Grouping { groups, makers } = &mut self.grouping;
        let Seat { pass, phase, extent } = seat.unwrap_or_else(|| {
            groups.push(Group { reduction: None, phases: Vec::new(), element_bytes: 0 });
            Seat { pass: groups.len() - 1, phase: 0, extent: Extent::Elements }
        });
        let (group, task) = (&mut groups[pass], &self.tasks[index]);
        if phase == group.phases.len() {
            group.phases.push((extent, Vec::new()));
            group.phases.extend(is_scan.then_some((Extent::Pieces, Vec::new())));
        }
        group.phases[phase].1.push(index);
        group.element_bytes += if extent == Extent::Results { 0 } else { element_bytes };
        if let Goal::Reduce(_, reduction) = task.goal {
            group.reduction = Some(reduction);
            self.reducers.extend(sibling_keys(task, reduction).map(|key| (key, pass)));
        }
        if !self.graph.nodes[task.node()].is_leaf() {
            let maker = Maker { pass, phase, task: index };
            makers.entry(task.node()).and_modify(|last| *last = maker.max(*last)).or_insert(maker);
        }
    }

    fn is_scan(&self, task: usize) -> bool {
        let node = &self.graph.nodes[self.tasks[task].node()];
        matches!(&node.kind, Kind::Reduce(reduction) if reduction.yields == Yield::Running)
    }

    /// Whether a task has a pass to itself.
    fn is_alone(&self, task: usize) -> bool {
        matches!(self.tasks[task].goal, Goal::Stencil(..) | Goal::Count(_))
    }

    /// The bytes per element that a task keeps in the cache: what it stores, or what it reduces.
    fn element_bytes(&self, task: usize) -> usize {
        match &self.tasks[task].goal {
            Goal::Store(places) | Goal::Stencil(_, places) => {
                places.iter().map(|place| place.dtype.size()).sum()
            }
            &(Goal::Reduce(node, _) | Goal::Count(node)) => {
                let reads = self.tasks[task].body.reads();
                let is_kept = reads.clone().any(|read| self.maker(read).is_some());
                let operands = self.graph.nodes[node].operands.iter();
                if is_kept { 0 } else { operands.map(|operand| operand.dtype.size()).sum() }
            }
        }
    }

    fn maker(&self, read: &Value) -> Option<Maker> {
        self.grouping.makers.get(&read.node).copied()
    }

    /// A reducer's outputs never leave their pass, so the steps on them come straight after it.
    fn beside_reducer(&mut self, index: usize) -> Option<Seat> {
        let is_total = |read: &&Value| matches!(self.graph.nodes[read.node].kind, Kind::Reduce(_));
        let Maker { pass, phase, task } =
            self.maker(self.tasks[index].body.reads().find(is_total)?)?;
        if self.is_scan(task) {
            self.tasks[index].order = self.tasks[task].order.clone();
            return Some(Seat { pass, phase: phase + 1, extent: Extent::Pieces });
        }
        let phase = self.first_phase(pass, phase + 1, Extent::Results);
        Some(Seat { pass, phase, extent: Extent::Results })
    }

    /// If the last passes make a join and nothing else, they become phases before the task's.
    fn after_parts(&mut self, index: usize) -> Option<Seat> {
        let Grouping { groups, makers } = &mut self.grouping;
        let id = self.tasks[groups.last()?.phases[0].1[0]].node();
        let (join, task) = (&self.graph.nodes[id], &self.tasks[index]);
        let Kind::Join(axis) = join.kind else { return None };
        let is_parts = |group: &&Group| group.tasks().all(|part| self.tasks[part].node() == id);
        let pass = groups.len() - groups.iter().rev().take_while(is_parts).count();
        let parts = || groups[pass..].iter().flat_map(Group::tasks).map(|part| &self.tasks[part]);
        if parts().map(Task::len).sum::<usize>() < join.layout.len()
            || parts().any(|part| part.order != join.order)
            || task.body.reads().all(|read| read.node != id)
            || task.order != join.order
        {
            return None;
        }
        let reduced = join.layout.shape[axis] * join.layout.strides[axis] as usize;
        let batches = join.layout.len() / reduced;
        let phases =
            groups[pass..].iter().map(|of| (Extent::Part, of.phases[0].1.clone())).collect();
        let reduction = Some(ReductionShape { batches, reduced, width: 1, interleaved: 1 });
        let (apart, old) = (groups.split_off(pass), makers[&id]);
        groups.push(Group { reduction, phases, element_bytes: join.types[0].size() });
        makers.insert(id, Maker { pass, phase: apart.len() - 1, ..old });
        let seat = self.seat_in(pass, index).filter(|seat| seat.extent == Extent::Elements);
        if seat.is_none() {
            self.grouping.groups.splice(pass.., apart);
            self.grouping.makers.insert(id, old);
        }
        seat
    }

    /// The first phase from `least` on that has this extent, and is no scan.
    fn first_phase(&self, pass: usize, least: usize, extent: Extent) -> usize {
        let phases = &self.grouping.groups[pass].phases;
        let is_scan =
            |phase: usize| phases.get(phase + 1).is_some_and(|next| next.0 == Extent::Pieces);
        let suits = |&phase: &usize| phases[phase].0 == extent && !is_scan(phase);
        (least..phases.len()).find(suits).unwrap_or(phases.len())
    }

    fn find_seat(&mut self, index: usize) -> Option<Seat> {
        let task = &self.tasks[index];
        let needed =
            task.body.needs(self.graph).filter_map(|read| Some(self.maker(read)?.pass)).max();
        let sibling = match task.goal {
            Goal::Reduce(_, reduction) => sibling_keys(task, reduction)
                .filter_map(|key| self.reducers.get(&key))
                .copied()
                .max(),
            _ => self.grouping.groups.len().checked_sub(1).filter(|&last| {
                let group = &self.grouping.groups[last];
                let other = &self.tasks[group.phases[0].1[0]];
                group.reduction.is_none() && other.shape == task.shape && other.order == task.order
            }),
        };
        let sibling = sibling.filter(|&sibling| Some(sibling) > needed);
        let passes =
            if let Goal::Store(_) = task.goal { [needed, sibling] } else { [sibling, needed] };
        passes.into_iter().flatten().find_map(|pass| {
            self.seat_in(pass, index).or_else(|| self.seat_in_walk_of(pass, index))
        })
    }

    /// A store can take a pass's order of the axes, if that keeps long runs of its elements together.
    fn seat_in_walk_of(&mut self, pass: usize, index: usize) -> Option<Seat> {
        let (task, first) =
            (&self.tasks[index], &self.tasks[self.grouping.groups[pass].phases[0].1[0]]);
        let Goal::Store(places) = &task.goal else { return None };
        let has_runs = |place: &Value| {
            let [own, other] =
                [&task.order, &first.order].map(|order| walked(place, order).axes[0]);
            own.1 == other.1 && other.0 >= SHORTEST_STORED_RUN
        };
        if task.shape != first.shape || task.order == first.order || !places.iter().all(has_runs) {
            return None;
        }
        let order = first.order.clone();
        let own = std::mem::replace(&mut self.tasks[index].order, order);
        let seat = self.seat_in(pass, index).filter(|seat| seat.extent == Extent::Elements);
        if seat.is_none() {
            self.tasks[index].order = own;
        }
        seat
    }

    fn seat_in(&self, pass: usize, index: usize) -> Option<Seat> {
        let (task, group) = (&self.tasks[index], &self.grouping.groups[pass]);
        let own = if let Goal::Reduce(_, own) = task.goal { Some(own) } else { None };
        let reduction = group.reduction.or(own);
        let is_full = group.tasks().count() >= MOST_TASKS || group.phases.len() >= MOST_PHASES;
        let is_unfinished = |source: &Value| self.maker(source).is_some_and(|of| of.pass >= pass);
        if is_full
            || task.body.sources(self.graph).any(is_unfinished)
            || self.is_alone(group.phases[0].1[0])
            || own.is_some_and(|own| Some(own) != reduction)
        {
            return None;
        }
        let extents = [
            (Extent::Results, reduction.filter(|_| own.is_none()).map(|of| of.results())),
            (
                Extent::Elements,
                group.reduction.map(|of| of.len()).or(Some(self.tasks[group.phases[0].1[0]].len())),
            ),
        ];
        extents.into_iter().filter(|&(_, len)| len == Some(task.len())).find_map(|(extent, _)| {
            let mut least = 0;
            for read in task.body.reads() {
                if let Some(maker) = self.maker(read).filter(|maker| maker.pass == pass) {
                    let made_over = group.phases[maker.phase].0;
                    self.is_local(read, task, extent, maker, reduction).then_some(())?;
                    least = least.max(maker.phase + usize::from(made_over != extent));
                }
            }
            let is_careful =
                self.graph.nodes[task.node()].is_leaf() && (self.is_atomic || self.reads_outputs);
            if is_careful && !(extent == Extent::Elements && self.may_overwrite(group, task)) {
                return None;
            }
            let least = if is_careful || self.is_scan(index) { group.phases.len() } else { least };
            let phase = self.first_phase(pass, least, extent);
            let is_in_slabs = |of| suits_slabs(of, group.element_bytes);
            let needs_slabs = extent == Extent::Elements && (phase > 0 || has_slabs(group));
            (!needs_slabs || reduction.is_some_and(is_in_slabs)).then_some(Seat {
                pass,
                phase,
                extent,
            })
        })
    }

    /// Whether each position of `task` reads what the task at `maker` makes for that position or result.
    fn is_local(
        &self,
        read: &Value,
        task: &Task,
        extent: Extent,
        maker: Maker,
        reduction: Option<ReductionShape>,
    ) -> bool {
        let made = walked(&self.graph.whole(read.node, 0), &self.tasks[maker.task].order);
        let made_over = self.grouping.groups[maker.pass].phases[maker.phase].0;
        let wanted = match (made_over == Extent::Results, extent, reduction) {
            (true, Extent::Elements, Some(ReductionShape { batches, reduced, width, .. })) => {
                merge_axes([(width, 1), (reduced, 0), (batches, width as isize)].into_iter())
            }
            (false, Extent::Results, _) => return false,
            _ => made.axes,
        };
        (self.graph.nodes[read.node].is_elementwise() || made_over == Extent::Part)
            && read.offset == 0
            && walked(read, &task.order).axes == wanted
    }

    /// Whether outputs can be written after the other phases of each slab. Those must read the old
    /// values of that slab alone, and must not fail if the write is atomic.
    fn may_overwrite(&self, group: &Group, outputs: &Task) -> bool {
        let is_safe = |task: &Task| {
            let is_own = |read: &Value| {
                is_in_place(self.graph, read)
                    && task.shape == outputs.shape
                    && task.order == outputs.order
            };
            !(self.is_atomic && task.can_fail(self.graph))
                && task.body.reads().all(|read| !is_old(self.graph, read) || is_own(read))
                && !task.body.sources(self.graph).any(|source| is_old(self.graph, source))
        };
        self.output_tasks == 1 && group.tasks().all(|task| is_safe(&self.tasks[task]))
    }
}

/// The keys under which other reductions find this one: one for each thing that it reads in full.
fn sibling_keys(
    task: &Task,
    reduction: ReductionShape,
) -> impl Iterator<Item = (NodeId, isize, Strided, ReductionShape)> {
    let mut reads: SmallVec<[&Value; 4]> =
        task.body.reads().filter(|read| has_no_repeats(read)).collect();
    if reads.is_empty() {
        reads.extend(task.body.reads());
    }
    reads
        .into_iter()
        .map(move |read| (read.node, read.offset, walked(read, &task.order), reduction))
}

fn has_slabs(group: &Group) -> bool {
    group.phases[1..].iter().any(|(extent, _)| *extent == Extent::Elements)
}

fn suits_slabs(reduction: ReductionShape, element_bytes: usize) -> bool {
    let len = reduction.batch_len();
    len.saturating_mul(element_bytes) <= MOST_BATCH_BYTES
        && reduction.width <= WIDEST_SLAB
        && (len <= LONGEST_LONE_BATCH || reduction.batches >= FEWEST_LONG_BATCHES)
}

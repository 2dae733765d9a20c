//! Merging the bodies of a phase's tasks into one program, in which equal loads and steps occur once.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use ufunctor_kernels::loops::accumulator::Opcode;

use super::chains::{is_in_pair, size_in_accumulator};
use super::fuse::{Body, Item, Wire};
use super::tuning::LONGEST_CHAIN;
use super::{Program, Step, Stream};
use crate::ir::{self, Graph, Kind, NodeId, StepId, Value, copy_step};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Load(Stream),
    Constant(usize),
    Step(StepId, SmallVec<[Wire; 3]>),
    /// A copy of elements of this size. The number tells copies of one value apart.
    Copy(Wire, usize, usize),
}

pub(super) struct PhaseBuilder<'a> {
    graph: &'a Graph,
    terms: Vec<Term>,
    known: FxHashMap<Term, usize>,
    /// The values that earlier tasks of this phase have made.
    made: FxHashMap<(NodeId, usize), Wire>,
    stores: Vec<(Wire, Stream)>,
}

impl<'a> PhaseBuilder<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let (known, made) = Default::default();
        Self { graph, terms: Vec::new(), known, made, stores: Vec::new() }
    }

    fn intern(&mut self, term: Term) -> Wire {
        let item = *self.known.entry(term).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            self.terms.len() - 1
        });
        Wire { item, output: 0 }
    }

    /// Adds a body, and gives its roots. `stream` finds what it reads from outside the phase.
    pub fn add(
        &mut self,
        body: &Body,
        mut stream: impl FnMut(&Value) -> Stream,
    ) -> SmallVec<[Wire; 1]> {
        let mut wires: Vec<Wire> = Vec::with_capacity(body.items.len());
        let find = |wires: &[Wire], wire: &Wire| Wire {
            output: wires[wire.item].output + wire.output,
            ..wires[wire.item]
        };
        for item in &body.items {
            let wire = match item {
                Item::Read(view) => match self.graph.nodes[view.node].kind {
                    Kind::Constant(index) => self.intern(Term::Constant(index)),
                    _ => match self.made.get(&(view.node, view.output)) {
                        Some(&wire) => wire,
                        None => self.intern(Term::Load(stream(view))),
                    },
                },
                Item::Step(step, operands) => {
                    let operands = operands.iter().map(|wire| find(&wires, wire)).collect();
                    self.intern(Term::Step(*step, operands))
                }
            };
            wires.push(wire);
        }
        body.roots.iter().map(|root| find(&wires, root)).collect()
    }

    /// Lets later tasks of this phase read `value` from `wire`.
    pub fn offer(&mut self, value: &Value, wire: Wire) {
        self.made.insert((value.node, value.output), wire);
    }

    /// Only a step can write a store, and only one.
    pub fn store(&mut self, mut wire: Wire, to: Stream) {
        let is_taken = self.stores.iter().any(|&(stored, _)| stored == wire);
        if is_taken || matches!(self.terms[wire.item], Term::Load(_) | Term::Constant(_)) {
            wire = self.intern(Term::Copy(wire, to.size(), self.stores.len()));
        }
        self.stores.push((wire, to));
    }

    /// Where a sink can read `wire`: where it is loaded from or stored already, or else where `scratch` says.
    pub fn in_memory(&mut self, wire: Wire, scratch: impl FnOnce() -> Stream) -> Stream {
        if let Term::Load(load) = &self.terms[wire.item]
            && load.is_in_memory()
        {
            return load.clone();
        }
        let is_copy =
            |of: Wire| matches!(self.terms[of.item], Term::Copy(from, ..) if from == wire);
        if let Some((_, stream)) = self.stores.iter().find(|&&(of, _)| of == wire || is_copy(of)) {
            return stream.clone();
        }
        let stream = scratch();
        self.store(wire, stream.clone());
        stream
    }

    /// The [program](Program::new), and where each of its results goes, unless nothing is stored.
    pub fn finish(self, uncached: usize) -> Option<(Program, Vec<Stream>)> {
        let target = self.graph.settings.target;
        let step_of = |item: usize| match &self.terms[item] {
            Term::Step(step, operands) => Some((self.graph.steps[*step].clone(), operands.clone())),
            &Term::Copy(wire, size, _) => Some((copy_step(size, target), smallvec![wire])),
            _ => None,
        };
        let (mut loads, mut constants, mut unordered) = (Vec::new(), Vec::new(), Vec::new());
        let mut slots = vec![0; self.terms.len()];
        for item in self.needed()? {
            match &self.terms[item] {
                Term::Load(stream) => loads.push((item, stream.clone())),
                &Term::Constant(index) => constants.push((item, index)),
                _ => unordered.extend(step_of(item).map(|(step, operands)| (item, step, operands))),
            }
        }
        let firsts = loads.iter().map(|load| load.0).chain(constants.iter().map(|of| of.0));
        firsts.zip(0..).for_each(|(item, slot)| slots[item] = slot);
        let mut next = (loads.len() + constants.len()) as u32;
        let mut steps = Vec::new();
        for (item, of, operands) in self.in_runs(unordered) {
            slots[item] = next;
            next += of.kernel.outputs().len() as u32;
            let inputs = operands.iter().map(|wire| slots[wire.item] + wire.output as u32);
            let mut step = Step { of, slots: [0; _] };
            step.slots
                .iter_mut()
                .zip(inputs.chain(slots[item]..next))
                .for_each(|(to, slot)| *to = slot);
            steps.push(step);
        }
        let results =
            self.stores.iter().map(|(of, _)| slots[of.item] as usize + of.output).collect();
        let loads = loads.into_iter().map(|load| load.1).collect();
        let constants = constants.into_iter().map(|constant| constant.1).collect();
        let program = Program::new((loads, constants, steps), results, uncached, target.cpu);
        Some((program, self.stores.into_iter().map(|store| store.1).collect()))
    }

    /// The terms that the stores need, in order, if there are stores.
    fn needed(&self) -> Option<impl Iterator<Item = usize> + use<>> {
        let mut is_needed = vec![false; self.terms.len()];
        self.stores.iter().for_each(|(wire, _)| is_needed[wire.item] = true);
        for (item, term) in self.terms.iter().enumerate().rev() {
            match term {
                _ if !is_needed[item] => {}
                Term::Step(_, operands) => operands.iter().for_each(|of| is_needed[of.item] = true),
                Term::Copy(of, ..) => is_needed[of.item] = true,
                _ => {}
            }
        }
        (!self.stores.is_empty()).then(|| (0..is_needed.len()).filter(move |&item| is_needed[item]))
    }

    /// Holds the accumulator's steps back until another step needs one, which makes their runs longer.
    /// A test that only one `where` needs waits for that.
    fn in_runs(&self, steps: Vec<Pending>) -> Vec<Pending> {
        let size_of = |step: &ir::Step| size_in_accumulator(step, self.graph.settings.target.cpu);
        let (mut uses, mut chosen_size) = (vec![0; self.terms.len()], vec![None; self.terms.len()]);
        self.stores.iter().for_each(|(wire, _)| uses[wire.item] += 1);
        for (_, step, operands) in &steps {
            operands.iter().for_each(|wire| uses[wire.item] += 1);
            if step.opcode == Some(Opcode::Where) {
                chosen_size[operands[0].item] = size_of(step);
            }
        }
        let (mut ordered, mut run) = (Vec::with_capacity(steps.len()), Vec::<Pending>::new());
        let mut tests = FxHashMap::default();
        for step in steps {
            let (size, is_test) = (size_of(&step.1), step.1.opcode.is_some_and(Opcode::is_test));
            if is_test && uses[step.0] == 1 && size.is_some() && size == chosen_size[step.0] {
                tests.insert(step.0, step);
                continue;
            }
            let test = tests.remove(&step.2[0].item);
            let size = size.filter(|_| test.is_some() || !step.1.opcode.is_some_and(is_in_pair));
            let ends_run = match (size, run.first()) {
                (Some(_), Some(first)) => {
                    size_of(&first.1) != size || run.len() + test.iter().len() >= LONGEST_CHAIN
                }
                _ => step.2.iter().any(|wire| run.iter().any(|held| held.0 == wire.item)),
            };
            if ends_run {
                ordered.append(&mut run);
            }
            if size.is_some() { &mut run } else { &mut ordered }
                .extend(test.into_iter().chain([step]));
        }
        ordered.append(&mut run);
        ordered
    }
}

/// A step's term, the step and its operands.
type Pending = (usize, ir::Step, SmallVec<[Wire; 3]>);

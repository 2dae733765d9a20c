//! Finds the hot path of a compiled loop, and judges it.
//!
//! The hot path is the loop over blocks, less the part that mends rare lanes. That part lies between
//! calls of the baseline loop or of `mend_block`: it is what a call reaches, and what reaches a call, within one block.

use std::collections::{BTreeSet, HashMap};

use ufunctor::{Isa, LANES};

use crate::disassembly::{Function, Instruction, Target, Unit, is_loop_for};

/// Indices of instructions.
type Part = BTreeSet<usize>;

/// Says how the loop has gone scalar, if it has.
pub fn fault(function: &Function, functions: &HashMap<usize, Function>) -> Option<String> {
    let code = &function.instructions[..];
    let flow = Flow::new(code);
    let whole = &flow.reach(&flow.next, &[0], &(0..code.len()).collect()) | &Part::from([0]);
    let loops = flow.loops(&whole);
    if loops.is_empty() {
        return Some("no loop of its own".into());
    }
    let name = |target: &Target| match target {
        Target::Address(address) => functions.get(address).map(|function| function.symbol.clone()),
        Target::Imported(name) => Some(name.clone()),
    };
    // A call through a register could be of any function whose address is taken.
    let loads = code.iter().filter(|instruction| !instruction.is_call);
    let taken = Vec::from_iter(loads.filter_map(|of| name(of.target.as_ref()?)));
    loops.into_iter().find_map(|(header, mut body)| {
        let mut calls = Vec::new();
        for &index in body.iter().filter(|&&index| code[index].is_call) {
            let callees =
                code[index].target.as_ref().map_or(taken.clone(), |to| Vec::from_iter(name(to)));
            // LLVM moves a block of 16-byte elements with `memcpy`, which is vector code too.
            let mut others = callees.iter().filter(|callee| !callee.starts_with("memcpy@"));
            let mends = |callee: &str| {
                is_loop_for(callee, Isa::Baseline) || callee.contains("5block10mend_block")
            };
            match others.clone().find(|callee| !mends(callee)) {
                Some(callee) => return Some(format!("calls {callee}")),
                None if callees.is_empty() => return Some("calls through a pointer".into()),
                None => calls.extend(others.next().map(|_| index)),
            }
        }
        let trip = &body - &Part::from([header]);
        let rare =
            &flow.reach(&flow.next, &calls, &trip) & &flow.reach(&flow.previous, &calls, &trip);
        body.retain(|index| !rare.contains(index));
        flow.judge(header, &body)
    })
}

/// The control flow between instructions.
struct Flow<'a> {
    code: &'a [Instruction],
    next: Vec<Vec<usize>>,
    previous: Vec<Vec<usize>>,
}

impl<'a> Flow<'a> {
    fn new(code: &'a [Instruction]) -> Self {
        let (mut next, mut previous) = (vec![vec![]; code.len()], vec![vec![]; code.len()]);
        for (from, instruction) in code.iter().enumerate() {
            let branch = match instruction.target {
                Some(Target::Address(to)) if !instruction.is_call => {
                    code.binary_search_by_key(&to, |of| of.address).ok()
                }
                _ => None,
            };
            let following =
                (instruction.falls_through && from + 1 < code.len()).then_some(from + 1);
            for to in following.into_iter().chain(branch) {
                next[from].push(to);
                previous[to].push(from);
            }
        }
        Self { code, next, previous }
    }

    /// What one or more steps along `edges` reach from `starts` without leaving `part`.
    fn reach(&self, edges: &[Vec<usize>], starts: &[usize], part: &Part) -> Part {
        let (mut reached, mut pending) = (Part::new(), starts.to_vec());
        while let Some(from) = pending.pop() {
            pending
                .extend(edges[from].iter().filter(|&&to| part.contains(&to) && reached.insert(to)));
        }
        reached
    }

    /// The outermost loops within `part`, each with the instruction at which it is entered.
    fn loops(&self, part: &Part) -> Vec<(usize, Part)> {
        let mut loops: Vec<(usize, Part)> = Vec::new();
        // Every cycle has a backward branch.
        for &start in part.iter().filter(|&&to| self.previous[to].iter().any(|&from| from >= to)) {
            if !loops.iter().any(|(_, body)| body.contains(&start)) {
                let ahead = self.reach(&self.next, &[start], part);
                let body = self.reach(&self.previous, &[start], &ahead);
                let is_entry = |&to: &usize| {
                    self.previous[to].iter().any(|from| !body.contains(from) && self.is_live(*from))
                };
                loops.extend(
                    body.iter().copied().find(is_entry).map(|header| (header, body.clone())),
                );
            }
        }
        loops
    }

    /// Whether an instruction can run, which the padding before a loop may not.
    fn is_live(&self, index: usize) -> bool {
        index == 0
            || self.previous[index].iter().any(|&from| from + 1 != index || self.is_live(from))
    }

    /// Judges a loop's own instructions, and then each loop within it.
    fn judge(&self, header: usize, body: &Part) -> Option<String> {
        let count =
            |part: &Part, unit| part.iter().filter(|&&at| self.code[at].unit == unit).count();
        let inner = self.loops(&(body - &Part::from([header])));
        let own = inner.iter().fold(body.clone(), |own, (_, nested)| &own - nested);
        let [wide, float, integer] =
            [Unit::Wide, Unit::ScalarFloat, Unit::Integer].map(|unit| count(&own, unit));
        if count(body, Unit::Wide) == 0 {
            Some("no wide vector work".into())
        } else if float > wide || float >= LANES {
            Some(format!("{float} scalar float instructions beside {wide} wide ones"))
        } else if integer > wide && integer >= LANES {
            // Counters and cursors take fewer than one instruction for each lane.
            Some(format!("{integer} scalar instructions beside {wide} wide ones"))
        } else {
            inner.iter().find_map(|(header, body)| self.judge(*header, body))
        }
    }
}

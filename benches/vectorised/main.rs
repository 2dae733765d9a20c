//! Disassembles every elementwise loop in this executable, and fails if one has gone scalar.
//!
//! Run it with `cargo bench --bench vectorised`, on Linux with GNU objdump. It times nothing, and
//! covers each instruction set of the architecture, even one that this CPU cannot run.

mod disassembly;
mod exceptions;
mod hot_path;
mod subjects;
#[path = "../common/ten_calls.rs"]
mod ten_calls;

use std::collections::{HashMap, HashSet};
use std::process::ExitCode;

use disassembly::{Function, Unit, is_loop_for};
use exceptions::EXCEPTIONS;
use subjects::Subject;
use ufunctor::{Isa, LANES};

const ISAS: &[Isa] = if cfg!(target_arch = "aarch64") {
    &[Isa::Neon]
} else if cfg!(ufunctor_no_avx512) {
    &[Isa::Avx2]
} else {
    &[Isa::Avx2, Isa::Avx512]
};

/// What is wrong with the loops for `isa`.
fn check(isa: Isa, functions: &HashMap<usize, Function>) -> Vec<String> {
    let (mut problems, mut claimed) = (Vec::new(), HashSet::new());
    let mut fault_of = |subject: &Subject| {
        let addresses = subject.addresses(isa);
        claimed.extend(addresses.map(|(_, address)| address));
        addresses.into_iter().find_map(|(tier, address)| {
            Some(format!(
                "{} in the {tier} tier",
                hot_path::fault(&functions[&address], functions)?
            ))
        })
    };

    for (control, expected) in subjects::controls() {
        match fault_of(&control) {
            Some(fault) if fault.contains(expected) => {
                println!("{isa}: caught {}: {fault}", control.function)
            }
            other => problems.push(format!("the control `{}` gave {other:?}", control.function)),
        }
    }

    let mut excused = HashMap::new();
    for exception in EXCEPTIONS.iter().filter(|exception| exception.isas.contains(&isa)) {
        for &function in exception.functions {
            excused.extend(
                exception.types.iter().map(|&types| ((function, types), (exception.reason, false))),
            );
        }
    }
    let subjects = subjects::subjects();
    for subject in &subjects {
        let Some(fault) = fault_of(subject) else { continue };
        let Subject { function, types, of } = subject;
        match excused.get_mut(&(function, types)) {
            Some((_, is_used)) => *is_used = true,
            None => {
                problems.push(format!("{function}{:?} -> {:?}: {fault}", of.inputs(), of.outputs()))
            }
        }
    }
    for ((function, types), (reason, _)) in excused.iter().filter(|(_, (_, is_used))| !is_used) {
        problems
            .push(format!("{function} of {types} is not scalar, but is listed with \"{reason}\""));
    }

    let unclaimed =
        functions.iter().filter(|(at, of)| is_loop_for(&of.symbol, isa) && !claimed.contains(at));
    let unclaimed = Vec::from_iter(unclaimed.map(|(_, function)| function));
    if unclaimed.is_empty() {
        problems.push("the loops of the map! closure are missing".into());
    }
    for function in &unclaimed {
        let fault = hot_path::fault(function, functions);
        problems.extend(fault.map(|fault| format!("map! or {}: {fault}", function.symbol)));
    }
    problems.extend(check_accumulators(isa, functions));
    println!(
        "{isa}: checked {} named and {} other loops; {} are listed as scalar",
        subjects.len(),
        unclaimed.len(),
        excused.len()
    );
    problems.sort();
    problems
}

/// Each stage of an accumulator must work on whole vectors, and jump to the next.
fn check_accumulators(isa: Isa, functions: &HashMap<usize, Function>) -> Vec<String> {
    let name = format!("6stages{}{isa}5stage", isa.name().len());
    let fault = |stage: &Function| {
        let count = |unit| stage.instructions.iter().filter(|of| of.unit == unit).count();
        // An operation on two splats is done once.
        let is_scalar = count(Unit::ScalarFloat) > 1 || count(Unit::Integer) >= LANES;
        (is_scalar || stage.instructions.iter().any(|of| of.is_call))
            .then(|| format!("{} is scalar, or makes a call", stage.symbol))
    };
    let stages = Vec::from_iter(functions.values().filter(|of| of.symbol.contains(&name)));
    let missing = stages.is_empty().then(|| "the accumulators are missing".into());
    stages.into_iter().filter_map(fault).chain(missing).collect()
}

fn main() -> ExitCode {
    if cfg!(debug_assertions) {
        println!("skipped in a debug build; run `cargo bench --bench vectorised`");
        return ExitCode::SUCCESS;
    }
    subjects::link_closure();
    let functions = disassembly::disassemble_self();
    let mut status = ExitCode::SUCCESS;
    for &isa in ISAS {
        for problem in check(isa, &functions) {
            eprintln!("error: {isa}: {problem}");
            status = ExitCode::FAILURE;
        }
    }
    status
}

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
use ufunctor::Isa;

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

/// An accumulator is one jump table, which LLVM vectorises as a whole or not at all.
fn check_accumulators(isa: Isa, functions: &HashMap<usize, Function>) -> Option<String> {
    let name = format!("11accumulator{}{isa}", isa.name().len());
    let is_vectorised = |function: &&Function| {
        let wide = function.instructions.iter().filter(|of| of.unit == Unit::Wide).count();
        2 * wide > function.instructions.len()
    };
    let loops = functions.values().filter(|function| function.symbol.contains(&name));
    let (vectorised, all) = (loops.clone().filter(is_vectorised).count(), loops.count());
    (all == 0 || vectorised < all)
        .then(|| format!("{vectorised} of {all} accumulators are vectorised"))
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

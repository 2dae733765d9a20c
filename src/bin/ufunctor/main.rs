//! The `ufunctor` command.

mod device;
mod eval;
mod failure;
mod info;
mod output;
mod random;
mod raw_name;
mod source;
mod target;

use std::process::ExitCode;

use clap::Parser;

/// NumPy-like formulas on array files, fused, vectorised and parallel.
#[derive(Parser)]
#[command(version)]
enum Command {
    Eval(eval::Eval),
    Info(info::Info),
    Random(random::Random),
}

fn main() -> ExitCode {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    eval::shield_formula(&mut arguments);
    let outcome = match Command::try_parse_from(&arguments) {
        Ok(Command::Eval(command)) => command.run(),
        Ok(Command::Info(command)) => command.run(),
        Ok(Command::Random(command)) => command.run(),
        Err(error) => return failure::report_usage(error, &arguments),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

//! The `ufunctor` command.

mod companion;
mod device;
mod diff;
mod distance;
mod eval;
mod failure;
mod info;
mod interrupt;
mod ls;
mod map;
mod meter;
mod output;
mod random;
mod raw_name;
mod report;
mod selection;
mod source;
mod statistics;
mod target;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use self::failure::Failure;

/// NumPy-like formulas on array files and checkpoints, fused, vectorised and parallel.
#[derive(Parser)]
#[command(version)]
enum Command {
    Eval(eval::Eval),
    Ls(ls::Ls),
    Map(map::Map),
    Diff(diff::Diff),
    Info(info::Info),
    Random(random::Random),
    /// Prints the script that completes this command in a shell
    Completions {
        shell: Shell,
    },
}

/// Enough for the entries of a usual layer. A checkpoint's many sizes would otherwise fill the cache.
const BUFFER_CACHE_BYTES: usize = 32 << 20;

fn main() -> ExitCode {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    eval::shield_formula(&mut arguments);
    ufunctor::set_buffer_cache_limit(BUFFER_CACHE_BYTES);
    #[cfg(unix)]
    allow_many_open_files();
    let outcome = match Command::try_parse_from(&arguments) {
        Ok(Command::Eval(command)) => command.run(),
        Ok(Command::Ls(command)) => command.run(),
        Ok(Command::Map(command)) => command.run(),
        Ok(Command::Diff(command)) => return command.run(),
        Ok(Command::Info(command)) => command.run(),
        Ok(Command::Random(command)) => command.run(),
        Ok(Command::Completions { shell }) => print_completions(shell),
        Err(error) => return failure::report_usage(error, &arguments),
    };
    let Err(failure) = outcome else { return ExitCode::SUCCESS };
    interrupt::end_if_asked();
    failure.report()
}

fn print_completions(shell: Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "ufunctor", &mut script);
    output::print(String::from_utf8_lossy(&script).lines())
}

/// Every shard of a checkpoint is open at once, and the usual limit is a few hundred below the most.
#[cfg(unix)]
fn allow_many_open_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    // It is the most that macOS grants.
    const WANTED: u64 = 10240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.map(|current| current.max(maximum.unwrap_or(WANTED).min(WANTED)));
    // With too few, opening a shard says so.
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

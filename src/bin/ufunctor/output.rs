//! Where results go: standard output, or files.

use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{self, PathBuf};

use ufunctor::{Array, Result, io};

use crate::failure::Failure;

/// Prints each item on a line of its own.
pub fn print(items: impl IntoIterator<Item = impl Display>) -> Result<(), Failure> {
    let mut output = BufWriter::new(std::io::stdout().lock());
    let written = items.into_iter().try_for_each(|item| writeln!(output, "{item}"));
    written.and_then(|()| output.flush()).map_err(Failure::Print)
}

/// Refuses `paths` unless there are none, or a different one for each result.
pub fn check_paths(paths: &[PathBuf], results: usize) -> Result<(), Failure> {
    if !paths.is_empty() && paths.len() != results {
        let (given, s) = (paths.len(), if results == 1 { "" } else { "s" });
        return Err(Failure::Usage(format!(
            "the formula has {results} result{s}, so it takes {results} `-o`, not {given}"
        )));
    }
    let whole: Vec<_> = paths.iter().map(|path| path::absolute(path).ok()).collect();
    for (index, path) in paths.iter().enumerate() {
        let is_device = path.exists() && !path.is_file();
        if whole[..index].contains(&whole[index]) && !is_device {
            return Err(Failure::Usage(format!("two results cannot share {}", path.display())));
        }
    }
    Ok(())
}

/// Saves each result under its path, or prints them if there are no paths. No file gets its name
/// until all are written.
pub fn print_or_save(results: &[Array], paths: &[PathBuf]) -> Result<(), Failure> {
    if paths.is_empty() {
        return print(results);
    }
    let staged = paths.iter().zip(results).map(|(path, result)| io::stage(path, result));
    match staged.collect::<Result<Vec<_>>>() {
        // With more paths, a closed pipe is a failure, since the others go unwritten.
        Err(error) if paths.len() == 1 && error.io_kind() == Some(ErrorKind::BrokenPipe) => Ok(()),
        staged => Ok(staged?.into_iter().try_for_each(io::Staged::commit)?),
    }
}

//! Where results go: standard output, or files.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use ufunctor::io::__command::{Batch, Contents, Format, Ready, Remake, STANDARD_STREAM};
use ufunctor::{Array, DType, ErrorKind};

use crate::failure::Failure;
use crate::interrupt;
use crate::target::Target;

/// Prints each item on a line of its own.
pub fn print(items: impl IntoIterator<Item = impl Display>) -> Result<(), Failure> {
    let mut output = BufWriter::new(io::stdout().lock());
    let written = items.into_iter().try_for_each(|item| writeln!(output, "{item}"));
    written.and_then(|()| output.flush()).map_err(Failure::Print)
}

pub fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "warning: {message}");
}

/// The `-o` of a command that writes a whole file.
pub fn check_whole(argument: &OsStr) -> Result<Remake, Failure> {
    let Target { path, key } = Target::parse(argument)?;
    if key.is_some() || Format::of(&path) == Format::Raw && path.as_os_str() != STANDARD_STREAM {
        return Err(Failure::Usage(format!(
            "`-o` takes a whole .npy, .npz, .safetensors or .safetensors.index.json file, or `-`, not {}",
            argument.display()
        )));
    }
    Ok(Remake::check(&path)?)
}

/// Takes a closed pipe for the end of the work, where nothing else was to be written.
pub fn unless_unread(error: ufunctor::Error) -> Failure {
    match error.io_kind() {
        Some(kind @ io::ErrorKind::BrokenPipe) => Failure::Print(kind.into()),
        _ => error.into(),
    }
}

/// The `-o` arguments of a command, each known to be writable. With none, results are printed.
pub struct Outputs {
    batch: Batch,
    count: usize,
}

impl Outputs {
    pub fn check(arguments: &[OsString]) -> Result<Self, Failure> {
        let mut batch = Batch::default();
        for argument in arguments {
            let Target { path, key } = Target::parse(argument)?;
            batch.add(&path, key.as_deref()).map_err(|error| match error.kind() {
                ErrorKind::Value => Failure::Usage(error.to_string()),
                _ => error.into(),
            })?;
        }
        Ok(Self { batch, count: arguments.len() })
    }

    /// Refuses outputs unless there are none, or one for each result.
    fn check_count(&self, results: usize) -> Result<(), Failure> {
        if self.count != 0 && self.count != results {
            let (given, s) = (self.count, if results == 1 { "" } else { "s" });
            return Err(Failure::Usage(format!(
                "the formula has {results} result{s}, so it takes {results} `-o`, not {given}"
            )));
        }
        Ok(())
    }

    /// Refuses outputs that cannot take results of these types.
    pub fn check_types(&self, dtypes: &[DType]) -> Result<(), Failure> {
        self.check_count(dtypes.len())?;
        Ok(self.batch.check_types(dtypes)?)
    }

    pub fn are_printed(&self) -> bool {
        self.count == 0
    }

    pub fn has_stream(&self) -> bool {
        self.batch.has_stream()
    }

    /// Whether a result may be column-major.
    pub fn allows_columns(&self, result: usize) -> bool {
        self.batch.formats().get(result).is_none_or(|format| format.allows_columns())
    }

    /// Writes the results, but replaces no file yet.
    pub fn stage(self, results: &[Contents]) -> Result<Ready, Failure> {
        self.check_types(&Vec::from_iter(results.iter().map(Contents::dtype)))?;
        // With more outputs, a closed pipe is a failure, since the others go unwritten.
        self.batch.stage(results).map_err(if self.count == 1 {
            unless_unread
        } else {
            Failure::from
        })
    }

    pub fn print_or_save(self, result: &Array) -> Result<(), Failure> {
        if self.are_printed() {
            return print([result]);
        }
        let ready = self.stage(&[Contents::Array(result.view())])?;
        Ok(interrupt::commit(|| ready.commit())?)
    }
}

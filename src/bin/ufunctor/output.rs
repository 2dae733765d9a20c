//! Where results go: standard output, or files.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use ufunctor::io::__command::Batch;
use ufunctor::{Array, DType, ErrorKind};

use crate::failure::Failure;
use crate::target::Target;

/// Prints each item on a line of its own.
pub fn print(items: impl IntoIterator<Item = impl Display>) -> Result<(), Failure> {
    let mut output = BufWriter::new(io::stdout().lock());
    let written = items.into_iter().try_for_each(|item| writeln!(output, "{item}"));
    written.and_then(|()| output.flush()).map_err(Failure::Print)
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

    pub fn print_or_save(self, results: &[Array]) -> Result<(), Failure> {
        if self.count == 0 {
            return print(results);
        }
        match self.batch.write(results) {
            // With more outputs, a closed pipe is a failure, since the others go unwritten.
            Err(error) if self.count == 1 && error.io_kind() == Some(io::ErrorKind::BrokenPipe) => {
                Ok(())
            }
            outcome => Ok(outcome?),
        }
    }
}

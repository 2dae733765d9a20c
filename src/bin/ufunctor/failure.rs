//! How the command fails: a message, and an exit status.

use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::Range;
use std::process::ExitCode;

use ufunctor::Error;
use ufunctor::io::__command::printable;
use ufunctor::io::Entry;

use crate::report;

pub enum Failure {
    Error(String),
    /// An error that may have a place in this formula.
    InFormula(Error, String),
    /// A failure in the entry that this describes.
    InEntry(String, Box<Failure>),
    /// The arguments do not fit together.
    Usage(String),
    /// Standard output could not be written.
    Print(io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Error(error.to_string())
    }
}

impl Failure {
    /// Says which entry of a file it was.
    pub fn in_entry(self, entry: &Entry) -> Self {
        let (name, shape) = (entry.name(), report::shape(entry.shape()));
        Failure::InEntry(
            format!("`{name:.200}`, {} of shape {shape}", entry.type_name()),
            self.into(),
        )
    }

    pub fn report(self) -> ExitCode {
        let (context, failure) = match self {
            Failure::InEntry(entry, failure) => (format!("in {entry}: "), *failure),
            other => (String::new(), other),
        };
        let (status, message, place) = match failure {
            Failure::InEntry(..) => unreachable!("an entry has no entries"),
            Failure::Error(message) => (1, message, None),
            Failure::InFormula(error, formula) => {
                (1, error.to_string(), error.span().map(|span| point_at(&formula, span)))
            }
            Failure::Usage(message) => (2, message, None),
            Failure::Print(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Failure::Print(cause) => (1, format!("cannot print the result: {cause}"), None),
        };
        let place = place.map_or_else(String::new, |place| format!("\n{place}"));
        // If standard error is closed too, the status is all that can be told.
        let _ = writeln!(io::stderr(), "error: {}{place}", printable(&(context + &message)));
        ExitCode::from(status)
    }
}

/// Reports arguments that do not parse. The message quotes them, and one may be a key from a file.
pub fn report_usage(error: clap::Error, arguments: &[OsString]) -> ExitCode {
    let is_plain = |argument: &OsString| argument.to_string_lossy().chars().all(is_visible);
    if !error.use_stderr() || arguments.iter().all(is_plain) {
        error.exit();
    }
    for line in error.to_string().lines() {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
    ExitCode::from(2)
}

/// Whether a terminal shows this character, and does not obey or hide it.
pub fn is_visible(character: char) -> bool {
    // An accent is printable only after a letter.
    let text = format!("a{character}");
    printable(&text) == text
}

/// The line of `formula` on which `span` starts, or a window of it, with carets underneath.
fn point_at(formula: &str, span: Range<usize>) -> String {
    const WIDTH: usize = 90;
    let (before, after) = formula.split_at(span.start);
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.lines().next().unwrap_or_default();
    let visible = |c: char| if is_visible(c) { c } else { ' ' };
    let line: Vec<char> = before.chars().chain(after.chars()).map(visible).collect();

    let column = before.chars().count();
    let first = column.saturating_sub(WIDTH / 2).min(line.len().saturating_sub(WIDTH));
    let end = line.len().min(first + WIDTH);
    let shown: String = line[first..end].iter().collect();
    let [head, tail] = [first > 0, end < line.len()].map(|is_cut| if is_cut { "..." } else { "" });
    let indent = " ".repeat(head.len() + column - first);
    let carets = "^".repeat(formula[span].chars().count().min(end - column).max(1));
    format!("  {head}{shown}{tail}\n  {indent}{carets}")
}

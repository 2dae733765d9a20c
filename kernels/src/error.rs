//! The one error type of both crates.

use std::ops::Range;
use std::{fmt, io};

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The cause of an [`Error`], for programs that handle some causes and not others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes, axes or indices do not fit together.
    Shape,
    /// A data type is unknown, or an operation or cast lacks it.
    Type,
    /// An argument or element has a value that the operation cannot take.
    Value,
    /// A formula is malformed, or uses a name that does not exist.
    Formula,
    /// A size is past a limit, or memory ran out.
    Size,
    /// The device lacks an instruction set or aspect, or could not start.
    Device,
    /// A file's contents are not what its format requires.
    Format,
    /// The operating system refused to read or write.
    Io,
    /// A queued kernel panicked, or one that it depends on failed.
    Kernel,
}

/// Why a call failed. Its message names the values at fault.
///
/// ```
/// # use ufunctor_kernels::{element::DType, error::ErrorKind};
/// let error = "float128".parse::<DType>().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Type);
/// assert!(error.to_string().contains("float128"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Range<usize>>,
    io_kind: Option<io::ErrorKind>,
}

impl Error {
    /// An error of your own, such as a host task can fail with.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), span: None, io_kind: None }))
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The bytes of the formula that are at fault, if the error is in a formula.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.span.clone()
    }

    /// Why the operating system refused, such as `NotFound`, if the kind is [`ErrorKind::Io`].
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {}", self.0.kind, self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, cause.to_string());
        error.0.io_kind = Some(cause.kind());
        error
    }
}

/// Puts `context` and a colon before the message.
#[cold]
pub fn within(context: impl fmt::Display, mut error: Error) -> Error {
    error.0.message = format!("{context}: {}", error.0.message);
    error
}

/// Points `error` at a place in a formula, unless it has a place already.
#[cold]
pub fn at(mut error: Error, span: Option<Range<usize>>) -> Error {
    error.0.span = error.0.span.take().or(span);
    error
}

/// `error!(Shape, "no axis {axis}")` is an [`Error`] of that kind.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`error!`] from the enclosing function.
#[macro_export]
macro_rules! bail {
    ($($arguments:tt)+) => {
        return Err($crate::error!($($arguments)+))
    };
}

/// Joins `items` with commas, for a message.
pub fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `count` and a noun that is plural if need be, for a message.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The text `; did you mean …?` for the candidate nearest to `name`, or nothing if none is near.
pub fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let lowercase = name.to_lowercase();
    let near = |candidate: &'a str| {
        let allowed = candidate.len().div_ceil(3);
        let comparable = candidate.len().abs_diff(name.len()) <= allowed;
        let distance = comparable.then(|| strsim::osa_distance(&lowercase, candidate))?;
        (distance <= allowed && distance < name.len()).then_some((distance, candidate))
    };
    let rank =
        |&(distance, candidate): &(usize, &str)| (distance, candidate.len().abs_diff(name.len()));
    let nearest = candidates.into_iter().filter_map(near).min_by_key(rank);
    nearest.map_or_else(String::new, |(_, candidate)| format!("; did you mean `{candidate}`?"))
}

//! Getting bytes safely into a file or a stream. Nothing here knows the formats.

#[cfg(unix)]
mod access;
#[cfg(target_os = "linux")]
mod acl;
mod destination;
#[cfg(any(unix, feature = "cli"))]
mod identity;
mod lock;
mod replaceable;
mod staged;
mod stream;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub(super) use self::destination::Destination;
#[cfg(feature = "cli")]
pub use self::identity::Identity;
pub(super) use self::lock::Locks;
pub use self::staged::Staged;
use super::io_error;
use crate::{ArrayView, Result};

/// What a format writes to.
pub(super) struct Output<'a> {
    pub bytes: BufWriter<&'a File>,
    /// Whether what has been written cannot be gone back to.
    #[cfg_attr(not(feature = "npz"), expect(dead_code))]
    pub is_stream: bool,
}

impl Output<'_> {
    fn fill(
        file: &File,
        is_stream: bool,
        write: impl FnOnce(&mut Output) -> Result<()>,
    ) -> Result<()> {
        let mut output = Output { bytes: BufWriter::new(file), is_stream };
        write(&mut output)?;
        output.bytes.flush().map_err(io_error)
    }
}

pub(super) fn write_elements(output: &mut impl Write, array: &ArrayView) -> Result<()> {
    array.try_for_each_bytes(|piece| output.write_all(piece)).map_err(io_error)
}

fn refusal<T>(kind: io::ErrorKind, reason: &str) -> io::Result<T> {
    Err(io::Error::new(kind, reason))
}

/// None in place of the error that a file does not exist.
fn if_exists<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The folder of a file whose path is absolute.
fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

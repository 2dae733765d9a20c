//! Getting bytes safely into a file or a stream. Nothing here knows the formats.

#[cfg(unix)]
mod access;
#[cfg(target_os = "linux")]
mod acl;
mod destination;
mod identity;
mod lock;
mod paced;
mod replaceable;
mod staged;
mod stream;

use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;

pub(super) use self::destination::Destination;
#[cfg(feature = "safetensors")]
pub use self::identity::Identity;
pub(super) use self::lock::Locks;
pub(super) use self::paced::Paced;
pub(super) use self::staged::Draft;
pub use self::staged::Staged;
use super::computation::Progress;
use super::io_error;
use super::source::Source;
use crate::{Result, bail};

/// What a format writes to.
pub(super) struct Output {
    pub bytes: BufWriter<Paced>,
    /// Whether what has been written cannot be gone back to.
    #[cfg_attr(not(feature = "npz"), expect(dead_code))]
    pub is_stream: bool,
}

impl Output {
    /// Copies a part of another file, within the operating system where that can.
    pub fn copy(&mut self, source: &Source, range: Range<u64>, progress: Progress) -> Result<()> {
        const PIECE: u64 = 8 << 20;
        const SHORTEST_DIRECT: u64 = 64 << 10;
        for start in range.clone().step_by(PIECE as usize) {
            let len = PIECE.min(range.end - start);
            let mut piece = source.at(start)?.take(len);
            let copied = match len < SHORTEST_DIRECT {
                true => io::copy(&mut piece, &mut self.bytes as &mut dyn Write),
                false => self.bytes.flush().and_then(|()| self.bytes.get_mut().copy(&mut piece)),
            };
            if copied.map_err(io_error)? != len {
                bail!(Format, "a file was truncated while it was being copied");
            }
            progress((start + len - range.start) as f64 / (range.end - range.start) as f64)?;
        }
        Ok(())
    }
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

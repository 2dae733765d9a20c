//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::{failed_to, io_error};
use crate::Result;

/// What a format writes to.
pub(super) type Output<'a> = BufWriter<&'a File>;

/// A finished file that waits, unseen, to replace its target. Dropping it deletes it.
/// [`stage`](super::stage) makes one.
#[derive(Debug)]
#[must_use = "the file is deleted unless it is committed"]
pub struct Staged {
    target: PathBuf,
    /// None for a device or a pipe, which cannot be replaced and was written to directly.
    temporary: Option<AtomicWriteFile>,
}

impl Staged {
    pub(super) fn new(path: &Path, write: impl FnOnce(&mut Output) -> Result<()>) -> Result<Self> {
        let target = follow_links(path).map_err(io_error)?;
        // Opening refuses what a plain write would, such as a directory or a read-only file.
        match File::options().write(true).open(path) {
            // `/dev/stdout` can lead to a file that has no name to replace.
            Ok(existing) if !target.is_file() => {
                write_buffered(&existing, write)?;
                return Ok(Self { target: path.to_owned(), temporary: None });
            }
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(io_error(cause)),
            _ => {}
        }
        let temporary = AtomicWriteFile::open(&target).map_err(io_error)?;
        write_buffered(temporary.as_file(), write)?;
        // Some file systems report a full disk only now, which must be before any file is committed.
        temporary.sync_all().map_err(io_error)?;
        Ok(Self { target, temporary: Some(temporary) })
    }

    /// Gives the file its name in one step, replacing any file that had it.
    ///
    /// # Errors
    /// If the operating system refuses the renaming.
    pub fn commit(self) -> Result<()> {
        let Some(temporary) = self.temporary else { return Ok(()) };
        temporary.commit().map_err(|cause| failed_to("write", &self.target, io_error(cause)))
    }
}

fn write_buffered(file: &File, write: impl FnOnce(&mut Output) -> Result<()>) -> Result<()> {
    let mut output = BufWriter::new(file);
    write(&mut output)?;
    io::Write::flush(&mut output).map_err(io_error)
}

/// The file that writing to `path` would reach. Unlike with `canonicalize`, it need not exist.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MOST_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = path.with_file_name(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

//! Files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::{failed_to, io_error};
use crate::Result;

/// What a format writes to.
pub(super) type Output<'a> = BufWriter<&'a File>;

/// A finished file that waits beside its target under a hidden name. Dropping it deletes it.
/// [`stage`](super::stage) makes one.
#[derive(Debug)]
#[must_use = "the file is deleted unless it is committed"]
pub struct Staged {
    target: PathBuf,
    /// None for a device or a pipe, which cannot be replaced and was written to directly.
    temporary: Option<TempPath>,
}

impl Staged {
    pub(super) fn new(path: &Path, write: impl FnOnce(&mut Output) -> Result<()>) -> Result<Self> {
        let target = follow_links(path).map_err(io_error)?;
        // Opening refuses what a plain write would, such as a directory or a read-only file.
        let permissions = match File::options().write(true).open(path) {
            Ok(existing) => {
                let metadata = existing.metadata().map_err(io_error)?;
                // `/dev/stdout` can lead to a file that has no name to replace.
                if !metadata.is_file() || !target.exists() {
                    write_buffered(&existing, write)?;
                    return Ok(Self { target: path.to_owned(), temporary: None });
                }
                Some(metadata.permissions())
            }
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Err(cause) => return Err(io_error(cause)),
        };
        let (file, temporary) = create_beside(&target, permissions).map_err(io_error)?.into_parts();
        write_buffered(&file, write)?;
        file.sync_all().map_err(io_error)?;
        Ok(Self { target, temporary: Some(temporary) })
    }

    /// Gives the file its name in one step, replacing any file that had it.
    ///
    /// # Errors
    /// If the operating system refuses the renaming.
    pub fn commit(self) -> Result<()> {
        let Some(temporary) = self.temporary else { return Ok(()) };
        let renamed = temporary.persist(&self.target);
        renamed.map_err(|refusal| failed_to("write", &self.target, io_error(refusal.error)))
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

/// A new file in the folder of `target`, with these permissions or else those of any new file.
fn create_beside(target: &Path, permissions: Option<Permissions>) -> io::Result<NamedTempFile> {
    let mut options = File::options();
    options.write(true).create_new(true);
    // Nobody may open the successor of a private file, even before its permissions are set.
    #[cfg(unix)]
    if permissions.is_some() {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let folder = target.parent().unwrap_or(target);
    let file =
        tempfile::Builder::new().prefix(".ufunctor-").make_in(folder, |path| options.open(path))?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    Ok(file)
}

//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use atomic_write_file::AtomicWriteFile;

use super::stream::Stream;
use super::{Destination, Output, Paced, folder_of, replaceable};
use crate::Result;
use crate::io::io_error;
use crate::io::message::failed_to;

/// A finished file that waits, unseen, to replace its target. Dropping it deletes it.
/// [`stage`](crate::io::stage) makes one.
#[derive(Debug)]
#[must_use = "the file is deleted unless it is committed"]
pub struct Staged {
    /// None for a stream, which cannot be replaced and was written to directly.
    pending: Option<Pending>,
}

#[derive(Debug)]
struct Pending {
    temporary: AtomicWriteFile,
    target: PathBuf,
}

/// A file that is being written. Dropping it deletes it, unless it is a stream.
pub(in crate::io) struct Draft {
    file: Arc<File>,
    goal: Goal,
}

enum Goal {
    File(Pending),
    Stream(Stream),
    /// A stream that gets the bytes at the end, from a temporary file.
    Later(Stream),
}

impl Draft {
    /// Starts a file of about this many bytes. If it `seeks`, a stream gets nothing until the end.
    pub fn new(destination: &Destination, bytes: u64, seeks: bool) -> Result<Self> {
        let open = || {
            destination.check()?;
            Ok(match destination {
                Destination::File(target) => {
                    replaceable::check_room(target, bytes)?;
                    let temporary = open_temporary(target)?;
                    let (file, target) = (temporary.as_file().try_clone()?, target.clone());
                    (file, Goal::File(Pending { temporary, target }))
                }
                Destination::Stream(stream) if seeks => {
                    (tempfile::tempfile()?, Goal::Later(stream.clone()))
                }
                Destination::Stream(stream) => (stream.open()?, Goal::Stream(stream.clone())),
            })
        };
        let (file, goal) = open().map_err(io_error)?;
        Ok(Self { file: Arc::new(file), goal })
    }

    pub fn output(&self) -> Output {
        let is_hurried = matches!(self.goal, Goal::File(_));
        let bytes = BufWriter::with_capacity(64 << 10, Paced::new(&self.file, is_hurried));
        Output { bytes, is_stream: matches!(self.goal, Goal::Stream(_)) }
    }

    /// Its output must have been flushed.
    pub fn finish(self) -> Result<Staged> {
        let pending = match self.goal {
            // Some file systems report a full disk only now, which must be before any file is committed.
            Goal::File(pending) => pending.temporary.sync_all().map(|()| Some(pending)),
            Goal::Stream(stream) => stream.end(&self.file).map(|()| None),
            Goal::Later(stream) => stream.open().and_then(|mut file| {
                (&*self.file).rewind()?;
                io::copy(&mut &*self.file, &mut file)?;
                stream.end(&file).map(|()| None)
            }),
        };
        Ok(Staged { pending: pending.map_err(io_error)? })
    }
}

impl Staged {
    /// Writes a file of about this many bytes.
    pub(in crate::io) fn new(
        destination: &Destination,
        bytes: u64,
        write: impl FnOnce(&mut Output) -> Result<()>,
    ) -> Result<Self> {
        let draft = Draft::new(destination, bytes, false)?;
        let mut output = draft.output();
        write(&mut output)?;
        output.bytes.flush().map_err(io_error)?;
        draft.finish()
    }

    /// Finds what would stop a file from being staged and committed, and leaves no trace.
    #[cfg(feature = "cli")]
    pub(in crate::io) fn rehearse(destination: &Destination) -> Result<()> {
        match destination {
            Destination::File(_) => Draft::new(destination, 0, false).map(drop),
            Destination::Stream(_) => destination.check().map_err(io_error),
        }
    }

    /// Gives the file its name in one step, replacing any file that had it.
    ///
    /// # Errors
    /// If the operating system refuses the renaming.
    pub fn commit(self) -> Result<()> {
        let Some(Pending { temporary, target }) = self.pending else {
            return Ok(());
        };
        let written = temporary.metadata();
        temporary.commit().map_err(|cause| {
            let _ = written.and_then(|written| remove_temporary(&target, &written));
            failed_to("write", &target, io_error(cause))
        })
    }
}

#[cfg(unix)]
fn open_temporary(target: &Path) -> io::Result<AtomicWriteFile> {
    use std::os::unix::fs::OpenOptionsExt as _;

    use atomic_write_file::unix::OpenOptionsExt as _;

    let mut options = AtomicWriteFile::options();
    options.preserve_mode(false).preserve_owner(false);
    let Some(old) = super::if_exists(fs::metadata(target))? else {
        return options.open(target).map_err(in_folder);
    };
    // It is private until it has the old file's permissions.
    let temporary = options.mode(0o600).open(target).map_err(in_folder)?;
    super::access::inherit(temporary.as_file(), target, &old)?;
    Ok(temporary)
}

#[cfg(not(unix))]
fn open_temporary(target: &Path) -> io::Result<AtomicWriteFile> {
    AtomicWriteFile::open(target).map_err(in_folder)
}

fn in_folder(cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("no file can be made in its folder: {cause}"))
}

/// A renaming that fails leaves the file under its temporary name, which the crate does not tell.
fn remove_temporary(target: &Path, written: &fs::Metadata) -> io::Result<()> {
    #[cfg(unix)]
    let mark = |file: &fs::Metadata| super::identity::Identity::from(file);
    #[cfg(not(unix))]
    let mark = |file: &fs::Metadata| (file.created().ok(), file.len());
    let prefix = replaceable::temporary_prefix(target);
    for entry in fs::read_dir(folder_of(target))?.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_encoded_bytes())
            && entry.metadata().is_ok_and(|found| mark(&found) == mark(written))
        {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

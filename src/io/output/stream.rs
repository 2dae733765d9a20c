//! Pipes, devices and files that are open already. They cannot be replaced, so are written directly.

use std::fs::File;
use std::io;
use std::path::PathBuf;
#[cfg(unix)]
use std::{
    fs,
    io::ErrorKind,
    os::fd::{BorrowedFd, RawFd},
    os::unix::fs::{FileTypeExt, MetadataExt},
    path::Path,
};

#[cfg(unix)]
use rustix::fs::{Access, OFlags};

#[cfg(unix)]
use super::refusal;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::io) enum Stream {
    /// A device or a named pipe.
    Device(PathBuf),
    #[cfg(all(windows, feature = "cli"))]
    StandardOutput,
    /// A file that this process has open. It is written at its position, as printing would.
    #[cfg(unix)]
    Descriptor(RawFd),
    /// A file that another process has open. Its position is out of reach, so it is appended to.
    #[cfg(unix)]
    OtherProcess(PathBuf),
    /// An open file with no name to replace. It is written from its start.
    #[cfg(unix)]
    Nameless(PathBuf),
}

impl Stream {
    /// The stream that a path such as `/dev/fd/3` or `/proc/self/fd/3` stands for.
    #[cfg(unix)]
    pub(super) fn descriptor(path: &Path) -> Option<Self> {
        let number: RawFd = path.file_name()?.to_str()?.parse().ok().filter(|&n| n >= 0)?;
        let folder = fs::canonicalize(path.parent()?).ok()?;
        if folder == Path::new("/dev/fd") {
            return Some(Self::Descriptor(number));
        }
        (folder.starts_with("/proc") && folder.ends_with("fd")).then(|| {
            match fs::canonicalize("/proc/self").is_ok_and(|own| folder.starts_with(own)) {
                true => Self::Descriptor(number),
                false => Self::OtherProcess(path.to_owned()),
            }
        })
    }

    /// Treats a file in memory or a temporary one, which the program made for itself and can only
    /// name by its descriptor, as a whole file. So what is saved under a path loads from it.
    #[cfg(unix)]
    pub fn rewind_if_nameless(&mut self) {
        if let Self::Descriptor(number @ 3..) = *self
            && let Ok(file) = duplicate(number)
            && file.metadata().is_ok_and(|found| found.is_file() && found.nlink() == 0)
            && rustix::fs::fcntl_getfl(&file).is_ok_and(|flags| !flags.contains(OFlags::APPEND))
        {
            *self = Self::Nameless(format!("/dev/fd/{number}").into());
        }
    }

    /// A pipe is not opened here: that would wait for a reader, and then show it an end of file.
    pub(super) fn check(&self) -> io::Result<()> {
        #[cfg(unix)]
        match self {
            Self::Descriptor(number) => {
                let flags = rustix::fs::fcntl_getfl(duplicate(*number)?)?;
                if !flags.intersects(OFlags::WRONLY | OFlags::RDWR) {
                    return refusal(ErrorKind::PermissionDenied, "it is open only for reading");
                }
            }
            Self::Device(path) | Self::OtherProcess(path) | Self::Nameless(path) => {
                if fs::metadata(path)?.file_type().is_socket() {
                    return refusal(ErrorKind::Unsupported, "it is a socket");
                }
                rustix::fs::access(path, Access::WRITE_OK)?;
            }
        }
        Ok(())
    }

    /// Cuts off what a file had beyond the bytes that have replaced its start.
    #[cfg_attr(not(unix), expect(unused_variables, unused_mut))]
    pub(super) fn end(&self, mut file: &File) -> io::Result<()> {
        #[cfg(unix)]
        if let Self::Nameless(_) = self {
            file.set_len(io::Seek::stream_position(&mut file)?)?;
        }
        Ok(())
    }

    pub(super) fn open(&self) -> io::Result<File> {
        match self {
            Self::Device(path) => File::options().write(true).open(path),
            #[cfg(all(windows, feature = "cli"))]
            Self::StandardOutput => Ok(std::os::windows::io::AsHandle::as_handle(&io::stdout())
                .try_clone_to_owned()?
                .into()),
            #[cfg(unix)]
            Self::Descriptor(number) => {
                let file = duplicate(*number)?;
                let kind = file.metadata()?.file_type();
                // A full pipe must make us wait, even if its other users have asked not to.
                let would_fail = (kind.is_fifo() || kind.is_char_device())
                    && rustix::fs::fcntl_getfl(&file)?.contains(OFlags::NONBLOCK);
                match would_fail {
                    true => File::options().write(true).open(format!("/dev/fd/{number}")),
                    false => Ok(file),
                }
            }
            #[cfg(unix)]
            Self::OtherProcess(path) => File::options().append(true).open(path),
            #[cfg(unix)]
            Self::Nameless(path) => File::options().write(true).open(path),
        }
    }
}

/// A second handle that shares the descriptor's position, and whether it appends.
#[cfg(unix)]
fn duplicate(number: RawFd) -> io::Result<File> {
    if fs::symlink_metadata(format!("/dev/fd/{number}")).is_err() {
        return refusal(ErrorKind::NotFound, &format!("descriptor {number} is not open"));
    }
    // SAFETY: the descriptor is open, and the caller, who named it, lends it for the writing. It is
    // borrowed only to be duplicated, and is not closed.
    let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
    Ok(descriptor.try_clone_to_owned()?.into())
}

//! What writing to a path would reach.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Component, Path, PathBuf, Prefix};

use super::stream::Stream;
use super::{if_exists, refusal, replaceable};
use crate::io::hub_cache;

#[derive(Debug, PartialEq, Eq)]
pub(in crate::io) enum Destination {
    /// A file that is made or replaced by renaming. Its path is absolute, and is not a link.
    File(PathBuf),
    Stream(Stream),
}

impl Destination {
    /// Follows symbolic links. Unlike with `canonicalize`, the file need not exist.
    pub fn of(path: &Path) -> io::Result<Self> {
        const MOST_LINKS: usize = 40;
        if path.as_os_str().is_empty() {
            return refusal(ErrorKind::NotFound, "the path is empty");
        }
        check_names_a_file(path)?;
        let mut path = path::absolute(path)?;
        for _ in 0..=MOST_LINKS {
            // The link in `/proc/self/fd` leads to a file's name, but stands for the open file.
            #[cfg(unix)]
            if let Some(stream) = Stream::descriptor(&path) {
                return Ok(Self::Stream(stream));
            }
            if !path.is_symlink() {
                return Self::at(path);
            }
            if hub_cache::is_in_snapshot(&path) {
                return refusal(
                    ErrorKind::PermissionDenied,
                    "it is a link in Hugging Face's cache, whose files are shared; write to another folder",
                );
            }
            let next = fs::read_link(&path)?;
            check_names_a_file(&next)?;
            path.set_file_name(next);
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }

    #[cfg(feature = "cli")]
    pub fn standard_output() -> Self {
        #[cfg(unix)]
        return Self::Stream(Stream::Descriptor(1));
        #[cfg(windows)]
        return Self::Stream(Stream::StandardOutput);
    }

    /// Refuses files of this many bytes beside this one, if its disk has no room for them.
    #[cfg(feature = "safetensors")]
    pub fn check_room(&self, bytes: u64) -> io::Result<()> {
        if let Self::File(path) = self { replaceable::check_room(path, bytes) } else { Ok(()) }
    }

    fn at(path: PathBuf) -> io::Result<Self> {
        // Windows has no metadata for devices such as `NUL`.
        if let Some(Component::Prefix(prefix)) = path.components().next()
            && let Prefix::DeviceNS(_) = prefix.kind()
        {
            return Ok(Self::Stream(Stream::Device(path)));
        }
        match if_exists(fs::metadata(&path))? {
            Some(found) if found.is_dir() => refusal(ErrorKind::IsADirectory, "it is a directory"),
            Some(found) if !found.is_file() => Ok(Self::Stream(Stream::Device(path))),
            _ => Ok(Self::File(path)),
        }
    }

    /// Finds what would stop the writing, as far as that can be known without doing it.
    pub fn check(&self) -> io::Result<()> {
        match self {
            Self::File(path) => replaceable::check(path),
            Self::Stream(stream) => stream.check(),
        }
    }
}

/// `Path`'s own methods ignore a last `/` or `/.`, and would take `folder/` for a file.
fn check_names_a_file(path: &Path) -> io::Result<()> {
    match path.to_string_lossy().rsplit(path::is_separator).next() {
        Some("" | "." | "..") => {
            refusal(ErrorKind::IsADirectory, "it names a directory; add the name of a file")
        }
        _ => Ok(()),
    }
}

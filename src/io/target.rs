//! A path that is to be written in a format, and what an archive there already holds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::contents::Contents;
use super::entry::{Entry, Kind};
use super::format::Format;
use super::io_error;
use super::message::{clipped, failed_to, printable};
use super::output::{Destination, Locks, Output, Staged};
use super::source::Source;
use crate::array::layout::checked_len;
use crate::{Error, Result, bail, error};

/// An array and its name in a file.
pub(super) type Named<'a> = (&'a str, Contents<'a>);

/// The name of an array that was given none.
pub(super) const DEFAULT_KEY: &str = "result";

/// What the command calls its standard input and output.
#[cfg(feature = "cli")]
pub const STANDARD_STREAM: &str = "-";

pub(super) struct Target {
    /// As it was given, for errors to show.
    pub path: PathBuf,
    pub format: Format,
    pub destination: Destination,
}

/// An archive whose entries go into its replacement.
enum Kept {
    Nothing,
    #[cfg(feature = "npz")]
    Npz(super::npz::Index),
    #[cfg(feature = "safetensors")]
    Safetensors(Source, super::safetensors::Index),
}

impl Target {
    pub fn new(path: &Path) -> Result<Self> {
        let destination =
            Destination::of(path).map_err(|cause| failed_to("write", path, io_error(cause)))?;
        Ok(Self { path: path.to_owned(), format: Format::of(path), destination })
    }

    /// As [`new`](Self::new), but `-` is standard output, as a `.npy` file.
    #[cfg(feature = "cli")]
    pub fn for_command(path: &Path) -> Result<Self> {
        if path.as_os_str() != STANDARD_STREAM {
            return Self::new(path);
        }
        let path = if cfg!(unix) { "/dev/stdout" } else { "standard output" }.into();
        Ok(Self { path, format: Format::Npy, destination: Destination::standard_output() })
    }

    /// Finds what would stop [`stage_keeping`](Self::stage_keeping), whatever the arrays are.
    #[cfg(feature = "cli")]
    pub fn rehearse(&self) -> Result<()> {
        let outcome = Staged::rehearse(&self.destination).and_then(|()| self.kept());
        outcome.map(drop).map_err(|cause| self.failed(cause))
    }

    /// Writes a file of just these entries.
    pub fn stage(&self, entries: &[Named]) -> Result<Staged> {
        self.stage_with(entries, Kept::Nothing).map_err(|cause| self.failed(cause))
    }

    /// Writes these entries, and the others of an archive that is there. [`lock`] it first.
    pub fn stage_keeping(&self, entries: &[Named]) -> Result<Staged> {
        let staged = self.kept().and_then(|kept| self.stage_with(entries, kept));
        staged.map_err(|cause| self.failed(cause))
    }

    pub fn check_key(&self, #[allow(unused_variables)] key: &str) -> Result<()> {
        match self.format {
            #[cfg(feature = "npz")]
            Format::Npz => super::npz::check_key(key),
            #[cfg(feature = "safetensors")]
            Format::Safetensors | Format::Sharded => super::safetensors::check_key(key),
            _ => Ok(()),
        }
    }

    /// Refuses entries that one file of this format cannot hold.
    pub fn check_entries(&self, entries: &[Entry]) -> Result<()> {
        let mut keys = HashSet::new();
        for entry in entries {
            let name = || clipped(entry.name());
            self.check_entry(entry).map_err(|cause| match self.format.is_archive() {
                true => error::within(format_args!("`{}`", name()), cause),
                false => cause,
            })?;
            if self.format.is_archive() && !keys.insert(entry.name()) {
                bail!(Value, "the name `{}` is repeated", name());
            }
        }
        Ok(())
    }

    fn check_entry(&self, entry: &Entry) -> Result<()> {
        match entry.kind {
            Kind::Known(dtype) => {
                self.format.check_has(dtype)?;
                checked_len(entry.shape(), dtype.size())?;
            }
            Kind::Foreign { format, .. } if format == self.format.of_parts() => {}
            Kind::Foreign { ref name, format, .. } => {
                bail!(
                    Type,
                    "it holds `{}`, which can only be copied to another .{format} file",
                    clipped(name)
                )
            }
        }
        #[cfg(feature = "safetensors")]
        if self.format.of_parts() == Format::Safetensors {
            super::safetensors::check_entry(entry)?;
        }
        self.check_key(entry.name())
    }

    fn check_is_one_file(&self) -> Result<()> {
        if self.format == Format::Sharded {
            bail!(
                Value,
                "a sharded checkpoint is written whole, by `ufunctor map` or `io::Writer`"
            );
        }
        Ok(())
    }

    pub fn failed(&self, cause: Error) -> Error {
        failed_to("write", &self.path, cause)
    }

    /// The file, if it is an archive that can have entries already.
    fn archive(&self) -> Option<&Path> {
        match &self.destination {
            Destination::File(path) if self.format.is_archive() => Some(path),
            _ => None,
        }
    }

    fn kept(&self) -> Result<Kept> {
        self.check_is_one_file()?;
        // An empty file, such as mktemp makes, has nothing to lose.
        let is_empty = |path: &&Path| match path.metadata() {
            Ok(found) => found.len() == 0,
            Err(cause) => cause.kind() == std::io::ErrorKind::NotFound,
        };
        let Some(path) = self.archive().filter(|path| !is_empty(path)) else {
            return Ok(Kept::Nothing);
        };
        let kept = Source::open(path).and_then(|source| Kept::read(source, self.format));
        let context = "it exists, and what it holds cannot be kept (remove it to start afresh)";
        kept.map_err(|cause| error::within(context, cause))
    }

    fn stage_with(&self, arrays: &[Named], kept: Kept) -> Result<Staged> {
        let entries: Vec<Entry> =
            arrays.iter().map(|(key, contents)| contents.entry(key)).collect();
        self.check_is_one_file()?;
        self.check_entries(&entries)?;
        Staged::new(&self.destination, total_bytes(&entries), |output| {
            write(output, self.format, arrays, kept)
        })
    }
}

pub(super) fn total_bytes<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> u64 {
    entries.into_iter().map(Entry::byte_len).fold(0, u64::saturating_add)
}

impl Kept {
    #[cfg_attr(not(any(feature = "npz", feature = "safetensors")), expect(unused_variables))]
    fn read(source: Source, format: Format) -> Result<Self> {
        match format {
            #[cfg(feature = "npz")]
            Format::Npz => {
                let mut index = super::npz::Index::read(&source)?;
                super::npz::check_can_keep(&mut index)?;
                Ok(Self::Npz(index))
            }
            #[cfg(feature = "safetensors")]
            Format::Safetensors => {
                let index = super::safetensors::Index::read(&source)?;
                Ok(Self::Safetensors(source, index))
            }
            _ => Err(format.left_out()),
        }
    }
}

/// Waits for other writers of the archives among `targets`, and keeps later ones waiting.
pub(super) fn lock<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Result<Locks> {
    let targets: Vec<_> = targets.into_iter().filter(|target| target.archive().is_some()).collect();
    let paths: Vec<_> = targets.iter().filter_map(|target| target.archive()).collect();
    Locks::wait_for(&paths).map_err(|cause| {
        // Checking again tells which of them it was.
        let fault =
            |target: &&Target| Some(target.failed(target.destination.check().err()?.into()));
        targets.iter().find_map(fault).unwrap_or_else(|| targets[0].failed(cause.into()))
    })
}

/// Gives each file its name, in order.
pub(super) fn commit_all(files: Vec<(Target, Staged)>) -> Result<()> {
    let (targets, staged): (Vec<Target>, Vec<Staged>) = files.into_iter().unzip();
    for target in targets.iter().filter(|of| matches!(of.destination, Destination::File(_))) {
        // Writing takes time, in which the folder may have changed.
        target.destination.check().map_err(|cause| target.failed(cause.into()))?;
    }
    let commit = |(done, staged): (usize, Staged)| {
        staged.commit().map_err(|cause| after(&targets[..done], cause))
    };
    staged.into_iter().enumerate().try_for_each(commit)
}

/// Says which files have been replaced, since that cannot be undone.
fn after(replaced: &[Target], cause: Error) -> Error {
    if replaced.is_empty() {
        return cause;
    }
    let paths = error::listed(replaced.iter().map(|target| target.path.display()));
    error::within(format_args!("after writing {}", printable(&paths)), cause)
}

/// Only a stream gets several arrays in a format without keys, and they follow one another.
fn write(output: &mut Output, format: Format, entries: &[Named], kept: Kept) -> Result<()> {
    let mut arrays = entries.iter().map(|(_, array)| array);
    match (format, kept) {
        (Format::Raw, _) => arrays.try_for_each(|array| array.write(&mut output.bytes, format)),
        #[cfg(feature = "npy")]
        (Format::Npy, _) => {
            arrays.try_for_each(|array| super::npy::write(&mut output.bytes, array))
        }
        #[cfg(feature = "npz")]
        (Format::Npz, Kept::Nothing) => super::npz::write(output, entries, None),
        #[cfg(feature = "npz")]
        (_, Kept::Npz(old)) => super::npz::write(output, entries, Some(old)),
        #[cfg(feature = "safetensors")]
        (Format::Safetensors, Kept::Nothing) => super::safetensors::write(output, entries, None),
        #[cfg(feature = "safetensors")]
        (_, Kept::Safetensors(source, old)) => {
            super::safetensors::write(output, entries, Some((&source, &old)))
        }
        #[allow(unreachable_patterns)]
        _ => Err(format.left_out()),
    }
}

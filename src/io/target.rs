//! A path that is to be written in a format, and what an archive there already holds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::format::Format;
use super::io_error;
use super::message::{clipped, failed_to};
use super::output::{Destination, Locks, Output, Staged, write_elements};
use super::source::Source;
use crate::array::layout::checked_len;
use crate::{ArrayView, Error, Result, bail, error};

/// An array and its name in a file.
pub(super) type Entry<'a> = (&'a str, ArrayView<'a>);

/// The name of an array that was given none.
pub(super) const DEFAULT_KEY: &str = "result";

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

    /// Finds what would stop [`stage_keeping`](Self::stage_keeping), whatever the arrays are.
    #[cfg(feature = "cli")]
    pub fn rehearse(&self) -> Result<()> {
        let outcome = Staged::rehearse(&self.destination).and_then(|()| self.kept());
        outcome.map(drop).map_err(|cause| self.failed(cause))
    }

    /// Writes a file of just these entries.
    pub fn stage(&self, entries: &[Entry]) -> Result<Staged> {
        self.stage_with(entries, Kept::Nothing).map_err(|cause| self.failed(cause))
    }

    /// Writes these entries, and the others of an archive that is there. [`lock`] it first.
    pub fn stage_keeping(&self, entries: &[Entry]) -> Result<Staged> {
        let staged = self.kept().and_then(|kept| self.stage_with(entries, kept));
        staged.map_err(|cause| self.failed(cause))
    }

    pub fn check_key(&self, #[allow(unused_variables)] key: &str) -> Result<()> {
        match self.format {
            #[cfg(feature = "npz")]
            Format::Npz => super::npz::check_key(key),
            #[cfg(feature = "safetensors")]
            Format::Safetensors => super::safetensors::check_key(key),
            _ => Ok(()),
        }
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

    fn stage_with(&self, entries: &[Entry], kept: Kept) -> Result<Staged> {
        let mut keys = HashSet::new();
        for (key, array) in entries {
            self.format.check_has(array.dtype())?;
            checked_len(array.shape(), array.dtype().size())?;
            self.check_key(key)?;
            if self.format.is_archive() && !keys.insert(key) {
                bail!(Value, "the name `{}` is repeated", clipped(key));
            }
        }
        Staged::new(&self.destination, |output| write(output, self.format, entries, kept))
    }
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

/// Only a stream gets several arrays in a format without keys, and they follow one another.
fn write(output: &mut Output, format: Format, entries: &[Entry], kept: Kept) -> Result<()> {
    let mut arrays = entries.iter().map(|(_, array)| array);
    match (format, kept) {
        (Format::Raw, _) => arrays.try_for_each(|array| write_elements(&mut output.bytes, array)),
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

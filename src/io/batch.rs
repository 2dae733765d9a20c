//! The outputs of one command: checked before anything is computed, and written all or none.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;

use super::contents::Contents;
use super::format::Format;
use super::message::{clipped, printable};
use super::npz;
use super::output::{Destination, Identity, Locks, Staged};
use super::target::{self, DEFAULT_KEY, Named, Target};
use crate::{DType, Error, Result, error};

/// Where each result of a command goes.
#[derive(Default)]
pub struct Batch {
    files: Vec<File>,
    by_place: HashMap<Place, usize>,
    /// That of each result's file.
    formats: Vec<Format>,
}

/// Files that are written, and wait for their names.
pub struct Ready {
    files: Vec<(Target, Staged)>,
    _locks: Locks,
}

struct File {
    target: Target,
    /// Each key, and which result it gets.
    entries: Vec<(String, usize)>,
    keys: HashSet<String>,
}

/// What all paths to one output have in common.
#[derive(PartialEq, Eq, Hash)]
enum Place {
    File(Identity),
    /// A folder, and a name in it.
    Name(Identity, OsString),
    /// A pipe or device keeps nothing that a second result could overwrite.
    Device(Identity, Format),
}

impl Batch {
    /// Sends the next result to `path`, under `key` if that is an archive.
    ///
    /// # Errors
    /// Of the kind `Value` if the key cannot be used, or an earlier result would be lost. Of another
    /// kind if the file cannot be written, or is an archive whose entries cannot be kept.
    pub fn add(&mut self, path: &Path, key: Option<&str>) -> Result<()> {
        let (target, key) = (Target::for_command(path)?, key.unwrap_or(DEFAULT_KEY));
        target.check_key(key).map_err(|cause| target.failed(cause))?;
        // The name comes first, since another run may have replaced the file under it meanwhile.
        let places = [name_of(&target), place_of(&target)];
        let earlier = places.iter().flatten().find_map(|place| self.by_place.get_key_value(place));
        let index = match earlier {
            Some((place, &index)) => {
                self.files[index].check_can_share(&target, place)?;
                index
            }
            None => {
                target.rehearse()?;
                let index = self.files.len();
                self.by_place.extend(places.into_iter().flatten().map(|place| (place, index)));
                self.files.push(File { target, entries: Vec::new(), keys: HashSet::new() });
                index
            }
        };
        self.files[index].add(key, self.formats.len())?;
        self.formats.push(self.files[index].target.format);
        Ok(())
    }

    /// The format that each result gets.
    pub fn formats(&self) -> &[Format] {
        &self.formats
    }

    /// Whether some result goes to a pipe or a device.
    pub fn has_stream(&self) -> bool {
        self.files.iter().any(File::is_stream)
    }

    /// Checks that each result's format has its type.
    ///
    /// # Errors
    /// If one does not.
    pub fn check_types(&self, dtypes: &[DType]) -> Result<()> {
        self.files.iter().try_for_each(|File { target, entries, .. }| {
            let check = |&(_, result): &(_, usize)| target.format.check_has(dtypes[result]);
            entries.iter().try_for_each(check).map_err(|cause| target.failed(cause))
        })
    }

    /// Writes a result for each call of [`add`](Self::add). No file is replaced yet.
    ///
    /// # Errors
    /// If one cannot be written.
    pub fn stage(mut self, results: &[Contents]) -> Result<Ready> {
        self.check_types(&results.iter().map(Contents::dtype).collect::<Vec<_>>())?;
        // What goes into a stream cannot be taken back, so it waits until the files are ready.
        self.files.sort_by_key(File::is_stream);
        let _locks = target::lock(self.files.iter().map(|file| &file.target))?;
        let stage = |file: File| file.stage(results).map(|staged| (file.target, staged));
        Ok(Ready { files: self.files.into_iter().map(stage).collect::<Result<_>>()?, _locks })
    }
}

impl Ready {
    /// Gives each file its name.
    ///
    /// # Errors
    /// If the operating system refuses.
    pub fn commit(self) -> Result<()> {
        target::commit_all(self.files)
    }
}

impl File {
    fn is_stream(&self) -> bool {
        matches!(self.target.destination, Destination::Stream(_))
    }

    /// Whether results for `other`, which leads to this file too, can be written along with these.
    fn check_can_share(&self, other: &Target, place: &Place) -> Result<()> {
        let Self { target, .. } = self;
        let can_share = match place {
            _ if target.format != other.format => false,
            Place::Name(..) => target.format.is_archive(),
            // Hard links would part when one is replaced, and two descriptors can overwrite each other.
            Place::File(_) => target.destination == other.destination,
            Place::Device(..) => true,
        };
        match (can_share, target.path == other.path) {
            (true, _) => Ok(()),
            (false, true) => Err(clash(target.path.display().to_string())),
            (false, false) => Err(clash(format!(
                "{} and {}, which are one file",
                target.path.display(),
                other.path.display()
            ))),
        }
    }

    fn add(&mut self, key: &str, result: usize) -> Result<()> {
        let Target { path, format, .. } = &self.target;
        // A key of a .npz file may have its suffix or not.
        let stem = key.strip_suffix(npz::SUFFIX).filter(|_| *format == Format::Npz).unwrap_or(key);
        if format.is_archive() && !self.keys.insert(stem.to_owned()) {
            let (key, path) = (clipped(stem), path.display());
            return Err(clash(format!(
                "the key `{key}` of {path}; give each its own, as {path}:KEY"
            )));
        }
        self.entries.push((key.to_owned(), result));
        Ok(())
    }

    fn stage(&self, results: &[Contents]) -> Result<Staged> {
        let entries: Vec<Named> =
            self.entries.iter().map(|(key, result)| (&**key, results[*result].clone())).collect();
        self.target.stage_keeping(&entries)
    }
}

fn name_of(target: &Target) -> Option<Place> {
    let Destination::File(path) = &target.destination else { return None };
    let (folder, name) = (Identity::of(path.parent()?).ok()?, path.file_name()?);
    // The usual file systems of these ignore the case of letters.
    Some(match cfg!(any(windows, target_vendor = "apple")) {
        true => Place::Name(folder, name.to_string_lossy().to_lowercase().into()),
        false => Place::Name(folder, name.to_owned()),
    })
}

fn place_of(target: &Target) -> Option<Place> {
    let identity = Identity::of(&target.path).ok()?;
    Some(match target.path.is_file() {
        true => Place::File(identity),
        false => Place::Device(identity, target.format),
    })
}

fn clash(what: String) -> Error {
    error!(Value, "two results cannot share {}", printable(&what))
}

//! What only the command asks of a writer.

use std::path::Path;

pub use super::Finished;
use super::Writer;
use crate::Result;
use crate::io::computation::Progress;
use crate::io::contents::Contents;
use crate::io::entry::Entry;
use crate::io::format::Format;
use crate::io::output::{Destination, Staged};
use crate::io::reader::Reader;
use crate::io::sharded::Division;
use crate::io::target::Target;

/// A file that is to be made from another, and is known to be writable.
pub struct Remake(Target);

impl Remake {
    /// Finds what would stop the writing, whatever the entries are.
    pub fn check(path: &Path) -> Result<Self> {
        let target = Target::for_command(path)?;
        Staged::rehearse(&target.destination).map_err(|cause| target.failed(cause))?;
        Ok(Self(target))
    }

    /// The format that the file gets.
    pub fn format(&self) -> Format {
        self.0.format
    }

    /// Whether it is a pipe or a device.
    pub fn is_stream(&self) -> bool {
        matches!(self.0.destination, Destination::Stream(_))
    }

    /// Starts the file, with the metadata and shards of `old`. Each entry comes with the name of the one
    /// that it is made from.
    pub fn begin(self, entries: Vec<(Entry, &str)>, old: &Reader) -> Result<Writer> {
        let (Self(target), (entries, origins)): (_, (Vec<_>, Vec<_>)) =
            (self, entries.into_iter().unzip());
        match old.archive.as_ref().and_then(|archive| archive.as_sharded()) {
            Some(index) if target.format == Format::Sharded => {
                let division = Division::like(&target.path, &entries, (index, &old.path), &origins);
                Writer::sharded(target, entries, division)
            }
            _ => Writer::with_notes(target, entries, old.notes()?),
        }
    }
}

/// [`Writer::write`] for a result of a formula.
pub fn write_contents(writer: &mut Writer, name: &str, contents: &Contents) -> Result<()> {
    writer.write_contents(name, contents)
}

/// [`Writer::copy`], which tells of its progress.
pub fn copy_entry(
    writer: &mut Writer,
    name: &str,
    from: &mut Reader,
    progress: Progress,
) -> Result<()> {
    writer.copy_with(name, from, progress)
}

/// All of [`Writer::finish`] but the naming.
pub fn stage_entries(writer: Writer) -> Result<Finished> {
    writer.stage()
}

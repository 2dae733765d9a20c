//! Writing a file entry by entry, so that only a part of one entry is in memory at a time.

#[cfg(feature = "cli")]
pub(super) mod command;
mod part;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use self::part::Part;
use super::computation::{Computation, Progress};
use super::contents::Contents;
use super::entry::Entry;
use super::format::Format;
use super::message::{clipped, failed_to};
use super::notes::Notes;
use super::output::Staged;
use super::reader::Reader;
use super::save::whole_file;
#[cfg(feature = "safetensors")]
use super::sharded::{Division, NewIndex};
use super::target::{self, Target};
use crate::array::layout::Tuple;
use crate::expr::Flattened;
use crate::{Device, Error, Expr, Result, bail, error};

/// A file whose entries are declared first, and then written one by one, in any order.
///
/// A result goes to the file as it is computed, so neither the file nor an entry need fit in memory.
/// Nothing appears until [`finish`](Self::finish), and dropping the writer leaves no trace.
///
/// ```
/// # #[cfg(feature = "safetensors")] {
/// use ufunctor::io::{self, Entry, Reader, Writer};
/// use ufunctor::{DType, Lazy};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let (input, output) = (folder.path().join("a.safetensors"), folder.path().join("b.safetensors"));
/// # io::save_named(&input, [("weight", &[0.5_f32, 2.0])])?;
/// let mut reader = Reader::open(&input)?;
/// let entries = reader.entries()?;
/// let halved = entries.iter().map(|old| Entry::new(old.name(), DType::BFloat16, old.shape()));
/// let mut writer = Writer::create(&output, halved, &reader.metadata()?)?;
/// for entry in &entries {
///     writer.write(entry.name(), reader.get(entry.name())?.lazy().astype(DType::BFloat16))?;
/// }
/// writer.finish()?;
/// # assert_eq!(io::load(&output)?.to_string(), "[0.5 2. ]");
/// # }
/// # Ok::<(), ufunctor::Error>(())
/// ```
pub struct Writer {
    path: PathBuf,
    format: Format,
    /// The entries that are still to be written, each with its part and its index there.
    missing: HashMap<String, (Entry, usize, usize)>,
    parts: Vec<Part>,
    #[cfg(feature = "safetensors")]
    index: Option<NewIndex>,
    /// Whether an entry has been left half written.
    is_spoiled: bool,
}

/// A file's path, its notes, and the indices of its entries.
type Share = (Target, Notes, Vec<usize>);

impl Writer {
    /// Starts a file in the format of the path's extension. For a `.safetensors.index.json`, it starts
    /// shards of up to 5 GB beside it. A `.npy` or raw file has one entry, and no metadata.
    ///
    /// # Errors
    /// If a name is repeated, the format lacks a type, the file cannot be made, or its disk has no room.
    pub fn create(
        path: impl AsRef<Path>,
        entries: impl IntoIterator<Item = Entry>,
        metadata: &BTreeMap<String, String>,
    ) -> Result<Self> {
        Self::with_notes(
            whole_file(path.as_ref())?,
            entries.into_iter().collect(),
            Notes::of(metadata),
        )
    }

    fn with_notes(target: Target, entries: Vec<Entry>, notes: Notes) -> Result<Self> {
        #[cfg(feature = "safetensors")]
        if target.format == Format::Sharded {
            let division = Division::by_size(&target.path, &entries, &notes);
            return Self::sharded(target, entries, division);
        }
        if !target.format.is_archive() && entries.len() != 1 {
            let cause = error!(
                Value,
                "it holds one array, not {}; use .npz or .safetensors",
                entries.len()
            );
            return Err(target.failed(cause));
        }
        target.check_entries(&entries).map_err(|cause| target.failed(cause))?;
        let (path, format, all) =
            (target.path.clone(), target.format, (0..entries.len()).collect());
        Self::begin(path, format, &entries, vec![(target, notes, all)])
    }

    #[cfg(feature = "safetensors")]
    fn sharded(target: Target, entries: Vec<Entry>, division: Result<Division>) -> Result<Self> {
        let checked = |division| {
            target.check_entries(&entries)?;
            target.destination.check()?;
            target.destination.check_room(target::total_bytes(&entries))?;
            Ok(division)
        };
        let division: Division =
            division.and_then(checked).map_err(|cause| target.failed(cause))?;
        let share = |(path, notes, group): (PathBuf, _, _)| {
            Ok((Target { format: Format::Safetensors, ..Target::new(&path)? }, notes, group))
        };
        let shares = division.shards.into_iter().map(share).collect::<Result<_>>()?;
        let writer = Self::begin(target.path.clone(), Format::Sharded, &entries, shares)?;
        let index = NewIndex { target, text: division.index, inputs: division.inputs };
        Ok(Self { index: Some(index), ..writer })
    }

    fn begin(path: PathBuf, format: Format, entries: &[Entry], shares: Vec<Share>) -> Result<Self> {
        let (mut missing, mut parts) = (HashMap::new(), Vec::new());
        for (target, notes, group) in shares {
            let own: Vec<Entry> = group.iter().map(|&index| entries[index].clone()).collect();
            let part = Part::begin(target, &own, &notes)?;
            missing.extend(
                own.into_iter()
                    .enumerate()
                    .map(|(index, entry)| (entry.name.clone(), (entry, parts.len(), index))),
            );
            parts.push(part);
        }
        Ok(Self {
            path,
            format,
            missing,
            parts,
            #[cfg(feature = "safetensors")]
            index: None,
            is_spoiled: false,
        })
    }

    /// Computes an entry into the file. An array is an expression too.
    ///
    /// # Errors
    /// If no entry of this name, type and shape is still to be written, or the expression fails, or the
    /// file cannot be written. After one of the last two, the writer can only be dropped.
    pub fn write<'a>(&mut self, name: &str, value: impl Into<Expr<'a>>) -> Result<()> {
        let (value, format) = ([value.into()], self.format);
        let Flattened { graph, roots, inputs, .. } =
            Device::with_current(|device| Flattened::new(&value, None, &[], device.settings()))?;
        let computation =
            Computation::new((&graph, &roots), inputs, &|_| format.allows_columns(), &|_| Ok(()))?;
        computation.check_memory(true)?;
        self.write_contents(name, &Contents::Result(&computation, 0))
    }

    /// Copies the reader's entry of this name. Between files of one format its bytes stay as they are,
    /// even if ufunctor lacks its type.
    ///
    /// # Errors
    /// As for [`write`](Self::write) and [`Reader::get`].
    pub fn copy(&mut self, name: &str, from: &mut Reader) -> Result<()> {
        self.copy_with(name, from, &|_| Ok(()))
    }

    fn copy_with(&mut self, name: &str, from: &mut Reader, progress: Progress) -> Result<()> {
        let format = if from.format == Format::Raw { Format::Npy } else { from.format };
        if format.of_parts() != self.format.of_parts() {
            return self.write_contents(name, &Contents::Array(from.get(name)?.view()));
        }
        let (entry, bytes) = from.stored(name)?;
        self.fill(&entry, |part, index| part.copy(index, bytes, progress))
    }

    fn write_contents(&mut self, name: &str, contents: &Contents) -> Result<()> {
        self.fill(&contents.entry(name), |part, index| part.write(index, name, contents))
    }

    fn fill(
        &mut self,
        given: &Entry,
        write: impl FnOnce(&mut Part, usize) -> Result<()>,
    ) -> Result<()> {
        let (part, index) =
            self.claim(given).map_err(|cause| self.failed_on(given.name(), cause))?;
        self.is_spoiled = true;
        write(&mut self.parts[part], index).map_err(|cause| self.failed_on(given.name(), cause))?;
        self.is_spoiled = false;
        Ok(())
    }

    fn claim(&mut self, given: &Entry) -> Result<(usize, usize)> {
        self.check_is_sound()?;
        let Some(&(ref declared, part, index)) = self.missing.get(given.name()) else {
            bail!(Value, "it was not declared, or has been written already");
        };
        if (&declared.kind, declared.shape()) != (&given.kind, given.shape()) {
            let [declared, given] = [declared, given]
                .map(|of| format!("{} of shape {}", clipped(of.type_name()), Tuple(of.shape())));
            bail!(Value, "it was declared as {declared}, not {given}");
        }
        self.missing.remove(given.name());
        Ok((part, index))
    }

    /// Waits until the file is on the disk, and gives it its name in one step, replacing any file that had
    /// it. An index leads to all of its old shards until it leads to all of the new.
    ///
    /// # Errors
    /// If an entry has not been written, or the file cannot be.
    pub fn finish(self) -> Result<()> {
        self.stage()?.commit()
    }

    fn stage(self) -> Result<Finished> {
        let unwritten = |name: &String| error!(Value, "`{}` has not been written", clipped(name));
        let checked =
            self.check_is_sound().and(self.missing.keys().min().map(unwritten).map_or(Ok(()), Err));
        checked.map_err(|cause| failed_to("write", &self.path, cause))?;
        Ok(Finished {
            files: self.parts.into_iter().map(Part::finish).collect::<Result<_>>()?,
            #[cfg(feature = "safetensors")]
            index: self.index,
        })
    }

    fn check_is_sound(&self) -> Result<()> {
        if self.is_spoiled {
            bail!(Value, "an earlier entry failed midway");
        }
        Ok(())
    }

    fn failed_on(&self, name: &str, cause: Error) -> Error {
        match self.format.is_archive() {
            true => failed_to(&format!("write `{}` to", clipped(name)), &self.path, cause),
            false => failed_to("write", &self.path, cause),
        }
    }
}

/// Files that are on the disk, and wait for their names.
pub struct Finished {
    files: Vec<(Target, Staged)>,
    #[cfg(feature = "safetensors")]
    index: Option<NewIndex>,
}

impl Finished {
    /// Gives each file its name.
    pub fn commit(self) -> Result<()> {
        #[cfg(feature = "safetensors")]
        if let Some(index) = self.index {
            return index.commit(self.files);
        }
        target::commit_all(self.files)
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("path", &self.path).finish_non_exhaustive()
    }
}

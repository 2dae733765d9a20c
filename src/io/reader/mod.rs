//! Reading arrays from a file of any format.

#[cfg(feature = "cli")]
pub(super) mod command;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::format::Format;
use super::keys;
use super::message::{clipped, failed_to};
use super::notes::Notes;
use super::signature;
use super::source::Source;
use crate::{Array, DType, Error, Result, bail, error};

/// Reads a `.npy` file, or a `.npz` or `.safetensors` file that holds just one array.
///
/// # Errors
/// As for [`Reader::open`] and [`Reader::only`].
pub fn load(path: impl AsRef<Path>) -> Result<Array> {
    Reader::open(path)?.only()
}

/// The index of a file of named arrays. Untyped bytes are of the `assumed` type.
pub(super) trait Archive: Send + Sync {
    /// In the file's order.
    fn keys(&self) -> Box<dyn Iterator<Item = &str> + '_>;

    /// What the file says of the array with one of those keys.
    fn entry(&mut self, source: &Source, key: &str, assumed: Option<DType>) -> Result<Entry>;

    /// The array of this name, if there is one.
    fn get(&mut self, source: &Source, key: &str, assumed: Option<DType>) -> Result<Option<Array>>;

    /// Where the entry of this name is stored, if there is one.
    fn bytes<'a>(&'a mut self, source: &'a Source, key: &str) -> Result<Option<Bytes<'a>>>;

    fn notes(&self) -> Result<Notes>;

    #[cfg(feature = "cli")]
    fn as_sharded(&self) -> Option<&super::sharded::Index> {
        None
    }
}

/// An entry as it is stored, which a file of the same format can take unchanged.
pub(super) enum Bytes<'a> {
    /// A tensor's elements, or a whole `.npy` file.
    Plain(&'a Source, Range<u64>),
    #[cfg(feature = "npz")]
    Zipped(&'a mut super::npz::Index, usize),
}

/// An open file of arrays. Only the arrays asked for are read, and they outlive the reader.
pub struct Reader {
    pub(super) path: PathBuf,
    pub(super) format: Format,
    source: Source,
    pub(super) archive: Option<Box<dyn Archive>>,
    assumed: Option<DType>,
}

impl Reader {
    /// Opens a file, and reads its index if it is a `.npz` or `.safetensors` file. The
    /// `.safetensors.index.json` of a sharded checkpoint opens as one archive of all its shards.
    ///
    /// # Errors
    /// If the file cannot be read, or its index is damaged.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path.as_ref(), Format::of(path.as_ref()), Source::open(path.as_ref()))
    }

    /// Like [`open`](Self::open), but arrays point into a memory mapping of the file, so that one
    /// of any size is there at once and its pages are read as they are used. Elements that are
    /// misaligned, packed, big-endian or in a `.npz` file are still copied: to memory, or to a temporary
    /// file if they would take more than an eighth of the memory that can be had.
    ///
    /// # Safety
    /// No process may write to the file, or a shard of it, or truncate one, while the reader or any
    /// array or view that came from it is alive. It may be deleted, or replaced by renaming another file over
    /// it, as [`save`](super::save) does; Windows refuses both.
    ///
    /// # Errors
    /// As for [`open`](Self::open), or if the file cannot be mapped.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller vouches for the file.
        let source = Source::open(path.as_ref()).and_then(|source| unsafe { source.mapped() });
        Self::new(path.as_ref(), Format::of(path.as_ref()), source)
    }

    fn new(path: &Path, format: Format, source: Result<Source>) -> Result<Self> {
        let indexed = |source| {
            let archive = read_index(&source, path, format)?;
            Ok(Self { path: path.to_owned(), format, source, archive, assumed: None })
        };
        source.and_then(indexed).map_err(|cause| failed_to("read", path, cause))
    }

    /// Reads untyped elements as `dtype` from now on, or no longer. NumPy saves the types of ml_dtypes, such as
    /// bfloat16, with no more than their size. Elements whose file gives a type keep it.
    pub fn assume(&mut self, dtype: impl Into<Option<DType>>) {
        self.assumed = dtype.into();
    }

    /// The name, type and shape of each array, in the file's order. Only headers are read. A `.npy` file
    /// has one entry, whose name is the file's without its extension.
    ///
    /// # Errors
    /// If a header is damaged.
    pub fn entries(&mut self) -> Result<Vec<Entry>> {
        let keys: Vec<String> = self.unsorted_keys().map(str::to_owned).collect();
        let Some(archive) = &mut self.archive else {
            #[cfg(feature = "npy")]
            let header = super::npy::read_header(&self.source, self.assumed);
            #[cfg(feature = "npy")]
            return Ok(vec![
                header.map_err(|cause| self.failed(cause))?.entry(&self.stem(), Format::Npy),
            ]);
            #[cfg(not(feature = "npy"))]
            return Err(self.failed(Format::Npy.left_out()));
        };
        let entry = |key: &String| {
            archive
                .entry(&self.source, key, self.assumed)
                .map_err(|cause| failed_to_read(key, &self.path, cause))
        };
        keys.iter().map(entry).collect()
    }

    /// The `__metadata__` of a `.safetensors` file, or the comment of a `.npz` file. A sharded checkpoint
    /// has that of all its shards, and the strings in its index's `metadata`.
    ///
    /// # Errors
    /// If it is damaged.
    pub fn metadata(&self) -> Result<BTreeMap<String, String>> {
        self.notes()?.metadata().map_err(|cause| self.failed(cause))
    }

    pub(super) fn notes(&self) -> Result<Notes> {
        let notes = self.archive.as_ref().map(|archive| archive.notes()).transpose();
        Ok(notes.map_err(|cause| self.failed(cause))?.unwrap_or_default())
    }

    /// The names of the arrays, sorted. A `.npy` or raw file has none.
    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<_> = self.unsorted_keys().map(str::to_owned).collect();
        keys.sort_unstable();
        keys
    }

    /// The array of this name. In a `.npz` file the name may have its `.npy` or not.
    ///
    /// # Errors
    /// If there is none, in which case the error gives the nearest keys. If the array is damaged
    /// or has a type that ufunctor lacks, or memory runs out.
    pub fn get(&mut self, key: &str) -> Result<Array> {
        let found = match &mut self.archive {
            Some(archive) => archive.get(&self.source, key, self.assumed),
            None => return self.check_is_stem(key).and_then(|()| self.only()),
        };
        found
            .map_err(|cause| failed_to_read(key, &self.path, cause))?
            .ok_or_else(|| self.lacks(key))
    }

    /// An entry, and where it is stored.
    pub(super) fn stored(&mut self, key: &str) -> Result<(Entry, Bytes<'_>)> {
        if self.archive.is_none() {
            self.check_is_stem(key)?;
            return Ok((
                self.entries()?.remove(0),
                Bytes::Plain(&self.source, 0..self.source.len()),
            ));
        }
        let archive = self.archive.as_mut().expect("it is an archive");
        if archive.bytes(&self.source, key)?.is_none() {
            return Err(self.lacks(key));
        }
        let archive = self.archive.as_mut().expect("it is an archive");
        let entry = archive
            .entry(&self.source, key, self.assumed)
            .map_err(|cause| failed_to_read(key, &self.path, cause))?;
        Ok((entry, archive.bytes(&self.source, key)?.expect("it was found")))
    }

    /// The array of a `.npy` file, or of a `.npz` or `.safetensors` file that holds just one. A
    /// file with another extension is taken to be a `.npy` file.
    ///
    /// # Errors
    /// As for [`get`](Self::get), or if there is not exactly one array.
    pub fn only(&mut self) -> Result<Array> {
        if self.archive.is_none() {
            #[cfg(feature = "npy")]
            return super::npy::read_file(&self.source, self.assumed)
                .map_err(|cause| self.failed(cause));
            #[cfg(not(feature = "npy"))]
            return Err(self.failed(Format::Npy.left_out()));
        }
        if let [key] = self.unsorted_keys().take(2).collect::<Vec<_>>()[..] {
            let key = key.to_owned();
            return self.get(&key);
        }
        Err(self.failed(error!(Value, "it needs a key; {}", keys::summary(self.unsorted_keys()))))
    }

    /// All of the file's bytes as an array with one axis, in the form that
    /// [`Array::from_bytes`] takes.
    ///
    /// # Errors
    /// If the bytes are not a whole number of elements, or memory runs out. If the file is a Git
    /// LFS pointer, unless `dtype` is uint8.
    pub fn raw(&mut self, dtype: DType) -> Result<Array> {
        read_raw(&self.source, dtype).map_err(|cause| self.failed(cause))
    }

    fn unsorted_keys(&self) -> impl Iterator<Item = &str> {
        self.archive.iter().flat_map(|archive| archive.keys())
    }

    fn stem(&self) -> std::borrow::Cow<'_, str> {
        self.path.file_stem().unwrap_or_default().to_string_lossy()
    }

    fn check_is_stem(&self, key: &str) -> Result<()> {
        let cause = || error!(Value, "only .npz and .safetensors files have keys such as `{key}`");
        if key == self.stem() { Ok(()) } else { Err(self.failed(cause())) }
    }

    fn lacks(&self, key: &str) -> Error {
        let advice = keys::suggestions(key, self.unsorted_keys())
            .unwrap_or_else(|| keys::summary(self.unsorted_keys()));
        self.failed(error!(Value, "it has no key `{}`; {advice}", clipped(key)))
    }

    fn failed(&self, cause: Error) -> Error {
        failed_to("read", &self.path, cause)
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("path", &self.path).finish_non_exhaustive()
    }
}

fn failed_to_read(key: &str, path: &Path, cause: Error) -> Error {
    failed_to(&format!("read `{}` from", clipped(key)), path, cause)
}

#[cfg_attr(not(feature = "safetensors"), expect(unused_variables))]
fn read_index(source: &Source, path: &Path, format: Format) -> Result<Option<Box<dyn Archive>>> {
    match format {
        #[cfg(feature = "npz")]
        Format::Npz => Ok(Some(Box::new(super::npz::Index::read(source)?))),
        #[cfg(feature = "safetensors")]
        Format::Safetensors => Ok(Some(Box::new(super::safetensors::Index::read(source)?))),
        #[cfg(feature = "safetensors")]
        Format::Sharded => Ok(Some(Box::new(super::sharded::Index::read(source, path)?))),
        _ if format.is_archive() => Err(format.left_out()),
        _ => Ok(None),
    }
}

fn read_raw(source: &Source, dtype: DType) -> Result<Array> {
    if dtype != DType::Uint8 {
        signature::check_is_downloaded(source)?;
    }
    let (bytes, size) = (source.len(), dtype.size());
    let (bits, element_bits) = (u128::from(bytes) * 8, u128::from(dtype.bits()));
    if !bits.is_multiple_of(element_bits) {
        bail!(
            Format,
            "its {bytes} bytes are not a whole number of {dtype} elements of {size} bytes"
        );
    }
    let len = usize::try_from(bits / element_bits)
        .map_err(|_| error!(Size, "its {bytes} bytes are too many to address"))?;
    source.array(0..bytes, (dtype, Format::Raw.bits_per_byte(dtype)), &[len])
}

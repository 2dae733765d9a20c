//! Reading arrays from a file of any format.

use std::fmt;
use std::path::{Path, PathBuf};

use super::format::Format;
use super::keys;
use super::message::{clipped, failed_to};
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

/// The index of a file of named arrays.
pub(super) trait Archive: Send + Sync {
    fn keys(&self) -> Box<dyn Iterator<Item = &str> + '_>;

    /// The array of this name, if there is one.
    fn get(&mut self, source: &Source, key: &str) -> Result<Option<Array>>;
}

/// An open file of arrays. Only the arrays asked for are read, and they outlive the reader.
pub struct Reader {
    path: PathBuf,
    source: Source,
    archive: Option<Box<dyn Archive>>,
}

impl Reader {
    /// Opens a file, and reads its index if it is a `.npz` or `.safetensors` file.
    ///
    /// # Errors
    /// If the file cannot be read, or its index is damaged.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path.as_ref(), Source::open(path.as_ref()))
    }

    /// Like [`open`](Self::open), but arrays point into a memory mapping of the file, so that one
    /// of any size is there at once and its pages are read as they are used. Elements that are
    /// misaligned, packed, big-endian or in a `.npz` file are still copied.
    ///
    /// # Safety
    /// No process may write to the file or truncate it while the reader, or any array or view
    /// that came from it, is alive. It may be deleted, or replaced by renaming another file over
    /// it, as [`save`](super::save) does; Windows refuses both.
    ///
    /// # Errors
    /// As for [`open`](Self::open), or if the file cannot be mapped.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller vouches for the file.
        let source = Source::open(path.as_ref()).and_then(|source| unsafe { source.mapped() });
        Self::new(path.as_ref(), source)
    }

    fn new(path: &Path, source: Result<Source>) -> Result<Self> {
        let indexed = |source| {
            let archive = read_index(&source, Format::of(path))?;
            Ok(Self { path: path.to_owned(), source, archive })
        };
        source.and_then(indexed).map_err(|cause| failed_to("read", path, cause))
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
        let Some(archive) = &mut self.archive else {
            let cause = error!(Value, "only .npz and .safetensors files have keys such as `{key}`");
            return Err(self.failed(cause));
        };
        let found = archive.get(&self.source, key).map_err(|cause| {
            failed_to(&format!("read `{}` from", clipped(key)), &self.path, cause)
        })?;
        found.ok_or_else(|| {
            let advice = keys::suggestions(key, self.unsorted_keys())
                .unwrap_or_else(|| keys::summary(self.unsorted_keys()));
            self.failed(error!(Value, "it has no key `{}`; {advice}", clipped(key)))
        })
    }

    /// The array of a `.npy` file, or of a `.npz` or `.safetensors` file that holds just one. A
    /// file with another extension is taken to be a `.npy` file.
    ///
    /// # Errors
    /// As for [`get`](Self::get), or if there is not exactly one array.
    pub fn only(&mut self) -> Result<Array> {
        if self.archive.is_none() {
            #[cfg(feature = "npy")]
            return super::npy::read_file(&self.source).map_err(|cause| self.failed(cause));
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

    fn failed(&self, cause: Error) -> Error {
        failed_to("read", &self.path, cause)
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("path", &self.path).finish_non_exhaustive()
    }
}

/// Says what the file is, if its contents show that it is not raw bytes.
#[cfg(feature = "cli")]
pub fn check_is_raw(reader: &Reader) -> Result<()> {
    signature::check_is(&reader.source, Format::Raw).map_err(|cause| reader.failed(cause))
}

#[cfg_attr(not(any(feature = "npz", feature = "safetensors")), expect(unused_variables))]
fn read_index(source: &Source, format: Format) -> Result<Option<Box<dyn Archive>>> {
    match format {
        #[cfg(feature = "npz")]
        Format::Npz => Ok(Some(Box::new(super::npz::Index::read(source)?))),
        #[cfg(feature = "safetensors")]
        Format::Safetensors => Ok(Some(Box::new(super::safetensors::Index::read(source)?))),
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
    source.array(0..bytes, dtype, &[len])
}

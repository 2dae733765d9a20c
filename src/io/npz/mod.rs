//! NumPy's `.npz` format: a zip archive of `.npy` files.

mod directory;
mod outlet;
mod write;

use std::fs::File;
use std::io::{BufReader, Read};

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

pub(super) use self::write::{Builder, check_can_keep, check_key, write};
use super::entry::{Entry, Kind};
use super::format::Format;
use super::notes::Notes;
use super::reader::{Archive, Bytes};
use super::source::Source;
use super::{io_error, npy, signature};
use crate::{Array, DType, Error, Result, bail, error};

pub(super) const SUFFIX: &str = ".npy";

/// Deflate spends at least two bits on a run of 258 bytes.
const GREATEST_DEFLATE_RATIO: u64 = 258 * 4;

/// An entry of an archive that is being read.
#[cfg(feature = "cli")]
pub(super) type Member<'a> = zip::read::ZipFile<'a, BufReader<File>>;

pub(super) struct Index {
    zip: ZipArchive<BufReader<File>>,
    keys: Vec<String>,
}

impl Index {
    pub fn read(source: &Source) -> Result<Self> {
        signature::check_is(source, Format::Npz)?;
        let mut start = Vec::new();
        source.at(0)?.take(8).read_to_end(&mut start).map_err(io_error)?;
        if start.is_empty() {
            bail!(Format, "it is empty, so it is not a .npz file");
        } else if !start.starts_with(b"PK") {
            bail!(Format, "it is not a .npz file: it starts with `{}`", start.escape_ascii());
        }
        directory::check_fits_in_memory(source)?;
        let file = source.at(0)?.try_clone().map_err(io_error)?;
        let zip = ZipArchive::new(BufReader::new(file)).map_err(zip_error)?;

        let files = zip.file_names().flatten().filter(|name| !name.ends_with('/'));
        // As in NumPy, an exact name wins, so `a.npy` keeps its suffix if there is also an `a`.
        let is_free = |stem: &&str| zip.index_for_name(stem).is_none();
        let keys = files
            .map(|name| name.strip_suffix(SUFFIX).filter(is_free).unwrap_or(&name).into())
            .collect();
        Ok(Self { zip, keys })
    }

    /// The bytes of the zip archive's entry with this index, after decompression.
    #[cfg(feature = "cli")]
    pub fn member(&mut self, index: usize) -> Result<Member<'_>> {
        self.zip.by_index(index).map_err(zip_error)
    }

    /// Which of the zip archive's entries has this key.
    fn find(&self, key: &str) -> Option<usize> {
        let exact = self.zip.index_for_name(key).filter(|_| !key.ends_with('/'));
        exact.or_else(|| self.zip.index_for_name(&format!("{key}{SUFFIX}")))
    }
}

impl Archive for Index {
    fn keys(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.keys.iter().map(String::as_str))
    }

    fn entry(&mut self, _: &Source, key: &str, assumed: Option<DType>) -> Result<Entry> {
        let mut member =
            self.zip.by_index(self.find(key).expect("it is a key")).map_err(zip_error)?;
        let (bytes, mut start) = (member.size(), Vec::new());
        member.by_ref().take(npy::MAGIC.len() as u64).read_to_end(&mut start).map_err(io_error)?;
        if start != npy::MAGIC {
            let kind = Kind::Foreign { name: "bytes".into(), format: Format::Npz, bytes };
            return Ok(Entry {
                name: key.into(),
                kind,
                shape: vec![bytes.try_into().unwrap_or(usize::MAX)],
            });
        }
        Ok(npy::Stored::read(&mut start.chain(member), bytes, assumed)?.entry(key, Format::Npz))
    }

    fn get(&mut self, source: &Source, key: &str, assumed: Option<DType>) -> Result<Option<Array>> {
        let Some(index) = self.find(key) else { return Ok(None) };
        let mut entry = self.zip.by_index(index).map_err(zip_error)?;
        let (declared, stored) = (entry.size(), entry.compressed_size().min(source.len()));
        let is_compressed = entry.compression() != CompressionMethod::Stored;
        if declared > stored.saturating_mul(if is_compressed { GREATEST_DEFLATE_RATIO } else { 1 })
        {
            bail!(Format, "it declares {declared} bytes, which its {stored} bytes cannot hold");
        }
        let array =
            npy::Stored::read(&mut entry, declared, assumed)?.read_elements(source, &mut entry)?;
        // Reaching the end also verifies the checksum.
        if entry.read(&mut [0]).map_err(io_error)? > 0 {
            bail!(Format, "it expands past its declared size of {declared} bytes");
        }
        Ok(Some(array))
    }

    fn bytes<'a>(&'a mut self, _: &'a Source, key: &str) -> Result<Option<Bytes<'a>>> {
        Ok(self.find(key).map(|index| Bytes::Zipped(self, index)))
    }

    fn notes(&self) -> Result<Notes> {
        let comment = self.zip.comment();
        Ok(if comment.is_empty() { Notes::Nothing } else { Notes::Comment(comment.into()) })
    }
}

fn zip_error(cause: ZipError) -> Error {
    match cause {
        ZipError::Io(cause) => io_error(cause),
        ZipError::InvalidArchive(cause) => error!(Format, "it is truncated or damaged: {cause}"),
        other => error!(Format, "{other}"),
    }
}

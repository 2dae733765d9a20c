//! NumPy's `.npz` format: a zip archive of `.npy` files.

mod directory;
mod write;

use std::fs::File;
use std::io::{BufReader, Read};

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

pub(super) use self::write::{check_can_keep, check_key, write};
use super::format::Format;
use super::reader::Archive;
use super::source::Source;
use super::{io_error, npy, signature};
use crate::{Array, Error, Result, bail, error};

pub(super) const SUFFIX: &str = ".npy";

/// Deflate spends at least two bits on a run of 258 bytes.
const GREATEST_DEFLATE_RATIO: u64 = 258 * 4;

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

    fn get(&mut self, source: &Source, key: &str) -> Result<Option<Array>> {
        let Some(index) = self.find(key) else { return Ok(None) };
        let mut entry = self.zip.by_index(index).map_err(zip_error)?;
        let (declared, stored) = (entry.size(), entry.compressed_size().min(source.len()));
        let is_compressed = entry.compression() != CompressionMethod::Stored;
        if declared > stored.saturating_mul(if is_compressed { GREATEST_DEFLATE_RATIO } else { 1 })
        {
            bail!(Format, "it declares {declared} bytes, which its {stored} bytes cannot hold");
        }
        let array = npy::Contents::read(&mut entry, declared)?.read_elements(&mut entry)?;
        // Reaching the end also verifies the checksum.
        if entry.read(&mut [0]).map_err(io_error)? > 0 {
            bail!(Format, "it expands past its declared size of {declared} bytes");
        }
        Ok(Some(array))
    }
}

fn zip_error(cause: ZipError) -> Error {
    match cause {
        ZipError::Io(cause) => io_error(cause),
        ZipError::InvalidArchive(cause) => error!(Format, "it is truncated or damaged: {cause}"),
        other => error!(Format, "{other}"),
    }
}

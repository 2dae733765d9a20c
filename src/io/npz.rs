//! NumPy's `.npz` format: a zip archive of `.npy` files.

use std::fs::File;
use std::io::{BufReader, Read, Write};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::reader::Archive;
use super::source::Source;
use super::staged::Output;
use super::writer::Entry;
use super::{io_error, npy};
use crate::{Array, Error, Result, bail, error};

const SUFFIX: &str = ".npy";

/// Deflate spends at least two bits on a run of 258 bytes.
const GREATEST_DEFLATE_RATIO: u64 = 258 * 4;

pub(super) struct Index(ZipArchive<BufReader<File>>);

impl Index {
    pub fn read(source: &Source) -> Result<Self> {
        // Without this, all of a foreign file would be searched for the index.
        let mut start = Vec::new();
        source.at(0)?.take(8).read_to_end(&mut start).map_err(io_error)?;
        if !start.starts_with(b"PK") {
            bail!(Format, "it is not a .npz file: it starts with `{}`", start.escape_ascii());
        }
        let file = source.at(0)?.try_clone().map_err(io_error)?;
        Ok(Self(ZipArchive::new(BufReader::new(file)).map_err(zip_error)?))
    }
}

impl Archive for Index {
    fn keys(&self) -> Vec<String> {
        let files = self.0.file_names().flatten().filter(|name| !name.ends_with('/'));
        // As in NumPy, an exact name wins, so `a.npy` keeps its suffix if there is also an `a`.
        let is_free = |stem: &&str| self.0.index_for_name(stem).is_none();
        files
            .map(|name| name.strip_suffix(SUFFIX).filter(is_free).unwrap_or(&name).into())
            .collect()
    }

    fn get(&mut self, source: &Source, key: &str) -> Result<Option<Array>> {
        let find = |name: &str| self.0.index_for_name(name);
        let Some(index) = find(key).or_else(|| find(&format!("{key}{SUFFIX}"))) else {
            return Ok(None);
        };
        let mut entry = self.0.by_index(index).map_err(zip_error)?;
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

/// Writes as `numpy.savez` does: without compression, and with 64-bit sizes.
pub(super) fn write(output: &mut Output, entries: &[Entry]) -> Result<()> {
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    let mut archive = ZipWriter::new(output);
    let written = entries.iter().try_for_each(|(name, array)| {
        archive.start_file(format!("{name}{SUFFIX}"), options).map_err(zip_error)?;
        npy::write(&mut archive, array)?;
        archive.flush().map_err(io_error)
    });
    if written.is_err() {
        // Dropping it would try to finish the file, and complain on standard error.
        std::mem::forget(archive);
        return written;
    }
    archive.finish().map(drop).map_err(zip_error)
}

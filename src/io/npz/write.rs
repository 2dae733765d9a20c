//! Writing a `.npz` file: at once, with the entries of an older one copied as they are, or entry by entry.

use std::collections::HashMap;
use std::io::{BufWriter, Seek, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::outlet::{Outlet, Valve};
use super::{Index, SUFFIX, zip_error};
use crate::io::contents::Contents;
use crate::io::message::clipped;
use crate::io::notes::Notes;
use crate::io::output::{Output, Paced};
use crate::io::target::Named;
use crate::io::{io_error, npy};
use crate::{Result, bail};

pub(in crate::io) fn check_key(key: &str) -> Result<()> {
    const LONGEST_KEY: usize = u16::MAX as usize - SUFFIX.len();
    if key.len() > LONGEST_KEY {
        bail!(Value, "a key of {} bytes is too long; the limit is {LONGEST_KEY}", key.len());
    }
    Ok(())
}

/// Refuses an archive of which a copy, entry by entry, would lose or multiply something.
pub(in crate::io) fn check_can_keep(old: &mut Index) -> Result<()> {
    if old.zip.has_duplicate_names() {
        bail!(Format, "two of its entries have one name");
    } else if old.zip.offset() != 0 {
        bail!(Format, "it has other data before the zip archive");
    } else if old.zip.has_overlapping_entries().map_err(zip_error)? {
        bail!(Format, "it is damaged: its entries overlap");
    }
    Ok(())
}

pub(in crate::io) fn write(
    output: &mut Output,
    entries: &[Named],
    old: Option<Index>,
) -> Result<()> {
    let file = &mut output.bytes;
    match output.is_stream {
        // Each entry's size and checksum then follow it, as there is no going back to its header.
        true => Open::new(file, ZipWriter::new_stream).write_all(entries, old),
        false => Open::new(file, ZipWriter::new).write_all(entries, old),
    }
}

/// An archive that is being written. Its fields are dropped in this order.
struct Open<W: Write + Seek> {
    valve: Valve,
    zip: ZipWriter<W>,
}

impl<W: Write + Seek> Open<W> {
    fn new<F>(file: F, start: fn(Outlet<F>) -> ZipWriter<W>) -> Self {
        let (valve, outlet) = Outlet::new(file);
        Self { valve, zip: start(outlet) }
    }

    fn write_all(mut self, entries: &[Named], old: Option<Index>) -> Result<()> {
        write_entries(&mut self.zip, entries, old)?;
        self.finish()
    }

    fn finish(self) -> Result<()> {
        self.zip.finish().map_err(zip_error)?.flush().map_err(io_error)?;
        self.valve.check().map_err(io_error)
    }
}

fn write_entries(
    zip: &mut ZipWriter<impl Write + Seek>,
    entries: &[Named],
    old: Option<Index>,
) -> Result<()> {
    let (mut replacements, mut additions) = (HashMap::new(), Vec::new());
    for (key, array) in entries {
        match old.as_ref().and_then(|old| old.find(key)) {
            None => additions.push((key, array)),
            Some(index) if replacements.insert(index, array).is_none() => {}
            Some(_) => bail!(Value, "`{}` and another key name one entry", clipped(key)),
        }
    }
    if let Some(Index { zip: mut old, .. }) = old {
        zip.set_raw_comment(old.comment().into()).map_err(zip_error)?;
        for index in 0..old.len() {
            let entry = old.by_index_raw(index).map_err(zip_error)?;
            let Some(array) = replacements.get(&index) else {
                zip.raw_copy_file(entry).map_err(zip_error)?;
                continue;
            };
            let compression = match entry.compression() {
                CompressionMethod::Stored => CompressionMethod::Stored,
                _ => CompressionMethod::Deflated,
            };
            write_array(zip, &entry.name().map_err(zip_error)?, array, compression)?;
        }
    }
    additions.into_iter().try_for_each(|(key, array)| {
        write_array(zip, &format!("{key}{SUFFIX}"), array, CompressionMethod::Stored)
    })
}

fn write_array(
    zip: &mut ZipWriter<impl Write + Seek>,
    name: &str,
    array: &Contents,
    compression: CompressionMethod,
) -> Result<()> {
    // Sizes are of 64 bits, as with `numpy.savez`.
    let options = SimpleFileOptions::default().compression_method(compression).large_file(true);
    zip.start_file(name, options).map_err(zip_error)?;
    npy::write(zip, array)?;
    zip.flush().map_err(io_error)
}

/// A file that gets its entries one by one.
pub(in crate::io) struct Builder(Open<Outlet<BufWriter<Paced>>>);

impl Builder {
    pub fn new(output: Output, notes: &Notes) -> Result<Self> {
        const LONGEST_COMMENT: usize = u16::MAX as usize;
        let comment = notes.comment()?;
        if comment.len() > LONGEST_COMMENT {
            bail!(
                Size,
                "the metadata takes {} bytes, and a .npz file has room for {LONGEST_COMMENT}",
                comment.len()
            );
        }
        let mut open = Open::new(output.bytes, ZipWriter::new);
        open.zip.set_raw_comment(comment.into()).map_err(zip_error)?;
        Ok(Self(open))
    }

    pub fn write(&mut self, key: &str, contents: &Contents) -> Result<()> {
        write_array(&mut self.0.zip, &format!("{key}{SUFFIX}"), contents, CompressionMethod::Stored)
    }

    /// Copies an entry of another archive, compressed as it is.
    pub fn copy(&mut self, from: &mut Index, index: usize) -> Result<()> {
        self.0
            .zip
            .raw_copy_file(from.zip.by_index_raw(index).map_err(zip_error)?)
            .map_err(zip_error)
    }

    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}

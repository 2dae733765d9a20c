//! An open file, whose bytes become arrays by reading or by mapping.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;

use super::io_error;
use crate::array::is_packed;
use crate::{Array, DType, Result};

#[derive(Debug)]
pub(super) struct Source {
    file: File,
    len: u64,
    mapping: Option<Arc<Mmap>>,
}

/// A part of a mapping, which keeps the whole alive.
struct Window(Arc<Mmap>, Range<usize>);

impl AsRef<[u8]> for Window {
    fn as_ref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(io_error)?;
        #[cfg(unix)]
        let file = spool_if_pipe(file).map_err(io_error)?;
        let metadata = file.metadata().map_err(io_error)?;
        if !metadata.is_file() {
            let (kind, message) = if metadata.is_dir() {
                (ErrorKind::IsADirectory, "it is a directory")
            } else {
                (ErrorKind::Unsupported, "it is a device")
            };
            return Err(io_error(std::io::Error::new(kind, message)));
        }
        Ok(Self { file, len: metadata.len(), mapping: None })
    }

    /// # Safety
    /// The file must not change while this source, or an array from it, is alive.
    pub unsafe fn mapped(self) -> Result<Self> {
        // SAFETY: the caller vouches for the file.
        let mapping = unsafe { Mmap::map(&self.file) }.map_err(io_error)?;
        Ok(Self { len: mapping.len() as u64, mapping: Some(Arc::new(mapping)), ..self })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// The file, ready to be read from `offset` on.
    pub fn at(&self, offset: u64) -> Result<&File> {
        (&self.file).seek(SeekFrom::Start(offset)).map_err(io_error)?;
        Ok(&self.file)
    }

    /// The array whose raw bytes are `range`, which must lie in the file and fit the shape.
    pub fn array(&self, range: Range<u64>, dtype: DType, shape: &[usize]) -> Result<Array> {
        if let Some(mapping) = &self.mapping {
            let window = Window(mapping.clone(), range.start as usize..range.end as usize);
            return Array::from_bytes(window, dtype, shape);
        }
        let mut file = self.at(range.start)?;
        if is_packed(dtype) {
            let mut packed = Vec::new();
            file.take(range.end - range.start).read_to_end(&mut packed).map_err(io_error)?;
            return Array::from_bytes(packed, dtype, shape);
        }
        Array::from_filled_bytes(dtype, shape, |bytes| file.read_exact(bytes).map_err(io_error))
    }
}

/// Headers are checked against a file's length, which a pipe lacks, so it is copied to a file.
#[cfg(unix)]
fn spool_if_pipe(mut file: File) -> std::io::Result<File> {
    use std::os::unix::fs::FileTypeExt;
    if !file.metadata()?.file_type().is_fifo() {
        return Ok(file);
    }
    let mut spool = tempfile::tempfile()?;
    std::io::copy(&mut file, &mut spool)?;
    Ok(spool)
}

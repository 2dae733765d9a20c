//! An open file, whose bytes become arrays by reading or by mapping.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, MmapMut};

use super::io_error;
use crate::array::layout::checked_len;
use crate::array::{is_affordable, make_valid, packing, raw_bits};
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
            return Err(io_error(io::Error::new(kind, message)));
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

    /// Opens another file, mapped if this one is.
    ///
    /// # Safety
    /// If this is mapped, as for [`mapped`](Self::mapped) on the other file.
    #[cfg(feature = "safetensors")]
    pub unsafe fn open_alike(&self, path: &Path) -> Result<Self> {
        let other = Self::open(path)?;
        // SAFETY: the contract above.
        if self.mapping.is_some() { unsafe { other.mapped() } } else { Ok(other) }
    }

    /// A copy of standard input.
    #[cfg(feature = "cli")]
    pub fn standard_input() -> Result<Self> {
        let file = spooled(io::stdin().lock()).map_err(io_error)?;
        // SAFETY: the file has no name, and nothing here writes to it again.
        unsafe { Self { file, len: 0, mapping: None }.mapped() }
    }

    /// The array that is in `range`, which must lie in the file and fit the shape. Each byte of an element
    /// takes `bits` there.
    pub fn array(
        &self,
        range: Range<u64>,
        (dtype, bits): (DType, u32),
        shape: &[usize],
    ) -> Result<Array> {
        if let Some(mapping) = self.mapping.as_ref().filter(|_| bits == 8 && raw_bits(dtype) == 8) {
            let window = Window(mapping.clone(), range.start as usize..range.end as usize);
            if let Some(array) = Array::over_shared(&Arc::new(window), dtype, shape)? {
                return Ok(array);
            }
        }
        let mut file = self.at(range.start)?;
        self.filled(dtype, shape, |bytes| {
            const PIECE: usize = 1 << 18;
            if bits == 8 {
                return file.read_exact(bytes).map_err(io_error);
            }
            let mut packed = Vec::new();
            bytes.chunks_mut(PIECE).try_for_each(|values| {
                packed.resize((values.len() * bits as usize).div_ceil(8), 0);
                file.read_exact(&mut packed).map_err(io_error)?;
                packing::unpack(&packed, bits, values);
                Ok(())
            })
        })
    }

    /// A row-major array whose bytes `fill` writes. Whoever maps a file expects arrays of any size, so for
    /// them one that would take much of the memory goes to a temporary file.
    pub fn filled(
        &self,
        dtype: DType,
        shape: &[usize],
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Array> {
        let bytes = checked_len(shape, dtype.size())? * dtype.size();
        if self.mapping.is_none() || is_affordable(bytes) {
            return Array::from_filled_bytes(dtype, shape, fill);
        }
        // Written zeros claim the disk now. A full disk under a mapping would end the process.
        let file = spooled(io::repeat(0).take(bytes as u64)).map_err(io_error)?;
        // SAFETY: the file has no name, so only this mapping changes it.
        let mut room = unsafe { MmapMut::map_mut(&file) }.map_err(io_error)?;
        fill(&mut room)?;
        make_valid(&mut room, dtype);
        // SAFETY: a mapping is aligned, and this has the shape's bytes, which are valid now.
        Ok(unsafe { Array::over_elements(room, dtype, shape) })
    }
}

/// A temporary file with these bytes.
fn spooled(mut bytes: impl Read) -> io::Result<File> {
    let filled = |file| {
        let mut spool = io::BufWriter::with_capacity(1 << 20, file);
        io::copy(&mut bytes, &mut spool)?;
        Ok(spool.into_inner()?)
    };
    tempfile::tempfile().and_then(filled).map_err(|cause| {
        let folder = std::env::temp_dir();
        io::Error::new(
            cause.kind(),
            format!("it cannot be copied to a temporary file in {}: {cause}", folder.display()),
        )
    })
}

/// Headers are checked against a file's length, which a pipe lacks, so it is copied to a file.
#[cfg(unix)]
fn spool_if_pipe(file: File) -> io::Result<File> {
    use std::os::unix::fs::FileTypeExt;
    if file.metadata()?.file_type().is_fifo() { spooled(file) } else { Ok(file) }
}

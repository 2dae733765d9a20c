//! What only the command asks of a reader.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::{Bytes, Reader};
use crate::array::layout::MAX_AXES;
use crate::io::format::Format;
use crate::io::source::Source;
use crate::io::{io_error, signature};
use crate::{Array, DType, Result};

/// Reads standard input to its end. It is a `.npy` file, unless its first bytes are an archive's.
pub fn read_standard_input() -> Result<Reader> {
    let source = Source::standard_input();
    let format = source.as_ref().ok().and_then(signature::format).unwrap_or(Format::Npy);
    Reader::new(Path::new("standard input"), format, source)
}

/// The format that the file is read in.
pub fn format_of(reader: &Reader) -> Format {
    reader.format
}

/// Says what the file is, if its contents show that it is not raw bytes.
pub fn check_is_raw(reader: &Reader) -> Result<()> {
    signature::check_is(&reader.source, Format::Raw).map_err(|cause| reader.failed(cause))
}

/// The bytes of a tensor, along one more axis, if its place in the file would make [`Reader::get`] copy it.
pub fn get_misaligned(reader: &mut Reader, key: &str) -> Result<Option<Array>> {
    if reader.format.of_parts() != Format::Safetensors {
        return Ok(None);
    }
    let (entry, Bytes::Plain(source, range)) = reader.stored(key)? else { return Ok(None) };
    let is_misaligned =
        |dtype: &DType| !range.start.is_multiple_of(dtype.component().size() as u64);
    let Some(dtype) = entry
        .dtype()
        .filter(is_misaligned)
        .filter(|_| !range.is_empty() && entry.shape().len() < MAX_AXES)
    else {
        return Ok(None);
    };
    source.array(range, (DType::Uint8, 8), &[entry.shape(), &[dtype.size()]].concat()).map(Some)
}

/// Whether an entry of each file is stored as the same bytes.
pub fn are_same_bytes(first: (&mut Reader, &str), second: (&mut Reader, &str)) -> Result<bool> {
    let [mut first, mut second] = [open(first)?, open(second)?];
    loop {
        let (a, b) = (first.fill_buf().map_err(io_error)?, second.fill_buf().map_err(io_error)?);
        let len = a.len().min(b.len());
        if len == 0 || a[..len] != b[..len] {
            return Ok(a.is_empty() && b.is_empty());
        }
        first.consume(len);
        second.consume(len);
    }
}

fn open<'a>((reader, key): (&'a mut Reader, &str)) -> Result<BufReader<Box<dyn Read + 'a>>> {
    let bytes: Box<dyn Read> = match reader.stored(key)?.1 {
        Bytes::Plain(source, range) => {
            Box::new(source.at(range.start)?.take(range.end - range.start))
        }
        Bytes::Zipped(archive, index) => Box::new(archive.member(index)?),
    };
    Ok(BufReader::with_capacity(64 << 10, bytes))
}

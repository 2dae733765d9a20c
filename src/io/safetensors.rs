//! The `.safetensors` format: a length, a JSON header, then the elements of every tensor.
//!
//! The crate parses and validates the header. Its own readers and writers want whole tensors or
//! files in memory, so the elements do not pass through it.

use std::cmp::Reverse;
use std::io::{BufReader, Read, Write};

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::format::Format;
use super::io_error;
use super::reader::Archive;
use super::source::Source;
use super::staged::Output;
use super::writer::{Entry, write_elements};
use crate::{Array, DType, Result, bail, error};

/// The format's own limit.
const LONGEST_HEADER: u64 = 100_000_000;

const LENGTH_SIZE: usize = size_of::<u64>();

fn tag_of(dtype: DType) -> Dtype {
    match dtype {
        DType::Bool => Dtype::BOOL,
        DType::Int8 => Dtype::I8,
        DType::Uint8 => Dtype::U8,
        DType::Int16 => Dtype::I16,
        DType::Uint16 => Dtype::U16,
        DType::Int32 => Dtype::I32,
        DType::Uint32 => Dtype::U32,
        DType::Int64 => Dtype::I64,
        DType::Uint64 => Dtype::U64,
        DType::Float8E4M3 => Dtype::F8_E4M3,
        DType::Float8E5M2 => Dtype::F8_E5M2,
        DType::Float16 => Dtype::F16,
        DType::BFloat16 => Dtype::BF16,
        DType::Float32 => Dtype::F32,
        DType::Float64 => Dtype::F64,
        DType::Complex64 => Dtype::C64,
        _ => unreachable!("{dtype} is not among the format's types"),
    }
}

pub(super) struct Index {
    tensors: Metadata,
    /// Where in the file the tensors' offsets count from.
    start: u64,
}

impl Index {
    pub fn read(source: &Source) -> Result<Self> {
        let (mut input, mut length) = (BufReader::new(source.at(0)?), [0; LENGTH_SIZE]);
        input.read_exact(&mut length).map_err(io_error)?;
        let (len, rest) =
            (u64::from_le_bytes(length), source.len().saturating_sub(LENGTH_SIZE as u64));
        if len > rest.min(LONGEST_HEADER) {
            bail!(
                Format,
                "it is truncated or not a .safetensors file: it claims a header of {len} bytes, \
                 where at most {} fit",
                rest.min(LONGEST_HEADER)
            );
        }
        let tensors: Metadata = serde_json::from_reader(input.take(len))
            .map_err(|cause| error!(Format, "its .safetensors header is malformed: {cause}"))?;
        let (needed, present) = (tensors.data_len() as u64, rest - len);
        if needed != present {
            let advice = if present < needed { "; it may be truncated" } else { "" };
            bail!(Format, "its header promises {needed} bytes, but {present} follow{advice}");
        }
        Ok(Self { tensors, start: LENGTH_SIZE as u64 + len })
    }
}

impl Archive for Index {
    fn keys(&self) -> Vec<String> {
        self.tensors.offset_keys()
    }

    fn get(&mut self, source: &Source, key: &str) -> Result<Option<Array>> {
        let Some(TensorInfo { dtype: tag, shape, data_offsets }) = self.tensors.info(key) else {
            return Ok(None);
        };
        let Some(dtype) = Format::Safetensors.dtypes().find(|&dtype| tag_of(dtype) == *tag) else {
            bail!(Type, "it holds {tag} elements, which ufunctor lacks");
        };
        let range = self.start + data_offsets.0 as u64..self.start + data_offsets.1 as u64;
        source.array(range, dtype, shape).map(Some)
    }
}

pub(super) fn write(output: &mut Output, entries: &[Entry]) -> Result<()> {
    // With the widest elements first, every tensor is aligned and can be mapped.
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|(_, array)| Reverse(array.dtype().size()));
    let header = header_for(&entries)?;
    output.write_all(&(header.len() as u64).to_le_bytes()).map_err(io_error)?;
    output.write_all(&header).map_err(io_error)?;
    entries.iter().try_for_each(|(_, array)| write_elements(output, array))
}

fn header_for(entries: &[&Entry]) -> Result<Vec<u8>> {
    let (mut tensors, mut end) = (Vec::new(), 0_usize);
    for (name, array) in entries {
        if *name == "__metadata__" {
            bail!(Value, ".safetensors reserves the name `{name}`");
        }
        let (dtype, shape, start) = (tag_of(array.dtype()), array.shape().to_vec(), end);
        end = end.saturating_add(array.len() * array.dtype().size());
        tensors.push((name.to_string(), TensorInfo { dtype, shape, data_offsets: (start, end) }));
    }
    let tensors = Metadata::new(None, tensors).map_err(|cause| error!(Size, "{cause}"))?;
    let mut header = serde_json::to_vec(&tensors).map_err(|cause| error!(Format, "{cause}"))?;
    header.resize(header.len().next_multiple_of(LENGTH_SIZE), b' ');
    if header.len() as u64 > LONGEST_HEADER {
        bail!(Size, "its header takes {} bytes; the limit is {LONGEST_HEADER}", header.len());
    }
    Ok(header)
}

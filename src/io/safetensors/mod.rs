//! The `.safetensors` format: a length, a JSON header, then the elements of every tensor.
//!
//! The header is kept as text, with a small index into it. So memory stays near the header's size,
//! and what ufunctor does not understand can be written again as it was.

mod json;
mod tensor;
mod write;

use std::collections::TryReserveError;
use std::io::Read;
use std::ops::Range;

use self::json::malformed;
use self::tensor::Tensor;
pub(super) use self::write::{begin, check_entry, check_key, write};
use super::entry::Entry;
use super::format::Format;
use super::message::clipped;
use super::notes::Notes;
use super::reader::{Archive, Bytes};
use super::source::Source;
use super::{io_error, signature};
use crate::{Array, DType, Error, Result, bail, error};

/// The format's own limit, which lets places in a header be of 32 bits.
const LONGEST_HEADER: u64 = 100_000_000;

const LENGTH_SIZE: usize = size_of::<u64>();

const METADATA: &str = "__metadata__";

#[derive(Default)]
pub(super) struct Index {
    header: String,
    /// Where the header has the value of `__metadata__`.
    metadata: Option<Range<u32>>,
    /// The tensors' names, end to end, with their escapes decoded.
    names: String,
    /// In the header's order.
    members: Vec<Member>,
    /// Indices of `members`, in the order of their names.
    by_name: Vec<u32>,
}

struct Member {
    name: Range<u32>,
    description: Range<u32>,
    data: Range<u64>,
}

impl Index {
    pub fn read(source: &Source) -> Result<Self> {
        signature::check_is(source, Format::Safetensors)?;
        let mut index = Self::parse(read_header(source)?)?;
        index.check_covers(source.len() - index.data_start())?;
        index.sort_names()?;
        Ok(index)
    }

    fn parse(header: String) -> Result<Self> {
        let mut index = Self::default();
        json::check_depth(&header)?;
        json::for_each_member(&header, |name, value| {
            if name == METADATA {
                check_metadata(value)?;
                return match index.metadata.replace(place_of(value, &header)) {
                    Some(_) => Err(malformed(format_args!("it has `{METADATA}` twice"))),
                    None => Ok(()),
                };
            }
            let (data, start) = (Tensor::parse(name, value)?.data, index.names.len() as u32);
            index.names.try_reserve(name.len()).map_err(out_of_memory)?;
            index.names.push_str(name);
            let name = start..index.names.len() as u32;
            index.members.try_reserve(1).map_err(out_of_memory)?;
            index.members.push(Member { name, description: place_of(value, &header), data });
            Ok(())
        })?;
        Ok(Self { header, ..index })
    }

    /// The format requires the tensors to fill the rest of the file, without gaps or overlaps.
    fn check_covers(&self, present: u64) -> Result<()> {
        let mut by_place = indices(self.members.len())?;
        by_place.sort_unstable_by_key(|&i| {
            let data = &self.members[i as usize].data;
            (data.start, data.end)
        });
        let mut needed = 0;
        for i in by_place {
            let data = &self.members[i as usize].data;
            if data.start != needed {
                let (name, start) = (clipped(self.name(i)), data.start);
                return Err(malformed(format_args!("`{name}` starts at {start}, not {needed}")));
            }
            needed = data.end;
        }
        if needed != present {
            let advice = if present < needed { "; it may be truncated" } else { "" };
            bail!(Format, "its header promises {needed} bytes, but {present} follow{advice}");
        }
        Ok(())
    }

    fn sort_names(&mut self) -> Result<()> {
        let mut by_name = indices(self.members.len())?;
        by_name.sort_unstable_by_key(|&i| self.name(i));
        if let Some(pair) = by_name.windows(2).find(|pair| self.name(pair[0]) == self.name(pair[1]))
        {
            return Err(malformed(format_args!("it has `{}` twice", clipped(self.name(pair[0])))));
        }
        self.by_name = by_name;
        Ok(())
    }

    /// Where in the file the tensors' offsets count from.
    fn data_start(&self) -> u64 {
        (LENGTH_SIZE + self.header.len()) as u64
    }

    /// Where in the file a tensor's bytes are.
    fn range(&self, member: u32) -> Range<u64> {
        let (data, start) = (&self.members[member as usize].data, self.data_start());
        start + data.start..start + data.end
    }

    pub fn has(&self, key: &str) -> bool {
        self.find(key).is_some()
    }

    fn find(&self, key: &str) -> Option<u32> {
        let place = self.by_name.binary_search_by_key(&key, |&i| self.name(i)).ok()?;
        Some(self.by_name[place])
    }

    fn name(&self, member: u32) -> &str {
        part(&self.names, &self.members[member as usize].name)
    }

    fn description(&self, member: u32) -> &str {
        part(&self.header, &self.members[member as usize].description)
    }

    fn tensor(&self, member: u32) -> Result<Tensor<'_>> {
        Tensor::parse(self.name(member), self.description(member))
    }
}

impl Archive for Index {
    fn keys(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new((0..self.members.len() as u32).map(|member| self.name(member)))
    }

    fn entry(&mut self, _: &Source, key: &str, _: Option<DType>) -> Result<Entry> {
        Ok(self.tensor(self.find(key).expect("it is a key"))?.entry(key))
    }

    fn get(&mut self, source: &Source, key: &str, _: Option<DType>) -> Result<Option<Array>> {
        let Some(member) = self.find(key) else { return Ok(None) };
        let entry = self.tensor(member)?.entry("");
        let Some(dtype) = entry.dtype() else {
            bail!(Type, "it holds {} elements, which ufunctor lacks", clipped(entry.type_name()));
        };
        source
            .array(
                self.range(member),
                (dtype, Format::Safetensors.bits_per_byte(dtype)),
                entry.shape(),
            )
            .map(Some)
    }

    fn bytes<'a>(&'a mut self, source: &'a Source, key: &str) -> Result<Option<Bytes<'a>>> {
        Ok(self.find(key).map(|member| Bytes::Plain(source, self.range(member))))
    }

    fn notes(&self) -> Result<Notes> {
        Ok(self
            .metadata
            .as_ref()
            .map_or(Notes::Nothing, |place| Notes::Json(part(&self.header, place).into())))
    }
}

fn read_header(source: &Source) -> Result<String> {
    let (mut file, mut length) = (source.at(0)?, [0; LENGTH_SIZE]);
    file.read_exact(&mut length).map_err(io_error)?;
    let len = u64::from_le_bytes(length);
    let most = source.len().saturating_sub(LENGTH_SIZE as u64).min(LONGEST_HEADER);
    if len > most {
        bail!(
            Format,
            "it is truncated or not a .safetensors file: it claims a header of {len} bytes, \
             where at most {most} fit"
        );
    }
    let mut header = Vec::new();
    header.try_reserve_exact(len as usize).map_err(out_of_memory)?;
    header.resize(len as usize, 0);
    file.read_exact(&mut header).map_err(io_error)?;
    String::from_utf8(header).map_err(malformed)
}

fn check_metadata(value: &str) -> Result<()> {
    if value == "null" {
        return Ok(());
    }
    json::for_each_member(value, |name, value| match value.starts_with('"') {
        true => Ok(()),
        false => {
            Err(malformed(format_args!("`{}` in `{METADATA}` is not a string", clipped(name))))
        }
    })
}

/// Where `part`, which is borrowed from `whole`, lies in it.
fn place_of(part: &str, whole: &str) -> Range<u32> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start as u32..(start + part.len()) as u32
}

fn part<'a>(whole: &'a str, place: &Range<u32>) -> &'a str {
    &whole[place.start as usize..place.end as usize]
}

/// The numbers below `count`, to be sorted.
fn indices(count: usize) -> Result<Vec<u32>> {
    let mut indices = Vec::new();
    indices.try_reserve_exact(count).map_err(out_of_memory)?;
    indices.extend(0..count as u32);
    Ok(indices)
}

fn out_of_memory(_: TryReserveError) -> Error {
    error!(Size, "there is too little memory for its header")
}

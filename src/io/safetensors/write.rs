//! Writing a `.safetensors` file, with the tensors and metadata of an older one copied as they are.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::ops::Range;

use ufunctor_kernels::error::listed;

use super::tensor::{alignment, tag_of};
use super::{Index, LENGTH_SIZE, LONGEST_HEADER, METADATA, indices, out_of_memory, part, place_of};
use crate::array::layout::Tuple;
use crate::io::entry::Entry;
use crate::io::format::Format;
use crate::io::io_error;
use crate::io::notes::Notes;
use crate::io::output::Output;
use crate::io::source::Source;
use crate::io::target::Named;
use crate::{Result, bail};

pub(in crate::io) fn check_key(key: &str) -> Result<()> {
    if key == METADATA {
        bail!(Value, ".safetensors reserves the name `{key}`");
    }
    Ok(())
}

/// The format has no spare bits after packed values.
pub(in crate::io) fn check_entry(entry: &Entry) -> Result<()> {
    match entry.dtype() {
        Some(dtype) if !entry.bits(dtype).is_multiple_of(8) => {
            bail!(
                Shape,
                ".safetensors needs whole bytes, which {dtype} of shape {} is not",
                Tuple(entry.shape())
            )
        }
        _ => Ok(()),
    }
}

/// A tensor of the new file. The first ones stand for the old file's, in its header's order.
struct Slot {
    /// Its index among the new entries, unless it is copied from the old file.
    entry: Option<usize>,
    alignment: u64,
    start: u64,
    len: u64,
}

/// Writes the header of a file of these entries, and gives the place in the file where each starts.
pub(in crate::io) fn begin(
    output: &mut Output,
    entries: &[Entry],
    notes: &Notes,
) -> Result<Vec<u64>> {
    let header = notes.json()?;
    if header.as_ref().is_some_and(|text| text.len() as u64 > LONGEST_HEADER) {
        bail!(Size, "its metadata takes more than the limit of {LONGEST_HEADER} bytes");
    }
    let metadata = header.as_ref().map(|text| 0..text.len() as u32);
    let old = Index { header: header.unwrap_or_default(), metadata, ..Index::default() };
    let mut slots = slots_for(entries, &old)?;
    place(&mut slots, &old)?;
    let start = write_start(&mut output.bytes, entries, &slots, &old)?;
    Ok(slots.iter().map(|slot| start + slot.start).collect())
}

pub(in crate::io) fn write(
    output: &mut Output,
    arrays: &[Named],
    old: Option<(&Source, &Index)>,
) -> Result<()> {
    let (source, no_index) = (old.map(|(source, _)| source), Index::default());
    let old = old.map_or(&no_index, |(_, index)| index);
    let entries: Vec<Entry> = arrays.iter().map(|(key, contents)| contents.entry(key)).collect();
    let mut slots = slots_for(&entries, old)?;
    let order = place(&mut slots, old)?;
    write_start(&mut output.bytes, &entries, &slots, old)?;

    // Neighbours in the old file are copied in one go.
    let old_data =
        |i: &u32| slots[*i as usize].entry.is_none().then(|| &old.members[*i as usize].data);
    let are_neighbours =
        |a: &u32, b: &u32| old_data(a).zip(old_data(b)).is_some_and(|(a, b)| a.end == b.start);
    for run in order.chunk_by(are_neighbours) {
        let (first, last) = (run[0], run[run.len() - 1]);
        match (slots[first as usize].entry, source) {
            (Some(entry), _) => arrays[entry].1.write(&mut output.bytes, Format::Safetensors)?,
            (None, Some(source)) => {
                output.copy(source, old.range(first).start..old.range(last).end, &|_| Ok(()))?
            }
            (None, None) => unreachable!("only an old file has tensors to keep"),
        }
    }
    Ok(())
}

fn slots_for(entries: &[Entry], old: &Index) -> Result<Vec<Slot>> {
    let slot =
        |entry, of: &Entry| Slot { entry, alignment: alignment(of), start: 0, len: of.byte_len() };
    let mut slots = Vec::new();
    slots.try_reserve_exact(old.members.len() + entries.len()).map_err(out_of_memory)?;
    for member in 0..old.members.len() as u32 {
        slots.push(slot(None, &old.tensor(member)?.entry("")));
    }
    for (index, entry) in entries.iter().enumerate() {
        match old.find(entry.name()) {
            Some(member) => slots[member as usize] = slot(Some(index), entry),
            None => slots.push(slot(Some(index), entry)),
        }
    }
    Ok(slots)
}

/// Writes all that comes before the tensors' bytes, and gives its length.
fn write_start(
    output: &mut impl Write,
    entries: &[Entry],
    slots: &[Slot],
    old: &Index,
) -> Result<u64> {
    // The header is made twice, first for its length, so that it is never in memory.
    let mut counter = Counter(0);
    write_header(&mut counter, entries, slots, old)?;
    let len = counter.0.next_multiple_of(LENGTH_SIZE as u64);
    if len > LONGEST_HEADER {
        bail!(Size, "its header takes {len} bytes; the limit is {LONGEST_HEADER}");
    }
    output.write_all(&len.to_le_bytes()).map_err(io_error)?;
    write_header(output, entries, slots, old)?;
    write!(output, "{:1$}", "", (len - counter.0) as usize).map_err(io_error)?;
    Ok(LENGTH_SIZE as u64 + len)
}

/// Gives each slot its start, and returns the order of their bytes. That is the old file's order if
/// it leaves every tensor aligned, so that it can be mapped. The format allows no padding, so
/// otherwise the widest elements go first.
fn place(slots: &mut [Slot], old: &Index) -> Result<Vec<u32>> {
    let old_place = |i: u32| match old.members.get(i as usize) {
        Some(member) => (member.data.start, member.data.end, i),
        None => (u64::MAX, u64::MAX, i),
    };
    let mut order = indices(slots.len())?;
    order.sort_unstable_by_key(|&i| old_place(i));
    set_starts(slots, &order)?;
    if slots.iter().any(|slot| slot.len > 0 && !slot.start.is_multiple_of(slot.alignment)) {
        order.sort_unstable_by_key(|&i| (Reverse(slots[i as usize].alignment), old_place(i)));
        set_starts(slots, &order)?;
    }
    Ok(order)
}

fn set_starts(slots: &mut [Slot], order: &[u32]) -> Result<()> {
    let mut end = 0_u64;
    for &i in order {
        let slot = &mut slots[i as usize];
        slot.start = end;
        let Some(next) = end.checked_add(slot.len) else {
            bail!(Size, "its tensors are too large to address");
        };
        end = next;
    }
    Ok(())
}

fn write_header(
    output: &mut impl Write,
    entries: &[Entry],
    slots: &[Slot],
    old: &Index,
) -> Result<()> {
    write!(output, "{{").map_err(io_error)?;
    if let Some(metadata) = &old.metadata {
        write!(output, r#""{METADATA}":{}"#, part(&old.header, metadata)).map_err(io_error)?;
    }
    for (i, slot) in (0..).zip(slots) {
        if i > 0 || old.metadata.is_some() {
            write!(output, ",").map_err(io_error)?;
        }
        let entry = slot.entry.map(|index| &entries[index]);
        let name = entry.map_or_else(|| old.name(i), Entry::name);
        serde_json::to_writer(&mut *output, name).map_err(|cause| io_error(cause.into()))?;
        let offsets = format!("[{},{}]", slot.start, slot.start + slot.len);
        match entry {
            Some(entry) => {
                let (tag, shape) = (
                    serde_json::Value::from(tag_of(entry)),
                    listed(entry.shape()).replace(' ', ""),
                );
                write!(output, r#":{{"dtype":{tag},"shape":[{shape}],"data_offsets":{offsets}}}"#)
            }
            None => {
                let description = old.description(i);
                let Range { start, end } = place_of(old.tensor(i)?.data_text, description);
                let (before, after) =
                    (&description[..start as usize], &description[end as usize..]);
                write!(output, ":{before}{offsets}{after}")
            }
        }
        .map_err(io_error)?;
    }
    write!(output, "}}").map_err(io_error)
}

/// Counts the bytes that are written to it.
struct Counter(u64);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

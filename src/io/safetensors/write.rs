//! Writing a `.safetensors` file, with the tensors and metadata of an older one copied as they are.

use std::cmp::Reverse;
use std::io::{self, Read, Write};
use std::ops::Range;

use ufunctor_kernels::error::listed;

use super::tensor::tag_of;
use super::{Index, LENGTH_SIZE, LONGEST_HEADER, METADATA, indices, out_of_memory, part, place_of};
use crate::io::io_error;
use crate::io::output::{Output, write_elements};
use crate::io::source::Source;
use crate::io::target::Entry;
use crate::{Result, bail};

pub(in crate::io) fn check_key(key: &str) -> Result<()> {
    if key == METADATA {
        bail!(Value, ".safetensors reserves the name `{key}`");
    }
    Ok(())
}

/// A tensor of the new file. The first ones stand for the old file's, in its header's order.
struct Slot<'a> {
    /// None for a tensor that is copied from the old file.
    entry: Option<&'a Entry<'a>>,
    alignment: u64,
    start: u64,
    len: u64,
}

pub(in crate::io) fn write(
    output: &mut Output,
    entries: &[Entry],
    old: Option<(&Source, &Index)>,
) -> Result<()> {
    let (source, no_index) = (old.map(|(source, _)| source), Index::default());
    let old = old.map_or(&no_index, |(_, index)| index);
    let mut slots = slots_for(entries, old)?;
    let order = place(&mut slots, old)?;

    // The header is made twice, first for its length, so that it is never in memory.
    let mut counter = Counter(0);
    write_header(&mut counter, &slots, old)?;
    let len = counter.0.next_multiple_of(LENGTH_SIZE as u64);
    if len > LONGEST_HEADER {
        bail!(Size, "its header takes {len} bytes; the limit is {LONGEST_HEADER}");
    }
    output.bytes.write_all(&len.to_le_bytes()).map_err(io_error)?;
    write_header(&mut output.bytes, &slots, old)?;
    write!(output.bytes, "{:1$}", "", (len - counter.0) as usize).map_err(io_error)?;

    // Neighbours in the old file are copied in one go.
    let old_data =
        |i: &u32| slots[*i as usize].entry.is_none().then(|| &old.members[*i as usize].data);
    let are_neighbours =
        |a: &u32, b: &u32| old_data(a).zip(old_data(b)).is_some_and(|(a, b)| a.end == b.start);
    for run in order.chunk_by(are_neighbours) {
        let (first, last) = (run[0] as usize, run[run.len() - 1] as usize);
        match (slots[first].entry, source) {
            (Some((_, array)), _) => write_elements(&mut output.bytes, array)?,
            (None, Some(source)) => {
                let (start, end) = (old.members[first].data.start, old.members[last].data.end);
                copy(source, old.data_start() + start..old.data_start() + end, output)?;
            }
            (None, None) => unreachable!("only an old file has tensors to keep"),
        }
    }
    Ok(())
}

fn slots_for<'a>(entries: &'a [Entry<'a>], old: &Index) -> Result<Vec<Slot<'a>>> {
    let mut slots = Vec::new();
    slots.try_reserve_exact(old.members.len() + entries.len()).map_err(out_of_memory)?;
    for (i, member) in (0..).zip(&old.members) {
        let (alignment, len) = (old.tensor(i)?.alignment(), member.data.end - member.data.start);
        slots.push(Slot { entry: None, alignment, start: 0, len });
    }
    for entry @ (key, array) in entries {
        let size = array.dtype().size() as u64;
        let len = array.len() as u64 * size;
        let slot = Slot { entry: Some(entry), alignment: size, start: 0, len };
        match old.find(key) {
            Some(member) => slots[member as usize] = slot,
            None => slots.push(slot),
        }
    }
    Ok(slots)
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

fn write_header(output: &mut impl Write, slots: &[Slot], old: &Index) -> Result<()> {
    write!(output, "{{").map_err(io_error)?;
    if let Some(metadata) = &old.metadata {
        write!(output, r#""{METADATA}":{}"#, part(&old.header, metadata)).map_err(io_error)?;
    }
    for (i, slot) in (0..).zip(slots) {
        if i > 0 || old.metadata.is_some() {
            write!(output, ",").map_err(io_error)?;
        }
        let name = slot.entry.map_or_else(|| old.name(i), |(key, _)| key);
        serde_json::to_writer(&mut *output, name).map_err(|cause| io_error(cause.into()))?;
        let offsets = format!("[{},{}]", slot.start, slot.start + slot.len);
        match slot.entry {
            Some((_, array)) => {
                let (tag, shape) = (tag_of(array.dtype()), listed(array.shape()).replace(' ', ""));
                write!(output, r#":{{"dtype":"{tag}","shape":[{shape}],"data_offsets":{offsets}}}"#)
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

fn copy(source: &Source, range: Range<u64>, output: &mut Output) -> Result<()> {
    let len = range.end - range.start;
    let copied = io::copy(&mut source.at(range.start)?.take(len), &mut output.bytes);
    if copied.map_err(io_error)? != len {
        bail!(Format, "it was truncated while its tensors were being copied");
    }
    Ok(())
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

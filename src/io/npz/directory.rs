//! A guard for the zip crate, which holds an archive's whole directory in memory and aborts if
//! there is too little. The record that ends the archive says beforehand how much it will take.

use std::io::Read;

use crate::io::io_error;
use crate::io::source::Source;
use crate::{Result, error};

/// The lengths of the records that end an archive, in their order. Only the last is always there.
const ZIP64_END_LEN: usize = 56;
const ZIP64_LOCATOR_LEN: usize = 20;
const END_LEN: usize = 22;
const LONGEST_COMMENT: usize = u16::MAX as usize;

const SHORTEST_ENTRY: u64 = 46;

/// The most that the crate takes for each entry, and for each byte of names and extra fields.
const MEMORY_PER_ENTRY: u64 = 400;
const MEMORY_PER_BYTE: u64 = 28;

pub(super) fn check_fits_in_memory(source: &Source) -> Result<()> {
    let tail_len = ZIP64_END_LEN + ZIP64_LOCATOR_LEN + END_LEN + LONGEST_COMMENT;
    let tail_start = source.len().saturating_sub(tail_len as u64);
    let mut tail = Vec::new();
    source.at(tail_start)?.take(tail_len as u64).read_to_end(&mut tail).map_err(io_error)?;
    let Some(end) = tail.windows(END_LEN).rposition(|record| record.starts_with(b"PK\x05\x06"))
    else {
        return Err(error!(Format, "it is truncated or damaged: the zip archive has no end"));
    };

    let number = |at: usize, size: usize| {
        tail[at..at + size].iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
    };
    let zip64_end = end.checked_sub(ZIP64_END_LEN + ZIP64_LOCATOR_LEN);
    let (record, entries, len, start) =
        match zip64_end.filter(|&at| tail[at..].starts_with(b"PK\x06\x06")) {
            Some(at) => (at, number(at + 32, 8), number(at + 40, 8), number(at + 48, 8)),
            None => (end, number(end + 10, 2), number(end + 12, 4), number(end + 16, 4)),
        };
    let is_consistent = start.checked_add(len) == Some(tail_start + record as u64)
        && entries <= len / SHORTEST_ENTRY;
    // The crate looks for other records if this one is odd, and believes an entry for each byte.
    let needed = match is_consistent {
        true => entries
            .saturating_mul(MEMORY_PER_ENTRY)
            .saturating_add((len - entries * SHORTEST_ENTRY).saturating_mul(MEMORY_PER_BYTE)),
        false => source.len().saturating_mul(MEMORY_PER_ENTRY),
    };

    let mut trial = Vec::<u8>::new();
    let outcome = trial.try_reserve_exact(needed.try_into().unwrap_or(usize::MAX));
    std::hint::black_box(trial);
    outcome.map_err(|_| match is_consistent {
        true => error!(Size, "there is too little memory for its index of {len} bytes"),
        false => error!(Format, "it is truncated or damaged: its index is not where it should be"),
    })
}

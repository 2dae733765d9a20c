//! Passes that add elements to bins, or pack bools into words.
//!
//! The elements are cut into segments, each with bins of its own, and those are added up in order. The
//! cut does not depend on the threads, so neither do the bits.

use std::ops::{AddAssign, Range};
use std::slice::{from_raw_parts, from_raw_parts_mut};

use ufunctor_kernels::positions::pack;

use super::region::Memory;
use super::scratch::Scratch;
use super::worker::Worker;
use crate::array::Buffer;
use crate::plan::CountPass;
use crate::pool::{Threads, share};
use crate::{Element, Result};

/// # Safety
/// `memory` keeps its promise for this pass.
pub(super) unsafe fn run(pass: &CountPass, memory: Memory, threads: &Threads) -> Result<()> {
    // SAFETY: the contract above. Weights are float64, and their block has an element for each index.
    unsafe {
        match pass.map.program.results[..] {
            _ if pass.packs => pack_bits(pass, memory, threads),
            [_, weights] => run_as::<f64>(pass, memory, threads, |bins, indices, worker| {
                let weights = from_raw_parts(worker.pointer(weights).cast::<f64>(), indices.len());
                add_to_bins(bins, indices, |at| weights[at]);
            }),
            _ => run_as::<i64>(pass, memory, threads, |bins, indices, _| {
                add_to_bins(bins, indices, |_| 1);
            }),
        }
    }
}

/// Taking several at a time spares most of the loop's jumps, which cost as much as the additions.
#[inline(always)]
fn add_to_bins<T: AddAssign>(bins: &mut [T], indices: &[i64], weight: impl Fn(usize) -> T) {
    const GROUP: usize = 8;
    let (groups, rest) = indices.as_chunks::<GROUP>();
    for (number, &group) in groups.iter().enumerate() {
        for (place, bin) in group.into_iter().enumerate() {
            bins[bin as usize] += weight(number * GROUP + place);
        }
    }
    for (place, &bin) in rest.iter().enumerate() {
        bins[bin as usize] += weight(groups.len() * GROUP + place);
    }
}

/// # Safety
/// As for [`run`], and the bins are of the type `T`.
unsafe fn run_as<T: Element + AddAssign>(
    pass: &CountPass,
    memory: Memory,
    threads: &Threads,
    add: impl Fn(&mut [T], &[i64], &Worker) + Sync,
) -> Result<()> {
    let (map, count) = (&pass.map, pass.bins.elements.len());
    let segments = map.len.div_ceil(pass.segment);
    let later = Buffer::uninitialised(T::DTYPE, (segments - 1) * pass.pitch())?;
    let bins_of = |memory: Memory, segment: usize| match segment {
        0 => memory.base(&pass.bins).cast::<T>(),
        _ => later.pointer().cast::<T>().wrapping_add((segment - 1) * pass.pitch()),
    };
    // SAFETY: a segment's bins are its thread's, and a block has this many int64 indices.
    unsafe {
        for_each_block(pass, memory, threads, &|worker, segment, positions| {
            if positions.start == segment * pass.segment {
                bins_of(memory, segment).write_bytes(0, count);
            }
            let indices = worker.pointer(map.program.results[0]).cast::<i64>();
            let bins = from_raw_parts_mut(bins_of(memory, segment), count);
            add(bins, from_raw_parts(indices, positions.len()), worker);
        })?;
    }
    for segment in 1..segments {
        // SAFETY: all bins have been written, and the other threads have left.
        let (totals, bins) = unsafe {
            (
                from_raw_parts_mut(bins_of(memory, 0), count),
                from_raw_parts(bins_of(memory, segment), count),
            )
        };
        totals.iter_mut().zip(bins).for_each(|(total, &bin)| *total += bin);
    }
    Ok(())
}

/// # Safety
/// As for [`run`], and the pass packs.
unsafe fn pack_bits(pass: &CountPass, memory: Memory, threads: &Threads) -> Result<()> {
    // SAFETY: there is a word for every 64 positions, and a block starts at a multiple of 8, so its
    // bytes are its own. It has a bool for each position.
    unsafe {
        memory.base(&pass.bins).cast::<u64>().add(pass.bins.elements.len() - 1).write(0);
        for_each_block(pass, memory, threads, &|worker, _, positions| {
            let flags = worker.pointer(pass.map.program.results[0]).cast::<bool>();
            let bytes = memory.base(&pass.bins).add(positions.start / 8);
            bytes.write_bytes(0, positions.len().div_ceil(8));
            let bytes = from_raw_parts_mut(bytes, positions.len().div_ceil(8));
            pack(from_raw_parts(flags, positions.len()), bytes);
        })
    }
}

/// Computes each block into a worker's scratch, and gives `take` that worker, the segment and the
/// positions. One thread takes all of a segment, in order.
///
/// # Safety
/// As for [`run`].
unsafe fn for_each_block(
    pass: &CountPass,
    memory: Memory,
    threads: &Threads,
    take: &(dyn Fn(&Worker, usize, Range<usize>) + Sync),
) -> Result<()> {
    let map = &pass.map;
    let effort = map.effort().saturating_add(map.len.saturating_mul(CountPass::EFFORT));
    share(threads, map.len.div_ceil(pass.segment), effort, &|claims| {
        let scratch = Scratch::new(map.scratch_bytes);
        let mut worker = Worker::new(map, memory, scratch.at(0));
        worker.bind(memory);
        for segment in claims.flatten() {
            let end = map.len.min((segment + 1) * pass.segment);
            for start in (segment * pass.segment..end).step_by(map.program.block) {
                let positions = start..end.min(start + map.program.block);
                super::walk::check(map, memory, &positions);
                // SAFETY: these positions exist, and the results go to the worker's own scratch.
                unsafe { worker.compute(start, positions.len())? };
                take(&worker, segment, positions);
            }
        }
        Ok(())
    })
}

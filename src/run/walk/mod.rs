//! Storing a map's results, by the walk that its plan chose.

pub(super) mod contiguous;
mod general;
mod rows;
mod runs;
mod tiles;

use std::ops::Range;

use super::region::Memory;
use super::scratch::Scratch;
use super::sink::store::Fence;
use super::units::Units;
use super::worker::Worker;
use crate::Result;
use crate::plan::{Map, Pattern, Store, Walk};
use crate::pool::{Threads, is_too_small_to_share, share};

/// Stores every position, on as many threads as pay.
///
/// # Safety
/// `memory` keeps its promise for the pass that is this map.
#[inline]
pub(super) unsafe fn run(map: &Map, memory: Memory, threads: &Threads) -> Result<()> {
    // SAFETY: the contract above.
    unsafe {
        if matches!(map.walk, Walk::Contiguous) && is_too_small_to_share(map.effort()) {
            contiguous::store(map, memory, 0..map.len)
        } else {
            run_shared(map, memory, threads)
        }
    }
}

/// # Safety
/// As for [`run`].
unsafe fn run_shared(map: &Map, memory: Memory, threads: &Threads) -> Result<()> {
    let Store { stream, bypasses_cache, .. } = &map.stores[0];
    let units = match &map.walk {
        Walk::Rows(rows) => Units::of_rows(map.len, rows.len),
        _ if stream.pattern == Pattern::Contiguous && (*bypasses_cache || map.row.is_none()) => {
            Units::new(map.len, map.row).aligned_to(memory.base(stream), stream.size())
        }
        _ => Units::new(map.len, map.row),
    };
    let count = if let Walk::Tiles(tiles) = &map.walk { tiles.count } else { units.count() };
    share(threads, count, map.effort(), &|claims| {
        let scratch = Scratch::new(map.scratch_bytes);
        let (mut worker, _fence) = (Worker::new(map, memory, scratch.at(0)), Fence::for_map(map));
        // SAFETY: the scratch is the worker's, and each claim's positions exist and are this thread's.
        claims.try_for_each(|claim| unsafe {
            match &map.walk {
                Walk::Tiles(tiles) => tiles::store_tiles(&mut worker, tiles, memory, claim),
                _ => units
                    .positions(claim)
                    .try_for_each(|positions| store(&mut worker, memory, positions)),
            }
        })
    })
}

/// Stores some stretches of `len` positions each, on as many threads as pay.
///
/// # Safety
/// `memory` keeps its promise for those positions of the pass that is this map.
pub(super) unsafe fn run_stretches(
    map: &Map,
    (stretches, len): (Range<usize>, usize),
    memory: Memory,
    threads: &Threads,
) -> Result<()> {
    let position = |stretch: usize| ((stretches.start + stretch) * len).min(map.len);
    let effort = (stretches.len() * len).saturating_mul(map.program.effort);
    share(threads, stretches.len(), effort, &|claims| {
        let scratch = Scratch::new(map.scratch_bytes);
        let (mut worker, _fence) = (Worker::new(map, memory, scratch.at(0)), Fence::for_map(map));
        // SAFETY: the scratch is the worker's, and each claim's positions exist and are this thread's.
        claims.try_for_each(|claim| unsafe {
            store(&mut worker, memory, position(claim.start)..position(claim.end))
        })
    })
}

/// Computes and stores the elements at `positions`.
///
/// # Safety
/// - `memory` keeps its promise for the pass of the worker's map, and the worker's scratch is alive.
/// - The positions exist in every stream, and no other thread stores them.
/// - The thread holds a [`Fence`] for the map.
#[inline]
pub(super) unsafe fn store(
    worker: &mut Worker,
    memory: Memory,
    positions: Range<usize>,
) -> Result<()> {
    let map = worker.map;
    if let Walk::Contiguous = map.walk {
        // SAFETY: the contract above.
        return unsafe { contiguous::store(map, memory, positions) };
    }
    check(map, memory, &positions);
    if let Walk::Runs(runs) = map.walk {
        // SAFETY: the contract above.
        return unsafe { runs::store(map, runs, memory, positions) };
    }
    worker.bind(memory);
    let is_whole_rows =
        |len: usize| positions.start.is_multiple_of(len) && positions.end.is_multiple_of(len);
    // SAFETY: the contract above, and the worker is bound to `memory`.
    unsafe {
        match &map.walk {
            Walk::Rows(rows) if is_whole_rows(rows.len) => rows::store(
                worker,
                rows,
                memory,
                positions.start / rows.len..positions.end / rows.len,
            ),
            Walk::Tiles(tiles) => tiles::store(worker, tiles, memory, positions),
            _ => general::store(worker, memory, positions),
        }
    }
}

#[inline(always)]
pub(super) fn check(map: &Map, memory: Memory, positions: &Range<usize>) {
    if cfg!(debug_assertions) {
        let stores = map.stores.iter().map(|store| &store.stream);
        map.program.loads.iter().chain(stores).for_each(|stream| memory.check(stream, positions));
    }
}

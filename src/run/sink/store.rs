//! Putting a block of results where it belongs.

use ufunctor_kernels::isa::{LANES, memory};

use crate::Result;
use crate::plan::{Map, Store};
use crate::run::region::Memory;
use crate::run::worker::Worker;

/// Orders a thread's stores past the caches when it is dropped, as it is in a panic too.
pub(in crate::run) struct Fence;

impl Fence {
    #[inline]
    pub fn for_map(map: &Map) -> Option<Self> {
        map.stores.iter().find(|store| store.bypasses_cache).map(|_| Fence)
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        memory::fence();
    }
}

/// Computes and stores `len` elements from `start` on.
///
/// # Safety
/// As for [`walk::store`](crate::run::walk::store), and the worker is bound to `memory`. `len` is at
/// most a block, and is a multiple of [`LANES`] or less than one.
#[inline(always)]
pub(in crate::run) unsafe fn store_block(
    worker: &mut Worker,
    memory: Memory,
    start: usize,
    len: usize,
) -> Result<()> {
    let stores = worker.map.stores.iter().zip(&worker.map.program.results);
    let mut is_all_direct = true;
    for (Store { stream, is_direct, .. }, &slot) in stores.clone() {
        let offset = if *is_direct && len >= LANES { stream.run(start, len) } else { None };
        is_all_direct &= offset.is_some();
        worker.send(slot, offset.map(|offset| memory.base(stream).wrapping_offset(offset)));
    }
    // SAFETY: results go to scratch, or to exactly their places if the length needs no padding.
    unsafe { worker.compute(start, len)? };
    if is_all_direct {
        return Ok(());
    }
    for (Store { stream, bypasses_cache, .. }, &slot) in stores {
        let (computed, base, bytes) =
            (worker.pointer(slot), memory.base(stream), len * stream.size());
        // SAFETY: `computed` holds `len` elements, and their places are this thread's.
        unsafe {
            match stream.run(start, len).map(|offset| base.wrapping_offset(offset)) {
                Some(place) if place == computed => {}
                Some(place) if *bypasses_cache => {
                    memory::copy_past_cache(memory.cpu, computed, place, bytes)
                }
                Some(place) => place.copy_from_nonoverlapping(computed, bytes),
                None => stream.elements.scatter(memory.cpu, computed, base, start, len),
            }
        }
    }
    Ok(())
}

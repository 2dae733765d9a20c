//! Freed buffers, kept because fresh pages cost about as much as computing a result into them.

use std::alloc::Layout;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::buffer::Allocation;

/// Smaller blocks are recycled well by the system allocator.
pub(super) const LEAST_BYTES: usize = 128 << 10;
const MOST_BLOCKS: usize = 16;
const DEFAULT_LIMIT: usize = 512 << 20;

struct Cache {
    limit: usize,
    oldest_first: Vec<Allocation>,
}

fn cache() -> MutexGuard<'static, Cache> {
    static CACHE: Mutex<Cache> =
        Mutex::new(Cache { limit: DEFAULT_LIMIT, oldest_first: Vec::new() });
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sets how many bytes of freed arrays are kept for reuse, frees the excess, and returns the
/// previous limit. The default is 512 MiB, and 0 turns the cache off.
///
/// Reuse makes a loop over large arrays up to twice as fast. Memory that has been handed to ndarray
/// or a `Vec` never comes back to the cache.
pub fn set_buffer_cache_limit(bytes: usize) -> usize {
    let mut cache = cache();
    let previous = std::mem::replace(&mut cache.limit, bytes);
    cache.trim();
    previous
}

/// A block of exactly this layout, if one is kept.
#[inline]
pub(super) fn take(layout: Layout) -> Option<Allocation> {
    if layout.size() < LEAST_BYTES {
        return None;
    }
    let blocks = &mut cache().oldest_first;
    blocks.iter().rposition(|block| block.layout() == layout).map(|index| blocks.remove(index))
}

/// Keeps or frees a block.
#[inline]
pub(super) fn give(block: Allocation) {
    if block.layout().size() >= LEAST_BYTES {
        let mut cache = cache();
        if block.layout().size() <= cache.limit {
            cache.oldest_first.push(block);
            cache.trim();
        }
    }
}

/// Frees every block.
pub(super) fn release() {
    cache().oldest_first.clear();
}

impl Cache {
    fn trim(&mut self) {
        let blocks = &mut self.oldest_first;
        let bytes =
            |blocks: &[Allocation]| blocks.iter().map(|block| block.layout().size()).sum::<usize>();
        while blocks.len() > MOST_BLOCKS || bytes(blocks) > self.limit {
            blocks.remove(0);
        }
    }
}

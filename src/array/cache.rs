//! Freed buffers, kept because fresh pages cost about as much as computing a result into them.

use std::alloc::Layout;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::buffer::Allocation;
use crate::plan::tuning::{LEAST_CACHED_BYTES, MOST_CACHED_BUFFERS};
use crate::pool::PerProcess;

static LIMIT: AtomicUsize = AtomicUsize::new(512 << 20);

/// The blocks, oldest first.
fn cache() -> MutexGuard<'static, Vec<Allocation>> {
    static CACHE: PerProcess<Mutex<Vec<Allocation>>> = PerProcess::new();
    let cache = CACHE.get_or_init(|parents| {
        let inherited = parents.and_then(|blocks| blocks.try_lock().ok());
        Mutex::new(inherited.map_or_else(Vec::new, |mut blocks| std::mem::take(&mut blocks)))
    });
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sets how many bytes of freed arrays are kept for reuse, frees the excess, and returns the
/// previous limit. The default is 512 MiB, and 0 turns the cache off.
///
/// Reuse makes a loop over large arrays up to twice as fast. Memory that has been handed to ndarray
/// or a `Vec` never comes back to the cache.
pub fn set_buffer_cache_limit(bytes: usize) -> usize {
    let previous = LIMIT.swap(bytes, Relaxed);
    trim(cache());
    previous
}

/// A block of exactly this layout, if one is kept.
#[inline]
pub(super) fn take(layout: Layout) -> Option<Allocation> {
    if layout.size() < LEAST_CACHED_BYTES {
        return None;
    }
    let blocks = &mut cache();
    blocks.iter().rposition(|block| block.layout() == layout).map(|index| blocks.remove(index))
}

/// Keeps or frees a block.
#[inline]
pub(super) fn give(block: Allocation) {
    let size = block.layout().size();
    if size >= LEAST_CACHED_BYTES && size <= LIMIT.load(Relaxed) {
        let mut blocks = cache();
        blocks.push(block);
        trim(blocks);
    }
}

/// Frees every block.
pub(super) fn release() {
    cache().clear();
}

/// Unmapping a block takes long, so that waits until the other threads can use the cache again.
fn trim(mut blocks: MutexGuard<Vec<Allocation>>) {
    let mut excess = Vec::new();
    let bytes =
        |blocks: &[Allocation]| blocks.iter().map(|block| block.layout().size()).sum::<usize>();
    while blocks.len() > MOST_CACHED_BUFFERS || bytes(&blocks) > LIMIT.load(Relaxed) {
        excess.push(blocks.remove(0));
    }
    drop(blocks);
}

//! Gives results the alignment of a cache line, without which JAX would copy them.

use std::alloc::{GlobalAlloc, Layout, System};

struct Aligning;

#[global_allocator]
static ALLOCATOR: Aligning = Aligning;

/// Aligning costs more than a copy of a small block would.
const LEAST_ALIGNED_BYTES: usize = 16 << 10;
const LINE: usize = 64;

#[inline]
fn aligned(layout: Layout) -> Layout {
    if layout.size() < LEAST_ALIGNED_BYTES {
        layout
    } else {
        layout.align_to(LINE).unwrap_or(layout)
    }
}

// SAFETY: the system's allocator does the work, and gets the same layout for a block each time.
unsafe impl GlobalAlloc for Aligning {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the size is the caller's.
        unsafe { System.alloc(aligned(layout)) }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` gave the block with this layout.
        unsafe { System.dealloc(pointer, aligned(layout)) }
    }
}

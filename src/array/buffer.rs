//! The memory that an array owns.

use std::alloc::{self, Layout};
use std::any::Any;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::cache;
use crate::{DType, Element, Result, error};

/// A block from the global allocator, with the layout that a `Vec` of its elements would have.
pub(super) struct Allocation {
    pointer: NonNull<u8>,
    layout: Layout,
    /// Whether every byte is known to have been written.
    is_initialised: bool,
}

// SAFETY: an allocation is plain memory that nothing else owns.
unsafe impl Send for Allocation {}
// SAFETY: a shared allocation only gives out its address.
unsafe impl Sync for Allocation {}

impl Allocation {
    #[inline(always)]
    fn new(layout: Layout, zeroed: bool) -> Option<Self> {
        let pointer = if layout.size() == 0 {
            std::ptr::without_provenance_mut(layout.align())
        } else {
            // SAFETY: the size is not zero.
            unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } }
        };
        let allocation = Self { pointer: NonNull::new(pointer)?, layout, is_initialised: zeroed };
        #[cfg(target_os = "linux")]
        allocation.ask_for_huge_pages();
        Some(allocation)
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Faulting in small pages costs several times the arithmetic of a large result.
    #[cfg(target_os = "linux")]
    #[inline]
    fn ask_for_huge_pages(&self) {
        const HUGE_PAGE: usize = 2 << 20;
        if self.layout.size() >= 2 * HUGE_PAGE {
            let skipped = self.pointer.align_offset(HUGE_PAGE);
            let length = (self.layout.size() - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range lies within the block, and the advice changes no contents.
            unsafe {
                libc::madvise(
                    self.pointer.add(skipped).as_ptr().cast(),
                    length,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
    }
}

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        if self.layout.size() > 0 {
            // SAFETY: the global allocator gave this block with this layout.
            unsafe { alloc::dealloc(self.pointer.as_ptr(), self.layout) }
        }
    }
}

/// What keeps an array's elements alive.
pub(crate) struct Buffer(Owner);

enum Owner {
    /// `len` bytes of the block hold elements.
    Heap { block: ManuallyDrop<Allocation>, len: usize },
    /// Read-only bytes, such as a mapped file.
    Foreign { _owner: Box<dyn Any + Send + Sync> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Anything,
    Initialised,
    Zeros,
}

impl Buffer {
    /// Room for `len` elements, which must all be written before the buffer is read. The bytes
    /// must have passed `checked_len`.
    #[inline(always)]
    pub fn uninitialised(dtype: DType, len: usize) -> Result<Self> {
        // Small blocks go a short way, which keeps them in registers.
        let bytes = len.saturating_mul(dtype.size());
        if bytes < crate::plan::tuning::LEAST_CACHED_BYTES
            && let Ok(layout) = Layout::from_size_align(bytes, dtype.component().size())
            && let Some(block) = Allocation::new(layout, false)
        {
            return Ok(Self(Owner::Heap { block: ManuallyDrop::new(block), len: bytes }));
        }
        Self::allocate(dtype, len, Contents::Anything)
    }

    /// `len` elements of arbitrary bits.
    pub fn initialised(dtype: DType, len: usize) -> Result<Self> {
        Self::allocate(dtype, len, Contents::Initialised)
    }

    /// `len` elements with all bits zero, which is zero in every type.
    pub fn zeroed(dtype: DType, len: usize) -> Result<Self> {
        Self::allocate(dtype, len, Contents::Zeros)
    }

    #[inline(never)]
    fn allocate(dtype: DType, len: usize, contents: Contents) -> Result<Self> {
        let zeroed = contents != Contents::Anything;
        let bytes = len.saturating_mul(dtype.size());
        let layout = Layout::from_size_align(bytes, dtype.component().size()).ok();
        let block = layout.and_then(|layout| {
            let cached = if contents == Contents::Zeros { None } else { cache::take(layout) };
            let cached = cached.filter(|block| block.is_initialised || !zeroed);
            cached.or_else(|| Allocation::new(layout, zeroed)).or_else(|| {
                cache::release();
                Allocation::new(layout, zeroed)
            })
        });
        let block = block.ok_or_else(|| {
            error!(Size, "cannot allocate {bytes} bytes for {len} elements of {dtype}")
        })?;
        Ok(Self(Owner::Heap { block: ManuallyDrop::new(block), len: bytes }))
    }

    pub(super) fn from_vec<T: Element>(vec: Vec<T>) -> Self {
        let mut vec = ManuallyDrop::new(vec);
        let layout = Layout::array::<T>(vec.capacity()).expect("the vector has this layout");
        let pointer = NonNull::new(vec.as_mut_ptr().cast()).expect("a vector is never null");
        Self(Owner::Heap {
            block: ManuallyDrop::new(Allocation { pointer, layout, is_initialised: false }),
            len: size_of_val(&vec[..]),
        })
    }

    pub(super) fn foreign(owner: impl Any + Send + Sync) -> Self {
        Self(Owner::Foreign { _owner: Box::new(owner) })
    }

    /// The start of a buffer that was allocated here or taken from a vector.
    #[inline]
    pub fn pointer(&self) -> *mut u8 {
        self.heap_pointer().expect("the buffer is not foreign")
    }

    /// The start of the block, unless the memory is foreign.
    #[inline]
    pub fn heap_pointer(&self) -> Option<*mut u8> {
        match &self.0 {
            Owner::Heap { block, .. } => Some(block.pointer.as_ptr()),
            Owner::Foreign { .. } => None,
        }
    }

    /// The block as a vector, if it has a vector's layout.
    ///
    /// # Safety
    /// The buffer must be initialised with valid values of `T`.
    pub(super) unsafe fn into_vec<T: Element>(self) -> Result<Vec<T>, Self> {
        let Owner::Heap { block, len } = &self.0 else { return Err(self) };
        let (pointer, layout, len) = (block.pointer.as_ptr(), block.layout, *len);
        let is_whole = |bytes: usize| bytes.is_multiple_of(size_of::<T>());
        if layout.align() != align_of::<T>() || !is_whole(layout.size()) || !is_whole(len) {
            return Err(self);
        }
        std::mem::forget(self);
        // SAFETY: the block has the layout of this capacity, and the caller vouches for the values.
        Ok(unsafe {
            Vec::from_raw_parts(
                pointer.cast(),
                len / size_of::<T>(),
                layout.size() / size_of::<T>(),
            )
        })
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        if let Owner::Heap { block, .. } = &mut self.0 {
            // SAFETY: the buffer is never used again.
            cache::give(unsafe { ManuallyDrop::take(block) });
        }
    }
}

/// Whether the system would grant this much memory now. No page is touched.
pub(crate) fn can_allocate(bytes: usize) -> bool {
    let is_granted = || {
        let mut trial = Vec::<u8>::new();
        let outcome = trial.try_reserve_exact(bytes);
        std::hint::black_box(trial);
        outcome.is_ok()
    };
    is_granted() || {
        cache::release();
        is_granted()
    }
}

/// Whether this is a small part of the memory that could be had, so that holding it starves nothing.
pub(crate) fn is_affordable(bytes: usize) -> bool {
    const SMALL: usize = 1 << 20;
    bytes <= SMALL || can_allocate(bytes.saturating_mul(8))
}

//! Working memory for block programs, which each thread keeps between calls.

use std::cell::RefCell;

use ufunctor_kernels::isa::memory::LINE;

use crate::plan::tuning::MOST_KEPT_SCRATCH;

/// One cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; LINE]);

thread_local! {
    static SPARE: RefCell<Vec<Vec<Line>>> = const { RefCell::new(Vec::new()) };
}

/// Initialised bytes of any value, aligned to a cache line.
pub(super) struct Scratch {
    memory: Vec<Line>,
    start: *mut u8,
}

impl Scratch {
    #[inline]
    pub fn new(bytes: usize) -> Self {
        let spare = SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
        let mut memory = spare
            .filter(|spare| spare.len() * LINE >= bytes)
            .unwrap_or_else(|| vec![Line([0; LINE]); bytes.div_ceil(LINE)]);
        Self { start: memory.as_mut_ptr().cast(), memory }
    }

    #[inline(always)]
    pub fn at(&self, offset: usize) -> *mut u8 {
        debug_assert!(offset <= self.memory.len() * LINE);
        self.start.wrapping_add(offset)
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        if self.memory.len() * LINE <= MOST_KEPT_SCRATCH {
            _ = SPARE.try_with(|spare| spare.borrow_mut().push(std::mem::take(&mut self.memory)));
        }
    }
}

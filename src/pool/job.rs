//! A pass that several threads are working on. It lives on its caller's stack.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use smallvec::SmallVec;
use ufunctor_kernels::isa::DefaultFloatMode;
use ufunctor_kernels::isa::memory::{LINE, prefetch};

use super::gate::{Gate, Ticket};
use super::share::{Claimant, Claims};
use crate::{Error, Result};

/// The units that one thread starts on.
#[repr(align(128))]
struct Segment {
    next: AtomicUsize,
    end: usize,
}

enum Mishap {
    Failure(Error),
    Panic(Box<dyn Any + Send>),
}

pub(super) struct Job<'a> {
    work: &'a Claimant<'a>,
    segments: SmallVec<[Segment; 2]>,
    /// The units in a claim.
    claim: usize,
    /// Whether the caller takes its whole segment at once, so that helpers need not look at it.
    is_first_claimed: bool,
    mishap: Mutex<Option<Mishap>>,
}

impl<'a> Job<'a> {
    /// The first segment is the caller's.
    pub fn new(
        work: &'a Claimant<'a>,
        segments: impl Iterator<Item = Range<usize>>,
        claim: usize,
    ) -> Self {
        let segment = |units: Range<usize>| Segment { next: units.start.into(), end: units.end };
        let mut segments: SmallVec<[Segment; 2]> = segments.map(segment).collect();
        let is_first_claimed = segments[0].end - *segments[0].next.get_mut() <= claim;
        Self { work, segments, claim, is_first_claimed, mishap: Mutex::new(None) }
    }

    /// The segments that the caller claims from, in order.
    pub fn route(&self) -> Range<usize> {
        0..self.segments.len()
    }

    /// Claims from the first segment on `route` that has units left. Routes wrap around.
    pub fn claim(&self, route: &mut Range<usize>) -> Option<Range<usize>> {
        let first = route.start % self.segments.len();
        while route.start < route.end {
            let index = route.start % self.segments.len();
            let Segment { next, end } = &self.segments[index];
            // Every thread ends by looking at every segment, which must not take its cache line away.
            let is_done = index != first && next.load(Relaxed) >= *end;
            let start = if is_done { *end } else { next.fetch_add(self.claim, Relaxed) };
            if start + self.claim >= *end {
                route.start += 1;
            }
            if start < *end {
                return Some(start..(start + self.claim).min(*end));
            }
        }
        None
    }

    /// Leaves nothing to claim.
    pub fn cancel(&self) {
        self.segments.iter().for_each(|segment| _ = segment.next.fetch_max(segment.end, Relaxed));
    }

    /// What went wrong for a helper, once all have left. A panic resumes here.
    pub fn helpers_outcome(self) -> Result<()> {
        match self.mishap.into_inner().unwrap_or_else(PoisonError::into_inner) {
            None => Ok(()),
            Some(Mishap::Panic(payload)) => resume_unwind(payload),
            Some(Mishap::Failure(error)) => Err(error),
        }
    }

    fn help(&self, earlier_helpers: usize) {
        // What `work` captured lies beside it on the caller's stack, and is fetched sooner together.
        let captures = std::ptr::from_ref(self.work).cast::<u8>();
        (-2..5).for_each(|line| prefetch(captures.wrapping_offset(line * LINE as isize)));

        // The same thread gets the same segment in each call, and finds it in its own cache.
        let (count, index) =
            (self.segments.len(), rayon::current_thread_index().unwrap_or(earlier_helpers));
        let home = 1 + index % (count - 1);
        let mut claims =
            Claims::helping(self, home..if self.is_first_claimed { count } else { home + count });
        let _mode = DefaultFloatMode::enter();
        let mishap = match catch_unwind(AssertUnwindSafe(|| (self.work)(&mut claims))) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => Mishap::Failure(error),
            Err(payload) => Mishap::Panic(payload),
        };
        self.cancel();
        self.mishap.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(mishap);
    }
}

/// Works on the job that is open at `gate`, unless it is `seen`.
pub(super) fn join(gate: &Gate, seen: Ticket) -> Option<Ticket> {
    // SAFETY: gates are only ever opened with a `Job`, which is `Sync`. Its caller closes the gate
    // before the job or its work goes away, in a panic too, and that waits for this call.
    gate.enter(seen, |job, earlier_helpers| unsafe { &*job.cast::<Job>() }.help(earlier_helpers))
}

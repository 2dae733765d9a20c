//! Where a caller offers work and other threads join it.
//!
//! It is one cache line and one word, because each transfer of a line between cores costs up to a
//! tenth of a microsecond, and a shared pass may take only a few.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::time::Duration;

use crate::plan::tuning::{LONGEST_NAP, SPINS, YIELDS};

/// The low bits count the threads inside.
const INSIDE: u64 = (1 << 20) - 1;
/// A caller has the gate.
const TAKEN: u64 = 1 << 20;
/// Threads may enter.
const OPEN: u64 = 1 << 21;
/// The high bits count the offers.
const OFFER: u64 = 1 << 22;

#[derive(Debug, Default)]
#[repr(align(128))]
pub(super) struct Gate {
    state: AtomicU64,
    job: AtomicPtr<()>,
}

/// Tells one offer from the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Ticket(u64);

impl Ticket {
    /// No offer has this ticket.
    pub const NONE: Self = Self(u64::MAX);

    fn of(state: u64) -> Self {
        Self(state / OFFER)
    }
}

impl Gate {
    /// Offers `job`, unless another offer is still under way.
    pub fn try_open(&self, job: *const ()) -> Option<Ticket> {
        let take =
            |state: u64| state.is_multiple_of(OFFER).then_some(state.wrapping_add(OFFER) | TAKEN);
        let state = self.state.fetch_update(Acquire, Relaxed, take).ok().and_then(take)?;
        self.job.store(job.cast_mut(), Relaxed);
        self.state.store(state | OPEN, Release);
        Some(Ticket::of(state))
    }

    /// Joins the open offer, unless it is `seen`, and calls `help` with its job and the number of
    /// threads already inside. [`close`](Self::close) does not return meanwhile.
    pub fn enter(&self, seen: Ticket, help: impl FnOnce(*const (), usize)) -> Option<Ticket> {
        struct Leave<'a>(&'a Gate);
        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                self.0.state.fetch_sub(1, Release);
            }
        }
        let enter = |state| (state & OPEN != 0 && Ticket::of(state) != seen).then_some(state + 1);
        let state = self.state.fetch_update(Acquire, Relaxed, enter).ok()?;
        let _leave = Leave(self);
        help(self.job.load(Relaxed), (state & INSIDE) as usize);
        Some(Ticket::of(state))
    }

    /// Ends the caller's offer, and waits until the threads inside have left.
    pub fn close(&self, ticket: Ticket) {
        let mut state = self.state.fetch_and(!(TAKEN | OPEN), AcqRel);
        let mut waits = 0_u32;
        // A later offer can only have begun once they had.
        while state & INSIDE != 0 && Ticket::of(state) == ticket {
            match waits {
                ..SPINS => std::hint::spin_loop(),
                // The helper may be waiting for this very core.
                SPINS..YIELDS => std::thread::yield_now(),
                _ => {
                    std::thread::sleep(Duration::from_micros((waits / 32).into()).min(LONGEST_NAP))
                }
            }
            (waits, state) = (waits.saturating_add(1), self.state.load(Acquire));
        }
    }
}

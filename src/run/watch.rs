//! Stopping a fold within a unit, which can last minutes if its operand is computed from broadcast arrays.
//!
//! A host may handle its signals only on the calling thread. So that thread polls, and another takes its
//! place in the work.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use crate::plan::tuning::POLL_INTERVAL;
use crate::pool::is_rayon_worker;
use crate::{Error, ErrorKind, Result};

/// Tells every thread in some work to give it up.
pub(super) struct Stop(AtomicBool);

/// For work that nobody watches.
pub(super) static NEVER: Stop = Stop(AtomicBool::new(false));

impl Stop {
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(stopped()) } else { Ok(()) }
    }
}

#[cold]
fn stopped() -> Error {
    Error::new(ErrorKind::Value, "the work was stopped")
}

/// Runs `work` and calls `poll` meanwhile. If that fails, it stops the work, waits for it, and returns
/// the poll's error.
pub(super) fn watched(
    work: &(dyn Fn(&Stop) -> Result<()> + Sync),
    poll: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    // Another thread would not be in the caller's pool, and so would use more threads than that allows.
    if is_rayon_worker() {
        return work(&NEVER);
    }
    let (stop, (at_work, ended)) = (&Stop(AtomicBool::new(false)), mpsc::channel::<()>());
    thread::scope(|scope| {
        let started = thread::Builder::new().spawn_scoped(scope, move || {
            let _dropped_at_the_end = at_work;
            work(stop)
        });
        // As in the pool, a process that can start no thread still gets its result.
        let Ok(worker) = started else { return work(&NEVER) };
        let mut polled = Ok(());
        while polled.is_ok() && ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout)
        {
            polled = poll();
        }
        stop.0.store(true, Ordering::Relaxed);
        polled.and(worker.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_of_watched_work_reaches_the_caller() {
        let error = Error::new(ErrorKind::Shape, "of the work");
        assert_eq!(watched(&|_| Err(error.clone()), &mut || Ok(())), Err(error));
    }

    #[test]
    #[should_panic(expected = "of the work")]
    fn the_panic_of_watched_work_reaches_the_caller() {
        _ = watched(&|_| panic!("of the work"), &mut || Ok(()));
    }
}

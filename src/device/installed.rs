//! The device that is installed on this thread, and keeping it from other people's rayon jobs.
//!
//! A rayon worker that waits inside `install` runs any job that it finds, and that job must not get
//! another's precision or types. Rayon has no hook for this, but it does fix the order in which a
//! worker looks: its own jobs, newest first, then broadcasts, and only then everyone else's. So a
//! guard job goes in front of each kind of stranger:
//!
//! ```text
//! jobs from inside install | guard | jobs from before install | broadcast guard | all other jobs
//! ```
//!
//! A guard puts the device aside, runs one job, puts the device back and posts itself again.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use super::Device;
use crate::plan::tuning::LONGEST_NAP;
use crate::pool::is_rayon_worker;

/// A device, and the number of the call that installed it.
type Installation = (Device, u64);

thread_local! {
    static INSTALLED: RefCell<Option<Installation>> = const { RefCell::new(None) };
    static INSTALLS: Cell<u64> = const { Cell::new(0) };
    static IS_BROADCAST_POSTED: Cell<bool> = const { Cell::new(false) };
    static HAS_MET_BROADCAST: Cell<bool> = const { Cell::new(false) };
}

#[inline(always)]
pub(super) fn current() -> Option<Device> {
    INSTALLED.try_with(|installed| Some(installed.borrow().as_ref()?.0.clone())).ok().flatten()
}

pub(super) fn install<R>(device: &Device, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Installation>);
    impl Drop for Restore {
        fn drop(&mut self) {
            INSTALLED.set(self.0.take());
            post_broadcast_guard(None);
        }
    }
    let number = INSTALLS.replace(INSTALLS.get() + 1);
    let _restore = Restore(INSTALLED.replace(Some((device.clone(), number))));
    post_local_guard();
    post_broadcast_guard(None);
    work()
}

/// The number of the current installation, if it would change a stranger's results.
fn guarded() -> Option<u64> {
    let number = |(device, number): &Installation| device.changes_results().then_some(*number);
    INSTALLED.with_borrow(|installed| number(installed.as_ref()?)).filter(|_| is_rayon_worker())
}

/// Thieves take the oldest jobs first, so this one outlasts those that it guards against.
fn post_local_guard() {
    if let Some(number) = guarded()
        && rayon_core::current_thread_has_pending_tasks() == Some(true)
    {
        let owner = rayon::current_thread_index();
        rayon::spawn(move || {
            if rayon::current_thread_index() == owner && guarded() == Some(number) {
                run_a_stranger();
                post_local_guard();
            }
        });
    }
}

/// `idle` is how long the guard before this one had found nothing to do, and when it ended.
fn post_broadcast_guard(idle: Option<(Duration, Instant)>) {
    if guarded().is_none() || IS_BROADCAST_POSTED.replace(true) {
        return;
    }
    let owner = rayon::current_thread_index();
    rayon::spawn_broadcast(move |worker| {
        HAS_MET_BROADCAST.set(true);
        if Some(worker.index()) != owner {
            return;
        }
        IS_BROADCAST_POSTED.set(false);
        if guarded().is_none() || run_a_stranger() {
            return post_broadcast_guard(None);
        }
        // Rayon cannot put this worker to sleep, since it always has a job.
        let is_same_wait = |&(_, ended): &(_, Instant)| ended.elapsed() < LONGEST_NAP / 16;
        let (waited, since) = idle.filter(is_same_wait).unwrap_or((Duration::ZERO, Instant::now()));
        match (waited / 8).min(LONGEST_NAP) {
            nap if nap < LONGEST_NAP / 64 => std::thread::yield_now(),
            nap => std::thread::sleep(nap),
        }
        post_broadcast_guard(Some((waited + since.elapsed(), Instant::now())));
    });
}

/// Runs a job other than a broadcast guard, with no device installed, and says if there was one.
fn run_a_stranger() -> bool {
    let installed = INSTALLED.take();
    let has_run = loop {
        HAS_MET_BROADCAST.set(false);
        let has_run = rayon::yield_now() == Some(rayon::Yield::Executed);
        if !HAS_MET_BROADCAST.get() {
            break has_run;
        }
    };
    INSTALLED.set(installed);
    has_run
}

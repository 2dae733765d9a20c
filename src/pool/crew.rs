//! A rayon pool whose workers stay awake briefly after a task, so that the next costs no wake-up.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::gate::{Gate, Ticket};
use crate::plan::tuning::{EAGER, LINGER};

/// The workers of a device. There is one fewer than its threads, because the caller works too.
#[derive(Debug)]
pub(super) struct Crew {
    threads: usize,
    /// `None` if the system refused the threads, which leaves the caller to work alone.
    pool: OnceLock<Option<ThreadPool>>,
    board: Arc<Board>,
}

#[derive(Debug, Default)]
struct Board {
    gate: Gate,
    /// Workers that have been called and have not yet gone back to rayon.
    on_duty: AtomicUsize,
}

impl Crew {
    pub(super) fn new(threads: usize) -> Self {
        Self { threads, pool: OnceLock::new(), board: Arc::default() }
    }

    pub(super) fn threads(&self) -> usize {
        self.threads
    }

    /// The gate that workers on duty watch.
    pub(super) fn gate(&self) -> &Gate {
        &self.board.gate
    }

    /// The workers that will see an offer at the gate without being woken.
    pub(super) fn awake(&self) -> usize {
        self.board.on_duty.load(Relaxed)
    }

    pub(super) fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.threads - 1);
            builder.thread_name(|index| format!("ufunctor-{index}")).build().ok()
        };
        self.pool.get_or_init(start).as_ref()
    }

    /// Wakes workers until `helpers` are on duty. They call `join` until it has long found nothing.
    pub(super) fn wake(&self, helpers: usize, join: Join) {
        let Some(pool) = self.pool() else { return };
        self.board.enlist(helpers, join, &|serve| pool.spawn(serve));
    }
}

type Join = fn(&Gate, Ticket) -> Option<Ticket>;

impl Board {
    /// Wakes two workers, which each do the same, so that the caller does not wake dozens in turn.
    fn enlist(
        self: &Arc<Self>,
        helpers: usize,
        join: Join,
        spawn: &dyn Fn(Box<dyn FnOnce() + Send>),
    ) {
        let one_more = |on_duty| (on_duty < helpers).then_some(on_duty + 1);
        for _ in 0..2 {
            if self.on_duty.fetch_update(Relaxed, Relaxed, one_more).is_ok() {
                let board = Arc::clone(self);
                spawn(Box::new(move || {
                    board.enlist(helpers, join, &|serve| rayon::spawn(serve));
                    board.serve(join);
                }));
            }
        }
    }

    fn serve(&self, join: Join) {
        let (mut seen, mut idle_since) = (Ticket::NONE, Instant::now());
        loop {
            match join(&self.gate, seen) {
                Some(ticket) => (seen, idle_since) = (ticket, Instant::now()),
                None if idle_since.elapsed() < EAGER => std::hint::spin_loop(),
                // The caller may be waiting for this very core.
                None if idle_since.elapsed() < LINGER => std::thread::yield_now(),
                None => break,
            }
        }
        self.on_duty.fetch_sub(1, Relaxed);
    }
}

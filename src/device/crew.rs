//! A rayon pool whose workers stay awake briefly after a task, so that the next costs no wake-up.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Result, error};

/// How long a worker watches for another task before it goes back to rayon, and then to sleep.
pub(crate) const LINGER: Duration = Duration::from_micros(60);

/// Work that any number of threads may join, and that needs none of them.
pub(crate) trait Task: Send + Sync {
    fn help(&self);
}

/// The workers of a device. There is one fewer than its threads, because the caller works too.
#[derive(Debug)]
pub(crate) struct Crew {
    threads: usize,
    /// `None` if the system refused the threads, which leaves the caller to work alone.
    pool: OnceLock<Option<ThreadPool>>,
    board: Arc<Board>,
    queue_pool: OnceLock<Arc<ThreadPool>>,
}

#[derive(Default)]
#[repr(align(128))]
struct Board {
    latest: Mutex<Option<Arc<dyn Task>>>,
    posts: AtomicUsize,
    /// Workers that have been called and have not yet gone back to rayon.
    on_duty: AtomicUsize,
}

impl std::fmt::Debug for Board {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Board").field("on_duty", &self.on_duty).finish_non_exhaustive()
    }
}

impl Crew {
    pub(super) fn new(threads: usize) -> Self {
        Self { threads, pool: OnceLock::new(), board: Arc::default(), queue_pool: OnceLock::new() }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// The threads that stand in for the caller in queued work.
    pub(super) fn queue_pool(&self) -> Result<Arc<ThreadPool>> {
        if let Some(pool) = self.queue_pool.get() {
            return Ok(Arc::clone(pool));
        }
        let pool = ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .thread_name(|index| format!("ufunctor-queue-{index}"))
            .build()
            .map_err(|cause| error!(Device, "cannot start {} threads: {cause}", self.threads))?;
        Ok(Arc::clone(self.queue_pool.get_or_init(|| Arc::new(pool))))
    }

    /// The workers that will see a posted task without being woken.
    pub(crate) fn awake(&self) -> usize {
        self.board.on_duty.load(Relaxed)
    }

    /// Offers `task` to the workers, and wakes some if fewer than `helpers` are on duty.
    pub(crate) fn post(&self, task: Arc<dyn Task>, helpers: usize) {
        let board = &self.board;
        let previous = board.latest.lock().unwrap_or_else(PoisonError::into_inner).replace(task);
        board.posts.fetch_add(1, Release);
        drop(previous);
        if self.awake() >= helpers {
            return;
        }
        let Some(pool) = self.pool.get_or_init(|| {
            let builder = ThreadPoolBuilder::new().num_threads(self.threads - 1);
            builder.thread_name(|index| format!("ufunctor-{index}")).build().ok()
        }) else {
            return;
        };
        let enlist = |on_duty| (on_duty < helpers).then_some(on_duty + 1);
        while board.on_duty.fetch_update(Relaxed, Relaxed, enlist).is_ok() {
            let board = Arc::clone(board);
            pool.spawn(move || board.serve());
        }
    }
}

impl Board {
    fn serve(&self) {
        loop {
            let seen = self.posts.load(Acquire);
            let task = self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone();
            if let Some(task) = task {
                task.help();
            }
            let idle_since = Instant::now();
            while self.posts.load(Relaxed) == seen {
                if idle_since.elapsed() > LINGER {
                    self.on_duty.fetch_sub(1, Relaxed);
                    return;
                }
                std::hint::spin_loop();
            }
        }
    }
}

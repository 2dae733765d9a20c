//! Threads, behind one safe parallel loop: [`share`].

mod crew;
mod fork;
mod gate;
mod job;
mod runners;
mod share;

use std::sync::{Arc, OnceLock};

use rayon::ThreadPool;

use self::crew::Crew;
pub(crate) use self::fork::{PerProcess, Process, is_rayon_worker};
pub(crate) use self::runners::Runners;
pub(crate) use self::share::{is_too_small_to_share, share};
use crate::Result;

/// The threads that help a caller. They start when they are first needed, and again after a fork.
pub(crate) struct Threads {
    count: usize,
    /// Whether a caller that is in a rayon pool gets its helpers from there.
    joins_callers_pool: bool,
    /// The user's pool. A child process has none of its threads, and so uses a crew.
    given: PerProcess<Arc<ThreadPool>>,
    crew: PerProcess<Crew>,
    runners: PerProcess<OnceLock<Arc<Runners>>>,
}

impl Threads {
    /// This many threads, counting the caller.
    pub fn own(count: usize) -> Self {
        fork::watch_for_forks();
        let (given, crew, runners) = (PerProcess::new(), PerProcess::new(), PerProcess::new());
        Self { count, joins_callers_pool: false, given, crew, runners }
    }

    /// The caller's rayon pool if it is in one, and otherwise as for [`own`](Self::own).
    pub fn automatic(count: usize) -> Self {
        Self { joins_callers_pool: true, ..Self::own(count) }
    }

    /// The threads of the user's pool.
    pub fn of_pool(pool: Arc<ThreadPool>) -> Self {
        let threads = Self::own(pool.current_num_threads());
        threads.given.get_or_init(|_| pool);
        threads
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn are_few(&self) -> bool {
        self.count <= crate::plan::tuning::FEW_THREADS
    }

    /// The threads that stand in for the caller in queued work.
    pub fn runners(&self) -> Result<&Arc<Runners>> {
        let started = self.runners.get_or_init(|_| OnceLock::new());
        if let Some(runners) = started.get() {
            return Ok(runners);
        }
        let runners = Runners::start(self.count)?;
        Ok(started.get_or_init(|| Arc::new(runners)))
    }

    fn helpers(&self) -> Helpers<'_> {
        if self.joins_callers_pool && is_rayon_worker() && !Runners::is_runner() {
            return Helpers::CurrentPool;
        }
        match self.given.get() {
            Some(pool) => Helpers::Pool(pool),
            None => Helpers::Crew(self.crew.get_or_init(|_| Crew::new(self.count))),
        }
    }
}

/// Where one call gets its helpers.
#[derive(Clone, Copy)]
enum Helpers<'a> {
    Crew(&'a Crew),
    Pool(&'a ThreadPool),
    CurrentPool,
}

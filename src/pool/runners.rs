//! The threads that run queued tasks.
//!
//! They are the workers of a rayon pool, so a task's `par_iter` spreads over them. But a task is no
//! rayon job. A worker that blocks steals any job, and one that waited for the work beneath it on
//! that stack would wait for ever. So tasks have a list of their own, which a runner takes from only
//! at the bottom of its stack.
//!
//! An idle runner must wake for a task and for a rayon job alike. It waits inside rayon, for a
//! doorman: a pool of one thread, which answers when the list has a task.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::is_rayon_worker;
use crate::plan::tuning::LINGER;
use crate::{Result, error};

type Task = Box<dyn FnOnce() + Send>;

/// Dropping this lets the threads end, once the tasks have run.
pub(crate) struct Runners {
    inbox: Arc<Inbox>,
    pool: Option<ThreadPool>,
}

#[derive(Default)]
struct Inbox {
    state: Mutex<State>,
    /// Whether there are tasks, for runners that watch without the lock.
    has_tasks: AtomicBool,
    bell: Condvar,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Task>,
    /// The runners that will look at the list again without being woken.
    watching: usize,
    is_closed: bool,
}

thread_local! {
    static IS_RUNNER: Cell<bool> = const { Cell::new(false) };
}

impl Runners {
    pub(super) fn start(count: usize) -> Result<Self> {
        let refused = |cause| error!(Device, "cannot start {count} threads: {cause}");
        let doorman = ThreadPoolBuilder::new().thread_name(|_| "ufunctor-doorman".into());
        let doorman = doorman.num_threads(1).build().map_err(refused)?;
        // If only some threads start, dropping this ends them.
        let mut runners = Self { inbox: Arc::default(), pool: None };
        let inbox = Arc::clone(&runners.inbox);
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|index| format!("ufunctor-queue-{index}"))
            .start_handler(move |_| inbox.serve(&doorman));
        runners.pool = Some(pool.build().map_err(refused)?);
        Ok(runners)
    }

    /// Whether this thread is a runner, of any device.
    pub fn is_runner() -> bool {
        IS_RUNNER.get() && is_rayon_worker()
    }

    /// Whether this thread is one of these runners.
    pub fn has_this_thread(&self) -> bool {
        self.pool.as_ref().is_some_and(|pool| pool.current_thread_index().is_some())
    }

    /// Has `task` run, which must not panic.
    pub fn push(&self, task: impl FnOnce() + Send + 'static) {
        self.inbox.change(|state| state.tasks.push_back(Box::new(task)));
    }
}

impl Drop for Runners {
    fn drop(&mut self) {
        self.inbox.change(|state| state.is_closed = true);
    }
}

impl State {
    fn needs_a_runner(&self) -> bool {
        self.is_closed || self.tasks.len() > self.watching
    }
}

impl Inbox {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        let was_ringing = state.needs_a_runner();
        change(&mut state);
        self.has_tasks.store(!state.tasks.is_empty(), Relaxed);
        let rings = state.needs_a_runner() && !was_ringing;
        drop(state);
        if rings {
            self.bell.notify_one();
        }
    }

    fn serve(&self, doorman: &ThreadPool) {
        IS_RUNNER.set(true);
        loop {
            match self.next_task() {
                Some(task) => task(),
                None if self.state().is_closed => return,
                None => doorman.install(|| {
                    drop(self.bell.wait_while(self.state(), |state| !state.needs_a_runner()));
                }),
            }
        }
    }

    /// Takes a task, after watching a short while for one if need be.
    fn next_task(&self) -> Option<Task> {
        let mut state = self.state();
        if state.tasks.is_empty() && state.watching == 0 {
            state.watching += 1;
            drop(state);
            let since = Instant::now();
            while !self.has_tasks.load(Relaxed) && since.elapsed() < LINGER {
                std::thread::yield_now();
            }
            state = self.state();
            state.watching -= 1;
        }
        let task = state.tasks.pop_front();
        self.has_tasks.store(!state.tasks.is_empty(), Relaxed);
        task
    }
}

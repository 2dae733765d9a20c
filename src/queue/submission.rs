//! The graph of submissions. Each counts its unfinished dependencies, and whoever finishes the last
//! of them launches it, so no thread waits for one.

use std::any::Any;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::Waker;
use std::thread::{self, ThreadId};
use std::time::Instant;

use rayon::ThreadPool;
use smallvec::SmallVec;

use crate::{Error, Result, bail, error};

pub(super) type Submissions = SmallVec<[Arc<Submission>; 2]>;

/// What a submission holds until it runs.
pub(super) struct Job {
    pub work: Box<dyn FnOnce() -> Result<()> + Send>,
    pub pool: Arc<ThreadPool>,
    /// These must succeed first.
    pub needs: Submissions,
    /// This must end first, but may fail.
    pub follows: Option<Arc<Submission>>,
}

impl Job {
    fn dependencies(&self) -> Submissions {
        self.needs.iter().chain(&self.follows).cloned().collect()
    }
}

/// A node of the graph. Once it has ended it has no edges, so dropping a chain never recurses.
pub(super) struct Submission {
    pub submitted: Instant,
    start: OnceLock<(Instant, ThreadId)>,
    end: OnceLock<(Instant, Option<Failure>)>,
    unfinished_dependencies: AtomicUsize,
    state: Mutex<State>,
}

struct State {
    job: Option<Job>,
    dependants: Submissions,
    wakers: Vec<Waker>,
}

struct Failure {
    /// The first error of a chain, so that messages do not grow along it.
    cause: Error,
    is_inherited: bool,
}

impl Submission {
    /// Adds `job` to the graph, and launches it if it has nothing to wait for.
    pub fn new(job: Job) -> Arc<Self> {
        let dependencies = job.dependencies();
        let state = State { job: Some(job), dependants: SmallVec::new(), wakers: Vec::new() };
        let this = Arc::new(Self {
            submitted: Instant::now(),
            start: OnceLock::new(),
            end: OnceLock::new(),
            // The extra one keeps it from starting while its edges are being added.
            unfinished_dependencies: AtomicUsize::new(dependencies.len() + 1),
            state: Mutex::new(state),
        });
        let mut finished = 0;
        for dependency in dependencies {
            match dependency.state_before_end() {
                Some(mut state) => state.dependants.push(Arc::clone(&this)),
                None => finished += 1,
            }
        }
        if let Some(pool) = this.count_down(finished + 1) {
            Arc::clone(&this).launch(&pool);
        }
        this
    }

    pub fn started(&self) -> Option<Instant> {
        self.start.get().map(|&(time, _)| time)
    }

    pub fn ended(&self) -> Option<Instant> {
        self.end.get().map(|&(time, _)| time)
    }

    /// How it ended, if it has.
    pub fn outcome(&self) -> Option<Result<()>> {
        self.end.get().map(|(_, failure)| match failure {
            None => Ok(()),
            Some(Failure { cause, is_inherited: false }) => Err(cause.clone()),
            Some(Failure { cause, .. }) => Err(error!(Kernel, "a dependency failed: {cause}")),
        })
    }

    /// Has `waker` woken at the end, unless that is past.
    pub fn wake_at_end(&self, waker: &Waker) {
        if let Some(mut state) = self.state_before_end()
            && !state.wakers.iter().any(|known| known.will_wake(waker))
        {
            state.wakers.push(waker.clone());
        }
    }

    /// Returns once it has ended, or with an error if it could never end.
    ///
    /// A rayon worker may be the only thread that would run this submission or one before it, so it
    /// runs those that have not started. It takes no others, since they might wait for its caller.
    pub fn wait_for_end(self: &Arc<Self>) -> Result<()> {
        if self.ended().is_some() || rayon::current_thread_index().is_none() {
            self.end.wait();
            return Ok(());
        }
        let mut stack = vec![Arc::clone(self)];
        while let Some(next) = stack.pop() {
            let mut unfinished =
                next.state().job.as_ref().map_or(SmallVec::new(), Job::dependencies);
            unfinished.retain(|dependency| dependency.ended().is_none());
            if !unfinished.is_empty() {
                stack.push(next);
                stack.extend(unfinished);
                continue;
            }
            next.run(|ready, pool| ready.launch(&pool));
            if next.ended().is_none() && next.start.wait().1 == thread::current().id() {
                bail!(Kernel, "a submission cannot wait for itself, or for one that follows it");
            }
            next.end.wait();
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The state, if what is added to it will still be seen at the end.
    fn state_before_end(&self) -> Option<MutexGuard<'_, State>> {
        Some(self.state()).filter(|_| self.ended().is_none())
    }

    /// Notes finished dependencies. After the last, gives the pool to launch this on.
    fn count_down(&self, finished: usize) -> Option<Arc<ThreadPool>> {
        if self.unfinished_dependencies.fetch_sub(finished, Ordering::AcqRel) > finished {
            return None;
        }
        self.state().job.as_ref().map(|job| Arc::clone(&job.pool))
    }

    /// Runs this on `pool`. The worker carries on down a chain, which spares waking another.
    fn launch(self: Arc<Self>, pool: &ThreadPool) {
        pool.spawn(move || {
            let mut next = Some(self);
            while let Some(current) = next.take() {
                current.run(|ready, pool| {
                    if next.is_none() && pool.current_thread_index().is_some() {
                        next = Some(ready);
                    } else {
                        ready.launch(&pool);
                    }
                });
            }
        });
    }

    /// Does the job, unless another thread has taken it, and hands on the dependants that it frees.
    /// Every dependency must have ended.
    fn run(&self, mut on_ready: impl FnMut(Arc<Self>, Arc<ThreadPool>)) {
        let Some(Job { work, needs, .. }) = self.state().job.take() else { return };
        self.start.get_or_init(|| (Instant::now(), thread::current().id()));
        let inherited = needs.iter().find_map(|need| need.end.get()?.1.as_ref());
        let failure = match inherited {
            Some(Failure { cause, .. }) => {
                // What the work owns can panic as it is dropped.
                _ = contain_panic(|| drop(work));
                Some(Failure { cause: cause.clone(), is_inherited: true })
            }
            None => {
                let error = contain_panic(work).flatten().err();
                error.map(|cause| Failure { cause, is_inherited: false })
            }
        };
        self.end.get_or_init(|| (Instant::now(), failure));

        let mut state = self.state();
        let (dependants, wakers) = (mem::take(&mut state.dependants), mem::take(&mut state.wakers));
        drop(state);
        for dependant in dependants {
            if let Some(pool) = dependant.count_down(1) {
                on_ready(dependant, pool);
            }
        }
        wakers.into_iter().for_each(Waker::wake);
    }
}

fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let error = error!(Kernel, "a submission panicked: {}", panic_message(&*payload));
        // A payload can panic again as it is dropped, which on a rayon worker would abort.
        _ = catch_unwind(AssertUnwindSafe(|| drop(payload))).map_err(mem::forget);
        error
    })
}

fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| payload.downcast_ref().copied()).unwrap_or("no message")
}

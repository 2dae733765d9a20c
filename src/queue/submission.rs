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

use smallvec::SmallVec;

use crate::pool::{Process, Runners};
use crate::{Error, Result, bail, error};

pub(super) type Submissions = SmallVec<[Arc<Submission>; 2]>;

/// What a submission holds until it runs.
pub(super) struct Job {
    pub work: Box<dyn FnOnce() -> Result<()> + Send>,
    pub runners: Arc<Runners>,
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
    process: Process,
    start: OnceLock<(Instant, ThreadId)>,
    end: OnceLock<(Instant, Option<Failure>)>,
    unfinished_dependencies: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    job: Option<Job>,
    dependants: Submissions,
    wakers: Vec<Waker>,
}

#[derive(Clone)]
struct Failure {
    /// The first error of a chain, so that messages do not grow along it.
    cause: Error,
    is_inherited: bool,
}

impl Submission {
    /// Adds `job` to the graph, and launches it if it has nothing to wait for.
    pub fn new(job: Job) -> Arc<Self> {
        let dependencies = job.dependencies();
        // The extra one keeps it from starting while its edges are being added.
        let this = Self::waiting(Some(job), dependencies.len() + 1);
        let mut finished = 0;
        for dependency in dependencies {
            match dependency.state_before_end() {
                Some(mut state) => state.dependants.push(Arc::clone(&this)),
                None => finished += 1,
            }
        }
        if let Some(runners) = this.count_down(finished + 1) {
            Arc::clone(&this).launch(&runners);
        }
        this
    }

    /// A submission that has failed without running.
    pub fn refused(cause: Error) -> Arc<Self> {
        let this = Self::waiting(None, 0);
        this.end.get_or_init(|| (this.submitted, Some(Failure { cause, is_inherited: false })));
        this
    }

    fn waiting(job: Option<Job>, dependencies: usize) -> Arc<Self> {
        Arc::new(Self {
            submitted: Instant::now(),
            process: Process::current(),
            start: OnceLock::new(),
            end: OnceLock::new(),
            unfinished_dependencies: AtomicUsize::new(dependencies),
            state: Mutex::new(State { job, ..State::default() }),
        })
    }

    pub fn started(&self) -> Option<Instant> {
        self.start.get().map(|&(time, _)| time)
    }

    pub fn ended(&self) -> Option<Instant> {
        self.end.get().map(|&(time, _)| time)
    }

    /// How it ended, if it has.
    pub fn outcome(&self) -> Option<Result<()>> {
        self.is_over().then(|| match self.failure() {
            None => Ok(()),
            Some(Failure { cause, is_inherited: false }) => Err(cause),
            Some(Failure { cause, .. }) => Err(error!(Kernel, "a dependency failed: {cause}")),
        })
    }

    /// Whether it has ended, or never will because its threads are in the parent process.
    fn is_over(&self) -> bool {
        self.end.get().is_some() || self.process != Process::current()
    }

    /// Why it failed, if it did. It must be [over](Self::is_over).
    fn failure(&self) -> Option<Failure> {
        if let Some((_, failure)) = self.end.get() {
            return failure.clone();
        }
        let cause =
            error!(Kernel, "a submission had not ended at the fork, so only the parent has it");
        Some(Failure { cause, is_inherited: false })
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
    /// A runner may be the only thread that would run this submission or one before it, so it runs
    /// those that have not started. It takes no others, since they might wait for its caller.
    pub fn wait_for_end(self: &Arc<Self>) -> Result<()> {
        if self.is_over() {
            return Ok(());
        } else if !Runners::is_runner() {
            self.end.wait();
            return Ok(());
        }
        let mut stack = vec![Arc::clone(self)];
        while let Some(next) = stack.pop() {
            let mut unfinished =
                next.state().job.as_ref().map_or(SmallVec::new(), Job::dependencies);
            unfinished.retain(|dependency| !dependency.is_over());
            if !unfinished.is_empty() {
                stack.push(next);
                stack.extend(unfinished);
                continue;
            }
            next.run(|ready, runners| ready.launch(&runners));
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
        // The first test keeps a child process from its parent's locks.
        (!self.is_over()).then(|| self.state()).filter(|_| !self.is_over())
    }

    /// Notes finished dependencies. After the last, gives the threads to launch this on.
    fn count_down(&self, finished: usize) -> Option<Arc<Runners>> {
        if self.unfinished_dependencies.fetch_sub(finished, Ordering::AcqRel) > finished {
            return None;
        }
        self.state().job.as_ref().map(|job| Arc::clone(&job.runners))
    }

    /// Runs this on one of `runners`, which carries on down a chain to spare waking another.
    fn launch(self: Arc<Self>, runners: &Runners) {
        runners.push(move || {
            let mut next = Some(self);
            while let Some(current) = next.take() {
                current.run(|ready, runners| {
                    if next.is_none() && runners.has_this_thread() {
                        next = Some(ready);
                    } else {
                        ready.launch(&runners);
                    }
                });
            }
        });
    }

    /// Does the job, unless another thread has taken it, and hands on the dependants that it frees.
    /// Every dependency must have ended.
    fn run(&self, mut on_ready: impl FnMut(Arc<Self>, Arc<Runners>)) {
        let Some(Job { work, needs, .. }) = self.state().job.take() else { return };
        self.start.get_or_init(|| (Instant::now(), thread::current().id()));
        let inherited = needs.iter().find_map(|need| need.failure());
        let failure = match inherited {
            Some(Failure { cause, .. }) => {
                // What the work owns can panic as it is dropped.
                _ = contain_panic(|| drop(work));
                Some(Failure { cause, is_inherited: true })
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
            if let Some(runners) = dependant.count_down(1) {
                on_ready(dependant, runners);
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

//! SYCL's execution model: queues, events and `parallel_for`.

mod event;
mod operators;
mod parallel_for;
mod submission;

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use self::event::Event;
pub use self::parallel_for::parallel_for_inlined;
use self::submission::{Job, Submission, Submissions};
use crate::expr::pending_operands;
use crate::pool::PerProcess;
use crate::{Device, Error, Expr, Result, eval_all};

/// Runs work on a [`Device`] in the background. Submitting returns an [`Event`] at once.
///
/// A submission owns its data: an [`Array`](crate::Array) is shared by cloning, which copies no
/// element. To compute on borrowed data, evaluate it directly.
///
/// Clones submit to the same queue. Dropping a queue neither waits nor cancels: its work goes on
/// for as long as the process lives. After `fork`, a queue works in the child too, where the events
/// that had not ended fail.
///
/// ```
/// use ufunctor::{Array, Device, Expr, Queue};
///
/// let queue = Queue::out_of_order(&Device::default())?;
/// let x = Expr::from(Array::arange(1.0_f32, 4.0, 1.0)?);
/// let (squares, total) = (queue.submit(x.square()), queue.submit(x.sum(0)));
/// let ratios = queue.submit(squares.lazy() * 6 / &total);
/// assert_eq!(ratios.wait()?.to_vec::<f32>()?, [1.0, 4.0, 9.0]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
///
/// ```compile_fail,E0597
/// # let queue = ufunctor::Queue::in_order(&ufunctor::Device::default()).unwrap();
/// let local = vec![1.0, 2.0];
/// queue.submit(ufunctor::Expr::from(&local).sqrt());
/// ```
#[derive(Clone)]
pub struct Queue {
    shared: Arc<Shared>,
    /// What every submission through this handle depends on.
    after: Submissions,
}

struct Shared {
    device: Device,
    is_in_order: bool,
    /// A child process starts with an empty one.
    log: PerProcess<Mutex<Log>>,
}

#[derive(Default)]
struct Log {
    /// In the order of submission. Some may have ended since the last sweep.
    open: Vec<Arc<Submission>>,
    unreported: Option<Error>,
}

impl Log {
    fn push(&mut self, submission: Arc<Submission>) {
        if self.open.len() == self.open.capacity() {
            self.sweep();
            // Room for as many again keeps the cost of sweeps constant per submission.
            self.open.reserve(self.open.len());
        }
        self.open.push(submission);
    }

    fn sweep(&mut self) {
        self.open.retain(|submission| {
            let Some(outcome) = submission.outcome() else { return true };
            self.unreported = self.unreported.take().or(outcome.err());
            false
        });
    }
}

impl Queue {
    /// A queue in which each submission starts after the one before has ended, even in failure.
    ///
    /// # Errors
    /// If the system refuses to start the threads.
    pub fn in_order(device: &Device) -> Result<Self> {
        Self::new(device, true)
    }

    /// A queue in which each submission starts once its dependencies have ended. As many overlap as
    /// the device has threads.
    ///
    /// # Errors
    /// If the system refuses to start the threads.
    pub fn out_of_order(device: &Device) -> Result<Self> {
        Self::new(device, false)
    }

    fn new(device: &Device, is_in_order: bool) -> Result<Self> {
        device.threads().runners()?;
        let shared = Shared { device: device.clone(), is_in_order, log: PerProcess::new() };
        Ok(Self { shared: Arc::new(shared), after: Submissions::new() })
    }

    /// The device that submissions run on.
    pub fn device(&self) -> &Device {
        &self.shared.device
    }

    /// Whether submissions run one at a time, in order.
    pub fn is_in_order(&self) -> bool {
        self.shared.is_in_order
    }

    /// A handle to the same queue whose submissions also depend on `events`, from any queue. They
    /// start after all of those have ended, and fail without running if one failed. Events with
    /// results of different types go in one list as their [`done`](Event::done).
    ///
    /// ```
    /// # let queue = ufunctor::Queue::out_of_order(&ufunctor::Device::default())?;
    /// let first = queue.host_task(|| Ok("first"));
    /// let array = queue.submit(ufunctor::Expr::from(1) + 2);
    /// let second = queue.after([&first.done(), &array.done()]).host_task(|| Ok("second"));
    /// second.wait()?;
    /// assert!(first.ended() <= second.started());
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    #[doc(alias = "depends_on")]
    #[must_use = "only submissions through the returned handle have the dependencies"]
    pub fn after<'e, T: 'e>(&self, events: impl IntoIterator<Item = &'e Event<T>>) -> Self {
        let mut handle = self.clone();
        handle.after.extend(events.into_iter().map(|event| Arc::clone(&event.submission)));
        handle
    }

    /// Evaluates `expr`, after the events whose [results it reads](Event::lazy). Errors of shape
    /// and type, like all others, come from the event.
    pub fn submit(&self, expr: Expr<'static>) -> Event {
        let [event] = self.submit_all([expr]);
        event
    }

    /// Evaluates several expressions together, as [`eval_all`] does. The events end together.
    pub fn submit_all<const N: usize>(&self, exprs: [Expr<'static>; N]) -> [Event; N] {
        let events = pending_operands(&exprs).filter_map(|of| (of as &dyn Any).downcast_ref());
        let operands = events.map(|event: &Event| Arc::clone(&event.submission)).collect();
        self.enqueue(operands, || eval_all(exprs))
    }

    /// Calls `task` with the queue's device [installed](Device::install).
    ///
    /// Name the events that it reads with [`after`](Self::after), so that it holds no thread while
    /// they are pending.
    pub fn host_task<T: Clone + Send + Sync + 'static>(
        &self,
        task: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Event<T> {
        let [event] = self.enqueue(Submissions::new(), || task().map(|result| [result]));
        event
    }

    /// Blocks until everything submitted so far has ended.
    ///
    /// # Errors
    /// If a submission has failed since the last call, the error of one that did. It is also an
    /// error to call this from one of the queue's own submissions.
    pub fn wait(&self) -> Result<()> {
        let open = self.log().open.clone();
        open.iter().try_for_each(Submission::wait_for_end)?;
        let mut log = self.log();
        log.sweep();
        log.unreported.take().map_or(Ok(()), Err)
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.shared
            .log
            .get_or_init(|_| Mutex::default())
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn enqueue<T: Send + Sync + 'static, const N: usize>(
        &self,
        mut needs: Submissions,
        compute: impl FnOnce() -> Result<[T; N]> + Send + 'static,
    ) -> [Event<T>; N] {
        let results: [Arc<OnceLock<T>>; N] = std::array::from_fn(|_| Arc::default());
        let (slots, device) = (results.clone(), self.device().clone());
        let work = Box::new(move || {
            for (slot, value) in slots.into_iter().zip(device.install(compute)?) {
                slot.get_or_init(|| value);
            }
            Ok(())
        });
        needs.extend(self.after.iter().cloned());
        let runners = self.device().threads().runners().cloned();

        let mut log = self.log();
        let follows = log.open.last().filter(|_| self.is_in_order()).cloned();
        let submission = match runners {
            Ok(runners) => Submission::new(Job { work, runners, needs, follows }),
            Err(cause) => Submission::refused(cause),
        };
        log.push(Arc::clone(&submission));
        results.map(|result| Event { submission: Arc::clone(&submission), result })
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("device", self.device())
            .field("is_in_order", &self.is_in_order())
            .finish_non_exhaustive()
    }
}

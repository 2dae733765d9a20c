//! The handle to a submission and its result.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Instant;

use super::submission::Submission;
use crate::expr::Pending;
use crate::{Array, Expr, Result};

/// A submission to a [`Queue`](crate::Queue), and its result of type `T`.
///
/// It can be waited on, polled or awaited, any number of times. Clones are cheap, and dropping or
/// leaking one has no effect on the work.
///
/// ```
/// use ufunctor::{Device, Expr, Queue};
///
/// let event = Queue::in_order(&Device::default())?.submit(Expr::from(&[1, 2, 3]).sum(0));
/// assert_eq!(event.wait()?.item::<i64>()?, 6);
/// assert!(event.started() <= event.ended());
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[derive(Clone)]
pub struct Event<T = Array> {
    pub(super) submission: Arc<Submission>,
    /// Apart from the submission, so that only events keep a result alive.
    pub(super) result: Arc<OnceLock<T>>,
}

impl<T> Event<T> {
    /// When it was submitted.
    pub fn submitted(&self) -> Instant {
        self.submission.submitted
    }

    /// When a thread took it up, if one has.
    pub fn started(&self) -> Option<Instant> {
        self.submission.started()
    }

    /// When it finished or failed, if it has.
    pub fn ended(&self) -> Option<Instant> {
        self.submission.ended()
    }

    /// The same submission without its result.
    pub fn done(&self) -> Event<()> {
        Event { submission: Arc::clone(&self.submission), result: Arc::new(OnceLock::from(())) }
    }

    fn outcome(&self) -> Option<Result<&T>> {
        let result = |()| self.result.get().expect("work that succeeds stores its result");
        self.submission.outcome().map(|outcome| outcome.map(result))
    }

    fn wait_for_outcome(&self) -> Result<&T> {
        self.submission.wait_for_end()?;
        self.outcome().expect("it has ended")
    }
}

impl<T: Clone> Event<T> {
    /// Blocks until the submission ends, and gives its result.
    ///
    /// Inside another submission, this runs the submission and those that it depends on, if they
    /// have not started. So waiting there is safe even with one thread.
    ///
    /// # Errors
    /// The work's own error, or one of kind [`Kernel`](crate::ErrorKind::Kernel) if it panicked, if
    /// a dependency failed, if it was left behind by `fork`, or if this thread is in the middle
    /// of it or of one that it follows.
    pub fn wait(&self) -> Result<T> {
        self.wait_for_outcome().cloned()
    }

    /// What [`wait`](Self::wait) would give, or `None` if the submission has not ended.
    #[doc(alias = "poll")]
    pub fn try_wait(&self) -> Option<Result<T>> {
        self.outcome().map(|outcome| outcome.cloned())
    }
}

impl Event {
    /// The result as an operand, whether or not it exists yet.
    ///
    /// A submission that uses it depends on this event. Evaluating it directly waits. Operators
    /// on `&Event` are lazy in the same way.
    pub fn lazy<'a>(&self) -> Expr<'a> {
        Expr::pending(self.clone())
    }
}

impl From<&Event> for Expr<'_> {
    fn from(event: &Event) -> Self {
        event.lazy()
    }
}

impl From<Event> for Expr<'_> {
    fn from(event: Event) -> Self {
        Expr::pending(event)
    }
}

impl Pending for Event {
    fn array(&self) -> Result<&Array> {
        self.wait_for_outcome()
    }
}

impl<T: Clone> Future for Event<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.submission.wake_at_end(context.waker());
        self.try_wait().map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> fmt::Debug for Event<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("has_started", &self.started().is_some())
            .field("outcome", &self.submission.outcome())
            .finish_non_exhaustive()
    }
}

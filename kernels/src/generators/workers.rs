//! How a stream shares out its work, while knowing nothing of threads.

use std::sync::Mutex;

/// The fewest values that are worth a task of their own.
const MIN_TASK: usize = 1 << 16;

/// Runs a task for each index below a count, in any order, and returns when all are done.
type ForEachTask<'a> = &'a dyn Fn(usize, &(dyn Fn(usize) + Sync));

/// Whatever runs independent tasks. The values never depend on it.
#[derive(Clone, Copy)]
pub struct Workers<'a> {
    /// How many tasks can run at once.
    pub count: usize,
    /// Runs them.
    pub for_each_task: ForEachTask<'a>,
}

impl Workers<'_> {
    /// How many tasks to make of this many values: several for each worker, to even out delays.
    pub(super) fn tasks_for(&self, values: usize) -> usize {
        if self.count > 1 { (values / MIN_TASK).clamp(1, 4 * self.count) } else { 1 }
    }

    /// Does `work` on each of `tasks`.
    pub(super) fn run<T: Send>(&self, tasks: Vec<T>, work: impl Fn(T) + Sync) {
        let (count, waiting) = (tasks.len(), Mutex::new(tasks.into_iter()));
        let take = || waiting.lock().ok()?.next();
        (self.for_each_task)(count, &|_| take().into_iter().for_each(&work));
    }
}

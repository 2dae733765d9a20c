//! State that does not survive a fork.
//!
//! A child has only the thread that forked. The others' locks stay held for ever, and their pools
//! never answer. So each lock and pool that outlives a call sits in a [`PerProcess`], and a child
//! makes its own. Values that never change use `OnceBox`, which takes no lock.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

static FORKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static HAS_FORKED: Cell<bool> = const { Cell::new(false) };
}

/// Tells a process from its ancestors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Process(usize);

impl Process {
    #[inline]
    pub fn current() -> Self {
        watch_for_forks();
        Self(FORKS.load(Relaxed))
    }
}

#[cfg(not(all(unix, not(miri))))]
pub(super) fn watch_for_forks() {}

/// Has every later fork noted.
#[cfg(all(unix, not(miri)))]
#[inline]
pub(super) fn watch_for_forks() {
    use std::sync::atomic::{AtomicBool, Ordering::Release};

    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
        HAS_FORKED.set(true);
    }

    // Threads that race here each add the handler, which does no harm.
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(Acquire) {
        // SAFETY: the handler only writes two words, which a child may do at any time.
        let status = unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        IS_WATCHING.store(status == 0, Release);
    }
}

/// Whether this thread is in a rayon pool whose other threads exist.
#[inline]
pub(crate) fn is_rayon_worker() -> bool {
    rayon::current_thread_index().is_some() && !HAS_FORKED.get()
}

/// A value that each process makes when it first needs one. An ancestor's is never dropped, since
/// that could wait for its threads.
pub(crate) struct PerProcess<T>(AtomicPtr<(Process, T)>, PhantomData<std::sync::OnceLock<T>>);

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    #[inline]
    fn latest(&self) -> Option<&(Process, T)> {
        // SAFETY: the pointer is null or from a box, which nothing frees while `self` is borrowed.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// The value, if this process has made one.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.latest().filter(|(maker, _)| *maker == Process::current()).map(|(_, value)| value)
    }

    /// The value. `make` gets an ancestor's, if there is one, and may run in several threads at once.
    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce(Option<&T>) -> T) -> &T {
        self.get().unwrap_or_else(|| self.init(make))
    }

    #[cold]
    fn init(&self, make: impl FnOnce(Option<&T>) -> T) -> &T {
        let (latest, process) = (self.latest(), Process::current());
        if latest.is_none_or(|(maker, _)| *maker != process) {
            let new = Box::into_raw(Box::new((process, make(latest.map(|(_, value)| value)))));
            let old = latest.map_or(std::ptr::null(), std::ptr::from_ref).cast_mut();
            if self.0.compare_exchange(old, new, AcqRel, Acquire).is_err() {
                // SAFETY: no other thread has seen this box.
                drop(unsafe { Box::from_raw(new) });
            }
        }
        &self.latest().expect("this thread or another has set it").1
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: the pointer is from a box, and no reference outlives `self`.
            drop(unsafe { Box::from_raw(*self.0.get_mut()) });
        }
    }
}

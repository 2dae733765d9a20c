//! Ctrl-C while files are being written. The work stops at its next step, so that temporary files are
//! removed. Once the files are getting their names, it goes on to the end.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{SigId, flag, low_level};
use ufunctor::{Error, ErrorKind, Result};

struct Watch {
    /// The signal that has come, or 0.
    signal: Arc<AtomicUsize>,
    /// The actions that let a second signal end the process at once.
    impatient: Vec<SigId>,
}

static WATCH: OnceLock<Watch> = OnceLock::new();

/// From now on, a first signal only makes [`check`] fail.
pub fn defer() {
    WATCH.get_or_init(|| {
        let (signal, has_come) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        let watch = |number: i32| {
            let impatient = flag::register_conditional_default(number, has_come.clone())?;
            flag::register(number, has_come.clone())?;
            flag::register_usize(number, signal.clone(), number as usize).map(|_| impatient)
        };
        let impatient = [SIGINT, SIGTERM].into_iter().flat_map(watch).collect();
        Watch { signal, impatient }
    });
}

fn signal() -> Option<i32> {
    Some(WATCH.get()?.signal.load(Ordering::Relaxed) as i32).filter(|&signal| signal != 0)
}

pub fn check() -> Result<()> {
    signal().map_or(Ok(()), |_| Err(Error::new(ErrorKind::Io, "it was interrupted")))
}

/// Gives files their names, unless a signal has come. No later one stops that halfway.
pub fn commit(commit: impl FnOnce() -> Result<()>) -> Result<()> {
    defer();
    WATCH
        .get()
        .into_iter()
        .flat_map(|watch| &watch.impatient)
        .for_each(|&id| _ = low_level::unregister(id));
    check()?;
    commit()
}

/// Ends the process as the signal would have, so that a shell's loop stops too.
pub fn end_if_asked() {
    if let Some(signal) = signal() {
        let _ = low_level::emulate_default_handler(signal);
    }
}

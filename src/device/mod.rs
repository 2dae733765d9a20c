//! Where and how operations run: threads, instruction set, precision and fp64 support.

mod crew;
mod gate;
mod query;

use std::cell::RefCell;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};

use rayon::ThreadPool;
use ufunctor_kernels::element::promotion::Fp64;
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::Target;
use ufunctor_kernels::registry::Settings;

pub(crate) use self::crew::{Crew, LINGER};
pub(crate) use self::gate::{Gate, Ticket};
pub use self::query::Aspect;
use crate::{Isa, Precision, Result, bail};

/// The most threads that a device can have.
const MAX_THREADS: usize = 1024;

/// The CPU, with a set of threads, an instruction set and a level of precision.
///
/// Operations run on the default device unless they are called inside [`install`](Self::install).
/// Clones are cheap and share their threads.
///
/// ```
/// use ufunctor::{Device, Precision};
///
/// let device = Device::builder().threads(2).precision(Precision::Relaxed).build()?;
/// let y = device.install(|| ufunctor::sqrt(&[1.0_f32, 4.0]))?;
/// assert_eq!(y.to_vec::<f32>()?, [1.0, 2.0]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    settings: Settings,
    threads: Threads,
}

/// The threads that help a caller.
#[derive(Clone, Debug)]
pub(crate) enum Threads {
    /// The caller's rayon pool if it is in one, and otherwise as for `Own`.
    Automatic(Arc<Crew>),
    /// A pool of our own.
    Own(Arc<Crew>),
    /// The user's pool.
    Pool(Arc<ThreadPool>),
}

static DEFAULT: LazyLock<Device> =
    LazyLock::new(|| Device::builder().build().expect("the defaults suit every machine"));

static DEFAULT_CREW: LazyLock<Arc<Crew>> = LazyLock::new(|| {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let threads = asked.or_else(|| std::thread::available_parallelism().ok());
    Arc::new(Crew::new(threads.map_or(1, NonZeroUsize::get).min(MAX_THREADS)))
});

thread_local! {
    static INSTALLED: RefCell<Option<Device>> = const { RefCell::new(None) };
}

impl Device {
    /// Starts from the defaults: every core, the widest instruction set, strict precision, fp64.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder::default()
    }

    /// The device that operations on this thread run on.
    pub fn current() -> Device {
        Self::with_current(Device::clone)
    }

    /// Calls `work`, during which every operation on this thread runs on this device.
    pub fn install<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Device>);
        impl Drop for Restore {
            fn drop(&mut self) {
                INSTALLED.set(self.0.take());
            }
        }
        let _restore = Restore(INSTALLED.replace(Some(self.clone())));
        work()
    }

    /// The instruction set that loops run on.
    pub fn isa(&self) -> Isa {
        self.0.settings.target.cpu.isa()
    }

    /// The precision tier.
    pub fn precision(&self) -> Precision {
        self.0.settings.target.precision
    }

    /// The number of threads that share a large operation.
    pub fn compute_units(&self) -> usize {
        match &self.0.threads {
            Threads::Automatic(crew) | Threads::Own(crew) => crew.threads(),
            Threads::Pool(pool) => pool.current_num_threads(),
        }
    }

    /// Like [`current`](Self::current), without touching the default device's reference count.
    #[inline(always)]
    pub(crate) fn with_current<R>(work: impl FnOnce(&Device) -> R) -> R {
        let installed = INSTALLED.try_with(|device| device.borrow().clone()).ok().flatten();
        work(installed.as_ref().unwrap_or_else(|| &DEFAULT))
    }

    #[inline]
    pub(crate) fn settings(&self) -> Settings {
        self.0.settings
    }

    pub(crate) fn threads(&self) -> &Threads {
        &self.0.threads
    }

    /// The pool that queued work starts on.
    pub(crate) fn queue_pool(&self) -> Result<Arc<ThreadPool>> {
        match &self.0.threads {
            Threads::Automatic(crew) | Threads::Own(crew) => crew.queue_pool(),
            Threads::Pool(pool) => Ok(Arc::clone(pool)),
        }
    }
}

impl Default for Device {
    fn default() -> Self {
        DEFAULT.clone()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("compute_units", &self.compute_units())
            .field("isa", &self.isa())
            .field("precision", &self.precision())
            .field("fp64", &self.0.settings.fp64.0)
            .finish()
    }
}

/// The choices that make a [`Device`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DeviceBuilder {
    threads: Option<usize>,
    pool: Option<Arc<ThreadPool>>,
    isa: Option<Isa>,
    precision: Precision,
    lacks_fp64: bool,
}

impl DeviceBuilder {
    /// Uses this many threads, counting the caller.
    ///
    /// The default is `RAYON_NUM_THREADS` or else every core, and a call from inside a rayon pool
    /// then uses that pool.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), pool: None, ..self }
    }

    /// Uses this pool instead of starting threads.
    pub fn pool(self, pool: Arc<ThreadPool>) -> Self {
        Self { threads: None, pool: Some(pool), ..self }
    }

    /// Uses this instruction set instead of the widest.
    pub fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Uses this precision tier.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Sets whether the device has float64. Without it, promotion and defaults stop at float32 and
    /// complex64, and a float64 or complex128 operand is an error.
    pub fn fp64(self, has_fp64: bool) -> Self {
        Self { lacks_fp64: !has_fp64, ..self }
    }

    /// Makes the device. Its threads start with the first operation that needs them.
    ///
    /// # Errors
    /// If the CPU lacks the instruction set, or the thread count is not from 1 to 1024.
    pub fn build(self) -> Result<Device> {
        let cpu = self.isa.map_or_else(|| Ok(Detected::widest()), Detected::new)?;
        let threads = match (self.pool, self.threads) {
            (Some(pool), _) => Threads::Pool(pool),
            (None, None) => Threads::Automatic(Arc::clone(&DEFAULT_CREW)),
            (None, Some(count @ 1..=MAX_THREADS)) => Threads::Own(Arc::new(Crew::new(count))),
            (None, Some(count)) => {
                bail!(Device, "a device has 1 to {MAX_THREADS} threads, not {count}")
            }
        };
        let target = Target { cpu, precision: self.precision };
        let settings = Settings { target, fp64: Fp64(!self.lacks_fp64) };
        Ok(Device(Arc::new(Inner { settings, threads })))
    }
}

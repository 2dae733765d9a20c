//! Where and how operations run: threads, instruction set, precision and fp64 support.

mod installed;
mod query;

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use once_cell::race::OnceBox;
use rayon::ThreadPool;
use ufunctor_kernels::element::promotion::Fp64;
use ufunctor_kernels::isa::{DefaultFloatMode, Detected};
use ufunctor_kernels::loops::Target;
use ufunctor_kernels::registry::Settings;

pub use self::query::Aspect;
use crate::pool::Threads;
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
    threads: Arc<Threads>,
}

#[inline(always)]
fn default_device() -> &'static Device {
    static DEFAULT: OnceBox<Device> = OnceBox::new();
    DEFAULT.get_or_init(|| {
        let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
        let count = asked.or_else(|| std::thread::available_parallelism().ok());
        let threads = Threads::automatic(count.map_or(1, NonZeroUsize::get).min(MAX_THREADS));
        let target = Target { cpu: Detected::widest(), precision: Precision::default() };
        let settings = Settings { target, fp64: Fp64(true), has_few_threads: threads.are_few() };
        Box::new(Device(Arc::new(Inner { settings, threads: Arc::new(threads) })))
    })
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
    ///
    /// Parts of `work` that rayon moves to other threads do not get the device, so install it inside
    /// the closure of a `par_iter`. Unrelated jobs that this thread runs while it waits keep their
    /// own precision and types.
    pub fn install<R>(&self, work: impl FnOnce() -> R) -> R {
        installed::install(self, work)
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
        self.0.threads.count()
    }

    /// Calls `work` with the [current](Self::current) device, in the floating-point mode that
    /// kernels need. It does not touch the default device's reference count.
    #[inline(always)]
    pub(crate) fn with_current<R>(work: impl FnOnce(&Device) -> R) -> R {
        let (installed, _mode) = (installed::current(), DefaultFloatMode::enter());
        work(installed.as_ref().unwrap_or_else(|| default_device()))
    }

    /// Whether some result differs from the default device's.
    fn changes_results(&self) -> bool {
        self.precision() != Precision::default() || !self.0.settings.fp64.0
    }

    #[inline]
    pub(crate) fn settings(&self) -> Settings {
        self.0.settings
    }

    pub(crate) fn threads(&self) -> &Threads {
        &self.0.threads
    }
}

impl Default for Device {
    fn default() -> Self {
        default_device().clone()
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

    /// Computes on this pool instead of starting threads. A [`Queue`](crate::Queue) still has its
    /// own to start submissions on, and so does a child process after `fork`.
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
            (Some(pool), _) => Arc::new(Threads::of_pool(pool)),
            (None, None) => Arc::clone(&default_device().0.threads),
            (None, Some(count @ 1..=MAX_THREADS)) => Arc::new(Threads::own(count)),
            (None, Some(count)) => {
                bail!(Device, "a device has 1 to {MAX_THREADS} threads, not {count}")
            }
        };
        let target = Target { cpu, precision: self.precision };
        let settings =
            Settings { target, fp64: Fp64(!self.lacks_fp64), has_few_threads: threads.are_few() };
        Ok(Device(Arc::new(Inner { settings, threads })))
    }
}

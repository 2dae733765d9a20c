//! The state that a loop shares with the math it runs.

use std::cell::Cell;
use std::fmt;
use std::str::FromStr;

use super::screen::Screen;
use super::stages::{Halfway, Stage};
use crate::bail;
use crate::error::{Error, Result};
use crate::isa::Detected;

/// How much accuracy the transcendental functions may trade for speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// Core functions stay under 1 ULP: OpenCL's `cl_khr_fp64`.
    #[default]
    Strict,
    /// Core functions stay within 4 ULP: OpenCL's `cl_amd_fp64` alone.
    Relaxed,
    /// The functions that it covers give the nearest float, and the others are as in the strict tier.
    /// `Device::error_bound` is 0.5 for the first kind.
    CorrectlyRounded,
}

impl Precision {
    const NAMES: [&str; 3] = ["strict", "relaxed", "correctly-rounded"];
}

/// A [`Precision`] as the parameter of a loop, and as an index of [`TIERS`].
pub(crate) type Tier = usize;
pub(crate) const STRICT: Tier = Precision::Strict as Tier;
pub(crate) const RELAXED: Tier = Precision::Relaxed as Tier;
pub(crate) const CORRECTLY_ROUNDED: Tier = Precision::CorrectlyRounded as Tier;

/// Every precision tier, in the order of their numbers.
pub const TIERS: [Precision; 3] =
    [Precision::Strict, Precision::Relaxed, Precision::CorrectlyRounded];

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMES[*self as Tier])
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let Some(tier) = Self::NAMES.iter().position(|&own| own == name) else {
            bail!(Device, "unknown precision `{name}`; the names are {}", Self::NAMES.join(", "));
        };
        Ok(TIERS[tier])
    }
}

/// SYCL's math library: the functions that a functor may call and still run on the vector unit.
///
/// A loop passes one to its functor, set to the device's precision. `Math::default()` is strict,
/// and computes the same bits one value at a time, which suits tests of a functor.
///
/// Methods have the names of the array functions. Those for complex numbers have C's, such as `cexp`.
///
/// ```
/// # use ufunctor_kernels::math::Math;
/// let m = Math::default();
/// assert_eq!(m.hypot(3.0_f32, 4.0), 5.0);
/// assert_eq!(m.ldexp(m.exp(0.0), 3), 8.0);
/// ```
pub struct Math {
    // The first four are constants in each loop, so tests of them fold away.
    precision: Precision,
    cpu: Detected,
    defers_rare: bool,
    is_screened: bool,
    met_rare: Cell<bool>,
    failure: Cell<Option<&'static str>>,
    // See Note [Stages].
    pub(super) stage: Cell<Stage>,
    pub(super) screen: Cell<Option<Screen>>,
    pub(super) halfway: Cell<Halfway>,
}

impl fmt::Debug for Math {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Math").field("precision", &self.precision).finish_non_exhaustive()
    }
}

impl Default for Math {
    fn default() -> Self {
        Self::complete(Precision::Strict)
    }
}

impl Math {
    /// A context that takes every slow path.
    #[inline(always)]
    pub(crate) fn complete(precision: Precision) -> Self {
        Self::complete_on(precision, Detected::BASELINE)
    }

    /// The same, where a slow path may use the instructions of `cpu`.
    #[inline(always)]
    pub(crate) fn complete_on(precision: Precision, cpu: Detected) -> Self {
        Self { defers_rare: false, ..Self::vector(precision, cpu) }
    }

    /// The context for a part of a function that must not follow the tier: the relaxed one would
    /// be too coarse, or the correctly rounded one would change its bits. That part must have no rare lanes.
    #[inline(always)]
    pub(crate) fn strict() -> Self {
        Self::complete(Precision::Strict)
    }

    /// A context that only notes rare lanes, which the loop then computes again.
    #[inline(always)]
    pub(crate) fn vector(precision: Precision, cpu: Detected) -> Self {
        let (met_rare, failure) = (Cell::new(false), Cell::new(None));
        let (stage, screen) = (Cell::new(Stage::Whole), Cell::new(None));
        let halfway = Cell::new(Halfway { single: (0.0, 0.0), double: (0.0, 0.0) });
        let (defers_rare, is_screened) = (true, false);
        Self { precision, cpu, defers_rare, is_screened, met_rare, failure, stage, screen, halfway }
    }

    /// Guards a slow path: `if m.rare(x > LIMIT) { return slow(x) }`.
    ///
    /// In a vector loop this notes the lane and returns false, so the branch disappears. The loop
    /// then runs the functor again for that lane alone, and this returns `condition`. Until then,
    /// the code after the branch sees the rare value too, and must not panic on it.
    #[inline(always)]
    pub fn rare(&self, condition: bool) -> bool {
        self.met_rare.set(self.met_rare.get() | condition);
        condition && !self.defers_rare
    }

    /// Makes the whole call an error with this message if `condition` holds for any element that
    /// is not masked out. The functor carries on, and its result is discarded.
    #[inline(always)]
    pub fn fail_if(&self, condition: bool, message: &'static str) {
        if self.rare(condition) {
            self.failure.set(Some(message));
        }
    }

    /// The precision tier of the device that runs the functor.
    #[inline(always)]
    pub fn precision(&self) -> Precision {
        self.precision
    }

    #[inline(always)]
    pub(crate) fn is_relaxed(&self) -> bool {
        matches!(self.precision, Precision::Relaxed)
    }

    #[inline(always)]
    pub(crate) fn is_correctly_rounded(&self) -> bool {
        matches!(self.precision, Precision::CorrectlyRounded)
    }

    /// A new vector context for arguments that passed their function's test for special values. A correctly
    /// rounded function then takes no care of those.
    #[inline(always)]
    pub(crate) fn screened(&self) -> Self {
        Self { is_screened: true, ..Self::vector(self.precision, self.cpu) }
    }

    #[inline(always)]
    pub(crate) fn is_screened(&self) -> bool {
        self.is_screened
    }

    #[inline(always)]
    pub(crate) fn cpu(&self) -> Detected {
        self.cpu
    }

    #[inline(always)]
    pub(crate) fn met_rare(&self) -> bool {
        self.met_rare.get()
    }

    /// Whether a slow path has been left out, so that some result may be wrong.
    #[inline(always)]
    pub(crate) fn is_provisional(&self) -> bool {
        self.defers_rare & self.met_rare()
    }

    #[inline(always)]
    pub(crate) fn failure(&self) -> Option<&'static str> {
        self.failure.get()
    }
}

//! The generators, and the orderings that each has.

use std::fmt;
use std::str::FromStr;

use super::Ordering;
use crate::error;
use crate::error::{Error, Result, listed};

/// One of cuRAND's generators. None is fit for cryptography.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// Marsaglia's XORWOW: cuRAND's default, and the fastest pseudorandom generator here.
    Xorwow,
    /// Philox4x32-10, which is based on a counter.
    Philox,
    /// L'Ecuyer's MRG32k3a.
    Mrg32k3a,
    /// Sobol's quasirandom points, in up to 20,000 dimensions.
    Sobol32,
}

impl Algorithm {
    const ALL: [Self; 4] = [Self::Xorwow, Self::Philox, Self::Mrg32k3a, Self::Sobol32];

    /// The orderings that cuRAND accepts, its default first.
    pub(super) fn orderings(self) -> &'static [Ordering] {
        use Ordering::{PseudoBest, PseudoDefault, PseudoLegacy, PseudoSeeded, QuasiDefault};
        match self {
            Self::Xorwow => &[PseudoDefault, PseudoBest, PseudoSeeded, PseudoLegacy],
            Self::Philox | Self::Mrg32k3a => &[PseudoDefault, PseudoBest, PseudoLegacy],
            Self::Sobol32 => &[QuasiDefault],
        }
    }
}

/// Writes `xorwow`, `philox`, `mrg32k3a` or `sobol32`.
impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Xorwow => "xorwow",
            Self::Philox => "philox",
            Self::Mrg32k3a => "mrg32k3a",
            Self::Sobol32 => "sobol32",
        })
    }
}

/// Reads what [`Display`](fmt::Display) writes.
impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|algorithm| algorithm.to_string() == name).ok_or_else(|| {
            error!(Value, "unknown generator `{name}`; the names are {}", listed(Self::ALL))
        })
    }
}

//! cuRAND's `curandOrdering`.

use std::fmt;
use std::str::FromStr;

use crate::error;
use crate::error::{Error, Result, listed};

/// How a generator's lanes are seeded and interleaved: cuRAND's `curandOrdering`.
///
/// It converts to and from cuRAND's numbers and names. `CURAND_ORDERING_PSEUDO_DYNAMIC` is absent,
/// because its results depend on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ordering {
    /// `CURAND_ORDERING_PSEUDO_BEST`, 100. It gives the same values as the default.
    PseudoBest = 100,
    /// `CURAND_ORDERING_PSEUDO_DEFAULT`, 101.
    PseudoDefault = 101,
    /// `CURAND_ORDERING_PSEUDO_SEEDED`, 102: each lane has a seed of its own. For XORWOW only.
    PseudoSeeded = 102,
    /// `CURAND_ORDERING_PSEUDO_LEGACY`, 103. It differs from the default for MRG32k3a only.
    PseudoLegacy = 103,
    /// `CURAND_ORDERING_QUASI_DEFAULT`, 201: one dimension after another. For Sobol32 only.
    QuasiDefault = 201,
}

impl Ordering {
    const ALL: [Self; 5] = [
        Self::PseudoBest,
        Self::PseudoDefault,
        Self::PseudoSeeded,
        Self::PseudoLegacy,
        Self::QuasiDefault,
    ];

    /// The ordering with this number in cuRAND.
    ///
    /// # Errors
    /// `INVALID curandOrdering: 99`, if there is none.
    pub fn from_curand(tag: i32) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|ordering| ordering.curand_tag() == tag);
        found.ok_or_else(|| error!(Value, "INVALID curandOrdering: {tag}"))
    }

    /// The number in cuRAND.
    pub const fn curand_tag(self) -> i32 {
        self as i32
    }

    /// The name in cuRAND, such as `CURAND_ORDERING_PSEUDO_BEST`.
    pub const fn curand_name(self) -> &'static str {
        self.names().1
    }

    const fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::PseudoBest => ("best", "CURAND_ORDERING_PSEUDO_BEST"),
            Self::PseudoDefault => ("default", "CURAND_ORDERING_PSEUDO_DEFAULT"),
            Self::PseudoSeeded => ("seeded", "CURAND_ORDERING_PSEUDO_SEEDED"),
            Self::PseudoLegacy => ("legacy", "CURAND_ORDERING_PSEUDO_LEGACY"),
            Self::QuasiDefault => ("quasi", "CURAND_ORDERING_QUASI_DEFAULT"),
        }
    }
}

/// Writes `best`, `default`, `seeded`, `legacy` or `quasi`.
impl fmt::Display for Ordering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.names().0)
    }
}

/// Reads what [`Display`](fmt::Display) writes, or cuRAND's name.
impl FromStr for Ordering {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_named = |ordering: &Self| <[_; 2]>::from(ordering.names()).contains(&name);
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            error!(Value, "INVALID curandOrdering: `{name}`; the names are {}", listed(Self::ALL))
        })
    }
}

//! The outcome of measuring one function on one type.

use std::fmt;

use serde::{Deserialize, Serialize};
use ufunctor::Precision;

use crate::subject::Subject;

/// The worst error found, in ULP.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    /// The function's name.
    pub function: String,
    /// The name of its operands' type.
    pub dtype: String,
    /// The name of the tier.
    pub precision: String,
    /// The bound that the registry states.
    pub bound: f64,
    /// The number of inputs tried.
    pub inputs: u64,
    /// Whether those are all there are.
    pub exhaustive: bool,
    /// The largest error. It is infinite for a wrong NaN, infinity, sign of zero or integer.
    pub error: f64,
    /// The operands that gave it.
    pub input: String,
    /// The result that they gave, and the true one.
    #[serde(skip)]
    pub detail: String,
}

impl Measurement {
    pub(crate) fn new(subject: &Subject, tier: Precision, inputs: u64, exhaustive: bool) -> Self {
        Self {
            function: subject.name().into(),
            dtype: subject.dtype.name().into(),
            precision: tier.to_string(),
            bound: subject.bound(tier),
            inputs,
            exhaustive,
            error: 0.0,
            input: String::new(),
            detail: String::new(),
        }
    }

    /// The one with the larger error, or else the first.
    pub(crate) fn worse(self, other: Self) -> Self {
        if other.error > self.error { other } else { self }
    }

    /// Whether the error is within the bound. A bound of 1 ULP must not be reached.
    pub fn holds(&self) -> bool {
        if self.bound == 1.0 { self.error < 1.0 } else { self.error <= self.bound }
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, dtype, precision, bound, error, input, detail, .. } = self;
        let error = if *error < 1e6 { format!("{error:.4}") } else { format!("{error:.1e}") };
        write!(f, "{function}({input}) on {dtype}, {precision}: {error} ULP of {bound}; {detail}")
    }
}

//! What a generator can draw.

/// The distribution of random values.
///
/// All but [`Bits`](Self::Bits) come in every real floating type. A type narrower than float32 gets
/// the float32 values, rounded to nearest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Distribution {
    /// 32 random bits, as uint32.
    Bits,
    /// Uniform on (0, 1], as in cuRAND: 1 occurs and 0 does not, unless a narrow float underflows.
    Uniform,
    /// `mean + std_dev * z`, for a standard normal `z`.
    Normal {
        /// The mean.
        mean: f64,
        /// The standard deviation.
        std_dev: f64,
    },
    /// `exp(mean + std_dev * z)`, for a standard normal `z`.
    LogNormal {
        /// The mean of the logarithm.
        mean: f64,
        /// The standard deviation of the logarithm.
        std_dev: f64,
    },
}

impl Distribution {
    /// The normal distribution with mean 0 and standard deviation 1.
    pub const STANDARD_NORMAL: Self = Self::Normal { mean: 0.0, std_dev: 1.0 };

    /// The mean and standard deviation of the normal that the values come from, if they do.
    pub(super) fn moments(self) -> Option<(f64, f64)> {
        match self {
            Self::Bits | Self::Uniform => None,
            Self::Normal { mean, std_dev } | Self::LogNormal { mean, std_dev } => {
                Some((mean, std_dev))
            }
        }
    }
}

//! The rounding test.

use crate::element::Real;
use crate::math::Math;
use crate::math::generic::is_single;
use crate::math::wide::Wide;

/// Twice the relative error that a float64 estimate of a float32 function may have: 2⁻³⁸.
const SINGLE_ERROR: f64 = 1.0 / (1_u64 << 38) as f64;

/// The rounded ends of an interval that holds an exact value. They are equal, or neighbours.
#[derive(Clone, Copy)]
pub(crate) struct Trial<T> {
    ends: [T; 2],
    is_doubtful: bool,
}

#[inline(always)]
fn differ<T: Real>([a, b]: [T; 2]) -> bool {
    let (a, b) = (a.to_f64(), b.to_f64());
    // Comparing bits makes a NaN equal to itself.
    if const { is_single::<T>() } {
        (a as f32).to_bits() != (b as f32).to_bits()
    } else {
        a.to_bits() != b.to_bits()
    }
}

impl<T: Real> Trial<T> {
    #[inline(always)]
    pub(super) fn between(ends: [T; 2]) -> Self {
        Self { ends, is_doubtful: differ(ends) }
    }

    #[inline(always)]
    pub(super) fn ends(self) -> [T; 2] {
        self.ends
    }

    /// Applies an exact step to both ends, such as a sign or a special value.
    #[inline(always)]
    pub(super) fn map(self, step: impl Fn(T) -> T) -> Self {
        Self { ends: [step(self.ends[0]), step(self.ends[1])], ..self }
    }

    /// The same for a step that only special values need.
    #[inline(always)]
    pub(super) fn map_special(self, m: &Math, step: impl Fn(T) -> T) -> Self {
        if m.is_screened() { self } else { self.map(step) }
    }

    /// Doubts the result too where the estimate means nothing.
    #[inline(always)]
    pub(super) fn or_doubt(self, condition: bool) -> Self {
        Self { is_doubtful: self.is_doubtful | condition, ..self }
    }

    /// The result, which `settle` gives if there is doubt.
    #[inline(always)]
    pub(super) fn or_else(self, m: &Math, settle: impl FnOnce() -> T) -> T {
        if m.rare(self.is_doubtful) { settle() } else { self.ends[0] }
    }

    /// The result, which `choose` picks from the ends if they differ.
    #[inline(always)]
    pub(super) fn or_choose(self, m: &Math, choose: impl FnOnce([T; 2]) -> T) -> T {
        // Nothing promises that two NaNs have the same bits.
        if m.rare(self.is_doubtful) && differ(self.ends) && !m.isnan(self.ends[0]) {
            choose(self.ends)
        } else {
            self.ends[0]
        }
    }
}

impl Trial<f32> {
    /// The first end is the one nearer to zero.
    #[inline(always)]
    pub(super) fn around(estimate: f64) -> Self {
        Self::within(estimate, SINGLE_ERROR)
    }

    /// As [`around`](Self::around) for a result that is not subnormal, and an error under 2⁻³⁹. It is cheaper, as it
    /// looks at the bits that rounding drops, and so knows only one end.
    #[inline(always)]
    pub(super) fn of_normal(estimate: f64) -> Self {
        const MIDPOINT: u64 = 1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS - 1);
        const REACH: u64 = (SINGLE_ERROR / f64::EPSILON) as u64;
        let is_doubtful =
            estimate.to_bits().wrapping_add(MIDPOINT + REACH) & (2 * MIDPOINT - 2 * REACH) == 0;
        Self { ends: [estimate as f32; 2], is_doubtful }
    }

    /// The same, for an estimate with less than this relative error.
    #[inline(always)]
    pub(super) fn within(estimate: f64, error: f64) -> Self {
        Self::between([(estimate * (1.0 - error)) as f32, (estimate * (1.0 + error)) as f32])
    }
}

impl Trial<f64> {
    /// The first end is the lower one. The absolute `error` must allow for one more rounding of the low word.
    #[inline(always)]
    pub(super) fn of_wide(Wide { hi, lo }: Wide<f64>, error: f64) -> Self {
        Self::between([hi + (lo - error), hi + (lo + error)])
    }
}

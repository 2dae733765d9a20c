//! Stepping between neighbouring floats, whose magnitudes count up with their bits.

use super::Math;
use crate::element::{Integer, Real};

/// The bits of the neighbour of `from` on the side of `to`. Each comes as its value and its bits,
/// so that this serves floats of any width.
#[inline(always)]
pub(crate) fn step_towards<T: Real, B: Integer>(m: &Math, from: (T, B), to: (T, B)) -> B {
    let ((from, bits), (to, to_bits), one) = (from, to, B::one());
    let grows = (from < to) == (from > T::ZERO);
    let stepped = if grows { bits.wrapping_add(&one) } else { bits.wrapping_sub(&one) };
    let least = (to_bits & !(B::max_value() >> 1)) | one;
    let moved = if from == T::ZERO { least } else { stepped };
    let unmoved = if m.isnan(from) { bits } else { to_bits };
    if (from < to) | (from > to) { moved } else { unmoved }
}

/// The bits of the neighbour of `x` that is further from zero, or above it for either zero.
#[inline(always)]
pub(crate) fn step_outwards<T: Real, B: Integer>(x: T, bits: B) -> B {
    if x == T::ZERO { B::one() } else { bits.wrapping_add(&B::one()) }
}

macro_rules! steps {
    ($($float:ident: $nextafter:ident, $spacing:ident;)+) => {$(
        #[inline(always)]
        fn $nextafter(m: &Math, from: $float, to: $float) -> $float {
            $float::from_bits(step_towards(m, (from, from.to_bits()), (to, to.to_bits())))
        }

        #[inline(always)]
        fn $spacing(_: &Math, x: $float) -> $float {
            $float::from_bits(step_outwards(x, x.to_bits())) - x
        }
    )+};
}
steps! {
    f32: nextafter_single, spacing_single;
    f64: nextafter_double, spacing_double;
}

by_precision! {
    /// The neighbour of `from` on the side of `to`, or `to` if they are equal.
    pub fn nextafter(from, to) = nextafter_single, nextafter_double; cheap
}
by_precision! {
    /// The step from `x` to its neighbour further from zero. It is negative if `x` is.
    pub fn spacing(x) = spacing_single, spacing_double; cheap
}

//! `cbrt`, `rsqrt` and `hypot`.
//!
//! `hypot` cannot be swept. Its squares are exact in float64, so the sum and the root err by 1.5 u in all,
//! and the trial allows 4 u. A doubt is settled exactly.

use std::cmp::Ordering;

use crate::math::Math;
use crate::math::cbrt::inverse_cbrt;
use crate::math::generic::sorted;
use crate::math::polynomial::{fma, horner};
use crate::math::rounded::trial::Trial;

#[inline(always)]
pub(super) fn cbrt(_: &Math, x: f32) -> Trial<f32> {
    let cube = f64::from(x.abs());
    let inverse = inverse_cbrt(cube);
    let root = cube * inverse * inverse;
    // The binomial series of `(1 - e)^(-2/3)`.
    let factor = horner(fma(-root, inverse, 1.0), &[1.0, 2.0 / 3.0, 5.0 / 9.0, 40.0 / 81.0]);
    let is_ordinary = (x != 0.0) & (x.abs() < f32::INFINITY);
    Trial::of_normal(root * factor).map(|end| if is_ordinary { end.copysign(x) } else { x })
}

#[inline(always)]
pub(super) fn rsqrt(_: &Math, x: f32) -> Trial<f32> {
    Trial::within(1.0 / f64::from(x).sqrt(), 2.0 * f64::EPSILON)
}

#[inline(always)]
pub(crate) fn hypot(m: &Math, x: f32, y: f32) -> f32 {
    let (a, b) = (f64::from(x), f64::from(y));
    let trial = Trial::within(fma(a, a, b * b).sqrt(), 2.0 * f64::EPSILON);
    let is_infinite = m.isinf(x) | m.isinf(y);
    trial
        .map(|end| if is_infinite { f32::INFINITY } else { end })
        .or_choose(m, |ends| nearer(a, b, ends))
}

#[cold]
#[inline(never)]
fn nearer(a: f64, b: f64, ends: [f32; 2]) -> f32 {
    let ((small, large), midpoint) = (sorted(a * a, b * b), super::midpoint(ends));
    // The difference is exact, since its terms have 50 bits and are within a factor of 3.
    match small.total_cmp(&(midpoint * midpoint - large)) {
        Ordering::Less => ends[0],
        Ordering::Equal => midpoint as f32,
        Ordering::Greater => ends[1],
    }
}

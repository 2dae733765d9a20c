//! Sums of squares that neither overflow nor underflow.
//!
//! Float32 is squared in float64, exactly. Float64 has a sum each for its small, plain and large
//! values, as in Blue's norm. A leaf whose plain sum is well within range needs only that one.

use super::arithmetic::accumulating;
use super::deviations::{LARGE_UNIT, PLAIN_REACH};
use crate::leaf::{LeafReducer, fold_in_ways};

/// The sum of squares. For float64 it comes with a unit, a power of two, whose square it is to be
/// multiplied by.
pub struct Squares;

/// The sum of squares, as if none could leave the range.
struct Plain;

impl LeafReducer<f32> for Squares {
    accumulating!(f32 => f64 = 0.0, |x| f64::from(x) * f64::from(x), |a, b| a + b);
}

impl LeafReducer<f64> for Plain {
    accumulating!(f64 => f64 = 0.0, |x| x * x, |a, b| a + b);
}

impl LeafReducer<f64> for Squares {
    type State = [f64; 3];
    type Out = (f64, f64);

    #[inline(always)]
    fn lift(x: f64, _: usize) -> [f64; 3] {
        let (is_small, is_large) = (x.abs() < 1.0 / PLAIN_REACH, x.abs() > PLAIN_REACH);
        let small = if is_small { x * LARGE_UNIT } else { 0.0 };
        let large = if is_large { x / LARGE_UNIT } else { 0.0 };
        [small * small, if is_small | is_large { 0.0 } else { x * x }, large * large]
    }

    #[inline(always)]
    fn neutral(_: f64) -> [f64; 3] {
        [0.0; 3]
    }

    #[inline(always)]
    fn merge(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
        [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
    }

    #[inline(always)]
    fn fold(run: &[f64], _: usize) -> [f64; 3] {
        let (plain, most) = (Plain::fold(run, 0), PLAIN_REACH * PLAIN_REACH);
        if (1.0 / most..=most).contains(&plain) {
            return [0.0, plain, 0.0];
        }
        fold_in_ways::<f64, Self>(run)
    }

    #[inline(always)]
    fn finish([small, plain, large]: [f64; 3]) -> (f64, f64) {
        match () {
            _ if large > 0.0 => (large + plain / LARGE_UNIT / LARGE_UNIT, LARGE_UNIT),
            _ if plain != 0.0 => (plain + small / LARGE_UNIT / LARGE_UNIT, 1.0),
            _ => (small, 1.0 / LARGE_UNIT),
        }
    }
}

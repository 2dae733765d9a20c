//! Sums of float64 and complex128 that do not overflow, for means.
//!
//! A leaf is added up as [`Sum`] does. If that comes near the end of the range, it is added up again
//! in units of 2⁶⁴, and kept apart from the other leaves until the end.

use std::ops::{Add, Mul};

use bytemuck::Pod;

use super::arithmetic::{Sum, accumulating};
use super::scaled::Factor;
use crate::element::{Complex, Element};
use crate::leaf::{LeafReducer, Strips, fold_columns_by_strips, fold_strip};

/// The sum, as a total and a float64 power of two that it is to be multiplied by.
pub struct RangedSum;

const UNIT: f64 = (1_u128 << 64) as f64;
/// No number of leaves this large can overflow.
const LARGEST_PLAIN: f64 = f64::MAX / UNIT;

/// The sum in units of [`UNIT`].
struct Shrunk;

impl LeafReducer<f64> for Shrunk {
    accumulating!(f64 => f64 = -0.0, |x| x * (1.0 / UNIT), |a, b| a + b);
}

impl LeafReducer<Complex<f64>> for Shrunk {
    accumulating!(Complex<f64> => Complex<f64> = -Complex::ZERO, |z| z * (1.0 / UNIT), |a, b| a + b);
}

macro_rules! ranged_sum {
    ($($T:ty),+) => {$(
        impl LeafReducer<$T> for RangedSum {
            /// The sum of the plain leaves, and that of the shrunk ones.
            type State = [$T; 2];
            type Out = ($T, f64);
            const TAKES_WHOLE_LEAVES: bool = true;
            const STARTS_FROM_ZERO: bool = true;

            #[inline(always)]
            fn lift(x: $T, _: usize) -> [$T; 2] {
                state(x, || Shrunk::lift(x, 0))
            }

            #[inline(always)]
            fn merge(earlier: [$T; 2], later: [$T; 2]) -> [$T; 2] {
                [earlier[0] + later[0], earlier[1] + later[1]]
            }

            #[inline(always)]
            fn fold(run: &[$T], _: usize) -> [$T; 2] {
                state(Sum::fold(run, 0), #[inline(always)] || Shrunk::fold(run, 0))
            }

            #[inline(always)]
            fn fold_columns(states: &mut [[$T; 2]], rows: &[&[$T]], _: usize, is_first: bool) {
                fold_columns_by_strips::<$T, Self>(states, rows, is_first);
            }

            #[inline(always)]
            fn finish(state: [$T; 2]) -> ($T, f64) {
                total(state)
            }
        }

        impl Strips<$T> for RangedSum {
            #[inline(always)]
            fn strip<const N: usize>(rows: &[&[$T]], column: usize) -> [[$T; 2]; N] {
                let plain = fold_strip::<$T, Sum, N>(rows, column);
                let (mut states, mut are_all_plain) = ([[-<$T>::default(); 2]; N], true);
                for lane in 0..N {
                    states[lane][0] = plain[lane];
                    are_all_plain &= plain[lane].size() <= LARGEST_PLAIN;
                }
                if !are_all_plain {
                    let shrunk = fold_strip::<$T, Shrunk, N>(rows, column);
                    for lane in 0..N {
                        states[lane] = state(plain[lane], || shrunk[lane]);
                    }
                }
                states
            }
        }
    )+};
}
ranged_sum!(f64, Complex<f64>);

#[inline(always)]
fn state<T>(plain: T, shrunk: impl FnOnce() -> T) -> [T; 2]
where
    T: Factor + Element + std::ops::Neg<Output = T>,
{
    if plain.size() <= LARGEST_PLAIN { [plain, -T::default()] } else { [-T::default(), shrunk()] }
}

#[inline(always)]
fn total<T>([plain, shrunk]: [T; 2]) -> (T, f64)
where
    T: Factor + Pod + Add<Output = T> + Mul<f64, Output = T>,
{
    let whole = plain + shrunk * UNIT;
    if whole.size().is_finite() { (whole, 1.0) } else { (shrunk + plain * (1.0 / UNIT), UNIT) }
}

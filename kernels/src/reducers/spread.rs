//! All that [`Deviations`] knows of some values, with NaNs skipped if need be.

use bytemuck::Zeroable;

use super::deviations::{Deviations, Moments};
use crate::element::Real;
use crate::leaf::{LEAF_ROWS, LeafReducer};

/// The sum of squared deviations, its unit, the count and the mean.
pub struct Spread<const SKIPS_NAN: bool>;

/// The elements whose numbers are moved together at once.
const PIECE: usize = 1024;

impl<T: Real, const SKIPS_NAN: bool> LeafReducer<T> for Spread<SKIPS_NAN>
where
    Deviations: LeafReducer<T, State = Moments>,
{
    type State = Moments;
    type Out = (f64, f64, f64, f64);
    const TAKES_WHOLE_LEAVES: bool = true;

    fn lift(x: T, _: usize) -> Moments {
        Self::fold(&[x], 0)
    }

    #[inline(always)]
    fn merge(earlier: Moments, later: Moments) -> Moments {
        match () {
            _ if SKIPS_NAN && earlier.count == 0.0 => later,
            _ if SKIPS_NAN && later.count == 0.0 => earlier,
            _ => earlier.merge(later),
        }
    }

    #[inline(always)]
    fn fold(run: &[T], _: usize) -> Moments {
        if !SKIPS_NAN {
            return Deviations::fold(run, 0);
        }
        let (mut moments, mut room) = (Moments::zeroed(), [T::ZERO; PIECE]);
        for piece in run.chunks(PIECE) {
            let has_nan = piece.iter().fold(false, |any, &x| any | is_nan(x));
            let numbers = if has_nan { numbers(piece.iter().copied(), &mut room) } else { piece };
            if !numbers.is_empty() {
                moments = <Self as LeafReducer<T>>::merge(moments, Deviations::fold(numbers, 0));
            }
        }
        moments
    }

    #[inline(always)]
    fn fold_columns(states: &mut [Moments], rows: &[&[T]], _: usize, is_first: bool) {
        if !SKIPS_NAN {
            return Deviations::fold_columns(states, rows, 0, is_first);
        }
        let mut room = [T::ZERO; LEAF_ROWS];
        for (column, state) in states.iter_mut().enumerate() {
            let numbers = numbers(rows.iter().map(|row| row[column]), &mut room);
            let new =
                if numbers.is_empty() { Moments::zeroed() } else { Deviations::fold(numbers, 0) };
            *state = if is_first { new } else { <Self as LeafReducer<T>>::merge(*state, new) };
        }
    }

    #[inline(always)]
    fn finish(state: Moments) -> (f64, f64, f64, f64) {
        (state.squares, state.unit, state.count, (state.centre + state.offset) * state.unit)
    }
}

#[inline(always)]
fn is_nan<T: Real>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

/// The values that are not NaN, of at most `N`.
#[inline(always)]
fn numbers<T: Real, const N: usize>(values: impl Iterator<Item = T>, room: &mut [T; N]) -> &[T] {
    let mut count = 0;
    for x in values {
        room[count % N] = x;
        count += usize::from(!is_nan(x));
    }
    &room[..count]
}

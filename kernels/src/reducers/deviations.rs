//! The sum of squared deviations from the mean, in one trip through memory.
//!
//! A leaf takes deviations from a centre among its own values while it is in cache, and leaves merge
//! by Chan, Golub and LeVeque's pairwise update. The mean is kept in two words, because rounding it
//! would spoil that update when it is large beside the spread. Equal values give exactly 0.
//!
//! Float32 is computed in float64, which has the bits to spare for any element to be the centre, and
//! the range for every square. Float64 is centred on a first sum. Where its squares would leave the
//! range, the leaf is done again in a larger or smaller unit.

use std::hint::black_box;

use bytemuck::{Pod, Zeroable};

use super::arithmetic::Sum;
use crate::element::Real;
use crate::isa::block_boundary;
use crate::leaf::{LeafReducer, Strips, fold_columns_by_strips, fold_strip};
use crate::math::generic::is_single;
use crate::math::polynomial::fma;

/// The sum of squared deviations. For float64 it comes with a unit, a power of two, whose square it
/// is to be multiplied by.
pub struct Deviations;

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Values up to this far from 1, either way, keep every sum of squared differences in range.
pub(super) const PLAIN_REACH: f64 = power_of_two(400);
/// The unit of larger values, and the reciprocal of that of smaller ones.
pub(super) const LARGE_UNIT: f64 = power_of_two(600);

/// The sums that a run is spread over, and the elements that they take before being emptied
/// into others. That keeps each chain of additions short.
const WAYS: usize = 16;
const PIECE: usize = 16 * WAYS;

/// What is known of some values, in multiples of `unit`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Moments {
    pub(super) count: f64,
    /// The mean is `centre + offset`.
    pub(super) centre: f64,
    pub(super) offset: f64,
    pub(super) squares: f64,
    pub(super) unit: f64,
}

impl Moments {
    /// From the sums of `count` deviations from `centre`, and of their squares.
    #[inline(always)]
    fn new(count: usize, centre: f64, sum: f64, squares: f64) -> Self {
        let (count, offset) = (count as f64, sum / count as f64);
        let squares = squares - sum * offset;
        Self {
            count,
            centre,
            offset,
            squares: if squares < 0.0 { 0.0 } else { squares },
            unit: 1.0,
        }
    }

    #[inline(always)]
    fn is_in_reach(&self) -> bool {
        let (size, most) = (fma(self.centre, self.centre, self.squares), PLAIN_REACH * PLAIN_REACH);
        (1.0 / most <= size) & (size <= most)
    }

    /// The same in a unit that is no smaller. What underflows is nothing beside values of that unit.
    #[cold]
    fn in_unit(self, unit: f64) -> Self {
        let ratio = self.unit / unit;
        let (centre, offset) = (self.centre * ratio, self.offset * ratio);
        Self { centre, offset, squares: self.squares * ratio * ratio, unit, ..self }
    }

    #[inline(always)]
    pub(super) fn merge(mut self, mut later: Self) -> Self {
        if self.unit != later.unit {
            let unit = self.unit.max(later.unit);
            (self, later) = (self.in_unit(unit), later.in_unit(unit));
        }
        let count = self.count + later.count;
        let gap = (later.centre - self.centre) + (later.offset - self.offset);
        let shift = gap * (later.count / count);
        let offset = self.offset + shift;
        let centre = self.centre + offset;
        Self {
            count,
            centre,
            offset: offset - (centre - self.centre),
            squares: self.squares + later.squares + gap * shift * self.count,
            unit: self.unit,
        }
    }
}

/// The moments of a run, as if no square could leave the range.
#[inline(always)]
fn of_run<T: Real>(run: &[T]) -> Moments
where
    Sum: LeafReducer<T, State = f64>,
{
    let centre =
        if is_single::<T>() { run[0].to_f64() } else { Sum::fold(run, 0) / run.len() as f64 };
    let (whole, rest) = run.split_at(run.len() - run.len() % WAYS);
    let (mut sum, mut squares) = (0.0, 0.0);
    if !whole.is_empty() {
        // Adding by way of a product with 1 moves that work to the multipliers, which are less busy.
        let (mut totals, one) = ([[0.0; WAYS]; 2], black_box(1.0));
        for piece in whole.chunks(PIECE) {
            let [mut sums, mut squares] = [[0.0; WAYS]; 2];
            for group in piece.as_chunks::<WAYS>().0 {
                block_boundary();
                for way in 0..WAYS {
                    let deviation = group[way].to_f64() - centre;
                    sums[way] = fma(deviation, one, sums[way]);
                    squares[way] = fma(deviation, deviation, squares[way]);
                }
            }
            for way in 0..WAYS {
                totals[0][way] += sums[way];
                totals[1][way] += squares[way];
            }
            // LLVM vectorises backwards from stores, so without one the above would stay scalar.
            black_box(&mut totals);
        }
        (sum, squares) = (add_up(totals[0]), add_up(totals[1]));
    }
    for x in rest {
        let deviation = x.to_f64() - centre;
        (sum, squares) = (sum + deviation, fma(deviation, deviation, squares));
    }
    Moments::new(run.len(), centre, sum, squares)
}

#[inline(always)]
fn add_up(mut ways: [f64; WAYS]) -> f64 {
    for half in [8, 4, 2, 1] {
        for way in 0..half {
            ways[way] += ways[way + half];
        }
    }
    ways[0]
}

/// The moments of values that are all zero, very large or very small, or that are not all finite.
#[cold]
#[inline(never)]
fn out_of_reach<T: Real>(values: impl ExactSizeIterator<Item = T> + Clone) -> Moments {
    let magnitudes = values.clone().map(|x| x.to_f64().abs().to_bits());
    let largest = f64::from_bits(magnitudes.max().unwrap_or(0));
    let unit = match largest {
        _ if largest < 1.0 / PLAIN_REACH => 1.0 / LARGE_UNIT,
        _ if largest > PLAIN_REACH => LARGE_UNIT,
        _ => 1.0,
    };
    let moments = match largest {
        0.0 => Moments::new(values.len(), 0.0, 0.0, 0.0),
        _ if !largest.is_finite() => Moments::new(values.len(), f64::NAN, f64::NAN, f64::NAN),
        _ => of_run(&values.map(|x| x.to_f64() / unit).collect::<Vec<_>>()),
    };
    Moments { unit, ..moments }
}

macro_rules! deviations {
    ($($T:ty => $Out:ty, |$state:ident| $finish:expr;)+) => {$(
        impl LeafReducer<$T> for Deviations {
            type State = Moments;
            type Out = $Out;
            const TAKES_WHOLE_LEAVES: bool = true;

            fn lift(x: $T, _: usize) -> Moments {
                Self::fold(&[x], 0)
            }

            #[inline(always)]
            fn merge(earlier: Moments, later: Moments) -> Moments {
                earlier.merge(later)
            }

            #[inline(always)]
            fn fold(run: &[$T], _: usize) -> Moments {
                let moments = of_run(run);
                let is_right = is_single::<$T>() || moments.is_in_reach();
                if is_right { moments } else { out_of_reach(run.iter().copied()) }
            }

            #[inline(always)]
            fn fold_columns(states: &mut [Moments], rows: &[&[$T]], _: usize, is_first: bool) {
                fold_columns_by_strips::<$T, Self>(states, rows, is_first);
            }

            #[inline(always)]
            fn finish($state: Moments) -> $Out {
                $finish
            }
        }

        impl Strips<$T> for Deviations {
            #[inline(always)]
            fn strip<const N: usize>(rows: &[&[$T]], column: usize) -> [Moments; N] {
                of_strip(rows, column)
            }
        }
    )+};
}

deviations! {
    f32 => f64, |state| state.squares;
    f64 => (f64, f64), |state| (state.squares, state.unit);
}

#[inline(always)]
fn of_strip<T: Real, const N: usize>(rows: &[&[T]], column: usize) -> [Moments; N]
where
    Sum: LeafReducer<T, State = f64>,
{
    let centred_on = if is_single::<T>() { &rows[..1] } else { rows };
    let mut centres = fold_strip::<T, Sum, N>(centred_on, column);
    let share = 1.0 / centred_on.len() as f64;
    centres.iter_mut().for_each(|centre| *centre *= share);
    let [mut sums, mut squares] = [[0.0; N]; 2];
    for row in rows {
        block_boundary();
        let strip = &row[column..][..N];
        for lane in 0..N {
            let deviation = strip[lane].to_f64() - centres[lane];
            sums[lane] += deviation;
            squares[lane] = fma(deviation, deviation, squares[lane]);
        }
    }
    let [sums, squares] = black_box([sums, squares]);
    let (mut states, mut are_all_right) = ([Moments::zeroed(); N], true);
    for lane in 0..N {
        states[lane] = Moments::new(rows.len(), centres[lane], sums[lane], squares[lane]);
        are_all_right &= is_single::<T>() | states[lane].is_in_reach();
    }
    if !are_all_right {
        for (lane, state) in states.iter_mut().enumerate().filter(|lane| !lane.1.is_in_reach()) {
            *state = out_of_reach(rows.iter().map(|row| row[column + lane]));
        }
    }
    states
}

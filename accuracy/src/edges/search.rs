//! Finding, by the oracle, where the true results along a line change their class.

use std::num::FpCategory;

use fastrand::Rng;
use rug::Float;
use ufunctor::DType;

use super::line::Line;

/// The grid has this many places over the whole range, and as many again among moderate values.
const GRID: u64 = 12;
/// A periodic function has edges without end, so only this many are taken between two places.
const EDGES_PER_GAP: usize = 3;

/// What a true value rounds to. Infinities keep their sign, since a whole range lies between them.
#[derive(PartialEq)]
struct Class {
    category: FpCategory,
    is_negative_infinity: bool,
}

impl Class {
    fn of(truth: &Float, dtype: DType) -> Self {
        let category = match dtype {
            DType::Float32 => truth.to_f32().classify(),
            _ => truth.to_f64().classify(),
        };
        let is_negative_infinity = category == FpCategory::Infinite && truth.is_sign_negative();
        Self { category, is_negative_infinity }
    }
}

fn classes(line: &Line, place: u64) -> Vec<Class> {
    let truths = line.subject.oracle.evaluate(&line.operands(place));
    let typed = truths.iter().zip(&line.subject.result_types);
    typed.map(|(truth, &dtype)| Class::of(truth, dtype)).collect()
}

/// Places in rising order, with both ends of the line and the first normal value among them.
pub(super) fn grid(line: &Line, rng: &mut Rng) -> Vec<u64> {
    let mut places = vec![1, line.place_of(line.format.least_normal), line.end()];
    for (first, last) in [(1, line.end()), (line.place_of(0.125), line.place_of(2048.0))] {
        let step = (last - first) / GRID;
        places.extend((0..GRID).map(|index| first + index * step + rng.u64(..step)));
    }
    places.sort_unstable();
    places
}

/// Each place whose classes differ from those of the next, as far as `grid` reveals them.
pub(super) fn edges(line: &Line, grid: &[u64]) -> Vec<u64> {
    let on_grid: Vec<_> = grid.iter().map(|&place| classes(line, place)).collect();
    let mut edges = Vec::new();
    for (gap, ends) in grid.windows(2).zip(on_grid.windows(2)) {
        if ends[0] == ends[1] {
            continue;
        }
        let mut start = gap[0];
        for _ in 0..EDGES_PER_GAP {
            let before = classes(line, start);
            if before == ends[1] {
                break;
            }
            let edge = bisect(start, gap[1], |place| classes(line, place) == before);
            edges.push(edge);
            start = edge + 1;
        }
    }
    edges
}

/// A place that `holds` while the next does not, given that `low` holds and `high` does not.
fn bisect(mut low: u64, mut high: u64, holds: impl Fn(u64) -> bool) -> u64 {
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if holds(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}

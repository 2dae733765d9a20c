//! The edges of a function's range, where a value midway is likeliest to overflow or underflow
//! though the result does not.
//!
//! A [`Line`] moves some operands through all floats of one sign, and holds the rest still. The
//! oracle alone tells where along it a true result turns from zero to subnormal, normal, infinite
//! or NaN. The function is judged around each such place, so its own results never steer the search.

mod line;
mod search;

use anyhow::Result;
use fastrand::Rng;
use ufunctor::DType;
use ufunctor_kernels::registry::Op;

use crate::subject::Subject;
use crate::{Measurement, sampled};
use line::Line;

/// How many floats on each side of an edge are all tried.
const DENSE: u64 = 8;

/// What was found along one line.
pub struct Probe {
    /// The moving value just before each edge, counting from zero.
    pub edges: Vec<f64>,
    /// The worst error in each tier.
    pub worst: Vec<Measurement>,
}

/// Probes `op` on float32, float64, complex64 or complex128. Each seed gives other lines and other
/// points on them.
pub fn probe(op: &'static Op, dtype: DType, seed: u64) -> Result<Vec<Probe>> {
    let (mut rng, mut probes) = (Rng::with_seed(seed), Vec::new());
    for parameters in line::parameter_sets(op) {
        let mut subject = Subject::with_parameters(op, dtype, &parameters)?;
        // The search homes in on where a part of a huge complex result passes through zero. No
        // fixed precision gets its sign right there, and a bound on the magnitude does not ask it.
        subject.rules.signs_infinities = !subject.rules.by_magnitude;
        if subject.result_types.iter().any(|dtype| dtype.is_float()) {
            for line in Line::all(&subject, &mut rng) {
                probes.push(probe_line(&line, &mut rng)?);
            }
        }
    }
    Ok(probes)
}

fn probe_line(line: &Line, rng: &mut Rng) -> Result<Probe> {
    let mut places = search::grid(line, rng);
    let edges = search::edges(line, &places);
    for &edge in &edges {
        places.extend(neighbourhood(edge, line, rng));
    }
    places.sort_unstable();
    places.dedup();
    Ok(Probe {
        edges: edges.into_iter().map(|edge| line.value_at(edge)).collect(),
        worst: sampled::measure(line.subject, &line.arrays(&places)?, false)?,
    })
}

/// The places next to `edge`, and then one on each side for every doubling of the distance, until
/// that spans a few powers of two.
fn neighbourhood(edge: u64, line: &Line, rng: &mut Rng) -> Vec<u64> {
    let doublings = DENSE.ilog2()..line.format.digits as u32 + 4;
    let distances = (0..=DENSE).chain(doublings.map(|power| rng.u64(1 << power..2 << power)));
    let sides = |distance| [edge.saturating_sub(distance), (edge + distance).min(line.end())];
    distances.flat_map(sides).collect()
}

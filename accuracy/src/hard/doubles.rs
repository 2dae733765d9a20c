//! A unary float64 function. Over a run it is a parabola, so two additions of integers give each next result.

use fastrand::Rng;
use rug::Float;

use super::{Operands, RUN, truths};
use crate::format::Format;
use crate::subject::Subject;

/// The best of a run, since neighbouring arguments may have nearly the same result.
pub(super) fn propose(subject: &Subject, rng: &mut Rng, distance: f64) -> Vec<Operands> {
    let first = start(subject.name(), rng).to_bits() & !(RUN as u64 - 1);
    let x = |offset: usize| f64::from_bits(first + offset as u64);
    let [begin, middle, end] = [0, RUN / 2, RUN].map(|at| truths(subject, [x(at), 0.0]).remove(0));
    if ![&begin, &middle, &end].iter().all(|value| value.is_normal()) {
        return Vec::new();
    }
    let (unit, half) = (Format::of(subject.dtype).step_exponent(&begin), (RUN / 2) as f64);
    let fraction = |value: Float| {
        let steps = (value >> unit).fract() << 32;
        let low = (Float::fract(Float::clone(&steps)) << 32_i32).to_f64();
        ((steps.trunc().to_f64() as i64 as u64) << 32).wrapping_add(low as i64 as u64)
    };
    let bend = (end - &middle - &middle + &begin) / (half * half);
    let slope = (middle - &begin) / half - bend.clone() * ((half - 1.0) / 2.0);
    let [mut value, mut slope, bend] = [begin, slope, bend].map(fraction);
    let mut best = (u64::MAX, 0);
    for offset in 0..RUN {
        let away = value.abs_diff(1 << 63);
        if away < best.0 {
            best = (away, offset);
        }
        (value, slope) = (value.wrapping_add(slope), slope.wrapping_add(bend));
    }
    let is_near = (best.0 as f64) < distance * u64::MAX as f64;
    Vec::from_iter(is_near.then(|| [x(best.1), 0.0]))
}

/// An argument from anywhere in the function's range, or from a part where it has a path of its own.
fn start(function: &str, rng: &mut Rng) -> f64 {
    let (sign, fraction) = (if rng.bool() { 1.0 } else { -1.0 }, 1.0 + rng.f64());
    let small = sign * libm::ldexp(fraction, rng.i32(-14..0));
    let octaves =
        if rng.u8(..8) == 0 { -1075.0 + 54.0 * rng.f64() } else { sign * 1024.0 * rng.f64() };
    let is_small = rng.bool();
    match function {
        "exp" | "exp2" | "exp10" | "log1p" if is_small => small,
        "exp" => octaves * std::f64::consts::LN_2,
        "exp2" => octaves,
        "exp10" => octaves * std::f64::consts::LOG10_2,
        "log1p" => libm::exp2(octaves / 16.0) - 1.0,
        _ if is_small => 1.0 + small,
        _ => libm::exp2(octaves),
    }
}

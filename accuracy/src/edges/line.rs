//! The lines through a function's operands, and the parameters, that edges are sought on.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use anyhow::Result;
use fastrand::Rng;
use ufunctor::{Array, Complex, DType};
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry::Op;

use crate::format::Format;
use crate::subject::{Subject, cast};

/// The ratios of two parts that move together.
const SLOPES: [f64; 5] = [1.0, 0.41, 0.9, 2.4, 1e-3];
/// The magnitudes given to a parameter. It is a float64, so it may be beyond the range of float32.
const PARAMETERS: [f64; 15] = [
    3e-320, 1e-300, 1e-60, 1e-42, 3e-38, 1e-20, 1e-6, 0.01, 0.25, 3.0, 1e6, 1e37, 1e42, 1e60,
    1.7e308,
];

/// A real operand, or one part of a complex one.
#[derive(Clone, Copy)]
enum Part {
    Fixed(f64),
    /// The line's value times this factor.
    Moving(f64),
}

/// Operands as a function of one positive float. A *place* on the line is that float's bits.
pub(super) struct Line<'a> {
    pub subject: &'a Subject,
    pub format: Format,
    parts: Vec<Part>,
}

impl<'a> Line<'a> {
    /// Lines on which each part moves alone, and on which each pair moves together, both ways.
    ///
    /// Beside a part that moves alone, the next takes every landmark in turn. The others, and the
    /// signs, are drawn at random, since all combinations would be too many.
    pub fn all(subject: &'a Subject, rng: &mut Rng) -> Vec<Self> {
        let (format, count) = (Format::of(subject.dtype), subject.parts());
        let landmarks = landmarks(format);
        let mut choices = Vec::new();
        for moving in 0..count {
            let next = (moving + 1) % count;
            let beside = if count == 1 { &landmarks[..1] } else { &landmarks };
            choices.extend(beside.iter().map(|&value| (moving, next, Part::Fixed(value))));
            for other in moving + 1..count {
                let slopes = if count <= 3 { &SLOPES } else { &SLOPES[..2] };
                choices.extend(slopes.iter().map(|&slope| (moving, other, Part::Moving(slope))));
            }
        }
        let mut lines = Vec::new();
        for (moving, other, part) in choices {
            // A complex oracle is slow, so each of its many lines goes only one of the ways.
            let one_way = [if rng.bool() { 1.0 } else { -1.0 }];
            for &direction in if subject.dtype.is_complex() { &one_way[..] } else { &[1.0, -1.0] } {
                let landmark = |_| Part::Fixed(landmarks[rng.usize(..landmarks.len())]);
                let mut parts: Vec<_> = (0..count).map(landmark).collect();
                parts[other] = part;
                for Part::Fixed(value) | Part::Moving(value) in &mut parts {
                    *value = if rng.bool() { *value } else { -*value };
                }
                parts[moving] = Part::Moving(direction);
                lines.push(Self { subject, format, parts });
            }
        }
        lines
    }

    /// The place of the largest finite value.
    pub fn end(&self) -> u64 {
        self.place_of(self.format.max)
    }

    pub fn place_of(&self, value: f64) -> u64 {
        if self.is_single() { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    pub fn value_at(&self, place: u64) -> f64 {
        if self.is_single() { f32::from_bits(place as u32).into() } else { f64::from_bits(place) }
    }

    fn is_single(&self) -> bool {
        self.format.dtype == DType::Float32
    }

    /// The real and imaginary part of each operand at `place`, as its type holds them.
    pub fn operands(&self, place: u64) -> Vec<[Scalar; 2]> {
        let mut values = self.parts.iter().map(|part| match *part {
            Part::Fixed(value) => value,
            Part::Moving(factor) => factor * self.value_at(place),
        });
        let mut next = |dtype| held(values.next().expect("a value for each part"), dtype);
        let operand = |&dtype: &DType| {
            [next(dtype), if dtype.is_complex() { next(dtype) } else { Scalar::Int(0) }]
        };
        self.subject.operand_types.iter().map(operand).collect()
    }

    /// An array for each operand, with an element for each of `places`.
    pub fn arrays(&self, places: &[u64]) -> Result<Vec<Array>> {
        let rows: Vec<_> = places.iter().map(|&place| self.operands(place)).collect();
        let array = |(index, &dtype): (usize, &DType)| {
            let values = rows.iter().map(|row| row[index].map(Scalar::to_f64));
            let wide = if dtype.is_complex() {
                Array::from(values.map(|[re, im]| Complex::new(re, im)).collect::<Vec<_>>())
            } else {
                Array::from(values.map(|[re, _]| re).collect::<Vec<_>>())
            };
            cast(&wide, dtype)
        };
        self.subject.operand_types.iter().enumerate().map(array).collect()
    }
}

/// The finite value of `dtype`, or of its parts, that stands for `value`.
fn held(value: f64, dtype: DType) -> Scalar {
    let max = Format::of(dtype).max;
    match dtype.component() {
        DType::Float32 => Scalar::Float((value.clamp(-max, max) as f32).into()),
        DType::Float64 => Scalar::Float(value.clamp(-max, max)),
        DType::Bool => Scalar::Int((value != 0.0).into()),
        _ => Scalar::Int((value as i32).into()),
    }
}

/// The magnitudes that a part is held at: the ends of the range, their roots and logarithms,
/// factors near one, small exponents, and angles whose sine or cosine is tiny.
fn landmarks(format: Format) -> Vec<f64> {
    let Format { least, least_normal, eps, max, .. } = format;
    let tiny = [0.0, least, 0.003 * least_normal, 1.3 * least_normal, 0.7 * least_normal.sqrt()];
    let moderate = [0.3 * eps, 0.3, FRAC_PI_4, 1.0, 1.0 + eps, FRAC_PI_2, 2.0, 3.0, PI, 99.0];
    let huge =
        [libm::log(max) + 0.2, -libm::log(least), 1.3 / eps, 1.1 * max.sqrt(), 0.6 * max, max];
    [&tiny[..], &moderate, &huge].concat()
}

/// The defaults of `op`, and then each parameter at other values in turn.
pub(super) fn parameter_sets(op: &Op) -> Vec<Vec<f64>> {
    let parameters = op.signature().parameters;
    let defaults: Vec<f64> = parameters.iter().map(|one| one.default).collect();
    let mut sets = vec![defaults.clone()];
    for (index, parameter) in parameters.iter().enumerate() {
        let signed = PARAMETERS.into_iter().flat_map(|size| [size, -size]);
        for value in signed.filter(|&value| takes(parameter.name, value)) {
            let mut set = defaults.clone();
            set[index] = value;
            sets.push(set);
        }
    }
    sets
}

/// Whether the parameter with this name is tried at `value`.
fn takes(name: &str, value: f64) -> bool {
    match name {
        // With decimals, `round` is NumPy's three rounded steps, for which no bound is stated.
        "decimals" => false,
        // These take no part in a result for finite operands.
        "equal_nan" | "nan" | "posinf" | "neginf" => false,
        "min_val" => value < 0.0,
        "max_val" => value > 0.0,
        "eps" => value < 0.5,
        _ => true,
    }
}

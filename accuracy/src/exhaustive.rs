//! Every input of a unary function. The float64 reference estimates each error, and only those
//! that may be the worst, or past the bound, go to the oracle.

use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use ufunctor::{Array, DType, Device, Element, LANES, Precision};
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::isa::Detected;

use crate::format::Format;
use crate::hard::is_near_midpoint;
use crate::inputs::from_bits;
use crate::interpolate::{self, RUN};
use crate::judge::Case;
use crate::measurement::Measurement;
use crate::reference::{self, Reference};
use crate::subject::{Subject, cast};

/// The inputs of one task, which stay in the cache with their results.
const BATCH: u64 = 4 * RUN as u64;
/// More than the error of an estimate, in ULP.
const DOUBT: f64 = 1.0 / 4096.0;

/// The worst error in each tier, to within [`DOUBT`]. Whether the bound holds is decided exactly.
pub(crate) fn measure(subject: &Subject) -> Result<Vec<Measurement>> {
    let name = subject.name();
    let references =
        reference::find(subject.op).with_context(|| format!("{name} has no reference"))?;
    let count = 1u64 << subject.dtype.bits();
    let start = |tier: &Device| Measurement::new(subject, tier.precision(), count, true);
    let worst: Vec<_> = subject.tiers.iter().map(start).map(Mutex::new).collect();
    (0..count.div_ceil(BATCH)).into_par_iter().try_for_each(|batch| {
        let (first, len) = ((batch * BATCH) as u32, BATCH.min(count) as u32);
        let operand = from_bits(subject.dtype, (0..len).map(|offset| first + offset))?;
        check_batch(subject, references, operand, &worst)
    })?;
    Ok(worst.into_iter().map(|worst| worst.into_inner().expect("no task panicked")).collect())
}

fn check_batch(
    subject: &Subject,
    references: &[Reference],
    operand: Array,
    worst: &[Mutex<Measurement>],
) -> Result<()> {
    let format = Format::of(subject.dtype);
    let xs = cast(&operand, DType::Float64)?;
    let xs = values(&xs);
    let expect = |&reference: &Reference| {
        let mut expected = vec![0.0; xs.len()];
        if subject.dtype == DType::Float32 && !is_exact_float32(subject) {
            for (xs, values) in xs.chunks(RUN).zip(expected.chunks_mut(RUN)) {
                interpolate::fill(reference, xs, values, format);
            }
        } else {
            reference(xs, &mut expected, format);
        }
        expected
    };
    let expected: Vec<_> = references.iter().map(expect).collect();

    for (tier, shared) in subject.tiers.iter().zip(worst) {
        let results = subject.call(tier, std::slice::from_ref(&operand))?;
        if tier.precision() == Precision::CorrectlyRounded {
            check_beside_nan(subject, tier, &operand, &results)?;
            check_alone(subject, tier, &operand, &expected[0], &results[0])?;
        }
        let results =
            results.iter().map(|part| cast(part, DType::Float64)).collect::<Result<Vec<_>>>()?;
        let mut worst = shared.lock().expect("no task panicked").clone();
        for ((part, expected), &dtype) in results.iter().zip(&expected).zip(&subject.result_types) {
            let (part, mut sieve) = (values(part), Sieve::new(subject, dtype, &worst));
            if !sieve.doubts_any(part, expected) {
                continue;
            }
            for (index, &x) in xs.iter().enumerate() {
                if worst.error.is_finite() && sieve.doubts(part[index], expected[index]) {
                    let results = results.iter().map(|part| Scalar::Float(values(part)[index]));
                    let operands = [[Scalar::Float(x), Scalar::Int(0)]];
                    Case::new(subject, &operands).record(&results.collect::<Vec<_>>(), &mut worst);
                    sieve = Sieve::new(subject, dtype, &worst);
                }
            }
        }
        let mut shared = shared.lock().expect("no task panicked");
        *shared = shared.clone().worse(worst);
    }
    Ok(())
}

/// A block with a special value takes the code that users' functors get, which must give the same bits.
fn check_beside_nan(
    subject: &Subject,
    tier: &Device,
    operand: &Array,
    results: &[Array],
) -> Result<()> {
    let mut mixed = Vec::with_capacity(2 * operand.len());
    for part in values::<f32>(operand).chunks(LANES - 1) {
        mixed.extend_from_slice(part);
        mixed.push(f32::NAN);
    }
    for (others, results) in subject.call(tier, &[mixed.into()])?.iter().zip(results) {
        let blocks =
            values::<f32>(results).chunks(LANES - 1).zip(values::<f32>(others).chunks(LANES));
        let is_same = |all, (a, b): (&f32, &f32)| {
            all & ((a.to_bits() == b.to_bits()) | a.is_nan() & b.is_nan())
        };
        for (index, (results, others)) in blocks.enumerate() {
            ensure!(
                results.iter().zip(others).fold(true, is_same),
                "{} differs beside a NaN, just after {:e}",
                subject.name(),
                values::<f32>(operand)[index * (LANES - 1)],
            );
        }
    }
    Ok(())
}

/// A neighbour's doubt hides the first estimate of a result. So each that is near a midpoint gets a block to itself.
fn check_alone(
    subject: &Subject,
    tier: &Device,
    operand: &Array,
    expected: &[f64],
    results: &Array,
) -> Result<()> {
    let (xs, results) = (values::<f32>(operand), values::<f32>(results));
    let near =
        Vec::from_iter((0..xs.len()).filter(|&at| is_near_midpoint(expected[at], 4.0 * DOUBT)));
    let blocks = Vec::from_iter(near.iter().flat_map(|&at| [xs[at]; LANES]));
    let alone = subject.call(tier, &[blocks.into()])?.remove(0);
    for (&at, block) in near.iter().zip(values::<f32>(&alone).chunks(LANES)) {
        ensure!(
            block[0] == results[at],
            "{}({:e}) differs in a block of its own",
            subject.name(),
            xs[at]
        );
    }
    Ok(())
}

/// Whether the reference rounds to exactly the right result, as float64 arithmetic on float32 does.
fn is_exact_float32(subject: &Subject) -> bool {
    subject.dtype == DType::Float32 && subject.bound(Precision::Strict) <= 0.5
}

pub(crate) fn values<T: Element>(array: &Array) -> &[T] {
    array.as_slice().expect("a new array is contiguous")
}

/// Picks out the results that the oracle must see.
#[derive(Clone, Copy)]
struct Sieve {
    /// Below this magnitude, ULPs stop shrinking.
    least_size: f64,
    /// The least magnitude that is sure to overflow, and the magnitude that it then has.
    overflow: f64,
    overflowed: f64,
    /// The sign bit, if a zero must have the right sign.
    sign_mask: u64,
    /// The error that is neither a new worst nor near the bound, relative to the power of two
    /// below the value.
    limit: f64,
    /// The same for a result that is the reference rounded to float32.
    limit_if_rounded: f64,
}

impl Sieve {
    fn new(subject: &Subject, dtype: DType, worst: &Measurement) -> Self {
        let format = Format::of(dtype);
        // Once the bound is broken, only a much worse error is worth the oracle's time.
        let record = if worst.holds() { worst.error + DOUBT } else { worst.error * 1.1 };
        let failure = if worst.holds() { record.min(worst.bound - DOUBT) } else { record };
        Self {
            least_size: format.least_normal.next_up(),
            overflow: format.overflow().to_f64(),
            overflowed: if format.overflows_to_nan() { f64::NAN } else { f64::INFINITY },
            sign_mask: u64::from(subject.rules.signs_zeros) << 63,
            limit: failure * format.eps,
            limit_if_rounded: if is_exact_float32(subject) { record } else { failure } * format.eps,
        }
    }

    #[inline(always)]
    fn doubts(&self, result: f64, expected: f64) -> bool {
        let size = if expected.abs() > self.least_size { expected.abs() } else { self.least_size };
        let power_below = f64::from_bits(size.to_bits().wrapping_sub(1) & f64::INFINITY.to_bits());
        let expected = if size >= self.overflow { expected * self.overflowed } else { expected };
        let is_rounded = f64::from(expected as f32) == result;
        let limit = if is_rounded { self.limit_if_rounded } else { self.limit };
        let is_near = ((result - expected).abs() <= limit * power_below) | (result == expected);
        let has_sign = (result.to_bits() ^ expected.to_bits()) & self.sign_mask == 0;
        !((is_near & has_sign) | (result.is_nan() & expected.is_nan()))
    }

    fn doubts_any(self, results: &[f64], expected: &[f64]) -> bool {
        let pairs = || results.iter().zip(expected);
        Detected::widest().run(
            #[inline(always)]
            move |_| {
                let (mut differences, mut doubted) = (0, 0);
                for (result, expected) in pairs() {
                    differences |= result.to_bits() ^ expected.to_bits();
                }
                if differences != 0 {
                    for (&result, &expected) in pairs() {
                        doubted |= u64::from(self.doubts(result, expected));
                    }
                }
                doubted != 0
            },
        )
    }
}

//! Every input of a unary function. The float64 reference estimates each error, and only those
//! that may be the worst, or past the bound, go to the oracle.

use std::sync::Mutex;

use anyhow::{Context, Result};
use rayon::prelude::*;
use ufunctor::{Array, DType, Device, Precision};
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::isa::Detected;

use crate::format::Format;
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
        let results =
            results.iter().map(|part| cast(part, DType::Float64)).collect::<Result<Vec<_>>>()?;
        let mut worst = shared.lock().expect("no task panicked").clone();
        for ((part, expected), &dtype) in results.iter().zip(&expected).zip(&subject.result_types) {
            let (part, mut sieve) = (values(part), Sieve::new(subject, dtype, &worst));
            if !sieve.doubts_any(part, expected) {
                continue;
            }
            for (index, &x) in xs.iter().enumerate() {
                if sieve.doubts(part[index], expected[index]) {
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

/// Whether the reference rounds to exactly the right result, as float64 arithmetic on float32 does.
fn is_exact_float32(subject: &Subject) -> bool {
    subject.dtype == DType::Float32 && subject.bound(Precision::Strict) <= 0.5
}

fn values(array: &Array) -> &[f64] {
    array.as_slice().expect("a cast gives a contiguous array")
}

/// Picks out the results that the oracle must see.
#[derive(Clone, Copy)]
struct Sieve {
    /// One ULP at 1, and the magnitude below which ULPs stop shrinking.
    eps: f64,
    least_normal: f64,
    /// The least magnitude that is sure to overflow.
    overflow: f64,
    overflows_to_nan: bool,
    is_exact: bool,
    signs_zeros: bool,
    /// The estimates that may be a new worst, and that may be past the bound.
    record: f64,
    failure: f64,
}

impl Sieve {
    fn new(subject: &Subject, dtype: DType, worst: &Measurement) -> Self {
        let format = Format::of(dtype);
        // Once the bound is broken, only a much worse error is worth the oracle's time.
        let record = if worst.holds() { worst.error + DOUBT } else { worst.error * 1.1 };
        Self {
            eps: libm::ldexp(1.0, 1 - format.digits),
            least_normal: format.least_normal(),
            overflow: format.overflow().to_f64(),
            overflows_to_nan: format.overflows_to_nan(),
            is_exact: is_exact_float32(subject),
            signs_zeros: subject.rules.signs_zeros,
            record,
            failure: if worst.holds() { worst.bound - DOUBT } else { record },
        }
    }

    #[inline(always)]
    fn doubts(&self, result: f64, expected: f64) -> bool {
        let overflows = expected.abs() >= self.overflow;
        let is_right_special = (result.to_bits() == expected.to_bits())
            | (result.is_nan() & (expected.is_nan() | (overflows & self.overflows_to_nan)))
            | (overflows & (result == expected * f64::INFINITY));
        let size =
            if expected.abs() > self.least_normal { expected.abs() } else { self.least_normal };
        let ulp = f64::from_bits((size.to_bits() - 1) & f64::INFINITY.to_bits()) * self.eps;
        let ulp = if size > self.least_normal { ulp } else { size * self.eps };
        let distance = (result - expected).abs();
        let is_rounded = self.is_exact & (f64::from(expected as f32) == result);
        // These tests are false for NaN, which is thus doubted.
        let is_clear = (distance <= self.record * ulp)
            & ((distance <= self.failure * ulp) | is_rounded)
            & ((result.is_sign_negative() == expected.is_sign_negative()) | !self.signs_zeros)
            & !overflows;
        !(is_right_special | is_clear) & (self.record < f64::INFINITY)
    }

    fn doubts_any(&self, results: &[f64], expected: &[f64]) -> bool {
        Detected::widest().run(
            #[inline(always)]
            |_| {
                let mut doubted = 0;
                for (&result, &expected) in results.iter().zip(expected) {
                    doubted += u64::from(self.doubts(result, expected));
                }
                doubted > 0
            },
        )
    }
}

//! Judging every one of a set of operands by the oracle.

use anyhow::Result;
use rayon::prelude::*;
use ufunctor::Array;
use ufunctor_kernels::element::Scalar;

use crate::judge::Case;
use crate::measurement::Measurement;
use crate::subject::{Subject, parts, scalars};

const CALLS_PER_TASK: usize = 1024;

/// The worst error in each tier. The oracle is asked once for all tiers.
pub fn measure(
    subject: &Subject,
    operands: &[Array],
    exhaustive: bool,
) -> Result<Vec<Measurement>> {
    let count = operands[0].len();
    let columns = |arrays: &[Array]| arrays.iter().map(scalars).collect::<Result<Vec<_>>>();
    let results = subject.tiers.iter().map(|tier| columns(&subject.call(tier, operands)?));
    let results = results.collect::<Result<Vec<_>>>()?;
    let operands =
        operands.iter().map(|array| columns(&parts(array)?)).collect::<Result<Vec<_>>>()?;

    let start = || -> Vec<_> {
        let tiers = subject.tiers.iter();
        tiers
            .map(|tier| Measurement::new(subject, tier.precision(), count as u64, exhaustive))
            .collect()
    };
    let judge = |mut worst: Vec<Measurement>, index: usize| {
        let imaginary = |parts: &[Vec<Scalar>]| parts.get(1).map_or(Scalar::Int(0), |im| im[index]);
        let operands: Vec<_> =
            operands.iter().map(|parts| [parts[0][index], imaginary(parts)]).collect();
        let case = Case::new(subject, &operands);
        for (columns, worst) in results.iter().zip(&mut worst) {
            case.record(&columns.iter().map(|column| column[index]).collect::<Vec<_>>(), worst);
        }
        worst
    };
    let tasks = (0..count).into_par_iter().with_min_len(CALLS_PER_TASK).fold(start, judge);
    Ok(tasks.reduce(start, |a, b| a.into_iter().zip(b).map(|(a, b)| a.worse(b)).collect()))
}

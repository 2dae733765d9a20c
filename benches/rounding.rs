//! Times the correctly rounded tier on one thread, on the suite that `catalogue --rounded` prints: beside the
//! strict tier, with a NaN in every block, and on arrays made of hard cases.

#[path = "common/cases.rs"]
mod cases;
#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;

use clap::Parser;
use ufunctor::{Array, Device, Formula, LANES, Precision, astype};

use cases::{Result, Selection};

const HARD_CASES: &str = include_str!("../accuracy/hard_cases.csv");
/// The contenders take turns, so that each meets the machine's quiet moments.
const ROUNDS: usize = 5;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
}

type Inputs<'a> = Vec<(&'a str, Array)>;

/// The inputs, where `change` has given each its values from its position and its old values.
fn changed<'a>(
    inputs: &Inputs<'a>,
    change: impl Fn(usize, Vec<f64>) -> Vec<f64>,
) -> Result<Inputs<'a>> {
    let one = |(position, (name, array)): (usize, &(&'a str, Array))| {
        let values = astype(array, ufunctor::DType::Float64)?.to_vec()?;
        Ok((*name, astype(change(position, values), array.dtype())?))
    };
    inputs.iter().enumerate().map(one).collect()
}

fn main() -> Result<()> {
    let device = |precision| Device::builder().threads(1).precision(precision).build();
    let (strict, rounded) = (device(Precision::Strict)?, device(Precision::CorrectlyRounded)?);
    for case in Arguments::parse().selection.cases()? {
        let (formula, ordinary) = (Formula::parse(&case.formula)?, case.inputs()?);
        let (function, _) = case.formula.split_once('(').ok_or("a case is a call")?;
        let start = format!("{function},{},", ordinary[0].1.dtype());
        let hard = changed(&ordinary, |position, values| {
            let rows = HARD_CASES.lines().filter_map(|line| line.strip_prefix(&start));
            rows.filter_map(|row| row.split(',').nth(position)?.parse().ok())
                .cycle()
                .take(values.len())
                .collect()
        })?;
        let special = changed(&ordinary, |_, mut values| {
            values.iter_mut().step_by(LANES).for_each(|value| *value = f64::NAN);
            values
        })?;

        let mut times = [f64::INFINITY; 4];
        let contenders =
            [(&strict, &ordinary), (&rounded, &ordinary), (&rounded, &special), (&rounded, &hard)];
        for _ in 0..ROUNDS {
            for (time, (device, inputs)) in times.iter_mut().zip(contenders) {
                let inputs =
                    Vec::from_iter(inputs.iter().map(|(name, array)| (*name, array.view())));
                let call = || drop(black_box(formula.eval_all(&inputs).expect("a valid call")));
                *time = time.min(device.install(|| timing::median_ns(call)));
            }
        }
        let [strict, ordinary, special, hard] = times;
        timing::report(&case.label, "correctly rounded", ordinary);
        let (_, name) = case.label.split_once('/').ok_or("a label has a group")?;
        for (group, ns) in [("cost", ordinary), ("special", special), ("hard", hard)] {
            timing::report(&format!("rounding_{group}/{name}"), "strict", strict);
            timing::report(&format!("rounding_{group}/{name}"), "correctly rounded", ns);
        }
    }
    Ok(())
}

//! Times the formulas of a suite file, as `peers/peers.py` does for the peers.

#[path = "common/cases.rs"]
mod cases;
#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;

use clap::Parser;
use ufunctor::{Device, Formula, Precision};

use cases::{Case, Result, Selection};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Print lines of JSON
    #[arg(long)]
    json: bool,
    /// The precision tier
    #[arg(long, default_value_t)]
    precision: Precision,
    /// Turn the cache of freed buffers off
    #[arg(long)]
    no_cache: bool,
}

/// The first call compiles the formula, as a JIT's does. The timed ones bind the inputs, and
/// allocate, compute and free the result.
fn time(case: &Case) -> Result<f64> {
    let (formula, arrays) = (Formula::parse(&case.formula)?, case.inputs()?);
    let inputs: Vec<_> = arrays.iter().map(|(name, array)| (*name, array.view())).collect();
    Ok(if formula.eval_all(&inputs)?.len() == 1 {
        timing::median_ns(|| {
            drop(black_box(formula.eval(black_box(&inputs)).expect("it ran before")))
        })
    } else {
        timing::median_ns(|| {
            drop(black_box(formula.eval_all(black_box(&inputs)).expect("it ran before")))
        })
    })
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut peer = String::from("ufunctor");
    if arguments.no_cache {
        ufunctor::set_buffer_cache_limit(0);
        peer += " uncached";
    }
    let device = Device::builder().precision(arguments.precision).build()?;
    if arguments.precision != Precision::Strict {
        peer += &format!(" {}", arguments.precision);
    }
    for case in arguments.selection.cases()? {
        let label = &case.label;
        let timed = if arguments.precision == Precision::Strict {
            time(&case)
        } else {
            device.install(|| time(&case))
        };
        match (timed, arguments.json) {
            (Ok(ns), true) => timing::report(label, &peer, ns),
            (Ok(ns), false) => println!("{label:40}{:12.3} µs", ns / 1e3),
            (Err(why), true) => println!(
                "{}",
                serde_json::json!({ "case": label, "peer": peer, "skipped": why.to_string() })
            ),
            (Err(why), false) => println!("{label:40}skipped: {why}"),
        }
    }
    Ok(())
}

//! The full sweep, which writes `docs/accuracy.csv` and `docs/accuracy.md`.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ufunctor_accuracy::{Effort, Measurement, measure, page, types};
use ufunctor_kernels::registry;

const FULL: Effort =
    Effort { every_float32: true, core_float64: 1_000_000, real: 50_000, other: 20_000 };

/// Measures the worst error of each function, and writes docs/accuracy.csv and docs/accuracy.md.
#[derive(Parser)]
struct Arguments {
    /// Measure only these functions, and keep the saved results of the others.
    #[arg(long, value_delimiter = ',', value_name = "FUNCTIONS")]
    only: Vec<String>,
    /// Skip the functions that have saved results.
    #[arg(long)]
    resume: bool,
}

fn main() -> Result<()> {
    let Arguments { only, resume } = Arguments::parse();
    let home = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (results, page_path) =
        (home.join("../docs/accuracy.csv"), home.join("../docs/accuracy.md"));
    let mut saved: Vec<Measurement> =
        csv::Reader::from_path(&results)?.deserialize().collect::<Result<_, _>>()?;

    let find = |name: &String| {
        registry::find(name).with_context(|| format!("no function is named {name}"))
    };
    let mut ops = only.iter().map(find).collect::<Result<Vec<_>>>()?;
    if ops.is_empty() {
        ops.extend(registry::all());
    }
    ops.retain(|op| !resume || saved.iter().all(|one| one.function != op.signature().name));

    for (done, op) in ops.iter().enumerate() {
        let (name, start) = (op.signature().name, Instant::now());
        eprint!("[{}/{}] {name}", done + 1, ops.len());
        saved.retain(|one| one.function != name);
        for dtype in types(op) {
            eprint!(".");
            for measurement in measure(op, dtype, FULL)? {
                if !measurement.holds() {
                    eprintln!("\n{measurement}");
                }
                if dtype.finfo().is_some() || !measurement.holds() {
                    saved.push(measurement);
                }
            }
        }
        eprintln!(" {:.1?}", start.elapsed());
        saved.sort_by(|a, b| a.function.cmp(&b.function));
        let mut writer = csv::Writer::from_writer(Vec::new());
        saved.iter().try_for_each(|one| writer.serialize(one))?;
        std::fs::write(&results, writer.into_inner()?)?;
    }
    std::fs::write(page_path, page::render(&saved))?;
    let failures = saved.iter().filter(|one| !one.holds()).count();
    ensure!(failures == 0, "{failures} measurements are past their bounds");
    Ok(())
}

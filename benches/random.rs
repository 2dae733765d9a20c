//! Times the generators beside cuRAND's host library, NumPy's default generator and `rand`.
//!
//! `cargo bench --bench random [-- COUNT]`. The first two peers need a Python with `numpy` and
//! `nvidia-curand-cu12`, named by `PYTHON` or else `python3`. Everyone fills an existing array, and
//! the fastest run counts. The peers have one thread, and we have the default device.

#[path = "common/timing.rs"]
#[expect(dead_code, reason = "the fastest run counts here")]
mod timing;

use std::collections::HashMap;
use std::error::Error;
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

use rand::SeedableRng;
use rand::distr::StandardUniform;
use rand::rngs::SmallRng;
use rand_distr::{LogNormal, StandardNormal};
use timing::report;
use ufunctor::random::{Algorithm, Distribution, Generator};
use ufunctor::{Array, DType, Element};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ALGORITHMS: [Algorithm; 4] =
    [Algorithm::Xorwow, Algorithm::Philox, Algorithm::Mrg32k3a, Algorithm::Sobol32];
const RUNS: usize = 9;

/// The nanoseconds of the fastest run.
fn fastest<T>(mut run: impl FnMut() -> ufunctor::Result<T>) -> Result<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        black_box(run()?);
        least = least.min(start.elapsed().as_secs_f64() * 1e9);
    }
    Ok(least)
}

/// Nanoseconds per value, by peer, distribution and type.
fn python_peers(count: usize) -> Result<HashMap<String, f64>> {
    let output = Command::new(std::env::var_os("PYTHON").unwrap_or_else(|| "python3".into()))
        .args(["-m", "benches.random_peers", &count.to_string()])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(output.status.to_string().into());
    }
    let lines = String::from_utf8(output.stdout)?;
    let cases = lines.lines().filter_map(|line| line.rsplit_once(' '));
    cases.map(|(case, time)| Ok((case.to_owned(), time.parse()?))).collect()
}

struct Table {
    count: usize,
    peers: HashMap<String, f64>,
}

impl Table {
    /// Prints the times of each algorithm. `same` is the distribution in `rand`'s terms.
    fn rows<T: Element>(
        &self,
        (name, distribution): (&str, Distribution),
        same: impl rand::distr::Distribution<T>,
    ) -> Result<()> {
        let (dtype, count) = (T::DTYPE, self.count as f64);
        let (mut rng, mut values) = (SmallRng::seed_from_u64(0), vec![T::default(); self.count]);
        let rand = fastest(|| {
            black_box(&mut values[..]).fill_with(|| same.sample(&mut rng));
            Ok(())
        })?;
        let rand_mean = mean(values.into())?;

        for algorithm in ALGORITHMS {
            let mut generator = Generator::new(algorithm);
            let mut values = Array::zeros(&[self.count], dtype)?;
            let ours = fastest(|| generator.fill(distribution, &mut values))?;
            let new = fastest(|| generator.sample(distribution, &[self.count], dtype))?;
            let our_mean = mean(values)?;
            if (our_mean - rand_mean).abs() > 20.0 * rand_mean.max(1.0) / count.sqrt() {
                return Err(format!("{algorithm} {name}: mean {our_mean}, not {rand_mean}").into());
            }
            let case = format!("{algorithm}_{name}_{dtype}/{}", self.count);
            report(&format!("random_new/{case}"), "ufunctor", new);
            let peer =
                |peer: &str| Some(self.peers.get(&format!("{peer} {name} {dtype}"))? * count);
            let peers = [
                ("curand", peer(&algorithm.to_string())),
                ("numpy", peer("numpy")),
                ("rand", Some(rand)),
            ];
            for (peer, ns) in peers.into_iter().filter_map(|(peer, ns)| Some((peer, ns?))) {
                report(&format!("random_{peer}/{case}"), "ufunctor", ours);
                report(&format!("random_{peer}/{case}"), peer, ns);
            }
        }
        Ok(())
    }
}

fn mean(values: Array) -> ufunctor::Result<f64> {
    values.lazy().astype(DType::Float64).mean(0).eval()?.item()
}

fn main() -> Result<()> {
    let count = std::env::args().skip(1).find_map(|text| text.parse().ok()).unwrap_or(1 << 24);

    for algorithm in ALGORITHMS {
        let start = |offset| {
            fastest(|| {
                let mut generator = Generator::new(algorithm);
                generator.set_offset(offset);
                generator.sample(Distribution::STANDARD_NORMAL, &[100], DType::Float32)
            })
        };
        report(&format!("random_start/{algorithm}/100"), "ufunctor", start(0)?);
        report(
            &format!("random_start/{algorithm}_far_offset/100"),
            "ufunctor",
            start(u64::MAX / 2)?,
        );
    }

    let peers = python_peers(count).unwrap_or_else(|cause| {
        eprintln!("cuRAND and NumPy are left out, because Python failed: {cause}");
        HashMap::new()
    });
    let table = Table { count, peers };
    let uniform = ("uniform", Distribution::Uniform);
    let normal = ("normal", Distribution::STANDARD_NORMAL);
    let lognormal = ("lognormal", Distribution::LogNormal { mean: 0.0, std_dev: 1.0 });
    table.rows::<u32>(("bits", Distribution::Bits), StandardUniform)?;
    table.rows::<f32>(uniform, StandardUniform)?;
    table.rows::<f64>(uniform, StandardUniform)?;
    table.rows::<f32>(normal, StandardNormal)?;
    table.rows::<f64>(normal, StandardNormal)?;
    table.rows::<f32>(lognormal, LogNormal::new(0.0, 1.0)?)?;
    table.rows::<f64>(lognormal, LogNormal::new(0.0, 1.0)?)
}

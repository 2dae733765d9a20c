//! Reading a suite file, and making its inputs. `peers/cases.toml` describes the format.

use std::error::Error;
use std::path::PathBuf;

use rand::prelude::*;
use regex::Regex;
use toml::{Table, Value};
use ufunctor::{Array, Complex, DType};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The flags that choose cases.
#[derive(clap::Args)]
pub struct Selection {
    /// The suite file
    #[arg(long, value_name = "FILE", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/cases.toml"))]
    suite: PathBuf,
    /// Time only the cases whose GROUP/NAME/SIZE matches
    #[arg(long, value_name = "REGEX", default_value = "")]
    only: Regex,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// One formula at one size.
pub struct Case {
    pub label: String,
    pub formula: String,
    size: usize,
    specs: Vec<(String, String)>,
}

impl Selection {
    pub fn cases(&self) -> Result<Vec<Case>> {
        let text = std::fs::read_to_string(&self.suite)
            .map_err(|cause| format!("{}: {cause}", self.suite.display()))?;
        let mut suite: Table = text.parse()?;
        let default_sizes = suite.remove("sizes");
        let mut cases = Vec::new();
        for (group, members) in suite {
            for (name, fields) in members.try_into::<Table>()? {
                let mut fields: Table = fields.try_into()?;
                let formula: String =
                    fields.remove("formula").ok_or(format!("{name} has no formula"))?.try_into()?;
                // That is how one of the peers spells it.
                fields.remove("native");
                let sizes = fields
                    .remove("sizes")
                    .or(default_sizes.clone())
                    .ok_or(format!("{name} has no sizes"))?;
                let spec = |(input, spec): (String, Value)| Ok((input, spec.try_into()?));
                let specs: Vec<_> = fields.into_iter().map(spec).collect::<Result<_>>()?;
                for size in sizes.try_into::<Vec<usize>>()? {
                    let label = format!("{group}/{name}/{size}");
                    cases.push(Case {
                        label,
                        formula: formula.clone(),
                        size,
                        specs: specs.clone(),
                    });
                }
            }
        }
        cases.retain(|case| self.only.is_match(&case.label));
        Ok(cases)
    }
}

impl Case {
    /// The named inputs, in the order of the file.
    pub fn inputs(&self) -> Result<Vec<(&str, Array)>> {
        let mut rng = SmallRng::seed_from_u64(0);
        self.specs
            .iter()
            .map(|(name, spec)| Ok((name.as_str(), input(spec, self.size, &mut rng)?)))
            .collect()
    }
}

fn input(spec: &str, size: usize, rng: &mut SmallRng) -> Result<Array> {
    let [dtype, low, high, ref axes @ ..] = spec.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(format!("`{spec}` is not DTYPE LOW HIGH [SHAPE]").into());
    };
    let (dtype, low, high): (DType, f64, f64) = (dtype.parse()?, low.parse()?, high.parse()?);
    let length = |axis| match axis {
        "n" => Ok(size),
        "s" => Ok(size.isqrt()),
        "p" => Ok(size / 3),
        number => number.parse(),
    };
    let shape = axes
        .first()
        .unwrap_or(&"n")
        .split(',')
        .map(length)
        .collect::<std::result::Result<Vec<_>, _>>()?;
    let mut draw = || {
        let value = low + (high - low) * rng.random::<f64>();
        if dtype.finfo().is_some() { value } else { value.floor() }
    };
    let elements = 0..shape.iter().product();
    let values = if dtype.is_complex() {
        Array::from_shape_vec(&shape, elements.map(|_| Complex::new(draw(), draw())).collect())
    } else {
        Array::from_shape_vec(&shape, elements.map(|_| draw()).collect())
    };
    // Like NumPy's, these arrays come from the library's own allocator.
    Ok(ufunctor::astype(values?, dtype)?)
}

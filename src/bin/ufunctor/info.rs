//! `ufunctor info`.

use clap::Args;
use serde_json::{Value, json};
use ufunctor::{DType, Device, Formula, Isa, Result};

use crate::device::DeviceFlags;
use crate::failure::Failure;
use crate::output;

/// Shows the device, and the functions and types that formulas accept
#[derive(Args)]
pub struct Info {
    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    device: DeviceFlags,
}

impl Info {
    pub fn run(self) -> Result<(), Failure> {
        let facts = facts(&self.device.build()?);
        if self.json {
            let dtype = |dtype: &DType| {
                let (tag, cuda_name) = (dtype.cuda_tag(), dtype.cuda_name());
                json!({ "name": dtype.name(), "cuda_tag": tag, "cuda_name": cuda_name })
            };
            let dtypes = ("dtypes", DType::ALL.iter().map(dtype).collect());
            return output::print([format!(
                "{:#}",
                Value::from_iter(facts.into_iter().chain([dtypes]))
            )]);
        }
        let dtype = |dtype: &DType| match dtype.cuda_name().zip(dtype.cuda_tag()) {
            Some((name, tag)) => format!("{dtype:16}{name:16}{tag:2}"),
            None => dtype.to_string(),
        };
        let facts = facts.iter().map(|(label, value)| labelled(label, wrapped(&words(value))));
        output::print(facts.chain([labelled("dtypes", DType::ALL.iter().map(dtype).collect())]))
    }
}

fn facts(device: &Device) -> Vec<(&'static str, Value)> {
    vec![
        ("version", env!("CARGO_PKG_VERSION").into()),
        ("name", device.name().into()),
        ("compute_units", device.compute_units().into()),
        ("isa", device.isa().name().into()),
        ("isas", Isa::available().map(Isa::name).collect()),
        ("sub_group_size", device.sub_group_size().into()),
        ("precision", device.precision().to_string().into()),
        ("aspects", device.aspects().iter().map(ToString::to_string).collect()),
        ("extensions", device.extensions().into()),
        ("functions", Formula::functions().collect()),
    ]
}

fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(words).collect(),
        Value::String(text) => vec![text.clone()],
        other => vec![other.to_string()],
    }
}

fn wrapped(words: &[String]) -> Vec<String> {
    const WIDTH: usize = 80;
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
            _ => lines.push(word.clone()),
        }
    }
    lines
}

fn labelled(label: &str, lines: Vec<String>) -> String {
    const INDENT: usize = 16;
    format!("{:INDENT$}{}", label.replace('_', " "), lines.join(&format!("\n{:INDENT$}", "")))
}

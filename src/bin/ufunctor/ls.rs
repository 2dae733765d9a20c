//! `ufunctor ls`.

use std::ffi::OsString;

use clap::{Args, ValueHint};
use indicatif::{BinaryBytes, HumanCount};
use serde_json::Value;
use ufunctor::io::{Entry, Reader};

use crate::failure::Failure;
use crate::meter::Meter;
use crate::output::print;
use crate::statistics::{self, Formulas, Statistics};
use crate::{report, source};

/// A longer value of the metadata is cut short.
const LONGEST_NOTE: usize = 200;

/// Lists the arrays in a file
#[derive(Args)]
pub struct Ls {
    #[arg(help = source::FILE_HELP, value_hint = ValueHint::FilePath)]
    file: OsString,

    /// Add the min, max, mean and std of the finite values, and the counts of NaNs and infinities
    #[arg(long)]
    stats: bool,

    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

impl Ls {
    pub fn run(self) -> Result<(), Failure> {
        let mut reader = source::open_file(&self.file)?;
        let mut entries = reader.entries()?;
        match self.json {
            true => entries.sort_unstable_by(|a, b| a.name().cmp(b.name())),
            false => entries.sort_by_cached_key(|entry| report::natural_order(entry.name())),
        }
        let statistics = if self.stats { measure(&mut reader, &entries)? } else { Vec::new() };
        let measured =
            entries.iter().enumerate().map(|(index, entry)| (entry, statistics.get(index)));
        if self.json {
            return print(report::json(measured.map(object).collect()));
        }
        let headings = ["name", "dtype", "shape", "size"]
            .iter()
            .chain(statistics::NAMES.iter().filter(|_| self.stats));
        let rows = [headings.map(|&heading| heading.into()).collect()]
            .into_iter()
            .chain(measured.map(row));
        let note = |(key, value): (String, String)| {
            let end = value.char_indices().nth(LONGEST_NOTE).map_or(value.len(), |(end, _)| end);
            vec![format!("{key}: {}{}", &value[..end], if end < value.len() { "…" } else { "" })]
        };
        let notes = report::table(reader.metadata()?.into_iter().map(note).collect(), 1);
        print(report::table(rows.collect(), 3).chain([summary(&entries)]).chain(notes))
    }
}

fn measure(reader: &mut Reader, entries: &[Entry]) -> Result<Vec<Statistics>, Failure> {
    let (formulas, meter) =
        (Formulas::new()?, Meter::new(entries.iter().map(Entry::byte_len), true));
    source::check_can_compute(reader, entries)?;
    let measure = |entry: &Entry| {
        meter.begin(entry.name(), entry.byte_len())?;
        if entry.dtype().is_none() {
            return Ok(Statistics::default());
        }
        formulas
            .of(&reader.get(entry.name())?, &meter)
            .map_err(|error| Failure::from(error).in_entry(entry))
    };
    entries.iter().map(measure).collect()
}

fn object((entry, statistics): (&Entry, Option<&Statistics>)) -> Vec<(&'static str, Value)> {
    let own = [
        ("name", entry.name().into()),
        ("dtype", entry.type_name().into()),
        ("shape", entry.shape().into()),
    ];
    own.into_iter()
        .chain(statistics::NAMES.into_iter().zip(statistics.into_iter().flatten().cloned()))
        .collect()
}

fn row((entry, statistics): (&Entry, Option<&Statistics>)) -> Vec<String> {
    let cell = |value: &Value| match value.as_f64() {
        Some(real) if value.is_f64() => report::number(real),
        Some(_) => value.to_string(),
        None => "-".into(),
    };
    let own = [
        entry.name().into(),
        entry.type_name().into(),
        report::shape(entry.shape()),
        BinaryBytes(entry.byte_len()).to_string(),
    ];
    own.into_iter().chain(statistics.into_iter().flatten().map(cell)).collect()
}

fn summary(entries: &[Entry]) -> String {
    let len = |entry: &Entry| {
        entry.shape().iter().fold(1, |len: u64, &axis| len.saturating_mul(axis as u64))
    };
    let total = |of: fn(&Entry) -> u64| entries.iter().map(of).fold(0, u64::saturating_add);
    let counted = |count: u64, [one, many]: [&str; 2]| {
        format!("{} {}", HumanCount(count), if count == 1 { one } else { many })
    };
    let [count, elements] = [
        counted(entries.len() as u64, ["entry", "entries"]),
        counted(total(len), ["element", "elements"]),
    ];
    format!("{count}, {elements}, {}", BinaryBytes(total(Entry::byte_len)))
}

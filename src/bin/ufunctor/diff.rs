//! `ufunctor diff`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Args, ValueHint};
use serde_json::Value;
use ufunctor::io::__command::{STANDARD_STREAM, are_same_bytes, format_of};
use ufunctor::io::{Entry, Reader};

use crate::distance::{Distance, Ruler};
use crate::failure::Failure;
use crate::meter::Meter;
use crate::output::print;
use crate::{report, source};

/// Compares the values in two files. The status is 0 if they agree, 1 if not, and 2 for trouble
#[derive(Args)]
pub struct Diff {
    #[arg(value_name = "FILE", help = source::FILE_HELP, value_hint = ValueHint::FilePath)]
    first: OsString,

    /// The file to compare it with
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    second: OsString,

    /// Allow a difference of this share of the second file's value
    #[arg(long, value_name = "R", default_value_t = 0.0, value_parser = tolerance, allow_negative_numbers = true)]
    rtol: f64,

    /// Allow this much more
    #[arg(long, value_name = "A", default_value_t = 0.0, value_parser = tolerance, allow_negative_numbers = true)]
    atol: f64,

    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..f64::INFINITY).contains(value))
        .ok_or("it must be a finite number, 0 or more")
}

/// The entries of one name. At least one is there.
type Pair<'a> = [Option<&'a Entry>; 2];

struct Difference<'a> {
    name: &'a str,
    what: String,
    max_abs: Option<f64>,
}

impl Diff {
    pub fn run(self) -> ExitCode {
        let outcome = self.compare().unwrap_or_else(|failure| {
            failure.report();
            2
        });
        ExitCode::from(outcome)
    }

    fn compare(&self) -> Result<u8, Failure> {
        if self.first == STANDARD_STREAM && self.second == STANDARD_STREAM {
            return Err(Failure::Usage("only one of the files can be standard input".into()));
        }
        let mut readers = [source::open_file(&self.first)?, source::open_file(&self.second)?];
        let entries = [readers[0].entries()?, readers[1].entries()?];
        let has_one_array = readers.iter().any(|reader| !format_of(reader).is_archive());
        let pairs = match [&entries[0][..], &entries[1][..]] {
            // A `.npy` file gives its array no name.
            [[first], [second]] if has_one_array => vec![[Some(first), Some(second)]],
            [first, second] => pair_by_name(first, second),
        };
        let (meter, mut ruler) =
            (Meter::new(pairs.iter().map(bytes_of), true), Ruler::new(self.rtol, self.atol));
        let mut differences = Vec::new();
        for pair in &pairs {
            meter.begin(first_of(pair).name(), bytes_of(pair))?;
            differences.extend(difference(pair, &mut readers, &mut ruler, &meter)?);
        }
        drop(meter);
        let status = u8::from(!differences.is_empty());
        match self.print(differences, pairs.len()) {
            Err(Failure::Print(cause)) if cause.kind() == std::io::ErrorKind::BrokenPipe => {
                Ok(status)
            }
            outcome => outcome.map(|()| status),
        }
    }

    fn print(&self, mut differences: Vec<Difference>, count: usize) -> Result<(), Failure> {
        if self.json {
            differences.sort_unstable_by_key(|of| of.name);
            // JSON has no infinity, and null means something else.
            let max_abs =
                |of: &Difference| Value::from(of.max_abs.map(|value| value.min(f64::MAX)));
            let object = |of: &Difference| vec![("name", of.name.into()), ("max_abs", max_abs(of))];
            return print(report::json(differences.iter().map(object).collect()));
        } else if differences.is_empty() {
            return Ok(());
        }
        differences.sort_by_cached_key(|of| report::natural_order(of.name));
        let (differing, s) = (differences.len(), if differences.len() == 1 { "s" } else { "" });
        let summary = format!(
            "{differing} of {count} {} differ{s}",
            if count == 1 { "entry" } else { "entries" }
        );
        let row = |of: Difference| {
            vec![of.name.into(), of.what, of.max_abs.map_or("-".into(), report::number)]
        };
        let rows = [["name", "difference", "max_abs"].map(String::from).into()]
            .into_iter()
            .chain(differences.into_iter().map(row));
        print(report::table(rows.collect(), 2).chain([summary]))
    }
}

fn pair_by_name<'a>(first: &'a [Entry], second: &'a [Entry]) -> Vec<Pair<'a>> {
    let mut unmatched: HashMap<&str, &Entry> =
        second.iter().map(|entry| (entry.name(), entry)).collect();
    let mut pairs: Vec<Pair> =
        first.iter().map(|entry| [Some(entry), unmatched.remove(entry.name())]).collect();
    pairs.extend(unmatched.into_values().map(|entry| [None, Some(entry)]));
    pairs
}

fn first_of<'a>(pair: &Pair<'a>) -> &'a Entry {
    pair[0].or(pair[1]).expect("one is there")
}

fn bytes_of(pair: &Pair) -> u64 {
    if let [Some(a), Some(b)] = pair { a.byte_len().saturating_add(b.byte_len()) } else { 0 }
}

fn difference<'a>(
    pair: &Pair<'a>,
    [first, second]: &mut [Reader; 2],
    ruler: &mut Ruler,
    meter: &Meter,
) -> Result<Option<Difference<'a>>, Failure> {
    let name = first_of(pair).name();
    let unmeasured = |what: String| Ok(Some(Difference { name, what, max_abs: None }));
    let [Some(a), Some(b)] = *pair else {
        return unmeasured(format!(
            "only in the {} file",
            if pair[0].is_some() { "first" } else { "second" }
        ));
    };
    if a.shape() != b.shape() {
        return unmeasured(format!(
            "shape {} against {}",
            report::shape(a.shape()),
            report::shape(b.shape())
        ));
    } else if a.dtype().is_none() || b.dtype().is_none() {
        if a.type_name() == b.type_name() && are_same_bytes((first, a.name()), (second, b.name()))?
        {
            return Ok(None);
        }
        source::check_can_compute(first, std::slice::from_ref(a))?;
        source::check_can_compute(second, std::slice::from_ref(b))?;
        return unmeasured(format!("bytes of {} against {}", a.type_name(), b.type_name()));
    }
    let arrays = [first.get(a.name())?, second.get(b.name())?];
    if arrays[0].is_empty() {
        return Ok(None);
    }
    let Distance { max_abs, count } = ruler
        .measure(&arrays[0], &arrays[1], meter)
        .map_err(|error| Failure::from(error).in_entry(a))?;
    Ok((count > 0).then(|| Difference {
        name,
        what: format!("{count} of {} values", arrays[0].len()),
        max_abs: Some(max_abs),
    }))
}

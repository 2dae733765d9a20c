//! `ufunctor map`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsString;

use clap::{Args, ValueHint};
use regex::Regex;
use ufunctor::io::__command::{
    Computation, Contents, Finished, Format, Progress, Remake, copy_entry, get_misaligned,
    stage_entries, write_contents,
};
use ufunctor::io::{Entry, Reader, Writer};
use ufunctor::{Array, ArrayView, DType, Error, Formula};

use crate::device::DeviceFlags;
use crate::failure::Failure;
use crate::meter::Meter;
use crate::{interrupt, output, source};

const EXAMPLES: &str = "Examples:
  ufunctor map 'astype(x, bfloat16)' model.safetensors -o half.safetensors
  ufunctor map 's = amax(abs(x), 1, keepdims=True) / 127; astype(round(x / s), int8), s' \\
      model.safetensors -o q.safetensors --only 'proj.weight$' --as {} --as {}_scale";

/// What a template has in place of the entry's name.
const NAME: &str = "{}";

/// Computes a formula over each floating-point array in a file, and copies the others
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Map {
    /// A Python expression in NumPy's names, where `x` is the array
    #[arg(allow_hyphen_values = true)]
    formula: String,

    #[arg(help = source::FILE_HELP, value_hint = ValueHint::FilePath)]
    file: OsString,

    /// The file to write, which may be the input. An index gets its shards beside it
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: OsString,

    /// Take the entries whose names have a match of this regular expression, of any type
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    only: Option<Regex>,

    /// The name of a result, where {} is the entry's. Give one for each result
    #[arg(long = "as", value_name = "TEMPLATE")]
    templates: Vec<String>,

    #[command(flatten)]
    device: DeviceFlags,
}

/// The type and shape of each result.
type Outcome = Vec<(DType, Vec<usize>)>;

/// For each type and shape of an entry, the outcome if it is the same for any values.
type Outcomes<'a> = HashMap<(DType, &'a [usize]), Option<Outcome>>;

/// An entry of the input, and the entries that the formula makes of it, unless it is copied.
type Job<'a> = (&'a Entry, Option<Vec<Entry>>);

impl Map {
    pub fn run(self) -> Result<(), Failure> {
        let formula = Formula::parse(&self.formula).map_err(|error| self.in_formula(error))?;
        let output = output::check_whole(&self.output)?;
        // The input is unmapped by now, which some systems need before a file is replaced.
        let finished = self.device.build()?.install(|| self.write(&formula, output))?;
        Ok(interrupt::commit(|| finished.commit())?)
    }

    fn write(&self, formula: &Formula, output: Remake) -> Result<Finished, Failure> {
        let (mut reader, format) = (source::open_file(&self.file)?, output.format());
        let entries = reader.entries()?;
        let meter = Meter::new(entries.iter().map(Entry::byte_len), !output.is_stream());
        let (mut jobs, mut outcomes) = (Vec::<Job>::new(), HashMap::new());
        for (entry, is_taken) in entries.iter().zip(self.choose(&mut reader, &entries)?) {
            let results = is_taken
                .then(|| self.results(formula, entry, &mut reader, (format, &mut outcomes)));
            jobs.push((entry, results.transpose()?));
        }
        let declared = declared(&jobs, format)?;
        if !output.is_stream() {
            interrupt::defer();
        }
        let mut writer = output.begin(declared, &reader)?;
        let progress = |share| meter.tell(share);
        for (entry, results) in &jobs {
            meter.begin(entry.name(), entry.byte_len())?;
            let Some(results) = results else {
                copy_entry(&mut writer, entry.name(), &mut reader, &progress)?;
                continue;
            };
            let bytes = get_misaligned(&mut reader, entry.name())?;
            let of_bytes = bytes.as_ref().and(entry.dtype());
            let x = bytes.map_or_else(|| reader.get(entry.name()), Ok)?;
            let inputs = [("x", x.view())];
            let computation = plan(formula, (&inputs, of_bytes), format, &progress)
                .map_err(|error| self.in_formula(error).in_entry(entry))?;
            write_results(&mut writer, results, &computation).map_err(|error| {
                computation.failure().map_or(output::unless_unread(error), |error| {
                    self.in_formula(error).in_entry(entry)
                })
            })?;
        }
        Ok(stage_entries(writer)?)
    }

    /// Whether the formula takes each entry.
    fn choose(&self, reader: &mut Reader, entries: &[Entry]) -> Result<Vec<bool>, Failure> {
        source::check_can_compute(reader, entries)?;
        let is_taken = |entry: &Entry| match &self.only {
            Some(pattern) => entry.dtype().is_some() && pattern.is_match(entry.name()),
            None => entry.dtype().is_some_and(DType::is_float),
        };
        let chosen: Vec<bool> = entries.iter().map(is_taken).collect();
        match &self.only {
            _ if chosen.contains(&true) => {}
            None => output::warn(
                "no entry is floating-point, so all are copied; `--only .` takes every entry",
            ),
            Some(pattern) => {
                let cause = match (
                    entries.iter().find(|entry| pattern.is_match(entry.name())),
                    entries.first(),
                ) {
                    (Some(entry), _) => format!(
                        "only entries of a type that ufunctor lacks, such as {}",
                        entry.type_name()
                    ),
                    (_, Some(entry)) => {
                        format!("no entry; the names are like `{:.200}`", entry.name())
                    }
                    _ => "no entry, since the file has none".into(),
                };
                return Err(Failure::Error(format!("the pattern `{pattern}` matches {cause}")));
            }
        }
        Ok(chosen)
    }

    /// The entries that the formula makes of one. It is read only if their shapes depend on its values.
    fn results<'a>(
        &self,
        formula: &Formula,
        entry: &'a Entry,
        reader: &mut Reader,
        (format, known): (Format, &mut Outcomes<'a>),
    ) -> Result<Vec<Entry>, Failure> {
        let dtype = entry.dtype().expect("the formula takes it");
        let of_any_values = known.entry((dtype, entry.shape())).or_insert_with(|| {
            let zeros = Array::zeros(&[], dtype).and_then(|zero| zero.broadcast_to(entry.shape()));
            let (outcome, depends_on_values) = outcome(formula, &zeros.ok()?, format).ok()?;
            (!depends_on_values).then_some(outcome)
        });
        let outcome = match of_any_values {
            Some(outcome) => outcome.clone(),
            None => {
                outcome(formula, &reader.get(entry.name())?, format)
                    .map_err(|error| self.in_formula(error).in_entry(entry))?
                    .0
            }
        };
        let templates =
            if self.templates.is_empty() { &[NAME.into()] } else { &self.templates[..] };
        if templates.len() != outcome.len() {
            let (count, s) = (outcome.len(), if outcome.len() == 1 { "" } else { "s" });
            return Err(Failure::Usage(format!(
                "the formula has {count} result{s}, so it takes {count} `--as`, not {}; write as in `--as {{}} --as {{}}_scale`",
                self.templates.len()
            )));
        }
        let result = |(template, (dtype, shape)): (&String, (DType, Vec<usize>))| {
            Entry::new(template.replace(NAME, entry.name()), dtype, &shape)
        };
        Ok(templates.iter().zip(outcome).map(result).collect())
    }

    fn in_formula(&self, error: Error) -> Failure {
        Failure::InFormula(error, self.formula.clone())
    }
}

/// The input may be the bytes of an array of another type.
fn plan<'a>(
    formula: &Formula,
    (input, of_bytes): (&'a [(&str, ArrayView); 1], Option<DType>),
    format: Format,
    progress: Progress<'a>,
) -> ufunctor::Result<Computation<'a>> {
    let allows_columns = |_| format.allows_columns();
    let computation = match of_bytes {
        Some(dtype) => Computation::of_bytes(formula, (input, dtype), &allows_columns, progress)?,
        None => Computation::of_formula(formula, input, &allows_columns, progress)?,
    };
    computation.check_memory(true).map(|()| computation)
}

/// What the formula gives for `x`, and whether that depends on its values.
fn outcome(formula: &Formula, x: &Array, format: Format) -> ufunctor::Result<(Outcome, bool)> {
    let inputs = [("x", x.view())];
    let computation = plan(formula, (&inputs, None), format, &|_| Ok(()))?;
    let of = |result: &Contents| (result.dtype(), result.entry("").shape().to_vec());
    Ok((computation.results().iter().map(of).collect(), computation.depends_on_values()))
}

/// Every entry of the output, with the name of the one that it is made from.
fn declared<'a>(jobs: &[Job<'a>], format: Format) -> Result<Vec<(Entry, &'a str)>, Failure> {
    let (mut all, mut origins) = (Vec::new(), HashMap::new());
    for (entry, results) in jobs {
        for new in results.as_deref().unwrap_or(std::slice::from_ref(entry)) {
            if let Some(other) =
                origins.insert(new.name(), entry.name()).filter(|_| format.is_archive())
            {
                let from = match other == entry.name() {
                    true => format!("both from `{other}`"),
                    false => format!("from `{other}` and from `{}`", entry.name()),
                };
                return Err(Failure::Error(format!(
                    "two entries would be named `{}`, {from}",
                    new.name()
                )));
            }
            all.push((new.clone(), entry.name()));
        }
    }
    Ok(all)
}

/// The largest result goes first, since it leaves as it is computed and the others wait in memory.
fn write_results(
    writer: &mut Writer,
    entries: &[Entry],
    computation: &Computation,
) -> ufunctor::Result<()> {
    let mut results: Vec<_> = entries.iter().zip(computation.results()).collect();
    results.sort_by_key(|(entry, _)| Reverse(entry.byte_len()));
    results.iter().try_for_each(|(entry, result)| write_contents(writer, entry.name(), result))
}

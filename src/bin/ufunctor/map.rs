//! `ufunctor map`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsString;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, ValueHint};
use regex::Regex;
use ufunctor::io::__command::{
    Computation, Contents, Finished, Format, Progress, Remake, copy_entry, get_misaligned,
    stage_entries, write_contents,
};
use ufunctor::io::{Entry, Reader, Writer};
use ufunctor::{Array, ArrayView, DType, Error, Formula};

use crate::companion::Companion;
use crate::device::DeviceFlags;
use crate::failure::Failure;
use crate::meter::Meter;
use crate::source::Input;
use crate::{interrupt, output, source};

const EXAMPLES: &str = "Examples:
  ufunctor map 'astype(x, bfloat16)' model.safetensors -o half.safetensors
  ufunctor map 'x = float32(x); s = maximum(amax(abs(x), 1, keepdims=True) / 127, 1e-30); astype(round(x / s), int8), s' \\
      model.safetensors -o q.safetensors --only 'proj.weight$' --as {} --as {}_scale
  ufunctor map '(x + y) / 2' a.safetensors --with y=b.safetensors -o mean.safetensors";

/// What a template has in place of the entry's name.
pub const NAME: &str = "{}";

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

    /// Copy the entries whose names have a match, in place of taking them
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    except: Option<Regex>,

    /// Leave the entries whose names have a match out of the output
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    drop: Option<Regex>,

    /// A further input: that file's entry of the same name, or with FILE:KEY the entry KEY, where {} is the name
    #[arg(long = "with", value_name = "NAME=FILE", value_parser = OsStringValueParser::new().try_map(Input::parse))]
    companions: Vec<Input>,

    /// The name of a result, where {} is the entry's. Give one for each result
    #[arg(long = "as", value_name = "TEMPLATE")]
    templates: Vec<String>,

    #[command(flatten)]
    device: DeviceFlags,
}

/// The type and shape of each input, or of each result.
type Forms = Vec<(DType, Vec<usize>)>;

/// For the forms of the inputs, those of the results if they are the same for any values.
type Outcomes = HashMap<Forms, Option<Forms>>;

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
        let (mut entries, companions) = (reader.entries()?, self.companions.iter());
        let mut companions: Vec<_> = companions.map(Companion::open).collect::<Result<_, _>>()?;
        self.drop_entries(&mut entries)?;
        let meter = Meter::new(entries.iter().map(Entry::byte_len), !output.is_stream());
        let (mut jobs, mut outcomes) = (Vec::<Job>::new(), HashMap::new());
        for (entry, is_taken) in entries.iter().zip(self.choose(&mut reader, &entries)?) {
            let results = is_taken.then(|| {
                self.results(
                    formula,
                    entry,
                    (&mut reader, &mut companions),
                    (format, &mut outcomes),
                )
            });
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
            let bytes = if companions.is_empty() {
                get_misaligned(&mut reader, entry.name())?
            } else {
                None
            };
            let of_bytes = bytes.as_ref().and(entry.dtype());
            let x = bytes.map_or_else(|| reader.get(entry.name()), Ok)?;
            let arrays = with_companions(x, entry, &mut companions)?;
            let inputs = named(&arrays, &companions);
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

    /// Checks that `--except` and `--drop` each match something, and applies the second.
    fn drop_entries(&self, entries: &mut Vec<Entry>) -> Result<(), Failure> {
        for pattern in self.except.iter().chain(&self.drop) {
            if !entries.iter().any(|entry| pattern.is_match(entry.name())) {
                return Err(unmatched(pattern, entries));
            }
        }
        let Some(pattern) = &self.drop else { return Ok(()) };
        entries.retain(|entry| !pattern.is_match(entry.name()));
        if entries.is_empty() {
            return Err(Failure::Error(format!("the pattern `{pattern}` drops every entry")));
        }
        Ok(())
    }

    /// Whether the formula takes each entry.
    fn choose(&self, reader: &mut Reader, entries: &[Entry]) -> Result<Vec<bool>, Failure> {
        source::check_can_compute(reader, entries)?;
        let is_taken = |entry: &Entry| match &self.only {
            Some(pattern) => entry.dtype().is_some() && pattern.is_match(entry.name()),
            None => entry.dtype().is_some_and(DType::is_float),
        };
        match &self.only {
            _ if entries.iter().any(is_taken) => {}
            None => output::warn(
                "no entry is floating-point, so all are copied; `--only .` takes every entry",
            ),
            Some(pattern) => return Err(unmatched(pattern, entries)),
        }
        let is_spared =
            |entry: &Entry| self.except.as_ref().is_some_and(|of| of.is_match(entry.name()));
        Ok(entries.iter().map(|entry| is_taken(entry) && !is_spared(entry)).collect())
    }

    /// The entries that the formula makes of one. It is read only if their shapes depend on its values.
    fn results(
        &self,
        formula: &Formula,
        entry: &Entry,
        (reader, companions): (&mut Reader, &mut [Companion]),
        (format, known): (Format, &mut Outcomes),
    ) -> Result<Vec<Entry>, Failure> {
        let mut forms =
            vec![(entry.dtype().expect("the formula takes it"), entry.shape().to_vec())];
        for companion in companions.iter_mut() {
            forms.push(companion.type_and_shape(entry)?);
        }
        let of_any_values = known.entry(forms).or_insert_with_key(|forms| {
            let zeros = |(dtype, shape): &(_, Vec<_>)| {
                Array::zeros(&[], *dtype).ok()?.broadcast_to(shape).ok()
            };
            let zeros: Vec<_> = forms.iter().map(zeros).collect::<Option<_>>()?;
            let (outcome, depends_on_values) =
                outcome(formula, &named(&zeros, companions), format).ok()?;
            (!depends_on_values).then_some(outcome)
        });
        let outcome = match of_any_values {
            Some(outcome) => outcome.clone(),
            None => {
                let arrays = with_companions(reader.get(entry.name())?, entry, companions)?;
                outcome(formula, &named(&arrays, companions), format)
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

/// The error for a pattern that gives no entry to work on.
fn unmatched(pattern: &Regex, entries: &[Entry]) -> Failure {
    let cause = match (entries.iter().find(|entry| pattern.is_match(entry.name())), entries.first())
    {
        (Some(entry), _) => {
            format!("only entries of a type that ufunctor lacks, such as {}", entry.type_name())
        }
        (_, Some(entry)) => format!("no entry; the names are like `{:.200}`", entry.name()),
        _ => "no entry, since the file has none".into(),
    };
    Failure::Error(format!("the pattern `{pattern}` matches {cause}"))
}

/// `x`, and then each companion's array for its entry.
fn with_companions(
    x: Array,
    entry: &Entry,
    companions: &mut [Companion],
) -> Result<Vec<Array>, Failure> {
    [Ok(x)].into_iter().chain(companions.iter_mut().map(|of| of.get(entry))).collect()
}

fn named<'a>(arrays: &'a [Array], companions: &'a [Companion]) -> Vec<(&'a str, ArrayView<'a>)> {
    let names = ["x"].into_iter().chain(companions.iter().map(|of| &*of.name));
    names.zip(arrays.iter().map(Array::view)).collect()
}

/// A single input may be the bytes of an array of another type.
fn plan<'a>(
    formula: &Formula,
    (inputs, of_bytes): (&'a [(&str, ArrayView)], Option<DType>),
    format: Format,
    progress: Progress<'a>,
) -> ufunctor::Result<Computation<'a>> {
    let allows_columns = |_| format.allows_columns();
    let computation = match inputs.first_chunk().zip(of_bytes) {
        Some(bytes) => Computation::of_bytes(formula, bytes, &allows_columns, progress)?,
        None => Computation::of_formula(formula, inputs, &allows_columns, progress)?,
    };
    computation.check_memory(true).map(|()| computation)
}

/// What the formula gives for these inputs, and whether that depends on their values.
fn outcome(
    formula: &Formula,
    inputs: &[(&str, ArrayView)],
    format: Format,
) -> ufunctor::Result<(Forms, bool)> {
    let computation = plan(formula, (inputs, None), format, &|_| Ok(()))?;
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

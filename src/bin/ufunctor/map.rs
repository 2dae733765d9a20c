//! `ufunctor map`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsString;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, ValueHint};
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
use crate::selection::Selection;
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

    #[command(flatten)]
    selection: Selection,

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
        let entries = self.selection.choose(&mut reader)?;
        let companions = self.companions.iter().map(Companion::open).collect::<Result<_, _>>()?;
        let mut inputs = Inputs { reader, companions };
        let meter =
            Meter::new(entries.iter().map(|(entry, _)| entry.byte_len()), !output.is_stream());
        let (mut jobs, mut outcomes) = (Vec::<Job>::new(), HashMap::new());
        for (entry, is_taken) in &entries {
            let results =
                is_taken.then(|| self.results(formula, entry, &mut inputs, format, &mut outcomes));
            jobs.push((entry, results.transpose()?));
        }
        let declared = declared(&jobs, format)?;
        if !output.is_stream() {
            interrupt::defer();
        }
        let mut writer = output.begin(declared, &inputs.reader)?;
        let progress = |share| meter.tell(share);
        for (entry, results) in &jobs {
            meter.begin(entry.name(), entry.byte_len())?;
            let Some(results) = results else {
                copy_entry(&mut writer, entry.name(), &mut inputs.reader, &progress)?;
                continue;
            };
            let (arrays, of_bytes) = match inputs.misaligned(entry)? {
                Some(bytes) => (vec![bytes], entry.dtype()),
                None => (inputs.arrays(entry)?, None),
            };
            let named = inputs.named(&arrays);
            let computation = plan(formula, (&named, of_bytes), format, &progress)
                .map_err(|error| self.in_formula(error).in_entry(entry))?;
            write_results(&mut writer, results, &computation).map_err(|error| {
                computation.failure().map_or(output::unless_unread(error), |error| {
                    self.in_formula(error).in_entry(entry)
                })
            })?;
        }
        Ok(stage_entries(writer)?)
    }

    /// The entries that the formula makes of one. It is read only if their shapes depend on its values.
    fn results(
        &self,
        formula: &Formula,
        entry: &Entry,
        inputs: &mut Inputs,
        format: Format,
        known: &mut Outcomes,
    ) -> Result<Vec<Entry>, Failure> {
        let of_any_values = known.entry(inputs.forms(entry)?).or_insert_with_key(|forms| {
            let zeros = |(dtype, shape): &(_, Vec<_>)| {
                Array::zeros(&[], *dtype).ok()?.broadcast_to(shape).ok()
            };
            let zeros: Vec<_> = forms.iter().map(zeros).collect::<Option<_>>()?;
            let (outcome, depends_on_values) =
                outcome(formula, &inputs.named(&zeros), format).ok()?;
            (!depends_on_values).then_some(outcome)
        });
        let outcome = match of_any_values {
            Some(outcome) => outcome.clone(),
            None => {
                let arrays = inputs.arrays(entry)?;
                outcome(formula, &inputs.named(&arrays), format)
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

/// Where the formula's inputs come from.
struct Inputs {
    reader: Reader,
    companions: Vec<Companion>,
}

impl Inputs {
    /// `x`, and then each companion's array for this entry.
    fn arrays(&mut self, entry: &Entry) -> Result<Vec<Array>, Failure> {
        let x = self.reader.get(entry.name())?;
        [Ok(x)].into_iter().chain(self.companions.iter_mut().map(|of| of.get(entry))).collect()
    }

    /// The forms of those arrays.
    fn forms(&mut self, entry: &Entry) -> Result<Forms, Failure> {
        let x = (entry.dtype().expect("the formula takes it"), entry.shape().to_vec());
        [Ok(x)]
            .into_iter()
            .chain(self.companions.iter_mut().map(|of| of.type_and_shape(entry)))
            .collect()
    }

    /// The bytes of `x`, if it is the only input and would have to be copied to be aligned.
    fn misaligned(&mut self, entry: &Entry) -> ufunctor::Result<Option<Array>> {
        if self.companions.is_empty() {
            get_misaligned(&mut self.reader, entry.name())
        } else {
            Ok(None)
        }
    }

    fn named<'a>(&'a self, arrays: &'a [Array]) -> Vec<(&'a str, ArrayView<'a>)> {
        let names = ["x"].into_iter().chain(self.companions.iter().map(|of| &*of.name));
        names.zip(arrays.iter().map(Array::view)).collect()
    }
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

//! `ufunctor eval`.

use std::collections::HashSet;
use std::ffi::OsString;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, ValueHint};
use clap_lex::OsStrExt;
use ufunctor::io::__command::{Computation, Ready};
use ufunctor::{Array, ArrayView, Error, Formula};

use crate::device::DeviceFlags;
use crate::failure::Failure;
use crate::interrupt;
use crate::meter::Meter;
use crate::output::{Outputs, print};
use crate::source::{self, Input};

const EXAMPLES: &str = "Examples:
  ufunctor eval 'sin(linspace(0, pi, 5))'
  ufunctor eval '(a - mean(a, axis=0)) / std(a, axis=0)' a=data.npy -o scaled.npy
  ufunctor eval 'astype(w, bfloat16)' w=model.safetensors:weight -o model.safetensors:weight";

/// Computes a formula over arrays in files
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Eval {
    /// A Python expression in NumPy's names
    #[arg(allow_hyphen_values = true)]
    formula: String,

    /// An input, from FILE.npy, FILE.npz:KEY, FILE.safetensors:KEY, FILE:TYPE for raw bytes or what
    /// NumPy saved from ml_dtypes, or - for standard input; or a number, which acts as if it were written in the formula
    #[arg(value_name = "NAME=SOURCE")]
    #[arg(value_parser = OsStringValueParser::new().try_map(Input::parse))]
    inputs: Vec<Input>,

    /// Save instead of printing, one for each result: FILE.npy, an entry of FILE.npz:KEY or
    /// FILE.safetensors:KEY, FILE.bin for raw bytes, or - for standard output
    #[arg(short, long, value_name = "FILE[:KEY]", value_hint = ValueHint::FilePath)]
    output: Vec<OsString>,

    /// Print each pass with what it reads, its steps and what it stores, and compute nothing
    #[arg(long)]
    explain: bool,

    #[command(flatten)]
    device: DeviceFlags,
}

impl Eval {
    pub fn run(mut self) -> Result<(), Failure> {
        let mut names = HashSet::new();
        if let Some(Input { name, .. }) =
            self.inputs.iter().find(|input| !names.insert(&input.name))
        {
            return Err(Failure::Usage(format!("two inputs are named `{name}`")));
        }
        self.name_numbers()?;
        let device = self.device.build()?;
        if self.explain {
            let plan = device.install(|| {
                self.with_inputs(|formula, inputs| {
                    let names = Vec::from_iter(inputs.iter().map(|input| input.0));
                    let computation =
                        Computation::of_formula(formula, inputs, &|_| true, &|_| Ok(()));
                    Ok(computation.map_err(|error| self.in_formula(error))?.explain(&names))
                })
            })?;
            return print(plan.lines());
        }
        let outputs = Outputs::check(&self.output)?;
        // The inputs are unmapped by now, which some systems need before a file is replaced.
        let ready = device.install(|| {
            self.with_inputs(|formula, inputs| self.compute(formula, inputs, outputs))
        })?;
        Ok(ready.map_or(Ok(()), |ready| interrupt::commit(|| ready.commit()))?)
    }

    /// Prints the results, or writes their files.
    fn compute(
        &self,
        formula: &Formula,
        inputs: &[(&str, ArrayView)],
        outputs: Outputs,
    ) -> Result<Option<Ready>, Failure> {
        let (meter, has_only_files) = (
            Meter::new([0], !outputs.has_stream()),
            !outputs.has_stream() && !outputs.are_printed(),
        );
        let progress = |share| {
            // Until now, the command may have been waiting for another that writes the same archive.
            if has_only_files {
                interrupt::defer();
            }
            meter.tell(share)
        };
        meter.begin("", 0)?;
        let computation = Computation::of_formula(
            formula,
            inputs,
            &|result| outputs.allows_columns(result),
            &progress,
        );
        let computation = computation.map_err(|error| self.in_formula(error))?;
        if outputs.are_printed() {
            let results = computation.into_arrays().map_err(|error| self.in_formula(error))?;
            drop(meter);
            return print(results).map(|()| None);
        }
        computation.check_memory(true)?;
        let ready = outputs.stage(&computation.results());
        ready.map(Some).map_err(|failure| {
            computation.failure().map_or(failure, |error| self.in_formula(error))
        })
    }

    /// Makes each input that is a number a named part of the formula, on a line of its own.
    fn name_numbers(&mut self) -> Result<(), Failure> {
        let mut lines = String::new();
        self.inputs.retain(|input| {
            input
                .number()
                .inspect(|number| lines += &format!("{} = {number};\n", input.name))
                .is_none()
        });
        if !lines.is_empty() {
            Formula::parse(&self.formula).map_err(|error| self.in_formula(error))?;
            self.formula.insert_str(0, &lines);
        }
        Ok(())
    }

    fn with_inputs<R>(
        &self,
        work: impl FnOnce(&Formula, &[(&str, ArrayView)]) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        let formula = Formula::parse(&self.formula).map_err(|error| self.in_formula(error))?;
        let arrays = source::load_all(&self.inputs)?;
        let names = self.inputs.iter().map(|input| input.name.as_str());
        work(&formula, &Vec::from_iter(names.zip(arrays.iter().map(Array::view))))
    }

    fn in_formula(&self, error: Error) -> Failure {
        Failure::InFormula(error, self.formula.clone())
    }
}

/// Keeps the formula of `eval -h h=height.npy` from being read as a flag, by a space in front.
pub fn shield_formula(arguments: &mut [OsString]) {
    if let [_, command, formula, rest @ ..] = arguments
        && command == "eval"
        && let Some(name @ ("h" | "o" | "ho" | "oh")) =
            formula.to_str().and_then(|text| text.strip_prefix('-'))
        && rest.iter().any(|input| input.starts_with(&format!("{name}=")))
    {
        *formula = format!(" -{name}").into();
    }
}

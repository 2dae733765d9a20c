//! Formulas: Python expressions in NumPy's names. `lexer` and `parser` read the text into steps,
//! and `bind` runs those to build a graph, with `fold` for literals and `functions` for calls.
//! `libraries` gives a call the meaning that it has in PyTorch, JAX, SciPy or Python itself.

mod bind;
mod builder;
mod call;
mod constant;
mod fold;
mod functions;
mod lexer;
mod libraries;
mod literal;
mod names;
mod numbers;
mod parser;
mod span;
mod term;

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smallvec::SmallVec;
use ufunctor_kernels::isa::DefaultFloatMode;
use ufunctor_kernels::registry::Settings;

use self::builder::Builder;
use self::parser::Step;
use self::span::Span;
use crate::array::Raw;
use crate::pool::PerProcess;
use crate::run::Plan;
use crate::typing;
use crate::{Array, ArrayView, DType, Device, Error, ErrorKind, Operation, Result, bail, error};

/// An expression in Python's syntax and NumPy's names, fused as a lazy expression is.
///
/// A formula is compiled for its inputs on first use, and again only when their names, types or
/// layouts, or the device's settings, change. Threads can share one. The language is described in
/// `docs/formulas.md`.
///
/// ```
/// use ufunctor::Formula;
///
/// let distance = Formula::parse("sqrt(sum((a - b) ** 2, axis=-1))")?;
/// let a = ndarray::array![[3.0_f32, 5.0], [0.0, 2.0]];
/// let b = [0.0_f32, 1.0];
/// let d = distance.eval(&[("a", (&a).into()), ("b", (&b).into())])?;
/// assert_eq!(d.to_vec::<f32>()?, [5.0, 1.0]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
pub struct Formula {
    text: String,
    steps: Vec<(Step, Span)>,
    operations: Vec<Operation>,
    last: PerProcess<Mutex<Option<Arc<Compiled>>>>,
}

struct Compiled {
    names: Vec<String>,
    results: usize,
    plan: Plan,
}

type Inputs<'a> = [(&'a str, ArrayView<'a>)];

impl Formula {
    /// Reads a formula.
    ///
    /// # Errors
    /// If the text is malformed, calls an unknown function, is longer than 64 KiB or is nested more
    /// than 200 deep. [`Error::span`] gives the place. Other faults depend on the inputs, whose
    /// names hide built-in ones, and so are found by [`check`](Self::check) or on evaluation.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, &[])
    }

    /// Reads a formula that can also call `operations`, by their [names](Operation::name). They
    /// hide built-in functions, which stay within reach as `np.name`.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse).
    pub fn parse_with(text: &str, operations: &[Operation]) -> Result<Self> {
        let _mode = DefaultFloatMode::enter();
        let steps = parser::parse(text)?;
        for (step, span) in &steps {
            let name = &text[span.range()];
            if let Step::Call { is_dotted, .. } = step
                && !(*is_dotted && libraries::exists(name))
            {
                functions::check(name, *span, operations)?;
            }
        }
        Ok(Self {
            text: text.into(),
            steps,
            operations: operations.into(),
            last: PerProcess::new(),
        })
    }

    /// The names of the built-in functions, aliases included, in alphabetical order.
    pub fn functions() -> impl Iterator<Item = &'static str> {
        functions::names()
    }

    /// Compiles the formula for `inputs` without computing it, and gives the number of results.
    ///
    /// # Errors
    /// If a name is unknown, or arguments, shapes or types do not fit.
    pub fn check(&self, inputs: &[(&str, ArrayView<'_>)]) -> Result<usize> {
        self.with_plan(inputs, |compiled, _, _| Ok(compiled.results))
    }

    /// Like [`check`](Self::check), but gives the type of each result.
    ///
    /// # Errors
    /// As for [`check`](Self::check).
    pub fn result_types(&self, inputs: &[(&str, ArrayView<'_>)]) -> Result<Vec<DType>> {
        self.with_plan(inputs, |compiled, _, _| Ok(compiled.plan.result_types().collect()))
    }

    /// Computes the formula's one result. Inputs that it does not name are ignored.
    ///
    /// # Errors
    /// As for [`eval_all`](Self::eval_all), and if the formula has several results.
    pub fn eval(&self, inputs: &[(&str, ArrayView<'_>)]) -> Result<Array> {
        self.with_plan(inputs, |compiled, arrays, device| {
            if compiled.results != 1 {
                bail!(Formula, "the formula has {} results; call eval_all", compiled.results);
            }
            compiled.plan.run_one(arrays, device)
        })
    }

    /// Computes every result: one for each item of a tuple, and two for a function like `frexp`.
    ///
    /// ```
    /// let formula: ufunctor::Formula = "a + 1, a > 1".parse()?;
    /// let results = formula.eval_all(&[("a", (&[1_u8, 2]).into())])?;
    /// assert_eq!(results[0].to_vec::<u8>()?, [2, 3]);
    /// assert_eq!(results[1].to_vec::<bool>()?, [false, true]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`check`](Self::check), and if memory runs out or an operation fails on a value.
    pub fn eval_all(&self, inputs: &[(&str, ArrayView<'_>)]) -> Result<Vec<Array>> {
        self.with_plan(inputs, |compiled, arrays, device| {
            Ok(compiled.plan.run(arrays, device)?.into_vec())
        })
    }

    /// No lock is held during `work`, so a functor may evaluate the formula that calls it.
    #[inline]
    fn with_plan<R>(
        &self,
        inputs: &Inputs,
        work: impl FnOnce(&Compiled, &[&Raw], &Device) -> Result<R>,
    ) -> Result<R> {
        // Collecting would be an outlined call, which shows on small arrays.
        let mut arrays = SmallVec::<[&Raw; 8]>::new();
        inputs.iter().for_each(|(_, array)| arrays.push(array.raw()));
        Device::with_current(|device| {
            let settings = device.settings();
            let last = self.last().clone();
            let fits = |last: &Arc<Compiled>| {
                last.names.iter().eq(inputs.iter().map(|(name, _)| name))
                    && last.plan.fits(&arrays, settings)
            };
            let compiled = match last.filter(fits) {
                Some(last) => last,
                None => self.compile(inputs, &arrays, settings).map_err(|e| self.advise(e))?,
            };
            work(&compiled, &arrays, device)
        })
    }

    #[inline]
    fn last(&self) -> MutexGuard<'_, Option<Arc<Compiled>>> {
        self.last.get_or_init(|_| Mutex::default()).lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cold]
    fn compile(
        &self,
        inputs: &Inputs,
        arrays: &[&Raw],
        settings: Settings,
    ) -> Result<Arc<Compiled>> {
        let names: Vec<String> = inputs.iter().map(|&(name, _)| name.into()).collect();
        let mut builder = Builder::new(arrays, settings);
        let roots = bind::bind(&self.text, &self.steps, &self.operations, &names, &mut builder)?;
        let plan = typing::compile(&builder.graph, &roots, arrays, settings)?;
        let compiled = Arc::new(Compiled { names, results: roots.len(), plan });
        let _dropped_after_unlocking = self.last().replace(Arc::clone(&compiled));
        Ok(compiled)
    }

    /// Says what was probably meant, when an operator is not defined for its operands' types.
    fn advise(&self, error: Error) -> Error {
        let operator = error.span().filter(|_| error.kind() == ErrorKind::Type);
        let advice = match operator.and_then(|span| self.text.get(span)) {
            Some("^") => "`^` is exclusive or, and a power is written `**`",
            Some("&" | "|" | "~") => "comparisons need parentheses, as in `(a > 0) & (b > 0)`",
            _ => return error,
        };
        error::at(error!(Type, "{error}; {advice}"), error.span())
    }
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl Clone for Formula {
    fn clone(&self) -> Self {
        Self {
            text: self.text.clone(),
            steps: self.steps.clone(),
            operations: self.operations.clone(),
            last: PerProcess::new(),
        }
    }
}

/// Shows the text that the formula was read from.
impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Formula").field(&self.text).finish()
    }
}

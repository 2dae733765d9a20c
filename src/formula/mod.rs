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
mod parsed;
mod parser;
mod scope;
mod span;
mod subscript;
mod term;

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smallvec::SmallVec;
use ufunctor_kernels::registry::Settings;

pub(crate) use self::parsed::{Bound, Operands, Parsed};
use crate::array::Raw;
use crate::expr::{Arguments, PlanCache};
use crate::plan::Plan;
use crate::pool::PerProcess;
use crate::typing::untyped::{Action, Number};
use crate::typing::{self, TemplateCall};
use crate::{Array, ArrayView, DType, Device, Error, Expr, Operation, Result, bail};

/// An expression in Python's syntax and NumPy's names, fused as a lazy expression is.
///
/// A formula is compiled for its inputs on first use, and again only when their names, types or
/// layouts, or the device's settings, change. One with a shape that depends on values, as that of
/// `a[a > 0]` does, is compiled for each use, and that computes the mask. Threads can share one. The language is described in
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
    pub(crate) parsed: Arc<Parsed>,
    /// Its own, so that the plans and the functors in them go when it does. The keys are input names.
    plans: PerProcess<Mutex<PlanCache<Vec<String>>>>,
}

const LONGEST_TEXT: usize = 64 << 10;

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
        let parsed = Arc::new(Parsed::new(text, operations, LONGEST_TEXT)?);
        Ok(Self { parsed, plans: PerProcess::new() })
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
        self.with_plan(inputs, |plan, _, _| Ok(plan.results.len()))
    }

    /// Like [`check`](Self::check), but gives the type of each result.
    ///
    /// # Errors
    /// As for [`check`](Self::check).
    pub fn result_types(&self, inputs: &[(&str, ArrayView<'_>)]) -> Result<Vec<DType>> {
        self.with_plan(inputs, |plan, _, _| {
            Ok(plan.results.iter().map(|result| result.dtype).collect())
        })
    }

    /// The plan for `inputs`, as text for people to read: each pass through memory with what it reads,
    /// its steps and what it stores. Nothing is computed.
    ///
    /// # Errors
    /// As for [`check`](Self::check).
    pub fn explain(&self, inputs: &[(&str, ArrayView<'_>)]) -> Result<String> {
        let names: Vec<&str> = inputs.iter().map(|input| input.0).collect();
        self.with_plan(inputs, |plan, _, _| Ok(plan.explain(&names)))
    }

    /// Computes the formula's one result. Inputs that it does not name are ignored.
    ///
    /// # Errors
    /// As for [`eval_all`](Self::eval_all), and if the formula has several results.
    pub fn eval(&self, inputs: &[(&str, ArrayView<'_>)]) -> Result<Array> {
        self.with_plan(inputs, |plan, arrays, device| {
            if plan.results.len() != 1 {
                bail!(Formula, "the formula has {} results; call eval_all", plan.results.len());
            }
            plan.run_one(arrays, device)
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
        self.with_plan(inputs, |plan, arrays, device| Ok(plan.run(arrays, device)?.into_vec()))
    }

    /// The formula's one result as an expression, which fuses with others and can be submitted to a
    /// queue. An input may be any expression, an event, or a scalar, which acts as a literal would. Errors
    /// come from evaluating it.
    ///
    /// ```
    /// use ufunctor::{Device, Expr, Formula, Queue};
    ///
    /// let (queue, halve) = (Queue::in_order(&Device::default())?, Formula::parse("x / k")?);
    /// let mut x = queue.submit(Expr::from(vec![8.0_f32, 24.0]));
    /// for _ in 0..3 {
    ///     x = queue.submit(halve.lazy(&[("x", x.lazy()), ("k", 2.into())]));
    /// }
    /// assert_eq!(x.wait()?.to_vec::<f32>()?, [1.0, 3.0]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    pub fn lazy<'a>(&self, inputs: &[(&str, Expr<'a>)]) -> Expr<'a> {
        let [result] = self.lazy_many(inputs);
        result
    }

    /// Like [`lazy`](Self::lazy), for a formula that has `N` results.
    pub fn lazy_many<'a, const N: usize>(&self, inputs: &[(&str, Expr<'a>)]) -> [Expr<'a>; N] {
        let template = Arc::clone(&self.parsed) as _;
        let (mut call, mut operands) =
            (TemplateCall { template, names: Vec::new(), numbers: Vec::new() }, Vec::new());
        for &(name, ref input) in inputs {
            if let Some(scalar) = input.as_scalar() {
                call.numbers.push((name.into(), Number(scalar)));
            } else {
                call.names.push(name.into());
                operands.push(input.clone());
            }
        }
        Expr::action(Action::Template(call), operands).results()
    }

    /// No lock is held during `work`, so a functor may evaluate the formula that calls it.
    #[inline]
    pub(crate) fn with_plan<R>(
        &self,
        inputs: &Inputs,
        work: impl FnOnce(&Plan, &[&Raw], &Device) -> Result<R>,
    ) -> Result<R> {
        // Collecting would be an outlined call, which shows on small arrays.
        let mut arrays = SmallVec::<[&Raw; 8]>::new();
        inputs.iter().for_each(|(_, array)| arrays.push(array.raw()));
        Device::with_current(|device| {
            let settings = device.settings();
            let arguments = Arguments { inputs: &arrays, outputs: &[], scalars: &[], settings };
            let is_key = |names: &Vec<String>| names.iter().eq(inputs.iter().map(|(name, _)| name));
            let kept = self.plans().find(arguments, is_key);
            let plan = match kept {
                Some(plan) => plan,
                None => self.compile(inputs, &arrays, settings)?,
            };
            work(&plan, &arrays, device)
        })
    }

    #[inline]
    fn plans(&self) -> MutexGuard<'_, PlanCache<Vec<String>>> {
        let plans = self.plans.get_or_init(|_| Mutex::new(PlanCache::new()));
        plans.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cold]
    fn compile(&self, inputs: &Inputs, arrays: &[&Raw], settings: Settings) -> Result<Arc<Plan>> {
        let names: Vec<String> = inputs.iter().map(|&(name, _)| name.into()).collect();
        let operands = Operands { names: &names, arrays, ..Operands::default() };
        let (plan, has_read_values) = self.parsed.with_graph(operands, settings, |bound| {
            Ok((
                Arc::new(typing::compile(bound.graph, bound.roots, arrays, settings)?),
                bound.probe.has_read_values(),
            ))
        })?;
        if !plan.depends_on_values && !has_read_values {
            let _dropped_after_unlocking = self.plans().insert(names, Arc::clone(&plan));
        }
        Ok(plan)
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
        Self { parsed: Arc::clone(&self.parsed), plans: PerProcess::new() }
    }
}

/// Shows the text that the formula was read from.
impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.parsed.text)
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Formula").field(&self.parsed.text).finish()
    }
}

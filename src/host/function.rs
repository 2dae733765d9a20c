//! A formula with its names in order, and its plans.

use std::fmt;
use std::mem::{Discriminant, discriminant};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smallvec::SmallVec;
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry::Settings;

use super::Argument;
use crate::array::Raw;
use crate::error::counted;
use crate::expr::{Arguments, PlanCache};
use crate::formula::{Bound, Operands, Parsed};
use crate::plan::tuning::{EFFORT_PER_MICROSECOND, EFFORT_WORTH_WATCHING};
use crate::plan::{Pass, Plan};
use crate::pool::PerProcess;
use crate::run::Onlooker;
use crate::typing::untyped::{Action, Number};
use crate::typing::{self, Write};
use crate::{Array, ArrayViewMut, DType, Device, Result, bail};

/// A program that writes a formula can make it far longer than a person would.
const LONGEST_TEXT: usize = 4 << 20;

/// A [formula](crate::Formula) of up to 4 MiB that takes its arguments by position.
///
/// It keeps its plans. A new value of a number needs no new plan, where the number is only an operand of
/// an elementwise function or an operator. Threads can share one.
pub struct Function {
    parsed: Parsed,
    names: Vec<String>,
    plans: PerProcess<Mutex<PlanCache<Key>>>,
}

/// All that a plan's graph depends on, besides the arrays' types and layouts.
struct Key {
    kinds: Vec<Kind>,
    /// The numbers whose values have shaped the graph, each with its index among the numbers.
    fixed: Vec<(usize, Number)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Array,
    Output(usize),
    Number(Discriminant<Scalar>),
}

#[inline]
fn kind_of(argument: &Argument) -> Kind {
    match (argument, argument.number()) {
        (_, Some(number)) => Kind::Number(discriminant(&number)),
        (&Argument::Output(index), _) => Kind::Output(index),
        _ => Kind::Array,
    }
}

type Inputs<'a> = SmallVec<[&'a Raw; 8]>;

/// A function's plan with its arguments, which makes new arrays.
pub struct Call<'a> {
    plan: Arc<Plan>,
    inputs: Inputs<'a>,
}

impl Function {
    /// Reads a formula, whose arguments will have these names.
    ///
    /// # Errors
    /// As for [`Formula::parse`](crate::Formula::parse).
    pub fn new(text: &str, names: &[impl AsRef<str>]) -> Result<Self> {
        let names = names.iter().map(|name| name.as_ref().into()).collect();
        Ok(Self { parsed: Parsed::new(text, &[], LONGEST_TEXT)?, names, plans: PerProcess::new() })
    }

    /// The names that the formula reads, in order. Some may be built-in ones, such as `pi`.
    pub fn free_names(&self) -> Vec<&str> {
        self.parsed.free_names()
    }

    /// The type and shape of each result, and whether the shapes depend on the arrays' values. Nothing is
    /// planned, or computed unless they do.
    ///
    /// # Errors
    /// If a name is unknown, or arguments, shapes or types do not fit.
    #[expect(clippy::type_complexity)]
    pub fn describe(&self, arguments: &[Argument<'_>]) -> Result<(Vec<(DType, Vec<usize>)>, bool)> {
        let inputs = inputs_of(arguments);
        Device::with_current(|device| {
            self.with_graph(
                arguments,
                &[],
                device.settings(),
                |Bound { graph, roots, probe, .. }| {
                    let describe = |&root| {
                        probe
                            .type_and_shape(graph, &inputs, root)
                            .map(|(dtype, shape)| (dtype, shape.into_vec()))
                    };
                    Ok((
                        roots.iter().map(describe).collect::<Result<_>>()?,
                        probe.has_read_values(),
                    ))
                },
            )
        })
    }

    /// The call, if it has been planned already.
    #[inline]
    pub fn find<'a>(&self, arguments: &'a [Argument<'_>]) -> Option<Call<'a>> {
        let inputs = inputs_of(arguments);
        let plan = self.kept(arguments, &inputs, &[], Device::with_current(Device::settings))?;
        Some(Call { plan, inputs })
    }

    /// The call, which is planned if need be. That computes whatever a shape depends on.
    ///
    /// # Errors
    /// As for [`describe`](Self::describe).
    pub fn plan<'a>(&self, arguments: &'a [Argument<'_>]) -> Result<Call<'a>> {
        let inputs = inputs_of(arguments);
        let plan = Device::with_current(|device| {
            self.plan_for(arguments, &inputs, &[], device.settings())
        })?;
        Ok(Call { plan, inputs })
    }

    /// Writes each result to its output, as [`Expr::eval_into`](crate::Expr::eval_into) does. If an argument is an
    /// output, a failure leaves every output as it was.
    ///
    /// # Errors
    /// As for [`plan`](Self::plan) and [`Call::eval`], or if the results do not fit the outputs.
    pub fn eval_into(
        &self,
        arguments: &[Argument<'_>],
        outputs: &mut [ArrayViewMut<'_>],
    ) -> Result<()> {
        let inputs = inputs_of(arguments);
        if outputs.is_empty() {
            bail!(Value, "eval_into needs an output");
        }
        Device::with_current(|device| {
            let targets: SmallVec<[&Raw; 4]> = outputs.iter().map(ArrayViewMut::raw).collect();
            let plan = self.plan_for(arguments, &inputs, &targets, device.settings())?;
            drop(targets);
            plan.run_into(&inputs, outputs, device).map(drop)
        })
    }

    #[inline]
    fn plans(&self) -> MutexGuard<'_, PlanCache<Key>> {
        let plans = self.plans.get_or_init(|_| Mutex::new(PlanCache::new()));
        plans.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    fn kept(
        &self,
        arguments: &[Argument],
        inputs: &[&Raw],
        outputs: &[&Raw],
        settings: Settings,
    ) -> Option<Arc<Plan>> {
        let mut scalars = SmallVec::<[Number; 8]>::new();
        arguments
            .iter()
            .filter_map(Argument::number)
            .for_each(|number| scalars.push(Number(number)));
        let is_key = |key: &Key| {
            key.kinds.iter().copied().eq(arguments.iter().map(kind_of))
                && key.fixed.iter().all(|&(index, number)| scalars[index] == number)
        };
        self.plans().find(Arguments { inputs, outputs, scalars: &scalars, settings }, is_key)
    }

    fn plan_for(
        &self,
        arguments: &[Argument],
        inputs: &[&Raw],
        outputs: &[&Raw],
        settings: Settings,
    ) -> Result<Arc<Plan>> {
        if let Some(plan) = self.kept(arguments, inputs, outputs, settings) {
            return Ok(plan);
        }
        self.with_graph(
            arguments,
            outputs,
            settings,
            |Bound { graph, roots, probe, mut fixed_numbers }| {
                let is_update =
                    arguments.iter().any(|argument| matches!(argument, Argument::Output(_)));
                let write = if is_update { Write::AllOrNothing } else { Write::Plain };
                let plan = Arc::new(match outputs.len() {
                    0 => typing::compile(graph, roots, inputs, settings)?,
                    count if count == roots.len() => {
                        typing::compile_into(graph, roots, write, inputs, outputs, settings)?
                    }
                    count => bail!(
                        Value,
                        "the formula has {}, not {count}",
                        counted(roots.len(), "result")
                    ),
                });
                if !plan.depends_on_values && !probe.has_read_values() {
                    fixed_numbers.sort_unstable();
                    fixed_numbers.dedup();
                    let numbers: Vec<_> = arguments.iter().filter_map(Argument::number).collect();
                    let fixed = fixed_numbers
                        .into_iter()
                        .map(|index| (index, Number(numbers[index])))
                        .collect();
                    let key = Key { kinds: arguments.iter().map(kind_of).collect(), fixed };
                    let _dropped_after_unlocking = self.plans().insert(key, Arc::clone(&plan));
                }
                Ok(plan)
            },
        )
    }

    fn with_graph<R>(
        &self,
        arguments: &[Argument],
        outputs: &[&Raw],
        settings: Settings,
        work: impl FnOnce(Bound) -> Result<R>,
    ) -> Result<R> {
        if arguments.len() != self.names.len() {
            bail!(
                Value,
                "the function takes {}, not {}",
                counted(self.names.len(), "argument"),
                arguments.len()
            );
        }
        let (mut names, mut recipes, mut numbers, mut arrays) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (name, argument) in self.names.iter().cloned().zip(arguments) {
            let action = match argument {
                Argument::Array(array) => {
                    arrays.push(array.raw());
                    Action::Input(arrays.len() - 1)
                }
                &Argument::Output(index) if index < outputs.len() => Action::Old(index),
                Argument::Output(index) => bail!(
                    Value,
                    "`{name}` is output {index}, but the call has {}",
                    counted(outputs.len(), "output")
                ),
                other => {
                    numbers.extend(other.number().map(|number| (name, Number(number))));
                    continue;
                }
            };
            names.push(name);
            recipes.push(vec![action]);
        }
        arrays.extend(outputs);
        let operands = Operands {
            names: &names,
            recipes: &recipes,
            numbers: &numbers,
            arrays: &arrays,
            outputs: outputs.len(),
        };
        self.parsed.with_graph(operands, settings, work)
    }
}

#[inline]
fn inputs_of<'a>(arguments: &'a [Argument]) -> Inputs<'a> {
    let mut inputs = Inputs::new();
    for argument in arguments {
        if let Argument::Array(array) = argument {
            inputs.push(array.raw());
        }
    }
    inputs
}

impl Call<'_> {
    /// Whether it could be over within a few microseconds, so that giving up a host's lock would not pay.
    #[inline]
    pub fn is_brief(&self) -> bool {
        self.effort() < EFFORT_PER_MICROSECOND
    }

    fn effort(&self) -> usize {
        self.plan.passes.iter().map(Pass::effort).fold(0, usize::saturating_add)
    }

    /// Computes the results. If that takes long, it calls `poll` every few milliseconds, and stops if that fails.
    ///
    /// # Errors
    /// If memory runs out, an operation fails on a value, or the current device is not the one that the call was
    /// planned on.
    #[inline]
    pub fn eval(&self, poll: &mut dyn FnMut() -> Result<()>) -> Result<Vec<Array>> {
        Device::with_current(|device| {
            if device.settings() != self.plan.settings {
                bail!(Device, "the call was planned for another device");
            } else if self.effort() < EFFORT_WORTH_WATCHING {
                return Ok(self.plan.run(&self.inputs, device)?.into_vec());
            }
            let is_passed = vec![false; self.plan.results.len()];
            Ok(self
                .plan
                .run_in_windows(&self.inputs, device, &is_passed, &mut Poll(poll))?
                .into_iter()
                .flatten()
                .collect())
        })
    }

    /// The plan, as text for people to read. `names` are those of the arrays among the arguments.
    pub fn explain(&self, names: &[&str]) -> String {
        self.plan.explain(names)
    }
}

struct Poll<'a>(&'a mut dyn FnMut() -> Result<()>);

impl Onlooker for Poll<'_> {
    fn take(&mut self, _: usize, _: &[u8]) -> Result<()> {
        unreachable!("no result is passed on")
    }

    fn progress(&mut self, _: f64) -> Result<()> {
        self.0()
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.parsed.text).finish()
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").finish_non_exhaustive()
    }
}

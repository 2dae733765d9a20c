//! Results that are computed as they are written, so that none need fit in memory.

use std::cell::RefCell;

use crate::array::layout::Layout;
use crate::array::{Raw, can_allocate, is_affordable};
use crate::plan::Plan;
use crate::run::Onlooker;
use crate::typing::compile_for_files;
use crate::typing::untyped::{NodeId, UntypedGraph};
use crate::{Array, DType, Device, Error, Result, bail};
#[cfg(feature = "cli")]
use crate::{
    formula::{Bound, Operands},
    typing::untyped::Action,
};

/// Is told what share of some work is done. An error stops the work.
pub type Progress<'a> = &'a dyn Fn(f64) -> Result<()>;

/// A plan with its inputs. Files take its results one after another.
pub struct Computation<'a> {
    plan: Plan,
    inputs: Vec<&'a Raw>,
    device: Device,
    progress: Progress<'a>,
    results: RefCell<Vec<State>>,
    /// The error that computing met, before a file's name was put in front of it.
    failure: RefCell<Option<Error>>,
}

#[derive(Clone)]
enum State {
    Wanted,
    /// It came along with another result.
    Held(Array),
    Taken,
}

impl<'a> Computation<'a> {
    /// `allows_columns` says which results may be column-major.
    pub(super) fn new(
        (graph, roots): (&UntypedGraph, &[NodeId]),
        inputs: Vec<&'a Raw>,
        allows_columns: &dyn Fn(usize) -> bool,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let device = Device::current();
        let plan = Device::with_current(|device| {
            compile_for_files(graph, roots, &inputs, device.settings(), allows_columns)
        })?;
        let results = vec![State::Wanted; roots.len()].into();
        Ok(Self { plan, inputs, device, progress, results, failure: None.into() })
    }

    /// Refuses a plan whose temporaries do not fit, with those results that cannot leave in windows.
    pub fn check_memory(&self, is_for_files: bool) -> Result<()> {
        let passed = (0..self.plan.results.len())
            .filter(|&index| is_for_files && self.plan.can_pass_on(index));
        let passed: Vec<usize> = passed.map(|index| self.plan.results[index].buffer).collect();
        let bytes = self.plan.peak_bytes(&passed, self.device.threads().count());
        if !can_allocate(bytes) {
            let advice = match is_for_files {
                true => "for arrays that must be whole; compute a part of it into a file first",
                false => {
                    "to hold its results and temporaries; a result that goes to a file need not fit"
                }
            };
            bail!(
                Size,
                "cannot allocate the {bytes} bytes that the formula needs at once, {advice}"
            );
        }
        Ok(())
    }

    pub(super) fn type_and_layout(&self, index: usize) -> (DType, &Layout) {
        let result = &self.plan.results[index];
        (result.dtype, &result.layout)
    }

    /// Gives `put` the bytes of a result, as they would lie in an array.
    pub(super) fn for_each_piece(
        &self,
        index: usize,
        is_in_columns: bool,
        put: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (dtype, layout) = self.type_and_layout(index);
        assert!(is_in_columns || layout.is_c_order(dtype.size()));
        if !matches!(self.results.borrow()[index], State::Held(_)) {
            self.run(Some((index, put)))?;
        }
        match std::mem::replace(&mut self.results.borrow_mut()[index], State::Taken) {
            State::Held(array) if is_in_columns => array.t().try_for_each_piece(put),
            State::Held(array) => array.try_for_each_piece(put),
            _ => Ok(()),
        }
    }

    /// Runs the plan for one result, or to hold all. Others that are too large to hold are computed again
    /// when their turn comes.
    fn run(&self, wanted: Option<Wanted>) -> Result<()> {
        let (plan, mut results, mut held) = (&self.plan, self.results.borrow_mut(), 0);
        let mut is_passed = |index: usize, wanted: usize| {
            let bytes = plan.bytes_of(plan.results[index].buffer);
            let is_held = index != wanted
                && matches!(results[index], State::Wanted)
                && is_affordable(held + bytes);
            held += if is_held { bytes } else { 0 };
            !is_held && plan.can_pass_on(index)
        };
        let is_passed: Vec<bool> = (0..plan.results.len())
            .map(|index| wanted.as_ref().is_some_and(|of| is_passed(index, of.0)))
            .collect();
        let own = wanted.as_ref().map(|of| of.0);
        let mut onlooker = Outlet { of: self, wanted, has_failed: false };
        let run = || {
            Device::with_current(|device| {
                plan.run_in_windows(&self.inputs, device, &is_passed, &mut onlooker)
            })
        };
        let arrays = self.device.install(run).inspect_err(|error| {
            self.failure.replace((!onlooker.has_failed).then(|| error.clone()));
        })?;
        for (index, (state, array)) in results.iter_mut().zip(arrays).enumerate() {
            if let Some(array) =
                array.filter(|_| own == Some(index) || matches!(state, State::Wanted))
            {
                *state = State::Held(array);
            }
        }
        Ok(())
    }
}

#[cfg(feature = "cli")]
impl<'a> Computation<'a> {
    /// Plans a formula. Nothing is computed, except what a shape depends on.
    pub fn of_formula(
        formula: &crate::Formula,
        inputs: &'a [(&str, crate::ArrayView<'_>)],
        allows_columns: &dyn Fn(usize) -> bool,
        progress: Progress<'a>,
    ) -> Result<Self> {
        Self::of_recipes(formula, inputs, &[], allows_columns, progress)
    }

    /// The same, for one input that is given as [its bytes](super::__command::get_misaligned).
    pub fn of_bytes(
        formula: &crate::Formula,
        (input, dtype): (&'a [(&str, crate::ArrayView<'_>); 1], DType),
        allows_columns: &dyn Fn(usize) -> bool,
        progress: Progress<'a>,
    ) -> Result<Self> {
        Self::of_recipes(
            formula,
            input,
            &[vec![Action::Input(0), Action::FromBytes(dtype)]],
            allows_columns,
            progress,
        )
    }

    fn of_recipes(
        formula: &crate::Formula,
        inputs: &'a [(&str, crate::ArrayView<'_>)],
        recipes: &[Vec<Action>],
        allows_columns: &dyn Fn(usize) -> bool,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let (names, arrays): (Vec<String>, Vec<&Raw>) =
            inputs.iter().map(|(name, array)| (name.to_string(), array.raw())).unzip();
        let operands = Operands { names: &names, recipes, arrays: &arrays, ..Operands::default() };
        Device::with_current(|device| {
            formula.parsed.with_graph(
                operands,
                device.settings(),
                |Bound { graph, roots, probe, .. }| {
                    let mut planned =
                        Self::new((graph, roots), arrays.clone(), allows_columns, progress)?;
                    planned.plan.depends_on_values |= probe.has_read_values();
                    Ok(planned)
                },
            )
        })
    }

    /// Whether other values in the inputs could give other shapes.
    pub fn depends_on_values(&self) -> bool {
        self.plan.depends_on_values
    }

    /// The plan, as text.
    pub fn explain(&self, names: &[&str]) -> String {
        self.plan.explain(names)
    }

    /// Each result, for a file to take.
    pub fn results(&'a self) -> Vec<super::contents::Contents<'a>> {
        (0..self.plan.results.len())
            .map(|index| super::contents::Contents::Result(self, index))
            .collect()
    }

    /// Computes every result in memory.
    pub fn into_arrays(self) -> Result<Vec<Array>> {
        self.check_memory(false)?;
        self.run(None)?;
        let held = |state| if let State::Held(array) = state { Some(array) } else { None };
        Ok(self.results.into_inner().into_iter().filter_map(held).collect())
    }

    /// The error that stopped the writing of a result, if it came from the formula.
    pub fn failure(&self) -> Option<Error> {
        self.failure.take()
    }
}

/// A result's index, and what takes its bytes.
type Wanted<'a> = (usize, &'a mut dyn FnMut(&[u8]) -> Result<()>);

struct Outlet<'a, 'w> {
    of: &'a Computation<'a>,
    wanted: Option<Wanted<'w>>,
    has_failed: bool,
}

impl Onlooker for Outlet<'_, '_> {
    fn take(&mut self, buffer: usize, bytes: &[u8]) -> Result<()> {
        match &mut self.wanted {
            Some((index, put)) if self.of.plan.results[*index].buffer == buffer => {
                put(bytes).inspect_err(|_| self.has_failed = true)
            }
            _ => Ok(()),
        }
    }

    fn progress(&mut self, share: f64) -> Result<()> {
        (self.of.progress)(share)
    }
}

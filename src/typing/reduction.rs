//! Users' reducers as values, and the nodes that a call of one makes.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use ufunctor_kernels::loops::{Loop, ReducerKernel, failed};
use ufunctor_kernels::math::TIERS;

use super::statistics::without_axes;
use super::{Lowered, Lowering, Operation};
use crate::array::layout::{Dims, axis_flags};
use crate::error::counted;
use crate::ir::{ReduceStep, Value, Yield};
use crate::{DType, Elements, Reducer, Result, bail};

/// A user's [`Reducer`] on run-time types. [`reducer!`](crate::reducer!) makes one.
///
/// Its operands broadcast and promote as an [`Operation`]'s do. It fuses with what feeds it, and
/// shares a pass with other reductions of the same elements.
#[derive(Clone)]
pub struct Reduction {
    /// It has a loop's types for each item of `kernels`.
    pub(crate) operation: Operation,
    kernels: Arc<[Variants]>,
    has_mask: bool,
}

/// Each tier's kernel, without and with a mask.
type Variants = [[ReducerKernel; 2]; TIERS.len()];

impl Reduction {
    /// Starts a reduction from a type that implements [`Reducer`] by hand.
    pub fn builder<R>(name: &'static str, reducer: R) -> ReductionBuilder<R> {
        ReductionBuilder {
            name,
            reducer: Arc::new(reducer),
            loops: Vec::new(),
            kernels: Vec::new(),
        }
    }

    /// The same reduction with one more operand, after the others. That is a bool mask, and the reducer
    /// sees only the elements where it is true.
    #[must_use]
    pub fn masked(&self) -> Self {
        Self { has_mask: true, ..self.clone() }
    }
}

/// A reducer and the types that it has been compiled for so far.
#[must_use]
pub struct ReductionBuilder<R> {
    name: &'static str,
    reducer: Arc<R>,
    loops: Vec<Loop>,
    kernels: Vec<Variants>,
}

impl<R> ReductionBuilder<R> {
    /// Compiles the reducer for the inputs `I`, for every instruction set and precision tier.
    pub fn on<I: Elements>(mut self) -> Self
    where
        R: Reducer<I> + 'static,
    {
        let kernel = |tier, has_mask| {
            ReducerKernel::shared(self.name, Arc::clone(&self.reducer), tier, has_mask)
        };
        self.kernels.push(TIERS.map(|tier| [false, true].map(|has_mask| kernel(tier, has_mask))));
        self.loops.push(Loop::of_types::<I, R::Out>());
        self
    }

    /// Makes the reduction.
    ///
    /// # Errors
    /// If it has no types, or they differ in their numbers of inputs or outputs.
    pub fn build(self) -> Result<Reduction> {
        let operation = Operation::of_user::<R>(self.name, self.loops)?;
        Ok(Reduction { operation, kernels: self.kernels.into(), has_mask: false })
    }
}

impl<R> fmt::Debug for ReductionBuilder<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReductionBuilder").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for Reduction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reduction").field(&self.operation.name()).finish()
    }
}

/// A reduction, and the axes that it runs along.
#[derive(Clone, Debug)]
pub(crate) struct ReductionCall {
    pub reduction: Reduction,
    pub axes: Option<Vec<isize>>,
    pub keepdims: bool,
}

impl ReductionCall {
    fn key(&self) -> impl Eq + std::hash::Hash {
        (&self.reduction.operation, self.reduction.has_mask, &self.axes, self.keepdims)
    }
}
equal_by_key!(ReductionCall);

impl Lowering<'_> {
    pub(super) fn user_reduction(
        &mut self,
        call: &ReductionCall,
        operands: &[Lowered],
    ) -> Result<Vec<Value>> {
        let Reduction { operation, kernels, has_mask } = &call.reduction;
        let (name, count) = (operation.name(), operation.op().inputs());
        if *has_mask && operands.len() != count + 1 {
            bail!(
                Type,
                "{name} takes {} and a mask, not {}",
                counted(count, "operand"),
                operands.len()
            );
        }
        let (operands, mask) = operands.split_at(operands.len() - usize::from(*has_mask));
        let (index, mut inputs, types) = self.picked(operation, operands)?;
        if let [mask] = mask {
            inputs.push(self.mask(mask)?);
        }
        let tier = self.settings.target.precision as usize;
        let reducer = kernels[index][tier][usize::from(*has_mask)].clone();
        let inputs = self.graph.broadcast_together(&inputs)?;
        let is_reduced = axis_flags(call.axes.as_deref(), inputs[0].shape().len())?;
        let totals = if inputs[0].len() > 0 {
            let step = ReduceStep { reducer, is_reduced: is_reduced.clone(), yields: Yield::Total };
            self.graph.reduce(&inputs, step)
        } else {
            self.totals_of_nothing(&reducer, inputs[0].shape(), &is_reduced)?
        };
        let result = |(total, dtype): (&Value, DType)| {
            let total = self.graph.cast(total, dtype)?;
            let total = if inputs[0].len() > 0 { self.graph.end_reduction(&total) } else { total };
            self.graph.view(&total, &without_axes(&is_reduced, call.keepdims))
        };
        totals.iter().zip(types).map(result).collect()
    }

    fn totals_of_nothing(
        &mut self,
        reducer: &ReducerKernel,
        shape: &[usize],
        is_reduced: &[bool],
    ) -> Result<SmallVec<[Value; 2]>> {
        let shape: Dims =
            shape.iter().zip(is_reduced).map(|(&len, &is)| if is { 1 } else { len }).collect();
        let totals: Vec<Value> = match reducer.of_nothing().filter(|_| !shape.contains(&0)) {
            Some(constants) => {
                constants.map_err(failed)?.into_iter().map(|of| self.graph.constant(of)).collect()
            }
            None => reducer
                .outputs()
                .iter()
                .map(|&of| self.cast(&0.0.into(), Some(of)))
                .collect::<Result<_>>()?,
        };
        totals.iter().map(|total| self.filled(total, &shape)).collect()
    }
}

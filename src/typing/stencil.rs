//! Users' stencils as values, and the nodes that a call of one makes.

use std::fmt;
use std::sync::Arc;

use ufunctor_kernels::element::{Constant, Kind, kind_of};
use ufunctor_kernels::loops::Loop;
use ufunctor_kernels::loops::window::{StencilKernel, stencil_kernel};

use super::{Lowered, Lowering, Operation};
use crate::ir::{StencilStep, Value};
use crate::{Boundary, DType, Elements, Result, StencilFunctor, bail};

/// A user's [`StencilFunctor`] on run-time types. [`stencil!`](crate::stencil!) makes one.
///
/// Its operands broadcast and promote as an [`Operation`]'s do. It runs along their last axes, and
/// any before those count separate arrays, such as the images of a batch.
#[derive(Clone)]
pub struct Stencil {
    /// It has a loop's types for each item of `kernels`.
    pub(crate) operation: Operation,
    kernels: Arc<[Arc<dyn StencilKernel>]>,
}

impl Stencil {
    /// Starts a stencil from a type that implements [`StencilFunctor`] by hand.
    pub fn builder<S>(name: &'static str, functor: S) -> StencilBuilder<S> {
        StencilBuilder { name, functor: Arc::new(functor), loops: Vec::new(), kernels: Vec::new() }
    }
}

/// A stencil's functor and the types that it has been compiled for so far.
#[must_use]
pub struct StencilBuilder<S> {
    name: &'static str,
    functor: Arc<S>,
    loops: Vec<Loop>,
    kernels: Vec<Arc<dyn StencilKernel>>,
}

impl<S> StencilBuilder<S> {
    /// Compiles the functor for the inputs `I`, for every instruction set and precision tier.
    pub fn on<I: Elements, const AXES: usize>(mut self) -> Self
    where
        S: StencilFunctor<I, AXES> + 'static,
    {
        self.kernels.push(stencil_kernel(Arc::clone(&self.functor)));
        self.loops.push(Loop::of_types::<I, S::Out>());
        self
    }

    /// Makes the stencil.
    ///
    /// # Errors
    /// If it has no types, or they differ in their numbers of inputs or outputs.
    pub fn build(self) -> Result<Stencil> {
        let operation = Operation::of_user::<S>(self.name, self.loops)?;
        Ok(Stencil { operation, kernels: self.kernels.into() })
    }
}

impl<S> fmt::Debug for StencilBuilder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StencilBuilder").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for Stencil {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stencil").field(&self.operation.name()).finish()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct StencilCall {
    pub stencil: Stencil,
    pub boundary: Boundary,
}

impl StencilCall {
    fn key(&self) -> impl Eq + std::hash::Hash {
        (&self.stencil.operation, self.boundary.key())
    }
}
equal_by_key!(StencilCall);

impl Lowering<'_> {
    pub(super) fn stencil(
        &mut self,
        call: &StencilCall,
        operands: &[Lowered],
    ) -> Result<Vec<Value>> {
        let StencilCall { stencil: Stencil { operation, kernels }, boundary } = call;
        let (index, inputs, types) = self.picked(operation, operands)?;
        let fills = match *boundary {
            Boundary::Constant(value) => {
                inputs.iter().map(|input| fill(value, input.dtype())).collect()
            }
            _ => Ok(Default::default()),
        }?;
        let (name, kernel) = (operation.name(), Arc::clone(&kernels[index]));
        let computed = operation.op().loops().nth(index).expect("it was picked").outputs();
        let step = StencilStep { name, kernel, boundary: *boundary, fills };
        let results = self.graph.stencil(step, &inputs, computed)?;
        results.iter().zip(types).map(|(result, dtype)| self.graph.cast(result, dtype)).collect()
    }
}

fn fill(value: f64, dtype: DType) -> Result<Constant> {
    let constant = Constant::new(value.into(), dtype)?;
    if kind_of(dtype) != Kind::Float && constant.parts().0.to_f64() != value {
        bail!(Value, "the boundary's constant {value} is no value of {dtype}");
    }
    Ok(constant)
}

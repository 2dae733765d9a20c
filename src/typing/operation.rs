//! Operations as values.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ufunctor_kernels::loops::{FailureCodes, Loop};
use ufunctor_kernels::registry::{self, Op, Request, Resolution, Settings};

use crate::{DType, Elements, Functor, Result, bail};

/// A named elementwise operation on run-time types: a built-in function, or a user's functor.
///
/// [`functor!`](crate::functor!) makes one from a functor. Like a built-in function, it then
/// broadcasts, promotes, fuses, and can be [named in a formula](crate::Formula::parse_with).
#[derive(Clone)]
pub struct Operation(Definition, OnFailure);

/// What a call does about elements that fail.
#[derive(Clone)]
pub(crate) enum OnFailure {
    Stop,
    Ignore,
    /// It gives each element's code, in place of its results.
    Tell(Arc<FailureCodes>),
}

#[derive(Clone)]
enum Definition {
    Builtin(&'static Op),
    User { op: Arc<Op>, needs_drop: bool },
}

impl Operation {
    pub(crate) fn from_static(op: &'static Op) -> Self {
        Self(Definition::Builtin(op), OnFailure::Stop)
    }

    pub(crate) fn with(&self, on_failure: OnFailure) -> Self {
        Self(self.0.clone(), on_failure)
    }

    /// Words that no other operation has while this one lives.
    pub(super) fn identity(&self) -> [u64; 2] {
        let mode = match self.1 {
            OnFailure::Stop => 0,
            OnFailure::Ignore => 1,
            OnFailure::Tell(_) => 2,
        };
        [std::ptr::from_ref(self.op()).addr() as u64, mode]
    }

    /// Chooses the loop for a call.
    pub(crate) fn resolve(&self, request: Request, settings: Settings) -> Result<Resolution> {
        let plain = self.op().resolve(request, settings)?;
        let (kernel, outputs) = match &self.1 {
            OnFailure::Stop => return Ok(plain),
            OnFailure::Ignore => (plain.kernel.ignoring_failures(), plain.outputs),
            OnFailure::Tell(codes) => {
                let outputs = [(DType::Uint8, DType::Uint8)][..].into();
                (plain.kernel.failure_codes(Arc::clone(codes)), outputs)
            }
        };
        Ok(Resolution { kernel, outputs, opcode: None, ..plain })
    }

    /// Whether keeping it alive could keep a user's memory, files or locks.
    pub(crate) fn owns_resources(&self) -> bool {
        matches!(self.0, Definition::User { needs_drop: true, .. })
    }

    pub(crate) fn op(&self) -> &Op {
        match &self.0 {
            Definition::Builtin(op) => op,
            Definition::User { op, .. } => op,
        }
    }

    /// The name that formulas call it by.
    pub fn name(&self) -> &'static str {
        self.op().signature().name
    }

    /// Every built-in elementwise function.
    pub fn builtins() -> impl Iterator<Item = Operation> {
        registry::all().map(Self::from_static)
    }

    /// Starts an operation from a functor that implements [`Functor`] by hand.
    ///
    /// ```
    /// use ufunctor::{LdexpFunctor, Operation};
    ///
    /// let scale = Operation::builder("scale", LdexpFunctor).on::<(f32, i8)>().on::<(f64, i8)>().build()?;
    /// assert_eq!(scale.call((&[1.5_f32], &[3_i8]))?.item::<f32>()?, 12.0);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    pub fn builder<F>(name: &'static str, functor: F) -> OperationBuilder<F> {
        OperationBuilder { name, functor: Arc::new(functor), loops: Vec::new() }
    }
}

/// A functor and the types that it has been compiled for so far.
#[must_use]
pub struct OperationBuilder<F> {
    name: &'static str,
    functor: Arc<F>,
    loops: Vec<Loop>,
}

impl<F> OperationBuilder<F> {
    /// Compiles the functor for the inputs `I`, for every instruction set and precision tier.
    pub fn on<I: Elements>(mut self) -> Self
    where
        F: Functor<I> + 'static,
    {
        self.loops.push(Loop::of_user::<I, F>(Arc::clone(&self.functor)));
        self
    }

    /// Makes the operation.
    ///
    /// # Errors
    /// If it has no types, or they differ in their numbers of inputs or outputs.
    pub fn build(self) -> Result<Operation> {
        Operation::of_user::<F>(self.name, self.loops)
    }
}

impl Operation {
    /// An operation whose loops keep an `F` alive.
    pub(super) fn of_user<F>(name: &'static str, loops: Vec<Loop>) -> Result<Self> {
        let arity = |of: &Loop| (of.inputs().len(), of.outputs().len());
        let Some(first) = loops.first() else { bail!(Type, "{name} has no types; call `on`") };
        if loops.iter().any(|other| arity(other) != arity(first)) {
            bail!(Type, "the types of {name} differ in their numbers of inputs or outputs");
        }
        let op = Arc::new(Op::with_loops(name, loops));
        Ok(Operation(
            Definition::User { op, needs_drop: std::mem::needs_drop::<F>() },
            OnFailure::Stop,
        ))
    }
}

impl<F> fmt::Debug for OperationBuilder<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OperationBuilder").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Operation").field(&self.name()).finish()
    }
}

/// Operations are equal if they are clones of one another.
impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Operation {}

impl Hash for Operation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.op(), state);
    }
}

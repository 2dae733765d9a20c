//! Operations as values.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ufunctor_kernels::registry::Op;

/// A named elementwise operation on run-time types: a built-in function, or a user's functor.
#[derive(Clone)]
pub struct Operation(Source);

#[derive(Clone)]
enum Source {
    Builtin(&'static Op),
    User(Arc<Op>),
}

impl Operation {
    pub(crate) fn from_static(op: &'static Op) -> Self {
        Self(Source::Builtin(op))
    }

    pub(crate) fn op(&self) -> &Op {
        match &self.0 {
            Source::Builtin(op) => op,
            Source::User(op) => op,
        }
    }

    /// The name that formulas call it by.
    pub fn name(&self) -> &'static str {
        self.op().signature().name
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
        std::ptr::eq(self.op(), other.op())
    }
}

impl Eq for Operation {}

impl Hash for Operation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.op(), state);
    }
}

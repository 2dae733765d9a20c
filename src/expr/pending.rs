//! Operands that are still being computed.

use std::any::Any;
use std::collections::HashSet;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Expr;
use super::lazy::Term;
use crate::{Array, Result};

/// An array that may not exist yet.
pub(crate) trait Pending: Any + Send + Sync + RefUnwindSafe {
    /// Waits for it.
    fn array(&self) -> Result<&Array>;
}

impl Expr<'_> {
    pub(crate) fn pending(operand: impl Pending) -> Self {
        Self::new(Term::Pending(Box::new(operand)), [])
    }
}

/// The pending operands of `exprs`.
pub(crate) fn pending_operands<'e>(exprs: &'e [Expr]) -> impl Iterator<Item = &'e dyn Pending> {
    let mut stack: SmallVec<[_; 8]> = exprs.iter().map(|expr| &expr.link).collect();
    let mut seen = HashSet::new();
    std::iter::from_fn(move || {
        loop {
            let link = stack.pop()?;
            // A link with one owner cannot be reached twice.
            if Arc::strong_count(link) == 1 || seen.insert(Arc::as_ptr(link)) {
                stack.extend(&link.operands);
                if let Term::Pending(operand) = &link.term {
                    return Some(&**operand);
                }
            }
        }
    })
}

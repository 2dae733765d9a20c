//! Calling an [`Operation`].

use super::{Expr, Operands, eval_all};
use crate::{Array, Operation, Result};

impl Operation {
    /// Applies the operation, which must have one result. Parameters have their defaults.
    ///
    /// # Errors
    /// If the number of operands or results is wrong, shapes or types do not fit, or the functor fails.
    pub fn call<'a>(&self, operands: impl Operands<'a>) -> Result<Array> {
        self.lazy(operands).eval()
    }

    /// Applies an operation that has `N` results: `let [a, b] = op.call_many(..)?`.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    pub fn call_many<'a, const N: usize>(&self, operands: impl Operands<'a>) -> Result<[Array; N]> {
        eval_all(self.lazy_many(operands))
    }

    /// The one result, as an expression.
    pub fn lazy<'a>(&self, operands: impl Operands<'a>) -> Expr<'a> {
        if self.op().outputs() == 1 {
            return self.applied(operands);
        }
        let [refused] = self.lazy_many(operands);
        refused
    }

    /// All `N` results, as expressions that share one call.
    pub fn lazy_many<'a, const N: usize>(&self, operands: impl Operands<'a>) -> [Expr<'a>; N] {
        self.applied(operands).results()
    }

    fn applied<'a>(&self, operands: impl Operands<'a>) -> Expr<'a> {
        let defaults: Vec<f64> =
            self.op().signature().parameters.iter().map(|of| of.default).collect();
        Expr::call(self.clone(), operands.into_exprs(), &defaults)
    }
}

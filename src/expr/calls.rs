//! Calling an [`Operation`], a [`Reduction`] or a [`Stencil`].

use super::{Axes, Expr, Operands, eval_all};
use crate::typing::untyped::Action;
use crate::typing::{ReductionCall, StencilCall};
use crate::{Array, Boundary, Operation, Reduction, Result, Stencil};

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

/// Gives a type the four ways of calling that an operation has, each with one more argument.
macro_rules! calls {
    ($($Type:ident($argument:ident: $Argument:ty) = |$this:ident| $action:expr;)+) => {$(
        impl $Type {
            /// Computes its one result.
            ///
            /// # Errors
            /// If the number of operands or results is wrong, shapes, axes or types do not fit, or the
            /// kernel fails.
            pub fn call<'a>(&self, operands: impl Operands<'a>, $argument: $Argument) -> Result<Array> {
                self.lazy(operands, $argument).eval()
            }

            /// Computes its `N` results.
            ///
            /// # Errors
            /// As for [`call`](Self::call).
            pub fn call_many<'a, const N: usize>(&self, operands: impl Operands<'a>, $argument: $Argument) -> Result<[Array; N]> {
                eval_all(self.lazy_many(operands, $argument))
            }

            /// Its one result, as an expression.
            pub fn lazy<'a>(&self, operands: impl Operands<'a>, $argument: $Argument) -> Expr<'a> {
                let [result] = self.lazy_many(operands, $argument);
                result
            }

            /// All `N` results, as expressions that share one call.
            pub fn lazy_many<'a, const N: usize>(&self, operands: impl Operands<'a>, $argument: $Argument) -> [Expr<'a>; N] {
                let $this = self.clone();
                Expr::action($action, operands.into_exprs()).results()
            }
        }
    )+};
}

calls! {
    Reduction(axes: impl Into<Axes>) = |reduction| {
        let Axes { axes, keepdims } = axes.into();
        Action::Reduction(ReductionCall { reduction, axes, keepdims })
    };
    Stencil(boundary: Boundary) = |stencil| Action::Stencil(StencilCall { stencil, boundary });
}

//! New arrays that are computed rather than given.

use ufunctor_kernels::element::Scalar;

use super::Expr;
use crate::typing::Routine;
use crate::typing::untyped::{Action, Number};
use crate::{Array, DType, Operand, Result};

impl Array {
    /// A row-major array of ones.
    pub fn ones(shape: &[usize], dtype: DType) -> Result<Self> {
        Self::full(shape, true, dtype)
    }

    /// An array filled with `value`, which is broadcast to `shape` and cast to `dtype`.
    pub fn full<'a>(shape: &[usize], value: impl Into<Operand<'a>>, dtype: DType) -> Result<Self> {
        Expr::from(value).then(Action::Full { shape: shape.to_vec(), dtype: Some(dtype) }).eval()
    }

    /// Zeros in the shape and type of `like`.
    pub fn zeros_like<'a>(like: impl Into<Operand<'a>>) -> Result<Self> {
        Self::full_like(like, false)
    }

    /// Ones in the shape and type of `like`.
    pub fn ones_like<'a>(like: impl Into<Operand<'a>>) -> Result<Self> {
        Self::full_like(like, true)
    }

    /// `value` in the shape and type of `like`.
    pub fn full_like<'a>(
        like: impl Into<Operand<'a>>,
        value: impl Into<Operand<'a>>,
    ) -> Result<Self> {
        Expr::action(Action::FullLike { dtype: None }, [Expr::from(like), Expr::from(value)]).eval()
    }

    /// The values from `start` towards `stop`, `step` apart and without `stop`, in the type of the
    /// arguments: `Array::arange(0, 5, 2)` is int32.
    ///
    /// # Errors
    /// If the step is zero, or the length is not finite or is too large.
    pub fn arange<T: crate::Element + PartialOrd + Into<Operand<'static>>>(
        start: T,
        stop: T,
        step: T,
    ) -> Result<Self> {
        let [start, stop, step] = [start, stop, step].map(|value| match value.into().plain() {
            crate::array::Plain::Scalar(scalar) => Number(*scalar),
            crate::array::Plain::Array(_) => unreachable!("an element converts to a scalar"),
        });
        Expr::action(Action::Arange { start, stop, step, dtype: Some(T::DTYPE) }, []).eval()
    }

    /// A square matrix with ones on its diagonal and zeros elsewhere.
    #[doc(alias = "identity")]
    pub fn eye(len: usize, dtype: DType) -> Result<Self> {
        let eye = Routine::Eye { shape: [len; 2], diagonal: 0, dtype: Some(dtype) };
        Expr::action(Action::Routine(eye), []).eval()
    }

    /// `count` evenly spaced values from `start` to `stop`, with both.
    pub fn linspace(start: f64, stop: f64, count: usize, dtype: DType) -> Result<Self> {
        let [start, stop] = [start, stop].map(|value| Number(Scalar::Float(value)));
        Expr::action(
            Action::Linspace { start, stop, count, endpoint: true, dtype: Some(dtype) },
            [],
        )
        .eval()
    }
}

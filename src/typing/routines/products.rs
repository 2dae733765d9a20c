//! Sums of products.

use ufunctor_kernels::element::promotion::compute_type;
use ufunctor_kernels::element::{Kind, kind_of};
use ufunctor_kernels::registry::exact;

use crate::array::layout::{Dims, Tuple, axis_flags, axis_index};
use crate::array::reindex::{Reindex, Subscript};
use crate::ir::Value;
use crate::typing::statistics::{Over, widest, without_axes};
use crate::typing::{Lowered, Lowering};
use crate::{DType, Result, bail};

/// Each coefficient is a step, so more would only take long to plan.
const MOST_COEFFICIENTS: usize = 4096;

impl Lowering<'_> {
    pub(super) fn vecdot(&mut self, a: &Value, b: &Lowered, axis: isize) -> Result<Value> {
        let (b, last) = (self.strong(b)?, Reindex::MoveAxes(vec![(axis, -1)]));
        let a = if a.dtype().is_complex() { &call!(self, exact::conj, a) } else { a };
        let (a, b) = (self.graph.view(a, &last)?, self.graph.view(&b, &last)?);
        self.inner(&a, &b)
    }

    pub(super) fn dot(&mut self, a: &Value, b: &Lowered) -> Result<Value> {
        let b = self.strong(b)?;
        match (a.shape().len(), b.shape().len()) {
            (0, _) | (_, 0) => Ok(call!(self, exact::multiply, a, b)),
            (_, 1) => self.inner(a, &b),
            (1, _) => {
                let columns = self.graph.view(&b, &Reindex::SwapAxes(-1, -2))?;
                self.inner(a, &columns)
            }
            _ => bail!(
                Shape,
                "products of matrices are left out, so one of {} and {} must be a vector",
                Tuple(a.shape()),
                Tuple(b.shape())
            ),
        }
    }

    /// The sum of products along the last axes, in the common type.
    fn inner(&mut self, a: &Value, b: &Value) -> Result<Value> {
        if let (Some(own), Some(other)) = (a.shape().last(), b.shape().last())
            && own != other
        {
            bail!(Shape, "the vectors' lengths differ: {own} and {other}");
        }
        let dtype = self.common_type(&[a.dtype(), b.dtype()]);
        let products = self.products(a, b, dtype)?;
        let is_reduced = axis_flags(Some(&[-1]), products.shape().len())?;
        let sum = self.sum(Over { value: &products, is_reduced: &is_reduced }, dtype)?;
        self.graph.view(&sum, &without_axes(&is_reduced, false))
    }

    /// Products for a result of `dtype`. Those of narrow floats are not rounded to it.
    fn products(&mut self, a: &Value, b: &Value, dtype: DType) -> Result<Value> {
        let wide = compute_type(dtype);
        Ok(call!(self, exact::multiply, self.graph.cast(a, wide)?, self.graph.cast(b, wide)?))
    }

    pub(super) fn outer(&mut self, a: &Value, b: &Lowered) -> Result<Value> {
        let b = self.strong(b)?;
        Ok(call!(self, exact::multiply, self.reshaped(a, &[a.len(), 1])?, self.flat(&b)?))
    }

    pub(super) fn average(
        &mut self,
        x: &Value,
        weights: &Lowered,
        axes: Option<&[isize]>,
        keepdims: bool,
    ) -> Result<Value> {
        let (mut weights, ndim) = (self.strong(weights)?, x.shape().len());
        let is_reduced = axis_flags(axes, ndim)?;
        if weights.shape() != x.shape() {
            let named = axes.unwrap_or_default().iter().map(|&axis| axis_index(axis, ndim));
            let named = named.collect::<Result<Dims>>()?;
            if axes.is_none() || !named.iter().map(|&axis| &x.shape()[axis]).eq(weights.shape()) {
                bail!(
                    Shape,
                    "the weights' shape {} is neither the array's, {}, nor that of the axes given",
                    Tuple(weights.shape()),
                    Tuple(x.shape())
                );
            }
            let shape = [weights.shape(), &vec![1; ndim - named.len()]].concat();
            let moves = (0..).zip(named.iter().map(|&axis| axis as isize)).collect();
            weights = self.reshaped(&weights, &shape)?;
            weights = self.graph.view(&weights, &Reindex::MoveAxes(moves))?;
        }
        let least =
            if kind_of(x.dtype()) == Kind::Float { x.dtype() } else { self.floating(x.dtype()) };
        let dtype = self.common_type(&[least, weights.dtype()]);
        let products = self.products(x, &weights, dtype)?;
        let over = Over { value: &products, is_reduced: &is_reduced };
        let weights = self.graph.cast(&weights, products.dtype())?;
        let (sum, total) =
            (self.sum(over, widest(dtype))?, self.sum(over.of(&weights), widest(dtype))?);
        let is_nonzero = call!(self, exact::not_equal, &total, 0);
        let total =
            self.graph.require(&total, &is_nonzero, "average met weights that sum to zero")?;
        let average = call!(self, exact::divide, sum, total);
        let average = self.graph.cast(&average, dtype)?;
        self.graph.view(&average, &without_axes(&is_reduced, keepdims))
    }

    /// Horner's rule from zero, as in NumPy.
    pub(super) fn polyval(&mut self, coefficients: &Value, x: &Lowered) -> Result<Value> {
        let (x, Some(&count)) = (self.strong(x)?, coefficients.shape().first()) else {
            bail!(Shape, "the coefficients must be a list, not one number");
        };
        if count > MOST_COEFFICIENTS {
            bail!(Size, "a polynomial has at most {MOST_COEFFICIENTS} coefficients, not {count}");
        }
        let zero = self.cast(&false.into(), Some(x.dtype()))?;
        let mut sum = if count == 0 { self.filled(&zero, x.shape())? } else { zero };
        for index in 0..count as isize {
            let coefficient = self.along(coefficients, 0, Subscript::At(index))?;
            sum = call!(self, exact::add, call!(self, exact::multiply, sum, &x), coefficient);
        }
        Ok(sum)
    }
}

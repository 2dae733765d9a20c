//! Functions that scale each row by a statistic of it. They compute in float32 at least, and round once.

use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::element::promotion::{OperandType, compute_type, promote};
use ufunctor_kernels::registry::{Op, elementary, exact, reducers, trigonometric};

use crate::array::layout::{Dims, Tuple, axis_flags};
use crate::ir::{Value, Yield};
use crate::typing::statistics::{Over, reducer_for};
use crate::typing::{Lowered, Lowering};
use crate::{DType, Result, bail};

/// Flags the last `count` axes.
fn last_axes(x: &Value, count: usize) -> Result<Dims<bool>> {
    let Some(kept) = x.shape().len().checked_sub(count) else {
        bail!(Shape, "an array of shape {} has too few axes to normalise", Tuple(x.shape()));
    };
    Ok((0..x.shape().len()).map(|axis| axis >= kept).collect())
}

fn check_eps(eps: f64) -> Result<()> {
    if eps < 0.0 || eps.is_nan() {
        bail!(Value, "eps must be zero or more, not {eps}");
    }
    Ok(())
}

impl Lowering<'_> {
    pub(super) fn softmax(
        &mut self,
        x: &Value,
        axes: Option<&[isize]>,
        takes_log: bool,
    ) -> Result<Value> {
        let axes = axes.filter(|axes| !(x.shape().is_empty() && matches!(axes, [0 | -1])));
        let is_reduced = axis_flags(axes, x.shape().len())?;
        let (dtype, x) = self.real_floats(x)?;
        let over = Over { value: &x, is_reduced: &is_reduced };
        let shifted = call!(self, exact::subtract, &x, self.total_by(over, reducers::MAX)?);
        let terms = call!(self, elementary::exp, &shifted);
        let sum = self.sum(over.of(&terms), DType::Float64)?;
        let result = if takes_log {
            let logarithm = call!(self, elementary::log, sum);
            call!(self, exact::subtract, shifted, self.graph.cast(&logarithm, x.dtype())?)
        } else if x.dtype() == DType::Float64 {
            call!(self, exact::divide, terms, sum)
        } else {
            // The sum is not rounded first, so this is as accurate as a division.
            let reciprocal = call!(self, exact::reciprocal, sum);
            call!(self, exact::multiply, terms, self.graph.cast(&reciprocal, x.dtype())?)
        };
        self.graph.cast(&result, dtype)
    }

    pub(super) fn layer_norm(
        &mut self,
        x: &Value,
        [weight, bias]: [&Lowered; 2],
        axes: usize,
        eps: f64,
    ) -> Result<Value> {
        check_eps(eps)?;
        let (is_reduced, (dtype, x)) = (last_axes(x, axes)?, self.real_floats(x)?);
        let (over, own) = (Over { value: &x, is_reduced: &is_reduced }, x.dtype());
        let finish = |lowering: &mut Lowering, totals: Vec<Value>| {
            let scale = lowering.inverse_root(&totals[..2], over.count(), eps, own)?;
            let mean = lowering.graph.cast(&totals[3], own)?;
            if own == DType::Float64 {
                return Ok(vec![scale, mean]);
            }
            // A mean that is large beside the spread needs more bits than float32 has.
            let rest = call!(lowering, exact::subtract, &totals[3], &mean);
            Ok(vec![scale, mean, lowering.graph.cast(&rest, own)?])
        };
        let reducer = reducer_for(reducers::SPREAD, own, false)?;
        let totals = self.totals(over, (reducer, Yield::Total), false, finish)?;
        let mut deviations = x.clone();
        for word in &totals[1..] {
            deviations = call!(self, exact::subtract, deviations, word);
        }
        let scaled = call!(self, exact::multiply, deviations, &totals[0]);
        let weighted = self.adjusted(scaled, &exact::multiply, weight, 1.0)?;
        let result = self.adjusted(weighted, &exact::add, bias, 0.0)?;
        self.graph.cast(&result, dtype)
    }

    pub(super) fn rms_norm(
        &mut self,
        x: &Value,
        weight: &Lowered,
        axes: usize,
        eps: Option<f64>,
    ) -> Result<Value> {
        let (is_reduced, (dtype, x)) = (last_axes(x, axes)?, self.real_floats(x)?);
        let (over, own) = (Over { value: &x, is_reduced: &is_reduced }, x.dtype());
        let eps = eps.or(own.finfo().map(|limits| limits.eps)).expect("it is a float type");
        check_eps(eps)?;
        let finish = |lowering: &mut Lowering, totals: Vec<Value>| {
            Ok(vec![lowering.inverse_root(&totals, over.count(), eps, own)?])
        };
        let reducer = reducer_for(reducers::SQUARES, own, false)?;
        let scale = self.totals(over, (reducer, Yield::Total), false, finish)?.remove(0);
        let scaled = call!(self, exact::multiply, &x, scale);
        let result = self.adjusted(scaled, &exact::multiply, weight, 1.0)?;
        self.graph.cast(&result, dtype)
    }

    /// `1 / sqrt(squares / count + eps)`, from a sum of squares and its unit.
    fn inverse_root(
        &mut self,
        squares: &[Value],
        count: usize,
        eps: f64,
        dtype: DType,
    ) -> Result<Value> {
        let mean = call!(self, exact::divide, &squares[0], count as f64);
        let root = match dtype {
            DType::Float64 => {
                let root = call!(self, exact::sqrt, mean);
                call!(self, trigonometric::hypot, self.times_unit(root, squares)?, eps.sqrt())
            }
            _ => call!(self, exact::sqrt, call!(self, exact::add, mean, eps)),
        };
        let inverse = call!(self, exact::reciprocal, root);
        self.graph.cast(&inverse, dtype)
    }

    /// `op` of a value and a weight or bias, unless that is the literal that changes nothing.
    fn adjusted(
        &mut self,
        value: Value,
        op: &'static Op,
        by: &Lowered,
        neutral: f64,
    ) -> Result<Value> {
        if matches!(by, &Lowered::Weak(Scalar::Float(literal)) if literal == neutral) {
            return Ok(value);
        }
        let common =
            promote(&[OperandType::Strong(value.dtype()), by.operand_type()], self.settings.fp64);
        let by = self.cast(by, Some(compute_type(common.component())))?;
        let by = self.graph.broadcast(&by, value.shape())?;
        self.apply(op, [value.into(), by.into()])
    }
}

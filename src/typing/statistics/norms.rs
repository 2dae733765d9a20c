//! Vector norms, and the logarithm of a sum of exponentials.

use ufunctor_kernels::element::promotion::compute_type;
use ufunctor_kernels::registry::{elementary, exact, reducers, trigonometric};

use super::totals::{Over, reducer_for};
use crate::ir::{Value, Yield};
use crate::typing::Lowering;
use crate::typing::untyped::Statistic;
use crate::{DType, Result, bail};

impl Lowering<'_> {
    pub(super) fn vector_norm(&mut self, over: Over, ord: f64) -> Result<Value> {
        let floating = self.floating(over.value.dtype());
        let (value, dtype) =
            (self.graph.cast(over.value, compute_type(floating))?, floating.component());
        let norm = match ord {
            2.0 if floating.is_complex() => {
                let (real, imaginary) =
                    (call!(self, exact::real, &value), call!(self, exact::imag, &value));
                let real = self.length(over.of(&real), DType::Float64)?;
                call!(
                    self,
                    trigonometric::hypot,
                    real,
                    self.length(over.of(&imaginary), DType::Float64)?
                )
            }
            2.0 => self.length(over.of(&value), dtype)?,
            0.0 => {
                let is_counted = self.graph.cast(&value, DType::Bool)?;
                self.sum(over.of(&is_counted), dtype)?
            }
            _ => {
                let sizes = call!(self, exact::abs, &value);
                match ord {
                    1.0 => self.sum(over.of(&sizes), dtype)?,
                    f64::INFINITY => self.total_by(over.of(&sizes), reducers::MAX)?,
                    f64::NEG_INFINITY => self.extreme(over.of(&sizes), Statistic::Min)?,
                    _ => self.power_norm(over.of(&sizes), ord)?,
                }
            }
        };
        self.graph.cast(&norm, dtype)
    }

    /// The root of the sum of squares of reals.
    fn length(&mut self, over: Over, dtype: DType) -> Result<Value> {
        let reducer = reducer_for(reducers::SQUARES, over.value.dtype(), false)?;
        let finish = |lowering: &mut Lowering, totals: Vec<Value>| {
            let root = call!(lowering, exact::sqrt, &totals[0]);
            let length = lowering.times_unit(root, &totals)?;
            Ok(vec![lowering.graph.cast(&length, dtype)?])
        };
        Ok(self.totals(over, (reducer, Yield::Total), false, finish)?.remove(0))
    }

    /// Sizes are counted in the one whose power is largest, so that no power leaves the range.
    fn power_norm(&mut self, over: Over, ord: f64) -> Result<Value> {
        let dominant =
            self.total_by(over, if ord > 0.0 { reducers::MAX } else { reducers::MIN })?;
        let dominant = self.graph.cast(&dominant, DType::Float64)?;
        let is_positive = call!(self, exact::greater, &dominant, 0.0);
        let is_usable =
            call!(self, exact::logical_and, is_positive, call!(self, exact::isfinite, &dominant));
        let unit = call!(self, exact::r#where, is_usable, dominant, 1.0);
        let powers =
            call!(self, elementary::pow, call!(self, exact::divide, over.value, &unit), ord);
        let sum = self.sum(over.of(&powers), DType::Float64)?;
        Ok(call!(self, exact::multiply, call!(self, elementary::pow, sum, 1.0 / ord), unit))
    }

    /// The type of a function of real floats, and the operand in the type that it is computed in.
    pub(in crate::typing) fn real_floats(&mut self, value: &Value) -> Result<(DType, Value)> {
        if value.dtype().is_complex() {
            bail!(Type, "the operand must be real, not {}", value.dtype());
        }
        let dtype = self.floating(value.dtype());
        Ok((dtype, self.graph.cast(value, compute_type(dtype))?))
    }

    /// The greatest terms are counted apart from the others, whose sum may be far below 1.
    pub(super) fn logsumexp(&mut self, over: Over, mask: Option<&Value>) -> Result<Value> {
        let (dtype, mut x) = self.real_floats(over.value)?;
        if let Some(mask) = mask {
            x = call!(self, exact::r#where, mask, x, f64::NEG_INFINITY);
        }
        let greatest = self.total_by(over.of(&x), reducers::MAX)?;
        let is_greatest = call!(self, exact::equal, &x, &greatest);
        let terms = call!(self, elementary::exp, call!(self, exact::subtract, &x, &greatest));
        let others = call!(self, exact::r#where, &is_greatest, 0.0, terms);
        let others = self.sum(over.of(&others), DType::Float64)?;
        let ties =
            call!(self, exact::subtract, self.sum(over.of(&is_greatest), DType::Float64)?, 1.0);
        let excess = call!(self, elementary::log1p, call!(self, exact::add, others, ties));
        let result = call!(self, exact::add, greatest, excess);
        self.graph.cast(&result, dtype)
    }
}

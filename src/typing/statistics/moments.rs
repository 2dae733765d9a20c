//! Means and variances.

use ufunctor_kernels::element::promotion::{OperandType, promote};
use ufunctor_kernels::element::{Kind, Scalar, kind_of};
use ufunctor_kernels::registry::{exact, reducers, trigonometric};

use super::totals::{Over, reducer_for, widest};
use crate::ir::{Value, Yield};
use crate::typing::{Lowered, Lowering};
use crate::{Casting, Complex, DType, Result};

/// What `var`, `std`, `nanvar` and `nanstd` differ in.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub ddof: f64,
    pub takes_root: bool,
    pub skips_nan: bool,
}

impl Lowering<'_> {
    /// Adds up the elements for a mean, and gives `finish` the total and its unit, if it has one.
    fn mean_totals(
        &mut self,
        over: Over,
        finish: impl FnOnce(&mut Lowering, Vec<Value>) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let own = over.value.dtype();
        // Integers of 64 bits could wrap, and so could more than 2^31 of 32 bits.
        let could_wrap = own.component().bits() + over.count().max(1).ilog2() >= 63;
        let reducer = match kind_of(own) {
            Kind::Float if own == widest(own) => reducer_for(reducers::RANGED_SUM, own, false)?,
            Kind::Float => reducer_for(reducers::SUM, own, false)?,
            _ => reducer_for(reducers::SUM, if could_wrap { widest(own) } else { own }, false)?,
        };
        self.totals(over, (reducer, Yield::Total), false, finish)
    }

    /// What [`mean_totals`](Self::mean_totals) gave, over `count`.
    fn mean_of(&mut self, totals: &[Value], count: Lowered, dtype: DType) -> Result<Value> {
        let total = self.graph.cast(&totals[0], widest(totals[0].dtype()))?;
        let mean = self.apply(&exact::divide, [Lowered::Strong(total), count])?;
        let mean = self.times_unit(mean, totals)?;
        self.graph.cast(&mean, dtype)
    }

    pub(in crate::typing) fn times_unit(
        &mut self,
        value: Value,
        totals: &[Value],
    ) -> Result<Value> {
        match totals.get(1) {
            Some(unit) => self.apply(&exact::multiply, [Lowered::Strong(value), unit.into()]),
            None => Ok(value),
        }
    }

    pub(super) fn mean(&mut self, over: Over, dtype: DType) -> Result<Value> {
        let count = Lowered::from(over.count() as f64);
        let finish = |lowering: &mut Lowering, totals: Vec<Value>| {
            Ok(vec![lowering.mean_of(&totals, count, dtype)?])
        };
        Ok(self.mean_totals(over, finish)?.remove(0))
    }

    /// The mean of the elements where `mask`, which has their shape, is true.
    pub(super) fn mean_where(&mut self, over: Over, mask: &Value, dtype: DType) -> Result<Value> {
        let taken = call!(self, exact::r#where, mask, over.value, false);
        let totals = self.mean_totals(over.of(&taken), |_, totals| Ok(totals))?;
        let count = self.sum(over.of(mask), DType::Float64)?;
        self.mean_of(&totals, count.into(), dtype)
    }

    pub(super) fn variance(
        &mut self,
        over: Over,
        spread: Spread,
        mask: Option<&Value>,
        dtype: DType,
    ) -> Result<Value> {
        let own = over.value.dtype();
        let skips_nan = spread.skips_nan && kind_of(own) == Kind::Float;
        let skips = over.value.len() > 0 && (skips_nan || mask.is_some());
        let value = if skips {
            &self.with_skipped_as_nan(over.value, skips_nan, mask)?
        } else {
            over.value
        };
        // Float32's reducer has the bits for a float32 result, and no more.
        let is_double =
            dtype != DType::Bool && !dtype.component().can_cast(DType::Float32, Casting::Safe);
        let table = if skips { reducers::NAN_SPREAD } else { reducers::DEVIATIONS };
        let part = value.dtype().component();
        let reducer = reducer_for(table, if is_double { widest(part) } else { part }, false)?;
        let of_real = |lowering: &mut Self, real: &Value, dtype: DType| {
            let finish = |lowering: &mut Lowering, totals: Vec<Value>| {
                let count =
                    if skips { Lowered::from(&totals[2]) } else { (over.count() as f64).into() };
                let divisor = lowering.freedom(count, spread.ddof, skips_nan)?;
                let variance = call!(lowering, exact::divide, &totals[0], divisor);
                let halfway = match spread.takes_root {
                    true => call!(lowering, exact::sqrt, variance),
                    false => lowering.times_unit(variance, &totals)?,
                };
                let result = lowering.times_unit(halfway, &totals)?;
                Ok(vec![lowering.graph.cast(&result, dtype)?])
            };
            Ok(lowering
                .totals(over.of(real), (reducer.clone(), Yield::Total), false, finish)?
                .remove(0))
        };
        if !own.is_complex() {
            return of_real(self, value, dtype);
        }
        let [real, imaginary] = [&exact::real, &exact::imag].map(|part| {
            let part = self.apply(part, [value.into()])?;
            of_real(self, &part, DType::Float64).map(Lowered::Strong)
        });
        let join = if spread.takes_root { &trigonometric::hypot } else { &exact::add };
        let result = self.apply(join, [real?, imaginary?])?;
        self.graph.cast(&result, dtype)
    }

    /// The degrees of freedom. Where there are none, `var` divides by zero and `nanvar` gives NaN.
    fn freedom(&mut self, count: Lowered, ddof: f64, skips_nan: bool) -> Result<Lowered> {
        if let Lowered::Weak(count) = count {
            return Ok((count.to_f64() - ddof).max(0.0).into());
        }
        let freedom = call!(self, exact::subtract, count, ddof);
        let (has_some, otherwise) =
            (call!(self, exact::greater, &freedom, 0.0), if skips_nan { f64::NAN } else { 0.0 });
        Ok(call!(self, exact::r#where, has_some, freedom, otherwise).into())
    }

    /// Floats in which every part of a skipped element is NaN, and no other. A NaN that counts becomes
    /// an infinity, which makes the variance NaN just as well.
    fn with_skipped_as_nan(
        &mut self,
        value: &Value,
        skips_nan: bool,
        mask: Option<&Value>,
    ) -> Result<Value> {
        let dtype =
            promote(&[value.dtype(), DType::Float32].map(OperandType::Strong), self.settings.fp64);
        let whole = |part: f64| {
            if dtype.is_complex() { Scalar::from(Complex::new(part, part)) } else { part.into() }
        };
        let mut floats = self.graph.cast(value, dtype)?;
        if kind_of(value.dtype()) == Kind::Float && (dtype.is_complex() || !skips_nan) {
            let replacement = whole(if skips_nan { f64::NAN } else { f64::INFINITY });
            floats = call!(
                self,
                exact::r#where,
                call!(self, exact::isnan, &floats),
                replacement,
                floats
            );
        }
        match mask {
            Some(mask) => Ok(call!(self, exact::r#where, mask, floats, whole(f64::NAN))),
            None => Ok(floats),
        }
    }
}

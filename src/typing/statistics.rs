//! Reductions and scans, in terms of the few compiled reducers.

use ufunctor_kernels::element::promotion::{OperandType, promote};
use ufunctor_kernels::element::{Kind, Scalar, complex_of, kind_of};
use ufunctor_kernels::loops::ReducerKernel;
use ufunctor_kernels::registry::{exact, reducers, trigonometric};

use super::untyped::Statistic;
use super::{Lowered, Lowering};
use crate::array::layout::{Dims, Tuple, axis_flags};
use crate::array::reindex::Reindex;
use crate::ir::{ReduceStep, Value, Yield};
use crate::{Casting, DType, Result, bail};

/// An operand and the axes to reduce it over.
#[derive(Clone, Copy)]
struct Over<'a> {
    value: &'a Value,
    is_reduced: &'a [bool],
}

impl Over<'_> {
    /// The elements behind each result.
    fn count(self) -> usize {
        self.value
            .shape()
            .iter()
            .zip(self.is_reduced)
            .filter(|axis| *axis.1)
            .map(|axis| axis.0)
            .product()
    }

    fn of<'b>(self, value: &'b Value) -> Over<'b>
    where
        Self: 'b,
    {
        Over { value, ..self }
    }
}

/// float64 or complex128.
fn widest(dtype: DType) -> DType {
    if dtype.is_complex() { DType::Complex128 } else { DType::Float64 }
}

/// The type of a sum or product.
fn accumulated(dtype: DType) -> DType {
    let real = match kind_of(dtype) {
        Kind::Float => return dtype,
        Kind::Unsigned => DType::Uint64,
        Kind::Bool | Kind::Signed => DType::Int64,
    };
    if dtype.is_complex() { complex_of(real) } else { real }
}

/// The first reducer that holds `dtype`. A wrapping one may take uint64 as int64.
fn reducer_for(table: &[ReducerKernel], dtype: DType, wraps: bool) -> Result<ReducerKernel> {
    let dtype = match dtype {
        DType::Uint64 if wraps => DType::Int64,
        DType::ComplexUint64 if wraps => DType::ComplexInt64,
        other => other,
    };
    match table.iter().find(|of| dtype.can_cast(of.inputs()[0], Casting::Safe)) {
        Some(reducer) => Ok(reducer.clone()),
        None => bail!(Type, "{} does not take {dtype}", table[0].name()),
    }
}

/// The view that drops the reduced axes of a total, unless they are kept.
pub(super) fn without_axes(is_reduced: &[bool], keepdims: bool) -> Reindex {
    let gone = (0..).zip(is_reduced).filter(|axis| *axis.1 && !keepdims);
    Reindex::Squeeze(Some(gone.map(|axis| axis.0).collect()))
}

impl Lowering<'_> {
    pub(super) fn reduce(
        &mut self,
        operand: &Lowered,
        statistic: Statistic,
        axes: Option<&[isize]>,
        keepdims: bool,
        dtype: Option<DType>,
    ) -> Result<Value> {
        let mut value = self.strong(operand)?;
        // As in NumPy, all but the averages let a 0-d array pass for one with an axis.
        let is_average =
            matches!(statistic, Statistic::Mean | Statistic::Var { .. } | Statistic::Std { .. });
        let is_lenient = value.shape().is_empty() && !is_average;
        let axes = axes.filter(|axes| !(is_lenient && matches!(axes, [0 | -1])));
        let is_reduced = axis_flags(axes, value.shape().len())?;
        // An average widens floats to a chosen type first. Otherwise that only rounds the result.
        let own = value.dtype();
        let is_cast_first = |&dtype: &DType| {
            !is_average
                || kind_of(dtype) != Kind::Float
                || kind_of(own) == Kind::Float && own.can_cast(dtype, Casting::Safe)
        };
        if let Some(dtype) = dtype.filter(is_cast_first) {
            value = self.graph.cast(&value, dtype)?;
        }
        let result =
            self.statistic(Over { value: &value, is_reduced: &is_reduced }, statistic, dtype)?;
        self.graph.view(&result, &without_axes(&is_reduced, keepdims))
    }

    /// The result, with the reduced axes at length 1.
    fn statistic(
        &mut self,
        over: Over,
        statistic: Statistic,
        dtype: Option<DType>,
    ) -> Result<Value> {
        use Statistic::*;
        let own = over.value.dtype();
        let floating = self.floating(own);
        let is_float = kind_of(own) == Kind::Float;
        match statistic {
            Sum => self.sum(over, dtype.unwrap_or(accumulated(own))),
            Nansum => {
                let numbers = self.without_nan(over.value)?;
                self.sum(over.of(&numbers), dtype.unwrap_or(accumulated(own)))
            }
            Prod => {
                let table =
                    if is_float { reducers::SCALED_PRODUCT } else { reducers::INTEGER_PRODUCT };
                let reducer = reducer_for(table, own, true)?;
                self.total(over, (reducer, Yield::Total), true, dtype.unwrap_or(accumulated(own)))
            }
            CountNonzero => {
                let truth = self.graph.cast(over.value, DType::Bool)?;
                self.sum(over.of(&truth), DType::Int64)
            }
            Any | All => {
                let truth = self.graph.cast(over.value, DType::Bool)?;
                let reducer = reducer_for(
                    if statistic == Any { reducers::MAX } else { reducers::MIN },
                    DType::Bool,
                    false,
                )?;
                self.total(over.of(&truth), (reducer, Yield::Total), statistic == All, DType::Bool)
            }
            Nanmean if is_float => self.nanmean(over, dtype.unwrap_or(floating)),
            Mean | Nanmean => self.mean(over, dtype.unwrap_or(floating)),
            Var { ddof } => {
                self.variance(over, ddof.0, false, dtype.unwrap_or(floating.component()))
            }
            Std { ddof } => {
                self.variance(over, ddof.0, true, dtype.unwrap_or(floating.component()))
            }
            Nanmin if is_float => self.extreme(over, "nanmin", reducers::NAN_MIN, Yield::Total),
            Nanmax if is_float => self.extreme(over, "nanmax", reducers::NAN_MAX, Yield::Total),
            Min | Nanmin => self.extreme(over, "min", reducers::MIN, Yield::Total),
            Max | Nanmax => self.extreme(over, "max", reducers::MAX, Yield::Total),
            Argmin => self.extreme(over, "argmin", reducers::ARG_MIN, Yield::Position),
            Argmax => self.extreme(over, "argmax", reducers::ARG_MAX, Yield::Position),
        }
    }

    /// The type of a mean.
    fn floating(&self, dtype: DType) -> DType {
        let fp64 = self.settings.fp64;
        match kind_of(dtype) {
            Kind::Float => dtype,
            _ if dtype.is_complex() => {
                promote(&[dtype, DType::Complex64].map(OperandType::Strong), fp64)
            }
            _ => fp64.widest_float(),
        }
    }

    /// Runs a reducer, and then `finish` on its outputs. With no elements the first of those is
    /// `identity`, and a unit after it is 1.
    fn totals(
        &mut self,
        over: Over,
        (reducer, yields): (ReducerKernel, Yield),
        identity: bool,
        finish: impl FnOnce(&mut Lowering, Vec<Value>) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        if over.value.len() > 0 {
            let value = self.graph.cast(over.value, reducer.inputs()[0])?;
            let reduction = ReduceStep { reducer, is_reduced: over.is_reduced.into(), yields };
            let totals = self.graph.reduce(&[value], reduction).into_vec();
            return Ok(finish(self, totals)?
                .iter()
                .map(|end| self.graph.end_reduction(end))
                .collect());
        }
        let length = |(&len, &is_reduced): (&usize, &bool)| {
            if is_reduced && yields != Yield::Running { 1 } else { len }
        };
        let shape: Dims = over.value.shape().iter().zip(over.is_reduced).map(length).collect();
        let constant = |(output, &dtype): (usize, &DType)| {
            self.cast(&Lowered::Weak((identity || output > 0).into()), Some(dtype))
        };
        let totals = reducer.outputs().iter().enumerate().map(constant).collect::<Result<_>>()?;
        finish(self, totals)?.iter().map(|value| self.filled(value, &shape)).collect()
    }

    /// Runs a reducer of one output, and casts that to `dtype`.
    fn total(
        &mut self,
        over: Over,
        reduction: (ReducerKernel, Yield),
        identity: bool,
        dtype: DType,
    ) -> Result<Value> {
        let finish = |lowering: &mut Lowering, totals: Vec<Value>| {
            Ok(vec![lowering.graph.cast(&totals[0], dtype)?])
        };
        Ok(self.totals(over, reduction, identity, finish)?.remove(0))
    }

    fn sum(&mut self, over: Over, dtype: DType) -> Result<Value> {
        let reducer = reducer_for(reducers::SUM, over.value.dtype(), true)?;
        self.total(over, (reducer, Yield::Total), false, dtype)
    }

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

    fn times_unit(&mut self, value: Value, totals: &[Value]) -> Result<Value> {
        match totals.get(1) {
            Some(unit) => self.apply(&exact::multiply, [Lowered::Strong(value), unit.into()]),
            None => Ok(value),
        }
    }

    fn mean(&mut self, over: Over, dtype: DType) -> Result<Value> {
        let count = Lowered::from(over.count() as f64);
        let finish = |lowering: &mut Lowering, totals: Vec<Value>| {
            Ok(vec![lowering.mean_of(&totals, count, dtype)?])
        };
        Ok(self.mean_totals(over, finish)?.remove(0))
    }

    fn nanmean(&mut self, over: Over, dtype: DType) -> Result<Value> {
        let numbers = self.without_nan(over.value)?;
        let totals = self.mean_totals(over.of(&numbers), |_, totals| Ok(totals))?;
        let is_number = self.apply(&exact::equal, [over.value.into(), over.value.into()])?;
        let count = self.sum(over.of(&is_number), DType::Float64)?;
        self.mean_of(&totals, Lowered::Strong(count), dtype)
    }

    fn without_nan(&mut self, value: &Value) -> Result<Value> {
        if kind_of(value.dtype()) != Kind::Float {
            return Ok(value.clone());
        }
        let is_nan = self.apply(&exact::isnan, [value.into()])?;
        self.apply(&exact::r#where, [Lowered::Strong(is_nan), 0.0.into(), value.into()])
    }

    fn variance(
        &mut self,
        over: Over,
        ddof: Scalar,
        takes_root: bool,
        dtype: DType,
    ) -> Result<Value> {
        // Float32's reducer has the bits for a float32 result, and no more.
        let own = over.value.dtype().component();
        let is_double =
            dtype != DType::Bool && !dtype.component().can_cast(DType::Float32, Casting::Safe);
        let reducer =
            reducer_for(reducers::DEVIATIONS, if is_double { widest(own) } else { own }, false)?;
        let divisor = (over.count() as f64 - ddof.to_f64()).max(0.0);
        let of_real = |lowering: &mut Self, real: &Value, dtype: DType| {
            let finish = |lowering: &mut Lowering, totals: Vec<Value>| {
                let variance =
                    lowering.apply(&exact::divide, [(&totals[0]).into(), divisor.into()])?;
                let halfway = match takes_root {
                    true => lowering.apply(&exact::sqrt, [Lowered::Strong(variance)])?,
                    false => lowering.times_unit(variance, &totals)?,
                };
                let result = lowering.times_unit(halfway, &totals)?;
                Ok(vec![lowering.graph.cast(&result, dtype)?])
            };
            Ok(lowering
                .totals(over.of(real), (reducer.clone(), Yield::Total), false, finish)?
                .remove(0))
        };
        if !over.value.dtype().is_complex() {
            return of_real(self, over.value, dtype);
        }
        let [real, imaginary] = [&exact::real, &exact::imag].map(|part| {
            let part = self.apply(part, [over.value.into()])?;
            of_real(self, &part, DType::Float64).map(Lowered::Strong)
        });
        let join = if takes_root { &trigonometric::hypot } else { &exact::add };
        let result = self.apply(join, [real?, imaginary?])?;
        self.graph.cast(&result, dtype)
    }

    fn extreme(
        &mut self,
        over: Over,
        name: &str,
        table: &[ReducerKernel],
        yields: Yield,
    ) -> Result<Value> {
        let own = over.value.dtype();
        if over.count() == 0 {
            bail!(
                Shape,
                "{name} of no elements: an array of shape {} is empty along its axes",
                Tuple(over.value.shape())
            );
        }
        let dtype = match yields {
            Yield::Position => DType::Int64,
            _ if own.is_complex() => self.floating(own),
            _ => own,
        };
        self.total(over, (reducer_for(table, own, false)?, yields), false, dtype)
    }

    pub(super) fn scan(
        &mut self,
        operand: &Lowered,
        statistic: Statistic,
        axis: Option<isize>,
        dtype: Option<DType>,
    ) -> Result<Value> {
        let mut value = self.cast(operand, dtype)?;
        if value.shape().is_empty() {
            value = self.graph.view(&value, &Reindex::Reshape(vec![1]))?;
        } else if axis.is_none() && value.shape().len() > 1 {
            bail!(
                Shape,
                "an array of shape {} needs an axis to accumulate along",
                Tuple(value.shape())
            );
        }
        let is_reduced = axis_flags(Some(&[axis.unwrap_or(0)]), value.shape().len())?;
        let table = match kind_of(value.dtype()) {
            _ if statistic == Statistic::Sum => reducers::SUM,
            Kind::Float => reducers::RUNNING_PRODUCT,
            _ => reducers::INTEGER_PRODUCT,
        };
        let (reducer, dtype) =
            (reducer_for(table, value.dtype(), true)?, dtype.unwrap_or(accumulated(value.dtype())));
        self.total(
            Over { value: &value, is_reduced: &is_reduced },
            (reducer, Yield::Running),
            false,
            dtype,
        )
    }
}

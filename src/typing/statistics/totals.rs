//! Running one of the compiled reducers, and the types that go in and come out.

use ufunctor_kernels::element::promotion::{OperandType, promote};
use ufunctor_kernels::element::{Kind, complex_of, kind_of};
use ufunctor_kernels::loops::ReducerKernel;
use ufunctor_kernels::registry::reducers;

use crate::array::layout::Dims;
use crate::array::reindex::Reindex;
use crate::ir::{ReduceStep, Value, Yield};
use crate::typing::untyped::Statistic;
use crate::typing::{Lowered, Lowering};
use crate::{Casting, DType, Result, bail};

/// An operand and the axes to reduce it over.
#[derive(Clone, Copy)]
pub(in crate::typing) struct Over<'a> {
    pub value: &'a Value,
    pub is_reduced: &'a [bool],
}

impl Over<'_> {
    /// The elements behind each result.
    pub fn count(self) -> usize {
        self.value
            .shape()
            .iter()
            .zip(self.is_reduced)
            .filter(|axis| *axis.1)
            .map(|axis| axis.0)
            .product()
    }

    pub fn of<'b>(self, value: &'b Value) -> Over<'b>
    where
        Self: 'b,
    {
        Over { value, ..self }
    }
}

/// float64 or complex128.
pub(in crate::typing) fn widest(dtype: DType) -> DType {
    if dtype.is_complex() { DType::Complex128 } else { DType::Float64 }
}

/// The type of a sum or product.
pub(super) fn accumulated(dtype: DType) -> DType {
    let real = match kind_of(dtype) {
        Kind::Float => return dtype,
        Kind::Unsigned => DType::Uint64,
        Kind::Bool | Kind::Signed => DType::Int64,
    };
    if dtype.is_complex() { complex_of(real) } else { real }
}

/// The first reducer that holds `dtype`. A wrapping one may take uint64 as int64.
pub(in crate::typing) fn reducer_for(
    table: &[ReducerKernel],
    dtype: DType,
    wraps: bool,
) -> Result<ReducerKernel> {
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
pub(in crate::typing) fn without_axes(is_reduced: &[bool], keepdims: bool) -> Reindex {
    let gone = (0..).zip(is_reduced).filter(|axis| *axis.1 && !keepdims);
    Reindex::Squeeze(Some(gone.map(|axis| axis.0).collect()))
}

impl Lowering<'_> {
    /// The type of a mean.
    pub(in crate::typing) fn floating(&self, dtype: DType) -> DType {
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
    pub(in crate::typing) fn totals(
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
    pub(in crate::typing) fn total(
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

    pub(in crate::typing) fn sum(&mut self, over: Over, dtype: DType) -> Result<Value> {
        let reducer = reducer_for(reducers::SUM, over.value.dtype(), true)?;
        self.total(over, (reducer, Yield::Total), false, dtype)
    }

    /// A reducer's total in the operand's own type, or 0 for no elements.
    pub(in crate::typing) fn total_by(
        &mut self,
        over: Over,
        table: &[ReducerKernel],
    ) -> Result<Value> {
        let own = over.value.dtype();
        self.total(over, (reducer_for(table, own, false)?, Yield::Total), false, own)
    }

    /// Whether every element is true. The result has no axes.
    pub(in crate::typing) fn all(&mut self, truths: &Value) -> Result<Value> {
        self.overall(truths, Statistic::All)
    }

    /// A statistic of all the elements. The result has no axes.
    pub(in crate::typing) fn overall(
        &mut self,
        value: &Value,
        statistic: Statistic,
    ) -> Result<Value> {
        self.reduce(&[value.into()], statistic, None, false, None)
    }
}

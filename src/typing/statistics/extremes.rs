//! Least and greatest elements, and their positions.

use ufunctor_kernels::element::promotion::compute_type;
use ufunctor_kernels::element::{Kind, kind_of};
use ufunctor_kernels::loops::ReducerKernel;
use ufunctor_kernels::registry::{exact, reducers};

use super::totals::{Over, reducer_for};
use crate::array::layout::Tuple;
use crate::ir::{Value, Yield};
use crate::typing::Lowering;
use crate::typing::untyped::Statistic::{self, *};
use crate::{DType, Result, bail};

/// The reducers of one of the statistics that pick an element of this type.
pub(super) fn extreme_reducers(statistic: Statistic, dtype: DType) -> &'static [ReducerKernel] {
    let is_float = kind_of(dtype) == Kind::Float;
    match statistic {
        Nanmin if is_float => reducers::NAN_MIN,
        Nanmax if is_float => reducers::NAN_MAX,
        Min | Nanmin | All => reducers::MIN,
        Max | Nanmax | Any => reducers::MAX,
        Argmin | Nanargmin => reducers::ARG_MIN,
        Argmax | Nanargmax => reducers::ARG_MAX,
        other => unreachable!("{other:?} picks no element"),
    }
}

impl Lowering<'_> {
    pub(in crate::typing) fn extreme(&mut self, over: Over, statistic: Statistic) -> Result<Value> {
        let own = over.value.dtype();
        let table = extreme_reducers(statistic, own);
        if over.count() == 0 {
            bail!(
                Shape,
                "{} of no elements: an array of shape {} is empty along its axes",
                table[0].name(),
                Tuple(over.value.shape())
            );
        }
        let (yields, dtype) = match statistic {
            Argmin | Argmax | Nanargmin | Nanargmax => (Yield::Position, DType::Int64),
            _ if own.is_complex() => (Yield::Total, self.floating(own)),
            _ => (Yield::Total, own),
        };
        self.total(over, (reducer_for(table, own, false)?, yields), false, dtype)
    }

    /// `nanargmin` or `nanargmax`. As in NumPy, a NaN counts as the infinity that loses.
    pub(super) fn position_among_numbers(
        &mut self,
        over: Over,
        statistic: Statistic,
    ) -> Result<Value> {
        if kind_of(over.value.dtype()) != Kind::Float {
            return self.extreme(over, statistic);
        }
        let (loser, message) = match statistic {
            Nanargmin => (f64::INFINITY, "nanargmin met a slice that is all NaN"),
            _ => (f64::NEG_INFINITY, "nanargmax met a slice that is all NaN"),
        };
        let value = self.graph.cast(over.value, compute_type(over.value.dtype()))?;
        let is_number = call!(self, exact::equal, &value, &value);
        let numbers = call!(self, exact::r#where, &is_number, value, loser);
        let position = self.extreme(over.of(&numbers), statistic)?;
        let has_number = self.total_by(over.of(&is_number), reducers::MAX)?;
        self.graph.require(&position, &has_number, message)
    }
}

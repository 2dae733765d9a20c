//! Running statistics.

use ufunctor_kernels::element::{Kind, kind_of};
use ufunctor_kernels::registry::reducers;

use super::bitwise_reducer;
use super::extremes::extreme_reducers;
use super::totals::{Over, accumulated, reducer_for};
use crate::array::layout::{Tuple, axis_flags};
use crate::array::reindex::Reindex;
use crate::ir::{Value, Yield};
use crate::typing::untyped::Statistic::{self, *};
use crate::typing::{Lowered, Lowering};
use crate::{DType, Result, bail};

impl Lowering<'_> {
    pub(in crate::typing) fn scan(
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
        let own = value.dtype();
        let (reducer, result) = match statistic {
            Sum | Nansum | Prod | Nanprod => {
                let is_sum = matches!(statistic, Sum | Nansum);
                if matches!(statistic, Nansum | Nanprod) {
                    value = self.nan_as(&value, !is_sum)?;
                }
                let table = match kind_of(own) {
                    _ if is_sum => reducers::SUM,
                    Kind::Float => reducers::RUNNING_PRODUCT,
                    _ => reducers::INTEGER_PRODUCT,
                };
                (reducer_for(table, own, true)?, accumulated(own))
            }
            Any | All => {
                value = self.graph.cast(&value, DType::Bool)?;
                (reducer_for(extreme_reducers(statistic, own), DType::Bool, false)?, DType::Bool)
            }
            Logsumexp => (reducer_for(reducers::LOG_SUM_EXP, own, false)?, self.floating(own)),
            BitwiseAnd | BitwiseOr | BitwiseXor => (bitwise_reducer(statistic, own)?, own),
            _ => (reducer_for(extreme_reducers(statistic, own), own, false)?, own),
        };
        let over = Over { value: &value, is_reduced: &is_reduced };
        self.total(over, (reducer, Yield::Running), false, dtype.unwrap_or(result))
    }
}

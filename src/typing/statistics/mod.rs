//! Reductions and scans, in terms of the few compiled reducers.

mod extremes;
mod moments;
mod norms;
mod scans;
mod totals;

use ufunctor_kernels::element::{Kind, Scalar, kind_of};
use ufunctor_kernels::loops::ReducerKernel;
use ufunctor_kernels::registry::{elementary, exact, reducers};

use self::moments::Spread;
use self::totals::accumulated;
pub(super) use self::totals::{Over, reducer_for, widest, without_axes};
use super::untyped::Statistic::{self, *};
use super::{Lowered, Lowering};
use crate::array::layout::{Tuple, axis_flags};
use crate::ir::{Value, Yield};
use crate::{Casting, DType, Result, bail};

fn bitwise_reducer(statistic: Statistic, dtype: DType) -> Result<ReducerKernel> {
    let table = match statistic {
        BitwiseAnd => reducers::BIT_AND,
        BitwiseOr => reducers::BIT_OR,
        _ => reducers::BIT_XOR,
    };
    reducer_for(table, dtype, true)
}

impl Lowering<'_> {
    /// The operands are those of [`Action::Reduce`](super::untyped::Action::Reduce).
    pub(super) fn reduce(
        &mut self,
        operands: &[Lowered],
        statistic: Statistic,
        axes: Option<&[isize]>,
        keepdims: bool,
        dtype: Option<DType>,
    ) -> Result<Value> {
        let mut value = self.strong(&operands[0])?;
        // As in NumPy, all but the averages let a 0-d array pass for one with an axis.
        let is_average =
            matches!(statistic, Mean | Var { .. } | Std { .. } | Nanvar { .. } | Nanstd { .. });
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
        let mask = match operands.get(1) {
            None | Some(Lowered::Weak(Scalar::Bool(true))) => None,
            Some(mask) => {
                let mask = self.mask(mask)?;
                Some(self.graph.broadcast(&mask, value.shape())?)
            }
        };
        let over = Over { value: &value, is_reduced: &is_reduced };
        let result = match operands.get(2) {
            Some(initial) => self.statistic_from(initial, over, statistic, mask.as_ref(), dtype)?,
            None => self.statistic(over, statistic, mask.as_ref(), dtype)?,
        };
        self.graph.view(&result, &without_axes(&is_reduced, keepdims))
    }

    /// The result, with the reduced axes at length 1. A mask has the operand's shape.
    fn statistic(
        &mut self,
        over: Over,
        statistic: Statistic,
        mask: Option<&Value>,
        dtype: Option<DType>,
    ) -> Result<Value> {
        let own = over.value.dtype();
        let (floating, is_float) = (self.floating(own), kind_of(own) == Kind::Float);
        match statistic {
            Sum | Nansum | Prod | Nanprod => {
                let is_product = matches!(statistic, Prod | Nanprod);
                let mut value = self.masked(over.value, mask, is_product.into())?;
                if matches!(statistic, Nansum | Nanprod) {
                    value = self.nan_as(&value, is_product)?;
                }
                let (over, dtype) = (over.of(&value), dtype.unwrap_or(accumulated(own)));
                if !is_product {
                    return self.sum(over, dtype);
                }
                let table =
                    if is_float { reducers::SCALED_PRODUCT } else { reducers::INTEGER_PRODUCT };
                self.total(over, (reducer_for(table, own, true)?, Yield::Total), true, dtype)
            }
            CountNonzero | Any | All => {
                let truth = self.graph.cast(over.value, DType::Bool)?;
                let truth = self.masked(&truth, mask, (statistic == All).into())?;
                if statistic == CountNonzero {
                    return self.sum(over.of(&truth), DType::Int64);
                }
                let table = extremes::extreme_reducers(statistic, DType::Bool);
                let reducer = reducer_for(table, DType::Bool, false)?;
                self.total(over.of(&truth), (reducer, Yield::Total), statistic == All, DType::Bool)
            }
            BitwiseAnd | BitwiseOr | BitwiseXor => {
                let reducer = bitwise_reducer(statistic, own)?;
                // An and of no elements has every bit set, where a total of none is 0.
                if statistic == BitwiseAnd && over.count() == 0 {
                    let zeros = self.total(over, (reducer, Yield::Total), false, own)?;
                    return Ok(call!(self, exact::bitwise_invert, zeros));
                }
                let value = self.graph.cast(over.value, DType::Int64)?;
                let value =
                    self.masked(&value, mask, (-i32::from(statistic == BitwiseAnd)).into())?;
                self.total(over.of(&value), (reducer, Yield::Total), false, own)
            }
            Nanmean if is_float => {
                let is_number = call!(self, exact::equal, over.value, over.value);
                let counts = self.masked(&is_number, mask, false.into())?;
                self.mean_where(over, &counts, dtype.unwrap_or(floating))
            }
            Mean | Nanmean => match mask {
                Some(mask) => self.mean_where(over, mask, dtype.unwrap_or(floating)),
                None => self.mean(over, dtype.unwrap_or(floating)),
            },
            Var { ddof } | Std { ddof } | Nanvar { ddof } | Nanstd { ddof } => {
                let spread = Spread {
                    ddof: ddof.0.to_f64(),
                    takes_root: matches!(statistic, Std { .. } | Nanstd { .. }),
                    skips_nan: matches!(statistic, Nanvar { .. } | Nanstd { .. }),
                };
                self.variance(over, spread, mask, dtype.unwrap_or(floating.component()))
            }
            Logsumexp => self.logsumexp(over, mask),
            Min | Max | Nanmin | Nanmax if mask.is_some() => bail!(
                Value,
                "{} with a mask needs an initial value, since the mask may select nothing",
                statistic.name()
            ),
            _ if mask.is_some() => bail!(Value, "{} takes no mask", statistic.name()),
            Min | Max | Nanmin | Nanmax | Argmin | Argmax => self.extreme(over, statistic),
            Nanargmin | Nanargmax => self.position_among_numbers(over, statistic),
            Ptp => {
                Ok(call!(self, exact::subtract, self.extreme(over, Max)?, self.extreme(over, Min)?))
            }
            VectorNorm { ord } => self.vector_norm(over, ord.0.to_f64()),
        }
    }

    /// A [statistic](Self::statistic) of the elements and `initial`, which takes the result's type.
    fn statistic_from(
        &mut self,
        initial: &Lowered,
        over: Over,
        statistic: Statistic,
        mask: Option<&Value>,
        dtype: Option<DType>,
    ) -> Result<Value> {
        let own = over.value.dtype();
        let (combine, dtype) = match statistic {
            Sum | Nansum => (&exact::add, dtype.unwrap_or(accumulated(own))),
            Prod | Nanprod => (&exact::multiply, dtype.unwrap_or(accumulated(own))),
            Min => (&exact::minimum, own),
            Max => (&exact::maximum, own),
            Nanmin => (&exact::fmin, own),
            Nanmax => (&exact::fmax, own),
            Any => (&exact::logical_or, DType::Bool),
            All => (&exact::logical_and, DType::Bool),
            BitwiseAnd => (&exact::bitwise_and, own),
            BitwiseOr => (&exact::bitwise_or, own),
            BitwiseXor => (&exact::bitwise_xor, own),
            Logsumexp => (&elementary::logaddexp, self.floating(own)),
            _ => bail!(Value, "{} takes no initial value", statistic.name()),
        };
        let initial = self.adapt(initial, dtype)?;
        if !initial.shape().is_empty() {
            bail!(
                Shape,
                "the initial value must be one number, not of shape {}",
                Tuple(initial.shape())
            );
        }
        let total = match statistic {
            Min | Max | Nanmin | Nanmax if over.count() == 0 => {
                let zeros = self.sum(over, own)?;
                return self.filled(&initial, zeros.shape());
            }
            Min | Max | Nanmin | Nanmax => {
                let value = self.masked(over.value, mask, (&initial).into())?;
                self.extreme(over.of(&value), statistic)?
            }
            // A float total is rounded only after it has met the initial value.
            _ => {
                let wide = if kind_of(dtype) == Kind::Float { widest(dtype) } else { dtype };
                self.statistic(over, statistic, mask, Some(wide))?
            }
        };
        let result = self.apply(combine, [total.into(), initial.into()])?;
        self.graph.cast(&result, dtype)
    }

    fn masked(&mut self, value: &Value, mask: Option<&Value>, neutral: Lowered) -> Result<Value> {
        let Some(mask) = mask else { return Ok(value.clone()) };
        Ok(call!(self, exact::r#where, mask, value, neutral))
    }

    /// The value with 1 or 0 for each NaN.
    fn nan_as(&mut self, value: &Value, one: bool) -> Result<Value> {
        if kind_of(value.dtype()) != Kind::Float {
            return Ok(value.clone());
        }
        Ok(call!(self, exact::r#where, call!(self, exact::isnan, value), one, value))
    }
}

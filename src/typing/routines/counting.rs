//! Counting elements into bins.

use ufunctor_kernels::element::promotion::{OperandType, promote};
use ufunctor_kernels::element::{Kind, kind_of};
use ufunctor_kernels::registry::exact;
use ufunctor_kernels::search::Search;

use super::check_vector;
use crate::array::layout::{Tuple, checked_len};
use crate::ir::Value;
use crate::typing::untyped::Statistic;
use crate::typing::{Lowered, Lowering};
use crate::{DType, Result, bail};

/// The bins of a histogram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bins {
    /// This many, from the least element to the greatest.
    Spanning(usize),
    /// This many, between two operands.
    Between(usize),
    /// Those that an operand has the edges of.
    Edges,
}

impl Lowering<'_> {
    /// Counts of int64 indices within the bins, or the float64 sums of their weights.
    fn count(&mut self, indices: &Value, weights: Option<&Value>, bins: usize) -> Result<Value> {
        if let Some(weights) = weights
            && weights.shape() != indices.shape()
        {
            bail!(
                Shape,
                "the weights' shape {} is not the array's, {}",
                Tuple(weights.shape()),
                Tuple(indices.shape())
            );
        }
        let weights =
            weights.map(|weights| self.graph.cast(weights, DType::Float64)).transpose()?;
        match indices.len() {
            0 => self.full(&0.into(), &[bins], weights.map(|_| DType::Float64)),
            _ => self.graph.count(indices, weights.as_ref(), bins),
        }
    }

    pub(super) fn bincount(
        &mut self,
        x: &Value,
        minlength: &Lowered,
        weights: Option<&Lowered>,
    ) -> Result<Value> {
        check_vector(x, "the array")?;
        let (indices, mut bins) =
            (self.integers(x, "the values")?, self.quantity(minlength, "minlength")?);
        let always_fits = x.dtype().iinfo().is_some_and(|of| of.min == 0 && of.max < bins as i128);
        if x.len() > 0 && !always_fits {
            let [least, greatest] = self.integer_range(x)?;
            if least < 0 {
                bail!(Value, "bincount cannot count a negative value, such as {least}");
            } else if greatest >= isize::MAX as i128 / 8 {
                bail!(
                    Size,
                    "bincount of the value {greatest} needs more bins than memory can hold"
                );
            }
            bins = bins.max(greatest as usize + 1);
        }
        let (indices, weights) = (
            self.graph.reinterpret(&indices, DType::Int64)?,
            weights.map(|of| self.strong(of)).transpose()?,
        );
        let totals = self.count(&indices, weights.as_ref(), bins)?;
        self.graph.cast(
            &totals,
            if weights.is_some() { self.settings.fp64.widest_float() } else { DType::Int64 },
        )
    }

    pub(super) fn histogram(
        &mut self,
        x: &Value,
        bins: Bins,
        rest: &[Lowered],
        density: bool,
    ) -> Result<Vec<Value>> {
        let (edges, weights) = match bins {
            Bins::Edges => (self.given_edges(&rest[0])?, rest.get(1)),
            Bins::Between(count) => (self.even_edges(x, [&rest[0], &rest[1]], count)?, rest.get(2)),
            Bins::Spanning(count) => {
                let ends = match x.len() {
                    0 => [0.into(), 1.into()],
                    _ => [
                        self.overall(x, Statistic::Min)?.into(),
                        self.overall(x, Statistic::Max)?.into(),
                    ],
                };
                (self.even_edges(x, ends.each_ref(), count)?, rest.first())
            }
        };
        // The last bin holds its upper edge too. What lies outside goes to a spare bin at either end.
        let place = self.search(
            &edges,
            x,
            if bins == Bins::Edges { Search::Right } else { Search::RightInEven },
        )?;
        let last = self.sliced(&edges, 0, [-1, 0])?;
        let is_last = call!(self, exact::equal, x, self.reshaped(&last, &[])?);
        let place = call!(self, exact::r#where, is_last, edges.len() - 1, place);
        let weights = weights.map(|of| self.strong(of)).transpose()?;
        let all = self.count(&place, weights.as_ref(), edges.len() + 1)?;
        let counts = self.sliced(&all, 0, [1, -1])?;
        let mut counts = self.graph.cast(&counts, weights.map_or(DType::Int64, |of| of.dtype()))?;
        if density {
            let widths = call!(
                self,
                exact::subtract,
                self.sliced(&edges, 0, [1, 0])?,
                self.sliced(&edges, 0, [0, -1])?
            );
            let heights =
                call!(self, exact::divide, &counts, self.graph.cast(&widths, DType::Float64)?);
            counts = call!(self, exact::divide, heights, self.overall(&counts, Statistic::Sum)?);
            counts = self.graph.cast(&counts, self.settings.fp64.widest_float())?;
        }
        Ok(vec![counts, edges])
    }

    fn given_edges(&mut self, edges: &Lowered) -> Result<Value> {
        let edges = self.strong(edges)?;
        check_vector(&edges, "the bins' edges")?;
        if edges.len() == 0 {
            bail!(Shape, "the bins need at least one edge");
        }
        let rises = call!(self, exact::logical_not, self.falls(&edges)?);
        self.graph.require(&edges, &rises, "the edges of a histogram's bins must not fall")
    }

    /// NumPy's edges, to the bit, since an element that lies on one decides a count.
    fn even_edges(&mut self, x: &Value, ends: [&Lowered; 2], count: usize) -> Result<Value> {
        if count == 0 {
            bail!(Value, "a histogram needs at least one bin");
        }
        checked_len(&[count.saturating_add(2)], size_of::<i64>())?;
        let types =
            [ends[0].operand_type(), ends[1].operand_type(), OperandType::Strong(x.dtype())];
        let common = promote(&types, self.settings.fp64);
        let dtype = if kind_of(common) == Kind::Float { common } else { self.floating(common) };
        let [first, last] = self.float_ends(ends)?;
        if first.len() != 1 || last.len() != 1 {
            bail!(Shape, "the ends of the range must be numbers");
        }
        let is_finite = call!(
            self,
            exact::logical_and,
            call!(self, exact::isfinite, &first),
            call!(self, exact::isfinite, &last)
        );
        let first = self.graph.require(&first, &is_finite, "the range of a histogram must be finite; give one if the values have a NaN or an infinity")?;
        let is_ordered = call!(self, exact::less_equal, &first, &last);
        let first = self.graph.require(
            &first,
            &is_ordered,
            "the range of a histogram must not end below its start",
        )?;
        let is_point = call!(self, exact::equal, &first, &last);
        let first = call!(
            self,
            exact::r#where,
            &is_point,
            call!(self, exact::subtract, &first, 0.5),
            first
        );
        let last =
            call!(self, exact::r#where, &is_point, call!(self, exact::add, &last, 0.5), last);
        let edges = self.between([&first.into(), &last.into()], count + 1, true)?;
        let edges = self.graph.cast(&edges, dtype)?;
        let rises = call!(
            self,
            exact::less,
            self.sliced(&edges, 0, [0, -1])?,
            self.sliced(&edges, 0, [1, 0])?
        );
        let rises = self.all(&rises)?;
        self.graph.require(
            &edges,
            &rises,
            "the range of a histogram is too narrow for so many bins of its type",
        )
    }
}

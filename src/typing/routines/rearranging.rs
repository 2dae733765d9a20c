//! Repeating, turning and stacking arrays.

use ufunctor_kernels::search::Search;

use super::check_vector;
use crate::array::layout::{Dims, axis_flags, checked_len};
use crate::array::reindex::Reindex;
use crate::ir::Value;
use crate::typing::untyped::Statistic;
use crate::typing::{Lowered, Lowering};
use crate::{DType, Result, bail};

/// NumPy's short forms of `concat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stacking {
    Vertical,
    Horizontal,
    Depth,
    Columns,
}

impl Stacking {
    pub(super) fn name(self) -> &'static str {
        match self {
            Stacking::Vertical => "vstack",
            Stacking::Horizontal => "hstack",
            Stacking::Depth => "dstack",
            Stacking::Columns => "column_stack",
        }
    }

    /// The shape that a part takes before it is joined.
    pub fn shape_of(self, shape: &[usize]) -> Dims {
        let len = shape.first().copied().unwrap_or(1);
        match (self, shape) {
            (Stacking::Horizontal, []) => [1][..].into(),
            (Stacking::Vertical, [] | [_]) => [1, len][..].into(),
            (Stacking::Columns, [] | [_]) => [len, 1][..].into(),
            (Stacking::Depth, [] | [_]) => [1, len, 1][..].into(),
            (Stacking::Depth, &[rows, columns]) => [rows, columns, 1][..].into(),
            _ => shape.into(),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn stacked(&mut self, operands: &[Lowered], stacking: Stacking) -> Result<Value> {
        let mut parts = Vec::new();
        for operand in operands {
            let part = self.strong(operand)?;
            parts.push(self.reshaped(&part, &stacking.shape_of(part.shape()))?);
        }
        let axis = match stacking {
            Stacking::Vertical => 0,
            Stacking::Horizontal if parts.first().is_some_and(|first| first.shape().len() == 1) => {
                0
            }
            Stacking::Horizontal | Stacking::Columns => 1,
            Stacking::Depth => 2,
        };
        self.concat(&Vec::from_iter(parts.into_iter().map(Lowered::Strong)), Some(axis))
    }

    pub(super) fn rot90(
        &mut self,
        x: &Value,
        turns: isize,
        axes @ [first, second]: [isize; 2],
    ) -> Result<Value> {
        axis_flags(Some(&axes), x.shape().len())?;
        let flipped = match turns.rem_euclid(4) {
            0 => vec![],
            1 => vec![second],
            2 => vec![first, second],
            _ => vec![first],
        };
        let flipped = self.graph.view(x, &Reindex::Flip(Some(flipped)))?;
        if turns % 2 == 0 {
            Ok(flipped)
        } else {
            self.graph.view(&flipped, &Reindex::SwapAxes(first, second))
        }
    }

    pub(super) fn tile(&mut self, x: &Value, counts: &[usize]) -> Result<Value> {
        let ndim = x.shape().len().max(counts.len());
        let with_leading_ones =
            |lengths: &[usize]| [&vec![1; ndim - lengths.len()], lengths].concat();
        let x = self.reshaped(x, &with_leading_ones(x.shape()))?;
        self.repeated(&x, &with_leading_ones(counts), false)
    }

    /// Each axis as many times as its count says: element by element, or all of it again and again.
    fn repeated(&mut self, x: &Value, counts: &[usize], is_by_element: bool) -> Result<Value> {
        let shape: Dims =
            x.shape().iter().zip(counts).map(|(len, &count)| len.saturating_mul(count)).collect();
        if checked_len(&shape, x.dtype().size())? == 0 {
            return self.graph.nothing(x.dtype(), &shape);
        }
        let (mut spread, mut filled) = (Vec::new(), Vec::new());
        for (&len, &count) in x.shape().iter().zip(counts) {
            let pair =
                if is_by_element { [(len, len), (1, count)] } else { [(1, count), (len, len)] };
            for (own, full) in pair.into_iter().filter(|&(_, full)| full > 1) {
                spread.push(own);
                filled.push(full);
            }
        }
        let spread = self.reshaped(x, &spread)?;
        let filled = self.graph.broadcast(&spread, &filled)?;
        let copy = self.graph.copy_in_order(&filled, &Dims::from_iter(0..filled.shape().len()));
        self.reshaped(&copy, &shape)
    }

    pub(super) fn repeat(
        &mut self,
        x: &Value,
        counts: &Lowered,
        axis: Option<isize>,
    ) -> Result<Value> {
        let (x, axis) = self.with_axis(x, axis)?;
        let counts = match counts {
            Lowered::Strong(counts) if counts.len() != 1 => counts,
            count => {
                let mut counts = vec![1; x.shape().len()];
                counts[axis] = self.quantity(count, "a count")?;
                return self.repeated(&x, &counts, true);
            }
        };
        check_vector(counts, "the counts")?;
        let counts = self.integers(counts, "the counts")?;
        if counts.len() != x.shape()[axis] {
            bail!(
                Shape,
                "there are {} counts for {} elements along axis {axis}",
                counts.len(),
                x.shape()[axis]
            );
        } else if counts.len() == 0 {
            return Ok(x);
        }
        // The sum is exact in float64 unless it is far past any memory.
        let floats = self.graph.cast(&counts, DType::Float64)?;
        self.check_can_store(&floats, "counts")?;
        let wanted =
            [self.overall(&counts, Statistic::Min)?, self.overall(&floats, Statistic::Sum)?];
        let [least, total] = self.scalars(wanted)?;
        if least.to_f64() < 0.0 {
            bail!(Value, "a count cannot be negative, as {least} is");
        } else if total.to_f64() > 1.0 / f64::EPSILON {
            bail!(Size, "counts that add up to {total} make an array too large for memory");
        }
        let ends = self.scan(&counts.into(), Statistic::Sum, Some(0), Some(DType::Int64))?;
        let (ends, positions) =
            (self.sliced(&ends, 0, [0, -1])?, self.graph.indices(&[total.to_f64() as usize], 0)?);
        let sources = self.search(&ends, &positions, Search::Right)?;
        self.look_up(&x, &sources, axis)
    }
}

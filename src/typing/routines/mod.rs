//! Functions that are made of other steps, so that they fuse with what feeds them and what follows.

mod counting;
mod differences;
mod grids;
mod indexing;
mod membership;
mod padding;
mod products;
mod rearranging;
mod rows;
mod saturating;
mod searching;

use ufunctor_kernels::element::promotion::{OperandType, promote};
use ufunctor_kernels::element::{Kind, kind_of};

pub(crate) use self::counting::Bins;
pub(crate) use self::indexing::OutOfBounds;
pub(crate) use self::rearranging::Stacking;
pub use self::searching::Side;
use super::untyped::Number;
use super::{Lowered, Lowering};
use crate::array::extended::Ends;
use crate::array::layout::Tuple;
use crate::array::reindex::{Reindex, Subscript};
use crate::ir::Value;
use crate::{DType, Result, bail};

/// A function with its settings, which have NumPy's meaning. Each comment lists the operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Routine {
    /// `x`
    Softmax { axes: Option<Vec<isize>>, takes_log: bool },
    /// `x, weight, bias`, over this many of the last axes.
    LayerNorm { axes: usize, eps: Number },
    /// `x, weight`, likewise.
    RmsNorm { axes: usize, eps: Option<Number> },
    /// `a, b`
    Vecdot { axis: isize },
    /// `a, b`
    Dot,
    /// `a, b`
    Outer,
    /// `x, weights`
    Average { axes: Option<Vec<isize>>, keepdims: bool },
    /// `coefficients, x`
    Polyval,
    /// `a, b`
    ArrayEqual { equal_nan: bool },
    /// `x, indices`
    Take { axis: Option<isize>, outside: OutOfBounds },
    /// `x, indices`
    TakeAlongAxis { axis: Option<isize> },
    /// `condition, x`
    Compress { axis: Option<isize> },
    /// `x`, and an array for each entry of the subscript that is `None`.
    Index(Vec<Option<Subscript>>),
    /// `x`. It has a result for each axis.
    Nonzero,
    /// `positions`. It has a result for each axis of the shape.
    UnravelIndex { shape: Vec<usize> },
    /// `x, set`
    Isin,
    /// The conditions, as many choices, and the default.
    Select,
    /// `x, bins`
    Digitize { right: bool },
    /// `sorted, keys`
    Searchsorted(Side),
    /// `x, xp, fp`, and then `left` and `right` for the flags that are set.
    Interp { has_ends: [bool; 2] },
    /// `x, minlength`, and perhaps weights.
    Bincount,
    /// `x`, those of the bins, and perhaps weights. Its results are the counts and the edges.
    Histogram { bins: Bins, density: bool },
    /// `x`, with pairs of a shift and an axis. Without an axis, the flattened array is rolled.
    Roll(Vec<(isize, Option<isize>)>),
    /// `x`, with a pair of widths for all axes or for each. With zeros as the ends, the values that take
    /// their place follow: one, a pair, or a pair for each axis.
    Pad { widths: Vec<(usize, usize)>, ends: Ends },
    /// `x`, and then `prepend` and `append` for the flags that are set.
    Diff { order: usize, axis: isize, has_ends: [bool; 2] },
    /// `f, spacing`, which is one number or the coordinates.
    Gradient { axis: isize, has_second_order_ends: bool },
    /// `y, spacing`, likewise.
    Trapezoid { axis: isize },
    /// `x`
    Triangle { diagonal: isize, is_upper: bool },
    /// None.
    Eye { shape: [usize; 2], diagonal: isize, dtype: Option<DType> },
    /// `start, stop`, which may be computed.
    Linspace { count: usize, endpoint: bool },
    /// The vectors. It has a result for each.
    Meshgrid { is_cartesian: bool, is_sparse: bool },
    /// `x, counts`
    Repeat { axis: Option<isize> },
    /// `x`
    Tile(Vec<usize>),
    /// `x`
    Rot90 { turns: isize, axes: [isize; 2] },
    /// The parts.
    Stack(Stacking),
    /// `x`
    Saturate(DType),
    /// `out, value`, and perhaps a mask: what `out` holds after a ufunc has written to it.
    Written,
    /// The error for this method of `Expr`, which did not follow a reduction.
    NeedsReduction(&'static str),
    /// The error for a padding without a rule for its ends.
    NeedsEnds,
}

impl Routine {
    pub const LAYER_NORM_EPS: f64 = 1e-5;

    /// Whether it only moves or casts elements, and so keeps a type that is only for storage.
    pub fn only_moves(&self) -> bool {
        use Routine::*;
        matches!(
            self,
            Take { .. }
                | TakeAlongAxis { .. }
                | Compress { .. }
                | Index(_)
                | Roll(_)
                | Meshgrid { .. }
                | Repeat { .. }
                | Tile(_)
                | Rot90 { .. }
                | Saturate(_)
                | Written
        )
    }

    pub fn name(&self) -> &'static str {
        use Routine::*;
        match self {
            Softmax { takes_log: false, .. } => "softmax",
            Softmax { .. } => "log_softmax",
            LayerNorm { .. } => "layer_norm",
            RmsNorm { .. } => "rms_norm",
            Vecdot { .. } => "vecdot",
            Dot => "dot",
            Outer => "outer",
            Average { .. } => "average",
            Polyval => "polyval",
            ArrayEqual { .. } => "array_equal",
            Take { .. } => "take",
            TakeAlongAxis { .. } => "take_along_axis",
            Compress { .. } => "compress",
            Index(_) => "subscript",
            Nonzero => "nonzero",
            UnravelIndex { .. } => "unravel_index",
            Isin => "isin",
            Select => "select",
            Digitize { .. } => "digitize",
            Searchsorted(_) => "searchsorted",
            Interp { .. } => "interp",
            Bincount => "bincount",
            Histogram { .. } => "histogram",
            Roll(_) => "roll",
            Pad { .. } | NeedsEnds => "pad",
            Diff { .. } => "diff",
            Gradient { .. } => "gradient",
            Trapezoid { .. } => "trapezoid",
            Triangle { is_upper: true, .. } => "triu",
            Triangle { .. } => "tril",
            Eye { .. } => "eye",
            Linspace { .. } => "linspace",
            Meshgrid { .. } => "meshgrid",
            Repeat { .. } => "repeat",
            Tile(_) => "tile",
            Rot90 { .. } => "rot90",
            Stack(stacking) => stacking.name(),
            Saturate(_) => "astype",
            Written => "out",
            NeedsReduction(method) => method,
        }
    }
}

/// The operands that two flags say are there.
fn optional_pair(
    operands: &[Lowered],
    [has_first, has_second]: [bool; 2],
) -> [Option<&Lowered>; 2] {
    [operands.first().filter(|_| has_first), operands.last().filter(|_| has_second)]
}

fn check_vector(value: &Value, name: &str) -> Result<()> {
    if value.shape().len() != 1 {
        bail!(Shape, "{name} must have one axis, not the shape {}", Tuple(value.shape()));
    }
    Ok(())
}

impl Lowering<'_> {
    pub(super) fn routine(
        &mut self,
        routine: &Routine,
        operands: &[Lowered],
    ) -> Result<Vec<Value>> {
        use Routine::*;
        // Those whose first operand may stay weak, or is one of many.
        let result = match *routine {
            Select => self.select(operands)?,
            Eye { shape, diagonal, dtype } => self.eye(shape, diagonal, dtype)?,
            Linspace { count, endpoint } => {
                self.between([&operands[0], &operands[1]], count, endpoint)?
            }
            Meshgrid { is_cartesian, is_sparse } => {
                return self.meshgrid(operands, is_cartesian, is_sparse);
            }
            Stack(stacking) => self.stacked(operands, stacking)?,
            NeedsReduction(method) => {
                bail!(Value, "{method} must follow a built-in reduction, such as sum")
            }
            NeedsEnds => {
                bail!(Value, "pad needs values for the ends, and Boundary::Valid has none")
            }
            _ => {
                let x = self.strong(&operands[0])?;
                return self.routine_of(&x, routine, &operands[1..]);
            }
        };
        Ok(vec![result])
    }

    fn routine_of(&mut self, x: &Value, routine: &Routine, rest: &[Lowered]) -> Result<Vec<Value>> {
        use Routine::*;
        Ok(vec![match *routine {
            Softmax { ref axes, takes_log } => self.softmax(x, axes.as_deref(), takes_log)?,
            LayerNorm { axes, eps } => {
                self.layer_norm(x, [&rest[0], &rest[1]], axes, eps.0.to_f64())?
            }
            RmsNorm { axes, eps } => {
                self.rms_norm(x, &rest[0], axes, eps.map(|eps| eps.0.to_f64()))?
            }
            Vecdot { axis } => self.vecdot(x, &rest[0], axis)?,
            Dot => self.dot(x, &rest[0])?,
            Outer => self.outer(x, &rest[0])?,
            Average { ref axes, keepdims } => {
                self.average(x, &rest[0], axes.as_deref(), keepdims)?
            }
            Polyval => self.polyval(x, &rest[0])?,
            ArrayEqual { equal_nan } => self.array_equal(x, &rest[0], equal_nan)?,
            Take { axis, outside } => self.take(x, &rest[0], axis, outside)?,
            TakeAlongAxis { axis } => self.take_along_axis(x, &rest[0], axis)?,
            Compress { axis } => self.compress(x, &rest[0], axis)?,
            Index(ref entries) => self.index(x, entries, rest)?,
            Nonzero => return self.nonzero(x),
            UnravelIndex { ref shape } => return self.unravel_index(x, shape),
            Isin => self.isin(x, &rest[0])?,
            Digitize { right } => self.digitize(x, &rest[0], right)?,
            Searchsorted(side) => self.searchsorted(x, &rest[0], side)?,
            Interp { has_ends } => {
                self.interp(x, [&rest[0], &rest[1]], optional_pair(&rest[2..], has_ends))?
            }
            Bincount => self.bincount(x, &rest[0], rest.get(1))?,
            Histogram { bins, density } => return self.histogram(x, bins, rest, density),
            Roll(ref shifts) => self.roll(x, shifts)?,
            Pad { ref widths, ends } => self.pad(x, widths, ends, rest)?,
            Diff { order, axis, has_ends } => {
                self.diff(x, order, axis, optional_pair(rest, has_ends))?
            }
            Gradient { axis, has_second_order_ends } => {
                self.gradient(x, &rest[0], axis, has_second_order_ends)?
            }
            Trapezoid { axis } => self.trapezoid(x, &rest[0], axis)?,
            Triangle { diagonal, is_upper } => self.triangle(x, diagonal, is_upper)?,
            Repeat { axis } => self.repeat(x, &rest[0], axis)?,
            Tile(ref counts) => self.tile(x, counts)?,
            Rot90 { turns, axes } => self.rot90(x, turns, axes)?,
            Saturate(dtype) => self.saturate(x, dtype)?,
            Written => {
                let mask = rest.get(1).map(|mask| self.mask(mask)).transpose()?;
                self.written(x, &rest[0], mask.as_ref())?
            }
            _ => unreachable!("it has no first array"),
        }])
    }

    pub(super) fn reshaped(&mut self, value: &Value, shape: &[usize]) -> Result<Value> {
        self.graph.view(value, &Reindex::Reshape(shape.iter().map(|&len| len as isize).collect()))
    }

    pub(super) fn flat(&mut self, value: &Value) -> Result<Value> {
        self.reshaped(value, &[value.len()])
    }

    fn along(&mut self, value: &Value, axis: usize, entry: Subscript) -> Result<Value> {
        self.graph.view(value, &Reindex::along(axis, entry))
    }

    /// Python's `start:stop` on one axis, where a stop of 0 is the end.
    fn sliced(&mut self, value: &Value, axis: usize, [start, stop]: [isize; 2]) -> Result<Value> {
        self.along(
            value,
            axis,
            Subscript::Python { start: Some(start), stop: (stop != 0).then_some(stop), step: 1 },
        )
    }

    /// A vector that lies along `axis`, out of `ndim`.
    fn laid_along(&mut self, vector: &Value, axis: usize, ndim: usize) -> Result<Value> {
        let mut shape = vec![1; ndim];
        shape[axis] = vector.len();
        self.reshaped(vector, &shape)
    }

    fn common_type(&self, types: &[DType]) -> DType {
        let types: Vec<_> = types.iter().copied().map(OperandType::Strong).collect();
        promote(&types, self.settings.fp64)
    }

    /// Integers or bools as int64, or as uint64 if they are that. An empty list may have any type.
    pub(super) fn integers(&mut self, value: &Value, name: &str) -> Result<Value> {
        let dtype = value.dtype();
        if (kind_of(dtype) == Kind::Float || dtype.is_complex()) && value.len() > 0 {
            bail!(Type, "{name} must be integers, not {dtype}");
        }
        self.graph.cast(value, if dtype == DType::Uint64 { dtype } else { DType::Int64 })
    }
}

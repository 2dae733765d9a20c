//! Picking elements by arrays of integers, and by masks.

use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry::exact;

use super::check_vector;
use crate::array::layout::{Dims, Tuple, axis_index, broadcast_shapes, checked_len};
use crate::array::reindex::{Reindex, Subscript};
use crate::ir::{Origin, Pick, Value};
use crate::typing::untyped::Statistic;
use crate::typing::{Lowered, Lowering};
use crate::{DType, Result, bail};

/// What `take` does with an index past the ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OutOfBounds {
    Raise,
    Wrap,
    Clip,
}

/// An array in a subscript.
struct Entry {
    array: Value,
    /// Its first axis in the indexed array, and in the view that the other entries leave.
    axis: usize,
    axis_in_view: usize,
}

/// The number of axes that an array takes in a subscript.
fn axes_taken(array: &Value) -> usize {
    if array.dtype() == DType::Bool { array.shape().len() } else { 1 }
}

impl Lowering<'_> {
    /// Indices that a user gave for an axis.
    fn given(&mut self, indices: &Value, axis: usize) -> Result<Pick> {
        let indices = self.integers(indices, "indices")?;
        let origin = Origin::Given { axis, is_unsigned: indices.dtype() == DType::Uint64 };
        Ok(Pick { axis, indices: self.graph.reinterpret(&indices, DType::Int64)?, origin })
    }

    /// The picks' indices are broadcast together, and their axes go at `place` among those not picked.
    fn gather_at(&mut self, x: &Value, mut picks: Vec<Pick>, place: usize) -> Result<Value> {
        let indices: Vec<_> = picks.iter().map(|pick| pick.indices.clone()).collect();
        let indices = self.graph.broadcast_together(&indices)?;
        let is_left = |axis: &usize| picks.iter().all(|pick| pick.axis != *axis);
        let mut walked: Vec<_> = (0..x.shape().len()).filter(is_left).map(Some).collect();
        let mut shape: Dims = walked.iter().flatten().map(|&axis| x.shape()[axis]).collect();
        let (own, after) = (indices[0].shape(), walked.len() - place);
        shape.insert_from_slice(place, own);
        walked.splice(place..place, own.iter().map(|_| None));
        for (pick, indices) in picks.iter_mut().zip(&indices) {
            let indices =
                self.graph.view(indices, &Reindex::ExpandDims((-(after as isize)..0).collect()))?;
            pick.indices = self.graph.broadcast(&indices, &shape)?;
        }
        self.graph.gather(x, &picks, &walked)
    }

    /// The elements at int64 indices along one axis, which are known to be within bounds.
    pub(super) fn look_up(&mut self, x: &Value, indices: &Value, axis: usize) -> Result<Value> {
        self.gather_at(
            x,
            vec![Pick { axis, indices: indices.clone(), origin: Origin::Derived }],
            axis,
        )
    }

    /// The array and the index of an axis, where no axis means that of the flattened array.
    pub(super) fn with_axis(&mut self, x: &Value, axis: Option<isize>) -> Result<(Value, usize)> {
        let x = if axis.is_none() || x.shape().is_empty() { self.flat(x)? } else { x.clone() };
        let axis = axis_index(axis.unwrap_or(0), x.shape().len())?;
        Ok((x, axis))
    }

    pub(super) fn take(
        &mut self,
        x: &Value,
        indices: &Lowered,
        axis: Option<isize>,
        outside: OutOfBounds,
    ) -> Result<Value> {
        let ((x, axis), indices) = (self.with_axis(x, axis)?, self.strong(indices)?);
        let (indices, len) = (self.integers(&indices, "indices")?, x.shape()[axis]);
        let within = match outside {
            OutOfBounds::Wrap if len > 0 => call!(self, exact::remainder, indices, len),
            OutOfBounds::Clip if len > 0 => call!(self, exact::clip, indices, 0, len - 1),
            _ => {
                let pick = self.given(&indices, axis)?;
                return self.gather_at(&x, vec![pick], axis);
            }
        };
        let within = self.graph.reinterpret(&within, DType::Int64)?;
        self.look_up(&x, &within, axis)
    }

    pub(super) fn take_along_axis(
        &mut self,
        x: &Value,
        indices: &Lowered,
        axis: Option<isize>,
    ) -> Result<Value> {
        let ((x, axis), indices) = (self.with_axis(x, axis)?, self.strong(indices)?);
        if indices.dtype() == DType::Bool {
            bail!(Type, "indices must be integers, not bool");
        } else if indices.shape().len() != x.shape().len() {
            bail!(
                Shape,
                "indices of shape {} need as many axes as an array of shape {}",
                Tuple(indices.shape()),
                Tuple(x.shape())
            );
        }
        let mut lengths = Dims::from(x.shape());
        lengths[axis] = 1;
        let mut shape = broadcast_shapes(&lengths, indices.shape())?;
        let mut pick = self.given(&indices, axis)?;
        pick.indices = self.graph.broadcast(&pick.indices, &shape)?;
        shape[axis] = x.shape()[axis];
        let walked: Vec<_> =
            (0..shape.len()).map(|other| (other != axis).then_some(other)).collect();
        let x = self.graph.broadcast(&x, &shape)?;
        self.graph.gather(&x, &[pick], &walked)
    }

    /// As in NumPy, the condition may be shorter than the axis, or longer if it is false there.
    pub(super) fn compress(
        &mut self,
        condition: &Value,
        x: &Lowered,
        axis: Option<isize>,
    ) -> Result<Value> {
        check_vector(condition, "the condition")?;
        let (x, mask) = (self.strong(x)?, self.graph.cast(condition, DType::Bool)?);
        let ((x, axis), indices) = (self.with_axis(&x, axis)?, self.positions(&mask)?);
        let is_within = mask.len() <= x.shape()[axis];
        let origin =
            if is_within { Origin::Derived } else { Origin::Given { axis, is_unsigned: false } };
        self.gather_at(&x, vec![Pick { axis, indices, origin }], axis)
    }

    pub(super) fn index(
        &mut self,
        x: &Value,
        entries: &[Option<Subscript>],
        arrays: &[Lowered],
    ) -> Result<Value> {
        let arrays = arrays.iter().map(|array| self.strong(array)).collect::<Result<Vec<_>>>()?;
        let is_plain =
            |entry: &&Subscript| !matches!(entry, Subscript::NewAxis | Subscript::Ellipsis);
        let taken = entries.iter().flatten().filter(is_plain).count()
            + arrays.iter().map(axes_taken).sum::<usize>();
        let Some(spare) = x.shape().len().checked_sub(taken) else {
            bail!(Shape, "too many indices: {taken} for an array of shape {}", Tuple(x.shape()));
        };

        // The plain entries make a view, in which each array's axes are still whole.
        let (mut arrays, mut plain, mut found) = (arrays.into_iter(), Vec::new(), Vec::new());
        let (mut axis, mut axis_in_view) = (0, 0);
        for entry in entries {
            let (used, made) = match entry {
                Some(Subscript::At(_)) => (1, 0),
                Some(Subscript::NewAxis) => (0, 1),
                Some(Subscript::Ellipsis) => (spare, spare),
                Some(_) => (1, 1),
                None => {
                    let mut array = arrays.next().expect("there is one for each such entry");
                    let count = axes_taken(&array);
                    plain.extend(std::iter::repeat_n(Subscript::ALL, count));
                    // A mask without axes selects along a new one.
                    if count == 0 {
                        plain.push(Subscript::NewAxis);
                        array = self.flat(&array)?;
                    }
                    found.push(Entry { array, axis, axis_in_view });
                    (count, count.max(1))
                }
            };
            plain.extend(entry);
            (axis, axis_in_view) = (axis + used, axis_in_view + made);
        }
        let view = self.graph.view(x, &Reindex::Subscript(plain))?;

        // The arrays' axes stay in place unless a slice parts them. An integer counts as an array.
        let is_picking = |entry: &Option<Subscript>| matches!(entry, None | Some(Subscript::At(_)));
        let runs = entries.chunk_by(|a, b| is_picking(a) == is_picking(b));
        let are_together = runs.filter(|run| is_picking(&run[0])).count() == 1;
        let place = if are_together { found[0].axis_in_view } else { 0 };
        let (view, picks) = self.picks(view, &found)?;
        self.gather_at(&view, picks, place)
    }

    /// The view with each mask's axes merged into one, and the indices along its axes.
    fn picks(&mut self, mut view: Value, entries: &[Entry]) -> Result<(Value, Vec<Pick>)> {
        let (mut picks, mut merged) = (Vec::new(), 0);
        for Entry { array, axis, axis_in_view } in entries {
            let first = axis_in_view - merged;
            if array.dtype() != DType::Bool {
                picks.push(Pick { axis: first, ..self.given(array, *axis)? });
                continue;
            }
            let (mut shape, covered) = (view.shape().to_vec(), first..first + array.shape().len());
            if shape[covered.clone()] != *array.shape() {
                bail!(
                    Shape,
                    "a mask of shape {} does not match the lengths {} from axis {axis} on",
                    Tuple(array.shape()),
                    Tuple(&shape[covered])
                );
            }
            merged += covered.len() - 1;
            shape.splice(covered, [array.len()]);
            view = self.reshaped(&view, &shape)?;
            picks.push(Pick {
                axis: first,
                indices: self.positions(array)?,
                origin: Origin::Derived,
            });
        }
        Ok((view, picks))
    }

    pub(super) fn nonzero(&mut self, x: &Value) -> Result<Vec<Value>> {
        if x.shape().is_empty() {
            bail!(Shape, "an array without axes has no indices");
        }
        let mask = self.graph.cast(x, DType::Bool)?;
        let positions = self.positions(&mask)?;
        self.unravelled(positions, x.shape())
    }

    pub(super) fn unravel_index(
        &mut self,
        positions: &Value,
        shape: &[usize],
    ) -> Result<Vec<Value>> {
        if shape.is_empty() {
            bail!(Shape, "a shape without axes has no indices");
        }
        let (positions, len) = (self.integers(positions, "positions")?, checked_len(shape, 1)?);
        let is_within =
            call!(self, exact::less, self.graph.reinterpret(&positions, DType::Uint64)?, len);
        let positions = self.graph.reinterpret(&positions, DType::Int64)?;
        let positions = self.graph.require(
            &positions,
            &is_within,
            "unravel_index met a position outside the shape",
        )?;
        self.unravelled(positions, shape)
    }

    /// For each axis of `shape`, the index along it of each row-major position.
    fn unravelled(&mut self, mut positions: Value, shape: &[usize]) -> Result<Vec<Value>> {
        let mut indices = Vec::new();
        for &len in shape[1..].iter().rev() {
            let outer = call!(self, exact::floor_divide, &positions, len);
            indices.push(call!(
                self,
                exact::subtract,
                positions,
                call!(self, exact::multiply, &outer, len)
            ));
            positions = outer;
        }
        Ok([positions].into_iter().chain(indices.into_iter().rev()).collect())
    }

    /// The least and the greatest of some integers, of which there is at least one.
    pub(super) fn integer_range(&mut self, integers: &Value) -> Result<[i128; 2]> {
        let whole = |lowering: &mut Self, statistic| {
            let extreme = lowering.overall(integers, statistic)?;
            lowering.integers(&extreme, "the values")
        };
        let ends = [whole(self, Statistic::Min)?, whole(self, Statistic::Max)?];
        Ok(self.scalars(ends)?.map(|end| match end {
            Scalar::Int(end) => end,
            other => unreachable!("{other} is an integer"),
        }))
    }
}

//! The ways to look at the same elements through other indices.

use ndarray::SliceInfoElem;

use super::layout::{Dims, Layout, Tuple, axis_flags, axis_index, checked_len};
use crate::{Result, bail, error};

/// One entry of a subscript.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subscript {
    /// One position, which removes the axis.
    At(isize),
    /// Python's `start:stop:step`.
    Python {
        start: Option<isize>,
        stop: Option<isize>,
        step: isize,
    },
    /// ndarray's `start..end;step`, where a negative step walks the same range backwards.
    Ndarray {
        start: isize,
        end: Option<isize>,
        step: isize,
    },
    NewAxis,
    Ellipsis,
}

impl Subscript {
    /// `:`
    pub const ALL: Self = Subscript::Python { start: None, stop: None, step: 1 };
}

impl From<&SliceInfoElem> for Subscript {
    fn from(element: &SliceInfoElem) -> Self {
        match *element {
            SliceInfoElem::Slice { start, end, step } => Subscript::Ndarray { start, end, step },
            SliceInfoElem::Index(index) => Subscript::At(index),
            SliceInfoElem::NewAxis => Subscript::NewAxis,
        }
    }
}

/// A view, with NumPy's meaning. Negative axes count from the end, and `None` means all of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reindex {
    Subscript(Vec<Subscript>),
    /// `None` reverses the axes.
    Permute(Option<Vec<isize>>),
    SwapAxes(isize, isize),
    /// Each pair is an axis and the position that it moves to.
    MoveAxes(Vec<(isize, isize)>),
    /// One length may be -1.
    Reshape(Vec<isize>),
    Broadcast(Vec<usize>),
    ExpandDims(Vec<isize>),
    Squeeze(Option<Vec<isize>>),
    Flip(Option<Vec<isize>>),
}

impl Reindex {
    /// One entry of a subscript, on one axis.
    pub fn along(axis: usize, entry: Subscript) -> Self {
        Reindex::Subscript(std::iter::repeat_n(Subscript::ALL, axis).chain([entry]).collect())
    }

    /// The new layout, and the offset of its first element. Both stay within the old elements.
    /// Gives `None` for a reshape that the strides do not allow.
    pub fn apply(&self, from: &Layout, size: usize) -> Result<Option<(Layout, isize)>> {
        let ndim = from.shape.len();
        let mut offset = 0;
        let layout = match self {
            Reindex::Subscript(entries) => subscript(from, entries, &mut offset)?,
            Reindex::Permute(None) => from.axes().rev().collect(),
            Reindex::Permute(Some(axes)) => {
                if axis_flags(Some(axes), ndim)?.contains(&false) {
                    bail!(Shape, "{} is not an order of all {ndim} axes", Tuple(axes));
                }
                let axis = |&axis| axis_index(axis, ndim).map(|i| (from.shape[i], from.strides[i]));
                axes.iter().map(axis).collect::<Result<_>>()?
            }
            &Reindex::SwapAxes(first, second) => {
                let mut axes: Dims<_> = from.axes().collect();
                axes.swap(axis_index(first, ndim)?, axis_index(second, ndim)?);
                axes.into_iter().collect()
            }
            Reindex::MoveAxes(moves) => moved(from, moves)?,
            Reindex::Reshape(lengths) => {
                let shape = resolve_shape(&from.shape, lengths)?;
                checked_len(&shape, size)?;
                let Some(layout) = reshape(from, &shape, size) else { return Ok(None) };
                layout
            }
            Reindex::Broadcast(shape) => from.broadcast_to(shape)?,
            Reindex::ExpandDims(axes) => {
                let mut old = from.axes();
                let axis = |is_new: bool| if is_new { Some((1, 0)) } else { old.next() };
                axis_flags(Some(axes), ndim + axes.len())?.into_iter().filter_map(axis).collect()
            }
            Reindex::Squeeze(axes) => {
                let named = axis_flags(axes.as_deref(), ndim)?;
                let is_long = |&axis: &usize| named[axis] && from.shape[axis] != 1;
                if let Some(axis) = (0..ndim).find(is_long).filter(|_| axes.is_some()) {
                    bail!(Shape, "cannot squeeze axis {axis} of shape {}", Tuple(&from.shape));
                }
                let stays = |((len, stride), named): (_, bool)| {
                    (len != 1 || !named).then_some((len, stride))
                };
                from.axes().zip(named).filter_map(stays).collect()
            }
            Reindex::Flip(axes) => {
                let flip = |((len, stride), named): ((usize, isize), bool)| {
                    offset += if named { len.saturating_sub(1) as isize * stride } else { 0 };
                    (len, if named { -stride } else { stride })
                };
                from.axes().zip(axis_flags(axes.as_deref(), ndim)?).map(flip).collect()
            }
        };
        let len = checked_len(&layout.shape, size)?;
        Ok(Some((layout, if len == 0 { 0 } else { offset })))
    }
}

fn moved(from: &Layout, moves: &[(isize, isize)]) -> Result<Layout> {
    let (ndim, (sources, destinations)): (_, (Vec<_>, Vec<_>)) =
        (from.shape.len(), moves.iter().copied().unzip());
    let is_moved = axis_flags(Some(&sources), ndim)?;
    axis_flags(Some(&destinations), ndim)?;
    let mut order = vec![None; ndim];
    for &(source, destination) in moves {
        order[axis_index(destination, ndim)?] = Some(axis_index(source, ndim)?);
    }
    let mut staying = (0..ndim).filter(|&axis| !is_moved[axis]);
    let order = order.into_iter().filter_map(|axis| axis.or_else(|| staying.next()));
    Ok(order.map(|axis| (from.shape[axis], from.strides[axis])).collect())
}

fn subscript(from: &Layout, entries: &[Subscript], offset: &mut isize) -> Result<Layout> {
    let count = |kind| entries.iter().filter(|&&entry| entry == kind).count();
    let (ndim, ellipses) = (from.shape.len(), count(Subscript::Ellipsis));
    let indexed = entries.len() - ellipses - count(Subscript::NewAxis);
    if ellipses > 1 {
        bail!(Shape, "a subscript can have only one `...`");
    } else if indexed > ndim {
        bail!(Shape, "too many indices: {indexed} for an array of shape {}", Tuple(&from.shape));
    }
    let mut axes = Vec::new();
    let mut old = from.axes().enumerate();
    for &entry in entries {
        match entry {
            Subscript::NewAxis => axes.push((1, 0)),
            Subscript::Ellipsis => {
                axes.extend(old.by_ref().take(ndim - indexed).map(|(_, axis)| axis))
            }
            _ => {
                let (axis, (len, stride)) = old.next().expect("the indices were counted");
                let (first, count, step) = select(entry, axis, len as isize)?;
                *offset += if count > 0 { first * stride } else { 0 };
                if !matches!(entry, Subscript::At(_)) {
                    axes.push((count, if count > 1 { step * stride } else { stride }));
                }
            }
        }
    }
    Ok(axes.into_iter().chain(old.map(|(_, axis)| axis)).collect())
}

/// The first position, the count and the step that `entry` picks from an axis of length `len`.
pub(crate) fn select(entry: Subscript, axis: usize, len: isize) -> Result<(isize, usize, isize)> {
    let from_start = |index: isize| if index < 0 { index + len } else { index };
    let within = |name: &str, index: isize, last: isize| {
        let position = Some(from_start(index)).filter(|position| (0..=last).contains(position));
        position.ok_or_else(|| {
            error!(Shape, "{name} {index} is out of bounds for axis {axis} with size {len}")
        })
    };
    let (first, stop, step) = match entry {
        Subscript::Python { step: 0, .. } | Subscript::Ndarray { step: 0, .. } => {
            bail!(Value, "a slice's step cannot be zero")
        }
        Subscript::Python { start, stop, step } => {
            let (low, high) = if step > 0 { (0, len) } else { (-1, len - 1) };
            let (begin, end) = if step > 0 { (low, high) } else { (high, low) };
            let clamp = |index| from_start(index).clamp(low, high);
            (start.map_or(begin, clamp), stop.map_or(end, clamp), step)
        }
        Subscript::Ndarray { start, end, step } => {
            let (start, end) = (
                within("a slice's start", start, len)?,
                within("a slice's end", end.unwrap_or(len), len)?,
            );
            if step > 0 { (start, end, step) } else { (end - 1, start - 1, step) }
        }
        Subscript::At(index) => return Ok((within("index", index, len - 1)?, 1, 1)),
        Subscript::NewAxis | Subscript::Ellipsis => unreachable!("these take no axis"),
    };
    let distance = ((stop - first) * step.signum()).max(0) as usize;
    Ok((first, distance.div_ceil(step.unsigned_abs()), step))
}

/// Works out the length given as -1, and checks the number of elements.
fn resolve_shape(old: &[usize], lengths: &[isize]) -> Result<Dims> {
    let len: usize = old.iter().product();
    let unknown = lengths.iter().filter(|&&length| length == -1).count();
    let mut known = lengths.iter().filter(|&&length| length != -1);
    let known =
        known.try_fold(1_usize, |product, &length| product.checked_mul(length.try_into().ok()?));
    let inferred = match (known, unknown) {
        (Some(known), 0) if known == len => 0,
        (Some(known @ 1..), 1) if len.is_multiple_of(known) => len / known,
        _ => bail!(Shape, "cannot reshape {} into {}", Tuple(old), Tuple(lengths)),
    };
    Ok(lengths.iter().map(|&length| length.try_into().unwrap_or(inferred)).collect())
}

/// Splits the runs of evenly spaced elements into the new axes, if no axis straddles two runs.
fn reshape(from: &Layout, shape: &[usize], size: usize) -> Option<Layout> {
    let mut layout = Layout::c_order(shape, size);
    if from.len() == 0 {
        return Some(layout);
    }
    let mut runs = merge_axes(from.axes().rev()).into_iter();
    let (mut left, mut stride) = (1, 0);
    for (new_stride, &len) in
        layout.strides.iter_mut().zip(shape).rev().filter(|(_, len)| **len > 1)
    {
        if left == 1 {
            (left, stride) = runs.next()?;
        }
        if !left.is_multiple_of(len) {
            return None;
        }
        *new_stride = stride;
        (left, stride) = (left / len, stride.wrapping_mul(len as isize));
    }
    Some(layout)
}

/// Joins neighbouring axes that walk evenly as one, and drops those of length 1. At least one
/// axis is left. Both lists have the innermost axis first.
pub(crate) fn merge_axes(axes: impl Iterator<Item = (usize, isize)>) -> Dims<(usize, isize)> {
    let mut merged: Dims<(usize, isize)> = Dims::new();
    for (len, stride) in axes.filter(|&(len, _)| len != 1) {
        match merged.last_mut() {
            Some((run, step)) if step.checked_mul(*run as isize) == Some(stride) => *run *= len,
            _ => merged.push((len, stride)),
        }
    }
    if merged.is_empty() {
        merged.push((1, 0));
    }
    merged
}

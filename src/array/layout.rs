//! Shapes and strides. Nothing here touches memory.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use crate::{Result, bail, error};

/// The most axes that an array can have.
pub(crate) const MAX_AXES: usize = 64;

const INLINE_AXES: usize = 4;

/// One value per axis.
pub(crate) type Dims<T = usize> = SmallVec<[T; INLINE_AXES]>;

/// Where each element lies, relative to the first. Strides are in bytes.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub shape: Dims,
    pub strides: Dims<isize>,
}

impl Clone for Layout {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { shape: dims(&self.shape), strides: dims(&self.strides) }
    }
}

/// A value for each axis. A few go through registers, since a call to `memcpy` and the stalls after
/// it would be a good part of a small operation's time.
#[inline(always)]
pub(crate) fn dims_from_fn<T: Copy + Default>(
    ndim: usize,
    of_axis: impl Fn(usize) -> T,
) -> Dims<T> {
    if ndim > INLINE_AXES {
        return Dims::from_vec((0..ndim).map(of_axis).collect());
    }
    let mut values = [T::default(); INLINE_AXES];
    for (axis, value) in values.iter_mut().enumerate() {
        *value = if axis < ndim { of_axis(axis) } else { T::default() };
    }
    Dims::from_buf_and_len(values, ndim)
}

#[inline(always)]
pub(crate) fn dims<T: Copy + Default>(values: &[T]) -> Dims<T> {
    dims_from_fn(values.len(), |axis| values[axis])
}

/// Shows a shape as NumPy does: `(3, 4)`, `(5,)`.
pub(crate) struct Tuple<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Tuple<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = if self.0.len() == 1 { "," } else { "" };
        write!(f, "({}{comma})", ufunctor_kernels::error::listed(self.0))
    }
}

/// The number of elements in `shape`, if elements of `size` bytes keep it within the limits.
///
/// As in NumPy and ndarray, the limit applies to the other axes of an empty array too.
pub(crate) fn checked_len(shape: &[usize], size: usize) -> Result<usize> {
    if shape.len() > MAX_AXES {
        bail!(Size, "an array has at most {MAX_AXES} axes, not {}", shape.len());
    }
    let bytes = shape.iter().try_fold(size, |bytes, &len| bytes.checked_mul(len.max(1)));
    if bytes.is_none_or(|bytes| bytes > isize::MAX as usize) {
        bail!(Size, "an array of shape {} is too large to address", Tuple(shape));
    }
    Ok(shape.iter().product())
}

/// The shape that `a` and `b` broadcast to.
pub(crate) fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Dims> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Dims::from_slice(long);
    for (len, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *len == 1 {
            *len = other;
        } else if other != 1 && other != *len {
            bail!(Shape, "cannot broadcast {} with {}", Tuple(a), Tuple(b));
        }
    }
    checked_len(&shape, 1)?;
    Ok(shape)
}

/// The index of `axis`, which counts from the end if it is negative.
pub(crate) fn axis_index(axis: isize, ndim: usize) -> Result<usize> {
    let index = if axis < 0 { ndim.checked_add_signed(axis) } else { Some(axis as usize) };
    index.filter(|&index| index < ndim).ok_or_else(|| {
        error!(Shape, "axis {axis} is out of bounds for an array of dimension {ndim}")
    })
}

/// For each of `ndim` axes, whether `axes` names it. `None` names all.
pub(crate) fn axis_flags(axes: Option<&[isize]>, ndim: usize) -> Result<Dims<bool>> {
    let mut named = smallvec![axes.is_none(); ndim];
    for &axis in axes.unwrap_or_default() {
        let flag: &mut bool = &mut named[axis_index(axis, ndim)?];
        if std::mem::replace(flag, true) {
            bail!(Shape, "axis {axis} is repeated in {}", Tuple(axes.unwrap_or_default()));
        }
    }
    Ok(named)
}

/// `a == b`, without the call to `memcmp` that dominates for a few axes.
#[inline]
pub(crate) fn is_same<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

impl Layout {
    #[inline]
    pub fn is_same(&self, other: &Self) -> bool {
        is_same(&self.shape, &other.shape) && is_same(&self.strides, &other.strides)
    }

    /// A layout without gaps whose axes lie in `order`, outermost first. The shape must have
    /// passed [`checked_len`].
    pub fn dense(
        shape: &[usize],
        order: impl DoubleEndedIterator<Item = usize>,
        size: usize,
    ) -> Self {
        let (mut strides, mut stride) = (smallvec![0; shape.len()], size as isize);
        for axis in order.rev() {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Self { shape: Dims::from_slice(shape), strides }
    }

    /// The row-major layout.
    #[inline(always)]
    pub fn c_order(shape: &[usize], size: usize) -> Self {
        let stride = |axis: usize| {
            shape[axis + 1..].iter().fold(size, |stride, len| stride * len.max(&1)) as isize
        };
        Self { shape: dims(shape), strides: dims_from_fn(shape.len(), stride) }
    }

    /// One element repeated over `shape`.
    #[inline]
    pub fn uniform(shape: &[usize]) -> Self {
        Self { shape: dims(shape), strides: dims_from_fn(shape.len(), |_| 0) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Each axis's length and stride.
    #[inline]
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> + Clone {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    /// Whether the elements are consecutive in row-major order.
    #[inline]
    pub fn is_c_order(&self, size: usize) -> bool {
        is_consecutive(self.axes().rev(), size) || self.len() == 0
    }

    /// Whether the elements are consecutive in column-major order.
    pub fn is_f_order(&self, size: usize) -> bool {
        is_consecutive(self.axes(), size) || self.len() == 0
    }

    /// The axes from the largest stride to the smallest.
    pub fn memory_order(&self) -> Dims {
        let mut order: Dims = (0..self.shape.len()).collect();
        order.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis].unsigned_abs()));
        order
    }

    /// Whether the elements are consecutive in some order of the axes.
    pub fn is_dense(&self, size: usize) -> bool {
        let order = self.memory_order();
        is_consecutive(order.iter().rev().map(|&axis| (self.shape[axis], self.strides[axis])), size)
    }

    /// Whether two indices may reach the same element. The test is ndarray's, so it is strict.
    pub fn may_overlap(&self) -> bool {
        let mut reach = 0;
        let mut long_axes =
            self.memory_order().into_iter().rev().filter(|&axis| self.shape[axis] > 1);
        self.len() > 0
            && long_axes.any(|axis| {
                let stride = self.strides[axis].unsigned_abs();
                let overlaps = stride <= reach;
                reach += stride * (self.shape[axis] - 1);
                overlaps
            })
    }

    /// The offset of the element with the lowest address.
    pub fn lowest_offset(&self) -> isize {
        self.axes().map(|(len, stride)| len.saturating_sub(1) as isize * stride.min(0)).sum()
    }

    /// The same elements, repeated to fill `shape`.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        let fits = |(&own, &len)| own == len || own == 1;
        if self.shape.len() > shape.len()
            || !self.shape.iter().rev().zip(shape.iter().rev()).all(fits)
        {
            bail!(Shape, "cannot broadcast {} to {}", Tuple(&self.shape), Tuple(shape));
        }
        let mut wide = Self::uniform(shape);
        for (wide_stride, (len, stride)) in wide.strides.iter_mut().rev().zip(self.axes().rev()) {
            *wide_stride = if len == 1 { 0 } else { stride };
        }
        Ok(wide)
    }
}

impl FromIterator<(usize, isize)> for Layout {
    #[inline]
    fn from_iter<I: IntoIterator<Item = (usize, isize)>>(axes: I) -> Self {
        let (shape, strides) = axes.into_iter().unzip();
        Self { shape, strides }
    }
}

#[inline]
fn is_consecutive(mut innermost_first: impl Iterator<Item = (usize, isize)>, size: usize) -> bool {
    let mut expected = size as isize;
    innermost_first.all(|(len, stride)| {
        let follows = len == 1 || stride == expected;
        expected = expected.wrapping_mul(len as isize);
        follows
    })
}

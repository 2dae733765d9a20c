//! The axes of a reduction.

use std::ops::RangeFull;

/// The axes to reduce over: `..` for all, one such as `0` or `-1`, or several such as `[0, 2]`.
///
/// They vanish from the result, unless they are wrapped in [`Axes::keep`]. One axis can also be
/// a `usize`, or ndarray's `Axis`.
///
/// ```
/// use ufunctor::{Axes, sum};
///
/// let a = ndarray::Array3::<f32>::ones((2, 3, 4));
/// assert_eq!(sum(&a, ..)?.item::<f32>()?, 24.0);
/// assert_eq!(sum(&a, [0, -1])?.shape(), [3]);
/// assert_eq!(sum(&a, Axes::keep(ndarray::Axis(1)))?.shape(), [2, 1, 4]);
/// assert_eq!(sum(&a, a.ndim() - 1)?.shape(), [2, 3]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Axes {
    pub(super) axes: Option<Vec<isize>>,
    pub(super) keepdims: bool,
}

impl Axes {
    /// Keeps the axes at length 1, so that the result broadcasts against the operand. This is
    /// NumPy's `keepdims=True`.
    pub fn keep(axes: impl Into<Axes>) -> Self {
        Self { keepdims: true, ..axes.into() }
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Self {
        Self { axes: None, keepdims: false }
    }
}

impl From<&[isize]> for Axes {
    fn from(axes: &[isize]) -> Self {
        Self { axes: Some(axes.to_vec()), keepdims: false }
    }
}

impl<const N: usize> From<[isize; N]> for Axes {
    fn from(axes: [isize; N]) -> Self {
        axes.as_slice().into()
    }
}

impl From<isize> for Axes {
    fn from(axis: isize) -> Self {
        [axis].into()
    }
}

/// The type that a bare literal has.
impl From<i32> for Axes {
    fn from(axis: i32) -> Self {
        (axis as isize).into()
    }
}

impl From<usize> for Axes {
    fn from(axis: usize) -> Self {
        axis.try_into().unwrap_or(isize::MAX).into()
    }
}

impl From<ndarray::Axis> for Axes {
    fn from(axis: ndarray::Axis) -> Self {
        axis.index().into()
    }
}

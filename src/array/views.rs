//! Views of an array's elements, none of which copies.

use super::layout::Tuple;
use super::reindex::Reindex;
use super::{ArrayBase, ArrayViewMut, Lengths};
use crate::{DType, Result, bail};

/// Expands `$then!` with the views that arrays and lazy expressions share, each with its
/// [`Reindex`].
macro_rules! with_views {
    ($then:ident) => {
        $then! {
            /// The part that ndarray's `s![…]` picks. Axes past the last entry are kept whole.
            slice(info: impl AsRef<[ndarray::SliceInfoElem]>) =
                Reindex::Subscript(info.as_ref().iter().map(Into::into).collect());
            /// The axes in this order.
            permute_dims(axes: &[isize]) = Reindex::Permute(Some(axes.to_vec()));
            /// These two axes exchanged. `swapaxes(-1, -2)` is NumPy's `mT`.
            swapaxes(first: isize, second: isize) = Reindex::SwapAxes(first, second);
            /// One axis moved to another position, with the others in their order.
            moveaxis(source: isize, destination: isize) = Reindex::MoveAxes(vec![(source, destination)]);
            /// The elements, in row-major order, in another shape. One length may be -1, which
            /// stands for whatever is left. An array's strides must allow it; an expression's need not.
            /// The shape is like `&[2, -1]`, `other.shape()` or `[rows, columns]`.
            reshape(shape: impl Lengths) = Reindex::Reshape(shape.lengths());
            /// A new axis of length 1 at this position.
            expand_dims(axis: isize) = Reindex::ExpandDims(vec![axis]);
            /// Without this axis, whose length must be 1.
            squeeze(axis: isize) = Reindex::Squeeze(Some(vec![axis]));
            /// This axis reversed.
            flip(axis: isize) = Reindex::Flip(Some(vec![axis]));
        }
    };
}
pub(crate) use with_views;

impl<S> ArrayBase<S> {
    /// Only a broadcast makes indices overlap, and mutable views are never broadcast.
    fn reindexed(mut self, reindex: &Reindex) -> Result<Self> {
        let Some((layout, offset)) = reindex.apply(&self.raw.layout, self.dtype().size())? else {
            let (shape, strides) = (Tuple(self.shape()), self.strides());
            let strides = Tuple(&strides);
            bail!(
                Shape,
                "cannot reshape {shape} with strides {strides} without a copy; call to_array first"
            );
        };
        (self.raw.layout, self.raw.pointer) = (layout, self.raw.pointer.wrapping_offset(offset));
        Ok(self)
    }

    fn transposed(mut self) -> Self {
        self.raw.layout.shape.reverse();
        self.raw.layout.strides.reverse();
        self
    }

    fn real_part(mut self) -> Self {
        self.raw.dtype = self.dtype().component();
        self
    }

    fn imaginary_part(mut self) -> Result<Self> {
        if !self.dtype().is_complex() {
            bail!(Type, "an array of {} has no imaginary part to view", self.dtype());
        }
        let skipped = if self.is_empty() { 0 } else { self.dtype().component().size() };
        self.raw.pointer = self.raw.pointer.wrapping_add(skipped);
        Ok(self.real_part())
    }
}

macro_rules! shared_views {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),+) = $reindex:expr;)+) => {
        /// Views that share the elements. Negative axes count from the end, and an axis, index or
        /// shape that does not fit is an error.
        impl<S: Clone> ArrayBase<S> {$(
            $(#[$doc])*
            pub fn $name(&self, $($argument: $type),+) -> Result<Self> {
                self.clone().reindexed(&$reindex)
            }
        )+}

        /// The same views of a mutable view.
        impl ArrayViewMut<'_> {$(
            $(#[$doc])*
            pub fn $name(self, $($argument: $type),+) -> Result<Self> {
                self.reindexed(&$reindex)
            }
        )+}
    };
}
with_views!(shared_views);

impl<S: Clone> ArrayBase<S> {
    /// The axes in reverse order.
    #[must_use]
    pub fn t(&self) -> Self {
        self.clone().transposed()
    }

    /// The elements repeated to fill `shape`.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        self.clone().reindexed(&Reindex::Broadcast(shape.to_vec()))
    }

    /// The real parts.
    #[must_use]
    pub fn real(&self) -> Self {
        self.clone().real_part()
    }

    /// The imaginary parts of a complex array.
    pub fn imag(&self) -> Result<Self> {
        self.clone().imaginary_part()
    }

    /// The same bits as another type of the same size.
    ///
    /// # Errors
    /// If the sizes differ, if the elements are not aligned for `dtype`, or if `dtype` is bool or
    /// has 4 bits, since not every byte is such a value.
    pub fn reinterpret(&self, dtype: DType) -> Result<Self> {
        check_reinterpretable(self.dtype(), dtype)?;
        let is_aligned = |bytes: usize| bytes.is_multiple_of(dtype.component().size());
        if !is_aligned(self.raw.pointer.addr()) && !self.is_empty() {
            bail!(
                Type,
                "these {} elements are not aligned for {dtype}; call to_array first",
                self.dtype()
            );
        }
        let mut view = self.clone();
        view.raw.dtype = dtype;
        Ok(view)
    }
}

/// Refuses types whose bits cannot stand for each other.
pub(crate) fn check_reinterpretable(from: DType, to: DType) -> Result<()> {
    if from.size() != to.size() {
        bail!(Type, "cannot view {from} ({} bytes) as {to} ({} bytes)", from.size(), to.size());
    } else if from != to && (to == DType::Bool || to.iinfo().is_some_and(|of| of.bits == 4)) {
        bail!(Type, "cannot view {from} as {to}, since not every byte is one; use astype");
    }
    Ok(())
}

impl ArrayViewMut<'_> {
    /// The axes in reverse order.
    #[must_use]
    pub fn t(self) -> Self {
        self.transposed()
    }

    /// The real parts.
    #[must_use]
    pub fn real(self) -> Self {
        self.real_part()
    }

    /// The imaginary parts of a complex array.
    pub fn imag(self) -> Result<Self> {
        self.imaginary_part()
    }
}

//! Conversions to and from ndarray, slices and vectors. They copy only where they say so.

use std::marker::PhantomData;
use std::sync::Arc;

use ndarray::{ArrayRef, Axis, Dimension, ShapeBuilder, StrideShape};

use super::layout::{Layout, Tuple, checked_len, dims, dims_from_fn};
use super::{Array, ArrayBase, ArrayView, ArrayViewMut, Borrowed, Buffer, Exclusive, Owned, Raw};
use crate::{Element, Error, Result, bail, error};

#[inline(always)]
fn raw_of<T: Element>(first: *const T, shape: &[usize], strides: &[isize]) -> Raw {
    // ndarray lets an axis that is never stepped along have any stride.
    let is_empty = shape.contains(&0);
    let bytes = |axis: usize| {
        if shape[axis] > 1 && !is_empty { strides[axis] * size_of::<T>() as isize } else { 0 }
    };
    let layout = Layout { shape: dims(shape), strides: dims_from_fn(shape.len(), bytes) };
    Raw { pointer: first.cast_mut().cast(), dtype: T::DTYPE, layout }
}

impl<'a, T: Element, D: Dimension> From<&'a ArrayRef<T, D>> for ArrayView<'a> {
    #[inline]
    fn from(array: &'a ArrayRef<T, D>) -> Self {
        Self {
            raw: raw_of(array.as_ptr(), array.shape(), array.strides()),
            storage: Borrowed(PhantomData),
        }
    }
}

impl<'a, T: Element, S: ndarray::Data<Elem = T>, D: Dimension> From<&'a ndarray::ArrayBase<S, D>>
    for ArrayView<'a>
{
    #[inline]
    fn from(array: &'a ndarray::ArrayBase<S, D>) -> Self {
        Self::from(&**array)
    }
}

impl<'a, T: Element, D: Dimension> From<ndarray::ArrayView<'a, T, D>> for ArrayView<'a> {
    #[inline]
    fn from(view: ndarray::ArrayView<'a, T, D>) -> Self {
        Self {
            raw: raw_of(view.as_ptr(), view.shape(), view.strides()),
            storage: Borrowed(PhantomData),
        }
    }
}

impl<'a, T: Element> From<&'a [T]> for ArrayView<'a> {
    #[inline]
    fn from(slice: &'a [T]) -> Self {
        Self { raw: raw_of(slice.as_ptr(), &[slice.len()], &[1]), storage: Borrowed(PhantomData) }
    }
}

impl<'a, T: Element, const N: usize> From<&'a [T; N]> for ArrayView<'a> {
    #[inline]
    fn from(array: &'a [T; N]) -> Self {
        Self::from(array.as_slice())
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for ArrayView<'a> {
    #[inline]
    fn from(vec: &'a Vec<T>) -> Self {
        Self::from(vec.as_slice())
    }
}

impl<'a, S> From<&'a ArrayBase<S>> for ArrayView<'a> {
    #[inline]
    fn from(array: &'a ArrayBase<S>) -> Self {
        array.view()
    }
}

impl<'a, T: Element, D: Dimension> From<ndarray::ArrayViewMut<'a, T, D>> for ArrayViewMut<'a> {
    fn from(mut view: ndarray::ArrayViewMut<'a, T, D>) -> Self {
        Self {
            raw: raw_of(view.as_mut_ptr(), view.shape(), view.strides()),
            storage: Exclusive(PhantomData),
        }
    }
}

impl<'a, T: Element> From<&'a mut [T]> for ArrayViewMut<'a> {
    fn from(slice: &'a mut [T]) -> Self {
        ndarray::aview_mut1(slice).into()
    }
}

impl<T: Element> From<Vec<T>> for Array {
    fn from(vec: Vec<T>) -> Self {
        ndarray::Array1::from(vec).into()
    }
}

impl<T: Element, const N: usize> From<[T; N]> for Array {
    fn from(elements: [T; N]) -> Self {
        Vec::from(elements).into()
    }
}

impl<T: Element> FromIterator<T> for Array {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

impl<T: Element, D: Dimension> From<ndarray::Array<T, D>> for Array {
    fn from(array: ndarray::Array<T, D>) -> Self {
        let raw = raw_of(array.as_ptr(), array.shape(), array.strides());
        let (vec, first) = array.into_raw_vec_and_offset();
        let buffer = Buffer::from_vec(vec);
        let start = buffer.pointer();
        let pointer = start.wrapping_add(first.unwrap_or(0) * size_of::<T>());
        Self { raw: Raw { pointer, ..raw }, storage: Owned(Arc::new(buffer)) }
    }
}

/// Shares the elements, which are copied if the new array is written while others have them.
impl<T: Element, D: Dimension + 'static> From<ndarray::ArcArray<T, D>> for Array {
    fn from(array: ndarray::ArcArray<T, D>) -> Self {
        array.try_into_owned_nocopy().map(Self::from).unwrap_or_else(|shared| {
            let raw = raw_of(shared.as_ptr(), shared.shape(), shared.strides());
            Self { raw, storage: Owned(Arc::new(Buffer::foreign(shared))) }
        })
    }
}

impl Array {
    /// A row-major array that takes over `elements`.
    ///
    /// # Errors
    /// If the shape has another number of elements.
    pub fn from_shape_vec<T: Element>(shape: &[usize], elements: Vec<T>) -> Result<Self> {
        if checked_len(shape, size_of::<T>())? != elements.len() {
            bail!(Shape, "{} elements do not fill shape {}", elements.len(), Tuple(shape));
        }
        let mut array = Self::from(elements);
        array.raw.layout = Layout::c_order(shape, size_of::<T>());
        Ok(array)
    }

    /// An array with no axes. Unlike a bare scalar, it keeps its type in promotion.
    pub fn scalar<T: Element>(value: T) -> Self {
        ndarray::arr0(value).into()
    }

    /// Gives up the vector, if the array is all that is left of one and starts at its start.
    fn into_own_vec<T: Element>(self) -> Result<Vec<T>, Self> {
        let Self { raw, storage: Owned(buffer) } = self;
        let lowest = raw.pointer.wrapping_offset(raw.layout.lowest_offset());
        if buffer.heap_pointer() != Some(lowest)
            || raw.layout.may_overlap()
            || raw.dtype != T::DTYPE
        {
            return Err(Self { raw, storage: Owned(buffer) });
        }
        // SAFETY: the type is `T`. A buffer of bools or 4-bit values has only ever held those.
        let vec = Arc::try_unwrap(buffer)
            .and_then(|buffer| unsafe { buffer.into_vec() }.map_err(Arc::new));
        vec.map_err(|buffer| Self { raw, storage: Owned(buffer) })
    }
}

impl<S> ArrayBase<S> {
    /// ndarray's shape, with the strides given by `stride` of the strides in elements.
    fn ndarray_shape<T: Element, D: Dimension>(
        &self,
        stride: fn(isize) -> usize,
    ) -> Result<StrideShape<D>> {
        self.check_type::<T>()?;
        if let Some(wanted) = D::NDIM.filter(|&wanted| wanted != self.ndim()) {
            bail!(Shape, "an array of shape {} is not {wanted}-dimensional", Tuple(self.shape()));
        }
        let (mut shape, mut strides) = (D::zeros(self.ndim()), D::zeros(self.ndim()));
        for (axis, (len, bytes)) in self.raw.layout.axes().enumerate() {
            (shape[axis], strides[axis]) = (len, stride(bytes / size_of::<T>() as isize));
        }
        Ok(if self.is_empty() { shape.into() } else { shape.strides(strides) })
    }

    fn to_raw_ndarray<T: Element, D: Dimension>(&self) -> Result<ndarray::RawArrayViewMut<T, D>> {
        // ndarray wants the lowest address and no negative stride; axes are reversed afterwards.
        let shape = self.ndarray_shape::<T, D>(isize::unsigned_abs)?;
        if self.is_empty() {
            let view = ndarray::ArrayViewMut::from_shape(
                shape.raw_dim().clone().strides(D::zeros(self.ndim())),
                &mut [],
            );
            return Ok(view.map_err(|cause| error!(Shape, "{cause}"))?.raw_view_mut());
        }
        let lowest = self.raw.pointer.wrapping_offset(self.raw.layout.lowest_offset());
        // SAFETY: these strides reach exactly this array's elements, whose count fits an `isize`.
        let mut view = unsafe { ndarray::RawArrayViewMut::from_shape_ptr(shape, lowest.cast()) };
        for axis in (0..self.ndim()).filter(|&axis| self.raw.layout.strides[axis] < 0) {
            view.invert_axis(Axis(axis));
        }
        Ok(view)
    }
}

/// Takes over the elements. They are copied only if they are shared, borrowed from bytes or a
/// file, broadcast, or a part that does not begin where its buffer does.
impl<T: Element, D: Dimension> TryFrom<Array> for ndarray::Array<T, D> {
    type Error = Error;

    fn try_from(array: Array) -> Result<Self> {
        let shape = array.ndarray_shape::<T, D>(|stride| stride as usize)?;
        let (shape, vec) = match if array.is_empty() { Err(array) } else { array.into_own_vec() } {
            Ok(vec) => (shape, vec),
            Err(array) => (shape.raw_dim().clone().into(), array.to_vec()?),
        };
        Self::from_shape_vec(shape, vec).map_err(|cause| error!(Shape, "{cause}"))
    }
}

/// The elements in row-major order, copied unless they are an unshared vector in that order.
impl<T: Element> TryFrom<Array> for Vec<T> {
    type Error = Error;

    fn try_from(array: Array) -> Result<Self> {
        let len = array.len();
        let own = if array.raw.is_c_order() { array.into_own_vec() } else { Err(array) };
        let mut vec = own.or_else(|array| array.to_vec())?;
        vec.truncate(len);
        Ok(vec)
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayView<'a>> for ndarray::ArrayView<'a, T, D> {
    type Error = Error;

    fn try_from(view: ArrayView<'a>) -> Result<Self> {
        // SAFETY: the elements are valid values of `T`, and are borrowed for `'a`.
        Ok(unsafe { view.to_raw_ndarray()?.deref_into_view() })
    }
}

impl<'a, T: Element, S, D: Dimension> TryFrom<&'a ArrayBase<S>> for ndarray::ArrayView<'a, T, D> {
    type Error = Error;

    fn try_from(array: &'a ArrayBase<S>) -> Result<Self> {
        array.view().try_into()
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayViewMut<'a>> for ndarray::ArrayViewMut<'a, T, D> {
    type Error = Error;

    fn try_from(view: ArrayViewMut<'a>) -> Result<Self> {
        // SAFETY: the elements are distinct, valid values of `T`, and are borrowed mutably for `'a`.
        Ok(unsafe { view.to_raw_ndarray()?.deref_into_view_mut() })
    }
}

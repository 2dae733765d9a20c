//! NumPy's arrays as views, and our results as NumPy's arrays, with no copy where that can be.
//!
//! As in NumPy's own functions, other threads may run while a view is in use. Not writing to an array that
//! is being read is their part.

use std::ffi::c_int;
use std::ops::Range;

use numpy::npyffi::{NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API, get_type_object};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use smallvec::SmallVec;
use ufunctor::{Array, ArrayView, ArrayViewMut, DType, ErrorKind};

use crate::dtypes;
use crate::errors::to_python;

pub type NumpyArray<'py> = Bound<'py, PyUntypedArray>;

fn data(array: &NumpyArray) -> *mut u8 {
    // SAFETY: it is an array.
    unsafe { (*array.as_array_ptr()).fields.data.cast() }
}

pub fn is_writable(array: &NumpyArray) -> bool {
    // SAFETY: it is an array.
    unsafe { (*array.as_array_ptr()).fields.flags & NPY_ARRAY_WRITEABLE != 0 }
}

/// Our type for the array, unless its bytes are swapped.
#[inline]
fn native_type(array: &NumpyArray) -> PyResult<Option<DType>> {
    let descriptor = array.dtype();
    let dtype = dtypes::from_numpy(&descriptor)?;
    Ok((descriptor.is_native_byteorder() != Some(false)).then_some(dtype))
}

/// None in place of the error that elements need a copy.
#[inline]
fn if_usable<T>(view: ufunctor::Result<T>) -> PyResult<Option<T>> {
    match view {
        Err(error) if error.kind() == ErrorKind::Value => Ok(None),
        other => other.map(Some).map_err(to_python),
    }
}

/// Keeps the arrays alive that views have been made of.
#[derive(Default)]
pub struct Lender<'py>(std::cell::RefCell<SmallVec<[NumpyArray<'py>; 6]>>);

impl<'py> Lender<'py> {
    /// A view of the array, or of a copy if its elements cannot be used where they lie.
    #[inline]
    pub fn view(&self, array: &NumpyArray<'py>) -> PyResult<ArrayView<'_>> {
        match self.view_in_place(array)? {
            Some(view) => Ok(view),
            None => Ok(self.view_in_place(&usable_copy(array)?)?.expect("a new array is usable")),
        }
    }

    #[inline]
    fn view_in_place(&self, array: &NumpyArray<'py>) -> PyResult<Option<ArrayView<'_>>> {
        let Some(dtype) = native_type(array)? else { return Ok(None) };
        self.0.borrow_mut().push(array.clone());
        // SAFETY: NumPy vouches for the elements, and the array lives as long as this does.
        if_usable(unsafe {
            ArrayView::from_raw_parts(data(array), dtype, array.shape(), array.strides())
        })
    }

    /// Views to write through, if each array can be written where it lies and overlaps no other, nor any of
    /// those that are being `read`.
    pub fn views_mut(
        &self,
        arrays: &[NumpyArray<'py>],
        read: &[&NumpyArray<'py>],
    ) -> PyResult<Option<Vec<ArrayViewMut<'_>>>> {
        let mut views = Vec::new();
        for (index, array) in arrays.iter().enumerate() {
            let is_alone = arrays[..index]
                .iter()
                .chain(read.iter().copied())
                .all(|other| !may_overlap(array, other));
            // ml_dtypes keeps the high bits of an int4 clear, where we extend its sign.
            let Some(dtype) = native_type(array)?
                .filter(|&dtype| dtype != DType::Int4 && is_alone && is_writable(array))
            else {
                return Ok(None);
            };
            self.0.borrow_mut().push(array.clone());
            // SAFETY: as for a view, and it is writable and is no other view's.
            let view = unsafe {
                ArrayViewMut::from_raw_parts(data(array), dtype, array.shape(), array.strides())
            };
            let Some(view) = if_usable(view)? else { return Ok(None) };
            views.push(view);
        }
        Ok(Some(views))
    }
}

#[cold]
fn usable_copy<'py>(array: &NumpyArray<'py>) -> PyResult<NumpyArray<'py>> {
    let (py, dtype) = (array.py(), dtypes::from_numpy(&array.dtype())?);
    let own = dtypes::to_numpy(py, dtype)?;
    // A subclass could answer these calls with anything.
    let plain = py.import("numpy")?.call_method1("asarray", (array,))?;
    let copy = match dtype {
        DType::Bool => plain.call_method1("view", ("u1",))?.call_method1("astype", (own,))?,
        DType::Int4 | DType::Uint4 => {
            plain.call_method1("astype", ("i1",))?.call_method1("view", (own,))?
        }
        _ => plain.call_method1("astype", (own,))?,
    };
    Ok(copy.cast_into()?)
}

/// The addresses of the bytes that elements lie among.
pub fn extent(
    first: *const u8,
    size: usize,
    axes: impl Iterator<Item = (usize, isize)>,
) -> Range<usize> {
    let mut extent = first.addr()..first.addr() + size;
    for (len, stride) in axes {
        let Some(steps) = len.checked_sub(1) else { return 0..0 };
        let end = if stride < 0 { &mut extent.start } else { &mut extent.end };
        *end = end.wrapping_add_signed(stride.wrapping_mul(steps as isize));
    }
    extent
}

pub fn may_overlap(a: &NumpyArray, b: &NumpyArray) -> bool {
    let [a, b] = [a, b].map(|of| {
        extent(
            data(of),
            of.dtype().itemsize(),
            of.shape().iter().copied().zip(of.strides().iter().copied()),
        )
    });
    a.start < b.end && b.start < a.end
}

/// Whether each index reaches the same element in both.
pub fn are_same(a: &NumpyArray, b: &NumpyArray) -> bool {
    (data(a), a.shape(), a.strides()) == (data(b), b.shape(), b.strides())
        && a.dtype().is_equiv_to(&b.dtype())
}

/// The base of a result. Dropping it returns the memory to the cache of buffers.
#[pyclass(frozen, module = "ufunctor._engine")]
struct Memory {
    _array: Array,
}

#[pymethods]
impl Memory {
    /// NumPy makes an array writable again only if its base has a writable buffer. An empty one will do.
    unsafe fn __getbuffer__(
        own: Bound<'_, Self>,
        view: *mut pyo3::ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        // SAFETY: Python gives a view to fill, and no byte can be reached through it.
        match unsafe {
            pyo3::ffi::PyBuffer_FillInfo(view, own.as_ptr(), std::ptr::dangling_mut(), 0, 0, flags)
        } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(own.py())),
        }
    }
}

pub fn to_numpy(py: Python<'_>, mut array: Array) -> PyResult<Bound<'_, PyAny>> {
    let descriptor = dtypes::to_numpy(py, array.dtype())?;
    if array.dtype() == DType::Int4 {
        array = array
            .reinterpret(DType::Uint8)
            .and_then(|bytes| ufunctor::bitwise_and(&bytes, 15))
            .map_err(to_python)?;
    }
    let data = array.view_mut().map_err(to_python)?.as_mut_ptr();
    let mut shape: SmallVec<[isize; 6]> = array.shape().iter().map(|&len| len as isize).collect();
    let mut strides = array.strides();
    strides.iter_mut().for_each(|stride| *stride *= array.dtype().size() as isize);
    let base = Bound::new(py, Memory { _array: array })?;
    // SAFETY: the base owns these elements alone, and never touches them. Both calls take over a reference.
    unsafe {
        let (class, axes) = (get_type_object(py, NpyTypes::PyArray_Type), shape.len() as i32);
        let (shape, strides, no_object) =
            (shape.as_mut_ptr(), strides.as_mut_ptr(), std::ptr::null_mut());
        let new = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            class,
            descriptor.into_dtype_ptr(),
            axes,
            shape,
            strides,
            data.cast(),
            NPY_ARRAY_WRITEABLE,
            no_object,
        );
        let new = Bound::from_owned_ptr_or_err(py, new)?;
        if PY_ARRAY_API.PyArray_SetBaseObject(py, new.as_ptr().cast(), base.into_ptr()) < 0 {
            return Err(PyErr::fetch(py));
        }
        Ok(new)
    }
}

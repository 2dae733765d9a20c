//! Views of memory that another language owns.

use std::marker::PhantomData;

use super::layout::{Layout, Tuple, checked_len, dims};
use super::{ArrayBase, ArrayView, ArrayViewMut, Borrowed, Exclusive, Raw};
use crate::{DType, Result, bail};

/// # Safety
/// The bytes of every element are readable and initialised.
#[inline]
unsafe fn checked(
    pointer: *mut u8,
    dtype: DType,
    shape: &[usize],
    strides: &[isize],
) -> Result<Raw> {
    if strides.len() != shape.len() {
        bail!(Shape, "{} strides do not fit the shape {}", strides.len(), Tuple(shape));
    }
    let (size, alignment) = (dtype.size(), dtype.component().size());
    if checked_len(shape, size)? == 0 {
        return Ok(Raw {
            pointer: std::ptr::without_provenance_mut(alignment),
            dtype,
            layout: Layout::c_order(shape, size),
        });
    }
    let mut layout = Layout { shape: dims(shape), strides: dims(strides) };
    let mut is_aligned = pointer.addr() & (alignment - 1) == 0;
    for (stride, &len) in layout.strides.iter_mut().zip(shape) {
        // The stride of an axis without neighbours may be anything.
        *stride = if len == 1 { 0 } else { *stride };
        is_aligned &= *stride & (size as isize - 1) == 0;
    }
    if !is_aligned {
        bail!(
            Value,
            "the elements are not aligned for {dtype}, or their strides are not whole elements"
        );
    }
    let raw = Raw { pointer, dtype, layout };
    if matches!(dtype.component(), DType::Bool | DType::Int4 | DType::Uint4) {
        check_bytes(&raw)?;
    }
    Ok(raw)
}

/// Refuses bytes that are no value of a type that leaves some unused.
fn check_bytes(raw: &Raw) -> Result<()> {
    let (size, order) = (raw.dtype.size(), raw.layout.memory_order());
    let distinct = order
        .iter()
        .map(|&axis| (raw.layout.shape[axis], raw.layout.strides[axis]))
        .filter(|axis| axis.1 != 0);
    let dtype = if size == 1 { DType::Uint8 } else { DType::ComplexUint8 };
    let bytes = ArrayBase {
        raw: Raw { pointer: raw.pointer, dtype, layout: distinct.collect() },
        storage: (),
    };
    let (shift, most) = match raw.dtype.component() {
        DType::Bool => (0, 1),
        DType::Int4 => (8, 15),
        _ => (0, 15),
    };
    bytes.try_for_each_piece(|piece| {
        if piece.iter().fold(0, |all, byte| all | byte.wrapping_add(shift)) > most {
            bail!(Value, "some bytes are no value of {}", raw.dtype);
        }
        Ok(())
    })
}

impl ArrayView<'_> {
    /// A view of the elements at `pointer`, which are `strides` bytes apart along each axis.
    ///
    /// # Safety
    /// - The bytes of every element are initialised, and lie in one allocation.
    /// - Nothing writes or frees them while the view, or anything that is made from it, is alive.
    ///
    /// # Errors
    /// If the shape is past a limit. Of the kind `Value` if the elements need a copy first: they are not
    /// aligned, a stride is not a whole number of them, or a byte is no bool or 4-bit integer.
    #[inline]
    pub unsafe fn from_raw_parts(
        pointer: *const u8,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        // SAFETY: the contract above.
        let raw = unsafe { checked(pointer.cast_mut(), dtype, shape, strides)? };
        Ok(Self { raw, storage: Borrowed(PhantomData) })
    }
}

impl ArrayViewMut<'_> {
    /// As [`ArrayView::from_raw_parts`], for elements that can be written.
    ///
    /// # Safety
    /// As for that, and the elements are writable, and nothing else reads them meanwhile.
    ///
    /// # Errors
    /// As for that, and of the kind `Value` if two indices could reach one element.
    #[inline]
    pub unsafe fn from_raw_parts(
        pointer: *mut u8,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        // SAFETY: the contract above.
        let raw = unsafe { checked(pointer, dtype, shape, strides)? };
        if raw.layout.may_overlap() {
            bail!(Value, "cannot write to elements that overlap");
        }
        Ok(Self { raw, storage: Exclusive(PhantomData) })
    }

    /// The element whose indices are all zero.
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.raw.pointer
    }
}

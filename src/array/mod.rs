//! Arrays and views whose element type is known only at run time.

mod buffer;
mod bytes;
mod cache;
mod elements;
pub(crate) mod extended;
mod foreign;
mod interop;
pub(crate) mod layout;
mod lengths;
mod operand;
pub(crate) mod packing;
mod print;
mod real;
pub(crate) mod reindex;
pub(crate) mod strided;
mod views;

use std::marker::PhantomData;
use std::sync::Arc;

use ufunctor_kernels::isa::Detected;

pub(crate) use self::buffer::{Buffer, can_allocate, is_affordable};
pub(crate) use self::bytes::{make_valid, raw_bits};
pub use self::cache::set_buffer_cache_limit;
use self::layout::{Layout, Tuple, checked_len};
pub(crate) use self::lengths::Lengths;
pub(crate) use self::operand::{Held, Plain};
pub use self::operand::{Operand, Output};
pub use self::real::Real;
use self::strided::Strided;
pub(crate) use self::views::{check_reinterpretable, with_views};
use crate::{DType, Result, bail};

/// An array whose element type is a run-time [`DType`]. Use it through [`Array`], [`ArrayView`] and
/// [`ArrayViewMut`], which differ in who owns the elements.
///
/// Code that is generic over `S` takes all three, and needs no bound to read them. `S: Clone` leaves
/// out mutable views, and gives the methods that make views. To take ndarray's arrays as well, ask
/// for `impl Into<ArrayView<'a>>` or `impl Into<Operand<'a>>`.
///
/// ```
/// use ufunctor::{Array, ArrayBase, Result};
///
/// fn norm<S>(a: &ArrayBase<S>) -> Result<f64> {
///     a.lazy().square().sum(..).sqrt().eval()?.item()
/// }
///
/// let mut a = Array::from([3.0, 4.0]);
/// assert_eq!([norm(&a)?, norm(&a.view())?, norm(&a.view_mut()?)?], [5.0; 3]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[derive(Clone)]
pub struct ArrayBase<S> {
    raw: Raw,
    storage: S,
}

/// An array that owns its elements. Every operation returns one.
///
/// Clones and views such as [`slice`](ArrayBase::slice) share the elements, as with ndarray's
/// `ArcArray`, and writing to a shared array copies it first. To write into a part of an array,
/// start from [`view_mut`](ArrayBase::view_mut).
///
/// ```
/// use ufunctor::{Array, DType};
///
/// let a = Array::from(ndarray::array![[1.0_f32, 2.0], [3.0, 4.0]]);
/// assert_eq!((a.dtype(), a.shape()), (DType::Float32, &[2, 2][..]));
///
/// let doubled: ndarray::Array2<f32> = (&a * 2).try_into()?;
/// assert_eq!(doubled[[1, 0]], 6.0);
/// # Ok::<(), ufunctor::Error>(())
/// ```
pub type Array = ArrayBase<Owned>;

/// A read-only view of an [`Array`], an ndarray array, a slice or raw bytes.
pub type ArrayView<'a> = ArrayBase<Borrowed<'a>>;

/// A view that results can be written into.
pub type ArrayViewMut<'a> = ArrayBase<Exclusive<'a>>;

/// The storage of an [`Array`].
#[derive(Clone)]
pub struct Owned(Arc<Buffer>);

/// The storage of an [`ArrayView`].
#[derive(Clone)]
pub struct Borrowed<'a>(PhantomData<&'a [u8]>);

/// The storage of an [`ArrayViewMut`]. No two of its indices reach the same element.
pub struct Exclusive<'a>(PhantomData<&'a mut [u8]>);

impl std::panic::RefUnwindSafe for Owned {}
impl std::panic::UnwindSafe for Owned {}

/// An array without its storage. Outside this module one is only seen through a reference into an
/// array, which proves that its elements are readable, aligned and valid for the type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Raw {
    pointer: *mut u8,
    dtype: DType,
    layout: Layout,
}

// SAFETY: elements are plain data, and an array's storage decides who may write them.
unsafe impl Send for Raw {}
// SAFETY: as for `Send`.
unsafe impl Sync for Raw {}

impl Raw {
    /// The element whose indices are all zero.
    #[inline]
    pub fn pointer(&self) -> *mut u8 {
        self.pointer
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub fn is_c_order(&self) -> bool {
        self.layout.is_c_order(self.dtype.size())
    }

    /// A copy whose axes lie in `order`, outermost first.
    fn copy(&self, order: &[usize]) -> Result<Array> {
        let size = self.dtype.size();
        let len = checked_len(&self.layout.shape, size)?;
        let buffer = Buffer::uninitialised(self.dtype, len)?;
        let to = buffer.pointer();
        let elements = Strided::new(&self.layout, order.iter().copied(), size);
        let layout = Layout::dense(&self.layout.shape, order.iter().copied(), size);
        // SAFETY: the copy fills the new buffer with all elements, in the order of `layout`.
        unsafe {
            elements.gather(Detected::widest(), self.pointer, 0, len, to);
            Ok(Array::from_buffer(Arc::new(buffer), to, self.dtype, layout))
        }
    }
}

impl<S> ArrayBase<S> {
    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.raw.dtype
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.raw.layout.shape
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> Vec<isize> {
        self.raw.layout.strides.iter().map(|stride| stride / self.dtype().size() as isize).collect()
    }

    /// The number of axes.
    #[inline]
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.raw.layout.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A read-only view of the whole array.
    #[inline]
    pub fn view(&self) -> ArrayView<'_> {
        ArrayBase { raw: self.raw.clone(), storage: Borrowed(PhantomData) }
    }

    /// A copy of the elements, in row-major order.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn to_array(&self) -> Result<Array> {
        self.raw.copy(&(0..self.ndim()).collect::<layout::Dims>())
    }

    #[inline]
    pub(crate) fn raw(&self) -> &Raw {
        &self.raw
    }
}

impl Array {
    /// # Safety
    /// Every element that `pointer` and `layout` reach must lie in `buffer`, and the whole buffer
    /// must hold aligned, valid values of `dtype` before any is read.
    #[inline]
    pub(crate) unsafe fn from_buffer(
        buffer: Arc<Buffer>,
        pointer: *mut u8,
        dtype: DType,
        layout: Layout,
    ) -> Self {
        Self { raw: Raw { pointer, dtype, layout }, storage: Owned(buffer) }
    }

    /// A row-major array of zeros.
    ///
    /// # Errors
    /// If the shape is past a limit, or memory runs out.
    pub fn zeros(shape: &[usize], dtype: DType) -> Result<Self> {
        let buffer = Buffer::zeroed(dtype, checked_len(shape, dtype.size())?)?;
        let pointer = buffer.pointer();
        // SAFETY: the buffer has this many elements, and zero bits are valid in every type.
        Ok(unsafe {
            Self::from_buffer(
                Arc::new(buffer),
                pointer,
                dtype,
                Layout::c_order(shape, dtype.size()),
            )
        })
    }

    /// A view that results can be written into. Elements that are shared with another array, or
    /// mapped from a file, are copied first.
    ///
    /// # Errors
    /// If this is a broadcast view, or memory runs out.
    pub fn view_mut(&mut self) -> Result<ArrayViewMut<'_>> {
        if self.raw.layout.may_overlap() {
            bail!(
                Shape,
                "cannot write to a broadcast view of shape {}; copy it first",
                Tuple(self.shape())
            );
        }
        if Arc::get_mut(&mut self.storage.0).is_none_or(|buffer| buffer.heap_pointer().is_none()) {
            *self = self.raw.copy(&self.raw.layout.memory_order())?;
        }
        Ok(ArrayBase { raw: self.raw.clone(), storage: Exclusive(PhantomData) })
    }
}

impl ArrayViewMut<'_> {
    /// The same view for a shorter time, which leaves this one usable afterwards.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_> {
        ArrayBase { raw: self.raw.clone(), storage: Exclusive(PhantomData) }
    }
}

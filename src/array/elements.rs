//! Typed access to the elements.

use ufunctor_kernels::element::Constant;
use ufunctor_kernels::isa::{DefaultFloatMode, Detected};

use super::layout::Tuple;
use super::strided::Strided;
use super::{ArrayBase, ArrayViewMut};
use crate::{Casting, Element, Result, bail, error};

impl<S> ArrayBase<S> {
    pub(super) fn check_type<T: Element>(&self) -> Result<()> {
        if self.dtype() != T::DTYPE {
            bail!(
                Type,
                "the array holds {}, not {}; ask for the type that it holds, or convert it with astype",
                self.dtype(),
                T::DTYPE
            );
        }
        Ok(())
    }

    /// The elements, if they are of type `T` and consecutive in row-major order.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        let slice = self.slice_pointer()?;
        // SAFETY: the elements are valid, and stay unchanged while `self` is borrowed.
        Some(unsafe { &*slice })
    }

    fn slice_pointer<T: Element>(&self) -> Option<*mut [T]> {
        let first =
            if self.is_empty() { std::ptr::dangling_mut() } else { self.raw.pointer.cast() };
        let is_slice = self.dtype() == T::DTYPE && self.raw.is_c_order();
        is_slice.then(|| std::ptr::slice_from_raw_parts_mut(first, self.len()))
    }

    /// A copy of the elements, in row-major order.
    ///
    /// # Errors
    /// If they are not of type `T`, or memory runs out.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.check_type::<T>()?;
        let (len, mut vec) = (self.len(), Vec::<T>::new());
        vec.try_reserve_exact(len)
            .map_err(|_| error!(Size, "cannot allocate {len} elements of {}", T::DTYPE))?;
        // SAFETY: the copy writes `len` valid elements, for which the vector has room.
        unsafe {
            self.in_row_major_order().gather(
                Detected::widest(),
                self.raw.pointer,
                0,
                len,
                vec.as_mut_ptr().cast(),
            );
            vec.set_len(len);
        }
        Ok(vec)
    }

    /// The only element, such as the result of a sum. `T` can be any type that holds the array's,
    /// so `item::<f64>()` suits every real array.
    ///
    /// # Errors
    /// If there is not exactly one, or its type does not cast [safely](Casting::Safe) to `T`.
    pub fn item<T: Element>(&self) -> Result<T> {
        if !self.dtype().can_cast(T::DTYPE, Casting::Safe) {
            self.check_type::<T>()?;
        }
        if self.len() != 1 {
            bail!(Shape, "an array of shape {} is not a single element", Tuple(self.shape()));
        }
        if let Some(&[element]) = self.as_slice() {
            return Ok(element);
        }
        let _mode = DefaultFloatMode::enter();
        let widened = Constant::new(self.constant_at(&vec![0; self.ndim()]).to_scalar(), T::DTYPE)?;
        // SAFETY: a constant's bytes are a valid value of its type, which is `T`.
        Ok(unsafe { widened.bytes().as_ptr().cast::<T>().read_unaligned() })
    }

    pub(super) fn in_row_major_order(&self) -> Strided {
        Strided::new(&self.raw.layout, 0..self.ndim(), self.dtype().size())
    }

    /// The elements in row-major order, whatever their type.
    pub(crate) fn constants(&self) -> impl Iterator<Item = Constant> {
        const PIECE_LEN: usize = 256;
        let (elements, cpu, dtype) = (self.in_row_major_order(), Detected::widest(), self.dtype());
        let (len, size) = (self.len(), dtype.size());
        let mut piece = vec![0; len.min(PIECE_LEN) * size];
        (0..len).map(move |position| {
            let place = position % PIECE_LEN;
            if place == 0 {
                let (count, to) = (PIECE_LEN.min(len - position), piece.as_mut_ptr());
                // SAFETY: these elements exist, and the piece has room for them.
                unsafe { elements.gather(cpu, self.raw.pointer, position, count, to) };
            }
            Constant::from_bytes(dtype, &piece[place * size..][..size])
        })
    }

    /// The element at `index`, whatever its type.
    ///
    /// # Panics
    /// If the index is out of bounds.
    pub(crate) fn constant_at(&self, index: &[usize]) -> Constant {
        assert!(
            index.len() == self.ndim() && index.iter().zip(self.shape()).all(|(i, len)| i < len)
        );
        let offset = index
            .iter()
            .zip(&self.raw.layout.strides)
            .map(|(&i, stride)| i as isize * stride)
            .sum();
        // SAFETY: the index is within bounds.
        let bytes = unsafe {
            std::slice::from_raw_parts(self.raw.pointer.offset(offset), self.dtype().size())
        };
        Constant::from_bytes(self.dtype(), bytes)
    }
}

impl ArrayViewMut<'_> {
    /// The elements, if they are of type `T` and consecutive in row-major order.
    pub fn as_slice_mut<T: Element>(&mut self) -> Option<&mut [T]> {
        let slice = self.slice_pointer()?;
        // SAFETY: the elements are valid, and this view is the only way to them.
        Some(unsafe { &mut *slice })
    }

    /// Overwrites the elements from position `start` on, in row-major order.
    #[cfg(feature = "random")]
    pub(crate) fn write_from<T: Element>(&mut self, cpu: Detected, start: usize, values: &[T]) {
        assert!(T::DTYPE == self.dtype() && values.len() <= self.len().saturating_sub(start));
        let places = Strided::new(&self.raw.layout, 0..self.ndim(), size_of::<T>());
        // SAFETY: the places exist and have this type, and this view is the only way to them.
        unsafe {
            places.scatter(cpu, values.as_ptr().cast(), self.raw.pointer, start, values.len())
        }
    }
}

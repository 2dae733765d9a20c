//! Arrays from and to raw bytes: little-endian, row-major, with 4-bit values packed.

use std::marker::PhantomData;
use std::sync::Arc;

use ufunctor_kernels::isa::Detected;

use super::layout::{Layout, Tuple, checked_len};
use super::packing::{self, Packer};
use super::{Array, ArrayBase, ArrayView, Borrowed, Buffer, Owned, Raw};
use crate::{DType, I4, Result, U4, bail, error};

/// The raw bytes that `len` elements take.
fn packed_len(dtype: DType, len: usize) -> usize {
    let unpacked = len * dtype.size();
    if is_packed(dtype) { unpacked.div_ceil(2) } else { unpacked }
}

fn is_packed(dtype: DType) -> bool {
    dtype.component().bits() == 4
}

/// The bits that each byte of an element takes as raw bytes.
pub(crate) fn raw_bits(dtype: DType) -> u32 {
    dtype.component().bits().min(8)
}

/// Turns any bytes into elements, as an array holds them.
pub(crate) fn make_valid(bytes: &mut [u8], dtype: DType) {
    let all = bytes.iter_mut();
    match dtype.component() {
        DType::Bool => all.for_each(|byte| *byte = (*byte != 0).into()),
        DType::Int4 => all.for_each(|byte| *byte = I4::wrapping_new(*byte as i8).get() as u8),
        DType::Uint4 => all.for_each(|byte| *byte = U4::wrapping_new(*byte).get()),
        _ => {}
    }
}

/// Describes `bytes` as an array, or says why they cannot be used where they lie.
fn in_place(bytes: &[u8], dtype: DType, shape: &[usize]) -> Result<Result<Raw, &'static str>> {
    let needed = packed_len(dtype, checked_len(shape, dtype.size())?);
    if bytes.len() != needed {
        bail!(Shape, "{dtype} of shape {} takes {needed} bytes, not {}", Tuple(shape), bytes.len());
    }
    Ok(if is_packed(dtype) {
        Err("packed")
    } else if !bytes.as_ptr().addr().is_multiple_of(dtype.component().size()) {
        Err("not aligned")
    } else if dtype == DType::Bool && bytes.iter().fold(0, |all, byte| all | byte) > 1 {
        Err("not all 0 or 1")
    } else {
        Ok(Raw {
            pointer: bytes.as_ptr().cast_mut(),
            dtype,
            layout: Layout::c_order(shape, dtype.size()),
        })
    })
}

impl Array {
    /// An array over raw bytes: little-endian, row-major, with 4-bit values packed two to a byte,
    /// the first in the low half. Any byte but 0 is a true bool.
    ///
    /// The array keeps `bytes`, which may be a `Vec<u8>`, an `Arc<[u8]>` or a file mapping. It
    /// copies them only if they are misaligned or packed, or are bools other than 0 and 1.
    ///
    /// ```
    /// use ufunctor::{Array, DType, bf16};
    ///
    /// let a = Array::from_bytes(vec![0x80, 0x3f, 0x00, 0xc0], DType::from_cuda(14)?, &[2])?;
    /// assert_eq!(a.to_vec::<bf16>()?, [1.0, -2.0].map(bf16::from_f32));
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the length does not fit the shape, or memory runs out.
    pub fn from_bytes(
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self> {
        let owner = Arc::new(bytes);
        match Self::over_shared(&owner, dtype, shape)? {
            Some(array) => Ok(array),
            None => Self::unpack((*owner).as_ref(), dtype, shape),
        }
    }

    /// [`from_bytes`](Self::from_bytes), unless that would copy.
    pub(crate) fn over_shared(
        owner: &Arc<impl AsRef<[u8]> + Send + Sync + 'static>,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Option<Self>> {
        // Once shared, the owner neither moves nor is touched again, so its bytes stay borrowed.
        let raw = in_place((**owner).as_ref(), dtype, shape)?.ok();
        Ok(raw.map(|raw| Self { raw, storage: Owned(Arc::new(Buffer::foreign(owner.clone()))) }))
    }

    fn unpack(bytes: &[u8], dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::from_filled_bytes(dtype, shape, |elements| {
            match is_packed(dtype) {
                true => packing::unpack(bytes, raw_bits(dtype), elements),
                false => elements.copy_from_slice(bytes),
            }
            Ok(())
        })
    }

    /// A row-major array whose bytes, which are not packed, are all written by `fill`. Bools
    /// and 4-bit values are then made valid.
    pub(crate) fn from_filled_bytes(
        dtype: DType,
        shape: &[usize],
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Self> {
        let len = checked_len(shape, dtype.size())?;
        let buffer = Buffer::initialised(dtype, len)?;
        let (pointer, layout) = (buffer.pointer(), Layout::c_order(shape, dtype.size()));
        // SAFETY: the buffer is new, and has this many initialised bytes.
        let bytes = unsafe { std::slice::from_raw_parts_mut(pointer, len * dtype.size()) };
        fill(bytes)?;
        make_valid(bytes, dtype);
        // SAFETY: the buffer holds valid elements, and the layout covers them.
        Ok(unsafe { Self::from_buffer(Arc::new(buffer), pointer, dtype, layout) })
    }

    /// A row-major array over bytes that are not packed.
    ///
    /// # Safety
    /// They are aligned, are as many as the shape needs, and have been [made valid](make_valid).
    pub(crate) unsafe fn over_elements(
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        dtype: DType,
        shape: &[usize],
    ) -> Self {
        let owner = Arc::new(bytes);
        let (pointer, layout) =
            ((*owner).as_ref().as_ptr().cast_mut(), Layout::c_order(shape, dtype.size()));
        Self {
            raw: Raw { pointer, dtype, layout },
            storage: Owned(Arc::new(Buffer::foreign(owner))),
        }
    }
}

impl<'a> ArrayView<'a> {
    /// Borrows raw bytes, in the form that [`Array::from_bytes`] takes.
    ///
    /// # Errors
    /// If the length does not fit the shape, or the bytes would need a copy, which
    /// [`Array::from_bytes`] makes.
    pub fn from_bytes(bytes: &'a [u8], dtype: DType, shape: &[usize]) -> Result<Self> {
        let raw = in_place(bytes, dtype, shape)?.map_err(|reason| {
            error!(
                Value,
                "cannot view bytes that are {reason} as {dtype}; Array::from_bytes copies them"
            )
        })?;
        Ok(Self { raw, storage: Borrowed(PhantomData) })
    }
}

impl<S> ArrayBase<S> {
    /// The elements as raw bytes, in the form that [`Array::from_bytes`] takes. They are borrowed
    /// if they already lie in that form.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn to_bytes(&self) -> Result<std::borrow::Cow<'_, [u8]>> {
        if let Some(bytes) = self.consecutive().filter(|_| !is_packed(self.dtype())) {
            return Ok(bytes.into());
        }
        let (len, mut bytes) =
            (packed_len(self.dtype(), checked_len(self.shape(), self.dtype().size())?), Vec::new());
        bytes.try_reserve_exact(len).map_err(|_| error!(Size, "cannot allocate {len} bytes"))?;
        let mut packer = Packer::new(raw_bits(self.dtype()));
        self.try_for_each_piece(|piece| {
            packer.push(piece, |packed| {
                bytes.extend_from_slice(packed);
                Ok(())
            })
        })?;
        bytes.extend_from_slice(packer.finish());
        Ok(bytes.into())
    }

    fn consecutive(&self) -> Option<&[u8]> {
        // SAFETY: the elements are consecutive, and have no padding.
        self.raw.is_c_order().then(|| unsafe {
            std::slice::from_raw_parts(self.raw.pointer, self.len() * self.dtype().size())
        })
    }

    /// Gives the bytes of the elements, in row-major order and not packed, without a copy of the whole.
    pub(crate) fn try_for_each_piece(
        &self,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        const PIECE_LEN: usize = 1 << 14;
        if let Some(bytes) = self.consecutive() {
            return take(bytes);
        }
        let (elements, cpu) = (self.in_row_major_order(), Detected::widest());
        let mut piece = Vec::new();
        for start in (0..self.len()).step_by(PIECE_LEN) {
            let len = PIECE_LEN.min(self.len() - start);
            piece.resize(len * elements.size, 0);
            // SAFETY: these elements exist, and the piece has room for them.
            unsafe { elements.gather(cpu, self.raw.pointer, start, len, piece.as_mut_ptr()) };
            take(&piece)?;
        }
        Ok(())
    }
}

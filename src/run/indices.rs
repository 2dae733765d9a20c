//! Running a closure of indices, which may borrow.

use std::sync::Arc;

use smallvec::smallvec;
use ufunctor_kernels::isa::memory::can_bypass_cache;
use ufunctor_kernels::loops::along_indices;

use super::lines::{Lines, Spread};
use crate::array::Buffer;
use crate::array::layout::{Dims, Layout, checked_len};
use crate::plan::tuning::BYTES_WORTH_BYPASSING;
use crate::plan::{Patch, Patches};
use crate::{Array, Device, Element, Math, Result};

/// A row-major array of what `closure` makes of each index, all of which fit an `i32`.
pub(crate) fn map_indices<const N: usize, Out: Element>(
    shape: [usize; N],
    closure: &(impl Fn(&Math, [i32; N]) -> Out + Sync),
) -> Result<Array> {
    Device::with_current(|device| {
        let (settings, size) = (device.settings(), size_of::<Out>());
        let (dtype, len) = (settings.fp64.check(Out::DTYPE)?, checked_len(&shape, size)?);
        let (buffer, layout) = (Buffer::uninitialised(dtype, len)?, Layout::c_order(&shape, size));
        let (first, target, mut patches) = (buffer.pointer(), settings.target, Patches::default());
        if len > 0 {
            patches.push(Patch::new(smallvec![0; N], layout.shape.clone(), &Dims::from_iter(0..N)));
            let outputs = &[Spread { first, strides: &layout.strides, size }];
            let bypasses_cache =
                can_bypass_cache(target.cpu) && len * size >= BYTES_WORTH_BYPASSING;
            let lines = Lines { patches: &patches, outputs, len, bypasses_cache, cpu: target.cpu };
            // SAFETY: the buffer is new, and has this layout and the closure's type.
            lines.share(device.threads(), 0, &|tile, _| unsafe {
                let along = tile.patch.along();
                tile.store(|index, len, room| {
                    along_indices(closure, target, (index, along, len), room)
                })
            })?;
        }
        // SAFETY: the tiles have filled the buffer.
        Ok(unsafe { Array::from_buffer(Arc::new(buffer), first, dtype, layout) })
    })
}

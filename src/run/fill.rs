//! Safe access to the threads and to new memory, for work that is not a block program.

use std::sync::Arc;

use crate::array::Buffer;
use crate::array::layout::{Layout, checked_len};
use crate::pool::share;
use crate::{Array, Device, Element, Result};

/// Calls `task` once with each index below `count`, on the device's threads if that pays. `effort`
/// is a lower bound on the time of all tasks together, counted in float32 additions.
pub(crate) fn for_each_task(
    device: &Device,
    count: usize,
    effort: usize,
    task: &(dyn Fn(usize) + Sync),
) {
    let done = share(device.threads(), count, effort, &|claims| {
        claims.flatten().for_each(task);
        Ok(())
    });
    done.expect("no task fails");
}

/// A row-major array whose elements `fill` writes. It finds them with arbitrary values.
pub(crate) fn filled<T: Element + bytemuck::Pod>(
    shape: &[usize],
    fill: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<Array> {
    let len = checked_len(shape, size_of::<T>())?;
    let buffer = Buffer::initialised(T::DTYPE, len)?;
    let pointer = buffer.pointer();
    // SAFETY: the buffer is aligned and initialised, and any bits are a valid `T`.
    fill(unsafe { std::slice::from_raw_parts_mut(pointer.cast(), len) })?;
    // SAFETY: as above.
    Ok(unsafe {
        Array::from_buffer(
            Arc::new(buffer),
            pointer,
            T::DTYPE,
            Layout::c_order(shape, size_of::<T>()),
        )
    })
}

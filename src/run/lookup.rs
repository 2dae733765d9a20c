//! Running the steps that look their results up.

use smallvec::SmallVec;
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::Cursor;
use ufunctor_kernels::loops::lookup::{Picking, pick, search};

use crate::ir::{Lookup, Origin, PickedAxis};
use crate::plan::{Program, Step};
use crate::{Error, Result, error};

/// What the load of a table leaves in its home: where its stream starts, and the positions in hand.
#[derive(Clone, Copy)]
pub(super) struct TableBlock {
    pub base: *mut u8,
    pub start: usize,
    pub len: usize,
}

/// # Safety
/// As for [`run_calls`](super::worker::run_calls), and a table's cursor points to a [`TableBlock`] whose
/// length pads to `len`.
pub(super) unsafe fn run(
    program: &Program,
    (step, lookup): (&Step, &Lookup),
    cpu: Detected,
    cursors: &[Cursor],
    len: usize,
) -> Result<()> {
    let cursor = |slot: u32| cursors[slot as usize];
    let (first, output) = (cursor(step.inputs()[0]), cursor(step.outputs()[0]));
    // SAFETY: the contract above. `plan/verify` checks that a table has all that its step may read, and
    // an output of int64 is aligned and overlaps at most its own input.
    unsafe {
        match lookup {
            Lookup::Gather(axes) => return gather(program, step, axes, cpu, cursors, len),
            &Lookup::Search(how, entries) => {
                let table = first.pointer.cast::<TableBlock>().read().base.cast_const();
                let (dtype, keys) = (step.of.kernel.inputs()[0], cursor(step.inputs()[1]));
                search(cpu, (how, dtype), (table, entries), [keys, output], len)
            }
            Lookup::Locate(positions) => {
                let (ranks, places) = (first.pointer.cast::<i64>(), output.pointer.cast::<i64>());
                let count = if first.is_repeated() { 1 } else { len };
                places.copy_from(ranks, count);
                let places = std::slice::from_raw_parts_mut(places, len);
                positions.locate(cpu, &mut places[..count]);
                let only = places[0];
                places[count..].fill(only);
            }
        }
    }
    Ok(())
}

/// # Safety
/// As for [`run`], and the step gathers along these axes.
unsafe fn gather(
    program: &Program,
    step: &Step,
    axes: &[PickedAxis],
    cpu: Detected,
    cursors: &[Cursor],
    padded: usize,
) -> Result<()> {
    let (table, indices) = (step.inputs()[0] as usize, &step.inputs()[1..]);
    let (elements, to) =
        (&program.loads[table].elements, cursors[step.outputs()[0] as usize].pointer);
    let mut pickings = SmallVec::<[Picking; 2]>::new();
    for (axis @ &PickedAxis { len, stride, .. }, &slot) in axes.iter().zip(indices) {
        pickings.push(Picking { len, stride, wrap: axis.wrap(), indices: cursors[slot as usize] });
    }
    // SAFETY: the contract above.
    let TableBlock { base, start, len } =
        unsafe { cursors[table].pointer.cast::<TableBlock>().read() };
    let (mut outcome, size) = (Ok(()), elements.size);
    elements.for_each_grid(base, start, len, |grid, done| {
        // SAFETY: the grid is a part of the table's view, and has its indices and its places.
        outcome =
            outcome.and(unsafe { pick(cpu, grid, (&pickings, done), to.add(done * size), size) });
    });
    outcome.map_err(|(which, index)| out_of_bounds(&axes[which], index))?;
    // Loads pad with the first element of the last lanes, so this does too.
    let first_of_last = padded - ufunctor_kernels::isa::LANES;
    for lane in len..padded {
        // SAFETY: the output has room for the padded length.
        unsafe { to.add(lane * size).copy_from_nonoverlapping(to.add(first_of_last * size), size) };
    }
    Ok(())
}

#[cold]
pub(super) fn out_of_bounds(of: &PickedAxis, index: i64) -> Error {
    let Origin::Given { axis, is_unsigned } = of.origin else {
        unreachable!("it is within bounds")
    };
    let index = if is_unsigned { i128::from(index as u64) } else { index.into() };
    error!(Shape, "index {index} is out of bounds for axis {axis} with size {}", of.len)
}

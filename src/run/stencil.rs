//! A stencil's pass. `plan/stencil` has the picture.

use smallvec::{SmallVec, smallvec};
use ufunctor_kernels::loops::Target;
use ufunctor_kernels::loops::copy::{self, Grid};
use ufunctor_kernels::loops::window::{Neighbourhood, Neighbourhoods};

use super::lines::{Lines, Spread, Tile, for_each_line};
use super::region::Memory;
use crate::Result;
use crate::array::layout::{Dims, Layout};
use crate::ir::Boundary;
use crate::plan::{Placed, StencilPass};
use crate::pool::Threads;

/// # Safety
/// `memory` keeps its promise for this pass, on the CPU of `target`.
pub(super) unsafe fn run(
    pass: &StencilPass,
    memory: Memory,
    target: Target,
    threads: &Threads,
) -> Result<()> {
    let StencilPass { patches, bypasses_cache, step, reach, .. } = pass;
    let outputs = &SmallVec::<[_; 2]>::from_iter(pass.outputs.iter().map(|of| spread(of, memory)));
    let lines = Lines {
        patches,
        outputs,
        len: pass.len(),
        bypasses_cache: *bypasses_cache,
        cpu: target.cpu,
    };
    let own_axes = reach.len() - step.kernel.reach().len();
    lines.share(threads, pass.scratch_bytes, &|tile, scratch| {
        let copies = &pass.copies[tile.patch_index];
        let mut halo = Layout::default();
        if copies.iter().any(Option::is_some) {
            let shape =
                Dims::from_iter(tile.shape.iter().zip(reach).map(|(len, reach)| len + 2 * reach));
            halo = Layout::dense(&shape, tile.patch.order.iter().copied(), 1);
        }
        // For each input, where the centre for index 0 is or would be, and the strides.
        let mut sources = SmallVec::<[(*mut u8, Dims<isize>); 2]>::new();
        for (index, (placed, copy)) in pass.inputs.iter().zip(copies).enumerate() {
            let input = spread(placed, memory);
            sources.push(match *copy {
                None if step.boundary == Boundary::Valid => (input.at(reach), input.strides.into()),
                None => (input.first, input.strides.into()),
                Some(offset) => {
                    let strides =
                        Dims::from_iter(halo.strides.iter().map(|of| of * input.size as isize));
                    let copy = Spread { first: scratch.at(offset), strides: &strides, ..input };
                    // SAFETY: the plan gave this input room for a tile with its halo.
                    unsafe {
                        copy_with_halo(pass, (index, input), tile, &halo.shape, copy, target)
                    };
                    let before = copy.at(&tile.start).addr().wrapping_sub(copy.first.addr());
                    (copy.at(reach).wrapping_sub(before), strides)
                }
            });
        }
        let mut around: Neighbourhoods =
            [Neighbourhood { centre: std::ptr::null_mut(), strides: [0; _] }; _];
        for (around, (_, strides)) in around.iter_mut().zip(&sources) {
            around.strides.iter_mut().zip(&strides[own_axes..]).for_each(|(to, &from)| *to = from);
        }
        let sources = &sources[..];
        // SAFETY: each input is consecutive along the lines, in the interior or in a copy with a halo.
        // The outputs are the stencil's, and no input is one of them.
        unsafe {
            tile.store(|index, len, room| {
                for (around, (first, strides)) in around.iter_mut().zip(sources) {
                    around.centre = Spread { first: *first, strides, size: 0 }.at(index);
                }
                step.kernel.run(target, &around, room, len)
            })
        }
    })
}

fn spread<'a>(placed: &'a Placed, memory: Memory) -> Spread<'a> {
    let first = memory.regions[placed.operand].origin.wrapping_offset(placed.offset);
    Spread { first, strides: &placed.layout.strides, size: placed.size }
}

/// Copies the elements of an input that a tile reaches, which have `shape`.
///
/// # Safety
/// The input with this index is at `from`. `to` has room, and is consecutive along the tile's lines.
unsafe fn copy_with_halo(
    pass: &StencilPass,
    (input, from): (usize, Spread),
    tile: &Tile,
    shape: &[usize],
    to: Spread,
    target: Target,
) {
    let (boundary, all, along) =
        (pass.step.boundary, &pass.inputs[input].layout.shape[..], tile.patch.along());
    let first = |axis: usize| {
        let behind = if boundary == Boundary::Valid { 0 } else { pass.reach[axis] };
        tile.start[axis] as isize - behind as isize
    };
    let (size, stride, len) = (from.size, from.strides[along], shape[along] as isize);
    let inside = (-first(along)).clamp(0, len)..(all[along] as isize - first(along)).clamp(0, len);
    let fill = pass.step.fills.get(input).map_or(std::ptr::null(), |fill| fill.bytes().as_ptr());
    let origin: Dims = smallvec![0; shape.len()];
    _ = for_each_line(&origin, shape, &tile.patch.order, |index| {
        let offset = |axis: usize, index: isize| {
            Some(boundary.source(first(axis) + index, all[axis])? as isize * from.strides[axis])
        };
        let across = (0..index.len()).filter(|&axis| axis != along);
        let line: Option<isize> = across.map(|axis| offset(axis, index[axis] as isize)).sum();
        let copy = |places: std::ops::Range<isize>, stride: isize| {
            let found = line.and_then(|line| Some(line + offset(along, places.start)?));
            let (pointer, stride) =
                found.map_or((fill.cast_mut(), 0), |at| (from.first.wrapping_offset(at), stride));
            let grid = Grid { pointer, rows: 1, columns: places.len(), row_stride: 0, stride };
            // SAFETY: the elements exist, or else the boundary is a constant and `fill` has it.
            unsafe {
                copy::gather(
                    target.cpu,
                    &grid,
                    to.at(index).add(places.start as usize * size),
                    size,
                )
            };
        };
        copy(inside.clone(), stride);
        (0..inside.start).chain(inside.end..len).for_each(|place| copy(place..place + 1, 0));
        Ok(())
    });
}

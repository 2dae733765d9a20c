//! One call on consecutive elements, which needs no scratch and no blocks.

use std::mem::MaybeUninit;
use std::ops::Range;

use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::loops::{Cursor, copy};

use crate::Result;
use crate::plan::tuning::MOST_CONTIGUOUS_SLOTS;
use crate::plan::{Home, Map, Stream};
use crate::run::region::Memory;
use crate::run::worker::run_calls;

type Cursors = [Cursor; MOST_CONTIGUOUS_SLOTS];

/// # Safety
/// - The map's walk is [`Contiguous`](crate::plan::Walk::Contiguous), and `memory` keeps its promise.
/// - The positions exist, and no other thread stores them.
#[inline]
pub(in crate::run) unsafe fn store(
    map: &Map,
    memory: Memory,
    positions: Range<usize>,
) -> Result<()> {
    super::check(map, memory, &positions);
    let (program, mut cursors) = (&map.program, [Cursor::NULL; _]);
    let cursors: &mut Cursors = &mut cursors;
    let at = |stream: &Stream| {
        Cursor::contiguous(memory.base(stream)).skip(positions.start * stream.size())
    };
    cursors.iter_mut().zip(&program.loads).for_each(|(cursor, load)| *cursor = at(load));
    for (cursor, home) in cursors.iter_mut().zip(&program.homes).skip(program.loads.len()) {
        let Home::Constant(offset) = home else { break };
        *cursor = Cursor::repeated(memory.constants.wrapping_add(*offset).cast_mut());
    }
    for (store, &slot) in map.stores.iter().zip(&program.results) {
        cursors[slot] = at(&store.stream);
    }
    let (whole, rest) = (positions.len() - positions.len() % LANES, positions.len() % LANES);
    // SAFETY: the call uses only loads, constants and results, which all have these positions.
    unsafe {
        if whole > 0 {
            run_calls(program, memory.cpu, cursors, whole)?;
        }
        if rest > 0 { store_tail(map, memory, cursors, whole, rest) } else { Ok(()) }
    }
}

/// Pads the last elements to a block, with copies of the first of them.
///
/// # Safety
/// The loads and results have `start + len` elements at their cursors, and `len` is under a block.
unsafe fn store_tail(
    map: &Map,
    memory: Memory,
    cursors: &Cursors,
    start: usize,
    len: usize,
) -> Result<()> {
    let mut blocks = MaybeUninit::<[[u128; LANES]; MOST_CONTIGUOUS_SLOTS]>::uninit();
    let blocks = blocks.as_mut_ptr().cast::<[u128; LANES]>();
    let (program, mut padded) = (&map.program, *cursors);
    let ends = |slot: usize, size: usize| {
        (cursors[slot].skip(start * size).pointer, blocks.wrapping_add(slot).cast::<u8>())
    };
    // SAFETY: the contract above, and each slot has a block of room for the largest elements.
    unsafe {
        for (slot, load) in program.loads.iter().enumerate() {
            let (place, block) = ends(slot, load.size());
            copy::splat(memory.cpu, place, block, load.size());
            block.copy_from_nonoverlapping(place, len * load.size());
            padded[slot].pointer = block;
        }
        program.results.iter().for_each(|&slot| padded[slot].pointer = ends(slot, 0).1);
        run_calls(program, memory.cpu, &padded, LANES)?;
        for (store, &slot) in map.stores.iter().zip(&program.results) {
            let (place, block) = ends(slot, store.stream.size());
            place.copy_from_nonoverlapping(block, len * store.stream.size());
        }
    }
    Ok(())
}

//! Tile by tile, so that transposed operands use whole cache lines.

use std::ops::Range;

use ufunctor_kernels::isa::memory::SQUARE;
use ufunctor_kernels::loops::copy::{self, Grid};

use super::general;
use crate::Result;
use crate::plan::Tiles;
use crate::run::region::Memory;
use crate::run::worker::Worker;

/// Computes and stores the tiles with these indices.
///
/// # Safety
/// As for [`walk::store`](super::store) on their positions, and `tiles` is the walk of the worker's map.
pub(super) unsafe fn store_tiles(
    worker: &mut Worker,
    tiles: &Tiles,
    memory: Memory,
    indices: Range<usize>,
) -> Result<()> {
    worker.bind(memory);
    // SAFETY: the contract above.
    indices
        .into_iter()
        .try_for_each(|index| unsafe { store_tile(worker, tiles, memory, tiles.locate(index)) })
}

/// Computes and stores any positions: in tiles where they are whole rows, and in blocks around those.
///
/// # Safety
/// As for [`general::store`], and `tiles` is the walk of the worker's map.
pub(super) unsafe fn store(
    worker: &mut Worker,
    tiles: &Tiles,
    memory: Memory,
    positions: Range<usize>,
) -> Result<()> {
    let Range { mut start, end } = positions;
    while start < end {
        let in_matrix = tiles.rows - start / tiles.columns % tiles.rows;
        let rows = ((end - start) / tiles.columns).min(tiles.tile_rows).min(in_matrix);
        if !start.is_multiple_of(tiles.columns) || rows < SQUARE {
            let row_end = (start + 1).next_multiple_of(tiles.columns).min(end);
            // SAFETY: the contract above.
            unsafe { general::store(worker, memory, start..row_end)? };
            start = row_end;
            continue;
        }
        for column in (0..tiles.columns).step_by(tiles.tile_columns) {
            let columns = tiles.tile_columns.min(tiles.columns - column);
            // SAFETY: the contract above, and the tile is within one matrix and among the positions.
            unsafe { store_tile(worker, tiles, memory, (start + column, rows, columns))? };
        }
        start += rows * tiles.columns;
    }
    Ok(())
}

/// # Safety
/// As for [`store`] on the tile's positions. It lies within one matrix, and is no larger than a panel.
unsafe fn store_tile(
    worker: &mut Worker,
    tiles: &Tiles,
    memory: Memory,
    (corner, rows, columns): (usize, usize, usize),
) -> Result<()> {
    for panel in &tiles.panels {
        let load = &worker.map.program.loads[panel.load];
        let (elements, size) = (&load.elements, load.size());
        let pointer = memory.base(load).wrapping_offset(elements.locate(corner).0);
        let grid =
            Grid { pointer, rows, columns, row_stride: size as isize, stride: elements.axes[0].1 };
        // SAFETY: the tile's elements exist, and the panel has room for a whole tile.
        unsafe {
            copy::transpose(memory.cpu, &grid, worker.scratch(panel.offset), panel.pitch, size)
        };
    }
    let (rows, columns) = if tiles.is_one_run { (1, rows * columns) } else { (rows, columns) };
    for row in 0..rows {
        let start = corner + row * tiles.columns;
        for panel in &tiles.panels {
            worker.set_panel(
                panel.load,
                Some((worker.scratch(panel.offset + row * panel.pitch), start)),
            );
        }
        super::check(worker.map, memory, &(start..start + columns));
        // SAFETY: the contract above, and these positions are in the panels.
        unsafe { general::store(worker, memory, start..start + columns)? };
    }
    tiles.panels.iter().for_each(|panel| worker.set_panel(panel.load, None));
    Ok(())
}

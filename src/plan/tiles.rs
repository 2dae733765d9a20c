//! Cutting a walk into tiles, so that transposed operands use whole cache lines.

use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory::{LINE, SQUARE};

use super::tuning::{LONGEST_JOINED_ROW, MOST_PANEL_BYTES, tile_bytes};
use super::{Pattern, Stream};
use crate::array::layout::Dims;

/// A walk over matrices in tiles, for loads that are contiguous down the columns.
pub struct Tiles {
    pub rows: usize,
    pub columns: usize,
    pub tile_rows: usize,
    pub tile_columns: usize,
    /// Whether a tile's rows follow one another, in the walk and in the panels.
    pub is_one_run: bool,
    pub count: usize,
    pub panels: Vec<Panel>,
}

/// Scratch that holds one load's tile, transposed.
pub struct Panel {
    pub load: usize,
    pub offset: usize,
    pub pitch: usize,
}

impl Tiles {
    /// The panels go after the `scratch_bytes` so far, which this adds to.
    pub(super) fn new(loads: &[Stream], len: usize, scratch_bytes: &mut usize) -> Option<Self> {
        let matrix = |load: &Stream| match load.elements.axes[..] {
            [(columns @ LANES.., far), (rows @ SQUARE.., near), ..]
                if load.pattern == Pattern::Rows =>
            {
                (far.unsigned_abs() >= LINE && (1..LINE).contains(&near.unsigned_abs()))
                    .then_some((rows, columns))
            }
            _ => None,
        };
        let (size, (rows, columns)) =
            loads.iter().find_map(|load| Some((load.size(), matrix(load)?)))?;
        let (column_bytes, row_bytes) = tile_bytes(len.saturating_mul(size));
        let tile_rows = (column_bytes / size).clamp(SQUARE, 512).min(rows);
        // Short rows with a tail would each need padding, so they are taken whole and run together.
        let is_one_run = !columns.is_multiple_of(LANES) && columns <= LONGEST_JOINED_ROW;
        let tile_columns = if is_one_run { columns } else { (row_bytes / size).min(columns) };
        let (mut panels, mut panel_bytes) = (Vec::new(), 0);
        for (index, load) in loads.iter().enumerate() {
            // The extra line keeps the rows from competing for the same cache sets.
            let row = tile_columns * load.size();
            let pitch = if is_one_run { row } else { row.next_multiple_of(LINE) | LINE };
            let is_transposed = matrix(load) == Some((rows, columns))
                && load.elements.axes[1].1 == load.size() as isize;
            if is_transposed && panel_bytes + tile_rows * pitch <= MOST_PANEL_BYTES {
                panels.push(Panel { load: index, offset: *scratch_bytes + panel_bytes, pitch });
                panel_bytes += tile_rows * pitch;
            }
        }
        *scratch_bytes += panel_bytes;
        let count =
            len / (rows * columns) * rows.div_ceil(tile_rows) * columns.div_ceil(tile_columns);
        Some(Self { rows, columns, tile_rows, tile_columns, is_one_run, count, panels })
    }

    /// The position of a tile's first element, and its rows and columns.
    pub fn locate(&self, tile: usize) -> (usize, usize, usize) {
        let (across, down) =
            (self.columns.div_ceil(self.tile_columns), self.rows.div_ceil(self.tile_rows));
        let (column, row) =
            (tile % across * self.tile_columns, tile / across % down * self.tile_rows);
        let corner = (tile / (across * down) * self.rows + row) * self.columns + column;
        (corner, self.tile_rows.min(self.rows - row), self.tile_columns.min(self.columns - column))
    }
}

/// If some load takes a new cache line at each step of the innermost axis, moves the axis that it is
/// consecutive along next to that one, so that the two can be walked in tiles.
pub(super) fn pair_for_tiling(
    order: &[usize],
    shape: &[usize],
    strides_of_loads: impl Iterator<Item = Dims<isize>>,
) -> Dims {
    let mut order: Dims = order.iter().copied().filter(|&axis| shape[axis] != 1).collect();
    let is_near = |stride: isize| stride.unsigned_abs() < LINE;
    if let [outer @ .., inner] = &mut order[..]
        && shape[*inner] >= LANES
    {
        let nearest = |strides: Dims<isize>| {
            let moving = (0..outer.len()).filter(|&index| strides[outer[index]] != 0);
            let nearest = moving.min_by_key(|&index| strides[outer[index]].unsigned_abs());
            nearest.filter(|&index| is_near(strides[outer[index]]))
        };
        if let Some(index) = strides_of_loads.filter(|of| !is_near(of[*inner])).find_map(nearest) {
            outer[index..].rotate_left(1);
        }
    }
    order
}

//! Cutting a walk into tiles, so that transposed operands use whole cache lines.

use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory::{LINE, SQUARE};

use super::stream::{Pattern, Stream};

/// A walk over matrices in tiles, for loads that are contiguous down the columns.
pub(super) struct Tiles {
    rows: usize,
    pub columns: usize,
    tile_rows: usize,
    tile_columns: usize,
    /// Whether a tile's rows follow one another, in the walk and in the panels.
    pub is_one_run: bool,
    pub count: usize,
    pub panels: Vec<Panel>,
    pub panel_bytes: usize,
}

/// Scratch that holds one load's tile, transposed.
pub(super) struct Panel {
    pub load: usize,
    pub offset: usize,
    pub pitch: usize,
}

impl Tiles {
    const MOST_PANEL_BYTES: usize = 512 << 10;
    const LONGEST_JOINED_ROW: usize = 512;

    pub fn new(loads: &[Stream], len: usize) -> Option<Self> {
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
        // A small matrix wants tiles that stay in the first-level cache, and a large one wants long
        // runs of memory in both directions.
        let (column_bytes, row_bytes) =
            if len <= (1 << 20) / size { (LINE, 1024) } else { (8 * LINE, 2048) };
        let tile_rows = (column_bytes / size).clamp(SQUARE, 512).min(rows);
        // Short rows with a tail would each need padding, so they are taken whole and run together.
        let is_one_run = !columns.is_multiple_of(LANES) && columns <= Self::LONGEST_JOINED_ROW;
        let tile_columns = if is_one_run { columns } else { (row_bytes / size).min(columns) };
        let (mut panels, mut panel_bytes) = (Vec::new(), 0);
        for (index, load) in loads.iter().enumerate() {
            // The extra line keeps the rows from competing for the same cache sets.
            let row = tile_columns * load.size();
            let pitch = if is_one_run { row } else { row.next_multiple_of(LINE) | LINE };
            let is_transposed = matrix(load) == Some((rows, columns))
                && load.elements.axes[1].1 == load.size() as isize;
            if is_transposed && panel_bytes + tile_rows * pitch <= Self::MOST_PANEL_BYTES {
                panels.push(Panel { load: index, offset: panel_bytes, pitch });
                panel_bytes += tile_rows * pitch;
            }
        }
        let count =
            len / (rows * columns) * rows.div_ceil(tile_rows) * columns.div_ceil(tile_columns);
        Some(Self {
            rows,
            columns,
            tile_rows,
            tile_columns,
            is_one_run,
            count,
            panels,
            panel_bytes,
        })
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

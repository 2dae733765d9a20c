//! Cutting a fold into the units that threads claim, and the pieces that its sinks take at once.

use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory::{LINE, SQUARE};

use super::sum_order::{LEAF_ROWS, ReductionShape, SHORT_ROW, row_leaf};
use super::tuning::*;
use super::{Extent, Fold, Operand, Pattern, Phase, Sink, Walk};
use crate::ir::Cost;

/// Rows and columns here are those after interleaving.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    /// The batches in a unit.
    pub batches: usize,
    /// The columns in a unit. Unless they are all, it has one batch.
    pub columns: usize,
    /// The rows in a unit. Unless they are all, they are a power of two of every sink's leaves.
    pub segment: usize,
    /// The most elements in a piece.
    pub piece: usize,
    /// Where a thread's scratch has room for a piece that is gathered, and for one that is transposed.
    pub gathered: usize,
    pub transposed: usize,
    /// The room in each of those for one of a sink's inputs.
    pub piece_bytes: usize,
    pub scratch_bytes: usize,
}

impl Sink {
    /// The elements in a leaf, if the width is 1.
    pub fn row_leaf(&self, shape: ReductionShape) -> usize {
        row_leaf(shape.reduced, self.reducer.widest_input())
    }

    /// A lower bound on the cost of an element.
    pub(super) fn effort(&self) -> usize {
        let cost = if self.reducer.user_identity().is_some() { Cost::Slow } else { Cost::Cheap };
        self.reducer.widest_input().div_ceil(4) * least_cost(cost)
    }

    /// Whether some input does not lie in the order of the walk.
    fn is_gathered(&self) -> bool {
        self.elements.iter().any(|stream| stream.pattern != Pattern::Contiguous)
    }
}

impl Cut {
    /// Cuts a fold, and gives everything in it a place in scratch.
    pub(super) fn new(
        shape: ReductionShape,
        phases: &mut [Phase],
        operands: &mut [Operand],
    ) -> Self {
        let mut cut = Sizes::of(phases).cut(shape, phases);
        let mut reserve = |bytes: usize| {
            let offset = cut.scratch_bytes;
            cut.scratch_bytes += bytes.next_multiple_of(LINE);
            offset
        };
        for operand in operands {
            if let Operand::Scratch { extent, size, offset, bytes } = operand {
                let len = match extent {
                    Extent::Elements | Extent::Part => cut.batches * shape.batch_len(),
                    Extent::Results => cut.batches * cut.columns.min(shape.width),
                    Extent::Pieces => cut.piece,
                };
                *bytes = len * *size;
                *offset = reserve(*bytes);
            }
        }
        let (mut gathered, mut transposed, mut widest) = (0, 0, 0);
        for phase in phases {
            phase.scratch = reserve(phase.map.as_ref().map_or(0, |map| map.scratch_bytes));
            for sink in &mut phase.sinks {
                let leaf = if shape.width == 1 { sink.row_leaf(shape) } else { LEAF_ROWS };
                let levels = cut.segment.div_ceil(leaf).next_power_of_two().ilog2() as usize;
                sink.states =
                    reserve((cut.batches + levels) * cut.columns * sink.reducer.state_size());
                let (inputs, is_short) =
                    (sink.elements.len(), shape.width == 1 && shape.reduced < SHORT_ROW);
                gathered = gathered.max(if sink.is_gathered() { inputs } else { 0 });
                transposed = transposed.max(if is_short { inputs } else { 0 });
                widest = widest.max(sink.reducer.widest_input());
            }
        }
        let piece_bytes = (cut.piece * widest).next_multiple_of(LINE);
        let (gathered, transposed) =
            (reserve(gathered * piece_bytes), reserve(transposed * piece_bytes));
        Self { gathered, transposed, piece_bytes, ..cut }
    }

    /// How many ways the batches, the columns and the rows are cut.
    pub fn counts(&self, shape: ReductionShape) -> [usize; 3] {
        let (rows, columns) = shape.wide_rows();
        [
            shape.batches.div_ceil(self.batches),
            columns.div_ceil(self.columns),
            rows.div_ceil(self.segment),
        ]
    }
}

/// What the phases ask of a cut.
struct Sizes {
    is_in_slabs: bool,
    has_scan: bool,
    /// The bytes of the largest element that a sink takes or scans to, and of the largest state.
    element: usize,
    state: usize,
    /// The least length of a piece that lets a transposed load use whole cache lines.
    transposed_piece: usize,
}

impl Sizes {
    fn of(phases: &[Phase]) -> Self {
        let sinks = || phases.iter().flat_map(|phase| &phase.sinks);
        let size = |sink: &Sink| sink.reducer.widest_input().max(if sink.is_scan { 8 } else { 1 });
        let parts = phases.iter().filter(|phase| phase.extent == Extent::Part);
        let joined = parts.flat_map(|phase| &phase.map).map(|map| map.stores[0].stream.size());
        let element = sinks().map(size).chain(joined).max().unwrap_or(1);
        let tiled = phases.iter().filter_map(|phase| match &phase.map.as_ref()?.walk {
            Walk::Tiles(tiles) => Some(tiles.columns.saturating_mul(TRANSPOSED_ROWS)),
            _ => None,
        });
        let most = MOST_TRANSPOSED_PIECE_BYTES / element;
        Self {
            is_in_slabs: Fold::has_slabs(phases),
            has_scan: sinks().any(|sink| sink.is_scan),
            element,
            state: sinks().map(|sink| sink.reducer.state_size()).fold(8, usize::max),
            transposed_piece: tiled.max().map_or(1, |len| len.min(most).next_power_of_two()),
        }
    }

    fn cut(&self, shape: ReductionShape, phases: &[Phase]) -> Cut {
        let sinks = || phases.iter().flat_map(|phase| &phase.sinks);
        let (rows, width) = shape.wide_rows();
        let (columns, piece, leaf) = if shape.width == 1 {
            let leaf = |sink: &Sink| {
                if sink.is_scan { PIECE_BYTES / self.element } else { sink.row_leaf(shape) }
            };
            let leaf = sinks().map(leaf).fold(1, usize::max);
            let piece = leaf.max(self.transposed_piece);
            (1, piece, piece)
        } else {
            let is_copied = |phase: &Phase| {
                !phase.sinks.is_empty() && phase.map.is_some()
                    || phase.sinks.iter().any(Sink::is_gathered)
            };
            let needs_leaves = sinks().any(|sink| sink.reducer.takes_whole_leaves());
            let is_copied = phases.iter().any(is_copied);
            let columns = self.columns(shape, is_copied && !self.has_scan, needs_leaves);
            let fitting = (PIECE_BYTES / self.element).max(self.transposed_piece) / columns;
            let at_once = match () {
                _ if sinks().all(|sink| sink.is_scan) => fitting.max(1),
                _ if needs_leaves || !is_copied && !self.has_scan => LEAF_ROWS,
                _ => 1 << fitting.clamp(4, LEAF_ROWS).ilog2(),
            };
            (columns, at_once * columns, LEAF_ROWS)
        };
        let batches = if columns < width { 1 } else { self.batches(shape, piece) };

        let units = shape.batches.div_ceil(batches) * width.div_ceil(columns);
        let partial_bytes = shape.batches * width * self.state * sinks().count().max(1);
        let segments =
            (wanted_units(shape.len()) / units).min(MOST_PARTIAL_BYTES / partial_bytes).max(1);
        let shortest = SHORTEST_SEGMENT.max(PIECE_BYTES / self.element / columns);
        let leaves = rows.div_ceil(leaf).div_ceil(segments).max(shortest.div_ceil(leaf));
        let segment = match self.is_in_slabs || self.has_scan {
            true => rows,
            false => leaves.next_power_of_two().saturating_mul(leaf).min(rows),
        };
        Cut { batches, columns, segment, piece, ..Cut::default() }
    }

    fn columns(&self, shape: ReductionShape, is_copied: bool, needs_leaves: bool) -> usize {
        let width = shape.wide_rows().1;
        if self.is_in_slabs || shape.interleaved > 1 || width * SQUARE <= self.transposed_piece {
            return width;
        }
        let most = match (is_copied, needs_leaves) {
            (true, true) => WHOLE_LEAF_COLUMNS,
            (true, false) => (PIECE_BYTES / self.element / 4).min(STATE_BYTES / self.state),
            (false, _) => STATE_BYTES / self.state,
        };
        let for_threads = if self.has_scan {
            (width / FEWEST_SCANNED_COLUMNS).min(wanted_units(shape.len()) / shape.batches)
        } else {
            1
        };
        width.div_ceil(width.div_ceil(most).max(for_threads)).next_multiple_of(LANES).min(width)
    }

    fn batches(&self, shape: ReductionShape, piece: usize) -> usize {
        let len = shape.batch_len();
        let count = if self.is_in_slabs {
            let [least, most] =
                [SLAB_BYTES.start, SLAB_BYTES.end].map(|of| of / self.element.max(4));
            let slab = (shape.len() / FEWEST_UNITS_TIMED).clamp(least, most);
            whole_lanes(slab.max(self.transposed_piece) / len, len)
        } else {
            let in_piece = batches_in_piece(piece, len);
            let most = (MOST_UNIT_ROWS / shape.width).max(1);
            (shape.batches / wanted_units(shape.len())).clamp(1, most).next_multiple_of(in_piece)
        };
        count.min(shape.batches)
    }
}

/// The whole batches of `len` elements that go into a piece, which is 1 if none fits.
#[inline]
pub fn batches_in_piece(piece: usize, len: usize) -> usize {
    let (fitting, aligned) = (piece / len, batches_to_whole_lanes(len));
    if fitting >= aligned { fitting - fitting % aligned } else { fitting.max(1) }
}

/// About `count` batches of `len` elements, and if possible so many that no lanes are left over.
fn whole_lanes(count: usize, len: usize) -> usize {
    let (count, aligned) = (count.max(1), batches_to_whole_lanes(len));
    if aligned <= 4 * count && count * len <= LONGEST_LONE_BATCH {
        count.next_multiple_of(aligned)
    } else {
        count
    }
}

#[inline]
fn batches_to_whole_lanes(len: usize) -> usize {
    LANES >> len.trailing_zeros().min(LANES.ilog2())
}

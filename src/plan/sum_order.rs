//! Note [The reduction tree]: every choice that defines a reduction's bits.
//!
//! All follow from the operand's type, shape and memory order, and from nothing that the planner or
//! the threads decide. The operand is walked as `batches × reduced × width`, and each of the
//! `batches × width` results combines `reduced` elements. Those are cut into leaves of a fixed length,
//! which merge in a binary tree:
//!
//! ```text
//!            ┌───────┴───────┐
//!        ┌───┴───┐           │         A thread's segment is a power of two of leaves,
//!      ┌─┴─┐   ┌─┴─┐       ┌─┴─┐       so it is always a whole subtree.
//!      0   1   2   3       4   5
//! ```
//!
//! | Width | A leaf | Within it |
//! |---|---|---|
//! | 1 | [`row_leaf`] elements | `LeafReducer::fold` |
//! | 1, under [`SHORT_ROW`] elements | the row | `LeafReducer::fold_columns` |
//! | more | [`LEAF_ROWS`] rows, each of [`ReductionShape::interleaved`] real ones | `LeafReducer::fold_columns` |
//!
//! The order within a leaf is compiled into the reducers, so its constants stand beside them, in
//! `leaf.rs` and `reducers/` of the kernels crate.

use ufunctor_kernels::leaf::BYTES_WORTH_QUARTERING;
pub use ufunctor_kernels::leaf::LEAF_ROWS;

use crate::array::layout::Dims;
use crate::ir::{ReduceStep, Yield};

/// Rows shorter than this are transposed, so that the vector unit takes many at once.
pub const SHORT_ROW: usize = 16;
/// The bytes of elements in a leaf along a row.
const LEAF_BYTES: usize = 16 << 10;
/// Rows this long get longer leaves, which reducers read from memory faster.
const LONG_ROW: usize = 1 << 21;
/// Batches with fewer elements are not worth starting one by one, and count as more columns.
const SMALLEST_BATCH: usize = 512;
/// Narrower rows are interleaved until they are this wide, so that no width leaves lanes idle.
const NARROW: usize = 256;
/// Interleaving leaves at least this many rows.
const FEWEST_INTERLEAVED: usize = 8;

/// How a reduction sees its operand. Position `(batch * reduced + row) * width + column` of the walk
/// goes to result `batch * width + column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReductionShape {
    pub batches: usize,
    /// The elements behind each result. Never zero.
    pub reduced: usize,
    pub width: usize,
    /// This many consecutive rows count as one wide row, whose parts merge by halves at the end. Rows
    /// that are left over go into the last leaf. It is a power of two.
    pub interleaved: usize,
}

impl ReductionShape {
    /// The shape, and the order in which the axes are walked, outermost first.
    pub fn new(shape: &[usize], memory_order: &[usize], reduction: &ReduceStep) -> (Self, Dims) {
        let count = |axes: &[usize]| axes.iter().map(|&axis| shape[axis]).product::<usize>();
        let is_reduced = |axis: &usize| reduction.is_reduced[*axis];
        let inner = memory_order.iter().rposition(|axis| is_reduced(axis) && shape[*axis] > 1);
        let (outer, inner) = memory_order.split_at(inner.map_or(0, |last| last + 1));
        let (mut gone, mut batches): (Dims, Dims) = outer.iter().copied().partition(is_reduced);
        let mut columns = Dims::from_slice(inner);
        if reduction.yields == Yield::Position {
            gone.sort_unstable();
        }
        let reduced = count(&gone);
        if count(&columns) > 1 && reduced * count(&columns) < SMALLEST_BATCH {
            columns.insert_from_slice(0, &std::mem::take(&mut batches));
        }
        let width = count(&columns);
        // Scans and positions need the rows in order.
        let interleaved = if width > 1 && reduction.yields == Yield::Total {
            let most = 1 << (reduced / FEWEST_INTERLEAVED).max(1).ilog2();
            NARROW.div_ceil(width).next_power_of_two().min(most)
        } else {
            1
        };
        let order = batches.iter().chain(&gone).chain(&columns).copied().collect();
        (Self { batches: count(&batches), reduced, width, interleaved }, order)
    }

    /// Short rows as the columns of one batch, which gives the same bits. The reduced axes then go first.
    pub fn as_columns(self, reduction: &ReduceStep) -> Option<Self> {
        let is_short = self.width == 1 && self.reduced < SHORT_ROW;
        let columns = Self { batches: 1, width: self.batches, ..self };
        (is_short && reduction.yields != Yield::Running).then_some(columns)
    }

    pub fn results(&self) -> usize {
        self.batches * self.width
    }

    pub fn batch_len(&self) -> usize {
        self.reduced * self.width
    }

    pub fn len(&self) -> usize {
        self.batches * self.batch_len()
    }

    /// The whole rows of a batch after interleaving, and their width.
    pub fn wide_rows(&self) -> (usize, usize) {
        (self.reduced / self.interleaved, self.width * self.interleaved)
    }
}

/// The elements in a leaf along a row of `reduced` elements of `size` bytes. It is a power of two.
pub fn row_leaf(reduced: usize, size: usize) -> usize {
    // A float64 sum cannot afford a long leaf's many roundings in a row.
    (if reduced >= LONG_ROW && size <= 4 { BYTES_WORTH_QUARTERING } else { LEAF_BYTES }) / size
}

/// The elements that are added to one set of `bins`, out of `len`. The sets are added up in order, and
/// take 16 MiB at most unless there are only two.
pub fn count_segment(len: usize, bins: usize) -> usize {
    let most = ((2 << 20) / bins).clamp(2, 256);
    let segments = (len / bins.saturating_mul(4).max(8192)).clamp(1, most);
    len.div_ceil(1 << segments.ilog2()).next_multiple_of(1024)
}

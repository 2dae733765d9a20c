//! Cutting a shape into tiles of lines, for kernels that find their own inputs.

use ufunctor_kernels::isa::LANES;

use super::tuning::{FEWEST_UNITS_TIMED, LINE_TILE, SHORT_LINE};
use crate::array::layout::Dims;

/// A box of positions, whose lines all run along one axis.
pub struct Patch {
    pub start: Dims,
    pub shape: Dims,
    /// Its axes in the order of the walk, outermost first. The lines run along the last.
    pub order: Dims,
    /// The shape of its tiles, each of which is a unit.
    pub tile: Dims,
}

/// Patches, each with the index of its first unit.
#[derive(Default)]
pub struct Patches {
    pub all: Vec<(usize, Patch)>,
    pub units: usize,
}

impl Patch {
    /// A patch of an array whose axes lie in `memory_order`. It is not empty, and has an axis.
    pub fn new(start: Dims, shape: Dims, memory_order: &[usize]) -> Self {
        let inner = memory_order[memory_order.len() - 1];
        // The vector unit needs long lines, which repays scattering their results.
        let longest = memory_order.iter().copied().max_by_key(|&axis| shape[axis]).unwrap_or(inner);
        let along = if shape[inner] >= LANES { inner } else { longest };
        let order =
            memory_order.iter().copied().filter(|&axis| axis != along).chain([along]).collect();
        let mut patch = Self { start, tile: shape.clone(), shape, order };
        let share = patch.shape.iter().product::<usize>() / (2 * FEWEST_UNITS_TIMED);
        let len = share.clamp(LINE_TILE.start, LINE_TILE.end);
        patch.cut(if along == inner { len } else { SHORT_LINE }, len);
        patch
    }

    /// The axis that its lines run along.
    #[inline]
    pub fn along(&self) -> usize {
        self.order[self.order.len() - 1]
    }

    /// Makes tiles of about `len` elements, in lines of at most about `line`.
    pub fn cut(&mut self, line: usize, len: usize) {
        let (along, all) = (self.along(), self.shape[self.along()]);
        self.tile[along] = all.div_ceil(all.div_ceil(line)).next_multiple_of(LANES).min(all);
        let mut room = len / self.tile[along];
        for &axis in self.order.iter().rev().skip(1) {
            self.tile[axis] = room.clamp(1, self.shape[axis]);
            room /= self.tile[axis];
        }
    }

    /// Sets the start and the shape of the tile with this index.
    #[inline]
    pub fn locate(&self, mut index: usize, start: &mut Dims, shape: &mut Dims) {
        start.clone_from(&self.start);
        shape.clone_from(&self.tile);
        for &axis in self.order.iter().rev() {
            let (all, tile) = (self.shape[axis], self.tile[axis]);
            if tile < all {
                let count = all.div_ceil(tile);
                let skipped = index % count * tile;
                (start[axis], shape[axis]) = (start[axis] + skipped, tile.min(all - skipped));
                index /= count;
            }
        }
    }
}

impl Patches {
    pub fn push(&mut self, patch: Patch) {
        let tiles = patch.shape.iter().zip(&patch.tile).map(|(all, &tile)| all.div_ceil(tile));
        let first = self.units;
        self.units += tiles.product::<usize>();
        self.all.push((first, patch));
    }

    /// The index of the patch that has this unit, and the unit's index within it.
    #[inline]
    pub fn find(&self, unit: usize) -> (usize, usize) {
        let index = self.all.partition_point(|&(first, _)| first <= unit) - 1;
        (index, unit - self.all[index].0)
    }
}

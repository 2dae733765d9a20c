//! Finding programs that only move runs of elements, and so need no scratch and no blocks.

use super::tuning::SHORTEST_GATHERED_ROW_BYTES;
use super::{Pattern, Program, Store};
use crate::ir::Lookup;

#[derive(Clone, Copy)]
pub enum Runs {
    /// The one load is an extension, and is copied.
    Extended,
    /// The one step gathers rows of this many consecutive elements.
    Rows(usize),
}

impl Runs {
    pub(super) fn new(program: &Program, stores: &[Store]) -> Option<Self> {
        let ([step], [store]) = (&program.steps[..], stores) else { return None };
        if store.stream.pattern != Pattern::Contiguous || program.reads(store.stream.source) {
            return None;
        }
        let loads = step.inputs().iter().map(|&slot| program.loads.get(slot as usize));
        let loads: Vec<_> = loads.collect::<Option<_>>()?;
        if step.of.is_copy() {
            return (loads[0].pattern == Pattern::Extended).then_some(Self::Extended);
        }
        let Some(Lookup::Gather(_)) = step.of.lookup else { return None };
        let ((len, stride), size) = (loads[0].elements.axes[0], store.stream.size());
        let is_constant = |&(own, stride): &(usize, isize)| stride == 0 && own.is_multiple_of(len);
        let has_rows = stride == size as isize
            && len * size >= SHORTEST_GATHERED_ROW_BYTES
            && loads[1..].iter().all(|of| of.is_in_memory() && is_constant(&of.elements.axes[0]));
        has_rows.then_some(Self::Rows(len))
    }
}

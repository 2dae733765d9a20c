//! Planning a walk row by row.
//!
//! Finding a block from its position costs as much as adding two hundred elements. Along rows, each
//! operand's address just moves on by its row stride.

use ufunctor_kernels::isa::LANES;

use super::tuning::{LONGEST_ROW, SHORTEST_ROW};
use super::{Pattern, Program, Store, Stream};
use crate::ir::Cost;

pub struct Rows {
    /// The elements in a row.
    pub len: usize,
    /// The rows that follow one another evenly, in every operand.
    pub in_plane: usize,
    /// The loads and stores, with their slots. First come the loads that are constant along a row,
    /// and last the stores that go around the caches.
    pub operands: Vec<(usize, Stream)>,
    pub constant_count: usize,
    pub bypassing_count: usize,
}

impl Rows {
    /// The rows of a program, if it has rows worth taking.
    pub(super) fn new(program: &Program, stores: &[Store]) -> Option<Self> {
        let streams = || program.loads.iter().chain(stores.iter().map(|store| &store.stream));
        let is_direct = |stream: &Stream| {
            let stride = stream.elements.axes[0].1;
            stream.is_in_memory() && (stride == 0 || stride == stream.size() as isize)
        };
        let len = streams().map(|stream| stream.elements.axes[0].0).min()?;
        // A row that is not whole lanes ends in a block that steps back, and so computes some elements
        // twice. That needs their operands unchanged, and no user's functor to see it.
        let has_tail = !len.is_multiple_of(LANES);
        let may_repeat = !stores.iter().any(|store| program.reads(store.stream.source))
            && program.steps.iter().all(|step| step.of.cost != Cost::Unknown);
        let gathers = streams().filter(|stream| stream.pattern == Pattern::Rows).count();
        let shortest = (SHORTEST_ROW << usize::from(has_tail)).checked_div(gathers)?.max(2 * LANES);
        let is_suited = (shortest..=LONGEST_ROW).contains(&len)
            && stores.iter().all(|store| store.is_direct || store.bypasses_cache)
            && streams().all(|stream| is_direct(stream) && stream.elements.axes[0].0 % len == 0)
            && (may_repeat || !has_tail);
        if !is_suited {
            return None;
        }
        let in_plane =
            streams().map(|stream| stream.across_rows(len).0).reduce(num_integer::gcd)?;
        let loads = program.loads.iter().cloned().enumerate();
        let (mut operands, moving): (Vec<_>, Vec<_>) =
            loads.partition(|(_, stream)| stream.elements.axes[0].1 == 0);
        let constant_count = operands.len();
        operands.extend(moving);
        for bypasses in [false, true] {
            let all = program.results.iter().zip(stores);
            let own = all.filter(|(_, store)| store.bypasses_cache == bypasses);
            operands.extend(own.map(|(&slot, store)| (slot, store.stream.clone())));
        }
        let bypassing_count = stores.iter().filter(|store| store.bypasses_cache).count();
        Some(Self { len, in_plane, operands, constant_count, bypassing_count })
    }
}

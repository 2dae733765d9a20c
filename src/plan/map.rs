//! A program with its stores, and the choice of how to walk them.

use super::tuning::{BYTES_WORTH_BYPASSING, MOST_CONTIGUOUS_SLOTS, is_row_worth_blocks};
use super::{Call, Chain, Pattern, Program, Rows, Runs, Source, Stream, Tiles};

/// Stores one element of each of a program's results per position.
pub struct Map {
    pub program: Program,
    /// One for each of the program's results.
    pub stores: Vec<Store>,
    pub len: usize,
    pub walk: Walk,
    /// Blocks end where rows of this length do, so that they need no gather.
    pub row: Option<usize>,
    /// The program's scratch, and after it the tiles'.
    pub scratch_bytes: usize,
}

pub struct Store {
    pub stream: Stream,
    /// Whether the step may write the array itself: no later step reads the old values.
    pub is_direct: bool,
    /// Whether the stores go around the caches.
    pub bypasses_cache: bool,
}

/// How a map finds its operands. Each has a file in `run/walk`.
pub enum Walk {
    /// One call on consecutive elements, which needs no scratch and no blocks.
    Contiguous,
    /// Runs of elements, copied from where they lie to where they belong.
    Runs(Runs),
    /// Row by row, where every operand is consecutive or constant along a row.
    Rows(Rows),
    /// In tiles, for loads that are consecutive down the columns.
    Tiles(Tiles),
    /// Block by block, for any strides.
    General,
}

impl Map {
    /// `may_bypass` says which stores nothing in the pass reads, on a CPU that can go around the caches.
    pub fn new(
        program: Program,
        streams: Vec<Stream>,
        len: usize,
        may_bypass: impl Fn(Source) -> bool,
    ) -> Self {
        let all = || program.loads.iter().chain(&streams);
        // A load from scratch stands for the loads that an earlier phase made it from.
        let moved = all()
            .filter(|of| !of.has_repeats())
            .map(Stream::size)
            .sum::<usize>()
            .saturating_mul(len);
        let row =
            all().filter_map(Stream::direct_row).filter(|&row| is_row_worth_blocks(row)).min();
        let store = |(stream, &slot): (Stream, &usize)| {
            let (source, is_read) = (stream.source, program.reads(stream.source));
            let bypasses_cache = moved >= BYTES_WORTH_BYPASSING && !is_read && may_bypass(source);
            let is_direct =
                !bypasses_cache && (!is_read || program.is_made_after_reading(slot, source));
            Store { stream, is_direct, bypasses_cache }
        };
        let stores: Vec<Store> = streams.into_iter().zip(&program.results).map(store).collect();
        let mut scratch_bytes = program.scratch_bytes;
        let walk = if is_one_contiguous_call(&program, &stores) {
            Walk::Contiguous
        } else if let Some(runs) = Runs::new(&program, &stores) {
            Walk::Runs(runs)
        } else if let Some(tiles) = Tiles::new(&program.loads, len, &mut scratch_bytes) {
            Walk::Tiles(tiles)
        } else {
            Rows::new(&program, &stores).map_or(Walk::General, Walk::Rows)
        };
        Self { program, stores, len, walk, row, scratch_bytes }
    }

    /// A map whose results stay in the program's scratch, a block at a time.
    pub fn in_scratch(program: Program, len: usize) -> Self {
        let scratch_bytes = program.scratch_bytes;
        Self { program, stores: Vec::new(), len, walk: Walk::General, row: None, scratch_bytes }
    }

    /// A lower bound on the cost of all positions.
    #[inline]
    pub fn effort(&self) -> usize {
        self.len.saturating_mul(self.program.effort)
    }
}

fn is_one_contiguous_call(program: &Program, stores: &[Store]) -> bool {
    let is_result = |&slot: &u32| program.results.contains(&(slot as usize));
    let writes_only_results = match &program.calls[..] {
        [Call::Kernel(_)] => {
            !program.steps[0].of.on_parts && program.steps[0].outputs().iter().all(is_result)
        }
        [Call::Chain(Chain { instructions, .. })] => {
            let mut stores = instructions.iter().filter(|of| of.action().stores());
            stores.all(|store| is_result(&store.slots()[0]))
        }
        _ => false,
    };
    writes_only_results
        && program.homes.len() <= MOST_CONTIGUOUS_SLOTS
        && program.loads.iter().all(|load| load.pattern == Pattern::Contiguous)
        && stores.iter().all(|store| store.is_direct && store.stream.pattern == Pattern::Contiguous)
}

//! The constants that only change speed. Those that change a result's bits are in `sum_order`.
//!
//! Costs count float32 additions on data in the first-level cache.

use std::ops::Range;
use std::time::Duration;

use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::isa::memory::LINE;

use crate::ir::Cost;

// What is stored.

/// What a step on float32 usually costs. A slow one is set to cost more than any store, since some
/// cost several times as much and nothing here tells them apart.
pub fn usual_cost(cost: Cost) -> f64 {
    match cost {
        Cost::Cheap => 1.0,
        Cost::Dividing => 3.0,
        Cost::Slow => 12.0,
        Cost::Unknown => 1e4,
    }
}

/// The extra cost of a load that is not consecutive, or of counting out an index.
pub const GATHER_COST: f64 = 2.0;
/// The cost of each operand after a step's first, which a stored result would not load again.
pub const LOAD_COST: f64 = 0.5;

/// The cost of writing four bytes of an array of this size, and reading them back.
pub fn store_cost(bytes: usize) -> f64 {
    if bytes <= 1 << 20 { 2.0 } else { 8.0 }
}

/// The cost of starting a pass and allocating its result.
pub const PASS_COST: f64 = 1500.0;
/// A value that is needed in more ways than this is stored, which keeps planning linear.
pub const MOST_USES: usize = 12;
/// A step that would keep this many large temporaries alive is stored, so that they can be freed.
pub const MOST_HELD: usize = 4;
/// The size from which a temporary counts as large.
pub const BYTES_WORTH_FREEING: usize = 64 << 10;
/// The copies of inputs that save gathers are all alive together, and should stay in the caches.
pub const MOST_PACKED_BYTES: usize = 4 << 20;

// What shares a pass.

/// These bound a pass's scratch, and the time that it takes to see whether a task can join it.
pub const MOST_TASKS: usize = 48;
pub const MOST_PHASES: usize = 16;
/// The bytes of one batch, in all that a pass of slabs reads again or keeps, that the second-level
/// cache will hold.
pub const MOST_BATCH_BYTES: usize = 512 << 10;
/// The most columns in a slab, which has a state for each.
pub const WIDEST_SLAB: usize = 2048;
/// Threads take whole slabs, so batches longer than this need to be many.
pub const LONGEST_LONE_BATCH: usize = 16 << 10;
pub const FEWEST_LONG_BATCHES: usize = 8;
/// The shortest run of consecutive elements that is worth storing out of memory order.
pub const SHORTEST_STORED_RUN: usize = 64;

// How a fold is cut.

/// The bytes of one value in a slab. Starting a slab's phases costs more than falling back on the
/// second-level cache, so slabs are small only to give the threads enough of them.
pub const SLAB_BYTES: Range<usize> = 16 << 10..64 << 10;
/// The bytes of one value in a piece that goes down the columns, or into a scan.
pub const PIECE_BYTES: usize = 16 << 10;
/// A transposed operand needs this many rows in a piece to use whole cache lines, within this size.
pub const TRANSPOSED_ROWS: usize = 16;
pub const MOST_TRANSPOSED_PIECE_BYTES: usize = 256 << 10;
/// The bytes of states that are worked on together.
pub const STATE_BYTES: usize = 16 << 10;
/// The columns of a piece that must be a whole leaf high, and is not read where it lies.
pub const WHOLE_LEAF_COLUMNS: usize = 256;
/// A scan has only its columns to share between threads, and takes this many at least.
pub const FEWEST_SCANNED_COLUMNS: usize = 512;
/// The results of one unit repay the phases that finish them from about this many on.
pub const MOST_UNIT_ROWS: usize = 8 * LANES;
/// With fewer units than this, the reduced axes are split between units too. A large fold has several
/// for each core of a large machine.
pub fn wanted_units(len: usize) -> usize {
    (len >> 17).clamp(64, 1024)
}
/// Partial states pass between cores, so each segment must have far more rows than one.
pub const SHORTEST_SEGMENT: usize = 128;
pub const MOST_PARTIAL_BYTES: usize = 512 << 10;

// Programs.

/// The bytes that the blocks of all operands should take together, to stay in the first-level cache,
/// and the range of one block's.
pub const WORKING_BYTES: usize = 24 << 10;
pub const BLOCK_BYTES: Range<usize> = 2048..4096;
/// From this length on, elements come from memory. Blocks are then halved, which keeps more streams
/// in flight, and slabs prefetch.
pub const LEN_BEYOND_CACHE: usize = 1 << 21;
/// What a block prefetches. A core would stall on more cache lines at once.
pub const PREFETCHED_BYTES: usize = 16 * LINE;
/// The scratch that a program may take, which makes the blocks of a huge one shorter.
pub const MOST_PROGRAM_BYTES: usize = 256 << 10;
/// The most steps that the accumulator takes at once. Each needs up to three instructions.
pub const LONGEST_CHAIN: usize = 24;
pub const MOST_INSTRUCTIONS: usize = 3 * LONGEST_CHAIN;
/// A pattern of at most these bytes, repeated this often, is laid out once instead of fetched.
pub const LONGEST_PERIOD: usize = 4096;
pub const FEWEST_PERIODS: usize = 8;

// Walks.

/// A pass that moves this much would only push its own results out of the caches.
pub const BYTES_WORTH_BYPASSING: usize = 28 << 20;
/// With up to this many threads, a costly function for each load leaves memory the time for ordinary
/// stores, and the copy that goes around the caches would only add a tenth.
pub const FEW_THREADS: usize = 4;

/// The most slots of a program that walks contiguously, with them on its stack.
pub const MOST_CONTIGUOUS_SLOTS: usize = 16;

/// Whether a block per row beats gathering several rows to a block. The end of a row that is not
/// whole lanes costs a block of its own.
pub fn is_row_worth_blocks(row: usize) -> bool {
    row >= if row.is_multiple_of(LANES) { 96 } else { 600 }
}

/// The shortest row of whole lanes that is worth taking by itself to save one operand's gather.
pub const SHORTEST_ROW: usize = 96;
/// A gathered row of this size is worth finding and copying by itself.
pub const SHORTEST_GATHERED_ROW_BYTES: usize = 32;
/// Threads take whole rows, so longer ones could leave some idle.
pub const LONGEST_ROW: usize = 8192;

/// The bytes down and across a tile of a matrix. A small one wants tiles that stay in the first-level
/// cache, and a large one wants long runs of memory in both directions.
pub fn tile_bytes(matrix_bytes: usize) -> (usize, usize) {
    if matrix_bytes <= 1 << 20 { (LINE, 1024) } else { (8 * LINE, 2048) }
}

/// The scratch for a program's transposed tiles. Further operands are gathered.
pub const MOST_PANEL_BYTES: usize = 512 << 10;
/// Rows up to this length that are not whole lanes run together, to spare padding each.
pub const LONGEST_JOINED_ROW: usize = 512;

/// The elements in a tile of lines, for a stencil or `parallel_for`.
pub const LINE_TILE: Range<usize> = 256..8192;
/// The elements in a line that goes through scratch.
pub const SHORT_LINE: usize = 512;
/// The scratch for a stencil's tiles with their halos, unless a block's alone is more.
pub const MOST_HALO_BYTES: usize = 256 << 10;

// Windows.

/// The bytes that a window stores. They should still be in a cache when they are written out.
pub const WINDOW_BYTES: usize = 1 << 20;
/// A result whose shortest window is larger than this is held whole.
pub const MOST_WINDOW_BYTES: usize = 32 << 20;
pub const STRETCHES_PER_THREAD: usize = 2;
/// Progress is told, and work can be stopped, after about this much effort.
pub const EFFORT_PER_WINDOW: usize = 1 << 25;
/// A call of this much effort takes long enough for its caller to want to stop it.
pub const EFFORT_WORTH_WATCHING: usize = 1 << 30;
/// A stretch of more effort than this can be stopped from within, which costs starting a thread.
pub const LONGEST_UNWATCHED_STRETCH: usize = 1 << 27;
pub const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A plan for a file is slow to store a value of this size, since that decides what fits in memory.
pub const BYTES_WORTH_SPARING: usize = 16 << 20;
pub const SPARING_FACTOR: f64 = 64.0;

// Threads.

/// A lower bound on a step's cost, from which the pool decides whether to share or time a pass.
#[inline]
pub fn least_cost(cost: Cost) -> usize {
    match cost {
        Cost::Cheap | Cost::Dividing => 1,
        Cost::Slow => 4,
        Cost::Unknown => 32,
    }
}

/// No built-in function is worth sharing below this length, so nothing is estimated.
pub const SHORT_CALL: usize = 1000;
/// A unit is whole cache lines of any type, and small enough for a costly program to be shared.
pub const SHORTEST_UNIT: usize = LINE;
pub const LONGEST_UNIT: usize = 4096;
/// From this many elements on, aligning the stores repays a short first block.
pub const LEN_WORTH_ALIGNING: usize = 8192;
/// The most scratch that a thread keeps between calls, in one piece.
pub const MOST_KEPT_SCRATCH: usize = 1 << 20;

/// Effort is the sum of least costs, so a lower bound on time. The fastest cores do about this much.
pub const EFFORT_PER_MICROSECOND: usize = 15_000;
/// From this effort on, reading the clock twice costs under a twentieth. The first units are then
/// timed, if they are a small enough part.
pub const EFFORT_WORTH_TIMING: usize = 16_000;
pub const FEWEST_UNITS_TIMED: usize = 8;
/// With less effort than this, a sample would mostly time the start of the pass.
pub const SHORTEST_SAMPLE: usize = EFFORT_WORTH_TIMING / 4;
/// Handing work to a thread that is awake costs one microsecond, or three if the cores share no cache.
pub const EFFORT_WORTH_POSTING: usize = 48_000;
pub const TIME_WORTH_POSTING: Duration = Duration::from_micros(6);
/// Waking a thread costs the caller up to a tenth of this.
pub const EFFORT_WORTH_WAKING: usize = 1_500_000;
pub const TIME_WORTH_WAKING: Duration = Duration::from_micros(90);
/// Taking over a part of another thread's segment moves its data between caches, in this call and
/// again in the next, so claims are long enough to repay that.
pub const EFFORT_PER_CLAIM: Range<usize> = 64_000..500_000;
/// Threads join a pass one after another, each taking this long, so the best count grows as a root.
pub const EFFORT_TO_JOIN: usize = 1500;
/// What the caller gets done before a helper has started.
pub const HEAD_START: usize = 4_000;
/// How long a worker watches for another task before it sleeps, which is about what waking it takes,
/// and how much of that it spends without offering its core to other threads.
pub const LINGER: Duration = Duration::from_micros(60);
pub const EAGER: Duration = Duration::from_micros(5);
/// A caller that waits for its helpers spins this often, since most are nearly done. It then yields up
/// to this count, and then naps.
pub const SPINS: u32 = 200;
pub const YIELDS: u32 = 1000;
/// The longest that a waiting thread can be late.
pub const LONGEST_NAP: Duration = Duration::from_millis(1);

// Reuse.

/// Smaller freed buffers are recycled well by the system allocator.
pub const LEAST_CACHED_BYTES: usize = 128 << 10;
/// Enough for the results and temporaries of a loop's body, and few enough to search.
pub const MOST_CACHED_BUFFERS: usize = 16;
/// The plans that one cache keeps, which it searches one by one.
pub const MOST_PLANS: usize = 16;
/// A longer expression is planned each time, since finding its plan recurses and searches lists.
pub const MOST_TOKENS: usize = 600;

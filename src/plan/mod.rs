//! Pure functions from a typed graph to a [`Plan`]: passes over buffers, for operands of given types
//! and layouts.
//!
//! `fuse` decides what is stored and what shares a pass. `assemble` gives each value a buffer and each
//! phase a `program`, `map` picks its walk, and `cut` sizes the work of one thread. `windows` cuts
//! a pass whose results go to a file.

mod assemble;
mod chains;
mod constants;
mod cut;
mod explain;
mod fuse;
mod map;
mod patches;
mod phase;
mod program;
mod registers;
mod rows;
mod runs;
mod stencil;
mod stream;
pub(crate) mod sum_order;
#[cfg(test)]
mod tests;
mod tiles;
pub(crate) mod tuning;
mod verify;
mod windows;

use smallvec::SmallVec;
use ufunctor_kernels::loops::ReducerKernel;
use ufunctor_kernels::registry::Settings;

pub(crate) use self::constants::{Constants, SPLAT_BYTES};
pub(crate) use self::cut::{Cut, batches_in_piece};
pub(crate) use self::map::{Map, Store, Walk};
pub(crate) use self::patches::{Patch, Patches};
pub(crate) use self::program::{Call, Chain, Home, Program, Step};
pub(crate) use self::rows::Rows;
pub(crate) use self::runs::Runs;
pub(crate) use self::stencil::{Placed, StencilPass};
pub(crate) use self::stream::{Pattern, Source, Stream};
use self::sum_order::ReductionShape;
pub(crate) use self::tiles::Tiles;
pub(crate) use self::windows::{Stretch, Windows};
use crate::array::Raw;
use crate::array::layout::Layout;
use crate::array::strided::Strided;
use crate::ir::{Given, Graph, Value};
use crate::{DType, Result};

/// What a plan is for.
pub(crate) enum Goals {
    /// New arrays.
    Results(Vec<Value>),
    /// A value for each output, of its type and shape. If `is_atomic`, whatever can fail is done before
    /// any output is written.
    Outputs { values: Vec<Value>, is_atomic: bool },
}

/// A computation that can be run many times.
pub(crate) struct Plan {
    pub settings: Settings,
    pub inputs: usize,
    pub outputs: usize,
    /// The inputs come first, and then the outputs.
    pub buffers: Vec<Buffer>,
    pub constants: Constants,
    pub passes: Vec<Pass>,
    pub results: Vec<ResultBuffer>,
    /// Whether it suits only the values that the inputs had when it was made.
    pub depends_on_values: bool,
}

/// Memory that outlasts a pass.
pub(crate) enum Buffer {
    Given(Given),
    /// This many elements, which passes fill before any reads them.
    Temporary(DType, usize),
}

/// A temporary that is handed out, whole, as a result.
pub(crate) struct ResultBuffer {
    pub buffer: usize,
    pub dtype: DType,
    pub layout: Layout,
}

/// One walk over some elements, shared between threads.
pub(crate) struct Pass {
    /// What its streams' [`Source::Operand`] stand for.
    pub operands: SmallVec<[Operand; 4]>,
    pub work: Work,
    /// The temporaries that are first written here, and those that are last used here.
    pub allocates: SmallVec<[usize; 2]>,
    pub frees: SmallVec<[usize; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    /// The plan's buffer with this index.
    Buffer(usize),
    /// Elements of `size` bytes in the order of the walk, of which each thread holds only those that it
    /// is working on, in `bytes` at `offset` in its scratch.
    Scratch { extent: Extent, size: usize, offset: usize, bytes: usize },
}

pub(crate) enum Work {
    Map(Map),
    Fold(Fold),
    Stencil(StencilPass),
    Count(CountPass),
}

/// A pass that adds elements to bins, or packs bools into words.
pub(crate) struct CountPass {
    /// Its results are the indices, and the weights if there are any.
    pub map: Map,
    pub bins: Stream,
    /// The elements that share one set of bins.
    pub segment: usize,
    /// Whether the one result is bools, and the bins are the words for their bits.
    pub packs: bool,
}

impl CountPass {
    /// A lower bound on the cost of adding one element.
    pub const EFFORT: usize = 6;

    /// The elements from one segment's bins to the next's, which keeps two threads off any cache line.
    pub fn pitch(&self) -> usize {
        self.bins.elements.len() + 2 * ufunctor_kernels::isa::memory::LINE / self.bins.size()
    }
}

/// A pass that reduces, scans, or reads a join as it makes it. See Note [Slabs] in `fuse/passes`.
pub(crate) struct Fold {
    pub shape: ReductionShape,
    pub phases: Vec<Phase>,
    pub cut: Cut,
    /// The cost of the whole pass, for the pool.
    pub effort: usize,
    /// Elements from memory, of which each slab fetches the next one's while it computes.
    pub prefetched: Option<Stream>,
}

/// What a phase runs over, and how much of a value a thread holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// The elements of some whole batches.
    Elements,
    /// The elements that one part of a join gives to some whole batches.
    Part,
    /// The results of some batches, or of some columns of one.
    Results,
    /// The elements that a sink takes at once. Such a phase follows each piece of the scan before it.
    Pieces,
}

/// Steps that store, and then sinks that read.
pub(crate) struct Phase {
    pub extent: Extent,
    pub map: Option<Map>,
    pub sinks: Vec<Sink>,
    /// Where the map's scratch starts in the thread's.
    pub scratch: usize,
}

/// A reduction or a scan.
pub(crate) struct Sink {
    pub reducer: ReducerKernel,
    pub is_scan: bool,
    /// One for each of the reducer's inputs.
    pub elements: SmallVec<[Stream; 1]>,
    /// Where each of the reducer's outputs goes. All are contiguous.
    pub totals: Vec<Stream>,
    /// Where its states start in the thread's scratch.
    pub states: usize,
}

impl Fold {
    /// Whether a fold of these phases goes over its elements more than once.
    fn has_slabs(phases: &[Phase]) -> bool {
        phases[1..].iter().any(|phase| phase.extent == Extent::Elements)
    }
}

impl Goals {
    fn outputs(&self) -> &[Value] {
        if let Goals::Outputs { values, .. } = self { values } else { &[] }
    }
}

impl Plan {
    /// Plans the computation of `goals`.
    pub fn new(mut graph: Graph, mut goals: Goals) -> Result<Self> {
        let (tasks, grouping) = fuse::fuse(&mut graph, &mut goals);
        let plan = assemble::assemble(graph, &goals, tasks, &grouping)?;
        if cfg!(debug_assertions)
            && let Err(fault) = verify::verify(&plan)
        {
            panic!("the planner made a wrong plan: {fault}\n{}", plan.explain(&[]));
        }
        Ok(plan)
    }

    /// Whether the plan was made for operands of these types and layouts, on such a device.
    #[inline]
    pub fn fits(&self, inputs: &[&Raw], outputs: &[&Raw], settings: Settings) -> bool {
        let is = |(raw, buffer): (&&Raw, &Buffer)| {
            matches!(buffer, Buffer::Given(Given::Operand(dtype, layout))
                if *dtype == raw.dtype() && layout.is_same(raw.layout()))
        };
        settings == self.settings
            && (inputs.len(), outputs.len()) == (self.inputs, self.outputs)
            && inputs.iter().zip(&self.buffers).all(is)
            && outputs.iter().zip(&self.buffers[self.inputs..]).all(is)
    }
}

impl Buffer {
    /// The offsets of its bytes from its first element, and the number of its elements.
    pub fn extent(&self) -> (std::ops::Range<isize>, usize) {
        match self {
            Buffer::Temporary(dtype, len) => (0..(len * dtype.size()) as isize, *len),
            Buffer::Given(given) => {
                let (dtype, layout) = given.type_and_layout();
                (Strided::new(layout, 0..layout.shape.len(), dtype.size()).reach(), layout.len())
            }
        }
    }
}

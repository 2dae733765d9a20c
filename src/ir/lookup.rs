//! Steps that look their results up, and the nodes that they make.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use ufunctor_kernels::functor::MAX_INPUTS;
use ufunctor_kernels::loops::Loop;
use ufunctor_kernels::loops::lookup::KEY_TYPES;
use ufunctor_kernels::positions::Positions;
use ufunctor_kernels::search::Search;

use super::step::bits_of_size;
use super::{Cost, Graph, Identity, Kind, Node, Step, Value};
use crate::array::layout::{Dims, Layout, checked_len};
use crate::{DType, Result, bail};

/// What the executor does for a step that has no kernel of its own.
#[derive(Clone)]
pub(crate) enum Lookup {
    /// The first operand is a view of a [table](Kind::Table), and each other moves it along one axis.
    Gather(SmallVec<[PickedAxis; 1]>),
    /// The place of the second operand in the first, which is a table of this many consecutive entries.
    Search(Search, usize),
    /// The position of a mask's true element with the operand's rank.
    Locate(Arc<Positions>),
}

/// An axis of a table that indices pick along.
#[derive(Clone, Copy)]
pub(crate) struct PickedAxis {
    pub len: usize,
    /// In bytes.
    pub stride: isize,
    pub origin: Origin,
}

impl PickedAxis {
    /// What is added to a negative index.
    pub fn wrap(&self) -> i64 {
        let is_unsigned = matches!(self.origin, Origin::Given { is_unsigned: true, .. });
        if is_unsigned { 0 } else { self.len as i64 }
    }
}

/// Where indices come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// They were worked out here, so they are within bounds.
    Derived,
    /// A user gave them for this axis, and they were of an unsigned type or not.
    Given { axis: usize, is_unsigned: bool },
}

/// Indices along one axis of an array. They are int64, in the shape of the result.
pub(crate) struct Pick {
    pub axis: usize,
    pub indices: Value,
    pub origin: Origin,
}

/// For each size of element, the inputs of a gather with the most indices.
static GATHER_INPUTS: [[DType; MAX_INPUTS]; 5] = {
    let (mut all, mut index) = ([[DType::Int64; MAX_INPUTS]; 5], 0);
    while index < all.len() {
        all[index][0] = bits_of_size(1 << index);
        index += 1;
    }
    all
};

static SEARCH_INPUTS: [[DType; 2]; 5] = {
    let [a, b, c, d, e] = KEY_TYPES;
    [[a; 2], [b; 2], [c; 2], [d; 2], [e; 2]]
};

impl Lookup {
    /// The length and stride of each axis that it reads along in its table, of elements of `size` bytes.
    pub fn axes(&self, size: usize) -> Dims<(usize, isize)> {
        match self {
            Lookup::Gather(axes) => axes.iter().map(|axis| (axis.len, axis.stride)).collect(),
            &Lookup::Search(_, entries) => smallvec![(entries, size as isize)],
            Lookup::Locate(_) => Dims::new(),
        }
    }
}

impl Graph {
    /// The elements of `source` at some indices, as a row-major array. For each axis of the result,
    /// `walked` has the axis of the source that goes with it, if one does. Every other is picked along.
    pub fn gather(
        &mut self,
        source: &Value,
        picks: &[Pick],
        walked: &[Option<usize>],
    ) -> Result<Value> {
        let shape: Dims = picks[0].indices.shape().into();
        let len = checked_len(&shape, source.dtype.size())?;
        if picks.len() >= MAX_INPUTS {
            bail!(Size, "a subscript has at most {} arrays, not {}", MAX_INPUTS - 1, picks.len());
        } else if len == 0 {
            return self.nothing(source.dtype, &shape);
        } else if let Some(empty) = picks.iter().find(|pick| source.shape()[pick.axis] == 0) {
            let axis =
                if let Origin::Given { axis, .. } = empty.origin { axis } else { empty.axis };
            bail!(Shape, "every index is out of bounds for axis {axis} with size 0");
        }
        let along_walked = |layout: &Layout| -> Layout {
            let stride = |axis: &Option<usize>| axis.map_or(0, |axis| layout.strides[axis]);
            shape.iter().copied().zip(walked.iter().map(stride)).collect()
        };
        let moves = |of: &Value| picks.iter().any(|pick| of.layout.strides[pick.axis] != 0);
        let gather = |graph: &mut Self, of: &Value| {
            let table = graph.table(of);
            let axis = |pick: &Pick| {
                let (len, stride) = (table.shape()[pick.axis], table.layout.strides[pick.axis]);
                PickedAxis { len, stride, origin: pick.origin }
            };
            let axes = picks.iter().map(axis).collect();
            let view = Value { layout: along_walked(&table.layout), ..table };
            let indices = picks.iter().map(|pick| pick.indices.clone());
            graph.gather_step(axes, [view].into_iter().chain(indices).collect())
        };
        // Picking from a step's operands saves storing its result, and computing the rest of that.
        let is_cheaper = |sources: &[Value]| {
            let gathers = sources.iter().filter(|of| moves(of)).count();
            gathers > 0 && gathers.saturating_mul(len) <= source.len()
        };
        let picked = match self.recipe(source).filter(|recipe| is_cheaper(&recipe.sources)) {
            Some(recipe) => self.remake(&recipe, |graph, of| match moves(of) {
                true => gather(graph, of),
                false => Ok(Value { layout: along_walked(&of.layout), ..*of }),
            })?,
            None => gather(self, source)?,
        };
        Ok(self.in_order(&picked, &Dims::from_iter(0..shape.len())))
    }

    fn gather_step(
        &mut self,
        axes: SmallVec<[PickedAxis; 1]>,
        operands: Vec<Value>,
    ) -> Result<Value> {
        let dtype = operands[0].dtype;
        let inputs = &GATHER_INPUTS[dtype.size().ilog2() as usize][..operands.len()];
        let words = |axis: &PickedAxis| {
            let origin = match axis.origin {
                Origin::Derived => u64::MAX,
                Origin::Given { axis, is_unsigned } => 2 * axis as u64 + u64::from(is_unsigned),
            };
            [axis.len as u64, axis.stride as u64, origin]
        };
        let identity = axes.iter().flat_map(words).collect();
        let can_fail = axes.iter().any(|axis| axis.origin != Origin::Derived);
        self.checks_values |= can_fail;
        let step = self.lookup_step("gather", Lookup::Gather(axes), inputs, &inputs[..1]);
        let step = Step { can_fail, cost: Cost::Dividing, ..step };
        Ok(self.call((step, identity), &operands, &[dtype])?.remove(0))
    }

    /// The int64 place of each key in a sorted vector. Both are of one of the [`KEY_TYPES`].
    pub fn search(&mut self, sorted: &Value, keys: &Value, how: Search) -> Result<Value> {
        assert!(sorted.dtype == keys.dtype && sorted.shape().len() == 1 && sorted.len() > 0);
        let unit = self.unit(sorted);
        let is_consecutive = sorted.layout.strides[0] * unit == sorted.dtype.size() as isize;
        let sorted = if is_consecutive { sorted } else { &self.copy(sorted) };
        let table = Value { layout: Layout::default(), ..self.table(sorted) };
        let inputs = SEARCH_INPUTS.iter().find(|of| of[0] == keys.dtype).expect("it is a key type");
        let lookup = Lookup::Search(how, sorted.len());
        let step = self.lookup_step("search", lookup, inputs, &[DType::Int64]);
        let identity = Identity::from_slice(&[how as u64, sorted.len() as u64]);
        Ok(self.call((step, identity), &[table, keys.clone()], &[DType::Int64])?.remove(0))
    }

    /// The positions of a mask's true elements, as int64.
    pub fn locate(&mut self, positions: Arc<Positions>) -> Result<Value> {
        let ranks = self.indices(&[positions.count()], 0)?;
        let identity = Identity::from_slice(&[Arc::as_ptr(&positions).addr() as u64]);
        let int64 = &[DType::Int64];
        let step = self.lookup_step("nonzero", Lookup::Locate(positions), int64, int64);
        Ok(self.call((step, identity), &[ranks], int64)?.remove(0))
    }

    fn lookup_step(
        &self,
        name: &'static str,
        lookup: Lookup,
        inputs: &'static [DType],
        outputs: &'static [DType],
    ) -> Step {
        let kernel = Loop::of_dtypes(inputs, outputs).kernel(self.settings.target, &[]);
        Step { lookup: Some(lookup), cost: Cost::Slow, ..Step::cheap(name, kernel) }
    }

    /// A table of the elements, which are stored if they are not in memory.
    fn table(&mut self, value: &Value) -> Value {
        let source = self.in_memory(value);
        let unit = self.unit(&source);
        let layout = source.layout.axes().map(|(len, stride)| (len, stride * unit)).collect();
        let (types, operands) = (smallvec![value.dtype], smallvec![source]);
        let (kind, order) = (Kind::Table, Dims::new());
        let id = self.intern(Node { kind, operands, types, layout, order, ends_reduction: false });
        self.whole(id, 0)
    }
}

//! Building typed values. Elementwise steps and views stay lazy, so that they fuse.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use ufunctor_kernels::element::Constant;
use ufunctor_kernels::loops::{Kernel, Target};
use ufunctor_kernels::registry::{Settings, cast, exact};

use super::dataflow::{Call, Cost, Node, Place, Source, Value, Wire};
use super::plan::{Slot, Stage};
use crate::array::Raw;
use crate::array::layout::{Dims, Layout, broadcast_shapes, checked_len};
use crate::array::reindex::Reindex;
use crate::{Array, DType, Result};

/// The heaviest value that a view is pushed down through, to its leaves. A heavier one is computed
/// first, which keeps compilation linear in the length of a formula.
const HEAVIEST_VIEWED: usize = 256;
/// The bytes of small operands that may be computed ahead, instead of each time they are broadcast.
const HOISTED_BYTES: usize = 256 << 10;

pub(crate) struct Builder {
    pub(super) settings: Settings,
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) nodes: Vec<Node>,
    pub(super) slots: Vec<Slot>,
    pub(super) stages: Vec<Stage>,
    /// The temporaries that the next stage allocates.
    pub(super) unallocated: SmallVec<[usize; 2]>,
    leaves: FxHashMap<Place, usize>,
    casts: FxHashMap<(Wire, DType, DType), Wire>,
    hoisted: FxHashMap<Wire, Wire>,
    hoisting_room: usize,
}

impl Builder {
    /// Starts a plan for operands of these types and layouts.
    pub fn new(inputs: &[&Raw], outputs: &[&Raw], settings: Settings) -> Self {
        let slot = |raw: &&Raw| Slot::Given(raw.dtype(), raw.layout().clone());
        Self {
            settings,
            inputs: inputs.len(),
            outputs: outputs.len(),
            nodes: Vec::new(),
            slots: inputs.iter().chain(outputs).map(slot).collect(),
            stages: Vec::new(),
            unallocated: SmallVec::new(),
            leaves: FxHashMap::default(),
            casts: FxHashMap::default(),
            hoisted: FxHashMap::default(),
            hoisting_room: HOISTED_BYTES,
        }
    }

    pub fn target(&self) -> Target {
        self.settings.target
    }

    pub fn input(&mut self, index: usize) -> Result<Value> {
        assert!(index < self.inputs);
        self.whole(index)
    }

    /// The values that an output has before the plan writes it.
    pub fn old_output(&mut self, index: usize) -> Result<Value> {
        assert!(index < self.outputs);
        self.whole(self.inputs + index)
    }

    pub fn literal(&mut self, array: Array) -> Result<Value> {
        self.slots.push(Slot::Literal(array));
        self.whole(self.slots.len() - 1)
    }

    fn whole(&mut self, slot: usize) -> Result<Value> {
        let (dtype, layout) = match &self.slots[slot] {
            Slot::Given(dtype, layout) => (*dtype, layout.clone()),
            Slot::Literal(array) => (array.dtype(), array.raw().layout().clone()),
            Slot::Temporary(..) => unreachable!("a temporary's value is made with it"),
        };
        checked_len(&layout.shape, 1)?;
        Ok(self.leaf(
            dtype,
            Place { source: Source::Buffer(slot), offset: 0, layout, size: dtype.size() },
        ))
    }

    pub(super) fn leaf(&mut self, dtype: DType, place: Place) -> Value {
        let shape = place.layout.shape.clone();
        let node = *self.leaves.entry(place).or_insert_with_key(|place| {
            self.nodes.push(Node::Leaf(place.clone()));
            self.nodes.len() - 1
        });
        Value { wire: Wire { node, output: 0 }, dtype, shape }
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        self.nodes.push(Node::Constant(constant));
        Value {
            wire: Wire { node: self.nodes.len() - 1, output: 0 },
            dtype: constant.dtype(),
            shape: Dims::new(),
        }
    }

    /// Each element's int64 index along `axis`.
    pub fn indices(&mut self, shape: &[usize], axis: usize) -> Result<Value> {
        checked_len(shape, size_of::<i64>())?;
        let mut layout = Layout::uniform(shape);
        layout.strides[axis] = 1;
        Ok(self.leaf(
            DType::Int64,
            Place { source: Source::Offsets, offset: 0, layout, size: size_of::<i64>() },
        ))
    }

    /// The results of `kernel`, read as `types`. The operands must be of the types that it takes,
    /// except for a kernel that only moves or looks up bits, where the sizes are enough.
    pub fn call(
        &mut self,
        kernel: Kernel,
        operands: &[Value],
        types: &[DType],
        cost: Cost,
        can_fail: bool,
    ) -> Result<SmallVec<[Value; 2]>> {
        let sizes = |types: &[DType]| types.iter().map(|dtype| dtype.size()).collect::<Dims>();
        assert!(operands.iter().map(|operand| operand.dtype.size()).eq(sizes(kernel.inputs())));
        assert!(sizes(types) == sizes(kernel.outputs()));
        let mut shape = Dims::new();
        for operand in operands {
            shape = broadcast_shapes(&shape, &operand.shape)?;
        }
        let len = shape.iter().product();
        let operands =
            operands.iter().map(|operand| self.hoist(operand, len)).collect::<Result<_>>()?;
        let node = self.step(Call { kernel, operands, on_parts: false, cost, can_fail }, &shape);
        let result =
            |(output, &dtype)| Value { wire: Wire { node, output }, dtype, shape: shape.clone() };
        Ok(types.iter().enumerate().map(result).collect())
    }

    fn step(&mut self, call: Call, shape: &[usize]) -> usize {
        let weight = call
            .operands
            .iter()
            .fold(1_usize, |sum, operand| sum.saturating_add(self.nodes[operand.node].weight()));
        self.nodes.push(Node::Step { call, shape: shape.into(), weight });
        self.nodes.len() - 1
    }

    /// Computes a small operand ahead of a pass over `len` elements, which would repeat it.
    fn hoist(&mut self, operand: &Value, len: usize) -> Result<Wire> {
        let Node::Step { shape, .. } = &self.nodes[operand.wire.node] else {
            return Ok(operand.wire);
        };
        let own = Value { shape: shape.clone(), ..operand.clone() };
        if let Some(&hoisted) = self.hoisted.get(&own.wire) {
            return Ok(hoisted);
        } else if len / 16 < own.len().max(1024) {
            return Ok(own.wire);
        }
        let Some(room) = self.hoisting_room.checked_sub(own.len().saturating_mul(own.dtype.size()))
        else {
            return Ok(own.wire);
        };
        let hoisted = self.materialise(&own)?.wire;
        self.hoisted.insert(own.wire, hoisted);
        self.hoisting_room = room;
        Ok(hoisted)
    }

    pub fn cast(&mut self, value: &Value, dtype: DType) -> Result<Value> {
        let (mut wire, key) = (value.wire, (value.wire, value.dtype, dtype));
        if value.dtype != dtype {
            if let Some(&cast) = self.casts.get(&key) {
                wire = cast;
            } else {
                let shape = self.own_shape(wire);
                for step in cast::route(value.dtype, dtype)? {
                    let kernel = step.of.kernel(self.target(), &[]);
                    let call = Call {
                        kernel,
                        operands: smallvec![wire],
                        on_parts: step.on_parts,
                        cost: Cost::Arithmetic,
                        can_fail: false,
                    };
                    wire = Wire { node: self.step(call, &shape), output: 0 };
                }
                self.casts.insert(key, wire);
            }
        }
        Ok(Value { wire, dtype, shape: value.shape.clone() })
    }

    /// The shape of a node before it is broadcast.
    fn own_shape(&self, wire: Wire) -> Dims {
        match &self.nodes[wire.node] {
            Node::Leaf(place) => place.layout.shape.clone(),
            Node::Constant(_) => Dims::new(),
            Node::Step { shape, .. } => shape.clone(),
        }
    }

    /// The same value as the result of a step of its own.
    pub(super) fn copy(&mut self, value: &Value) -> Value {
        const BY_SIZE: [DType; 5] =
            [DType::Uint8, DType::Uint16, DType::Uint32, DType::Uint64, DType::ComplexUint64];
        let identity = exact::positive.exact_loop(&[BY_SIZE[value.dtype.size().ilog2() as usize]]);
        let kernel = identity.expect("every integer type has one").kernel(self.target(), &[]);
        let call = Call {
            kernel,
            operands: smallvec![value.wire],
            on_parts: false,
            cost: Cost::Arithmetic,
            can_fail: false,
        };
        let node = self.step(call, &self.own_shape(value.wire));
        Value { wire: Wire { node, output: 0 }, ..value.clone() }
    }

    /// The same bits as another type.
    pub fn reinterpret(&mut self, value: &Value, dtype: DType) -> Result<Value> {
        crate::array::check_reinterpretable(value.dtype, dtype)?;
        let needs_alignment = dtype.component().size() > value.dtype.component().size();
        Ok(Value { dtype, ..if needs_alignment { self.copy(value) } else { value.clone() } })
    }

    /// The real or imaginary parts of a complex value, if it lies in memory.
    pub fn part(&mut self, value: &Value, imaginary: bool) -> Option<Value> {
        let Node::Leaf(place) = &self.nodes[value.wire.node] else { return None };
        let (dtype, size) = (value.dtype.component(), place.size / 2);
        let place = Place {
            offset: place.offset + if imaginary { size as isize } else { 0 },
            size,
            ..place.clone()
        };
        let is_part = value.dtype.is_complex() && matches!(place.source, Source::Buffer(_));
        is_part.then(|| Value { shape: value.shape.clone(), ..self.leaf(dtype, place) })
    }

    /// Whether computing the value again in each pass that uses it could make compilation slow.
    pub fn is_heavy(&self, value: &Value) -> bool {
        self.nodes[value.wire.node].weight() > HEAVIEST_VIEWED
    }

    pub fn view(&mut self, value: &Value, reindex: &Reindex) -> Result<Value> {
        let shaped = reindex.apply(&Layout::uniform(&value.shape), 1)?;
        let shape = shaped.expect("one repeated element takes any shape").0.shape;
        let mut wire = Some(value.wire);
        if !matches!(reindex, Reindex::Broadcast(_)) {
            let pushed = Pushed { reindex, from: &value.shape, to: &shape };
            wire = if self.is_heavy(value) {
                None
            } else {
                self.push_view(value.wire, &pushed, &mut FxHashMap::default())?
            };
            if wire.is_none() {
                let is_reshape = matches!(reindex, Reindex::Reshape(_));
                let stored = if is_reshape {
                    self.materialise_row_major(value)?
                } else {
                    self.materialise(value)?
                };
                wire = self.push_view(stored.wire, &pushed, &mut FxHashMap::default())?;
            }
        }
        Ok(Value {
            wire: wire.expect("any view of a dense array exists"),
            dtype: value.dtype,
            shape,
        })
    }

    /// Rebuilds a value on views of its leaves, unless one of them cannot be reshaped.
    fn push_view(
        &mut self,
        wire: Wire,
        view: &Pushed,
        done: &mut FxHashMap<usize, usize>,
    ) -> Result<Option<Wire>> {
        if let Some(&node) = done.get(&wire.node) {
            return Ok(Some(Wire { node, ..wire }));
        }
        let node = match &self.nodes[wire.node] {
            Node::Constant(_) => wire.node,
            Node::Leaf(place) => {
                let viewed = view.reindex.apply(&place.layout.broadcast_to(view.from)?, 1)?;
                let Some((layout, offset)) = viewed else { return Ok(None) };
                let place = Place { layout, offset: place.offset + offset, ..*place };
                self.leaf(DType::Bool, place).wire.node
            }
            Node::Step { call, .. } => {
                let mut call = call.clone();
                for operand in &mut call.operands {
                    let Some(viewed) = self.push_view(*operand, view, done)? else {
                        return Ok(None);
                    };
                    *operand = viewed;
                }
                self.step(call, view.to)
            }
        };
        done.insert(wire.node, node);
        Ok(Some(Wire { node, ..wire }))
    }
}

/// A view, and the shapes before and after it.
struct Pushed<'a> {
    reindex: &'a Reindex,
    from: &'a [usize],
    to: &'a [usize],
}

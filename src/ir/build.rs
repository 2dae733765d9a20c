//! Adding nodes to a graph, and taking views of them.

use smallvec::{SmallVec, smallvec};
use ufunctor_kernels::element::Constant;
use ufunctor_kernels::registry::{Settings, cast, require};

use super::order::memory_order;
use super::step::bits_of_size;
use super::{
    Boundary, Given, Graph, Identity, Kind, Node, NodeId, ReduceStep, StencilStep, Step, Value,
    Yield, copy_step,
};
use crate::array::Raw;
use crate::array::layout::{Dims, Layout, Tuple, broadcast_shapes, checked_len};
use crate::array::reindex::Reindex;
use crate::{Array, DType, Result, bail};

pub(super) type Values = SmallVec<[Value; 2]>;

impl Graph {
    /// Starts a graph over operands of these types and layouts.
    pub fn new(inputs: &[&Raw], outputs: &[&Raw], settings: Settings) -> Self {
        let given = |raw: &&Raw| Given::Operand(raw.dtype(), raw.layout().clone());
        Self {
            settings,
            inputs: inputs.len(),
            outputs: outputs.len(),
            nodes: Vec::new(),
            arrays: inputs.iter().chain(outputs).map(given).collect(),
            steps: Vec::new(),
            constants: Vec::new(),
            parameters: Vec::new(),
            checks_values: false,
            depends_on_values: false,
            is_for_files: false,
            evaluations: 0,
            positions: Default::default(),
            extended: Default::default(),
            node_ids: Default::default(),
            step_ids: Default::default(),
            constant_ids: Default::default(),
        }
    }

    pub fn input(&mut self, index: usize) -> Result<Value> {
        assert!(index < self.inputs);
        self.array(index)
    }

    /// The values that an output has before the plan writes it.
    pub fn old_output(&mut self, index: usize) -> Result<Value> {
        assert!(index < self.outputs);
        self.array(self.inputs + index)
    }

    /// An output whose [old values](Self::old_output) have a node.
    pub fn output(&self, index: usize) -> Value {
        self.whole(self.node_ids[&(Kind::Array(self.inputs + index), Values::new())], 0)
    }

    pub fn literal(&mut self, array: Array) -> Result<Value> {
        self.arrays.push(Given::Literal(array));
        self.array(self.arrays.len() - 1)
    }

    fn array(&mut self, index: usize) -> Result<Value> {
        let (dtype, layout) = self.arrays[index].type_and_layout();
        checked_len(&layout.shape, 1)?;
        Ok(self.leaf(Kind::Array(index), dtype, layout.clone()))
    }

    pub(super) fn leaf(&mut self, kind: Kind, dtype: DType, layout: Layout) -> Value {
        let (operands, types, order) = (Values::new(), smallvec![dtype], Dims::new());
        let id = self.intern(Node { kind, operands, types, layout, order, ends_reduction: false });
        self.whole(id, 0)
    }

    pub(super) fn intern(&mut self, node: Node) -> NodeId {
        *self.node_ids.entry((node.kind.clone(), node.operands.clone())).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// All of one output of a node.
    pub fn whole(&self, node: NodeId, output: usize) -> Value {
        let Node { types, layout, .. } = &self.nodes[node];
        Value { node, output, dtype: types[output], offset: 0, layout: layout.clone() }
    }

    fn outputs_of(&self, node: NodeId) -> Values {
        (0..self.nodes[node].types.len()).map(|output| self.whole(node, output)).collect()
    }

    /// Each element's int64 index along `axis`.
    pub fn indices(&mut self, shape: &[usize], axis: usize) -> Result<Value> {
        checked_len(shape, size_of::<i64>())?;
        let mut layout = Layout::uniform(shape);
        layout.strides[axis] = 1;
        let counter = self.leaf(Kind::Counter, DType::Int64, Layout::default());
        Ok(self.copy(&Value { layout, ..counter }))
    }

    /// The results of `step`, read as `types`. The operands must be of the types that it takes,
    /// except for a kernel that only moves or looks up bits, where the sizes are enough.
    pub fn call(
        &mut self,
        (step, identity): (Step, Identity),
        operands: &[Value],
        types: &[DType],
    ) -> Result<Values> {
        let size = |dtype: &DType| dtype.size() << usize::from(step.on_parts);
        let (takes, gives) = (step.kernel.inputs().iter(), step.kernel.outputs().iter());
        assert!(operands.iter().map(|operand| operand.dtype.size()).eq(takes.map(size)));
        assert!(types.iter().map(|dtype| dtype.size()).eq(gives.map(size)));
        let operands = self.broadcast_together(operands)?;
        let all_types = operands.iter().map(Value::dtype).chain(types.iter().copied()).collect();
        let key = (step.name, identity, step.opcode, all_types);
        let id = *self.step_ids.entry(key).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        });
        let shape: Dims = operands[0].shape().into();
        let order = memory_order(operands.iter().map(|operand| &operand.layout));
        let node = self.intern(dense(Kind::Step(id), operands, types, &shape, order));
        Ok(self.outputs_of(node))
    }

    /// The values, each repeated to fill the shape that all broadcast to.
    pub fn broadcast_together(&mut self, values: &[Value]) -> Result<Values> {
        let mut shape = Dims::new();
        for (index, value) in values.iter().enumerate() {
            shape = broadcast_shapes(&shape, value.shape()).map_err(|error| {
                // The shape so far may be that of no operand.
                let clash =
                    |earlier: &Value| broadcast_shapes(earlier.shape(), value.shape()).err();
                values[..index].iter().find_map(clash).unwrap_or(error)
            })?;
        }
        values.iter().map(|value| self.broadcast(value, &shape)).collect()
    }

    /// The elements repeated to fill `shape`.
    pub fn broadcast(&mut self, value: &Value, shape: &[usize]) -> Result<Value> {
        let len = checked_len(shape, 1)?;
        // A repeated part of a node gets a node of its own, so that it can be stored without the rest.
        let node = &self.nodes[value.node];
        let is_part = node.is_elementwise() && value.len() < node.layout.len().min(len);
        let value = if is_part { &self.copy(value) } else { value };
        Ok(Value { layout: value.layout.broadcast_to(shape)?, ..*value })
    }

    pub fn cast(&mut self, value: &Value, dtype: DType) -> Result<Value> {
        let (mut value, route) = (value.clone(), cast::route(value.dtype, dtype)?);
        for (index, &cast::CastStep { of, on_parts }) in route.iter().enumerate() {
            let step =
                Step { on_parts, ..Step::cheap("astype", of.kernel(self.settings.target, &[])) };
            let to =
                if index + 1 < route.len() { bits_of_size(step.output_size(0)) } else { dtype };
            let identity = smallvec![std::ptr::from_ref(of).addr() as u64];
            value = self.call((step, identity), &[value], &[to])?.remove(0);
        }
        Ok(Value { dtype, ..value })
    }

    /// A new array of the same elements, laid out as they are.
    pub fn copy(&mut self, value: &Value) -> Value {
        let node = self.intern(copy_of(value, memory_order([&value.layout].into_iter())));
        self.whole(node, 0)
    }

    /// As [`copy`](Self::copy), but a node that nothing else has.
    pub fn private_copy(&mut self, value: &Value) -> Value {
        self.copy_in_order(value, &memory_order([&value.layout].into_iter()))
    }

    /// A private copy whose axes lie in `order`, outermost first.
    pub fn copy_in_order(&mut self, value: &Value, order: &[usize]) -> Value {
        self.nodes.push(copy_of(value, order.into()));
        self.whole(self.nodes.len() - 1, 0)
    }

    /// The value, copied unless it is laid out as a new array whose axes lie in `order`.
    pub fn in_order(&mut self, value: &Value, order: &[usize]) -> Value {
        let dense = Layout::dense(value.shape(), order.iter().copied(), 1);
        let is_dense = self.nodes[value.node].is_elementwise() && value.layout.is_same(&dense);
        if is_dense { value.clone() } else { self.copy_in_order(value, order) }
    }

    /// An array without elements.
    pub fn nothing(&mut self, dtype: DType, shape: &[usize]) -> Result<Value> {
        assert!(shape.contains(&0));
        let zero = self.constant(Constant::new(false.into(), dtype)?);
        let zeros = self.broadcast(&zero, shape)?;
        Ok(self.copy(&zeros))
    }

    /// The bytes that one unit of a value's strides stands for, once it is in memory.
    pub fn unit(&self, value: &Value) -> isize {
        let is_array = matches!(self.nodes[value.node].kind, Kind::Array(_));
        if is_array { 1 } else { value.dtype.size() as isize }
    }

    /// The value as a view of an array, or of a node that can be stored without waste.
    pub(super) fn in_memory(&mut self, value: &Value) -> Value {
        match &self.nodes[value.node] {
            Node { kind: Kind::Constant(_) | Kind::Counter | Kind::Extension(_), .. } => {
                self.copy(value)
            }
            node if node.is_elementwise() && value.len() < node.layout.len() => self.copy(value),
            _ => value.clone(),
        }
    }

    /// The value, from a step that fails with `message` where `holds` is false.
    pub fn require(
        &mut self,
        value: &Value,
        holds: &Value,
        message: &'static str,
    ) -> Result<Value> {
        let kernel = require(value.dtype.size(), message, self.settings.target);
        let step = Step { can_fail: true, ..Step::cheap("check", kernel) };
        let identity = smallvec![message.as_ptr().addr() as u64];
        self.checks_values = true;
        Ok(self.call((step, identity), &[value.clone(), holds.clone()], &[value.dtype])?.remove(0))
    }

    /// The int64 counts of `indices`, which are not empty and are all under `bins`, or the float64 sums
    /// of weights of their shape.
    pub fn count(
        &mut self,
        indices: &Value,
        weights: Option<&Value>,
        bins: usize,
    ) -> Result<Value> {
        assert!(indices.dtype == DType::Int64 && indices.len() > 0 && bins > 0);
        assert!(
            weights.is_none_or(|of| of.dtype == DType::Float64 && of.shape() == indices.shape())
        );
        let types = [weights.map_or(DType::Int64, Value::dtype)];
        checked_len(&[bins], types[0].size())?;
        let operands = [indices].into_iter().chain(weights).cloned().collect();
        let node = self.intern(dense(Kind::Count(bins), operands, &types, &[bins], smallvec![0]));
        Ok(self.whole(node, 0))
    }

    /// A bit for each element of a bool vector that is not empty. The rest of the last word is zero.
    pub fn bits(&mut self, flags: &Value) -> Value {
        assert!(flags.dtype == DType::Bool && flags.shape().len() == 1 && flags.len() > 0);
        let (operands, words) = (smallvec![flags.clone()], [flags.len().div_ceil(64)]);
        let node = self.intern(dense(Kind::Bits, operands, &[DType::Uint64], &words, smallvec![0]));
        self.whole(node, 0)
    }

    /// Whether another run of the same plan could give these other values.
    pub fn may_vary(&self, values: &[Value]) -> bool {
        let mut is_read = vec![false; self.nodes.len()];
        values.iter().for_each(|value| is_read[value.node] = true);
        let is_parameter = |constant: usize| {
            self.parameters.iter().any(|of| of.makes.is_some_and(|made| made.0 == constant))
        };
        for (id, node) in self.nodes.iter().enumerate().rev() {
            match node.kind {
                _ if !is_read[id] => {}
                Kind::Array(index) if index < self.inputs + self.outputs => return true,
                Kind::Constant(index) if is_parameter(index) => return true,
                _ => node.operands.iter().for_each(|operand| is_read[operand.node] = true),
            }
        }
        false
    }

    /// The value with the layout of a new array.
    pub fn as_new(&mut self, value: &Value) -> Value {
        let is_array = matches!(self.nodes[value.node].kind, Kind::Array(_));
        let is_dense = value.layout.is_dense(if is_array { value.dtype.size() } else { 1 });
        if is_dense { value.clone() } else { self.copy(value) }
    }

    /// The same bits as another type.
    pub fn reinterpret(&mut self, value: &Value, dtype: DType) -> Result<Value> {
        crate::array::check_reinterpretable(value.dtype, dtype)?;
        if dtype.component().size() <= value.dtype.component().size() {
            return Ok(Value { dtype, ..value.clone() });
        }
        // The new type needs more alignment than the elements may have.
        let step = copy_step(dtype.size(), self.settings.target);
        Ok(self.call((step, Identity::new()), std::slice::from_ref(value), &[dtype])?.remove(0))
    }

    /// The elements whose bytes lie along the last axis of an array. Only a copy reads them, which needs
    /// no alignment. Any bits must be one of this type.
    #[cfg(feature = "cli")]
    pub fn elements_of_bytes(&mut self, bytes: &Value, dtype: DType) -> Result<Value> {
        let mut axes = bytes.layout.axes();
        assert!(axes.next_back() == Some((dtype.size(), 1)) && dtype.component().size() > 1);
        assert!(matches!(self.nodes[bytes.node].kind, Kind::Array(_)));
        let elements =
            Value { dtype: bits_of_size(dtype.size()), layout: axes.collect(), ..*bytes };
        let step = copy_step(dtype.size(), self.settings.target);
        Ok(self.call((step, Identity::new()), &[elements], &[dtype])?.remove(0))
    }

    /// The real or imaginary parts of a complex value, if it lies in memory.
    pub fn part(&mut self, value: &Value, imaginary: bool) -> Option<Value> {
        let dtype = value.dtype.component();
        let offset = value.offset + if imaginary { dtype.size() as isize } else { 0 };
        let is_part =
            value.dtype.is_complex() && matches!(self.nodes[value.node].kind, Kind::Array(_));
        is_part.then(|| self.copy(&Value { dtype, offset, ..value.clone() }))
    }

    /// A view. A reshape that the strides forbid is one of a row-major copy, as in NumPy.
    pub fn view(&mut self, value: &Value, reindex: &Reindex) -> Result<Value> {
        if let Reindex::Broadcast(shape) = reindex {
            return self.broadcast(value, shape);
        } else if let Some((layout, offset)) = reindex.apply(&value.layout, 1)? {
            return Ok(Value { layout, offset: value.offset + offset, ..*value });
        }
        let row_major = self.copy_in_order(value, &Dims::from_iter(0..value.shape().len()));
        self.view(&row_major, reindex)
    }

    /// Joins values of one type whose shapes differ only along `axis`, giving `shape`.
    pub fn join(&mut self, parts: &[Value], axis: usize, shape: &[usize]) -> Value {
        let fits = |part: &Value| {
            let is_equal = |other: usize| other == axis || part.shape()[other] == shape[other];
            part.dtype == parts[0].dtype
                && part.shape().len() == shape.len()
                && (0..shape.len()).all(is_equal)
        };
        assert!(parts.iter().all(fits));
        assert!(parts.iter().map(|part| part.shape()[axis]).sum::<usize>() == shape[axis]);
        let (order, types) = (memory_order([&parts[0].layout].into_iter()), [parts[0].dtype]);
        let node = dense(Kind::Join(axis), parts.iter().cloned().collect(), &types, shape, order);
        let node = self.intern(node);
        self.whole(node, 0)
    }

    /// The outputs of a reducer over `operands`, which have one shape and are not empty. They may only
    /// go through steps with constants, and then to [`end_reduction`](Self::end_reduction).
    pub fn reduce(&mut self, operands: &[Value], reduction: ReduceStep) -> Values {
        let all = operands[0].shape();
        assert!(operands.iter().all(|operand| operand.len() > 0 && operand.shape() == all));
        assert!(operands.iter().map(Value::dtype).eq(reduction.reducer.inputs().iter().copied()));
        let length = |(&len, &is_reduced): (&usize, &bool)| {
            if is_reduced && reduction.yields != Yield::Running { 1 } else { len }
        };
        let shape: Dims = all.iter().zip(&reduction.is_reduced).map(length).collect();
        let order = memory_order(operands.iter().map(|operand| &operand.layout));
        let types = reduction.reducer.outputs();
        let node =
            self.intern(dense(Kind::Reduce(reduction), operands.into(), types, &shape, order));
        self.outputs_of(node)
    }

    /// The results of a stencil, of these types. The operands must be of the types that it takes.
    pub fn stencil(
        &mut self,
        step: StencilStep,
        operands: &[Value],
        types: &[DType],
    ) -> Result<Values> {
        let operands: Values = operands.iter().map(|operand| self.in_memory(operand)).collect();
        let operands = self.broadcast_together(&operands)?;
        let (mut shape, axes) = (Dims::from(operands[0].shape()), step.kernel.reach().len());
        if shape.len() < axes {
            bail!(
                Shape,
                "an array of shape {} has fewer axes than the stencil's {axes}",
                Tuple(&shape)
            );
        }
        if step.boundary == Boundary::Valid {
            let reach = step.reach(shape.len());
            shape
                .iter_mut()
                .zip(reach)
                .for_each(|(len, reach)| *len = len.saturating_sub(2 * reach));
        }
        let order = memory_order(operands.iter().map(|operand| &operand.layout));
        let node = self.intern(dense(Kind::Stencil(step), operands, types, &shape, order));
        Ok(self.outputs_of(node))
    }

    /// Makes `value` a result of its reduction, which anything may use.
    pub fn end_reduction(&mut self, value: &Value) -> Value {
        let is_step = self.nodes[value.node].is_elementwise();
        let value = if is_step { value.clone() } else { self.copy(value) };
        self.nodes[value.node].ends_reduction = true;
        value
    }
}

pub(super) fn dense(
    kind: Kind,
    operands: Values,
    types: &[DType],
    shape: &[usize],
    order: Dims,
) -> Node {
    let layout = Layout::dense(shape, order.iter().copied(), 1);
    Node { kind, operands, types: types.into(), layout, order, ends_reduction: false }
}

fn copy_of(value: &Value, order: Dims) -> Node {
    dense(Kind::Copy, smallvec![value.clone()], &[value.dtype], value.shape(), order)
}

impl Node {
    /// Whether any of its elements can be computed where it is needed.
    pub fn is_elementwise(&self) -> bool {
        matches!(self.kind, Kind::Step(_) | Kind::Copy)
    }

    /// Whether it exists without being computed.
    pub fn is_leaf(&self) -> bool {
        matches!(self.kind, Kind::Array(_) | Kind::Constant(_) | Kind::Counter)
            || self.source().is_some()
    }

    /// What a table or an extension reads. That must be in memory before a pass uses this node.
    pub fn source(&self) -> Option<&Value> {
        matches!(self.kind, Kind::Table | Kind::Extension(_)).then(|| &self.operands[0])
    }

    /// The bytes that storing all its outputs would take.
    pub fn bytes(&self) -> usize {
        self.layout.len().saturating_mul(self.types.iter().map(|dtype| dtype.size()).sum())
    }
}

impl Given {
    pub fn type_and_layout(&self) -> (DType, &Layout) {
        match self {
            Given::Operand(dtype, layout) => (*dtype, layout),
            Given::Literal(array) => (array.dtype(), array.raw().layout()),
        }
    }
}

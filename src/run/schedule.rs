//! Turning values into passes: where a value has to exist in memory, a stage computes it.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use ufunctor_kernels::isa::memory::can_stream;
use ufunctor_kernels::loops::Reducer;

use super::builder::Builder;
use super::dataflow::{Node, Place, Source, Value, Wire, places, reachable};
use super::elementwise::Elementwise;
use super::order::{memory_order, pair_for_tiling};
use super::plan::{Handed, Pass, Plan, Slot, Stage};
use super::program::Program;
use super::reduction::{Course, Reduction};
use super::stream::Walk;
use crate::array::layout::{Dims, Layout, checked_len};
use crate::{DType, Result};

/// What a reduction gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Yield {
    /// One result per line, with the reduced axes kept at length 1.
    Total,
    /// The same, where positions count in row-major order.
    Position,
    /// One result per element.
    Running,
}

impl Builder {
    /// A dense temporary, which the next stage allocates.
    fn temporary(&mut self, dtype: DType, shape: &[usize], order: &[usize]) -> Result<Place> {
        let (size, source) = (dtype.size(), Source::Buffer(self.slots.len()));
        self.slots.push(Slot::Temporary(dtype, checked_len(shape, size)?));
        self.unallocated.push(self.slots.len() - 1);
        Ok(Place {
            source,
            offset: 0,
            layout: Layout::dense(shape, order.iter().copied(), size),
            size,
        })
    }

    fn push_stage(&mut self, pass: Option<Pass>) {
        self.stages.push(Stage {
            allocates: std::mem::take(&mut self.unallocated),
            pass,
            frees: SmallVec::new(),
        });
    }

    fn order_of(&self, values: &[Value]) -> Dims {
        memory_order(&values[0].shape, places(&self.nodes, values.iter().map(|value| value.wire)))
    }

    /// Gives each value a step of its own, which is what a program can store.
    fn as_roots(&mut self, values: &[Value]) -> Vec<Wire> {
        let mut taken = FxHashSet::default();
        let root = |value: &Value| {
            let is_own = matches!(self.nodes[value.wire.node], Node::Step { .. })
                && taken.insert(value.wire);
            if is_own { value.wire } else { self.copy(value).wire }
        };
        values.iter().map(root).collect()
    }

    /// Adds the stage that stores values of one shape to as many places of that shape.
    fn store(&mut self, values: &[Value], to: &[Place]) {
        let shape = &to[0].layout.shape;
        let pass = (!shape.contains(&0)).then(|| {
            let roots = self.as_roots(values);
            let mut order = to[0].layout.memory_order();
            if shape.len() > 1 {
                pair_for_tiling(&mut order, shape, places(&self.nodes, roots.iter().copied()));
            }
            let walk = Walk { shape, order: &order };
            let program = Program::new(&self.nodes, &roots, walk, self.target());
            Pass::Elementwise(Elementwise::new(program, to, walk, can_stream(self.target().cpu)))
        });
        self.push_stage(pass);
    }

    /// Computes values of one shape in one pass, laid out in `order`.
    fn store_new(&mut self, values: &[Value], order: &[usize]) -> Result<Vec<Value>> {
        let to: Vec<Place> = values
            .iter()
            .map(|value| self.temporary(value.dtype, &value.shape, order))
            .collect::<Result<_>>()?;
        self.store(values, &to);
        Ok(values.iter().zip(to).map(|(value, place)| self.leaf(value.dtype, place)).collect())
    }

    /// Computes a value now, laid out as its operands are.
    pub fn materialise(&mut self, value: &Value) -> Result<Value> {
        let values = std::slice::from_ref(value);
        Ok(self.store_new(values, &self.order_of(values))?.remove(0))
    }

    pub(super) fn materialise_row_major(&mut self, value: &Value) -> Result<Value> {
        Ok(self
            .store_new(std::slice::from_ref(value), &(0..value.shape.len()).collect::<Dims>())?
            .remove(0))
    }

    /// Joins values of one type whose shapes differ only along `axis`, giving `shape`.
    pub fn concat(&mut self, parts: &[Value], axis: usize, shape: &[usize]) -> Result<Value> {
        let whole = self.temporary(parts[0].dtype, shape, &self.order_of(&parts[..1]))?;
        let mut place = whole.clone();
        let mut filled = 0;
        for part in parts {
            place.layout.shape[axis] = part.shape[axis];
            place.offset = filled as isize * place.layout.strides[axis];
            filled += part.shape[axis];
            assert!(
                part.dtype == parts[0].dtype
                    && part.shape == place.layout.shape
                    && filled <= shape[axis]
            );
            self.store(std::slice::from_ref(part), std::slice::from_ref(&place));
        }
        assert!(filled == shape[axis]);
        Ok(self.leaf(parts[0].dtype, whole))
    }

    /// Reduces `value`, which is not empty, over the flagged axes. `finish` turns the reducer's
    /// results into the final ones, with elementwise steps on them and on constants alone.
    pub fn reduce(
        &mut self,
        value: &Value,
        is_reduced: &[bool],
        (reducer, yields): (Reducer, Yield),
        finish: impl FnOnce(&mut Self, Vec<Value>) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        assert!(value.len() > 0 && value.dtype.size() == reducer.input().size());
        let order = self.order_of(std::slice::from_ref(value));
        let course = Course::new(&value.shape, &order, is_reduced, yields == Yield::Position);
        let is_in_memory = matches!(
            &self.nodes[value.wire.node],
            Node::Leaf(Place { source: Source::Buffer(_), .. })
        );
        let root =
            if is_in_memory { value.wire } else { self.as_roots(std::slice::from_ref(value))[0] };
        let feed = Program::new(
            &self.nodes,
            &[root],
            Walk { shape: &value.shape, order: &course.order },
            self.target(),
        );

        let is_scan = yields == Yield::Running;
        let length =
            |(&len, &is_reduced): (&usize, &bool)| if is_reduced && !is_scan { 1 } else { len };
        let shape: Dims = value.shape.iter().zip(is_reduced).map(length).collect();
        let total = |(output, &dtype): (usize, &DType)| {
            let (source, layout) = (Source::Totals(output), Layout::default());
            self.leaf(dtype, Place { source, offset: 0, layout, size: dtype.size() })
        };
        let totals = reducer.outputs().iter().enumerate().map(total).collect();
        let finished = finish(self, totals)?;
        let to: Vec<Place> = finished
            .iter()
            .map(|value| self.temporary(value.dtype, &shape, &order))
            .collect::<Result<_>>()?;
        let roots = self.as_roots(&finished);
        let walk = Walk { shape: &shape, order: &course.order };
        let program = Program::new(&self.nodes, &roots, walk, self.target());
        let finish = Elementwise::new(program, &to, walk, false);
        self.push_stage(Some(Pass::Reduction(Reduction::new(
            feed, reducer, course, finish, is_scan,
        ))));
        Ok(finished.iter().zip(to).map(|(value, place)| self.leaf(value.dtype, place)).collect())
    }

    /// Replaces each of the values at `indices` by a stored one. Those of one shape share a pass.
    fn store_together(&mut self, values: &mut [Value], indices: Vec<usize>) -> Result<()> {
        for group in by_shape(indices, values) {
            let lazy: Vec<Value> = group.iter().map(|&index| values[index].clone()).collect();
            for (index, stored) in
                group.into_iter().zip(self.store_new(&lazy, &self.order_of(&lazy))?)
            {
                values[index] = stored;
            }
        }
        Ok(())
    }

    /// Ends the plan with new arrays for `roots`. Those of one shape come from one pass.
    pub fn finish(mut self, mut roots: Vec<Value>) -> Result<Plan> {
        let mut taken = FxHashSet::default();
        let is_pending =
            |&index: &usize| self.handed(&roots[index]).is_none_or(|own| !taken.insert(own.buffer));
        let pending: Vec<usize> = (0..roots.len()).filter(is_pending).collect();
        self.store_together(&mut roots, pending)?;
        let results =
            roots.iter().map(|root| self.handed(root).expect("every root is stored")).collect();
        Ok(self.into_plan(results))
    }

    /// The temporary that `value` is all of, if there is one.
    fn handed(&self, value: &Value) -> Option<Handed> {
        let Node::Leaf(Place { source: Source::Buffer(buffer), offset: 0, layout, size }) =
            &self.nodes[value.wire.node]
        else {
            return None;
        };
        let Slot::Temporary(dtype, len) = self.slots[*buffer] else { return None };
        let is_whole = *size == dtype.size() && layout.shape == value.shape && layout.len() == len;
        (is_whole && (len == 0 || layout.is_dense(*size))).then(|| Handed {
            buffer: *buffer,
            dtype: value.dtype,
            layout: layout.clone(),
        })
    }

    /// Ends the plan by writing each value to the output with its index, whose type and shape it
    /// has. If `is_atomic`, whatever can fail is done before any output is written.
    pub fn finish_into(mut self, mut values: Vec<Value>, is_atomic: bool) -> Result<Plan> {
        assert!(values.len() == self.outputs);
        let mut to = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let old = self.old_output(index)?;
            assert!(old.dtype == value.dtype && old.shape == value.shape);
            to.extend(places(&self.nodes, [old.wire]).cloned());
        }
        let must_wait = |&index: &usize| {
            let value = &values[index];
            // A value may read old elements only at its own position, in the pass that overwrites them.
            let is_stale = |read: &Place| {
                to.iter().any(|written| {
                    written.source == read.source
                        && (written != read || written.layout.shape != value.shape)
                })
            };
            reachable(&self.nodes, [value.wire]).into_iter().any(|node| match &self.nodes[node] {
                Node::Leaf(place) => is_stale(place),
                Node::Step { call, .. } => is_atomic && call.can_fail,
                Node::Constant(_) => false,
            })
        };
        let waiting = (0..values.len()).filter(must_wait).collect();
        self.store_together(&mut values, waiting)?;
        for group in by_shape((0..values.len()).collect(), &values) {
            let (values, to): (Vec<_>, Vec<_>) =
                group.iter().map(|&index| (values[index].clone(), to[index].clone())).unzip();
            self.store(&values, &to);
        }
        Ok(self.into_plan(Vec::new()))
    }

    fn into_plan(mut self, results: Vec<Handed>) -> Plan {
        let mut is_needed: Vec<bool> =
            self.slots.iter().map(|slot| !matches!(slot, Slot::Temporary(..))).collect();
        results.iter().for_each(|result| is_needed[result.buffer] = true);
        for stage in self.stages.iter_mut().rev() {
            let loads = match &stage.pass {
                Some(Pass::Elementwise(pass)) => &pass.program.loads[..],
                Some(Pass::Reduction(pass)) => &pass.feed.loads,
                None => &[],
            };
            for load in loads {
                if let Source::Buffer(index) = load.source
                    && !std::mem::replace(&mut is_needed[index], true)
                {
                    stage.frees.push(index);
                }
            }
        }
        let Self { settings, inputs, outputs, slots, stages, .. } = self;
        Plan { settings, inputs, outputs, slots, stages, results }
    }
}

/// Groups indices by the shapes of their values.
fn by_shape(mut indices: Vec<usize>, values: &[Value]) -> Vec<Vec<usize>> {
    indices.sort_by_key(|&index| &values[index].shape);
    indices.chunk_by(|&a, &b| values[a].shape == values[b].shape).map(Vec::from).collect()
}

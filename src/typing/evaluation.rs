//! Computing values while the graph is still being typed, where a shape or a step depends on them.

use std::sync::Arc;

use ufunctor_kernels::element::Constant;
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::positions::Positions;

use super::{Lowered, Lowering};
use crate::array::can_allocate;
use crate::ir::{Kind, Value};
use crate::plan::{Goals, Plan};
use crate::{Array, DType, Device, Result, bail, error};

/// Each evaluation plans the graph so far, so many would take quadratic time.
const MOST_EVALUATIONS: usize = 256;

impl Lowering<'_> {
    pub(super) fn evaluate<const N: usize>(&mut self, values: [Value; N]) -> Result<[Array; N]> {
        self.graph.evaluations += 1;
        if self.graph.evaluations > MOST_EVALUATIONS {
            bail!(
                Size,
                "an expression has at most {MOST_EVALUATIONS} parts whose shape or plan depends on \
                 values, such as masks as indices; evaluate some of it first"
            );
        }
        self.graph.depends_on_values |= self.graph.may_vary(&values);
        let mut graph = self.graph.clone();
        graph.inputs += std::mem::take(&mut graph.outputs);
        let plan = Plan::new(graph, Goals::Results(values.into_iter().collect()))?;
        let mut arrays = Device::with_current(|device| plan.run(self.arrays, device))?.into_iter();
        Ok(std::array::from_fn(|_| arrays.next().expect("each value has a result")))
    }

    /// Refuses a vector that will have to be stored and cannot be, before time goes into looking at it.
    pub(super) fn check_can_store(&self, vector: &Value, name: &str) -> Result<()> {
        let is_stored = matches!(self.graph.nodes[vector.node].kind, Kind::Array(_));
        if !is_stored && !can_allocate(vector.len().saturating_mul(vector.dtype().size())) {
            bail!(Size, "there is no memory for {} {name}", vector.len());
        }
        Ok(())
    }

    /// The one element of each value, which is of a type that has whole bytes.
    pub(super) fn scalars<const N: usize>(&mut self, values: [Value; N]) -> Result<[Scalar; N]> {
        let mut scalars = [Scalar::Bool(false); N];
        for (scalar, array) in scalars.iter_mut().zip(self.evaluate(values)?) {
            *scalar = Constant::from_bytes(array.dtype(), &array.to_bytes()?).to_scalar();
        }
        Ok(scalars)
    }

    /// An operand of one element that says how many of something there are.
    pub(super) fn quantity(&mut self, operand: &Lowered, name: &str) -> Result<usize> {
        let scalar = match *operand {
            Lowered::Weak(scalar) => scalar,
            Lowered::Parameter(index, scalar) => {
                self.graph.pin(index, scalar);
                scalar
            }
            Lowered::Strong(ref value) if value.len() == 1 => {
                let value = self.integers(value, name)?;
                self.scalars([value])?[0]
            }
            Lowered::Strong(ref value) => {
                bail!(Shape, "{name} must be one number, not {}", value.len())
            }
        };
        match scalar {
            Scalar::Bool(flag) => Ok(flag.into()),
            Scalar::Int(..0) => bail!(Value, "{name} cannot be negative, as {scalar} is"),
            Scalar::Int(count) => isize::try_from(count)
                .map(|count| count as usize)
                .map_err(|_| error!(Size, "{name} cannot be as large as {count}")),
            _ => bail!(Type, "{name} must be an integer, not {scalar}"),
        }
    }

    /// The int64 positions of a mask's true elements, counted in row-major order.
    pub(super) fn positions(&mut self, mask: &Value) -> Result<Value> {
        if mask.len() == 0 {
            return self.graph.nothing(DType::Int64, &[0]);
        } else if let Some(known) = self.graph.positions.get(mask) {
            return Ok(known.clone());
        }
        let flat = self.flat(mask)?;
        let bits = self.graph.bits(&flat);
        let [words] = self.evaluate([bits])?;
        let Some(positions) = Positions::new(words.try_into()?, self.settings.target.cpu) else {
            bail!(
                Size,
                "there is no memory for the positions in a mask of {} elements",
                mask.len()
            );
        };
        let positions = self.graph.locate(Arc::new(positions))?;
        self.graph.positions.insert(mask.clone(), positions.clone());
        Ok(positions)
    }
}

//! Arrays made from literals, and by joining others.

use ufunctor_kernels::element::promotion::{OperandType, default_type, promote};
use ufunctor_kernels::element::{Constant, Scalar};

use super::untyped::Number;
use super::{Lowered, Lowering};
use crate::array::layout::{Tuple, axis_index, checked_len};
use crate::array::reindex::Reindex;
use crate::ir::Value;
use crate::{Array, DType, Result, bail};

impl Lowering<'_> {
    /// The type of an array of these literals.
    pub(super) fn literal_type(&self, values: impl IntoIterator<Item = Scalar>) -> DType {
        let fp64 = self.settings.fp64;
        let types: Vec<_> = values
            .into_iter()
            .map(|value| OperandType::Strong(default_type(value, fp64)))
            .collect();
        if types.is_empty() { fp64.widest_float() } else { promote(&types, fp64) }
    }

    pub(super) fn list(
        &mut self,
        shape: &[usize],
        values: &[Number],
        dtype: Option<DType>,
    ) -> Result<Value> {
        let dtype = dtype.unwrap_or_else(|| self.literal_type(values.iter().map(|value| value.0)));
        let array = Array::from_filled_bytes(dtype, shape, |bytes| {
            for (element, value) in bytes.chunks_exact_mut(dtype.size()).zip(values) {
                element.copy_from_slice(Constant::new(value.0, dtype)?.bytes());
            }
            Ok(())
        })?;
        self.graph.literal(array)
    }

    pub(super) fn full(
        &mut self,
        value: &Lowered,
        shape: &[usize],
        dtype: Option<DType>,
    ) -> Result<Value> {
        let value = self.cast(value, dtype)?;
        self.filled(&value, shape)
    }

    pub(super) fn stack(&mut self, parts: &[Lowered], axis: isize) -> Result<Value> {
        let parts = parts.iter().map(|part| self.strong(part)).collect::<Result<Vec<_>>>()?;
        if let Some(other) = parts.iter().find(|part| part.shape() != parts[0].shape()) {
            bail!(Shape, "cannot stack {} with {}", Tuple(parts[0].shape()), Tuple(other.shape()));
        }
        let expand =
            |part| self.graph.view(part, &Reindex::ExpandDims(vec![axis])).map(Lowered::Strong);
        let parts = parts.iter().map(expand).collect::<Result<Vec<_>>>()?;
        self.concat(&parts, Some(axis))
    }

    pub(super) fn concat(&mut self, operands: &[Lowered], axis: Option<isize>) -> Result<Value> {
        let types: Vec<_> = operands.iter().map(Lowered::operand_type).collect();
        let dtype = promote(&types, self.settings.fp64);
        let mut parts = Vec::new();
        for operand in operands {
            let part = self.adapt(operand, dtype)?;
            let flat = Reindex::Reshape(vec![part.len() as isize]);
            parts.push(if axis.is_none() { self.graph.view(&part, &flat)? } else { part });
        }
        let Some(first) = parts.first() else { bail!(Shape, "there are no arrays to join") };
        let axis = axis_index(axis.unwrap_or(0), first.shape().len())?;
        let mut shape = first.shape().to_vec();
        for part in &parts[1..] {
            let is_equal = |other: usize| other == axis || part.shape()[other] == shape[other];
            if part.shape().len() != shape.len() || !(0..shape.len()).all(is_equal) {
                bail!(
                    Shape,
                    "cannot join {} with {} along axis {axis}",
                    Tuple(first.shape()),
                    Tuple(part.shape())
                );
            }
            shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
        }
        checked_len(&shape, dtype.size())?;
        Ok(self.graph.join(&parts, axis, &shape))
    }
}

//! Arrays made from literals, from ranges, and by joining others.

use ufunctor_kernels::element::promotion::{OperandType, default_type, promote};
use ufunctor_kernels::element::{Constant, Kind, Scalar, kind_of};
use ufunctor_kernels::registry::exact;

use super::{Lowered, Lowering};
use crate::array::layout::{Tuple, axis_index, checked_len};
use crate::array::reindex::Reindex;
use crate::exec::Value;
use crate::expr::graph::Number;
use crate::{Array, Complex, DType, Result, bail, error};

impl Lowering<'_> {
    /// The type of an array of these literals.
    fn literal_type(&self, values: impl IntoIterator<Item = Scalar>) -> DType {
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
        self.builder.literal(array)
    }

    pub(super) fn full(
        &mut self,
        value: &Lowered,
        shape: &[usize],
        dtype: Option<DType>,
    ) -> Result<Value> {
        let value = self.cast(value, dtype)?;
        self.broadcast(&value, shape)
    }

    /// `start + index * step`, for `len` indices.
    fn progression(&mut self, start: Scalar, step: Scalar, len: usize) -> Result<(Value, Value)> {
        let index = self.builder.indices(&[len], 0)?;
        let distance = self.apply(&exact::multiply, [(&index).into(), Lowered::Weak(step)])?;
        Ok((self.apply(&exact::add, [Lowered::Strong(distance), Lowered::Weak(start)])?, index))
    }

    pub(super) fn arange(&mut self, bounds: [Scalar; 3], dtype: Option<DType>) -> Result<Value> {
        let [start, stop, step] = bounds;
        let dtype =
            dtype.unwrap_or_else(|| self.literal_type(bounds.into_iter().chain([Scalar::Int(0)])));
        let refuse = |why| {
            error!(Value, "cannot make a range from {start} to {stop} in steps of {step}: {why}")
        };
        if bounds.iter().any(|bound| matches!(bound, Scalar::Complex(_))) {
            return Err(refuse("it is complex"));
        } else if step.to_f64() == 0.0 {
            return Err(refuse("the step is zero"));
        }
        if start.overflows(dtype) {
            bail!(Value, "the integer {start} is out of bounds for {dtype}");
        }
        let most = if dtype.is_integer() { u64::MAX } else { i64::MAX as u64 };
        let fits = |value: i128| value.unsigned_abs() <= most.into();
        let (first, delta, len) = match bounds {
            [Scalar::Int(start), Scalar::Int(stop), Scalar::Int(step)]
                if [start, stop, step].into_iter().all(fits) =>
            {
                let len =
                    (((stop - start) * step.signum()).max(0) as u128).div_ceil(step.unsigned_abs());
                // The arithmetic wraps, so the bits are right for uint64 too.
                (Scalar::from(start as i64), Scalar::from(step as i64), usize::try_from(len).ok())
            }
            _ => {
                let [start, stop, step] = bounds.map(Scalar::to_f64);
                let len = ((stop - start) / step).ceil();
                // NumPy steps by the difference of the first two values.
                let delta = if len > 1.0 { (start + step) - start } else { 0.0 };
                (start.into(), delta.into(), (len < usize::MAX as f64).then_some(len as usize))
            }
        };
        let (values, _) =
            self.progression(first, delta, len.ok_or_else(|| refuse("it is too long"))?)?;
        self.builder.cast(&values, dtype)
    }

    pub(super) fn linspace(
        &mut self,
        start: Scalar,
        stop: Scalar,
        count: usize,
        endpoint: bool,
        dtype: Option<DType>,
    ) -> Result<Value> {
        let own = self.literal_type([start, stop, Scalar::Float(0.0)]);
        let complex =
            |value| if let Scalar::Complex(z) = value { z } else { Complex::from(value.to_f64()) };
        let scalar = |z: Complex<f64>| {
            if own.is_complex() { Scalar::Complex(z) } else { Scalar::Float(z.re) }
        };
        let intervals = count.saturating_sub(endpoint.into()).max(1);
        let step = (complex(stop) - complex(start)) / intervals as f64;
        let (mut values, index) = self.progression(scalar(complex(start)), scalar(step), count)?;
        if endpoint && count > 1 {
            let is_last = self
                .apply(&exact::equal, [Lowered::Strong(index), Lowered::Weak(intervals.into())])?;
            values = self.apply(
                &exact::r#where,
                [Lowered::Strong(is_last), Lowered::Weak(stop), Lowered::Strong(values)],
            )?;
        }
        if dtype.is_some_and(|dtype| matches!(kind_of(dtype), Kind::Signed | Kind::Unsigned)) {
            values = self.apply(&exact::floor, [Lowered::Strong(values)])?;
        }
        self.builder.cast(&values, dtype.unwrap_or(own))
    }

    pub(super) fn stack(&mut self, parts: &[Lowered], axis: isize) -> Result<Value> {
        let parts = parts.iter().map(|part| self.strong(part)).collect::<Result<Vec<_>>>()?;
        if let Some(other) = parts.iter().find(|part| part.shape() != parts[0].shape()) {
            bail!(Shape, "cannot stack {} with {}", Tuple(parts[0].shape()), Tuple(other.shape()));
        }
        let expand =
            |part| self.builder.view(part, &Reindex::ExpandDims(vec![axis])).map(Lowered::Strong);
        let parts = parts.iter().map(expand).collect::<Result<Vec<_>>>()?;
        self.concat(&parts, Some(axis))
    }

    pub(super) fn concat(&mut self, operands: &[Lowered], axis: Option<isize>) -> Result<Value> {
        let types: Vec<_> = operands.iter().map(Lowered::operand_type).collect();
        let dtype = promote(&types, self.settings.fp64);
        let mut parts = Vec::new();
        for operand in operands {
            let part = self.cast(operand, Some(dtype))?;
            let flat = Reindex::Reshape(vec![part.len() as isize]);
            parts.push(if axis.is_none() { self.builder.view(&part, &flat)? } else { part });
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
        self.builder.concat(&parts, axis, &shape)
    }
}

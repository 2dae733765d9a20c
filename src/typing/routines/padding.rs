//! `pad` and `roll`, which read an array past its ends and so make no copy.

use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::element::promotion::OperandType;
use ufunctor_kernels::registry::exact;

use crate::array::extended::{Ends, Span};
use crate::array::layout::{Dims, Tuple, axis_index, checked_len};
use crate::ir::Value;
use crate::typing::{Lowered, Lowering};
use crate::{Result, bail};

impl Lowering<'_> {
    pub(super) fn roll(&mut self, x: &Value, shifts: &[(isize, Option<isize>)]) -> Result<Value> {
        let is_flat = shifts.iter().any(|(_, axis)| axis.is_none());
        let source = if is_flat { &self.flat(x)? } else { x };
        let mut spans: Dims<Span> = source.shape().iter().map(|&len| Span::all(len)).collect();
        for &(shift, axis) in shifts {
            let span = &mut spans[axis_index(axis.unwrap_or(0), source.shape().len())?];
            let len = span.len.max(1) as isize;
            span.first = (span.first - shift.rem_euclid(len)).rem_euclid(len);
        }
        if x.len() == 0 {
            return self.graph.nothing(x.dtype(), x.shape());
        }
        let (rolled, _) = self.graph.extend(source, &spans, Ends::Wrap)?;
        self.reshaped(&rolled, x.shape())
    }

    pub(super) fn pad(
        &mut self,
        x: &Value,
        widths: &[(usize, usize)],
        ends: Ends,
        fills: &[Lowered],
    ) -> Result<Value> {
        let ndim = x.shape().len();
        if widths.len() != 1 && widths.len() != ndim {
            bail!(
                Shape,
                "{} pairs of widths do not fit an array of shape {}",
                widths.len(),
                Tuple(x.shape())
            );
        }
        let widths: Dims<_> = widths.iter().copied().cycle().take(ndim).collect();
        match fills {
            [] | [_] => self.padded(x, &widths, ends, fills.first()),
            _ if fills.len() != 2 && fills.len() != 2 * ndim => {
                bail!(
                    Shape,
                    "{} pairs of values do not fit an array of shape {}",
                    fills.len() / 2,
                    Tuple(x.shape())
                )
            }
            // As in NumPy, a later axis has the corners.
            _ => (0..2 * ndim).zip(fills.iter().cycle()).try_fold(x.clone(), |x, (side, fill)| {
                let (mut one_side, (before, after)) = (vec![(0, 0); ndim], widths[side / 2]);
                one_side[side / 2] = if side % 2 == 0 { (before, 0) } else { (0, after) };
                self.padded(&x, &one_side, ends, Some(fill))
            }),
        }
    }

    fn padded(
        &mut self,
        x: &Value,
        widths: &[(usize, usize)],
        ends: Ends,
        fill: Option<&Lowered>,
    ) -> Result<Value> {
        let length = |(len, &(before, after)): (&usize, &(usize, usize))| {
            len.saturating_add(before).saturating_add(after)
        };
        let shape: Dims = x.shape().iter().zip(widths).map(length).collect();
        checked_len(&shape, x.dtype().size())?;
        let is_zero = match fill {
            Some(Lowered::Weak(Scalar::Complex(_)))
            | Some(Lowered::Parameter(..) | Lowered::Strong(_)) => false,
            Some(Lowered::Weak(fill)) => fill.to_f64().to_bits() == 0,
            None => true,
        };
        if let Some(OperandType::Weak(fill)) = fill.map(Lowered::operand_type)
            && x.dtype().is_integer()
            && !fill.to_f64().is_finite()
        {
            bail!(Value, "cannot pad an array of {} with {fill}", x.dtype());
        }
        let fill = self.adapt(fill.unwrap_or(&false.into()), x.dtype())?;
        if !fill.shape().is_empty() {
            bail!(
                Shape,
                "a value to pad with must be one number, not of shape {}",
                Tuple(fill.shape())
            );
        } else if x.len() == 0 {
            let grows = |&axis: &usize| x.shape()[axis] == 0 && shape[axis] > 0;
            if let Some(axis) = (0..shape.len()).find(grows).filter(|_| ends != Ends::Zero) {
                bail!(Shape, "axis {axis} is empty, so only a constant can pad it");
            }
            return self.filled(&fill, &shape);
        }
        let span = |(&(before, _), &len): (&(usize, usize), &usize)| Span {
            first: -(before as isize),
            len,
        };
        let spans: Dims<Span> = widths.iter().zip(&shape).map(span).collect();
        let (padded, is_zero_outside) = self.graph.extend(x, &spans, ends)?;
        if ends != Ends::Zero || is_zero && is_zero_outside {
            return Ok(padded);
        }
        Ok(call!(self, exact::r#where, self.graph.is_within_ends(x, &spans)?, padded, fill))
    }
}

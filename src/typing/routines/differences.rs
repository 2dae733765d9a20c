//! Differences between neighbours, and sums over the intervals between them.

use ufunctor_kernels::element::promotion::{OperandType, promote};
use ufunctor_kernels::registry::exact;

use super::check_vector;
use crate::array::extended::{Ends, Span};
use crate::array::layout::{Dims, Tuple, axis_index};
use crate::array::reindex::Reindex;
use crate::ir::Value;
use crate::typing::untyped::Statistic;
use crate::typing::{Lowered, Lowering};
use crate::{DType, Result, bail};

/// Each order is a step, so more would only take long to plan.
const HIGHEST_ORDER: usize = 1024;

impl Lowering<'_> {
    /// Each element less the one before it, or for bools whether they differ.
    fn differences(&mut self, x: &Value, axis: usize) -> Result<Value> {
        let op = if x.dtype() == DType::Bool { &exact::not_equal } else { &exact::subtract };
        Ok(call!(self, op, self.sliced(x, axis, [1, 0])?, self.sliced(x, axis, [0, -1])?))
    }

    pub(super) fn diff(
        &mut self,
        x: &Value,
        order: usize,
        axis: isize,
        [before, after]: [Option<&Lowered>; 2],
    ) -> Result<Value> {
        if order == 0 {
            return Ok(x.clone());
        }
        let axis = axis_index(axis, x.shape().len())?;
        let mut shape = Dims::from(x.shape());
        shape[axis] = 1;
        let mut parts = Vec::new();
        for part in [before, Some(&x.into()), after].into_iter().flatten() {
            let part = self.strong(part)?;
            parts.push(Lowered::Strong(if part.shape().is_empty() {
                self.graph.broadcast(&part, &shape)?
            } else {
                part
            }));
        }
        let x = if parts.len() > 1 { self.concat(&parts, Some(axis as isize))? } else { x.clone() };
        if order >= x.shape()[axis] {
            shape[axis] = 0;
            return self.graph.nothing(x.dtype(), &shape);
        } else if order > HIGHEST_ORDER {
            bail!(Size, "a difference has an order of at most {HIGHEST_ORDER}, not {order}");
        }
        (0..order).try_fold(x, |x, _| self.differences(&x, axis))
    }

    pub(super) fn trapezoid(&mut self, y: &Value, spacing: &Lowered, axis: isize) -> Result<Value> {
        let (ndim, index) = (y.shape().len(), axis_index(axis, y.shape().len())?);
        let widths = match spacing {
            Lowered::Strong(x) if x.shape().len() == 1 => {
                let widths = self.differences(x, 0)?;
                self.laid_along(&widths, index, ndim)?.into()
            }
            Lowered::Strong(x) if !x.shape().is_empty() => {
                self.differences(x, axis_index(axis, x.shape().len())?)?.into()
            }
            _ => spacing.clone(),
        };
        let sums = call!(
            self,
            exact::add,
            self.sliced(y, index, [1, 0])?,
            self.sliced(y, index, [0, -1])?
        );
        let doubled = call!(self, exact::multiply, widths, sums);
        let doubled = self.graph.cast(&doubled, self.floating(doubled.dtype()))?;
        let areas = call!(self, exact::multiply, doubled, 0.5);
        self.reduce(&[areas.into()], Statistic::Sum, Some(&[axis]), false, None)
    }

    pub(super) fn gradient(
        &mut self,
        f: &Value,
        spacing: &Lowered,
        axis: isize,
        has_second_order_ends: bool,
    ) -> Result<Value> {
        let (axis, dtype) = (axis_index(axis, f.shape().len())?, self.floating(f.dtype()));
        let (f, len, least) =
            (self.graph.cast(f, dtype)?, f.shape()[axis], 2 + usize::from(has_second_order_ends));
        if len < least {
            bail!(
                Shape,
                "axis {axis} of shape {} needs at least {least} elements",
                Tuple(f.shape())
            );
        }
        let coordinates = match spacing {
            Lowered::Strong(x) if !x.shape().is_empty() => Some(x),
            _ => None,
        };
        let gradient = match coordinates {
            Some(x) => {
                check_vector(x, "the coordinates")?;
                if x.len() != len {
                    bail!(
                        Shape,
                        "there are {} coordinates for {len} elements along axis {axis}",
                        x.len()
                    );
                }
                let x = self.graph.cast(x, self.floating(x.dtype()))?;
                let steps = self.differences(&x, 0)?;
                let steps = self.laid_along(&steps, axis, f.shape().len())?;
                self.uneven_gradient(&f, &steps, axis, has_second_order_ends)?
            }
            None if f.len() == 0 => return Ok(f),
            None => {
                let common = promote(
                    &[OperandType::Strong(dtype), spacing.operand_type()],
                    self.settings.fp64,
                );
                let step = self.cast(spacing, Some(common))?;
                self.even_gradient(&f, &step, axis, has_second_order_ends)?
            }
        };
        self.graph.cast(&gradient, dtype)
    }

    /// At an end, the element stands in for its missing neighbour, which is one step nearer.
    fn even_gradient(
        &mut self,
        f: &Value,
        step: &Value,
        axis: usize,
        has_second_order_ends: bool,
    ) -> Result<Value> {
        let (len, ndim) = (f.shape()[axis], f.shape().len());
        let double = call!(self, exact::add, step, step);
        if has_second_order_ends {
            let rises = call!(
                self,
                exact::subtract,
                self.sliced(f, axis, [2, 0])?,
                self.sliced(f, axis, [0, -2])?
            );
            let (interior, steps) =
                (call!(self, exact::divide, rises, double), self.graph.broadcast(step, &[2])?);
            let steps = self.laid_along(&steps, axis, ndim)?;
            return self.with_ends(interior, f, &steps, axis, true);
        }
        let [next, previous] = [1, -1].map(|first| {
            let mut spans: Dims<Span> = f.shape().iter().map(|&len| Span::all(len)).collect();
            spans[axis].first = first;
            self.graph.extend(f, &spans, Ends::Edge).map(|(shifted, _)| shifted)
        });
        let index = self.graph.indices(&[len], 0)?;
        let is_end = call!(
            self,
            exact::logical_or,
            call!(self, exact::equal, &index, 0),
            call!(self, exact::equal, &index, len - 1)
        );
        let runs = call!(self, exact::r#where, is_end, step, double);
        Ok(call!(
            self,
            exact::divide,
            call!(self, exact::subtract, next?, previous?),
            self.laid_along(&runs, axis, ndim)?
        ))
    }

    /// The slope of the parabola through each three neighbours.
    fn uneven_gradient(
        &mut self,
        f: &Value,
        steps: &Value,
        axis: usize,
        has_second_order_ends: bool,
    ) -> Result<Value> {
        let slopes = call!(self, exact::divide, self.differences(f, axis)?, steps);
        let (before, after) =
            (self.sliced(steps, axis, [0, -1])?, self.sliced(steps, axis, [1, 0])?);
        let earlier = call!(self, exact::multiply, self.sliced(&slopes, axis, [0, -1])?, &after);
        let later = call!(self, exact::multiply, self.sliced(&slopes, axis, [1, 0])?, &before);
        let interior = call!(
            self,
            exact::divide,
            call!(self, exact::add, earlier, later),
            call!(self, exact::add, before, after)
        );
        self.with_ends(interior, f, steps, axis, has_second_order_ends)
    }

    /// Joins the interior with the slope at each end of a line or a parabola.
    fn with_ends(
        &mut self,
        interior: Value,
        f: &Value,
        steps: &Value,
        axis: usize,
        is_parabola: bool,
    ) -> Result<Value> {
        let reversed = Reindex::Flip(Some(vec![axis as isize]));
        let (back, steps_back) =
            (self.graph.view(f, &reversed)?, self.graph.view(steps, &reversed)?);
        let first = self.first_slope(f, steps, axis, is_parabola)?;
        let last =
            call!(self, exact::negative, self.first_slope(&back, &steps_back, axis, is_parabola)?);
        self.concat(&[first.into(), interior.into(), last.into()], Some(axis as isize))
    }

    fn first_slope(
        &mut self,
        f: &Value,
        steps: &Value,
        axis: usize,
        is_parabola: bool,
    ) -> Result<Value> {
        let (f, steps) = (self.sliced(f, axis, [0, 3])?, self.sliced(steps, axis, [0, 2])?);
        let slopes = call!(self, exact::divide, self.differences(&f, axis)?, &steps);
        let (slope, step) =
            (self.sliced(&slopes, axis, [0, 1])?, self.sliced(&steps, axis, [0, 1])?);
        if !is_parabola {
            return Ok(slope);
        }
        let share = call!(
            self,
            exact::divide,
            &step,
            call!(self, exact::add, &step, self.sliced(&steps, axis, [1, 2])?)
        );
        Ok(call!(
            self,
            exact::subtract,
            slope,
            call!(self, exact::multiply, self.differences(&slopes, axis)?, share)
        ))
    }
}

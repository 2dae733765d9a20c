//! Evenly spaced values: `arange` and `linspace`.

use ufunctor_kernels::element::{Kind, Scalar, kind_of};
use ufunctor_kernels::registry::{Op, exact};

use super::{Lowered, Lowering};
use crate::ir::Value;
use crate::{Complex, DType, Result, bail, error};

/// The most intervals whose integer values are found exactly from a float64 estimate.
const MOST_INTERVALS: i128 = 1 << 56;

/// The power of two to count in, so that neither the span between these ends nor a step of it leaves
/// the normal range.
fn unit_between(start: Complex<f64>, stop: Complex<f64>) -> f64 {
    const TINY: f64 = f64::from_bits((1023 - 600) << 52);
    let size = |z: Complex<f64>| z.re.abs().max(z.im.abs());
    match size(stop - start) {
        f64::INFINITY => 4.0,
        span if span > 0.0 && size(start).max(size(stop)) < TINY => TINY,
        _ => 1.0,
    }
}

/// The value, if it is a whole number of at most 64 bits and a sign.
fn whole(value: Scalar) -> Option<i128> {
    let whole = match value {
        Scalar::Bool(value) => value.into(),
        Scalar::Int(value) => value,
        Scalar::Float(value) if value.fract() == 0.0 => value as i128,
        _ => return None,
    };
    (whole.unsigned_abs() <= 1 << 64).then_some(whole)
}

/// An integer with the same low 64 bits, which is all that wrapping arithmetic needs.
fn wrapped(value: i128) -> Scalar {
    (value as i64).into()
}

/// The first of `types` that holds both values.
fn holding(ends: [i128; 2], types: &[DType]) -> Option<DType> {
    let holds = |dtype: &DType| ends.iter().all(|&end| !Scalar::Int(end).overflows(*dtype));
    types.iter().copied().find(holds)
}

impl Lowering<'_> {
    fn with_scalar(
        &mut self,
        op: &'static Op,
        value: &Value,
        scalar: impl Into<Scalar>,
    ) -> Result<Value> {
        self.apply(op, [value.into(), Lowered::Weak(scalar.into())])
    }

    /// `(start + index * step) * unit`.
    fn progression(
        &mut self,
        index: &Value,
        [start, step]: [Scalar; 2],
        unit: f64,
    ) -> Result<Value> {
        let distance = self.with_scalar(&exact::multiply, index, step)?;
        let values = self.with_scalar(&exact::add, &distance, start)?;
        if unit == 1.0 { Ok(values) } else { self.with_scalar(&exact::multiply, &values, unit) }
    }

    pub(super) fn arange(&mut self, bounds: [Scalar; 3], dtype: Option<DType>) -> Result<Value> {
        let [start, stop, step] = bounds;
        let dtype =
            dtype.unwrap_or_else(|| self.literal_type(bounds.into_iter().chain([Scalar::Int(0)])));
        let refuse = |why| {
            error!(Value, "cannot make a range from {start} to {stop} in steps of {step}: {why}")
        };
        let [from, to, by] = bounds.map(Scalar::to_f64);
        let is_huge = |bound| matches!(bound, Scalar::HugeInt(_));
        if bounds.iter().any(|bound| matches!(bound, Scalar::Complex(_))) {
            return Err(refuse("it is complex"));
        } else if by == 0.0 {
            return Err(refuse("the step is zero"));
        } else if (is_huge(start) || is_huge(stop)) && from + by == from {
            return Err(refuse("its ends are too large to count such steps between"));
        } else if start.overflows(dtype) {
            bail!(Value, "the integer {start} is out of bounds for {dtype}");
        }
        let exact_span = match (start, stop) {
            (Scalar::Int(start), Scalar::Int(stop)) => stop.checked_sub(start),
            _ => None,
        };
        let unit = unit_between(from.into(), to.into()).max(1.0);
        let len = if let (Some(span), Scalar::Int(step)) = (exact_span, step) {
            let ahead = if (span < 0) == (step < 0) { span.unsigned_abs() } else { 0 };
            usize::try_from(ahead.div_ceil(step.unsigned_abs())).ok()
        } else {
            let span = exact_span.map_or(to / unit - from / unit, |span| span as f64);
            let steps = span / by * unit;
            // The quotient underflows where the step dwarfs the span.
            let has_start = span != 0.0 && (span < 0.0) == (by < 0.0);
            (steps < usize::MAX as f64).then(|| (steps.ceil() as usize).max(has_start.into()))
        };
        let len = len.ok_or_else(|| refuse("it is too long"))?;
        let index = self.graph.indices(&[len], 0)?;

        if let (Scalar::Int(first), Some(_), Scalar::Int(step)) = (start, exact_span, step) {
            let last = first + len.saturating_sub(1) as i128 * step;
            let wraps = dtype.iinfo().map(|_| DType::Int64);
            if let Some(own) = holding([first, last], &[DType::Int64, DType::Uint64]).or(wraps) {
                let values = self.progression(&index, [first, step].map(wrapped), 1.0)?;
                let values = self.graph.cast(&values, own)?;
                return self.graph.cast(&values, dtype);
            }
        }
        let (first, by) = (from / unit, by / unit);
        let delta = match exact_span {
            _ if len <= 1 => 0.0,
            Some(_) if first.abs() >= 1.0 / f64::EPSILON => by,
            // NumPy steps by the difference of the first two values.
            _ => (first + by) - first,
        };
        let values = self.progression(&index, [first.into(), delta.into()], unit)?;
        self.graph.cast(&values, dtype)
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
        let dtype = dtype.unwrap_or(own);
        let is_integral = matches!(kind_of(dtype), Kind::Signed | Kind::Unsigned);
        let intervals = count.saturating_sub(endpoint.into()).max(1);
        let index = self.graph.indices(&[count], 0)?;
        if let (true, Some(start), Some(stop)) = (is_integral, whole(start), whole(stop)) {
            let (span, intervals) = (stop - start, intervals as i128);
            let last = start + (span * count.saturating_sub(1) as i128).div_euclid(intervals);
            // Values past the type saturate below, as floats do.
            if holding([start, last], &[dtype]).is_some() {
                let values = self.floors(&index, start, span, intervals)?;
                return self.graph.cast(&values, dtype);
            }
        }

        let [from, to] = [start, stop]
            .map(|end| if let Scalar::Complex(z) = end { z } else { Complex::from(end.to_f64()) });
        let unit = unit_between(from, to);
        let (first, step) = (from / unit, (to / unit - from / unit) / intervals as f64);
        let scalar = |z: Complex<f64>| if own.is_complex() { z.into() } else { z.re.into() };
        let mut values = self.progression(&index, [first, step].map(scalar), unit)?;
        if endpoint && count > 1 {
            let is_last = self.with_scalar(&exact::equal, &index, intervals)?;
            let choice = [Lowered::Strong(is_last), Lowered::Weak(stop), Lowered::Strong(values)];
            values = self.apply(&exact::r#where, choice)?;
        }
        if is_integral {
            values = self.apply(&exact::floor, [Lowered::Strong(values)])?;
        }
        self.graph.cast(&values, dtype)
    }

    /// The low 64 bits of `start + floor(index * span / intervals)`.
    fn floors(&mut self, index: &Value, start: i128, span: i128, intervals: i128) -> Result<Value> {
        if intervals > MOST_INTERVALS {
            bail!(Size, "an integer linspace has at most 2**56 intervals, not {intervals}");
        }
        let (step, rest) = (span.div_euclid(intervals), span.rem_euclid(intervals));
        let mut values = self.progression(index, [start, step].map(wrapped), 1.0)?;
        let mut rests = self.with_scalar(&exact::multiply, index, wrapped(rest))?;
        if rest * intervals > i64::MAX.into() {
            // Those products wrap, but what an estimate of their quotients leaves of them does not.
            let estimate =
                self.with_scalar(&exact::multiply, index, rest as f64 / intervals as f64)?;
            let estimate = self.graph.cast(&estimate, DType::Int64)?;
            let taken = self.with_scalar(&exact::multiply, &estimate, wrapped(intervals))?;
            rests = self.apply(&exact::subtract, [rests, taken].map(Lowered::Strong))?;
            values = self.apply(&exact::add, [values, estimate].map(Lowered::Strong))?;
        }
        let carried = self.with_scalar(&exact::floor_divide, &rests, wrapped(intervals))?;
        self.apply(&exact::add, [values, carried].map(Lowered::Strong))
    }
}

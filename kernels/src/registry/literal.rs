//! What a literal operand does to a call: it may pick a cheaper operation, and it becomes a constant.

use super::op::ScalarShortCut;
use super::{Op, exact};
use crate::element::{Constant, DType, Kind, Scalar, kind_of};
use crate::error::Result;
use crate::math::Math;

/// Gives an operation with the same results as the call with this second operand, and its own second
/// operand if it takes one. The constant has the type of the call's loop.
pub type Rewrite = fn(Constant) -> Option<(&'static Op, Option<Constant>)>;

/// Division by a power of two as a multiplication, which rounds the same exact value.
pub(super) fn by_reciprocal(divisor: Constant) -> Option<(&'static Op, Option<Constant>)> {
    let (dtype, value) = (divisor.dtype(), divisor.to_scalar().to_f64());
    let largest = dtype.finfo().filter(|_| matches!(dtype, DType::Float32 | DType::Float64))?.max;
    if Math::default().frexp(value).0.abs() != 0.5 || (1.0 / value).abs() > largest {
        return None;
    }
    Some((&exact::multiply, Some(Constant::new((1.0 / value).into(), dtype).ok()?)))
}

/// A real second power as a square.
pub(super) fn as_square(exponent: Constant) -> Option<(&'static Op, Option<Constant>)> {
    let is_two = !exponent.dtype().is_complex() && exponent.to_scalar().to_f64() == 2.0;
    is_two.then_some((&exact::square, None))
}

/// How a literal became a constant, so that another of its kind can take its place.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    /// The type that NumPy would round it to, and the type of the loop.
    pub(super) rounded: DType,
    pub(super) computed: DType,
    /// What would pick another loop for some values.
    pub(super) short_cut: Option<ScalarShortCut>,
    pub(super) rewrite: Option<Rewrite>,
}

impl Conversion {
    /// A conversion straight to `dtype`.
    pub fn to(dtype: DType) -> Self {
        Self { rounded: dtype, computed: dtype, short_cut: None, rewrite: None }
    }

    /// The types that it goes through. Conversions with the same ones give the same constants.
    pub fn types(&self) -> [DType; 2] {
        [self.rounded, self.computed]
    }

    pub(super) fn constant(&self, scalar: Scalar) -> Result<Constant> {
        let constant = Constant::of_literal(scalar, self.rounded)?;
        if self.rounded == self.computed {
            return Ok(constant);
        }
        let is_rounded = kind_of(self.rounded) == Kind::Float;
        Constant::new(if is_rounded { constant.to_scalar() } else { scalar }, self.computed)
    }

    /// The constant, unless this value could have led to an error, or to other types or loops.
    pub fn of_ordinary(&self, scalar: Scalar) -> Option<Constant> {
        let constant = self.constant(scalar).ok().filter(|_| !scalar.overflows(DType::Int64))?;
        let picks_loop = self.rewrite.is_some_and(|rewrite| rewrite(constant).is_some())
            || self.short_cut.is_some_and(|short_cut| short_cut(constant).is_some());
        (!picks_loop).then_some(constant)
    }
}

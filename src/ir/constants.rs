//! Constants, and the scalars that a plan can be given other values of.

use std::hash::{Hash, Hasher};

use ufunctor_kernels::element::{Constant, Scalar};
use ufunctor_kernels::registry::Conversion;

use super::{Graph, Kind, Value};
use crate::DType;
use crate::array::layout::Layout;

/// A scalar that is equal to another only if it has the same bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number(pub Scalar);

impl Number {
    #[inline]
    fn bits(self) -> (std::mem::Discriminant<Scalar>, i128, u64) {
        let (first, second) = match self.0 {
            Scalar::Int(value) => (value, 0),
            Scalar::Complex(z) => (z.re.to_bits().into(), z.im.to_bits()),
            Scalar::Float(x) | Scalar::HugeInt(x) => (x.to_bits().into(), 0),
            Scalar::Bool(value) => (value.into(), 0),
        };
        (std::mem::discriminant(&self.0), first, second)
    }
}

impl PartialEq for Number {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

/// One use of one of the caller's scalars.
#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    /// The index of the scalar, and the value that it has.
    pub scalar: usize,
    pub value: Number,
    /// The constant that it makes, and how. Without one, the graph suits only this value.
    pub makes: Option<(usize, Conversion)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Fixed(Constant),
    Parameter(usize, [DType; 2]),
}

impl Graph {
    pub fn constant(&mut self, constant: Constant) -> Value {
        self.constant_with(Key::Fixed(constant), constant).0
    }

    /// The constant that `conversion` made of the caller's scalar with the index `scalar`. Unless that
    /// value is a special one, a plan will take others.
    pub fn parameter(
        &mut self,
        (scalar, value): (usize, Scalar),
        conversion: Option<Conversion>,
        constant: Constant,
    ) -> Value {
        let Some(conversion) = conversion.filter(|of| of.of_ordinary(value) == Some(constant))
        else {
            self.pin(scalar, value);
            return self.constant(constant);
        };
        let (made, index) =
            self.constant_with(Key::Parameter(scalar, conversion.types()), constant);
        let makes = Some((index, conversion));
        self.parameters.push(Parameter { scalar, value: Number(value), makes });
        made
    }

    /// Notes that the graph suits only this value of the caller's scalar.
    pub fn pin(&mut self, scalar: usize, value: Scalar) {
        self.parameters.push(Parameter { scalar, value: Number(value), makes: None });
    }

    fn constant_with(&mut self, key: Key, constant: Constant) -> (Value, usize) {
        let index = *self.constant_ids.entry(key).or_insert_with(|| {
            self.constants.push(constant);
            self.constants.len() - 1
        });
        (self.leaf(Kind::Constant(index), constant.dtype(), Layout::default()), index)
    }
}

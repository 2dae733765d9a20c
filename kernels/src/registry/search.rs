//! NumPy's search for the type that a call computes in, and for the loop of that type.

use smallvec::SmallVec;

use super::{Op, Rule};
use crate::element::promotion::{
    Casting, Fp64, OperandType, default_type, first_holding, promote, strong_types,
};
use crate::element::{DType, Kind, complex_of, kind_of};
use crate::error;
use crate::error::{Error, Result, listed};
use crate::loops::Loop;

pub(super) type Operands = SmallVec<[OperandType; 4]>;

pub(super) struct Search<'a> {
    op: &'a Op,
    key: usize,
    fp64: Fp64,
    operands: &'a [OperandType],
    /// For each input, whether it has the common type rather than one that its loop fixes.
    follows_key: SmallVec<[bool; 8]>,
    /// The operands of those inputs.
    promoted: Operands,
}

impl<'a> Search<'a> {
    pub(super) fn new(op: &'a Op, operands: &'a [OperandType], fp64: Fp64) -> Self {
        let key = op.key();
        let follows_key = |input: usize| match op.rule {
            Rule::Promote => {
                input == key || op.loops().all(|of| of.inputs()[input] == of.inputs()[key])
            }
            Rule::Select => input > 0,
            Rule::Scale => input == 0,
            Rule::TrueDivide | Rule::Compare | Rule::Logical | Rule::Clip => true,
        };
        let follows_key: SmallVec<_> = (0..operands.len()).map(follows_key).collect();
        let promoted =
            (0..operands.len()).filter(|&i| follows_key[i]).map(|i| operands[i]).collect();
        Self { op, key, fp64, operands, follows_key, promoted }
    }

    pub(super) fn is_promoted(&self, input: usize) -> bool {
        self.follows_key[input]
    }

    /// The common type and its loop. `wanted` is the result type that the caller asks for.
    pub(super) fn choose(&self, wanted: Option<DType>) -> Result<(DType, &'a Loop)> {
        let common =
            wanted.filter(|&dtype| self.can_compute_in(dtype)).or_else(|| self.common_type());
        let with_loop = |common| Some((common, self.loops_for(common).find(|of| self.fits(of))?));
        common.and_then(with_loop).ok_or_else(|| self.unsupported())
    }

    /// The loops that can compute on `dtype`: its own, then those of the type it widens to.
    fn loops_for(&self, dtype: DType) -> impl Iterator<Item = &'a Loop> + use<'a> {
        // Without fp64, an operation that exists only in float64 still computes in it.
        let inner_double = match dtype {
            DType::Float32 if !self.fp64.0 => Some(DType::Float64),
            DType::Complex64 if !self.fp64.0 => Some(DType::Complex128),
            _ => None,
        };
        let (op, key) = (self.op, self.key);
        let loops_of = move |dtype| op.loops().filter(move |of| op.serves(of, key, dtype));
        [dtype, op.compute_type(dtype)].into_iter().chain(inner_double).flat_map(loops_of)
    }

    fn has(&self, dtype: DType) -> bool {
        self.loops_for(dtype).next().is_some()
    }

    /// Whether a loop on `dtype` gives that type, and the operands cast to it within their kind.
    fn can_compute_in(&self, dtype: DType) -> bool {
        let keeps_type =
            |of: &Loop| self.op.rule == Rule::Select || of.outputs()[0] == of.inputs()[self.key];
        let casts = |&operand: &OperandType| match operand {
            OperandType::Strong(from) => from.can_cast(dtype, Casting::SameKind),
            OperandType::Weak(_) => promote(&[OperandType::Strong(dtype), operand], self.fp64)
                .can_cast(dtype, Casting::SameKind),
        };
        !self.op.has_fixed_output(0)
            && self.loops_for(dtype).any(keeps_type)
            && self.promoted.iter().all(casts)
    }

    fn common_type(&self) -> Option<DType> {
        let common = match *self.promoted {
            [OperandType::Weak(scalar)] => default_type(scalar, self.fp64),
            _ => promote(&self.promoted, self.fp64),
        };
        let is_integral = kind_of(common) != Kind::Float && !common.is_complex();
        match self.op.rule {
            Rule::Logical => Some(DType::Bool),
            Rule::TrueDivide if is_integral => Some(self.fp64.widest_float()),
            _ if common == DType::Bool && self.op.refuses_bool => None,
            _ if self.has(common) => Some(common),
            _ => self.raise(common),
        }
    }

    /// The first type with a loop that holds each operand. So int8 beside uint8 rises to float16,
    /// though their common type would need float32.
    fn raise(&self, common: DType) -> Option<DType> {
        let full = |real| if common.is_complex() { complex_of(real) } else { real };
        // Nothing rises to a type that NumPy lacks.
        let accept = |real: DType| {
            let least_bits = if real.is_float() { 16 } else { 8 };
            let is_usual = if common.is_complex() {
                real.is_float() && real.bits() >= 32
            } else {
                real.bits() >= least_bits
            };
            let loses_range = self.op.depends_on_width
                && kind_of(common) == Kind::Unsigned
                && kind_of(real) == Kind::Signed;
            is_usual && !loses_range && self.has(full(real))
        };
        let strong = strong_types(&self.promoted);
        let arrays = strong.clone().count();
        let literal_sets_type = arrays < self.promoted.len()
            && strong.clone().all(|dtype| kind_of(dtype) < kind_of(common));
        let holding =
            first_holding(strong.chain(literal_sets_type.then_some(common)), self.fp64, accept);
        // Literals alone may also narrow, to suit an operation that lacks their default type.
        let narrowed = || {
            let reals = &DType::ALL[..=self.fp64.widest_float() as usize];
            let suits =
                |&real: &DType| arrays == 0 && kind_of(real) >= kind_of(common) && accept(real);
            reals.iter().copied().rfind(suits)
        };
        holding.or_else(narrowed).map(full)
    }

    /// Whether the operands that are not promoted can be cast safely to what `candidate` takes.
    fn fits(&self, candidate: &Loop) -> bool {
        let inputs = candidate.inputs();
        self.operands.iter().zip(inputs).enumerate().all(|(index, (&operand, &to))| match operand {
            _ if self.is_promoted(index) => to == inputs[self.key],
            _ => self.op.rule == Rule::Select || casts_safely(operand, to),
        })
    }

    #[cold]
    fn unsupported(&self) -> Error {
        let name = self.op.signature().name;
        let given = listed(self.operands.iter().map(|operand| match operand {
            OperandType::Strong(dtype) => dtype.to_string(),
            OperandType::Weak(scalar) => scalar.to_string(),
        }));
        let types_of = |input: usize| {
            let has = move |dtype: &DType| self.op.loops().any(|of| of.inputs()[input] == *dtype);
            DType::ALL.iter().copied().filter(has)
        };
        let is_at_fault = |&input: &usize| {
            self.op.rule != Rule::Select
                && !types_of(input).any(|to| casts_safely(self.operands[input], to))
        };
        let is_uniform = self.follows_key.iter().all(|&follows| follows);
        let types = listed(self.op.types());
        let cause = match (0..self.operands.len()).find(is_at_fault) {
            Some(input) if !is_uniform => {
                format!(
                    "operand {} must cast safely to one of {}",
                    input + 1,
                    listed(types_of(input))
                )
            }
            Some(input) if self.operands.len() > 1 => {
                format!("its types are {types}, and operand {} casts safely to none", input + 1)
            }
            _ => format!("its types are {types}"),
        };
        error!(Type, "{name} is not defined for ({given}); {cause}")
    }
}

fn casts_safely(operand: OperandType, to: DType) -> bool {
    match operand {
        OperandType::Strong(from) => from.can_cast(to, Casting::Safe),
        OperandType::Weak(_) => promote(&[OperandType::Strong(to), operand], Fp64(true)) == to,
    }
}

//! From an operation and its operands' types to a kernel and the casts around it.

use smallvec::{SmallVec, smallvec};

use super::{Op, Rule};
use crate::element::promotion::{
    Casting, Fp64, OperandType, compute_type, first_holding, promote, strong_types,
};
use crate::element::{Constant, DType, Kind, Scalar, complex_of, kind_of};
use crate::error::{Error, Result, listed};
use crate::loops::{Kernel, Loop, Target};
use crate::math::Precision;
use crate::ops::table::{TABULATED, tabulate};
use crate::{bail, error};

/// The properties of a device that decide which loop runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The instruction set and precision tier.
    pub target: Target,
    /// Whether float64 exists.
    pub fp64: Fp64,
}

/// One call of an operation.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The array operands.
    pub operands: &'a [OperandType],
    /// A value for each parameter of the signature.
    pub parameters: &'a [f64],
    /// The type to compute in, in place of the promoted one: NumPy's `dtype=`.
    pub dtype: Option<DType>,
}

/// Where one input of a kernel comes from.
#[derive(Clone, Copy, Debug)]
pub enum Feed {
    /// The operand with this index, cast to this type.
    Operand(usize, DType),
    /// A scalar operand, already converted.
    Constant(Constant),
}

/// How to run a call. Its types have the sizes of the kernel's, but differ from them where the
/// kernel works on bits.
pub struct Resolution {
    /// The loop.
    pub kernel: Kernel,
    /// Its inputs.
    pub feeds: SmallVec<[Feed; 4]>,
    /// For each output, the type that the kernel writes and the type that it is then cast to.
    pub outputs: SmallVec<[(DType, DType); 2]>,
    /// The type that the operands were promoted to.
    pub common: DType,
}

type Operands = SmallVec<[OperandType; 4]>;

impl Op {
    /// The loop that takes arrays of exactly these types, with no cast on either side.
    #[inline]
    pub fn exact_loop(&self, types: &[DType]) -> Option<&Loop> {
        self.loops().find(|candidate| candidate.inputs().iter().eq(types))
    }

    /// Chooses the loop for a call.
    pub fn resolve(&self, request: Request, settings: Settings) -> Result<Resolution> {
        let (name, given) = (self.signature().name, request.operands.len());
        if given != self.inputs() {
            bail!(Type, "{name} takes {} operands, not {given}", self.inputs());
        }
        for dtype in strong_types(request.operands).chain(request.dtype) {
            settings.fp64.check(dtype)?;
        }
        let call = Call { op: self, key: self.key(), request, settings };
        let mut resolution = call.resolve()?;
        if let Some(dtype) = request.dtype {
            let result = &mut resolution.outputs[0].1;
            check_same_kind(*result, dtype, name)?;
            *result = dtype;
        }
        Ok(resolution)
    }

    /// The types that the operation computes in without raising them.
    pub fn types(&self) -> impl Iterator<Item = DType> {
        let key = self.key();
        let has_loop =
            move |dtype| self.loops().any(|candidate| self.serves(candidate, key, dtype));
        DType::ALL
            .iter()
            .copied()
            .filter(move |&dtype| has_loop(dtype) || has_loop(compute_type(dtype)))
    }

    /// The input whose type tells the loops apart: `T` in `(bool, T, T)`.
    fn key(&self) -> usize {
        (0..self.inputs()).find(|&input| self.varies(|of| of.inputs()[input])).unwrap_or(0)
    }

    fn varies(&self, property: impl Fn(&Loop) -> DType) -> bool {
        let mut values = self.loops().map(property);
        values.next().is_some_and(|first| values.any(|other| other != first))
    }

    fn serves(&self, candidate: &Loop, key: usize, dtype: DType) -> bool {
        let own = candidate.inputs()[key];
        if self.rule == Rule::Select { own.size() == dtype.size() } else { own == dtype }
    }
}

/// Refuses a cast that NumPy's same-kind rule forbids, for the operation or step `context`.
pub fn check_same_kind(from: DType, to: DType, context: &str) -> Result<()> {
    if !from.can_cast(to, Casting::SameKind) {
        bail!(Type, "{context} cannot cast {from} to {to} under the same-kind rule; use astype");
    }
    Ok(())
}

struct Call<'a> {
    op: &'a Op,
    key: usize,
    request: Request<'a>,
    settings: Settings,
}

impl<'a> Call<'a> {
    fn resolve(&self) -> Result<Resolution> {
        let mut operands: Operands = self.request.operands.into();
        if self.op.rule == Rule::Compare
            && let Some(resolution) = self.compare_exactly(&mut operands)
        {
            return Ok(resolution);
        }
        let promoted: Operands =
            (0..operands.len()).filter(|&i| self.is_promoted(i)).map(|i| operands[i]).collect();
        let common = self.common_type(&promoted)?;
        let chosen = self.loops_for(common).find(|candidate| self.fits(candidate, &operands));
        let chosen = chosen.ok_or_else(|| self.unsupported())?;
        let computed =
            if self.op.rule == Rule::Select { common } else { chosen.inputs()[self.key] };
        let feed = |(index, &operand): (usize, &OperandType)| {
            let is_promoted = self.is_promoted(index);
            let to = if is_promoted { computed } else { chosen.inputs()[index] };
            match operand {
                OperandType::Strong(_) => Ok(Feed::Operand(index, to)),
                OperandType::Weak(scalar) => self
                    .constant(scalar, if is_promoted { common } else { to }, to)
                    .map(Feed::Constant),
            }
        };
        let mut feeds = operands.iter().enumerate().map(feed).collect::<Result<SmallVec<_>>>()?;
        let mut outputs = self.outputs(chosen, computed, common);

        let mut faster = None;
        if let (Some(short_cut), [_, Feed::Constant(second)]) = (self.op.short_cut, &feeds[..]) {
            faster = short_cut(*second).inspect(|_| feeds.truncate(1));
        } else if let (Some(table), [Feed::Operand(..)]) = (self.table(common), &feeds[..]) {
            (feeds, outputs) = (smallvec![Feed::Operand(0, common)], smallvec![(common, common)]);
            faster = Some(table.clone());
        }
        let kernel =
            faster.as_ref().unwrap_or(chosen).kernel(self.settings.target, self.request.parameters);
        Ok(Resolution { kernel, feeds, outputs, common })
    }

    /// Whether the input has the common type, rather than one that its loop fixes.
    fn is_promoted(&self, input: usize) -> bool {
        match self.op.rule {
            Rule::Promote => self.op.loops().all(|of| of.inputs()[input] == of.inputs()[self.key]),
            Rule::Select => input > 0,
            Rule::Scale => input == 0,
            Rule::TrueDivide | Rule::Compare | Rule::Logical | Rule::Clip => true,
        }
    }

    /// The loops that can compute on `dtype`: its own, then those of the type it widens to.
    fn loops_for(&self, dtype: DType) -> impl Iterator<Item = &'a Loop> + use<'a> {
        // Without fp64, an operation that exists only in float64 still computes in it.
        let inner_double = match dtype {
            DType::Float32 if !self.settings.fp64.0 => Some(DType::Float64),
            DType::Complex64 if !self.settings.fp64.0 => Some(DType::Complex128),
            _ => None,
        };
        let (op, key) = (self.op, self.key);
        let loops_of = move |dtype| op.loops().filter(move |of| op.serves(of, key, dtype));
        [dtype, compute_type(dtype)].into_iter().chain(inner_double).flat_map(loops_of)
    }

    fn has(&self, dtype: DType) -> bool {
        self.loops_for(dtype).next().is_some()
    }

    fn common_type(&self, promoted: &[OperandType]) -> Result<DType> {
        let (op, fp64) = (self.op, self.settings.fp64);
        let common = promote(promoted, fp64);
        if op.rule == Rule::Logical {
            return Ok(DType::Bool);
        }
        if let Some(dtype) = self.request.dtype
            && self
                .loops_for(dtype)
                .any(|of| op.rule == Rule::Select || of.outputs()[0] == of.inputs()[self.key])
            && op.rule != Rule::Compare
        {
            check_same_kind(self.weakest_type(promoted, dtype), dtype, op.signature().name)?;
            return Ok(dtype);
        }
        if common == DType::Bool && op.refuses_bool {
            return Err(self.unsupported());
        }
        if op.rule == Rule::TrueDivide && kind_of(common) != Kind::Float && !common.is_complex() {
            return Ok(fp64.widest_float());
        }
        if self.has(common) {
            return Ok(common);
        }
        self.raise(promoted, common).ok_or_else(|| self.unsupported())
    }

    /// The type that the same-kind rule sees: literals count as `dtype` where they can.
    fn weakest_type(&self, promoted: &[OperandType], dtype: DType) -> DType {
        let is_foreign = |&from: &DType| !from.can_cast(dtype, Casting::SameKind);
        strong_types(promoted).find(is_foreign).unwrap_or_else(|| {
            let literals =
                promoted.iter().filter(|operand| matches!(operand, OperandType::Weak(_)));
            let all: Operands = literals.copied().chain([OperandType::Strong(dtype)]).collect();
            promote(&all, self.settings.fp64)
        })
    }

    /// NumPy's search: the first type with a loop that holds each operand. So int8 beside uint8
    /// rises to float16, though their common type would need float32.
    fn raise(&self, promoted: &[OperandType], common: DType) -> Option<DType> {
        let fp64 = self.settings.fp64;
        let strong = strong_types(promoted);
        let full = |real| if common.is_complex() { complex_of(real) } else { real };
        let accept = |real: DType| {
            let least_bits = if common.is_complex() {
                32
            } else if real.is_float() {
                16
            } else {
                8
            };
            let stays_exact = common.is_complex() && !real.is_float();
            real.bits() >= least_bits && !stays_exact && self.has(full(real))
        };
        if strong.clone().next().is_none() {
            let of_kind = |real: &DType| kind_of(*real) >= kind_of(common) && accept(*real);
            let widest_first = DType::ALL[..=fp64.widest_float() as usize].iter().copied().rev();
            return first_holding([common].into_iter(), fp64, accept)
                .or_else(|| widest_first.into_iter().find(of_kind))
                .map(full);
        }
        let literal_kind_rose = strong.clone().all(|dtype| kind_of(dtype) < kind_of(common))
            && promoted.iter().any(|operand| matches!(operand, OperandType::Weak(_)));
        first_holding(strong.chain(literal_kind_rose.then_some(common)), fp64, accept).map(full)
    }

    /// Whether the operands that are not promoted can be cast safely to what `candidate` takes.
    fn fits(&self, candidate: &Loop, operands: &[OperandType]) -> bool {
        let inputs = candidate.inputs();
        operands.iter().zip(inputs).enumerate().all(|(index, (&operand, &to))| match operand {
            _ if self.is_promoted(index) => to == inputs[self.key],
            _ if self.op.rule == Rule::Select => true,
            OperandType::Strong(from) => from.can_cast(to, Casting::Safe),
            OperandType::Weak(_) => promote(&[OperandType::Strong(to), operand], Fp64(true)) == to,
        })
    }

    /// Converts a literal to `rounded`, as NumPy would, and then to the loop's type.
    fn constant(&self, scalar: Scalar, rounded: DType, computed: DType) -> Result<Constant> {
        let saturates = matches!(self.op.rule, Rule::Scale | Rule::Clip);
        let scalar = match rounded.iinfo() {
            Some(range) if saturates && scalar.overflows(rounded) => {
                Scalar::Int(if scalar.to_f64() < 0.0 { range.min } else { range.max })
            }
            _ => scalar,
        };
        let constant = Constant::new(scalar, rounded)?;
        // A literal past float8_e4m3fn's range rounds to NaN, which would compare as unordered.
        let is_lost = self.op.rule == Rule::Compare && constant.to_scalar().to_f64().is_nan();
        let is_rounded = kind_of(rounded) == Kind::Float && !is_lost;
        Constant::new(if is_rounded { constant.to_scalar() } else { scalar }, computed)
    }

    /// An output that follows the loop's type follows the common type too.
    fn outputs(
        &self,
        chosen: &Loop,
        computed: DType,
        common: DType,
    ) -> SmallVec<[(DType, DType); 2]> {
        let is_generic = self.op.varies(|of| of.inputs()[self.key]);
        let output = |(index, &own): (usize, &DType)| match own {
            _ if self.op.rule == Rule::Select => (common, common),
            _ if computed == common => (own, own),
            _ if is_generic && !self.op.varies(|of| of.outputs()[index]) => (own, own),
            _ if own == computed => (own, common),
            _ if own == computed.component() => (own, common.component()),
            _ if own == complex_of(computed) => (own, complex_of(common)),
            _ => (own, own),
        };
        chosen.outputs().iter().enumerate().map(output).collect()
    }

    fn table(&self, common: DType) -> Option<&'a Loop> {
        let index = TABULATED.iter().position(|&dtype| dtype == common)?;
        let double = self.op.exact_loop(&[DType::Float64]).filter(|_| self.op.is_tabulated())?;
        let strict = Target { precision: Precision::Strict, ..self.settings.target };
        Some(self.op.tables[index].get_or_init(|| tabulate(&double.kernel(strict, &[]), common)))
    }

    /// Handles the comparisons that promotion would get wrong. A literal outside an integer type
    /// becomes an infinity, and uint64 beside a signed type has loops of its own.
    fn compare_exactly(&self, operands: &mut [OperandType]) -> Option<Resolution> {
        let common = promote(operands, self.settings.fp64);
        for operand in operands.iter_mut() {
            if let OperandType::Weak(scalar) = operand
                && scalar.overflows(common)
            {
                *scalar = Scalar::Float(f64::INFINITY.copysign(scalar.to_f64()));
            }
        }
        let [OperandType::Strong(a), OperandType::Strong(b)] = *operands else { return None };
        if !(a.is_integer() && b.is_integer() && common.is_float()) {
            return None;
        }
        let types = [a, b].map(|dtype| if dtype == DType::Uint64 { dtype } else { DType::Int64 });
        Some(Resolution {
            kernel: self.op.exact_loop(&types)?.kernel(self.settings.target, &[]),
            feeds: smallvec![Feed::Operand(0, types[0]), Feed::Operand(1, types[1])],
            outputs: smallvec![(DType::Bool, DType::Bool)],
            common: DType::Int64,
        })
    }

    #[cold]
    fn unsupported(&self) -> Error {
        let name = self.op.signature().name;
        let given = listed(self.request.operands.iter().map(|operand| match operand {
            OperandType::Strong(dtype) => dtype.to_string(),
            OperandType::Weak(scalar) => scalar.to_string(),
        }));
        let fixed = (0..self.op.inputs()).filter(|&input| !self.is_promoted(input)).map(|input| {
            let has = |dtype: &&DType| self.op.loops().any(|of| of.inputs()[input] == **dtype);
            let types = listed(DType::ALL.iter().filter(has));
            format!(", and operand {} must cast safely to one of {types}", input + 1)
        });
        let (types, fixed) = (listed(self.op.types()), fixed.collect::<String>());
        error!(Type, "{name} is not defined for ({given}); its types are {types}{fixed}")
    }
}

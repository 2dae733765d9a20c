//! From an operation and its operands' types to a kernel and the casts around it.

use smallvec::{SmallVec, smallvec};

use super::search::{Operands, Search};
use super::{Conversion, Op, Rule};
use crate::bail;
use crate::element::promotion::{Casting, Fp64, OperandType, promote, strong_types};
use crate::element::{Constant, DType, Kind, Scalar, complex_of, kind_of};
use crate::error::{Result, counted};
use crate::loops::accumulator::Opcode;
use crate::loops::{Kernel, Loop, Target};
use crate::math::Precision;
use crate::ops::table::{TABULATED, tabulate};

/// The properties of a device that decide which loop runs, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The instruction set and precision tier.
    pub target: Target,
    /// Whether float64 exists.
    pub fp64: Fp64,
    /// Whether it has too few threads for costly functions to keep memory busy.
    pub has_few_threads: bool,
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
    /// A scalar, already converted. With a conversion, it is the operand with this input's index, and
    /// any ordinary value would have given the same resolution.
    Constant(Constant, Option<Conversion>),
}

/// How to run a call. Its types have the sizes of the kernel's, but differ from them where the
/// kernel works on bits.
pub struct Resolution {
    /// The loop.
    pub kernel: Kernel,
    /// What the accumulator calls it, if it has it.
    pub opcode: Option<Opcode>,
    /// The second operand, if it picked this loop and is no input of it.
    pub built_in_operand: Option<Constant>,
    /// Its inputs.
    pub feeds: SmallVec<[Feed; 4]>,
    /// For each output, the type that the kernel writes and the type that it is then cast to.
    pub outputs: SmallVec<[(DType, DType); 2]>,
    /// The type that the operands were promoted to.
    pub common: DType,
    /// Whether the kernel may fail or panic on some element.
    pub can_fail: bool,
}

impl Op {
    /// Chooses the loop for a call.
    pub fn resolve(&self, request: Request, settings: Settings) -> Result<Resolution> {
        let (name, given) = (self.signature().name, request.operands.len());
        if given != self.inputs() {
            bail!(Type, "{name} takes {}, not {given}", counted(self.inputs(), "operand"));
        }
        for dtype in strong_types(request.operands).chain(request.dtype) {
            settings.fp64.check(dtype)?;
        }
        let mut resolution = Resolver { op: self, request, settings }.resolve()?;
        if let Some(dtype) = request.dtype {
            let result = &mut resolution.outputs[0].1;
            check_same_kind(*result, dtype, name)?;
            *result = dtype;
        }
        Ok(resolution)
    }
}

/// Refuses a cast that NumPy's same-kind rule forbids, for the operation or step `context`.
pub fn check_same_kind(from: DType, to: DType, context: &str) -> Result<()> {
    if !from.can_cast(to, Casting::SameKind) {
        bail!(Type, "{context} cannot cast {from} to {to} under the same-kind rule; use astype");
    }
    Ok(())
}

struct Resolver<'a> {
    op: &'a Op,
    request: Request<'a>,
    settings: Settings,
}

impl<'a> Resolver<'a> {
    fn resolve(&self) -> Result<Resolution> {
        let (op, fp64) = (self.op, self.settings.fp64);
        if let Some(direct) = self.direct_loop() {
            let feed = |(index, &dtype)| Feed::Operand(index, dtype);
            let common = direct.inputs()[op.key()];
            return Ok(Resolution {
                kernel: direct.kernel(self.settings.target, self.request.parameters),
                opcode: op.opcode,
                built_in_operand: None,
                feeds: direct.inputs().iter().enumerate().map(feed).collect(),
                outputs: direct.outputs().iter().map(|&dtype| (dtype, dtype)).collect(),
                common,
                can_fail: op.can_fail(self.request, common),
            });
        }
        let mut operands: Operands = self.request.operands.into();
        if op.rule == Rule::Compare {
            make_literals_comparable(&mut operands, fp64);
        }
        let search = Search::new(op, &operands, fp64);
        let (common, chosen) = search.choose(self.request.dtype)?;
        let computed = if op.rule == Rule::Select { common } else { chosen.inputs()[op.key()] };

        let mut feeds = SmallVec::new();
        for (index, &operand) in operands.iter().enumerate() {
            let own = chosen.inputs()[index];
            let (rounded, to) =
                if search.is_promoted(index) { (common, computed) } else { (own, own) };
            feeds.push(match operand {
                OperandType::Strong(_) => Feed::Operand(index, to),
                OperandType::Weak(scalar) => {
                    let (short_cut, rewrite) =
                        if index == 1 { (op.short_cut, op.rewrite) } else { (None, None) };
                    let conversion = Conversion { rounded, computed: to, short_cut, rewrite };
                    // Integers decide whether a power fails, and two of them are compared at once.
                    let decides = short_cut.is_some() && kind_of(common) != Kind::Float
                        || op.rule == Rule::Compare && strong_types(&operands).next().is_none()
                        || operand != self.request.operands[index];
                    Feed::Constant(
                        self.constant(index, scalar, conversion)?,
                        (!decides).then_some(conversion),
                    )
                }
            });
        }
        let mut outputs = self.outputs(chosen, computed, common);
        // A result that is rounded again is not covered, so it has the strict bits.
        let is_rounded_again = computed != common && !op.is_users();
        let target =
            if is_rounded_again { self.settings.target.uncovered() } else { self.settings.target };
        let kernel_of = |chosen: &Loop| chosen.kernel(target, self.request.parameters);

        let second = if let [_, Feed::Constant(second, _)] = *feeds { Some(second) } else { None };
        let (mut opcode, mut built_in_operand) = (op.opcode, None);
        let kernel = if let Some((cheaper, operand)) = second.and_then(|second| op.rewrite?(second))
        {
            feeds.truncate(1);
            feeds.extend(operand.map(|operand| Feed::Constant(operand, None)));
            opcode = cheaper.opcode;
            let same_types = cheaper.exact_loop(&[computed; 2][..feeds.len()]);
            kernel_of(same_types.expect("a rewrite keeps the type"))
        } else if let Some(faster) = second.and_then(|second| op.short_cut?(second)) {
            (opcode, built_in_operand) = (None, second);
            feeds.truncate(1);
            kernel_of(&faster)
        } else if let [Feed::Operand(..)] = *feeds
            && let Some(table) = self.table(common)
        {
            (feeds, outputs) = (smallvec![Feed::Operand(0, common)], smallvec![(common, common)]);
            kernel_of(table)
        } else {
            kernel_of(chosen)
        };
        let can_fail = op.can_fail(self.request, common);
        Ok(Resolution { kernel, opcode, built_in_operand, feeds, outputs, common, can_fail })
    }

    /// The loop for arrays that need no common type: one of exactly their types, or one that
    /// compares uint64 with a signed type, where promotion would round both.
    fn direct_loop(&self) -> Option<&'a Loop> {
        let types: SmallVec<[DType; 4]> = strong_types(self.request.operands).collect();
        if types.len() < self.request.operands.len() {
            return None;
        }
        if self.op.rule != Rule::Compare {
            return self.op.exact_loop(&types).filter(|_| self.request.dtype.is_none());
        }
        self.op.exact_loop(&types).or_else(|| {
            let common = promote(self.request.operands, self.settings.fp64);
            let is_float = |dtype| kind_of(dtype) == Kind::Float;
            if !is_float(common) || is_float(types[0]) || is_float(types[1]) {
                return None;
            }
            self.op.exact_loop(&[types[0], types[1]].map(|dtype| {
                let wide =
                    if kind_of(dtype) == Kind::Signed { DType::Int64 } else { DType::Uint64 };
                if common.is_complex() { complex_of(wide) } else { wide }
            }))
        })
    }

    /// Converts a literal to `rounded`, as NumPy would, and then to the loop's type.
    fn constant(&self, input: usize, scalar: Scalar, conversion: Conversion) -> Result<Constant> {
        let Conversion { rounded, computed, .. } = conversion;
        let scalar = match (self.op.rule, input) {
            (Rule::Clip, 1..) => scalar.as_bound(rounded, input == 2),
            (Rule::Scale | Rule::Clip, _) => scalar.saturated(rounded),
            _ => scalar,
        };
        // A comparison needs no literal of the arrays' type, and a clip needs no bound past its range.
        let is_small = scalar.to_f64().abs() < 1.0;
        let is_excused = self.op.rule == Rule::Compare || self.op.rule == Rule::Clip && !is_small;
        if is_excused && scalar.is_lost_in(rounded) {
            let least = f64::from(f32::MIN_POSITIVE).copysign(scalar.to_f64());
            return Constant::new(if is_small { least.into() } else { scalar }, computed);
        }
        conversion.constant(scalar)
    }

    /// An output that follows the loop's type follows the common type too.
    fn outputs(
        &self,
        chosen: &Loop,
        computed: DType,
        common: DType,
    ) -> SmallVec<[(DType, DType); 2]> {
        let output = |(index, &own): (usize, &DType)| match own {
            _ if self.op.rule == Rule::Select => (common, common),
            _ if computed == common || self.op.has_fixed_output(index) => (own, own),
            _ if own == computed => (own, common),
            _ if own == computed.component() => (own, common.component()),
            _ => (own, own),
        };
        chosen.outputs().iter().enumerate().map(output).collect()
    }

    fn table(&self, common: DType) -> Option<&'a Loop> {
        let index = TABULATED.iter().position(|&dtype| dtype == common)?;
        let double = self.op.exact_loop(&[DType::Float64]).filter(|_| self.op.is_tabulated())?;
        let strict = Target { precision: Precision::Strict, ..self.settings.target };
        let make = || Box::new(tabulate(&double.kernel(strict, &[]), common));
        Some(self.op.tables[index].get_or_init(make))
    }
}

/// Replaces integer literals that the common type cannot hold with ones that compare the same.
fn make_literals_comparable(operands: &mut [OperandType], fp64: Fp64) {
    use OperandType::Weak;
    use Scalar::{HugeInt, Int};
    if let [Weak(a @ (Int(_) | HugeInt(_))), Weak(b @ (Int(_) | HugeInt(_)))] = operands {
        let order = match (*a, *b) {
            (Int(a), Int(b)) => a.cmp(&b),
            (a, b) => a.to_f64().total_cmp(&b.to_f64()),
        };
        (*a, *b) = (Int(order as i128), Int(0));
    }
    let common = promote(operands, fp64);
    for operand in operands {
        if let Weak(scalar) = operand
            && scalar.overflows(common)
        {
            *scalar = Scalar::Float(f64::INFINITY.copysign(scalar.to_f64()));
        }
    }
}

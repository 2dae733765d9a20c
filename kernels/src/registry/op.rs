//! An operation: a name, and a functor's loops with the rule that picks one.

use once_cell::race::OnceBox;

use super::Request;
use super::literal::Rewrite;
use crate::element::promotion::compute_type;
use crate::element::{Constant, DType, Kind, is_storage_only, kind_of};
use crate::loops::Loop;
use crate::loops::accumulator::Opcode;
use crate::math::Precision;

/// How an operation is called.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The canonical name.
    pub name: &'static str,
    /// Other names that formulas accept.
    pub aliases: &'static [&'static str],
    /// What it computes, in a sentence or a few.
    pub description: &'static str,
    /// The names of the array operands. A user's operation has none.
    pub operands: &'static [&'static str],
    /// The scalar settings that follow the operands.
    pub parameters: &'static [Parameter],
}

/// A scalar setting of an operation, such as a slope. It takes no part in promotion.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// The keyword.
    pub name: &'static str,
    /// The value when none is given.
    pub default: f64,
}

/// How operand types choose a loop, where that differs from plain promotion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The first type that holds all operands and has a loop.
    Promote,
    /// Integers become the widest float.
    TrueDivide,
    /// Integers compare exactly, whatever their types and however large a literal is.
    Compare,
    /// Every operand is cast to bool.
    Logical,
    /// The first operand is cast to bool, and the loop is chosen by the size of the others.
    Select,
    /// Only the first operand is promoted. The second is an integer, and a literal saturates.
    Scale,
    /// An integer literal that does not fit saturates, unless it is a bound that no value meets.
    Clip,
}

/// Gives a loop over the first operand alone that has the same results as the general loop with
/// this second operand, if there is a faster one. The constant has the type of the general loop.
pub type ScalarShortCut = fn(Constant) -> Option<Loop>;

/// Whether some element could fail in a call that computes in this type.
pub type CanFail = fn(Request, DType) -> bool;

/// The error bounds of an operation, in ULP.
#[derive(Clone, Copy, Debug)]
struct Bounds {
    single: f64,
    double: f64,
    relaxed: f64,
    complex: f64,
    table: f64,
}

/// An elementwise operation on run-time types.
pub struct Op {
    signature: Signature,
    builtin_loops: &'static [&'static [Loop]],
    added_loops: Vec<Loop>,
    /// The first built-in loop with each type of first input, which spares small calls a search.
    likely_loops: [Option<&'static Loop>; DType::ALL.len()],
    bounds: Bounds,
    pub(super) rule: Rule,
    pub(super) refuses_bool: bool,
    pub(super) depends_on_width: bool,
    pub(super) short_cut: Option<ScalarShortCut>,
    pub(super) rewrite: Option<Rewrite>,
    pub(super) opcode: Option<Opcode>,
    is_slow: bool,
    can_fail: Option<CanFail>,
    /// These take no lock, which a fork could leave held.
    pub(super) tables: [OnceBox<Loop>; 4],
}

const CORRECTLY_ROUNDED: f64 = 0.5;

const fn by_first_input(
    mut groups: &'static [&'static [Loop]],
) -> [Option<&'static Loop>; DType::ALL.len()] {
    let mut by_type = [None; DType::ALL.len()];
    while let [earlier @ .., group] = groups {
        let mut group = *group;
        while let [rest @ .., last] = group {
            by_type[last.inputs()[0] as usize] = Some(last);
            group = rest;
        }
        groups = earlier;
    }
    by_type
}

impl Op {
    /// An exact or correctly rounded operation with plain promotion. Loops of narrower types go
    /// before wider ones with the same promoted type.
    pub const fn new(builtin_loops: &'static [&'static [Loop]]) -> Self {
        let exact = CORRECTLY_ROUNDED;
        Self {
            signature: Signature {
                name: "",
                aliases: &[],
                description: "",
                operands: &[],
                parameters: &[],
            },
            builtin_loops,
            added_loops: Vec::new(),
            likely_loops: by_first_input(builtin_loops),
            bounds: Bounds {
                single: exact,
                double: exact,
                relaxed: exact,
                complex: exact,
                table: exact,
            },
            rule: Rule::Promote,
            refuses_bool: false,
            depends_on_width: false,
            short_cut: None,
            rewrite: None,
            opcode: None,
            is_slow: false,
            can_fail: None,
            tables: [const { OnceBox::new() }; 4],
        }
    }

    /// A user's operation. There must be a loop, and all must have the same numbers of operands.
    pub fn with_loops(name: &'static str, loops: Vec<Loop>) -> Self {
        let op = Self::new(&[]).fails_if(|_, _| true);
        Self { signature: Signature { name, ..op.signature }, added_loops: loops, ..op }
    }

    pub(super) fn is_users(&self) -> bool {
        !self.added_loops.is_empty()
    }

    pub(super) const fn named(mut self, signature: Signature) -> Self {
        self.signature = signature;
        self
    }

    /// Sets the rule that picks a loop.
    pub const fn rule(mut self, rule: Rule) -> Self {
        self.rule = rule;
        self
    }

    /// Makes bool operands an error, as in NumPy, where they would otherwise rise to int8.
    pub const fn refuses_bool(mut self) -> Self {
        self.refuses_bool = true;
        self
    }

    /// Makes 4-bit integers rise to 8 bits, where their results would otherwise be wrapped back to 4.
    pub const fn depends_on_width(mut self) -> Self {
        self.depends_on_width = true;
        self
    }

    /// The type whose loops compute on `dtype`, if it has none of its own.
    pub(super) fn compute_type(&self, dtype: DType) -> DType {
        if self.depends_on_width { dtype } else { compute_type(dtype) }
    }

    /// Says which calls may fail, for a functor that calls `fail_if`.
    pub const fn fails_if(mut self, can_fail: CanFail) -> Self {
        self.can_fail = Some(can_fail);
        self
    }

    /// Whether there are calls that may fail.
    pub fn is_fallible(&self) -> bool {
        self.can_fail.is_some()
    }

    pub(super) fn can_fail(&self, request: Request, common: DType) -> bool {
        self.can_fail.is_some_and(|can_fail| can_fail(request, common))
    }

    /// Names the accumulator's operation that does the same.
    pub const fn opcode(mut self, opcode: Opcode) -> Self {
        self.opcode = Some(opcode);
        self
    }

    /// Notes that the operation, though exact, takes as long as a transcendental function.
    pub const fn slow(mut self) -> Self {
        self.is_slow = true;
        self
    }

    /// Whether it is [slow](Self::slow), or has more than one rounding in `dtype`.
    pub fn is_slow(&self, dtype: DType) -> bool {
        let is_product = matches!(self.opcode, Some(Opcode::Multiply | Opcode::Square));
        let bound = if dtype.is_complex() { self.bounds.complex } else { self.bounds.single };
        self.is_slow || bound > CORRECTLY_ROUNDED && !is_product
    }

    /// Offers a cheaper operation for a literal second operand.
    pub const fn rewritten(mut self, rewrite: Rewrite) -> Self {
        self.rewrite = Some(rewrite);
        self
    }

    /// Offers a faster loop for a literal second operand.
    pub const fn on_scalar(mut self, short_cut: ScalarShortCut) -> Self {
        self.short_cut = Some(short_cut);
        self
    }

    /// States the strict error bounds for float32 and float64. A unary operation with such bounds,
    /// one result and no parameters runs on narrow floats as a table of its float64 loop.
    pub const fn ulp(mut self, single: f64, double: f64) -> Self {
        (self.bounds.single, self.bounds.double) = (single, double);
        self
    }

    /// States the error bound of the relaxed tier, where it is wider than the strict ones.
    pub const fn relaxed_ulp(mut self, bound: f64) -> Self {
        self.bounds.relaxed = bound;
        self
    }

    /// States the error bound for complex operands, in ULP of the result's magnitude.
    pub const fn complex_ulp(mut self, bound: f64) -> Self {
        self.bounds.complex = bound;
        self
    }

    /// Notes that results can lie nearer to a tie of a narrow float than float64 tells, as
    /// `x / 2 + x²` does for a tiny `x`. The table may then round such a result either way.
    pub const fn grazes_ties(mut self) -> Self {
        self.bounds.table = 0.501;
        self
    }

    /// How the operation is called.
    #[inline]
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// The loops, in order of preference.
    #[inline]
    pub fn loops(&self) -> impl Iterator<Item = &Loop> + Clone {
        self.builtin_loops.iter().copied().flatten().chain(&self.added_loops)
    }

    /// The loop that takes arrays of exactly these types, with no cast on either side. If there is
    /// one, [`resolve`](Self::resolve) chooses it too.
    #[inline]
    pub fn exact_loop(&self, types: &[DType]) -> Option<&Loop> {
        let takes = |candidate: &&Loop| candidate.inputs().iter().eq(types);
        let likely = self.likely_loops[*types.first()? as usize];
        likely.filter(takes).or_else(|| self.loops().find(takes))
    }

    /// The types that the operation computes in without raising them.
    pub fn types(&self) -> impl Iterator<Item = DType> {
        let key = self.key();
        let has_loop = move |dtype| self.loops().any(|of| self.serves(of, key, dtype));
        let is_served = move |&dtype: &DType| has_loop(dtype) || has_loop(self.compute_type(dtype));
        DType::ALL.iter().copied().filter(|&dtype| !is_storage_only(dtype)).filter(is_served)
    }

    /// The input whose type tells the loops apart: `T` in `(bool, T, T)`.
    pub(super) fn key(&self) -> usize {
        (0..self.inputs()).find(|&input| self.varies(|of| of.inputs()[input])).unwrap_or(0)
    }

    /// Whether an output has one type though the inputs' types vary, as a comparison's does.
    pub(super) fn has_fixed_output(&self, output: usize) -> bool {
        let key = self.key();
        !self.varies(|of| of.outputs()[output]) && self.varies(|of| of.inputs()[key])
    }

    fn varies(&self, property: impl Fn(&Loop) -> DType) -> bool {
        let mut values = self.loops().map(property);
        values.next().is_some_and(|first| values.any(|other| other != first))
    }

    /// Whether `candidate` computes on `dtype`, which its input `key` tells.
    pub(super) fn serves(&self, candidate: &Loop, key: usize, dtype: DType) -> bool {
        let own = candidate.inputs()[key];
        if self.rule == Rule::Select { own.size() == dtype.size() } else { own == dtype }
    }

    fn first_loop(&self) -> &Loop {
        self.loops().next().expect("an operation has a loop")
    }

    /// The number of array operands.
    pub fn inputs(&self) -> usize {
        self.first_loop().inputs().len()
    }

    /// The number of results.
    pub fn outputs(&self) -> usize {
        self.first_loop().outputs().len()
    }

    /// Whether narrow floats are looked up in a table.
    pub(super) fn is_tabulated(&self) -> bool {
        self.bounds.single > CORRECTLY_ROUNDED
            && self.signature.parameters.is_empty()
            && self.signature.operands.len() == 1
            && self.outputs() == 1
    }

    /// Whether the correctly rounded tier has a loop of its own for `dtype`.
    pub fn rounds_correctly(&self, dtype: DType) -> bool {
        self.loops().any(|of| of.inputs()[0] == dtype && of.rounds_correctly())
    }

    /// The largest error, in ULP, when the operation computes in `dtype`: 0 for integers, and 0.5
    /// where it is exact or correctly rounded.
    pub fn error_bound(&self, dtype: DType, precision: Precision) -> f64 {
        let Bounds { single, double, relaxed, complex, table } = self.bounds;
        let strict = match dtype {
            _ if kind_of(dtype) != Kind::Float => return 0.0,
            _ if dtype.is_complex() => return complex,
            DType::Float32 => single,
            DType::Float64 => double,
            _ if self.is_tabulated() => return table,
            _ => return single.min(1.0),
        };
        match precision {
            Precision::Relaxed => strict.max(relaxed),
            Precision::CorrectlyRounded if self.rounds_correctly(dtype) => CORRECTLY_ROUNDED,
            _ => strict,
        }
    }
}

//! The type that a library computes a call in.
//!
//! PyTorch and JAX differ from NumPy in the same ways: an integer never widens a float, and a
//! function of integers gives float32. They rank operands, and one of a lower rank decides the
//! type only if it is of a higher category.

use ufunctor_kernels::element::promotion::{Fp64, OperandType, promote};
use ufunctor_kernels::element::{Kind, Scalar, complex_of, kind_of};

use super::super::call::Call;
use super::super::literal::Literal;
use super::super::names::Module;
use super::super::term::{Origin, Term, Value};
use crate::typing::untyped::NodeId;
use crate::{DType, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Category {
    Bool,
    Integer,
    Float,
    Complex,
}

pub(super) fn category(dtype: DType) -> Category {
    match kind_of(dtype) {
        _ if dtype.is_complex() => Category::Complex,
        Kind::Bool => Category::Bool,
        Kind::Unsigned | Kind::Signed => Category::Integer,
        Kind::Float => Category::Float,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rank {
    Weak,
    /// A tensor without axes. JAX has no such rank.
    NoAxes,
    Array,
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub node: NodeId,
    /// For a weak operand, the library's default type of its category.
    pub dtype: DType,
    pub rank: Rank,
    pub literal: Option<Scalar>,
}

pub(super) fn describe(call: &mut Call, term: Term) -> Result<Operand> {
    let literal = match &term.value {
        Value::Number(_) => Some(term.clone().number()?.0),
        _ => None,
    };
    let is_weak = literal.is_some()
        || matches!(term.value.origin(), Some(Origin::Python | Origin::Jax { is_weak: true }));
    let node = call.builder.array(term)?;
    let (dtype, shape) = call.builder.type_and_shape(node)?;
    let (dtype, rank) = match () {
        _ if is_weak => (default_type(call, category(dtype)), Rank::Weak),
        _ if call.module == Module::Jax => (in_jax(call, dtype), Rank::Array),
        _ if shape.is_empty() => (dtype, Rank::NoAxes),
        _ => (dtype, Rank::Array),
    };
    Ok(Operand { node, dtype, rank, literal })
}

pub(super) fn describe_all(call: &mut Call, terms: Vec<Term>) -> Result<Vec<Operand>> {
    terms.into_iter().map(|term| describe(call, term)).collect()
}

/// The type of a number by itself, in PyTorch or JAX.
pub(super) fn default_type(call: &Call, category: Category) -> DType {
    let is_jax = call.module == Module::Jax;
    let is_x64 = is_jax && call.builder.names_64_bits;
    let float = if is_x64 { call.builder.fp64.widest_float() } else { DType::Float32 };
    match category {
        Category::Bool => DType::Bool,
        Category::Integer if is_jax && !is_x64 => DType::Int32,
        Category::Integer => DType::Int64,
        Category::Float => float,
        Category::Complex => complex_of(float),
    }
}

/// The type that JAX takes `dtype` for, which in 32-bit mode has at most 32 bits.
pub(super) fn in_jax(call: &Call, dtype: DType) -> DType {
    match dtype {
        _ if call.builder.names_64_bits => dtype,
        DType::Uint64 => DType::Uint32,
        DType::Int64 | DType::Float64 | DType::Complex128 => default_type(call, category(dtype)),
        _ => dtype,
    }
}

/// The type of an array of these numbers or nested lists of them, if that is all they are.
pub(super) fn literal_type<'t>(
    call: &Call,
    terms: impl IntoIterator<Item = &'t Term>,
) -> Option<DType> {
    let of = |term: &Term| match &term.value {
        Value::Number(Literal::Bool(_)) => Some(Category::Bool),
        Value::Number(Literal::Int(_)) => Some(Category::Integer),
        Value::Number(Literal::Float(_)) => Some(Category::Float),
        Value::Number(Literal::Complex(_)) => Some(Category::Complex),
        Value::List(items) | Value::Tuple(items) => literal_type(call, items).map(category),
        _ => None,
    };
    let categories = terms.into_iter().map(of).collect::<Option<Vec<_>>>()?;
    Some(default_type(call, categories.into_iter().max().unwrap_or(Category::Float)))
}

/// The type of `arange` or `linspace`: that of the numbers in the call, and at least `least`.
pub(super) fn range_type(call: &Call, least: Category) -> DType {
    let numbers = call.arguments().filter(|term| matches!(term.value, Value::Number(_)));
    default_type(call, literal_type(call, numbers).map_or(least, category).max(least))
}

/// Whether the library promotes this type. Beside one that it does not, NumPy's rule stands.
pub(super) fn is_promoted(module: Module, dtype: DType) -> bool {
    match kind_of(dtype) {
        Kind::Float => dtype.bits() > 8 || module == Module::Jax,
        _ => !dtype.is_complex() && dtype.bits() >= 8,
    }
}

/// The common type of the operands of one rank.
fn of_rank(call: &Call, operands: &[Operand], rank: Rank) -> Option<DType> {
    let types = || operands.iter().filter(|of| of.rank == rank).map(|of| of.dtype);
    let is_float = |dtype| kind_of(dtype) == Kind::Float;
    let has_float = types().any(is_float);
    let counted = types().filter(|&dtype| is_float(dtype) == has_float).map(OperandType::Strong);
    let common = promote(&counted.collect::<Vec<_>>(), Fp64(true));
    types().next().map(|_| match common {
        DType::Int64 if types().all(|dtype| dtype.bits() < 64) => {
            default_type(call, Category::Integer)
        }
        other => other,
    })
}

pub(super) fn common_type(call: &Call, operands: &[Operand]) -> DType {
    let outranking = |high: DType, low: DType| match (category(high), category(low)) {
        (Category::Float, Category::Complex) => {
            let has_own = high.bits() >= 32 || high == DType::Float16 && call.module != Module::Jax;
            if has_own { complex_of(high) } else { DType::Complex64 }
        }
        (above, below) if above >= below => high,
        _ => low,
    };
    let ranks = [Rank::Array, Rank::NoAxes, Rank::Weak].into_iter();
    let common = ranks.filter_map(|rank| of_rank(call, operands, rank)).reduce(outranking);
    common.unwrap_or(DType::Bool)
}

/// The float that a function of this type gives.
pub(super) fn float_for(call: &Call, dtype: DType) -> DType {
    match kind_of(dtype) {
        Kind::Float => dtype,
        _ if call.module == Module::Jax && dtype.bits() == 64 => call.builder.fp64.widest_float(),
        _ => DType::Float32,
    }
}

//! The built-in names that are not functions: constants, types and module prefixes.

use std::f64::consts;

use ufunctor_kernels::element::complex_of;
use ufunctor_kernels::element::promotion::Fp64;

use super::literal::Literal;
use super::term::Value;
use crate::{DType, Error, error};

/// Whose meaning a name has, in the few cases where PyTorch's is not NumPy's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    NumPy,
    PyTorch,
}

const NUMBERS: [(&str, Literal); 8] = [
    ("True", Literal::Bool(true)),
    ("False", Literal::Bool(false)),
    ("inf", Literal::Float(f64::INFINITY)),
    ("nan", Literal::Float(f64::NAN)),
    ("pi", Literal::Float(consts::PI)),
    ("e", Literal::Float(consts::E)),
    ("tau", Literal::Float(consts::TAU)),
    ("euler_gamma", Literal::Float(0.577_215_664_901_532_9)),
];

/// The value of a built-in name, alone or after a module prefix.
pub(super) fn value(name: &str, dialect: Dialect, fp64: Fp64) -> Option<Value> {
    if let Some((_, number)) = NUMBERS.into_iter().find(|(known, _)| *known == name) {
        return Some(Value::Number(number));
    }
    Some(match name {
        "None" | "newaxis" => Value::None,
        "np" | "numpy" | "jnp" | "dpnp" | "xp" | "math" | "scipy" | "special" | "ml_dtypes" => {
            Value::Module(dialect)
        }
        "torch" | "nn" | "functional" | "F" => Value::Module(Dialect::PyTorch),
        _ => Value::Type(dtype(name, dialect, fp64)?),
    })
}

/// Rust's names are left out, since `"i8"` and `"f16"` mean other types in NumPy.
pub(super) fn dtype(name: &str, dialect: Dialect, fp64: Fp64) -> Option<DType> {
    Some(match (name, dialect) {
        ("float", Dialect::PyTorch) | ("single", _) => DType::Float32,
        ("int", Dialect::PyTorch) => DType::Int32,
        ("float", _) => fp64.widest_float(),
        ("complex", _) => complex_of(fp64.widest_float()),
        ("int" | "int_" | "intp" | "long", _) => DType::Int64,
        ("bool_", _) => DType::Bool,
        ("half", _) => DType::Float16,
        ("double", _) => DType::Float64,
        ("csingle", _) => DType::Complex64,
        ("cdouble", _) => DType::Complex128,
        _ => *DType::ALL.iter().find(|t| t.name() == name || t.cuda_name() == Some(name))?,
    })
}

pub(super) fn dtypes<'a>() -> impl Iterator<Item = &'a str> {
    DType::ALL.iter().map(|dtype| dtype.name())
}

/// The names worth suggesting for a misspelt value.
pub(super) fn values<'a>() -> impl Iterator<Item = &'a str> {
    NUMBERS.into_iter().map(|(name, _)| name).chain(["None", "newaxis"]).chain(dtypes())
}

pub(super) fn unknown_dtype(name: &str) -> Error {
    let ambiguous = |_| error!(Type, "unknown data type `{name}`; write it in full, like float32");
    name.parse::<DType>().map_or_else(|unknown| unknown, ambiguous)
}

//! The built-in names that are not functions: constants, types and module prefixes.

use std::f64::consts;
use std::fmt;

use ufunctor_kernels::element::complex_of;
use ufunctor_kernels::element::promotion::Fp64;

use super::literal::Literal;
use super::term::Value;
use crate::{DType, Error, error};

/// What a prefix stands for. A name without one is NumPy's, and so is one after `dpnp` or `xp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Module {
    NumPy,
    Linalg,
    Math,
    MlDtypes,
    Jax,
    SciPy,
    SciPySpecial,
    Torch,
    TorchNn,
    TorchFunctional,
    TorchSpecial,
    TorchLinalg,
}

impl Module {
    pub const ALL: [Module; 12] = {
        use Module::*;
        [
            NumPy,
            Linalg,
            Math,
            MlDtypes,
            Jax,
            SciPy,
            SciPySpecial,
            Torch,
            TorchNn,
            TorchFunctional,
            TorchSpecial,
            TorchLinalg,
        ]
    };

    fn child(self, name: &str) -> Option<Module> {
        use Module::*;
        Some(match (self, name) {
            (NumPy, "np" | "numpy" | "dpnp" | "xp") => NumPy,
            (NumPy, "linalg") => Linalg,
            (Torch, "linalg") => TorchLinalg,
            (NumPy, "math") => Math,
            (NumPy, "ml_dtypes") => MlDtypes,
            (NumPy, "jnp") => Jax,
            (NumPy, "scipy") => SciPy,
            (NumPy | SciPy, "special") => SciPySpecial,
            (NumPy, "torch") => Torch,
            (NumPy | Torch, "nn") => TorchNn,
            (NumPy | TorchNn, "functional") | (NumPy, "F") => TorchFunctional,
            (Torch, "special") => TorchSpecial,
            _ => return None,
        })
    }

    /// Whether the module has this one of NumPy's constants.
    fn has_constant(self, name: &str) -> bool {
        let is_common = matches!(name, "inf" | "nan" | "pi" | "e");
        match self {
            Module::NumPy => true,
            Module::Math => is_common || name == "tau",
            Module::Jax => is_common || matches!(name, "euler_gamma" | "newaxis"),
            Module::Torch => is_common || name == "newaxis",
            _ => false,
        }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Module::NumPy => "np",
            Module::Linalg => "np.linalg",
            Module::TorchLinalg => "torch.linalg",
            Module::Math => "math",
            Module::MlDtypes => "ml_dtypes",
            Module::Jax => "jnp",
            Module::SciPy => "scipy",
            Module::SciPySpecial => "scipy.special",
            Module::Torch => "torch",
            Module::TorchNn => "torch.nn",
            Module::TorchFunctional => "torch.nn.functional",
            Module::TorchSpecial => "torch.special",
        })
    }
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

/// The value of a built-in name in a module.
pub(super) fn value(name: &str, module: Module, fp64: Fp64) -> Option<Value> {
    let constant = match NUMBERS.into_iter().find(|(known, _)| *known == name) {
        Some((_, number)) => Some(Value::Number(number)),
        None if matches!(name, "mgrid" | "ogrid") => {
            Some(Value::Grid { is_sparse: name == "ogrid" })
        }
        None => matches!(name, "None" | "newaxis").then_some(Value::None),
    };
    let constant = constant.filter(|_| module.has_constant(name));
    constant
        .or_else(|| module.child(name).map(Value::Module))
        .or_else(|| dtype_in(module, name, fp64).map(Value::Type))
}

/// A type's full name means the same in every library that has types. A short name may not.
pub(super) fn dtype_in(module: Module, name: &str, fp64: Fp64) -> Option<DType> {
    Some(match (module, name) {
        (Module::NumPy, _)
        | (Module::Torch, "half" | "double" | "long" | "cdouble")
        | (Module::Jax, "bool_" | "single" | "double" | "csingle" | "cdouble") => {
            dtype(name, fp64)?
        }
        (Module::Torch, "float") => DType::Float32,
        (Module::Torch, "int") => DType::Int32,
        (Module::Torch, "short") => DType::Int16,
        (Module::Torch, "cfloat") => DType::Complex64,
        (Module::Torch, "chalf") => DType::Complex32,
        (Module::Torch | Module::Jax | Module::MlDtypes, _) => {
            *DType::ALL.iter().find(|dtype| dtype.name() == name)?
        }
        _ => return None,
    })
}

/// Rust's names are left out, since `"i8"` and `"f16"` mean other types in NumPy.
pub(super) fn dtype(name: &str, fp64: Fp64) -> Option<DType> {
    Some(match name {
        "single" => DType::Float32,
        "float" => fp64.widest_float(),
        "complex" => complex_of(fp64.widest_float()),
        "int" | "int_" | "intp" | "long" => DType::Int64,
        "bool_" => DType::Bool,
        "half" => DType::Float16,
        "double" => DType::Float64,
        "csingle" => DType::Complex64,
        "cdouble" => DType::Complex128,
        _ if name.starts_with("CUDA_") => name.parse().ok()?,
        _ => *DType::ALL.iter().find(|dtype| dtype.name() == name)?,
    })
}

/// A type in a string, which may be one of NumPy's codes too. Their numbers count bytes.
pub(super) fn quoted_dtype(name: &str, fp64: Fp64) -> Option<DType> {
    use DType::*;
    Some(match name.strip_prefix(['<', '=', '|']).unwrap_or(name) {
        "b1" | "?" => Bool,
        "i1" | "b" => Int8,
        "u1" | "B" => Uint8,
        "i2" | "h" => Int16,
        "u2" | "H" => Uint16,
        "i4" | "i" => Int32,
        "u4" | "I" => Uint32,
        "i8" | "q" => Int64,
        "u8" | "Q" => Uint64,
        "f2" | "e" => Float16,
        "f4" | "f" => Float32,
        "f8" | "d" => Float64,
        "c8" | "F" => Complex64,
        "c16" | "D" => Complex128,
        _ => dtype(name, fp64)?,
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

//! Whose function a call names, and so what it means.
//!
//! The built-in functions are NumPy's. Each other library has a table that gives its meaning of a
//! name, most often by converting the operands and then calling the built-in function. A name that
//! is not in a library's table is refused there, so a new built-in function cannot be misread.
//!
//! To give a library a function, add its name to the line of the table that converts as it does, or
//! write a handler. `tests/suite/pasted.rs` then fails until the real library has been asked.

pub(super) mod conversion;
mod jax;
mod math;
mod promotion;
pub(super) mod python;
mod scipy;
mod torch;
mod unprefixed;

use super::call::{Call, Form, is_among};
use super::functions::{self, Handler, Table};
use super::names::{self, Module};
use super::span::refuse;
use super::term::{Origin, Term, Value};
use crate::{DType, Result};

/// The keywords that only PyTorch has.
const TORCH_KEYWORDS: [&str; 4] = ["dim", "dims", "keepdim", "unbiased"];

/// Built-in functions that no tensor and no JAX array has as a method, unless its library's table
/// has them. Beside `dim=` or after such an array, they can only have their meaning here.
const UNCLAIMED: &str = "\
    addcdiv|addcmul|allclose|amax|amin|around|array|astype|bitwise_count|bitwise_invert|cbrt|\
    clamp|conjugate|copy|cumulative_prod|cumulative_sum|degrees|digamma|divmod|elu|entr|erf|erfc|\
    erfcinv|erfcx|erfinv|exp10|expand_dims|expit|fabs|fma|frac|gamma|gammaln|gelu|gelu_tanh|\
    hardsigmoid|hardswish|hardtanh|i0e|i1|i1e|invert|leaky_relu|left_shift|len|lerp|lgamma|\
    log_expit|log_ndtr|log_sigmoid|logit|logsigmoid|mish|mod|modf|nanmax|nanmin|ndtr|ndtri|\
    permute_dims|power|proj|psi|radians|relu|relu6|right_shift|rint|rsqrt|selu|sigmoid|silu|\
    softplus|softsign|spacing|swish|tanhshrink|xlog1py|xlogy|\
    cumulative_max|cumulative_min|layer_norm|rms_norm|vecdot|vector_norm";

/// The tables that a call looks in, in order.
fn tables(module: Module, form: Form) -> &'static [Table] {
    match (module, form) {
        (Module::Torch, Form::Operator) => &[torch::OPERATORS, torch::ELEMENTWISE],
        (Module::Torch, Form::Method) => {
            &[torch::METHODS, torch::ELEMENTWISE, torch::REDUCTIONS, torch::ARRAYS, torch::ROWS]
        }
        (Module::Torch, _) => &[torch::ELEMENTWISE, torch::REDUCTIONS, torch::ARRAYS, torch::ROWS],
        (Module::TorchFunctional, _) => &[torch::FUNCTIONAL, torch::LAYERS],
        (Module::TorchLinalg, _) => &[&[("norm|vecdot|vector_norm", functions::builtin)]],
        (Module::Linalg, _) => {
            &[&[("matmul|matrix_transpose|norm|outer|vecdot|vector_norm", functions::builtin)]]
        }
        (Module::TorchSpecial, _) => &[torch::SPECIAL],
        (Module::Jax, Form::Method) => &[jax::METHODS, jax::FUNCTIONS],
        (Module::Jax, _) => &[jax::FUNCTIONS],
        (Module::Math, _) => &[math::FUNCTIONS],
        (Module::SciPySpecial, _) => &[scipy::SPECIAL],
        (Module::MlDtypes, _) => &[&[("finfo|iinfo", functions::builtin)]],
        (Module::NumPy, Form::Bare) => &[unprefixed::BARE],
        (Module::NumPy, Form::Method) => &[unprefixed::METHODS],
        (Module::NumPy | Module::SciPy | Module::TorchNn, _) => &[],
    }
}

fn find(module: Module, form: Form, name: &str) -> Option<Handler> {
    let mut entries = tables(module, form).iter().copied().flatten();
    entries.find(|(names, _)| is_among(name, names)).map(|&(_, handler)| handler)
}

pub(super) fn has(module: Module, name: &str) -> bool {
    find(module, Form::Prefixed, name).is_some()
}

/// Whether some library has this name after a dot. Without one, only PyTorch's functions count.
pub(super) fn exists(name: &str, is_dotted: bool) -> bool {
    let has_method = |&module: &Module| find(module, Form::Method, name).is_some();
    if is_dotted { Module::ALL.iter().any(has_method) } else { has(Module::Torch, name) }
}

/// The library that the call's prefix, keywords or arrays belong to.
fn owner(call: &Call) -> Module {
    let deciding = match call.form {
        Form::Operator => call.positional.len(),
        Form::Method => 1,
        Form::Bare | Form::Prefixed => 0,
    };
    let origins = || call.positional.iter().take(deciding).filter_map(|term| term.value.origin());
    let has_keyword = call.keywords.iter().any(|(keyword, ..)| TORCH_KEYWORDS.contains(keyword));
    let is_only_torchs = || {
        matches!(call.form, Form::Bare | Form::Method)
            && !functions::exists(call.name, &[])
            && find(Module::Torch, call.form, call.name).is_some()
    };
    match call.module {
        Module::NumPy | Module::Jax if has_keyword => Module::Torch,
        Module::Linalg if has_keyword => Module::TorchLinalg,
        Module::NumPy if origins().any(|of| of == Origin::Torch) => Module::Torch,
        Module::NumPy if origins().any(|of| matches!(of, Origin::Jax { .. })) => Module::Jax,
        Module::NumPy if is_only_torchs() => Module::Torch,
        named => named,
    }
}

/// Binds a call of anything but a user's operation.
pub(super) fn apply(call: &mut Call) -> Result<Value> {
    let owner = owner(call);
    let is_unclaimed = owner != call.module
        && is_among(call.name, UNCLAIMED)
        && find(owner, call.form, call.name).is_none();
    apply_in(call, if is_unclaimed { Module::NumPy } else { owner })
}

/// Gives a call the meaning that it has in `module`.
fn apply_in(call: &mut Call, module: Module) -> Result<Value> {
    let is_of_numbers =
        call.form == Form::Operator && call.positional.iter().all(python::is_number);
    call.module = module;
    call.origin = match module {
        Module::Torch | Module::TorchFunctional | Module::TorchSpecial | Module::TorchLinalg => {
            Some(Origin::Torch)
        }
        Module::Jax => Some(Origin::Jax { is_weak: false }),
        Module::Math => Some(Origin::Python),
        _ => is_of_numbers.then_some(Origin::Python),
    };
    if module == Module::Jax {
        jax::narrow_types(call);
    }
    let name = call.name;
    let value = match find(module, call.form, name) {
        Some(handler) => handler(call)?,
        None if module == Module::NumPy
            || names::dtype_in(module, name, call.builder.fp64).is_some() =>
        {
            functions::builtin(call)?
        }
        None if functions::exists(name, &[]) => {
            refuse!(
                call.span,
                "formulas have no `{module}.{name}`; the built-in one is `np.{name}`, with NumPy's arguments and defaults"
            )
        }
        None => refuse!(call.span, "formulas have no function `{module}.{name}`"),
    };
    Ok(value.with_origin(call.origin))
}

/// Calls the built-in function `name` in place of the one that was written.
fn renamed(call: &mut Call, name: &'static str) -> Result<Value> {
    functions::builtin(call.standing_for(name))
}

/// The position of a parameter that has none.
const KEYWORD_ONLY: usize = usize::MAX;

/// Calls the built-in function with `dtype=`, unless the call gives a type itself, by that keyword
/// or at `position`, which may be [`KEYWORD_ONLY`].
fn with_default_type(call: &mut Call, position: usize, dtype: DType) -> Result<Value> {
    if call.peek(position, "dtype").is_none_or(|term| matches!(term.value, Value::None)) {
        let term = Term { value: Value::Type(dtype), span: call.span };
        call.keywords.retain(|(keyword, ..)| *keyword != "dtype");
        match call.positional.get_mut(position) {
            Some(none) => *none = term,
            None => call.keywords.push(("dtype", call.span, term)),
        }
    }
    functions::builtin(call)
}

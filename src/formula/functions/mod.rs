//! The built-in functions, which have NumPy's meaning.

mod creation;
pub(super) mod elementwise;
mod left_out;
mod lookup;
mod neighbours;
mod reduction;
pub(super) mod rows;
mod shape;
mod types;
pub(super) mod ufunc;

use std::collections::BTreeMap;

use once_cell::race::OnceBox;
use ufunctor_kernels::element::promotion::Fp64;
use ufunctor_kernels::registry::{self, Op};

use super::call::Call;
use super::span::{Span, refuse};
use super::term::Value;
use super::{libraries, names};
use crate::error::suggestion;
use crate::{Operation, Result};

/// Reads a call's arguments, and adds its nodes to the graph.
pub(super) type Handler = fn(&mut Call) -> Result<Value>;

/// Functions, each as `name` or `name|other_name`.
pub(super) type Table = &'static [(&'static str, Handler)];

/// The first parameter of most functions, in NumPy, the array API and PyTorch.
pub(super) const ARRAY: &str = "a|x|input";
pub(super) const AXIS: &str = "axis|dim";
pub(super) const KEEPDIMS: &str = "keepdims|keepdim";

#[derive(Clone, Copy)]
enum Builtin {
    Registered(&'static Op),
    Handled(Handler),
}

fn builtins() -> &'static BTreeMap<&'static str, Builtin> {
    static BUILTINS: OnceBox<BTreeMap<&str, Builtin>> = OnceBox::new();
    BUILTINS.get_or_init(|| Box::new(collect_builtins()))
}

/// A handler replaces the registry's function of the same name.
fn collect_builtins() -> BTreeMap<&'static str, Builtin> {
    let mut all = BTreeMap::new();
    for op in registry::all() {
        let names = op.signature().aliases.iter().chain([&op.signature().name]);
        all.extend(names.map(|&name| (name, Builtin::Registered(op))));
    }
    let tables = [
        elementwise::TABLE,
        types::TABLE,
        creation::TABLE,
        shape::TABLE,
        reduction::TABLE,
        rows::TABLE,
        lookup::TABLE,
        neighbours::TABLE,
    ];
    for &(names, handler) in tables.into_iter().flatten() {
        all.extend(names.split('|').map(|name| (name, Builtin::Handled(handler))));
    }
    all
}

/// The built-in functions, in alphabetical order.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    builtins().keys().copied()
}

pub(super) fn exists(name: &str, operations: &[Operation]) -> bool {
    builtins().contains_key(name) || operations.iter().any(|operation| operation.name() == name)
}

/// Refuses a name that nothing callable has.
pub(super) fn check(name: &str, span: Span, operations: &[Operation]) -> Result<()> {
    if exists(name, operations) || names::dtype(name, Fp64(true)).is_some() {
        return Ok(());
    }
    if let Some(kind) = left_out::kind_of(name) {
        refuse!(span, "`{name}` is left out of this library, which has no {kind}");
    }
    let own = operations.iter().map(Operation::name);
    let all: Vec<&str> = own.chain(names()).chain(names::dtypes()).collect();
    let near = suggestion(name, all.iter().copied());
    refuse!(span, "unknown function `{name}`{near}")
}

/// Binds a call. A user's operation hides the built-in function of its name.
pub(super) fn apply(mut call: Call, operations: &[Operation]) -> Result<Value> {
    let own = operations.iter().rfind(|operation| operation.name() == call.name);
    let value = match own {
        Some(operation) => {
            call.conversion = libraries::conversion::as_given;
            elementwise::apply(&mut call, operation.clone())
        }
        None => libraries::apply(&mut call),
    }?;
    call.finish()?;
    Ok(value)
}

/// Binds a call to the built-in function or type that it names.
pub(super) fn builtin(call: &mut Call) -> Result<Value> {
    match builtins().get(call.function) {
        Some(Builtin::Registered(op)) => elementwise::apply(call, Operation::from_static(op)),
        Some(Builtin::Handled(handler)) => handler(call),
        None => types::construct(call),
    }
}

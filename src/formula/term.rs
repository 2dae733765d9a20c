//! The values that parts of a formula have, and reading them as settings such as an axis.

use std::fmt;

use num_traits::{Signed, ToPrimitive};
use ufunctor_kernels::element::promotion::Fp64;

use super::literal::Literal;
use super::names::{self, Module};
use super::span::{Span, refuse};
use crate::array::reindex::Subscript;
use crate::error::listed;
use crate::typing::untyped::{NodeId, Number};
use crate::{DType, Operation, Result};

/// The library that made an array, where that is not NumPy. Its methods and operators are that
/// library's, as they are in Python.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Torch,
    Jax {
        is_weak: bool,
    },
    /// A number that depends on the inputs, such as `float(a.max())`. It is weak.
    Python,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    None,
    Number(Literal),
    Text(String),
    Type(DType),
    /// `finfo(type)` or `iinfo(type)`.
    Limits(DType),
    /// A prefix such as `np`.
    Module(Module),
    /// An elementwise function, before `.reduce`, `.accumulate` or `.outer`.
    Ufunc(Operation),
    /// `mgrid`, or `ogrid`, which is sparse.
    Grid {
        is_sparse: bool,
    },
    /// The input with this index.
    Input(usize),
    Array(NodeId),
    Foreign(NodeId, Origin),
    List(Vec<Term>),
    Tuple(Vec<Term>),
    /// What a function with several results gives, and their names if they have any.
    Results(Vec<Term>, &'static [&'static str]),
    /// Items that are each an argument of the call that follows.
    Starred(Vec<Term>),
    /// A slice or `...`.
    Subscript(Subscript),
}

impl Value {
    /// The lengths of an array's axes, as a list.
    pub fn shape(lengths: &[usize], span: Span) -> Value {
        let term = |&len: &usize| Term { value: Value::Number(Literal::Int(len.into())), span };
        Value::List(lengths.iter().map(term).collect())
    }

    /// The items of a list, a tuple or several results.
    pub fn items(&self) -> Option<&[Term]> {
        match self {
            Value::List(items) | Value::Tuple(items) | Value::Results(items, _) => Some(items),
            _ => None,
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Value::Input(_) | Value::Array(_) | Value::Foreign(..))
    }

    /// The node of what a built-in function with one result gave.
    pub fn into_node(self) -> NodeId {
        match self {
            Value::Array(node) => node,
            other => unreachable!("the function gives an array, not {other}"),
        }
    }

    pub fn origin(&self) -> Option<Origin> {
        match self {
            Value::Foreign(_, origin) => Some(*origin),
            _ => None,
        }
    }

    /// Marks the arrays that a call has just made.
    pub fn with_origin(self, origin: Option<Origin>) -> Value {
        match (self, origin) {
            (Value::Array(node), Some(origin)) => Value::Foreign(node, origin),
            (Value::Results(all, fields), _) => {
                let mark = |term: Term| Term { value: term.value.with_origin(origin), ..term };
                Value::Results(all.into_iter().map(mark).collect(), fields)
            }
            (Value::Tuple(all), Some(_)) => {
                Value::Results(all, &[]).with_origin(origin).into_tuple()
            }
            (other, _) => other,
        }
    }

    /// Several results as a tuple, which is an array too where one is wanted.
    pub fn into_tuple(self) -> Value {
        match self {
            Value::Results(all, _) => Value::Tuple(all),
            other => other,
        }
    }

    /// Names several results, so that each is an attribute.
    pub fn with_fields(self, fields: &'static [&'static str]) -> Value {
        match self {
            Value::Results(all, _) => Value::Results(all, fields),
            other => other,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::None => f.write_str("None"),
            Value::Number(number) => number.fmt(f),
            Value::Text(text) => write!(f, "the string {text:?}"),
            Value::Type(dtype) => write!(f, "the type {dtype}"),
            Value::Limits(dtype) => write!(f, "the limits of {dtype}"),
            Value::Module(_) => f.write_str("a module; no input has this name"),
            Value::Ufunc(operation) => write!(f, "the function {}", operation.name()),
            Value::Grid { .. } => f.write_str("a grid, which takes a subscript such as `[:2, :3]`"),
            Value::Input(_) | Value::Array(_) | Value::Foreign(..) => f.write_str("an array"),
            Value::List(_) | Value::Starred(_) => f.write_str("a list"),
            Value::Tuple(_) => f.write_str("a tuple"),
            Value::Results(_, [first, second]) => {
                write!(f, "{first} and {second}; pick one with `[0]` or `.{first}`, or with `[1]`")
            }
            Value::Results(all, _) => {
                write!(f, "{} results; pick one with `[0]` or `[1]`", all.len())
            }
            Value::Subscript(Subscript::Ellipsis) => f.write_str("`...`"),
            Value::Subscript(_) => f.write_str("a slice"),
        }
    }
}

/// A value, and the place that errors about it point at.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub value: Value,
    pub span: Span,
}

impl Term {
    pub fn expected<T>(&self, wanted: &str) -> Result<T> {
        refuse!(self.span, "expected {wanted}, not {}", self.value)
    }

    /// Treats `None` as an argument that was left out.
    pub fn given(self) -> Option<Term> {
        (!matches!(self.value, Value::None)).then_some(self)
    }

    pub fn number(self) -> Result<Number> {
        let Value::Number(number) = &self.value else { return self.expected("a literal number") };
        number.to_scalar().map(Number).map_err(|error| self.span.blame(error))
    }

    pub fn real(self) -> Result<Number> {
        match self.value {
            Value::Number(Literal::Complex(_)) => self.expected("a real number"),
            _ => self.number(),
        }
    }

    pub fn flag(self) -> Result<bool> {
        match &self.value {
            Value::Number(Literal::Bool(flag)) => Ok(*flag),
            Value::Number(Literal::Int(value)) => Ok(value.bits() > 0),
            _ => self.expected("True or False"),
        }
    }

    pub fn integer(self) -> Result<isize> {
        let Value::Number(Literal::Int(value)) = &self.value else {
            return self.expected("an integer");
        };
        value.to_isize().map_or_else(|| self.expected("an integer that fits an index"), Ok)
    }

    /// An integer that saturates, as the ends of a slice do.
    pub fn bound(self) -> Result<isize> {
        match &self.value {
            Value::Number(Literal::Int(value)) if value.bits() >= isize::BITS.into() => {
                Ok(if value.is_negative() { -isize::MAX } else { isize::MAX })
            }
            _ => self.integer(),
        }
    }

    pub fn length(self) -> Result<usize> {
        let (span, length) = (self.span, self.integer()?);
        length.try_into().or_else(|_| refuse!(span, "a length cannot be negative, as {length} is"))
    }

    /// One integer, or a tuple or list of them.
    pub fn integers(self) -> Result<Vec<isize>> {
        self.one_or_many().into_iter().map(Term::integer).collect()
    }

    pub fn shape(self) -> Result<Vec<usize>> {
        self.one_or_many().into_iter().map(Term::length).collect()
    }

    pub fn one_or_many(self) -> Vec<Term> {
        match self.value {
            Value::List(items) | Value::Tuple(items) => items,
            _ => vec![self],
        }
    }

    /// What goes with the string among `choices`.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        match choices
            .iter()
            .find(|(name, _)| matches!(&self.value, Value::Text(text) if text == name))
        {
            Some(&(_, chosen)) => Ok(chosen),
            None => self.expected(&format!(
                "one of {}",
                listed(choices.iter().map(|(name, _)| format!("{name:?}")))
            )),
        }
    }

    pub fn items(self) -> Result<Vec<Term>> {
        match self.value {
            Value::List(items) | Value::Tuple(items) | Value::Results(items, _) => Ok(items),
            _ => self.expected("a list of arrays, as in `[a, b]`"),
        }
    }

    pub fn dtype(self, fp64: Fp64) -> Result<DType> {
        match &self.value {
            Value::Type(dtype) => Ok(*dtype),
            Value::Text(name) => names::quoted_dtype(name, fp64)
                .ok_or_else(|| self.span.blame(names::unknown_dtype(name))),
            _ => self.expected("a type such as float32"),
        }
    }
}

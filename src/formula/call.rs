//! Matches a call's arguments to a function's parameters, as Python does.
//!
//! A function asks for its parameters in order, each as `name` or `name|other_name`.

use std::collections::VecDeque;

use ufunctor_kernels::element::Scalar;

use super::builder::Builder;
use super::functions::elementwise;
use super::libraries::conversion::{self, Conversion};
use super::names::Module;
use super::span::{Span, refuse};
use super::term::{Origin, Term, Value};
use crate::array::layout::Dims;
use crate::array::reindex::Reindex;
use crate::error::{counted, listed, suggestion};
use crate::typing::Routine;
use crate::typing::untyped::{Action, NodeId, Number};
use crate::{DType, Result};

/// The parameters that take lengths or counts, which may be computed from the inputs.
const COUNTS: &str = "shape|dimensions|N|M|num|shift|pad_width|reps|bins";

/// How a call is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// `exp(a)`
    Bare,
    /// `np.exp(a)`
    Prefixed,
    /// `a.exp()`
    Method,
    /// `-a` or `a.real`
    Operator,
}

pub(super) struct Call<'a, 'b> {
    pub builder: &'a mut Builder<'b>,
    /// The name as it is written.
    pub name: &'a str,
    /// The built-in function that does the work, which a library may have under another name.
    pub function: &'a str,
    pub span: Span,
    pub form: Form,
    pub module: Module,
    /// How an elementwise function makes nodes of its operands.
    pub conversion: Conversion,
    /// What the results will be marked with.
    pub origin: Option<Origin>,
    pub positional: VecDeque<Term>,
    pub keywords: Vec<(&'a str, Span, Term)>,
    /// The parameters that were asked for, and whether each may be given by position.
    asked: Vec<(&'static str, bool)>,
}

/// Whether `name` is one of `names`, which are joined by `|`.
pub(super) fn is_among(name: &str, names: &str) -> bool {
    names.split('|').any(|known| known == name)
}

fn main_name(names: &str) -> &str {
    names.split_once('|').map_or(names, |(first, _)| first)
}

impl<'a, 'b> Call<'a, 'b> {
    pub fn new(builder: &'a mut Builder<'b>, name: &'a str, span: Span, terms: Vec<Term>) -> Self {
        Self {
            builder,
            name,
            function: name,
            span,
            form: Form::Operator,
            module: Module::NumPy,
            conversion: conversion::keeping_numbers_weak,
            origin: None,
            positional: terms.into(),
            keywords: Vec::new(),
            asked: Vec::new(),
        }
    }

    pub fn add(&mut self, action: Action, operands: &[NodeId]) -> NodeId {
        self.builder.add(action, operands, self.span)
    }

    /// Adds the node that is the call's value.
    pub fn give(&mut self, action: Action, operands: &[NodeId]) -> Result<Value> {
        Ok(Value::Array(self.add(action, operands)))
    }

    /// Adds the routine that is the call's value.
    pub fn routine(&mut self, routine: Routine, operands: &[NodeId]) -> Result<Value> {
        self.give(Action::Routine(routine), operands)
    }

    /// The same, for a routine whose results are a tuple of `count` arrays of one shape.
    pub fn results(
        &mut self,
        routine: Routine,
        operands: &[NodeId],
        count: usize,
    ) -> Result<Value> {
        let first = self.add(Action::Routine(routine), operands);
        Ok(self.builder.results(first, count, self.span).into_tuple())
    }

    pub fn flat(&mut self, array: NodeId) -> NodeId {
        self.add(Action::View(Reindex::Reshape(vec![-1])), &[array])
    }

    pub fn shape(&mut self, node: NodeId) -> Result<Dims> {
        Ok(self.builder.type_and_shape(node)?.1)
    }

    pub fn scalar(&mut self, value: impl Into<Scalar>) -> NodeId {
        self.add(Action::Scalar(Number(value.into())), &[])
    }

    /// The node as an array of this type, which is no longer weak.
    pub fn cast(&mut self, node: NodeId, dtype: DType) -> Result<NodeId> {
        let is_weak = matches!(self.builder.graph.nodes()[node].0.action, Action::Scalar(_));
        let is_done = !is_weak && self.builder.type_and_shape(node)?.0 == dtype;
        Ok(if is_done { node } else { self.add(Action::Cast(Some(dtype)), &[node]) })
    }

    /// Adds a call of a function of the registry, whose parameters have their defaults.
    pub fn compute(&mut self, function: &str, operands: &[NodeId]) -> Result<NodeId> {
        let operation = elementwise::operation(function)?;
        let parameters = operation.op().signature().parameters.iter();
        let parameters = parameters.map(|of| Number(of.default.into())).collect();
        Ok(self.add(Action::Call { operation, parameters, dtype: None }, operands))
    }

    pub fn convert(&mut self, operands: Vec<Term>) -> Result<Vec<NodeId>> {
        (self.conversion)(self, operands)
    }

    /// Lets the built-in function `name` do the work.
    pub fn standing_for(&mut self, name: &'static str) -> &mut Self {
        self.function = name;
        self
    }

    pub fn is_method(&self) -> bool {
        self.form == Form::Method
    }

    /// The arguments that have not been taken.
    pub fn arguments(&self) -> impl Iterator<Item = &Term> {
        self.positional.iter().chain(self.keywords.iter().map(|(.., term)| term))
    }

    /// Looks at an argument without taking it.
    pub fn peek(&self, position: usize, names: &str) -> Option<&Term> {
        self.positional.get(position).or(self.keyword_argument(names))
    }

    pub fn keyword_argument(&self, names: &str) -> Option<&Term> {
        self.keywords.iter().find(|(keyword, ..)| is_among(keyword, names)).map(|(.., term)| term)
    }

    pub fn rename_keyword(&mut self, from: &str, to: &'static str) {
        self.keywords.iter_mut().filter(|(keyword, ..)| *keyword == from).for_each(|of| of.0 = to);
    }

    fn take(&mut self, names: &'static str, by_position: bool) -> Result<Option<Term>> {
        self.asked.push((names, by_position));
        let mut found = if by_position { self.positional.pop_front() } else { None };
        let is_named = |(keyword, ..): &mut (&str, _, _)| is_among(keyword, names);
        for (_, span, term) in self.keywords.extract_if(.., is_named) {
            if found.replace(term).is_some() {
                refuse!(span, "{} got `{}` twice", self.name, main_name(names));
            }
        }
        let is_count = is_among(main_name(names), COUNTS) || self.function == "arange";
        found.map(|term| if is_count { self.builder.settled(term) } else { Ok(term) }).transpose()
    }

    /// The next argument as it was written, even if that is `None`.
    pub fn argument(&mut self, names: &'static str) -> Result<Option<Term>> {
        self.take(names, true)
    }

    pub fn required(&mut self, names: &'static str) -> Result<Term> {
        match self.argument(names)? {
            Some(term) => Ok(term),
            None => refuse!(self.span, "{} needs its argument `{}`", self.name, main_name(names)),
        }
    }

    pub fn array(&mut self, names: &'static str) -> Result<NodeId> {
        let term = self.required(names)?;
        self.builder.array(term)
    }

    pub fn optional_array(&mut self, names: &'static str) -> Result<Option<NodeId>> {
        self.optional(names, Ok)?.map(|term| self.builder.array(term)).transpose()
    }

    pub fn keyword_array(&mut self, names: &'static str) -> Result<Option<NodeId>> {
        self.keyword(names, Ok)?.map(|term| self.builder.array(term)).transpose()
    }

    /// The next argument, which is `default` if it is left out, and may be `None`.
    pub fn defaulting<T>(
        &mut self,
        names: &'static str,
        default: T,
        read: impl FnOnce(Term) -> Result<T>,
    ) -> Result<Option<T>> {
        self.argument(names)?.map_or(Ok(Some(default)), |term| term.given().map(read).transpose())
    }

    /// The next argument, unless it is left out or `None`.
    pub fn optional<T>(
        &mut self,
        names: &'static str,
        read: impl FnOnce(Term) -> Result<T>,
    ) -> Result<Option<T>> {
        self.take(names, true)?.and_then(Term::given).map(read).transpose()
    }

    /// Like [`optional`](Self::optional), for a parameter that has no position.
    pub fn keyword<T>(
        &mut self,
        names: &'static str,
        read: impl FnOnce(Term) -> Result<T>,
    ) -> Result<Option<T>> {
        self.take(names, false)?.and_then(Term::given).map(read).transpose()
    }

    pub fn dtype(&mut self) -> Result<Option<DType>> {
        let fp64 = self.builder.fp64;
        self.optional("dtype", |term| term.dtype(fp64))
    }

    pub fn keyword_dtype(&mut self) -> Result<Option<DType>> {
        let fp64 = self.builder.fp64;
        self.keyword("dtype", |term| term.dtype(fp64))
    }

    pub fn required_dtype(&mut self) -> Result<DType> {
        self.required("dtype")?.dtype(self.builder.fp64)
    }

    /// Reads `a.reshape(2, 3)` as `a.reshape((2, 3))`.
    pub fn gather_method_arguments(&mut self) {
        if self.is_method() {
            self.gather_arguments();
        }
    }

    /// Makes one tuple of the positional arguments that are left, if there are several.
    pub fn gather_arguments(&mut self) {
        if self.positional.len() > 1 {
            let value = Value::Tuple(self.positional.drain(..).collect());
            self.positional.push_back(Term { value, span: self.span });
        }
    }

    /// Refuses the arguments that no parameter took.
    pub fn finish(self) -> Result<()> {
        let name = self.name;
        let asked = || self.asked.iter().filter(|(names, _)| !names.is_empty());
        if let Some(extra) = self.positional.front() {
            let most = self.asked.iter().filter(|(_, by_position)| *by_position).count();
            let given = most + self.positional.len();
            refuse!(
                extra.span,
                "{name} takes {}, not {given}",
                counted(most, "positional argument")
            );
        }
        if let Some((keyword, span, _)) = self.keywords.first() {
            let near = suggestion(keyword, asked().flat_map(|(names, _)| names.split('|')));
            let all = listed(asked().map(|(names, _)| main_name(names)));
            refuse!(span, "{name} has no argument `{keyword}`, only {all}{near}");
        }
        Ok(())
    }
}

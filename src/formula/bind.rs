//! Runs a formula's steps on a stack of values, which gives its names their meanings and leaves a
//! graph. This waits until the inputs are known, since their names hide built-in ones.

use std::collections::HashMap;

use super::builder::Builder;
use super::call::{Call, Form, is_among};
use super::libraries::{self, python};
use super::literal::Literal;
use super::names::{self, Module};
use super::parser::Step;
use super::scope::Scope;
use super::span::{Span, refuse};
use super::term::{Term, Value};
use super::{fold, functions};
use crate::array::layout::Tuple;
use crate::array::reindex::{Reindex, Subscript};
use crate::error::{counted, listed, suggestion};
use crate::typing::untyped::{Action, NodeId, Number};
use crate::{DType, Operation, Result, bail};

/// Adds the formula to `builder`'s graph, and gives the node of each result.
pub(super) fn bind(
    text: &str,
    steps: &[(Step, Span)],
    operations: &[Operation],
    input_names: &[String],
    numbers: &[(String, Number)],
    builder: &mut Builder,
) -> Result<Vec<NodeId>> {
    let arrays = input_names.iter().enumerate().map(|(index, name)| (name, Value::Input(index)));
    let given_numbers =
        numbers.iter().enumerate().map(|(index, (name, _))| (&**name, index)).collect();
    let numbers = numbers.iter().map(|(name, number)| (name, Value::Number(number.0.into())));
    let mut scope = Scope::default();
    for (name, value) in arrays.chain(numbers) {
        if scope.peek(name).is_some() {
            bail!(Value, "two inputs are named `{name}`");
        }
        scope.set(name, value)?;
    }
    let inputs = scope.names.len();
    let mut binder = Binder {
        text,
        operations,
        scope,
        inputs,
        given_numbers,
        is_last: false,
        builder,
        stack: Vec::new(),
    };
    binder.builder.names_64_bits = text.contains("jnp") && binder.names_64_bits(steps);
    for (index, &(ref step, span)) in steps.iter().enumerate() {
        binder.is_last =
            steps[index + 1..].iter().all(|(step, _)| matches!(step, Step::Assign { .. }));
        let value = binder.step(step, span).map_err(|error| span.blame(error))?;
        if binder.is_last || !matches!(step, Step::Assign { .. }) {
            binder.stack.push(Term { value, span });
        }
    }
    let [whole] = binder.pop();
    results(whole).into_iter().map(|term| builder.array(term)).collect()
}

/// A tuple at the top is several results, and so is a call with several in it.
fn results(whole: Term) -> Vec<Term> {
    let spread =
        |term: Term| if let Value::Results(all, _) = term.value { all } else { vec![term] };
    match whole.value {
        Value::Tuple(items) if !items.is_empty() => items.into_iter().flat_map(spread).collect(),
        _ => spread(whole),
    }
}

struct Binder<'a, 'b> {
    text: &'a str,
    operations: &'a [Operation],
    scope: Scope<'a>,
    /// How many of the scope's first names are those of inputs.
    inputs: usize,
    /// The index of each given number, while its name stands for it.
    given_numbers: HashMap<&'a str, usize>,
    /// Whether nothing is computed after this step.
    is_last: bool,
    builder: &'a mut Builder<'b>,
    stack: Vec<Term>,
}

impl Binder<'_, '_> {
    fn pop_many(&mut self, count: usize) -> Vec<Term> {
        self.stack.split_off(self.stack.len() - count)
    }

    fn pop<const N: usize>(&mut self) -> [Term; N] {
        self.pop_many(N).try_into().expect("this many were taken")
    }

    fn names_64_bits(&mut self, steps: &[(Step, Span)]) -> bool {
        let type_of = |&(_, span): &(Step, Span)| {
            let name = self.text[span.range()].trim_matches(['"', '\'']);
            match self.scope.peek(name) {
                Some(&Value::Input(index)) => {
                    let input = self.builder.input(index, span);
                    self.builder.type_and_shape(input).ok().map(|(dtype, _)| dtype)
                }
                Some(_) => None,
                // JAX reads Python's own types as its defaults.
                None if is_among(name, python::TYPES) => None,
                None if name.len() < span.range().len() => {
                    names::quoted_dtype(name, self.builder.fp64)
                }
                None => names::dtype(name, self.builder.fp64),
            }
        };
        steps.iter().filter_map(type_of).any(|dtype| dtype.component().bits() == 64)
    }

    fn step(&mut self, step: &Step, span: Span) -> Result<Value> {
        let text = &self.text[span.range()];
        Ok(match step {
            Step::Number(number) => Value::Number(number.clone()),
            Step::Quoted => Value::Text(text[1..text.len() - 1].into()),
            Step::Name => self.name(text, span)?,
            Step::Ellipsis => Value::Subscript(Subscript::Ellipsis),
            Step::Omitted => Value::None,
            Step::Starred => {
                let [items] = self.pop();
                Value::Starred(items.items()?)
            }
            Step::List(count) => Value::List(self.pop_many(*count)),
            Step::Tuple(count) => Value::Tuple(self.pop_many(*count)),
            Step::Unary(function) => match self.pop() {
                [Term { value: Value::Number(x), .. }] => Value::Number(fold::unary(text, &x)?),
                operands => self.builtin(function, span, operands.into())?,
            },
            Step::Binary(function) => match self.pop() {
                [Term { value: Value::Number(a), .. }, Term { value: Value::Number(b), .. }] => {
                    Value::Number(fold::binary(text, &a, &b)?)
                }
                // As in Python, so that `a.shape + (1,)` is a shape.
                [
                    Term { value: Value::List(mut a) | Value::Tuple(mut a), .. },
                    Term { value: Value::Tuple(b), .. },
                ]
                | [Term { value: Value::Tuple(mut a), .. }, Term { value: Value::List(b), .. }]
                    if text == "+" =>
                {
                    a.extend(b);
                    Value::List(a)
                }
                operands => self.builtin(function, span, operands.into())?,
            },
            Step::Slice => {
                let [start, stop, step] = self
                    .pop()
                    .map(|term| self.builder.settled(term)?.given().map(Term::bound).transpose());
                let (start, stop, step) = (start?, stop?, step?.unwrap_or(1));
                Value::Subscript(Subscript::Python { start, stop, step })
            }
            Step::Subscript => {
                let [base, index] = self.pop();
                self.builder.subscript(base, index, span)?
            }
            Step::Assign { names, unpacks } => self.assign(names, *unpacks)?,
            Step::Attribute => self.attribute(text, span)?,
            Step::Call { is_dotted, positional, keywords } => {
                self.call(span, *is_dotted, *positional, keywords)?
            }
        })
    }

    fn assign(&mut self, names: &[Span], unpacks: bool) -> Result<Value> {
        let [whole] = self.pop();
        let values = match whole.value.items() {
            _ if !unpacks => vec![whole.value.clone()],
            Some(items) => items.iter().map(|item| item.value.clone()).collect(),
            None => self.rows(&whole, names.len())?,
        };
        if values.len() != names.len() {
            bail!(
                Formula,
                "cannot give {} to {}",
                counted(values.len(), "value"),
                counted(names.len(), "name")
            );
        }
        for (name, value) in names.iter().zip(values) {
            self.given_numbers.remove(&self.text[name.range()]);
            self.scope.set(&self.text[name.range()], value)?;
        }
        Ok(whole.value)
    }

    /// The `count` parts of an array along its first axis.
    fn rows(&mut self, whole: &Term, count: usize) -> Result<Vec<Value>> {
        let array = self.builder.array(whole.clone())?;
        let (_, shape) = self.builder.type_and_shape(array)?;
        if shape.first() != Some(&count) {
            bail!(
                Shape,
                "cannot give an array of shape {} to {}",
                Tuple(&shape),
                counted(count, "name")
            );
        }
        let row = |index| {
            self.builder.view(
                whole.clone(),
                Reindex::Subscript(vec![Subscript::At(index)]),
                whole.span,
            )
        };
        (0..count as isize).map(row).collect()
    }

    fn name(&mut self, name: &str, span: Span) -> Result<Value> {
        if let (Some(uses), Some(&index)) =
            (&mut self.builder.uses_of_numbers, self.given_numbers.get(name))
        {
            uses.insert(span.range(), index);
        }
        let given =
            self.scope.get(name)?.or_else(|| names::value(name, Module::NumPy, self.builder.fp64));
        if let Some(value) = given.or_else(|| self.ufunc(name, span, self.operations)) {
            return Ok(value);
        }
        let inputs = match &self.scope.names[..self.inputs] {
            [] => "there are no inputs".into(),
            names => format!("the inputs are {}", listed(names)),
        };
        if functions::exists(name, self.operations) {
            refuse!(span, "`{name}` is a function, called as `{name}(…)`; {inputs}");
        }
        let spelled = match name {
            "bf16" => "bfloat16",
            "fp8" => "float8_e4m3fn",
            "fp16" => "float16",
            "fp32" => "float32",
            other => other,
        };
        let near = suggestion(spelled, self.scope.names.iter().copied().chain(names::values()));
        refuse!(span, "unknown name `{name}`; {inputs}{near}")
    }

    /// An elementwise function, if one of its methods follows.
    fn ufunc(&self, name: &str, span: Span, operations: &[Operation]) -> Option<Value> {
        let method = self.text[span.end..].strip_prefix('.')?.split('(').next()?;
        let own = operations.iter().rfind(|operation| operation.name() == name).cloned();
        let operation = own.or_else(|| functions::elementwise::operation(name).ok())?;
        is_among(method, functions::ufunc::METHODS).then_some(Value::Ufunc(operation))
    }

    /// A function that an operator or attribute stands for, which nothing hides.
    fn builtin(&mut self, function: &str, span: Span, operands: Vec<Term>) -> Result<Value> {
        functions::apply(Call::new(self.builder, function, span, operands), &[])
    }

    fn call(
        &mut self,
        span: Span,
        is_dotted: bool,
        positional: usize,
        keywords: &[Span],
    ) -> Result<Value> {
        let (text, name) = (self.text, &self.text[span.range()]);
        if !is_dotted && self.scope.peek(name).is_some() {
            let kind =
                if self.scope.names[..self.inputs].contains(&name) { "input" } else { "part" };
            refuse!(span, "the {kind} `{name}` hides the function; write `np.{name}` for that");
        }
        let values = self.pop_many(keywords.len());
        let spread =
            |term: Term| if let Value::Starred(items) = term.value { items } else { vec![term] };
        let positional = self
            .pop_many(usize::from(is_dotted) + positional)
            .into_iter()
            .flat_map(spread)
            .collect();
        let mut call = Call::new(self.builder, name, span, positional);
        let named = |(&keyword, term): (&Span, _)| (&text[keyword.range()], keyword, term);
        call.keywords = keywords.iter().zip(values).map(named).collect();
        let is_new = |out: &Term| {
            let is_view = |&node: &NodeId| {
                matches!(call.builder.graph.nodes()[node].0.action, Action::View(_))
            };
            text[out.span.end..].starts_with('(')
                && matches!(&out.value, Value::Array(node) if !is_view(node))
        };
        if let Some(out) = call.keyword_argument("out")
            && !self.is_last
            && !is_new(out)
            && !matches!(out.value, Value::None)
        {
            refuse!(
                out.span,
                "a formula changes no array, so only its last call can name one as `out`; write `out=x.copy()`, and use the result"
            );
        }
        match call.positional.front() {
            Some(Term { value: Value::Ufunc(operation), .. }) => {
                let operation = operation.clone();
                call.positional.pop_front();
                let value = functions::ufunc::method(&mut call, operation)?;
                call.finish().map(|_| value)
            }
            Some(&Term { value: Value::Module(module), .. }) if is_dotted => {
                call.positional.pop_front();
                (call.form, call.module) = (Form::Prefixed, module);
                let is_builtin = functions::exists(name, &[]) || libraries::has(module, name);
                functions::apply(call, if is_builtin { &[] } else { self.operations })
            }
            _ => {
                call.form = if is_dotted { Form::Method } else { Form::Bare };
                functions::apply(call, self.operations)
            }
        }
    }

    fn attribute(&mut self, name: &str, span: Span) -> Result<Value> {
        let [base] = self.pop();
        let count = |count: usize| Value::Number(Literal::Int(count.into()));
        if let (Value::Module(Module::NumPy), Some(ufunc)) =
            (&base.value, self.ufunc(name, span, &[]))
        {
            return Ok(ufunc);
        }
        Ok(match (&base.value, name) {
            (&Value::Module(module), _) => match names::value(name, module, self.builder.fp64) {
                Some(value) => value,
                None if names::value(name, Module::NumPy, self.builder.fp64).is_some() => {
                    refuse!(
                        span,
                        "formulas have no `{module}.{name}`; the built-in one is `{name}`"
                    )
                }
                None => return self.no_attribute(name, span, names::values()),
            },
            (Value::Results(all, fields @ [_, ..]), _) => {
                match fields.iter().position(|field| *field == name) {
                    Some(index) => all[index].value.clone(),
                    None => return base.expected("an array"),
                }
            }
            (&Value::Limits(dtype), _) => Value::Number(limit(dtype, name)?),
            (Value::Number(Literal::Complex(z)), "real" | "imag") => {
                Value::Number(Literal::Float(if name == "real" { z.re } else { z.im }))
            }
            (Value::Number(real), "real") => Value::Number(fold::unary("+", real)?),
            (Value::Number(Literal::Float(_)), "imag") => Value::Number(Literal::Float(0.0)),
            (Value::Number(_), "imag") => count(0),
            (_, "real" | "imag") => self.builtin(name, span, vec![base])?,
            (_, "T") => self.builder.view(base, Reindex::Permute(None), span)?,
            (_, "mT") => self.builder.view(base, Reindex::SwapAxes(-1, -2), span)?,
            (&Value::Type(dtype), "itemsize") => count(dtype.size()),
            (_, "dtype" | "ndim" | "size" | "shape" | "itemsize" | "nbytes") => {
                let array = self.builder.array(base)?;
                match (name, self.builder.type_and_shape(array)?) {
                    ("dtype", (dtype, _)) => Value::Type(dtype),
                    ("ndim", (_, shape)) => count(shape.len()),
                    ("size", (_, shape)) => count(shape.iter().product()),
                    ("itemsize", (dtype, _)) => count(dtype.size()),
                    ("nbytes", (dtype, shape)) => Value::Number(Literal::Int(
                        (shape.iter().product::<usize>() as u128 * dtype.size() as u128).into(),
                    )),
                    (_, (_, shape)) => Value::shape(&shape, span),
                }
            }
            (_, "values" | "indices") => refuse!(
                span,
                "only PyTorch's `max` and `min` have `{name}`; write `a.max(dim=1).{name}`"
            ),
            _ => {
                return self.no_attribute(
                    name,
                    span,
                    ["real", "imag", "shape", "dtype", "ndim", "size"],
                );
            }
        })
    }

    fn no_attribute<'n>(
        &self,
        name: &str,
        span: Span,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Result<Value> {
        if functions::exists(name, self.operations) {
            refuse!(span, "`{name}` is a function, called as `{name}(…)`");
        }
        refuse!(span, "unknown attribute `{name}`{}", suggestion(name, known))
    }
}

/// A field of `finfo` or `iinfo`, as a weak number.
fn limit(dtype: DType, name: &str) -> Result<Literal> {
    Ok(match (name, dtype.finfo(), dtype.iinfo()) {
        ("bits", ..) => Literal::Int(dtype.component().bits().into()),
        ("min", _, Some(range)) => Literal::Int(range.min.into()),
        ("max", _, Some(range)) => Literal::Int(range.max.into()),
        ("min", Some(range), _) => Literal::Float(range.min),
        ("max", Some(range), _) => Literal::Float(range.max),
        ("eps", Some(range), _) => Literal::Float(range.eps),
        ("tiny" | "smallest_normal", Some(range), _) => Literal::Float(range.smallest_normal),
        ("smallest_subnormal", Some(range), _) => Literal::Float(range.smallest_subnormal),
        _ => bail!(Formula, "the limits of {dtype} have no `{name}`"),
    })
}

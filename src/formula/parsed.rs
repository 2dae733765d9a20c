//! A formula that has been read, and giving its names their values.

use ufunctor_kernels::isa::DefaultFloatMode;
use ufunctor_kernels::registry::Settings;

use super::builder::Builder;
use super::parser::{self, Step};
use super::span::Span;
use super::{bind, call, functions, libraries};
use crate::array::Raw;
use crate::typing::untyped::{Action, NodeId, Number, UntypedGraph};
use crate::typing::{Probe, Template, TemplateCall};
use crate::{Error, ErrorKind, Operation, Result, bail, error};

#[derive(Debug)]
pub(crate) struct Parsed {
    pub text: String,
    steps: Vec<(Step, Span)>,
    operations: Vec<Operation>,
}

/// What a formula's names stand for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Operands<'a> {
    /// Those of arrays.
    pub names: &'a [String],
    /// For each of them, the actions that make it: the first from nothing, and each other from the one
    /// before. Without any, they are the inputs, in order.
    pub recipes: &'a [Vec<Action>],
    /// Numbers, which the graph takes as parameters where it only computes with them.
    pub numbers: &'a [(String, Number)],
    /// The inputs, and then the outputs.
    pub arrays: &'a [&'a Raw],
    pub outputs: usize,
}

/// A formula as a graph.
pub(crate) struct Bound<'a> {
    pub graph: &'a UntypedGraph,
    pub roots: &'a [NodeId],
    pub probe: &'a mut Probe,
    /// The indices of the numbers whose values have shaped the graph.
    pub fixed_numbers: Vec<usize>,
}

impl Parsed {
    pub fn new(text: &str, operations: &[Operation], longest: usize) -> Result<Self> {
        if text.len() > longest {
            bail!(Size, "a formula has at most {longest} bytes, not {}", text.len());
        }
        let _mode = DefaultFloatMode::enter();
        let steps = parser::parse(text)?;
        for (step, span) in &steps {
            let name = &text[span.range()];
            if let Step::Call { is_dotted, .. } = step
                && !libraries::exists(name, *is_dotted)
                && !(*is_dotted && call::is_among(name, functions::ufunc::METHODS))
            {
                functions::check(name, *span, operations)?;
            }
        }
        Ok(Self { text: text.into(), steps, operations: operations.into() })
    }

    /// The names that it reads before it gives them a value, each once.
    pub fn free_names(&self) -> Vec<&str> {
        let (mut known, mut free) = (std::collections::HashSet::new(), Vec::new());
        for (step, span) in &self.steps {
            match step {
                Step::Name => {
                    free.extend(Some(&self.text[span.range()]).filter(|name| known.insert(*name)))
                }
                Step::Assign { names, .. } => {
                    known.extend(names.iter().map(|name| &self.text[name.range()]))
                }
                _ => {}
            }
        }
        free
    }

    pub fn with_graph<R>(
        &self,
        operands: Operands,
        settings: Settings,
        work: impl FnOnce(Bound) -> Result<R>,
    ) -> Result<R> {
        let Operands { names, recipes, numbers, arrays, outputs } = operands;
        let (inputs, outputs) = arrays.split_at(arrays.len() - outputs);
        let (mut graph, mut probe) =
            (UntypedGraph::default(), Probe::new(inputs, outputs, settings));
        let make = |recipe: &Vec<Action>| {
            recipe.iter().fold(None, |last: Option<NodeId>, action| {
                Some(graph.add(action.clone(), last.as_slice(), None))
            })
        };
        let nodes: Vec<NodeId> = recipes.iter().filter_map(make).collect();
        let mut builder =
            Builder::new(&mut graph, &mut probe, arrays, (!recipes.is_empty()).then_some(&nodes));
        builder.uses_of_numbers = Some(Default::default());
        let roots = self.bind(names, numbers, &mut builder).map_err(|error| self.advise(error))?;
        let fixed_numbers =
            builder.uses_of_numbers.into_iter().flatten().map(|(_, number)| number).collect();
        work(Bound { graph: &graph, roots: &roots, probe: &mut probe, fixed_numbers })
            .map_err(|error| self.advise(error))
    }

    fn bind(
        &self,
        names: &[String],
        numbers: &[(String, Number)],
        builder: &mut Builder,
    ) -> Result<Vec<NodeId>> {
        bind::bind(&self.text, &self.steps, &self.operations, names, numbers, builder)
    }

    /// Says what was probably meant, when an operator is not defined for its operands' types.
    fn advise(&self, error: Error) -> Error {
        let operator = error.span().filter(|_| error.kind() == ErrorKind::Type);
        let advice = match operator.and_then(|span| self.text.get(span)) {
            Some("^") => "`^` is exclusive or, and a power is written `**`",
            Some("&" | "|" | "~") => "comparisons need parentheses, as in `(a > 0) & (b > 0)`",
            _ => return error,
        };
        error::at(error!(Type, "{error}; {advice}"), error.span())
    }
}

impl Template for Parsed {
    fn expand(
        &self,
        call: &TemplateCall,
        operands: &[NodeId],
        graph: &mut UntypedGraph,
        probe: &mut Probe,
        arrays: &[&Raw],
    ) -> Result<Vec<NodeId>> {
        self.bind(
            &call.names,
            &call.numbers,
            &mut Builder::new(graph, probe, arrays, Some(operands)),
        )
    }

    fn owns_resources(&self) -> bool {
        self.operations.iter().any(Operation::owns_resources)
    }
}

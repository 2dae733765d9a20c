//! What the plan of an expression is found by, without building its graph.

use std::cell::RefCell;
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use smallvec::SmallVec;
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry::Settings;

use super::lazy::{Link, Term};
use super::{Arguments, Expr, PlanCache};
use crate::Result;
use crate::array::{Plain, Raw};
use crate::plan::Plan;
use crate::plan::tuning::MOST_TOKENS;
use crate::typing::untyped::{Action, Number};

/// One node of an expression, after its operands.
#[derive(Clone, Copy, PartialEq)]
enum Token<A> {
    Input(usize),
    Old(usize),
    /// Starts an update, whose plan differs from that of a plain write.
    Update,
    /// The index of a scalar, and its kind.
    Scalar(usize, Discriminant<Scalar>),
    /// An action and its number of operands.
    Action(A, usize),
    /// The action at this earlier token, once more.
    Again(usize),
}

impl<A> Token<A> {
    fn map<'a, B>(&'a self, convert: impl FnOnce(&'a A) -> B) -> Token<B> {
        match self {
            &Token::Input(index) => Token::Input(index),
            &Token::Old(index) => Token::Old(index),
            Token::Update => Token::Update,
            &Token::Again(index) => Token::Again(index),
            &Token::Scalar(index, kind) => Token::Scalar(index, kind),
            Token::Action(action, operands) => Token::Action(convert(action), *operands),
        }
    }
}

/// All that a plan depends on, besides its [`Arguments`].
pub(super) struct Outline<'a> {
    tokens: SmallVec<[Token<&'a Action>; 16]>,
    /// The distinct arrays, in the order that flattening gives them.
    pub inputs: SmallVec<[&'a Raw; 8]>,
    /// Likewise the distinct scalars.
    scalars: SmallVec<[Number; 8]>,
    /// The actions so far that something else may use too, and their tokens.
    shared: SmallVec<[(&'a Link, usize); 4]>,
}

thread_local! {
    static PLANS: RefCell<PlanCache<Vec<Token<Action>>>> = const { RefCell::new(PlanCache::new()) };
}

impl<'a> Outline<'a> {
    pub fn new() -> Self {
        Self {
            tokens: SmallVec::new(),
            inputs: SmallVec::new(),
            scalars: SmallVec::new(),
            shared: SmallVec::new(),
        }
    }

    /// Adds the expressions, or gives `None` if their plan should not be kept.
    pub fn trace(&mut self, exprs: &'a [Expr], update: Option<u64>) -> Option<()> {
        let mut room = MOST_TOKENS;
        self.tokens.extend(update.map(|_| Token::Update));
        exprs.iter().try_for_each(|expr| self.visit(&expr.link, update, &mut room))
    }

    fn visit(&mut self, link: &'a Arc<Link>, update: Option<u64>, room: &mut usize) -> Option<()> {
        *room = room.checked_sub(1)?;
        let is_shared = !link.operands.is_empty() && Arc::strong_count(link) > 1;
        if is_shared
            && let Some(&(_, token)) = self.shared.iter().rfind(|of| std::ptr::eq(of.0, &**link))
        {
            self.tokens.push(Token::Again(token));
            return Some(());
        }
        link.operands.iter().try_for_each(|operand| self.visit(operand, update, room))?;
        let token = match &link.term {
            // A kept plan would keep the user's functor, and all that it owns, alive.
            Term::Action(action) if action.owns_resources() => return None,
            Term::Action(action) => Token::Action(action, link.operands.len()),
            &Term::Old { update: own, output } => {
                (update == Some(own)).then_some(Token::Old(output))?
            }
            Term::Pending(operand) => self.input(operand.array().ok()?.raw()),
            Term::Operand(held) => match held.plain() {
                Plain::Scalar(scalar) => Token::Scalar(
                    index_among(&mut self.scalars, Number(*scalar)),
                    discriminant(scalar),
                ),
                Plain::Array(raw) => self.input(raw),
            },
        };
        if is_shared {
            self.shared.push((link, self.tokens.len()));
        }
        self.tokens.push(token);
        Some(())
    }

    fn input(&mut self, raw: &'a Raw) -> Token<&'a Action> {
        Token::Input(index_among(&mut self.inputs, raw))
    }

    /// A kept plan for this outline and these outputs, or else the one that `compile` makes.
    pub fn plan(
        &self,
        outputs: &[&Raw],
        settings: Settings,
        compile: impl FnOnce() -> Result<Plan>,
    ) -> Result<Arc<Plan>> {
        let arguments =
            Arguments { inputs: &self.inputs, outputs, scalars: &self.scalars, settings };
        let is_key = |kept: &Vec<Token<Action>>| {
            kept.len() == self.tokens.len()
                && kept
                    .iter()
                    .zip(&self.tokens)
                    .all(|(kept, token)| kept.map(|action| action) == *token)
        };
        if let Ok(Some(plan)) = PLANS.try_with(|plans| plans.borrow_mut().find(arguments, is_key)) {
            return Ok(plan);
        }
        let plan = Arc::new(compile()?);
        if !plan.depends_on_values {
            let key = self.tokens.iter().map(|token| token.map(|&action| action.clone())).collect();
            _ = PLANS.try_with(|plans| plans.borrow_mut().insert(key, Arc::clone(&plan)));
        }
        Ok(plan)
    }
}

/// The index of `item`, which is added if it is new.
#[inline]
fn index_among<T: PartialEq>(known: &mut SmallVec<[T; 8]>, item: T) -> usize {
    known.iter().position(|other| *other == item).unwrap_or_else(|| {
        known.push(item);
        known.len() - 1
    })
}

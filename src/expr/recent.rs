//! Each thread's most recent plans. Compiling takes about ten microseconds, which is longer than
//! a pass over a hundred thousand elements, and programs evaluate the same expressions in loops.

use std::cell::RefCell;
use std::rc::Rc;

use smallvec::SmallVec;
use ufunctor_kernels::registry::Settings;

use super::Expr;
use super::lazy::{Link, Term};
use crate::Result;
use crate::array::{Plain, Raw};
use crate::run::Plan;
use crate::typing::untyped::{Action, Number};

const MOST_PLANS: usize = 16;
/// A longer expression is compiled each time. Shared parts count once per use.
const MOST_TOKENS: usize = 200;

/// One node of an expression, after its operands.
#[derive(Clone, Copy, PartialEq)]
enum Token<A> {
    Input(usize),
    Old(usize),
    /// Starts an update, whose plan differs from that of a plain write.
    Update,
    Scalar(Number),
    /// An action and its number of operands.
    Action(A, usize),
}

impl<A> Token<A> {
    fn map<'a, B>(&'a self, convert: impl FnOnce(&'a A) -> B) -> Token<B> {
        match self {
            &Token::Input(index) => Token::Input(index),
            &Token::Old(index) => Token::Old(index),
            Token::Update => Token::Update,
            &Token::Scalar(number) => Token::Scalar(number),
            Token::Action(action, operands) => Token::Action(convert(action), *operands),
        }
    }
}

/// All that a plan depends on, besides the device and the layouts of its operands.
pub(super) struct Outline<'a> {
    tokens: SmallVec<[Token<&'a Action>; 16]>,
    /// The distinct arrays, in the order that flattening gives them.
    pub inputs: SmallVec<[&'a Raw; 8]>,
}

struct Entry {
    tokens: Vec<Token<Action>>,
    plan: Rc<Plan>,
}

thread_local! {
    static NEWEST_FIRST: RefCell<Vec<Entry>> = const { RefCell::new(Vec::new()) };
}

impl<'a> Outline<'a> {
    pub fn new() -> Self {
        Self { tokens: SmallVec::new(), inputs: SmallVec::new() }
    }

    /// Adds the expressions, or gives `None` if their plan should not be kept.
    pub fn trace(&mut self, exprs: &'a [Expr], update: Option<u64>) -> Option<()> {
        let mut room = MOST_TOKENS;
        self.tokens.extend(update.map(|_| Token::Update));
        exprs.iter().try_for_each(|expr| self.visit(&expr.link, update, &mut room))
    }

    fn visit(&mut self, link: &'a Link, update: Option<u64>, room: &mut usize) -> Option<()> {
        *room = room.checked_sub(1)?;
        link.operands.iter().try_for_each(|operand| self.visit(operand, update, room))?;
        let token = match &link.term {
            // A kept plan would keep the user's functor, and all that it owns, alive.
            Term::Action(Action::Call { operation, .. }) if operation.owns_resources() => {
                return None;
            }
            Term::Action(action) => Token::Action(action, link.operands.len()),
            &Term::Old { update: own, output } => {
                (update == Some(own)).then_some(Token::Old(output))?
            }
            Term::Pending(operand) => self.input(operand.array().ok()?.raw()),
            Term::Operand(held) => match held.plain() {
                Plain::Scalar(scalar) => Token::Scalar(Number(*scalar)),
                Plain::Array(raw) => self.input(raw),
            },
        };
        self.tokens.push(token);
        Some(())
    }

    fn input(&mut self, raw: &'a Raw) -> Token<&'a Action> {
        Token::Input(self.inputs.iter().position(|&known| known == raw).unwrap_or_else(|| {
            self.inputs.push(raw);
            self.inputs.len() - 1
        }))
    }

    /// A kept plan for this outline and these outputs, or else the one that `compile` makes.
    pub fn plan(
        &self,
        outputs: &[&Raw],
        settings: Settings,
        compile: impl FnOnce() -> Result<Plan>,
    ) -> Result<Rc<Plan>> {
        let suits = |Entry { tokens, plan }: &Entry| {
            tokens.len() == self.tokens.len()
                && plan.fits(&self.inputs, settings)
                && plan.fits_outputs(outputs.iter().copied())
                && tokens
                    .iter()
                    .zip(&self.tokens)
                    .all(|(kept, token)| kept.map(|action| action) == *token)
        };
        let find = |entries: &RefCell<Vec<Entry>>| {
            let entries = &mut *entries.borrow_mut();
            let index = entries.iter().position(suits)?;
            entries[..=index].rotate_right(1);
            Some(Rc::clone(&entries[0].plan))
        };
        if let Ok(Some(plan)) = NEWEST_FIRST.try_with(find) {
            return Ok(plan);
        }
        let plan = Rc::new(compile()?);
        let tokens = self.tokens.iter().map(|token| token.map(|&action| action.clone())).collect();
        _ = NEWEST_FIRST.try_with(|entries| {
            let entries = &mut *entries.borrow_mut();
            entries.truncate(MOST_PLANS - 1);
            entries.insert(0, Entry { tokens, plan: Rc::clone(&plan) });
        });
        Ok(plan)
    }
}

//! Turns tokens into steps in postfix order. The result is flat and only brackets recurse, so a
//! long chain of operators needs no stack to parse, bind or drop.

use super::lexer::{Kind, Token, tokenize};
use super::literal::Literal;
use super::span::{Span, refuse};
use crate::Result;

pub(super) const MAX_NESTING: usize = 200;

/// Takes the values of earlier steps from a stack, and leaves its own. A step's span is its name or
/// symbol, or for brackets all that they enclose.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Number(Literal),
    Quoted,
    Name,
    Ellipsis,
    /// A part of a slice that was left out.
    Omitted,
    /// An operator, with the name of its function.
    Unary(&'static str),
    Binary(&'static str),
    /// `*items`, among a call's arguments.
    Starred,
    List(usize),
    Tuple(usize),
    /// Takes a start, a stop and a step.
    Slice,
    Subscript,
    Attribute,
    /// Takes what is before the dot, if `is_dotted`, and then the arguments.
    Call {
        is_dotted: bool,
        positional: usize,
        keywords: Vec<Span>,
    },
    /// Names the value before it, or its items if `unpacks`. That value stays only if this is the last step.
    Assign {
        names: Vec<Span>,
        unpacks: bool,
    },
}

const COMPARISON: u8 = 1;
const UNARY: u8 = 8;
const POWER: u8 = 9;

/// The precedence of a binary operator, and its function.
fn binary_operator(symbol: &str) -> Option<(u8, &'static str)> {
    Some(match symbol {
        "==" => (COMPARISON, "equal"),
        "!=" => (COMPARISON, "not_equal"),
        "<" => (COMPARISON, "less"),
        "<=" => (COMPARISON, "less_equal"),
        ">" => (COMPARISON, "greater"),
        ">=" => (COMPARISON, "greater_equal"),
        "|" => (2, "bitwise_or"),
        "^" => (3, "bitwise_xor"),
        "&" => (4, "bitwise_and"),
        "<<" => (5, "bitwise_left_shift"),
        ">>" => (5, "bitwise_right_shift"),
        "+" => (6, "add"),
        "-" => (6, "subtract"),
        "*" => (7, "multiply"),
        "/" => (7, "divide"),
        "//" => (7, "floor_divide"),
        "%" => (7, "remainder"),
        "@" => (7, "matmul"),
        "**" => (POWER, "pow"),
        _ => return None,
    })
}

fn unary_operator(symbol: &str) -> Option<&'static str> {
    Some(match symbol {
        "-" => "negative",
        "+" => "positive",
        "~" => "bitwise_invert",
        _ => return None,
    })
}

/// What to write in place of a token that people bring from elsewhere.
fn advice(token: &str) -> Option<&'static str> {
    Some(match token {
        "and" | "&&" => "write `&` with parentheses, as in `(a > 0) & (b > 0)`, or `logical_and`",
        "or" | "||" => "write `|` with parentheses, as in `(a > 0) | (b > 0)`, or `logical_or`",
        "not" | "!" => "write `~` with parentheses, as in `~(a > 0)`, or `logical_not`",
        "if" | "?" => "write `where(condition, a, b)`",
        "is" => "write `==` to compare",
        "=" => {
            "only a name can be given a value. Write `x = x + 1` for `x += 1`, \
                `x = where(mask, 0, x)` for `x[mask] = 0`, and `==` to compare"
        }
        "in" => "write `isin(a, [1, 2])`",
        "for" => "operators and functions already work on every element",
        _ => return None,
    })
}

pub(super) fn parse(formula: &str) -> Result<Vec<(Step, Span)>> {
    let tokens = tokenize(formula)?;
    let mut parser =
        Parser { tokens: &tokens, steps: Vec::new(), nesting: 0, ends_with_line: false };
    let first = parser.peek();
    if first.kind == Kind::End {
        refuse!(first.span, "the formula is empty");
    }
    while parser.peek().kind != Kind::End {
        let first = parser.peek();
        parser.statement()?;
        let next = parser.peek();
        let is_closed = formula[first.span.start..next.span.start].trim_end().ends_with(';');
        let could_continue =
            matches!(next.text, "+" | "-" | "(" | "[") && next.starts_line && !is_closed;
        if could_continue && indentation(formula, next.span) > indentation(formula, first.span) {
            refuse!(
                next.span,
                "an assignment ends with its line; to continue it, put its value in parentheses"
            );
        }
    }
    Ok(parser.steps)
}

/// The white space at the start of the line that `span` is on.
fn indentation(formula: &str, span: Span) -> usize {
    let line = formula[..span.start].rsplit('\n').next().unwrap_or_default();
    line.len() - line.trim_start().len()
}

struct Parser<'a> {
    /// Those that are left. `End` is never taken.
    tokens: &'a [Token<'a>],
    steps: Vec<(Step, Span)>,
    nesting: usize,
    /// Whether the statement ends with its line, outside brackets.
    ends_with_line: bool,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[0]
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.tokens = &self.tokens[1..];
        token
    }

    fn accept(&mut self, symbol: &str) -> bool {
        (self.peek().text == symbol).then(|| self.take()).is_some()
    }

    fn unexpected<T>(&self, expected: &str) -> Result<T> {
        let Token { kind, text, span, .. } = self.peek();
        match advice(text) {
            Some(advice) => refuse!(span, "formulas have no `{text}` here; {advice}"),
            None if kind == Kind::End => refuse!(span, "expected {expected}, but the formula ends"),
            None => refuse!(span, "expected {expected}, not `{text}`"),
        }
    }

    /// The next token's text, unless it belongs to the next statement.
    fn continuation(&self) -> &'a str {
        let next = self.peek();
        if next.starts_line && self.ends_with_line && self.nesting == 0 { "" } else { next.text }
    }

    /// An assignment, or the last expression, which may span lines.
    fn statement(&mut self) -> Result<()> {
        let (start, assignment) = (self.peek().span, self.targets());
        self.ends_with_line = assignment.is_some();
        let first = self.peek();
        let (count, has_comma) = self.items(";", Parser::expression)?;
        if count == 0 {
            return self.unexpected("a value");
        } else if has_comma {
            self.steps.push((Step::Tuple(count), first.span.through(self.peek().span)));
        }
        let is_closed = self.continuation().is_empty() || self.accept(";");
        match assignment {
            _ if !is_closed => self.unexpected("an operator")?,
            Some(step) => self.steps.push((step, start)),
            None if self.peek().kind != Kind::End => {
                refuse!(
                    start,
                    "only the last part of a formula is its result; name this one, as in `x = …`"
                )
            }
            None => {}
        }
        Ok(())
    }

    /// Takes `x =` or `x, y =`, if that comes next.
    fn targets(&mut self) -> Option<Step> {
        let is_target = |&(index, token): &(usize, &Token)| {
            if index % 2 == 0 {
                token.kind == Kind::Name && !token.starts_line || index == 0
            } else {
                token.text == ","
            }
        };
        let len = self.tokens.iter().enumerate().take_while(is_target).count();
        if self.peek().kind != Kind::Name || self.tokens[len].text != "=" {
            return None;
        }
        let names = self.tokens[..len].iter().step_by(2).map(|token| token.span).collect();
        self.tokens = &self.tokens[len + 1..];
        Some(Step::Assign { names, unpacks: len > 1 })
    }

    /// Operators wait in a list until one that binds less tightly follows.
    fn expression(&mut self) -> Result<()> {
        let mut waiting: Vec<(u8, (Step, Span))> = Vec::new();
        loop {
            while let Some(function) = unary_operator(self.peek().text) {
                waiting.push((UNARY, (Step::Unary(function), self.take().span)));
            }
            self.atom()?;
            self.suffixes()?;
            let Some((precedence, function)) = binary_operator(self.continuation()) else { break };
            let span = self.take().span;
            while let Some((earlier, step)) =
                waiting.pop_if(|(earlier, _)| *earlier >= precedence && precedence != POWER)
            {
                if earlier == COMPARISON {
                    refuse!(
                        span,
                        "comparisons cannot be chained; write `(a < b) & (b < c)`, with the \
                         parentheses, since `&` and `|` bind more tightly"
                    );
                }
                self.steps.push(step);
            }
            waiting.push((precedence, (Step::Binary(function), span)));
        }
        self.steps.extend(waiting.into_iter().rev().map(|(_, step)| step));
        Ok(())
    }

    fn atom(&mut self) -> Result<()> {
        let Token { kind, text, span, .. } = self.peek();
        let step = match (kind, text) {
            (_, "(" | "[") => return self.sequence(),
            (Kind::Name, name) if name != "not" => return self.named(false),
            (Kind::Number, _) => Step::Number(text.parse().map_err(|error| span.blame(error))?),
            (Kind::Quoted, _) => Step::Quoted,
            (_, "...") => Step::Ellipsis,
            _ => return self.unexpected("a value"),
        };
        self.take();
        self.steps.push((step, span));
        Ok(())
    }

    /// A list, a tuple, or an expression in parentheses.
    fn sequence(&mut self) -> Result<()> {
        let is_list = self.peek().text == "[";
        let (count, has_comma, span) = self.bracketed(Self::expression)?;
        if is_list {
            self.steps.push((Step::List(count), span));
        } else if has_comma || count == 0 {
            self.steps.push((Step::Tuple(count), span));
        }
        Ok(())
    }

    fn suffixes(&mut self) -> Result<()> {
        loop {
            if self.continuation() == "." {
                self.take();
                if self.peek().kind != Kind::Name {
                    return self.unexpected("a name after the dot");
                }
                self.named(true)?;
            } else if self.continuation() == "[" {
                let (count, has_comma, span) = self.bracketed(Self::index)?;
                if count == 0 {
                    refuse!(span, "a subscript cannot be empty");
                } else if has_comma {
                    self.steps.push((Step::Tuple(count), span));
                }
                self.steps.push((Step::Subscript, span));
            } else {
                return Ok(());
            }
        }
    }

    /// A name, and its arguments if it is called.
    fn named(&mut self, is_dotted: bool) -> Result<()> {
        let span = self.take().span;
        let step = if self.continuation() == "(" {
            let mut keywords = Vec::new();
            let (count, ..) = self.bracketed(|parser| parser.argument(&mut keywords))?;
            Step::Call { is_dotted, positional: count - keywords.len(), keywords }
        } else if is_dotted {
            Step::Attribute
        } else {
            Step::Name
        };
        self.steps.push((step, span));
        Ok(())
    }

    fn argument(&mut self, keywords: &mut Vec<Span>) -> Result<()> {
        let first = self.peek();
        if first.kind == Kind::Name && self.tokens[1].text == "=" {
            keywords.push(self.take().span);
            self.take();
        } else if !keywords.is_empty() && first.kind != Kind::End {
            refuse!(first.span, "a positional argument cannot follow a keyword");
        } else if self.accept("*") {
            self.expression()?;
            self.steps.push((Step::Starred, first.span));
            return Ok(());
        }
        self.expression()
    }

    /// One entry of a subscript.
    fn index(&mut self) -> Result<()> {
        let first = self.peek().span;
        if self.peek().text == ":" {
            self.steps.push((Step::Omitted, first));
        } else {
            self.expression()?;
        }
        let colon = self.peek();
        if colon.text == ":" {
            for _ in ["stop", "step"] {
                if self.accept(":") && !matches!(self.peek().text, ":" | "," | "]" | "") {
                    self.expression()?;
                } else {
                    self.steps.push((Step::Omitted, colon.span));
                }
            }
            self.steps.push((Step::Slice, first.through(colon.span)));
        }
        Ok(())
    }

    /// Items between the bracket that comes next and its partner, with the span of it all.
    fn bracketed(
        &mut self,
        item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<(usize, bool, Span)> {
        let open = self.take();
        if self.nesting == MAX_NESTING {
            refuse!(open.span, "a formula can be nested at most {MAX_NESTING} deep");
        }
        self.nesting += 1;
        let closer = if open.text == "(" { ")" } else { "]" };
        let (count, has_comma) = self.items(closer, item)?;
        self.nesting -= 1;
        match self.peek() {
            next if next.text == closer => {
                Ok((count, has_comma, open.span.through(self.take().span)))
            }
            next if next.kind == Kind::End => {
                refuse!(open.span, "this `{}` is never closed", open.text)
            }
            _ => self.unexpected(&format!("an operator, `,` or `{closer}`")),
        }
    }

    /// Items up to `closer`. Gives their count, and whether there was a comma.
    fn items(
        &mut self,
        closer: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<(usize, bool)> {
        let mut count = 0;
        while self.peek().text != closer && !self.continuation().is_empty() {
            item(self)?;
            count += 1;
            if self.continuation().is_empty() || !self.accept(",") {
                return Ok((count, count > 1));
            }
        }
        Ok((count, count > 0))
    }
}

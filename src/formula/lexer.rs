//! Cuts a formula into Python's tokens.

use super::span::{Span, refuse};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Anything that starts like a number; `Literal` checks the spelling.
    Number,
    Name,
    /// A string, with its quotes.
    Quoted,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    /// Whether a line ends before it, without a backslash.
    pub starts_line: bool,
}

/// Some of these are no part of the language, and are here to get advice from the parser.
const LONG_SYMBOLS: [&str; 11] =
    ["...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"];
const SHORT_SYMBOLS: &str = "+-*/%&|^~<>()[],:;.=@!?";

/// The tokens of `formula`, of which the last is `End`.
pub(super) fn tokenize(formula: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut end = 0;
    loop {
        let (rest, starts_line) = skip_blanks(&formula[end..]);
        let start = formula.len() - rest.len();
        let Some(first) = rest.chars().next() else {
            tokens.push(Token {
                kind: Kind::End,
                text: "",
                span: Span { start: end, end },
                starts_line,
            });
            return Ok(tokens);
        };
        let here = Span { start, end: start + first.len_utf8() };
        let unsigned = rest.strip_prefix('.').unwrap_or(rest);
        let (kind, len) = if unsigned.starts_with(|c: char| c.is_ascii_digit()) {
            (Kind::Number, number_len(rest))
        } else if first.is_alphabetic() || first == '_' {
            (Kind::Name, rest.find(|c| !continues_name(c)).unwrap_or(rest.len()))
        } else if first == '"' || first == '\'' {
            let Some(len) = rest[1..].find(first) else { refuse!(here, "this string never ends") };
            (Kind::Quoted, len + 2)
        } else if let Some(symbol) = LONG_SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol)) {
            (Kind::Symbol, symbol.len())
        } else if SHORT_SYMBOLS.contains(first) {
            (Kind::Symbol, 1)
        } else {
            let (shown, code) = (first.escape_debug(), first as u32);
            refuse!(here, "unexpected character `{shown}` (U+{code:04X})")
        };
        end = start + len;
        tokens.push(Token { kind, text: &rest[..len], span: Span { start, end }, starts_line });
    }
}

/// Takes every letter, but not the `²` of `a²`, which Unicode counts as a digit.
fn continues_name(c: char) -> bool {
    c.is_alphabetic() || c.is_ascii_digit() || c == '_'
}

/// Skips white space, comments and backslashes that continue a line. Says whether a line ended.
fn skip_blanks(mut text: &str) -> (&str, bool) {
    let mut has_line_ended = false;
    loop {
        let rest = text.trim_start();
        has_line_ended |= text[..text.len() - rest.len()].contains('\n') || rest.starts_with('#');
        if rest.starts_with('#') || rest.starts_with("\\\n") || rest.starts_with("\\\r\n") {
            text = rest.split_once('\n').map_or("", |(_, rest)| rest);
        } else {
            return (rest, has_line_ended);
        }
    }
}

fn number_len(text: &str) -> usize {
    let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    let bytes = text.as_bytes();
    let belongs = |&i: &usize| match bytes[i] {
        b'+' | b'-' => !is_hexadecimal && bytes[i - 1].eq_ignore_ascii_case(&b'e'),
        other => other.is_ascii_alphanumeric() || other == b'_' || other == b'.',
    };
    (0..bytes.len()).take_while(belongs).count()
}

//! Walking JSON without building its values, which can take thirty times the memory of the text.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::io::message::clipped;
use crate::{Error, Result, error};

pub(super) fn malformed(cause: impl fmt::Display) -> Error {
    error!(Format, "its .safetensors header is malformed: {cause}")
}

/// Refuses deep nesting, for which the parser keeps a stack as long as the text.
pub(super) fn check_depth(text: &str) -> Result<()> {
    const DEEPEST: usize = 128;
    let (mut bytes, mut depth, mut is_in_string) = (text.bytes(), 0_usize, false);
    while let Some(byte) = bytes.next() {
        match (byte, is_in_string) {
            (b'"', _) => is_in_string = !is_in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'[' | b'{', false) if depth == DEEPEST => {
                return Err(malformed(format_args!(
                    "it nests past the recursion limit, {DEEPEST}"
                )));
            }
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// Calls `visit` with the name of each member of an object, and the part of `text` that is its value.
pub(super) fn for_each_member<'a>(
    text: &'a str,
    mut visit: impl FnMut(&str, &'a str) -> Result<()>,
) -> Result<()> {
    // The parser's own error would quote a string whole, however long.
    if !text.trim_ascii_start().starts_with('{') {
        return Err(malformed(format_args!("expected an object at `{}`", clipped(text))));
    }
    let mut refusal = None;
    let mut parser = serde_json::Deserializer::from_str(text);
    let parsed = parser.deserialize_map(Members(|name: &'a str, value: &'a str| {
        refusal = string(name).and_then(|name| visit(&name, value)).err();
        refusal.is_none()
    }));
    match refusal {
        Some(error) => Err(error),
        None => parsed.and_then(|()| parser.end()).map_err(malformed),
    }
}

/// Hands members to a function, until that returns false.
struct Members<F>(F);

impl<'a, F: FnMut(&'a str, &'a str) -> bool> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((name, value)) = members.next_entry::<&RawValue, &RawValue>()?
            && self.0(name.get(), value.get())
        {}
        Ok(())
    }
}

/// The string that a value stands for.
pub(super) fn string(value: &str) -> Result<Cow<'_, str>> {
    // Decoding makes copies that abort if memory runs out.
    const LONGEST_WITH_ESCAPES: usize = 1 << 20;
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        None => Err(malformed(format_args!("expected a string at `{}`", clipped(value)))),
        Some(plain) if !plain.contains('\\') => Ok(plain.into()),
        Some(escaped) if escaped.len() > LONGEST_WITH_ESCAPES => Err(error!(
            Format,
            "its header has a name of {} bytes with escapes; the limit is {LONGEST_WITH_ESCAPES}",
            escaped.len()
        )),
        Some(_) => serde_json::from_str::<String>(value).map(Cow::Owned).map_err(malformed),
    }
}

/// The numbers of a value that is a list of at most `most` whole numbers.
pub(super) fn numbers(value: &str, most: usize) -> Option<Vec<u64>> {
    let is_small = !value.contains('"') && value.split(',').nth(most).is_none();
    is_small.then(|| serde_json::from_str(value).ok())?
}

//! Tables for people, and JSON for programs. Text from a file reaches neither as control codes.

use serde_json::Value;
use ufunctor::io::__command::printable;
use unicode_width::UnicodeWidthStr;

use crate::failure::is_visible;

/// A longer cell pushes its own row out of line, and not every other.
const WIDEST_COLUMN: usize = 100;

/// The lines of a table. The first `words` columns are flush left, and the others flush right.
pub fn table(mut rows: Vec<Vec<String>>, words: usize) -> impl Iterator<Item = String> {
    let mut widths = Vec::new();
    for row in &mut rows {
        widths.resize(widths.len().max(row.len()), 0);
        for (cell, width) in row.iter_mut().zip(&mut widths) {
            *cell = printable(cell);
            *width = cell.width().min(WIDEST_COLUMN).max(*width);
        }
    }
    rows.into_iter().map(move |row| {
        let padded = |(column, (cell, width)): (usize, (String, &usize))| {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            if column < words { cell + &padding } else { padding + &cell }
        };
        Vec::from_iter(row.into_iter().zip(&widths).enumerate().map(padded))
            .join("  ")
            .trim_end()
            .to_owned()
    })
}

/// The lines of a JSON list, with an object to each.
pub fn json(objects: Vec<Vec<(&str, Value)>>) -> impl Iterator<Item = String> {
    let last = objects.len().checked_sub(1);
    let line = move |(index, members): (usize, Vec<(&str, Value)>)| {
        let members =
            Vec::from_iter(members.iter().map(|(key, value)| format!(r#""{key}": {value}"#)));
        format!(
            "  {{{}}}{}",
            escaped(&members.join(", ")),
            if Some(index) == last { "" } else { "," }
        )
    };
    let ends = if last.is_some() { [Some("["), Some("]")] } else { [Some("[]"), None] };
    let [first, end] = ends.map(|end| end.map(String::from));
    first.into_iter().chain(objects.into_iter().enumerate().map(line)).chain(end)
}

/// JSON itself escapes only the control codes of ASCII.
fn escaped(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for character in json.chars() {
        match character.is_ascii_graphic() || character == ' ' || is_visible(character) {
            true => text.push(character),
            false => text.extend(
                character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
            ),
        }
    }
    text
}

/// A shape as Python prints it.
pub fn shape(lengths: &[usize]) -> String {
    let listed = Vec::from_iter(lengths.iter().map(usize::to_string)).join(", ");
    format!("({listed}{})", if lengths.len() == 1 { "," } else { "" })
}

/// A number to four significant digits.
pub fn number(value: f64) -> String {
    let scientific = format!("{value:.3e}");
    let rounded: f64 = scientific.parse().expect("it was just printed");
    if rounded == 0.0 || (1e-3..1e4).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        scientific
    }
}

/// A key that puts `layer.2` before `layer.10`.
pub fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let pieces = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    pieces
        .map(|piece| {
            (if piece[0].is_ascii_digit() { piece.len() } else { usize::MAX }, piece.to_vec())
        })
        .collect()
}

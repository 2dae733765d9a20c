//! Text from files and paths, made fit for an error message.

use std::path::Path;

use crate::Error;

/// `text` with control codes and invisible characters, such as those that reverse the direction of
/// writing, spelled as escapes. A terminal would obey them.
pub fn printable(text: &str) -> String {
    // `escape_debug` would escape these too, which spoils quotations and Windows paths.
    const HARMLESS: [char; 3] = ['\\', '\'', '"'];
    let mut shown = String::with_capacity(text.len());
    for piece in text.split_inclusive(HARMLESS) {
        let plain = piece.trim_end_matches(HARMLESS);
        shown.extend(plain.escape_debug());
        shown.push_str(&piece[plain.len()..]);
    }
    shown
}

/// The start of `text`, which a file can make as long as it likes.
pub(super) fn clipped(text: &str) -> String {
    const LONGEST: usize = 200;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Says in an error what could not be done to which file. Every error of `io` leaves through here,
/// so this is the one place that makes them printable.
pub(super) fn failed_to(action: &str, path: &Path, cause: Error) -> Error {
    let message = printable(&format!("cannot {action} {}: {cause}", path.display()));
    match cause.io_kind() {
        Some(kind) => std::io::Error::new(kind, message).into(),
        None => Error::new(cause.kind(), message),
    }
}

//! Writing arrays to a file of any format.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use super::format::Format;
use super::staged::{Output, Staged};
use super::{failed_to, io_error};
use crate::array::layout::checked_len;
use crate::{ArrayView, Result, bail};

/// An array and its name in a file.
pub(super) type Entry<'a> = (&'a str, ArrayView<'a>);

/// Writes an array in the format of the path's extension, or as raw bytes for an unknown one. In
/// a `.npz` or `.safetensors` file its name is `result`.
///
/// The file appears whole or not at all. It may replace one that the array is mapped from, and
/// takes over the permissions of a file that it replaces. Symbolic links are followed.
///
/// # Errors
/// If the format lacks the array's type, or the file cannot be written. An existing file is then
/// untouched.
pub fn save<'a>(path: impl AsRef<Path>, array: impl Into<ArrayView<'a>>) -> Result<()> {
    stage(path, array)?.commit()
}

/// Writes arrays by name to a `.npz` or `.safetensors` file, in the way that [`save`] does.
///
/// # Errors
/// As for [`save`], or if the path has another extension or a name is repeated.
pub fn save_named<'a>(
    path: impl AsRef<Path>,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Into<ArrayView<'a>>)>,
) -> Result<()> {
    let path = path.as_ref();
    if !Format::of(path).is_archive() {
        bail!(Value, "cannot write named arrays to {}; use .npz or .safetensors", path.display());
    }
    let (names, views): (Vec<_>, Vec<_>) =
        arrays.into_iter().map(|(name, array)| (name, array.into())).unzip();
    let entries: Vec<Entry> = names.iter().map(AsRef::as_ref).zip(views).collect();
    stage_entries(path, &entries)?.commit()
}

/// Does all of [`save`] but the last step, which is [`Staged::commit`]. Stage several files and
/// then commit them, so that a failure to write one leaves all of them as they were.
///
/// # Errors
/// As for [`save`].
pub fn stage<'a>(path: impl AsRef<Path>, array: impl Into<ArrayView<'a>>) -> Result<Staged> {
    stage_entries(path.as_ref(), &[("result", array.into())])
}

fn stage_entries(path: &Path, entries: &[Entry]) -> Result<Staged> {
    let format = Format::of(path);
    check(format, entries)
        .and_then(|()| Staged::new(path, |output| write(output, format, entries)))
        .map_err(|cause| failed_to("write", path, cause))
}

fn check(format: Format, entries: &[Entry]) -> Result<()> {
    let mut names = HashSet::new();
    for (name, array) in entries {
        format.check_has(array.dtype())?;
        checked_len(array.shape(), array.dtype().size())?;
        if !names.insert(name) {
            bail!(Value, "the name `{name}` is repeated");
        }
    }
    Ok(())
}

fn write(output: &mut Output, format: Format, entries: &[Entry]) -> Result<()> {
    match (format, entries) {
        (Format::Raw, [(_, array)]) => write_elements(output, array),
        #[cfg(feature = "npy")]
        (Format::Npy, [(_, array)]) => super::npy::write(output, array),
        #[cfg(feature = "npz")]
        (Format::Npz, _) => super::npz::write(output, entries),
        #[cfg(feature = "safetensors")]
        (Format::Safetensors, _) => super::safetensors::write(output, entries),
        _ => Err(format.left_out()),
    }
}

pub(super) fn write_elements(output: &mut impl Write, array: &ArrayView) -> Result<()> {
    array.try_for_each_bytes(|piece| output.write_all(piece)).map_err(io_error)
}

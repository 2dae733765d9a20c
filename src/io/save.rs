//! The functions that write arrays to a file of any format.

use std::path::Path;

use super::contents::Contents;
use super::format::Format;
use super::message::failed_to;
use super::output::Staged;
use super::target::{self, DEFAULT_KEY, Named, Target};
use crate::{ArrayView, Result, error};

/// Writes an array in the format of the path's extension, or as raw bytes for an unknown one. In
/// a `.npz` or `.safetensors` file its name is `result`.
///
/// The file holds this array alone, as after `numpy.save`; [`save_into`] keeps an archive's others.
/// It appears whole or not at all. It may replace one that the array is mapped from, and takes over
/// the permissions of a file that it replaces. Symbolic links are followed.
///
/// # Errors
/// If the format lacks the array's type, or the file cannot be written. An existing file is then
/// untouched.
pub fn save<'a>(path: impl AsRef<Path>, array: impl Into<ArrayView<'a>>) -> Result<()> {
    stage(path, array)?.commit()
}

/// Writes a `.npz` or `.safetensors` file of just these arrays, in the way that [`save`] does.
///
/// # Errors
/// As for [`save`], or if the path has another extension or a name is repeated.
pub fn save_named<'a>(
    path: impl AsRef<Path>,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Into<ArrayView<'a>>)>,
) -> Result<()> {
    with_entries(path.as_ref(), arrays, |path, entries| whole_file(path)?.stage(entries)?.commit())
}

/// Adds arrays to a `.npz` or `.safetensors` file, in place of any that have their names. Its other
/// entries and its metadata stay as they are. A file that is missing or empty is made anew.
///
/// The file is copied and then replaced, as by [`save`]. On Unix, calls that change one file at the
/// same time take turns, even in different processes.
///
/// ```
/// # #[cfg(feature = "safetensors")] {
/// use ufunctor::io;
///
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("layer.safetensors");
/// io::save_named(&path, [("weight", &[0.5_f32, 2.0])])?;
/// io::save_into(&path, [("bias", &[1.0_f32])])?;
/// assert_eq!(io::Reader::open(&path)?.keys(), ["bias", "weight"]);
/// # }
/// # Ok::<(), ufunctor::Error>(())
/// ```
///
/// # Errors
/// As for [`save_named`], or if the file is damaged or is not of its extension's format.
pub fn save_into<'a>(
    path: impl AsRef<Path>,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Into<ArrayView<'a>>)>,
) -> Result<()> {
    with_entries(path.as_ref(), arrays, |path, entries| {
        let target = Target::new(path)?;
        let _locks = target::lock([&target])?;
        target.stage_keeping(entries)?.commit()
    })
}

/// Does all of [`save`] but the last step, which is [`Staged::commit`]. Stage several files and
/// then commit them, so that a failure to write one leaves all of them as they were.
///
/// # Errors
/// As for [`save`].
pub fn stage<'a>(path: impl AsRef<Path>, array: impl Into<ArrayView<'a>>) -> Result<Staged> {
    whole_file(path.as_ref())?.stage(&[(DEFAULT_KEY, Contents::Array(array.into()))])
}

pub(super) fn whole_file(path: &Path) -> Result<Target> {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut target = Target::new(path)?;
    #[cfg(unix)]
    if let super::output::Destination::Stream(stream) = &mut target.destination {
        stream.rewind_if_nameless();
    }
    Ok(target)
}

fn with_entries<'a>(
    path: &Path,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Into<ArrayView<'a>>)>,
    write: fn(&Path, &[Named]) -> Result<()>,
) -> Result<()> {
    if !Format::of(path).is_archive() {
        let cause = error!(Value, "use .npz or .safetensors");
        return Err(failed_to("write named arrays to", path, cause));
    }
    let (names, views): (Vec<_>, Vec<_>) =
        arrays.into_iter().map(|(name, array)| (name, Contents::Array(array.into()))).unzip();
    let entries: Vec<Named> = names.iter().map(AsRef::as_ref).zip(views).collect();
    write(path, &entries)
}

//! The `NAME=SOURCE` arguments.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;
use ufunctor::Array;
use ufunctor::io::__command::{Format, Identity, check_is_raw};
use ufunctor::io::Reader;

use crate::failure::Failure;

#[derive(Clone)]
pub struct Input {
    pub name: String,
    path: PathBuf,
    /// The key or type after the colon.
    detail: Option<String>,
}

impl Input {
    pub fn parse(argument: OsString) -> Result<Self, &'static str> {
        let Some((name, source)) = argument.split_once("=").filter(|(_, path)| !path.is_empty())
        else {
            return Err("an input is written NAME=SOURCE, as in a=data.npy");
        };
        let is_name = |name: &&str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_alphabetic() || c.is_ascii_digit() || c == '_')
        };
        let name = name.to_str().filter(is_name);
        let name = name.ok_or("a name has letters, digits and `_`, and starts with no digit")?;
        let (path, detail) = split_source(source);
        Ok(Self { name: name.into(), path, detail })
    }

    /// The number that the source is, in a formula's spelling, unless a file has that name.
    pub fn number(&self) -> Option<String> {
        let text = self.path.to_str().filter(|_| self.detail.is_none() && !self.path.is_file())?;
        Some(match (text.parse::<i128>(), text.parse::<f64>()) {
            (Ok(integer), _) => integer.to_string(),
            // An input could hide the names `nan` and `inf`.
            (_, Ok(real)) => {
                format!("{real:?}").replace("inf", "1e999").replace("NaN", "0 * 1e999")
            }
            _ => matches!(text, "True" | "False").then(|| text.into())?,
        })
    }

    fn load(&self, reader: &mut Reader) -> Result<Array, Failure> {
        Ok(match (&self.detail, has_format(&self.path)) {
            (Some(key), true) => reader.get(key)?,
            (None, true) => reader.only()?,
            (Some(dtype), false) => match dtype.parse() {
                Ok(dtype) => reader.raw(dtype)?,
                // It was probably meant as a key.
                Err(error) => return Err(check_is_raw(reader).err().unwrap_or(error).into()),
            },
            (None, false) => reader.only().map_err(|error| match check_is_raw(reader) {
                Ok(()) => {
                    let path = self.path.display();
                    Failure::Error(format!("{error}; for raw bytes, write {path}:TYPE"))
                }
                Err(_) => error.into(),
            })?,
        })
    }
}

/// Reads the inputs file by file, so that each is opened once and only one is open at a time.
pub fn load_all(inputs: &[Input]) -> Result<Vec<Array>, Failure> {
    let mut by_file: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, Input { path, .. }) in inputs.iter().enumerate() {
        let file = Identity::of(path).map_err(|_| path);
        by_file.entry((file, Format::of(path))).or_default().push(index);
    }
    let mut groups: Vec<_> = by_file.into_values().collect();
    groups.sort_unstable();

    let mut arrays = vec![None; inputs.len()];
    for group in groups {
        // SAFETY: results replace files by renaming, so this process never writes to an input. That
        // no other does while the command runs is a documented condition of using it.
        #[allow(unsafe_code)]
        let mut reader = unsafe { Reader::map(&inputs[group[0]].path) }?;
        for index in group {
            arrays[index] = Some(inputs[index].load(&mut reader)?);
        }
    }
    Ok(arrays.into_iter().flatten().collect())
}

fn has_format(path: &Path) -> bool {
    Format::of(path) != Format::Raw
}

/// Paths and keys may hold colons too, so the path is the longest part that names a file. If none
/// does, it is the part that looks most like one, for the error to name.
fn split_source(source: &OsStr) -> (PathBuf, Option<String>) {
    let pieces: Vec<&OsStr> = source.split(":").collect();
    let colon = OsStr::new(":");
    let path = |&count: &usize| PathBuf::from(pieces[..count].join(colon));
    let longest = |test: fn(&Path) -> bool| (1..=pieces.len()).rfind(|count| test(&path(count)));
    let is_file = |path: &Path| path.exists() && !path.is_dir();
    // Raw bytes need a type, so a file that is called `a.npz:key` cannot be what that means.
    let count = longest(is_file)
        .filter(|&count| count < pieces.len() || has_format(&path(&count)))
        .or_else(|| longest(|path| path.is_file() && Format::of(path).is_archive()))
        .or_else(|| longest(is_file))
        .or_else(|| longest(has_format))
        .unwrap_or((pieces.len() - 1).max(1));
    let detail = (count < pieces.len()).then(|| pieces[count..].join(colon));
    (path(&count), detail.map(|detail| detail.to_string_lossy().into_owned()))
}

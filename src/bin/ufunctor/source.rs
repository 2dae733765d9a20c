//! The `NAME=SOURCE` arguments.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;
use ufunctor::Array;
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

    pub fn load(&self) -> Result<Array, Failure> {
        // SAFETY: results replace files by renaming, so this process never writes to an input. That
        // no other does while the command runs is a documented condition of using it.
        #[allow(unsafe_code)]
        let mut reader = unsafe { Reader::map(&self.path) }?;
        Ok(match (&self.detail, has_format(&self.path)) {
            (Some(key), true) => reader.get(key)?,
            (Some(dtype), false) => reader.raw(dtype.parse()?)?,
            (None, true) => reader.only()?,
            (None, false) => reader.only().map_err(|error| {
                let path = self.path.display();
                Failure::Error(format!("{error}; for raw bytes, write {path}:TYPE"))
            })?,
        })
    }
}

fn has_format(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["npy", "npz", "safetensors"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Paths and keys may hold colons too, so the path is the longest part that names a file. If none
/// does, it is the part that looks most like one, for the error to name.
fn split_source(source: &OsStr) -> (PathBuf, Option<String>) {
    let pieces: Vec<&OsStr> = source.split(":").collect();
    let colon = OsStr::new(":");
    let path = |&count: &usize| PathBuf::from(pieces[..count].join(colon));
    let longest = |test: fn(&Path) -> bool| (1..=pieces.len()).rfind(|count| test(&path(count)));
    let count = longest(|path| path.exists() && !path.is_dir())
        .or_else(|| longest(has_format))
        .unwrap_or((pieces.len() - 1).max(1));
    let detail = (count < pieces.len()).then(|| pieces[count..].join(colon));
    (path(&count), detail.map(|detail| detail.to_string_lossy().into_owned()))
}

//! The `-o FILE[:KEY]` arguments.

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;
use ufunctor::io::__command::{Format, STANDARD_STREAM};

use crate::failure::Failure;
use crate::raw_name;

pub struct Target {
    pub path: PathBuf,
    pub key: Option<String>,
}

impl Target {
    pub fn parse(argument: &OsStr) -> Result<Self, Failure> {
        let refused =
            |reason| Failure::Error(format!("cannot write {}: {reason}", argument.display()));
        let (path, key) = split(argument);
        let key = key.map(checked_key).transpose().map_err(|reason| refused(reason.to_owned()))?;
        if path.as_os_str() == STANDARD_STREAM && std::io::stdout().is_terminal() {
            return Err(Failure::Usage(
                "`-o -` writes a .npy file to standard output, which is a terminal".into(),
            ));
        } else if Format::of(&path) == Format::Raw {
            raw_name::check(&path).map_err(refused)?;
        }
        Ok(Self { path, key })
    }
}

/// Paths and keys may hold colons too, and the file need not exist. The path ends at the first
/// colon after an archive's extension, unless a longer part names an existing folder or archive.
fn split(argument: &OsStr) -> (PathBuf, Option<OsString>) {
    let pieces: Vec<&OsStr> = argument.split(":").collect();
    let colon = OsStr::new(":");
    let path = |count: usize| PathBuf::from(pieces[..count].join(colon));
    let folder = Path::new(argument).ancestors().skip(1).find(|folder| folder.is_dir());
    let folder_len = folder.map_or(0, |folder| folder.as_os_str().len());
    let mut counts = (1..=pieces.len()).filter(|&count| {
        path(count).as_os_str().len() > folder_len && Format::of(&path(count)).is_archive()
    });
    let existing = counts.clone().rfind(|&count| path(count).exists());
    let count = existing.or_else(|| counts.next()).unwrap_or(pieces.len());
    (path(count), (count < pieces.len()).then(|| pieces[count..].join(colon)))
}

/// A slip here would add an entry beside the one that was to be replaced.
fn checked_key(key: OsString) -> Result<String, &'static str> {
    match key.into_string() {
        Err(_) => Err("the key is not UTF-8"),
        Ok(key) if key.is_empty() => Err("the key after the colon is empty"),
        Ok(key) if key.ends_with(['\r', '\n']) => Err("the key ends with a line break"),
        Ok(key) => Ok(key),
    }
}

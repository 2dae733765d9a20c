//! The arguments that name what is read: `NAME=SOURCE`, and `FILE`.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;
use ufunctor::io::__command::{
    Format, Identity, STANDARD_STREAM, check_is_raw, format_of, read_standard_input,
};
use ufunctor::io::{Entry, Reader};
use ufunctor::{Array, DType};

use crate::failure::Failure;

pub const FILE_HELP: &str = "A .npy, .npz or .safetensors file, the .safetensors.index.json of a sharded \
    checkpoint, or - for standard input. FILE:TYPE gives the type of what NumPy saved from ml_dtypes";

#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub path: PathBuf,
    /// The key or type after the colon.
    pub detail: Option<String>,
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
        let format = format_of(reader);
        Ok(match (&self.detail, format != Format::Raw) {
            (Some(detail), true) => load_typed(reader, detail, format)?,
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

/// Reads `KEY`, or with a type for untyped elements, a `.npy` file's `TYPE` or a `.npz` file's `KEY:TYPE`.
fn load_typed(reader: &mut Reader, detail: &str, format: Format) -> Result<Array, Failure> {
    let (key, dtype) = match (format, detail.rsplit_once(':')) {
        (Format::Npy, _) => (None, detail.parse::<DType>()),
        (Format::Npz, _) if reader.keys().iter().any(|key| key == detail) => {
            return Ok(reader.get(detail)?);
        }
        (Format::Npz, Some((key, dtype))) => (Some(key), dtype.parse()),
        (Format::Npz, None) => (None, detail.parse()),
        _ => return Ok(reader.get(detail)?),
    };
    let dtype = match dtype {
        Ok(dtype) => dtype,
        Err(error) if format == Format::Npy => {
            return reader.get(detail).map_err(|keyless| {
                Failure::Error(format!("{keyless}, and it is no type: {error}"))
            });
        }
        Err(_) => return Ok(reader.get(detail)?),
    };
    reader.assume(dtype);
    let array = match key {
        Some(key) => reader.get(key),
        None => reader.only(),
    };
    reader.assume(None);
    check_has_type(array.as_ref().map_err(Clone::clone)?.dtype(), dtype)?;
    Ok(array?)
}

fn check_has_type(own: DType, given: DType) -> Result<(), Failure> {
    if own != given {
        return Err(Failure::Error(format!(
            "the file holds {own}, so it cannot be read as {given}; convert it in the formula, with `astype` or `view`"
        )));
    }
    Ok(())
}

pub fn open(path: &Path) -> Result<Reader, Failure> {
    if path.as_os_str() != STANDARD_STREAM {
        // SAFETY: results replace files by renaming, so this process never writes to an input. That
        // no other does while the command runs is a documented condition of using it.
        #[allow(unsafe_code)]
        return Ok(unsafe { Reader::map(path) }?);
    } else if std::io::stdin().is_terminal() {
        return Err(Failure::Usage(
            "`-` reads a .npy file from standard input, which is a terminal".into(),
        ));
    }
    Ok(read_standard_input()?)
}

/// Opens `FILE` or `FILE:TYPE`.
pub fn open_file(argument: &OsStr) -> Result<Reader, Failure> {
    let (path, detail) = split_source(argument);
    let mut reader = open(&path)?;
    let Some(detail) = detail else { return Ok(reader) };
    let dtype: DType = detail.parse().map_err(|error| {
        Failure::Usage(format!(
            "a whole file is read, so only a type may follow the colon: {error}"
        ))
    })?;
    reader.assume(dtype);
    if !format_of(&reader).is_archive() {
        reader.entries()?[0].dtype().map_or(Ok(()), |own| check_has_type(own, dtype))?;
    }
    Ok(reader)
}

/// Says why the one array of a `.npy` file cannot be computed on. An archive may have such entries.
pub fn check_can_compute(reader: &mut Reader, entries: &[Entry]) -> Result<(), Failure> {
    if !format_of(reader).is_archive() && entries[0].dtype().is_none() {
        reader.only()?;
    }
    Ok(())
}

/// Reads the inputs file by file, so that each is opened once and only one is open at a time.
pub fn load_all(inputs: &[Input]) -> Result<Vec<Array>, Failure> {
    let mut by_file: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, Input { path, .. }) in inputs.iter().enumerate() {
        let file =
            Identity::of(path).ok().filter(|_| path.as_os_str() != STANDARD_STREAM).ok_or(path);
        by_file.entry((file, Format::of(path))).or_default().push(index);
    }
    let mut groups: Vec<_> = by_file.into_values().collect();
    groups.sort_unstable();

    let mut arrays = vec![None; inputs.len()];
    for group in groups {
        let mut reader = open(&inputs[group[0]].path)?;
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
    let count = (pieces[0] == STANDARD_STREAM)
        .then_some(1)
        .or_else(|| {
            longest(is_file).filter(|&count| count < pieces.len() || has_format(&path(&count)))
        })
        .or_else(|| longest(|path| path.is_file() && Format::of(path).is_archive()))
        .or_else(|| longest(is_file))
        .or_else(|| longest(has_format))
        .unwrap_or((pieces.len() - 1).max(1));
    let detail = (count < pieces.len()).then(|| pieces[count..].join(colon));
    (path(&count), detail.map(|detail| detail.to_string_lossy().into_owned()))
}

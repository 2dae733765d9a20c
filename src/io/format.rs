//! The formats, and the element types that each has.

use std::fmt;
use std::path::Path;

use crate::{DType, Error, Result, bail, error};

/// How arrays are laid out in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// One array, after a header.
    Npy,
    /// A zip archive of `.npy` files.
    Npz,
    /// Arrays by name, after one header.
    Safetensors,
    /// Elements alone.
    Raw,
}

impl Format {
    /// The format that a path's extension names.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Format::Npy,
            Some("npz") => Format::Npz,
            Some("safetensors") => Format::Safetensors,
            _ => Format::Raw,
        }
    }

    /// Whether a file holds any number of arrays, by name.
    pub fn is_archive(self) -> bool {
        matches!(self, Format::Npz | Format::Safetensors)
    }

    fn has(self, dtype: DType) -> bool {
        use DType::{BFloat16, Complex64, Complex128, Float8E4M3, Float8E5M2};
        match dtype {
            _ if self == Format::Raw => true,
            Complex64 => true,
            Complex128 => self != Format::Safetensors,
            BFloat16 | Float8E4M3 | Float8E5M2 => self == Format::Safetensors,
            _ => !dtype.is_complex() && dtype.bits() >= 8,
        }
    }

    /// The element types that a file can hold.
    #[cfg(feature = "npy")]
    pub(super) fn dtypes(self) -> impl Iterator<Item = DType> {
        DType::ALL.iter().copied().filter(move |&dtype| self.has(dtype))
    }

    /// Refuses a type that the format lacks, and names a format that has it.
    pub(super) fn check_has(self, dtype: DType) -> Result<()> {
        if self.has(dtype) {
            return Ok(());
        }
        match [Format::Npy, Format::Safetensors].into_iter().find(|other| other.has(dtype)) {
            Some(other) => bail!(Type, ".{self} has no {dtype}; use .{other}, which has it"),
            None => bail!(Type, ".{self} has no {dtype}; use a raw file, such as one named .bin"),
        }
    }

    /// The error for a format that this build lacks.
    pub(super) fn left_out(self) -> Error {
        error!(Format, ".{self} files need ufunctor's cargo feature `{self}`")
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Format::Npy => "npy",
            Format::Npz => "npz",
            Format::Safetensors => "safetensors",
            Format::Raw => "raw",
        })
    }
}

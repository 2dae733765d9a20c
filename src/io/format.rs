//! The formats, and the element types that each has.

use std::fmt;
use std::path::Path;

use crate::array::raw_bits;
use crate::{DType, Error, Result, bail, error};

/// What the name of a sharded checkpoint's index has in it.
pub(super) const INDEX_MARK: &str = ".safetensors.index.";

/// How arrays are laid out in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// One array, after a header.
    Npy,
    /// A zip archive of `.npy` files.
    Npz,
    /// Arrays by name, after one header.
    Safetensors,
    /// A JSON index of `.safetensors` files.
    Sharded,
    /// Elements alone.
    Raw,
}

impl Format {
    /// The format that a path's extension names.
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Format::Npy,
            Some("npz") => Format::Npz,
            Some("safetensors") => Format::Safetensors,
            // A variant's name may come before the extension, as in `.safetensors.index.fp16.json`.
            Some("json") if name.to_ascii_lowercase().contains(INDEX_MARK) => Format::Sharded,
            _ => Format::Raw,
        }
    }

    /// Whether a file holds any number of arrays, by name.
    pub fn is_archive(self) -> bool {
        matches!(self, Format::Npz | Format::Safetensors | Format::Sharded)
    }

    /// Whether an array may be column-major.
    pub fn allows_columns(self) -> bool {
        matches!(self, Format::Npy | Format::Npz)
    }

    /// The format of the files that hold the elements.
    pub(super) fn of_parts(self) -> Self {
        if self == Format::Sharded { Format::Safetensors } else { self }
    }

    /// The bits that each byte of an element in an array takes in a file.
    pub(super) fn bits_per_byte(self, dtype: DType) -> u32 {
        match self.of_parts() {
            Format::Npy | Format::Npz => 8,
            Format::Safetensors if matches!(dtype, DType::Float6E2M3 | DType::Float6E3M2) => 6,
            _ => raw_bits(dtype),
        }
    }

    fn has(self, dtype: DType) -> bool {
        use DType::*;
        let is_safetensors = self.of_parts() == Format::Safetensors;
        match dtype {
            _ if self == Format::Raw => true,
            Complex64 | Float16 | Float32 | Float64 => true,
            Complex128 => !is_safetensors,
            _ if dtype.is_float() => is_safetensors && dtype != Float8E5M3,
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
            None => bail!(
                Type,
                ".{self} has no {dtype}; use a raw file, such as one named .bin, or a wider type"
            ),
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
            Format::Safetensors | Format::Sharded => "safetensors",
            Format::Raw => "raw",
        })
    }
}

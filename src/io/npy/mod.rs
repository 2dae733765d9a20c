//! NumPy's `.npy` format: a Python dictionary as a header, then the elements.

mod header;

use std::io::{Read, Write};
use std::ops::Range;

use ufunctor_kernels::element::{Kind, kind_of};

#[cfg(feature = "npz")]
pub(super) use self::header::MAGIC;
use self::header::{Header, STRUCTURED};
use super::contents::Contents;
use super::entry::{self, Entry};
use super::format::Format;
use super::message::clipped;
use super::source::Source;
use super::{io_error, signature};
use crate::array::layout::{Tuple, checked_len};
use crate::{Array, DType, ErrorKind, Result, bail, error};

/// What a header says, once it is known to agree with the length of the file.
pub(super) struct Stored {
    /// Or why the elements cannot be read.
    dtype: Result<DType>,
    header: Header,
    /// Where the elements are in the file.
    elements: Range<u64>,
}

pub(super) fn read_header(source: &Source, assumed: Option<DType>) -> Result<Stored> {
    signature::check_is(source, Format::Npy)?;
    Stored::read(&mut source.at(0)?, source.len(), assumed)
}

pub(super) fn read_file(source: &Source, assumed: Option<DType>) -> Result<Array> {
    let stored = read_header(source, assumed)?;
    if stored.is_big_endian() {
        return stored.read_elements(source, &mut source.at(stored.elements.start)?);
    }
    let array = source.array(
        stored.elements.clone(),
        (stored.dtype.clone()?, 8),
        &stored.row_major_shape(),
    )?;
    Ok(stored.oriented(array))
}

impl Stored {
    /// Reads the header of a file of `len` bytes. Untyped bytes are of the assumed type.
    pub fn read(input: &mut impl Read, len: u64, assumed: Option<DType>) -> Result<Self> {
        let (header, start) = Header::read(input)?;
        let (dtype, present) =
            (parse_descriptor(&header.descriptor, assumed), len.saturating_sub(start));
        match &dtype {
            Err(cause) if cause.kind() != ErrorKind::Type => return Err(cause.clone()),
            Err(_) => {}
            &Ok(dtype) => {
                let needed = (checked_len(&header.shape, dtype.size())? * dtype.size()) as u64;
                if needed != present {
                    bail!(
                        Format,
                        "its header promises {needed} bytes for {dtype} of shape {}, but {present} follow{}",
                        Tuple(&header.shape),
                        if present < needed { "; it may be truncated" } else { "" }
                    );
                }
            }
        }
        Ok(Self { dtype, header, elements: start..start + present })
    }

    /// Its entry in a file of this format.
    pub fn entry(self, name: &str, format: Format) -> Entry {
        let bytes = self.elements.end - self.elements.start;
        let foreign = entry::Kind::Foreign { name: self.header.descriptor, format, bytes };
        Entry {
            name: name.into(),
            kind: self.dtype.map_or(foreign, entry::Kind::Known),
            shape: self.header.shape,
        }
    }

    /// Reads the elements that follow the header, which came from `source`.
    pub fn read_elements(&self, source: &Source, input: &mut impl Read) -> Result<Array> {
        let dtype = self.dtype.clone()?;
        let array = source.filled(dtype, &self.row_major_shape(), |bytes| {
            input.read_exact(bytes).map_err(io_error)?;
            match dtype.component().size() {
                2 if self.is_big_endian() => reverse_each::<2>(bytes),
                4 if self.is_big_endian() => reverse_each::<4>(bytes),
                8 if self.is_big_endian() => reverse_each::<8>(bytes),
                _ => {}
            }
            Ok(())
        })?;
        Ok(self.oriented(array))
    }

    fn is_big_endian(&self) -> bool {
        self.header.descriptor.starts_with('>')
    }

    /// The shape in which the elements are row-major: reversed, in a Fortran-ordered file.
    fn row_major_shape(&self) -> Vec<usize> {
        let shape = self.header.shape.iter().copied();
        if self.header.is_fortran { shape.rev().collect() } else { shape.collect() }
    }

    fn oriented(&self, array: Array) -> Array {
        if self.header.is_fortran { array.t() } else { array }
    }
}

fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|number| number.reverse());
}

/// NumPy's code for a type, such as `f4`.
fn code_of(dtype: DType) -> String {
    let letter = match kind_of(dtype) {
        _ if dtype.is_complex() => 'c',
        Kind::Bool => 'b',
        Kind::Unsigned => 'u',
        Kind::Signed => 'i',
        Kind::Float => 'f',
    };
    format!("{letter}{}", dtype.size())
}

/// The types' letters, without `l` and `L`, whose sizes vary with the platform.
#[rustfmt::skip]
const LETTERS: [(&str, DType); 14] = {
    use DType::*;
    [
        ("?", Bool), ("b", Int8), ("B", Uint8), ("h", Int16), ("H", Uint16), ("i", Int32), ("I", Uint32),
        ("q", Int64), ("Q", Uint64), ("e", Float16), ("f", Float32), ("d", Float64), ("F", Complex64),
        ("D", Complex128),
    ]
};

fn parse_descriptor(descriptor: &str, assumed: Option<DType>) -> Result<DType> {
    let code = descriptor.strip_prefix(['<', '>', '|', '=']).unwrap_or(descriptor);
    // NumPy writes the code, but reads a name or a letter too.
    let is_meant = |&dtype: &DType| {
        code == code_of(dtype) || descriptor == dtype.name() || LETTERS.contains(&(code, dtype))
    };
    if let Some(dtype) = Format::Npy.dtypes().find(is_meant) {
        return Ok(dtype);
    }
    let what = match code.as_bytes() {
        _ if code == STRUCTURED => bail!(Type, "it holds a structured array, not plain numbers"),
        [b'V', ..] | b"f1" | b"c4" => return untyped(descriptor, &code[1..], assumed),
        [b'O', ..] => "Python objects",
        [b'S' | b'U' | b'a', ..] => "strings",
        [b'M' | b'm', ..] => "dates or times",
        b"f12" | b"f16" | b"c24" | b"c32" => "long doubles",
        _ => "unknown elements",
    };
    bail!(Type, "it holds {what} (`{}`), which ufunctor lacks", clipped(descriptor))
}

/// NumPy saves the types of ml_dtypes with no more than their size.
fn untyped(descriptor: &str, size: &str, assumed: Option<DType>) -> Result<DType> {
    let example = match size {
        "1" if descriptor.contains('f') => DType::Float8E5M2,
        "1" => DType::Float8E4M3,
        "4" if descriptor.contains('c') => DType::Complex32,
        "4" => DType::BComplex32,
        _ => DType::BFloat16,
    };
    let descriptor = clipped(descriptor);
    match assumed {
        Some(dtype) if size == dtype.size().to_string() => Ok(dtype),
        Some(dtype) => Err(error!(
            Value,
            "it holds untyped elements (`{descriptor}`) that have not the size of {dtype}"
        )),
        None => Err(error!(
            Type,
            "it holds untyped bytes (`{descriptor}`), as NumPy saves the types of ml_dtypes; add the type \
             after a colon, as in FILE:{example}, or from Rust call `Reader::assume`"
        )),
    }
}

pub(super) fn write(output: &mut impl Write, contents: &Contents) -> Result<()> {
    let (dtype, shape) = (contents.dtype(), contents.entry("").shape);
    let descriptor = format!("{}{}", if dtype.size() == 1 { '|' } else { '<' }, code_of(dtype));
    let header = Header { descriptor, is_fortran: contents.is_in_columns(Format::Npy), shape };
    output.write_all(&header.to_bytes()).map_err(io_error)?;
    contents.write(output, Format::Npy)
}

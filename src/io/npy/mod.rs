//! NumPy's `.npy` format: a Python dictionary as a header, then the elements.

mod header;

use std::io::{Read, Write};

use ufunctor_kernels::element::{Kind, kind_of};

use self::header::Header;
use super::format::Format;
use super::message::clipped;
use super::output::write_elements;
use super::source::Source;
use super::{io_error, signature};
use crate::array::layout::{Tuple, checked_len};
use crate::{Array, ArrayView, DType, Result, bail, error};

/// What a header says, once it is known to agree with the length of the file.
pub(super) struct Contents {
    dtype: DType,
    /// The shape in which the elements are row-major: reversed, in a Fortran-ordered file.
    stored_shape: Vec<usize>,
    is_fortran: bool,
    is_big_endian: bool,
    start: u64,
}

pub(super) fn read_file(source: &Source) -> Result<Array> {
    signature::check_is(source, Format::Npy)?;
    let mut file = source.at(0)?;
    let contents = Contents::read(&mut file, source.len())?;
    if contents.is_big_endian {
        return contents.read_elements(&mut file);
    }
    let stored =
        source.array(contents.start..source.len(), contents.dtype, &contents.stored_shape)?;
    Ok(contents.oriented(stored))
}

impl Contents {
    /// Reads the header of a file of `len` bytes.
    pub fn read(input: &mut impl Read, len: u64) -> Result<Self> {
        let (Header { descriptor, is_fortran, mut shape }, start) = Header::read(input)?;
        let dtype = parse_descriptor(&descriptor)?;
        let needed = (checked_len(&shape, dtype.size())? * dtype.size()) as u64;
        let present = len.saturating_sub(start);
        if needed != present {
            bail!(
                Format,
                "its header promises {needed} bytes for {dtype} of shape {}, but {present} follow{}",
                Tuple(&shape),
                if present < needed { "; it may be truncated" } else { "" }
            );
        }
        if is_fortran {
            shape.reverse();
        }
        let is_big_endian = descriptor.starts_with('>');
        Ok(Self { dtype, stored_shape: shape, is_fortran, is_big_endian, start })
    }

    /// Reads the elements that follow the header.
    pub fn read_elements(&self, input: &mut impl Read) -> Result<Array> {
        let stored = Array::from_filled_bytes(self.dtype, &self.stored_shape, |bytes| {
            input.read_exact(bytes).map_err(io_error)?;
            match self.dtype.component().size() {
                2 if self.is_big_endian => reverse_each::<2>(bytes),
                4 if self.is_big_endian => reverse_each::<4>(bytes),
                8 if self.is_big_endian => reverse_each::<8>(bytes),
                _ => {}
            }
            Ok(())
        })?;
        Ok(self.oriented(stored))
    }

    fn oriented(&self, stored: Array) -> Array {
        if self.is_fortran { stored.t() } else { stored }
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

fn parse_descriptor(descriptor: &str) -> Result<DType> {
    let code = descriptor.strip_prefix(['<', '>', '|', '=']).unwrap_or(descriptor);
    // NumPy writes the code, but reads a name or a letter too.
    let is_meant = |&dtype: &DType| {
        code == code_of(dtype) || descriptor == dtype.name() || LETTERS.contains(&(code, dtype))
    };
    Format::Npy.dtypes().find(is_meant).ok_or_else(|| {
        let (what, advice) = match code.as_bytes() {
            [b'O', ..] => ("Python objects", ""),
            [b'S' | b'U' | b'a', ..] => ("strings", ""),
            [b'M' | b'm', ..] => ("dates or times", ""),
            b"f12" | b"f16" | b"c24" | b"c32" => ("long doubles", ""),
            [b'V', ..] | b"f1" => ("untyped bytes", "; save bfloat16 and float8 as .safetensors"),
            _ => ("unknown elements", ""),
        };
        error!(Type, "it holds {what} (`{}`), which ufunctor lacks{advice}", clipped(descriptor))
    })
}

pub(super) fn write(output: &mut impl Write, array: &ArrayView) -> Result<()> {
    let (dtype, raw) = (array.dtype(), array.raw());
    let is_fortran = !raw.is_c_order() && raw.layout().is_f_order(dtype.size());
    let descriptor = format!("{}{}", if dtype.size() == 1 { '|' } else { '<' }, code_of(dtype));
    let header = Header { descriptor, is_fortran, shape: array.shape().to_vec() };
    output.write_all(&header.to_bytes()).map_err(io_error)?;
    write_elements(output, &if is_fortran { array.t() } else { array.view() })
}

//! NumPy's `.npy` format: a Python dictionary as a header, then the elements.

use std::io::{Read, Write};

use ndarray_npy::npy::header::{Header, Layout};
use ufunctor_kernels::element::{Kind, kind_of};

use super::format::Format;
use super::io_error;
use super::source::Source;
use super::writer::write_elements;
use crate::array::layout::{Tuple, checked_len};
use crate::{Array, ArrayView, DType, Result, bail, error};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;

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
        let bytes = read_header_bytes(input)?;
        let Header { type_descriptor, layout, mut shape } = Header::from_reader(&mut &bytes[..])
            .map_err(|cause| error!(Format, "its .npy header is malformed: {cause}"))?;
        let Some(descriptor) = type_descriptor.as_string() else {
            bail!(Format, "its .npy header gives {type_descriptor} as the type");
        };
        let dtype = parse_descriptor(descriptor)?;
        let start = bytes.len() as u64;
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
        if layout.is_fortran() {
            shape.reverse();
        }
        let (is_fortran, is_big_endian) = (layout.is_fortran(), descriptor.starts_with('>'));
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

/// Everything before the elements, if it is safe to parse. The parser would allocate whatever
/// length the file claims, and takes time exponential in the depth of brackets.
fn read_header_bytes(input: &mut impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(MAGIC.len() as u64 + 2).read_to_end(&mut bytes).map_err(io_error)?;
    let length_size = match bytes.strip_prefix(MAGIC) {
        Some([1, 0]) => 2,
        Some([2 | 3, 0]) => 4,
        Some([major, minor]) => bail!(Format, "its .npy version is {major}.{minor}, not 1, 2 or 3"),
        Some(_) => bail!(Format, "it is truncated"),
        None if bytes.is_empty() => bail!(Format, "it is empty, so it is not a .npy file"),
        None => bail!(Format, "it is not a .npy file: it starts with `{}`", bytes.escape_ascii()),
    };
    let mut length = [0; 4];
    input.read_exact(&mut length[..length_size]).map_err(io_error)?;
    bytes.extend(&length[..length_size]);
    let len = u32::from_le_bytes(length) as usize;
    if len > LONGEST_HEADER {
        bail!(Format, "its header claims to be {len} bytes long; the limit is {LONGEST_HEADER}");
    }
    let mut text = vec![0; len];
    input.read_exact(&mut text).map_err(io_error)?;
    if text.windows(2).any(|pair| pair == b"[(") {
        bail!(Type, "it holds a structured array, not plain numbers");
    } else if text.iter().filter(|byte| b"{([".contains(byte)).count() > 3 || text.contains(&b'\\')
    {
        bail!(Format, "its .npy header is malformed: it has nested brackets or escapes");
    }
    // Python's syntax allows these, and the parser's does not: line breaks, and from Python 2
    // lengths like `3L` and strings like `u'<f8'`.
    for i in 1..len.saturating_sub(1) {
        match text[i - 1..=i + 1] {
            [b'0'..=b'9', b'L', _]
            | [b'{' | b' ' | b',' | b':', b'u', b'\'' | b'"']
            | [_, b'\r' | b'\n', _] => text[i] = b' ',
            _ => {}
        }
    }
    bytes.append(&mut text);
    Ok(bytes)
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
        error!(
            Type,
            "it holds {what} (`{}`), which ufunctor lacks{advice}",
            descriptor.escape_debug()
        )
    })
}

pub(super) fn write(output: &mut impl Write, array: &ArrayView) -> Result<()> {
    let (dtype, raw) = (array.dtype(), array.raw());
    let is_fortran = !raw.is_c_order() && raw.layout().is_f_order(dtype.size());
    let descriptor = format!("'{}{}'", if dtype.size() == 1 { '|' } else { '<' }, code_of(dtype));
    let header = Header {
        type_descriptor: descriptor.parse().expect("it is a Python string"),
        layout: if is_fortran { Layout::Fortran } else { Layout::Standard },
        shape: array.shape().to_vec(),
    };
    let header = header.to_bytes().map_err(|cause| error!(Format, "{cause}"))?;
    output.write_all(&header).map_err(io_error)?;
    write_elements(output, &if is_fortran { array.t() } else { array.view() })
}

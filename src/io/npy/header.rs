//! The header of a `.npy` file: a signature, a version, a length, and a Python dictionary such as
//! `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.

use std::io::Read;

use crate::array::layout::Tuple;
use crate::io::io_error;
use crate::{Error, Result, bail, error};

pub(in crate::io) const MAGIC: &[u8] = b"\x93NUMPY";

/// What stands for the descriptor of a structured array.
pub(super) const STRUCTURED: &str = "structured";

/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;

pub(super) struct Header {
    pub descriptor: String,
    pub is_fortran: bool,
    pub shape: Vec<usize>,
}

impl Header {
    /// Reads the header, and gives its length in bytes too.
    pub fn read(input: &mut impl Read) -> Result<(Self, u64)> {
        let mut start = Vec::new();
        input.take(MAGIC.len() as u64 + 2).read_to_end(&mut start).map_err(io_error)?;
        let length_size = match start.strip_prefix(MAGIC) {
            Some([1, 0]) => 2,
            Some([2 | 3, 0]) => 4,
            Some([major, minor]) => {
                bail!(Format, "its .npy version is {major}.{minor}, not 1, 2 or 3")
            }
            Some(_) => bail!(Format, "it is truncated"),
            None if start.is_empty() => bail!(Format, "it is empty, so it is not a .npy file"),
            None => {
                bail!(Format, "it is not a .npy file: it starts with `{}`", start.escape_ascii())
            }
        };
        let mut length = [0; 4];
        input.read_exact(&mut length[..length_size]).map_err(io_error)?;
        let len = u32::from_le_bytes(length) as usize;
        if len > LONGEST_HEADER {
            bail!(
                Format,
                "its header claims to be {len} bytes long; the limit is {LONGEST_HEADER}"
            );
        }
        let mut text = vec![0; len];
        input.read_exact(&mut text).map_err(io_error)?;
        let header = Parser(&String::from_utf8_lossy(&text)).dictionary()?;
        Ok((header, (start.len() + length_size + len) as u64))
    }

    /// The bytes that NumPy writes. With at most 64 axes, version 1 is always enough.
    pub fn to_bytes(&self) -> Vec<u8> {
        const ALIGNMENT: usize = 64;
        const LONGEST_NUMBER: usize = 21;
        let Self { descriptor, is_fortran, shape } = self;
        let order = if *is_fortran { "True" } else { "False" };
        let text = format!(
            "{{'descr': '{descriptor}', 'fortran_order': {order}, 'shape': {}, }}",
            Tuple(shape)
        );
        // NumPy leaves room for the slowest axis to grow, so that programs can append in place.
        let slowest = if *is_fortran { shape.last() } else { shape.first() };
        let room = slowest.map_or(0, |len| LONGEST_NUMBER - len.to_string().len());
        let prefix_len = MAGIC.len() + 4;
        let unpadded = prefix_len + text.len() + room + "\n".len();
        let len = (unpadded + 1).next_multiple_of(ALIGNMENT) - prefix_len;
        let padded = format!("{text:0$}\n", len - 1);
        [MAGIC, &[1, 0], &(len as u16).to_le_bytes(), padded.as_bytes()].concat()
    }
}

/// The text that is still to be read.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn dictionary(mut self) -> Result<Header> {
        let (mut descriptor, mut is_fortran, mut shape) = (None, None, None);
        self.expect("{")?;
        while !self.accept("}") {
            let before_key = Parser(self.0);
            let key = self.string()?;
            self.expect(":")?;
            match key {
                "descr" => descriptor = Some(self.descriptor()?),
                "fortran_order" => is_fortran = Some(self.boolean()?),
                "shape" => shape = Some(self.shape()?),
                _ => return Err(before_key.expected("'descr', 'fortran_order' or 'shape'")),
            }
            if !self.accept(",") {
                self.expect("}")?;
                break;
            }
        }
        if !self.0.trim_ascii().is_empty() {
            return Err(self.expected("only padding"));
        }
        let missing = |key| error!(Format, "its .npy header is malformed: it has no '{key}'");
        Ok(Header {
            descriptor: descriptor.ok_or_else(|| missing("descr"))?.to_owned(),
            is_fortran: is_fortran.ok_or_else(|| missing("fortran_order"))?,
            shape: shape.ok_or_else(|| missing("shape"))?,
        })
    }

    fn descriptor(&mut self) -> Result<&'a str> {
        if self.accept("[") {
            return self.skip_fields().map(|()| STRUCTURED);
        }
        self.string()
    }

    /// Goes past the list that describes a structured array, whose bracket has been read.
    fn skip_fields(&mut self) -> Result<()> {
        let (mut characters, mut depth, mut quote) = (self.0.chars(), 1, None);
        while depth > 0 {
            match (characters.next().ok_or_else(|| Parser("").expected("`]`"))?, quote) {
                ('\\', Some(_)) => drop(characters.next()),
                (mark, Some(opening)) if mark == opening => quote = None,
                (mark @ ('\'' | '"'), None) => quote = Some(mark),
                ('[', None) => depth += 1,
                (']', None) => depth -= 1,
                _ => {}
            }
        }
        self.0 = characters.as_str();
        Ok(())
    }

    fn string(&mut self) -> Result<&'a str> {
        let text = self.0.trim_ascii_start();
        // Python 2 wrote `u'<f8'`.
        let text = text.strip_prefix('u').unwrap_or(text);
        let quoted = |quote| text.strip_prefix(quote)?.split_once(quote);
        let (string, rest) =
            quoted('\'').or_else(|| quoted('"')).ok_or_else(|| self.expected("a string"))?;
        self.0 = rest;
        Ok(string)
    }

    fn boolean(&mut self) -> Result<bool> {
        let word = ["True", "False"].into_iter().find(|word| self.accept(word));
        Ok(word.ok_or_else(|| self.expected("True or False"))? == "True")
    }

    fn shape(&mut self) -> Result<Vec<usize>> {
        let mut shape = Vec::new();
        self.expect("(")?;
        while !self.accept(")") {
            shape.push(self.length()?);
            // In Python, `(3)` is not a tuple.
            if shape.len() > 1 && self.accept(")") {
                break;
            }
            self.expect(",")?;
        }
        Ok(shape)
    }

    fn length(&mut self) -> Result<usize> {
        if self.accept("(") {
            bail!(Format, "its .npy header is malformed: its shape has nested brackets");
        }
        let text = self.0.trim_ascii_start();
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &text[..text.len() - rest.len()];
        let len = digits.parse().map_err(|_| self.expected("a length of the shape"))?;
        // Python 2 wrote `3L`.
        self.0 = rest.strip_prefix('L').unwrap_or(rest);
        Ok(len)
    }

    fn accept(&mut self, token: &str) -> bool {
        self.0.trim_ascii_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.accept(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        match self.0.trim_ascii() {
            "" => error!(Format, "its .npy header is malformed: expected {what} at its end"),
            rest => error!(Format, "its .npy header is malformed: expected {what} at `{rest:.24}`"),
        }
    }
}

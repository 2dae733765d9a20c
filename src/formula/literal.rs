//! Python's numbers: how they are written, and how they convert.

use std::fmt;
use std::str::FromStr;

use num_bigint::BigInt;
use num_traits::{Num, ToPrimitive};
use ufunctor_kernels::element::Scalar;

use crate::{Complex, Error, Result, bail, error};

/// About Python's limit of 4300 digits. It bounds the time that any one operator takes.
pub(super) const MAX_BITS: u64 = 1 << 14;

/// A number that is known when the formula is bound.
#[derive(Clone, Debug)]
pub(super) enum Literal {
    Bool(bool),
    Int(BigInt),
    Float(f64),
    Complex(Complex<f64>),
}

impl Literal {
    /// An integer, if it is within [`MAX_BITS`].
    pub fn int(value: BigInt) -> Result<Self> {
        check_bits(value.bits())?;
        Ok(Literal::Int(value))
    }

    /// The value of an integer or a bool.
    pub fn to_int(&self) -> Option<BigInt> {
        match self {
            Literal::Bool(value) => Some((*value).into()),
            Literal::Int(value) => Some(value.clone()),
            Literal::Float(_) | Literal::Complex(_) => None,
        }
    }

    /// Like [`to_int`](Self::to_int), where anything else is an error.
    pub fn to_integer(&self) -> Result<BigInt> {
        self.to_int().ok_or_else(|| error!(Type, "expected an integer, not {self}"))
    }

    pub fn to_real(&self) -> Result<f64> {
        match self {
            Literal::Complex(_) => bail!(Type, "expected a real number, not {self}"),
            real => Ok(real.to_scalar()?.to_f64()),
        }
    }

    pub fn to_complex(&self) -> Result<Complex<f64>> {
        Ok(match self.to_scalar()? {
            Scalar::Complex(z) => z,
            real => real.to_f64().into(),
        })
    }

    pub fn to_scalar(&self) -> Result<Scalar> {
        Ok(match self {
            Literal::Bool(value) => Scalar::Bool(*value),
            Literal::Float(value) => Scalar::Float(*value),
            Literal::Complex(value) => Scalar::Complex(*value),
            Literal::Int(value) => match (value.to_i128(), value.to_f64()) {
                (Some(exact), _) => Scalar::Int(exact),
                (None, Some(nearest)) if nearest.is_finite() => Scalar::HugeInt(nearest),
                _ => bail!(Value, "{self} is too large for any type"),
            },
        })
    }
}

impl From<Scalar> for Literal {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool(value) => Literal::Bool(value),
            Scalar::Int(value) => Literal::Int(value.into()),
            Scalar::HugeInt(value) | Scalar::Float(value) => Literal::Float(value),
            Scalar::Complex(value) => Literal::Complex(value),
        }
    }
}

pub(super) fn check_bits(bits: u64) -> Result<()> {
    if bits > MAX_BITS {
        bail!(Value, "this integer is too large: it has more than {MAX_BITS} bits");
    }
    Ok(())
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Literal::Int(value) if value.bits() > 200 => {
                write!(f, "an integer of {} bits", value.bits())
            }
            Literal::Int(value) => value.fmt(f),
            Literal::Bool(value) => Scalar::Bool(*value).fmt(f),
            Literal::Float(value) => Scalar::Float(*value).fmt(f),
            Literal::Complex(value) => Scalar::Complex(*value).fmt(f),
        }
    }
}

/// Reads a number token, which starts with a digit or a point.
impl FromStr for Literal {
    type Err = Error;

    fn from_str(token: &str) -> Result<Self> {
        let text = token.to_ascii_lowercase();
        let (radix, digits) = match text.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0o", digits)) => (8, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (10, &*text),
        };
        let malformed = || match token.find(|c: char| c.is_alphabetic() && !"eEjJ".contains(c)) {
            Some(_) if radix == 10 => {
                error!(Formula, "`{token}` is not a number; a product needs `*`")
            }
            _ => error!(Formula, "`{token}` is not a number"),
        };
        let is_digit = |c: char| c.is_digit(radix);
        let separates_digits = |(at, _)| {
            (at == 0 || digits[..at].ends_with(is_digit)) && digits[at + 1..].starts_with(is_digit)
        };
        if !digits.match_indices('_').all(separates_digits) {
            return Err(malformed());
        }
        let digits = digits.replace('_', "");
        if digits.chars().all(is_digit) {
            if radix == 10 && digits.starts_with('0') && digits.contains(|c| c != '0') {
                bail!(Formula, "an integer cannot start with 0; octal is written `0o17`");
            }
            return Literal::int(BigInt::from_str_radix(&digits, radix).map_err(|_| malformed())?);
        } else if radix != 10 {
            return Err(malformed());
        }
        let number = match digits.strip_suffix('j') {
            Some(imaginary) => imaginary.parse().map(|im| Literal::Complex(Complex::new(0.0, im))),
            None => digits.parse().map(Literal::Float),
        };
        number.map_err(|_| malformed())
    }
}

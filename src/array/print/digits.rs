//! The decimal digits of a finite float.

use crate::DType;

/// The type whose neighbouring values the digits must tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    Single,
    Double,
}

impl Width {
    pub fn of(dtype: DType) -> Self {
        if dtype.component() == DType::Float64 { Width::Double } else { Width::Single }
    }

    /// `value`, rounded to this width.
    pub fn round(self, value: f64) -> f64 {
        if self == Width::Single { (value as f32).into() } else { value }
    }
}

/// A way to write the floats of one width.
#[derive(Clone, Copy)]
pub(super) struct Notation {
    pub width: Width,
    pub is_scientific: bool,
}

/// A number in pieces: `-1`, `25` and `Some(-7)` are -1.25e-07.
pub(super) struct Digits {
    pub whole: String,
    pub fraction: String,
    pub exponent: Option<i32>,
}

impl Notation {
    /// The fewest digits that identify `value`, but no more than `most` after the point.
    pub fn trimmed(self, value: f64, most: usize) -> Digits {
        let mut digits = self.shortest(value);
        if digits.fraction.len() > most {
            digits = Digits::split(&self.rounded(value, most));
            digits.fraction.truncate(digits.fraction.trim_end_matches('0').len());
        }
        digits
    }

    /// Exactly `places` digits after the point.
    pub fn padded(self, value: f64, places: usize) -> Digits {
        let digits = self.shortest(value);
        if digits.fraction.len() == places {
            digits
        } else {
            Digits::split(&self.rounded(value, places))
        }
    }

    fn shortest(self, value: f64) -> Digits {
        let digits = Digits::split(&match (self.width, self.is_scientific) {
            (Width::Single, false) => format!("{}", value as f32),
            (Width::Single, true) => format!("{:e}", value as f32),
            (Width::Double, false) => format!("{value}"),
            (Width::Double, true) => format!("{value:e}"),
        });
        // Of two equally near candidates Rust takes the larger, and NumPy the even one.
        let even = self.rounded(value, digits.fraction.len());
        let identifies = match self.width {
            Width::Single => even.parse() == Ok(value as f32),
            Width::Double => even.parse() == Ok(value),
        };
        if identifies { Digits::split(&even) } else { digits }
    }

    fn rounded(self, value: f64, places: usize) -> String {
        if self.is_scientific { format!("{value:.places$e}") } else { format!("{value:.places$}") }
    }
}

impl Digits {
    fn split(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, ""));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        Self { whole: whole.into(), fraction: fraction.into(), exponent: exponent.parse().ok() }
    }

    /// The exponent with its `e` and sign and at least `len` digits, or nothing if there is none.
    pub fn suffix(&self, len: usize) -> String {
        self.exponent
            .map_or_else(String::new, |exponent| format!("e{exponent:+0width$}", width = len + 1))
    }
}

/// The name of a value that has no digits.
pub(super) fn special_name(value: f64) -> Option<&'static str> {
    match value {
        f64::INFINITY => Some("inf"),
        f64::NEG_INFINITY => Some("-inf"),
        _ => value.is_nan().then_some("nan"),
    }
}

/// `text` with a plus sign, if one is wanted and it has no minus sign.
pub(super) fn signed(text: &str, wants_plus: bool) -> String {
    format!("{}{text}", if wants_plus && !text.starts_with('-') { "+" } else { "" })
}

//! One width and notation for all the real numbers, or all the imaginary parts, of an array.

use ufunctor_kernels::element::{Kind, Scalar, kind_of};

use super::digits::{Notation, Width, signed, special_name};
use crate::DType;

/// The most digits after the point, unless the format string gives a precision.
const DEFAULT_PRECISION: usize = 8;

pub(super) struct Column {
    /// The characters that each value takes.
    len: usize,
    wants_plus: bool,
    floats: Option<Floats>,
}

/// What follows the point.
struct Floats {
    notation: Notation,
    precision: usize,
    places: usize,
    exponent_digits: usize,
}

impl Column {
    /// A column that fits `values`, which are of `dtype`'s component type.
    pub fn new(
        values: impl Iterator<Item = Scalar> + Clone,
        dtype: DType,
        precision: Option<usize>,
        wants_plus: bool,
    ) -> Self {
        let len = match kind_of(dtype) {
            Kind::Bool => "False".len(),
            Kind::Signed | Kind::Unsigned => {
                values.map(|value| signed(&value.to_string(), wants_plus).len()).fold(0, usize::max)
            }
            Kind::Float => {
                let precision = precision.unwrap_or(DEFAULT_PRECISION);
                let values = values.map(Scalar::to_f64);
                return Self::of_floats(values, Width::of(dtype), precision, wants_plus);
            }
        };
        Self { len, wants_plus, floats: None }
    }

    fn of_floats(
        values: impl Iterator<Item = f64> + Clone,
        width: Width,
        precision: usize,
        wants_plus: bool,
    ) -> Self {
        let notation = Notation { width, is_scientific: needs_exponents(values.clone(), width) };
        let mut floats = Floats { notation, precision, places: 0, exponent_digits: 2 };
        let (mut whole_len, mut name_len) = (0, 0);
        for value in values {
            if let Some(name) = special_name(value) {
                name_len = name_len.max(signed(name, wants_plus).len());
                continue;
            }
            let digits = notation.trimmed(value, precision);
            whole_len = whole_len.max(signed(&digits.whole, wants_plus).len());
            floats.places = floats.places.max(digits.fraction.len());
            if digits.exponent.is_some_and(|exponent| exponent.abs() >= 100) {
                floats.exponent_digits = 3;
            }
        }
        let suffix_len =
            if notation.is_scientific { "e+".len() + floats.exponent_digits } else { 0 };
        let len = name_len.max(whole_len + ".".len() + floats.places + suffix_len);
        Self { len, wants_plus, floats: Some(floats) }
    }

    pub fn text(&self, value: Scalar) -> String {
        let text = match &self.floats {
            Some(floats) => floats.text(value.to_f64()),
            None => value.to_string(),
        };
        format!("{:>1$}", signed(&text, self.wants_plus), self.len)
    }
}

impl Floats {
    fn text(&self, value: f64) -> String {
        if let Some(name) = special_name(value) {
            return name.to_owned();
        }
        let (notation, places) = (self.notation, self.places);
        let digits = if notation.is_scientific {
            notation.padded(value, places)
        } else {
            notation.trimmed(value, self.precision)
        };
        format!(
            "{}.{:places$}{}",
            digits.whole,
            digits.fraction,
            digits.suffix(self.exponent_digits)
        )
    }
}

/// Whether the magnitudes are too large, too small or too far apart to write out.
fn needs_exponents(values: impl Iterator<Item = f64>, width: Width) -> bool {
    let magnitudes = values.filter(|value| value.is_finite() && *value != 0.0).map(f64::abs);
    let (least, greatest) = magnitudes
        .fold((f64::INFINITY, 0.0_f64), |(least, greatest), x| (least.min(x), greatest.max(x)));
    let too_large = if width == Width::Single { 1e6 } else { 1e8 };
    greatest >= too_large || least < width.round(1e-4) || width.round(greatest / least) > 1000.0
}

//! An array without axes, which prints as a NumPy scalar does.

use ufunctor_kernels::element::{Constant, Scalar};

use super::digits::{Notation, Width, signed, special_name};

pub(super) fn text(element: Constant, precision: Option<usize>) -> String {
    let (dtype, (real, imaginary)) = (element.dtype(), element.parts());
    // A real float always has a point or an exponent, so that it does not look like an integer.
    let no_fraction = if dtype.is_complex() { "" } else { ".0" };
    let part = |value| match value {
        Scalar::Float(value) => float(value, Width::of(dtype), precision, no_fraction),
        exact => exact.to_string(),
    };
    if !dtype.is_complex() {
        part(real)
    } else if real.to_f64().to_bits() == 0 {
        format!("{}j", part(imaginary))
    } else {
        format!("({}{}j)", part(real), signed(&part(imaginary), true))
    }
}

fn float(value: f64, width: Width, precision: Option<usize>, no_fraction: &str) -> String {
    if let Some(name) = special_name(value) {
        return name.to_owned();
    }
    let too_large = if width == Width::Single { 1e6 } else { 1e16 };
    let is_scientific = value != 0.0 && !(1e-4..too_large).contains(&value.abs());
    let digits = Notation { width, is_scientific }.trimmed(value, precision.unwrap_or(usize::MAX));
    let point = match (digits.fraction.is_empty(), is_scientific) {
        (false, _) => ".",
        (true, false) => no_fraction,
        (true, true) => "",
    };
    format!("{}{point}{}{}", digits.whole, digits.fraction, digits.suffix(2))
}

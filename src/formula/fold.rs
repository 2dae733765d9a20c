//! Operators between literals, with Python's semantics: exact integers, and errors where Python
//! raises one. Powers use the strict kernels, so that no result depends on the platform's libm.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Pow, Signed, ToPrimitive, Zero};

use super::literal::{Literal, check_bits};
use crate::{Complex, Error, Math, Result, bail, error};

type Complex64 = Complex<f64>;

pub(super) fn unary(symbol: &str, operand: &Literal) -> Result<Literal> {
    Ok(match (symbol, operand.to_int(), operand) {
        ("-", Some(value), _) => Literal::Int(-value),
        ("~", Some(value), _) => Literal::Int(!value),
        (_, Some(value), _) => Literal::Int(value),
        ("-", _, Literal::Float(value)) => Literal::Float(-value),
        ("-", _, Literal::Complex(value)) => Literal::Complex(-value),
        ("+", ..) => operand.clone(),
        _ => bail!(Type, "`{symbol}` is not defined for {operand}"),
    })
}

pub(super) fn binary(symbol: &str, a: &Literal, b: &Literal) -> Result<Literal> {
    let is_complex = [a, b].iter().any(|operand| matches!(operand, Literal::Complex(_)));
    let result = if matches!(symbol, "==" | "!=" | "<" | "<=" | ">" | ">=") && !is_complex {
        Some(Literal::Bool(holds(symbol, compare(a, b))))
    } else if let (Some(x), Some(y)) = (a.to_int(), b.to_int()) {
        match (integers(symbol, x, y)?, symbol, a, b) {
            (Literal::Int(bit), "&" | "|" | "^", Literal::Bool(_), Literal::Bool(_)) => {
                Some(Literal::Bool(bit.is_one()))
            }
            (result, ..) => Some(result),
        }
    } else if is_complex {
        complexes(symbol, a.to_complex()?, b.to_complex()?)?
    } else {
        floats(symbol, a.to_complex()?.re, b.to_complex()?.re)?
    };
    result.ok_or_else(|| error!(Type, "`{symbol}` is not defined for {a} and {b}"))
}

/// Compares real numbers exactly, even a float with an integer that no float holds.
fn compare(a: &Literal, b: &Literal) -> Option<Ordering> {
    let exact = |number: &Literal| match *number {
        Literal::Float(value) => BigRational::from_float(value).ok_or(value),
        _ => number.to_int().map(BigRational::from).ok_or(f64::NAN),
    };
    match (exact(a), exact(b)) {
        (Ok(a), Ok(b)) => a.partial_cmp(&b),
        // Beside an infinity or a NaN, any finite number behaves as zero does.
        (a, b) => a.err().unwrap_or(0.0).partial_cmp(&b.err().unwrap_or(0.0)),
    }
}

fn holds(comparison: &str, order: Option<Ordering>) -> bool {
    match order {
        Some(Ordering::Less) => matches!(comparison, "<" | "<=" | "!="),
        Some(Ordering::Equal) => matches!(comparison, "==" | "<=" | ">="),
        Some(Ordering::Greater) => matches!(comparison, ">" | ">=" | "!="),
        None => comparison == "!=",
    }
}

fn division_by_zero() -> Error {
    error!(Value, "division by zero between literals; write `inf` or `nan` for those values")
}

pub(super) fn overflow() -> Error {
    error!(Value, "the result is too large for a float")
}

fn integers(symbol: &str, a: BigInt, b: BigInt) -> Result<Literal> {
    let count = b.to_u64().unwrap_or(u64::MAX);
    Literal::int(match symbol {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" | "//" | "%" if b.is_zero() => return Err(division_by_zero()),
        "/" => {
            let sign = if a.is_negative() == b.is_negative() { 1.0 } else { -1.0 };
            let quotient = BigRational::new_raw(a.abs(), b.abs()).to_f64();
            let quotient = quotient.filter(|quotient| quotient.is_finite()).ok_or_else(overflow)?;
            return Ok(Literal::Float(sign * quotient));
        }
        "//" => a.div_floor(&b),
        "%" => a.mod_floor(&b),
        "**" if b.is_negative() => {
            return real_power(Literal::Int(a).to_complex()?.re, Literal::Int(b).to_complex()?.re);
        }
        "**" if a.bits() <= 1 && count > 2 => Pow::pow(a, if b.is_odd() { 1_u8 } else { 2 }),
        "**" => {
            check_bits(a.bits().saturating_sub(1).saturating_mul(count))?;
            Pow::pow(a, count)
        }
        "<<" | ">>" if b.is_negative() => bail!(Value, "cannot shift by the negative count {b}"),
        "<<" if a.is_zero() => a,
        "<<" => {
            check_bits(count)?;
            a << count
        }
        ">>" => &a >> count.min(a.bits()),
        "&" => a & b,
        "|" => a | b,
        _ => a ^ b,
    })
}

fn floats(symbol: &str, a: f64, b: f64) -> Result<Option<Literal>> {
    Ok(Some(Literal::Float(match symbol {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" | "//" | "%" if b == 0.0 => return Err(division_by_zero()),
        "/" => a / b,
        "//" => Math::default().divmod(a, b).0,
        "%" => Math::default().divmod(a, b).1,
        "**" => return real_power(a, b).map(Some),
        _ => return Ok(None),
    })))
}

fn real_power(base: f64, exponent: f64) -> Result<Literal> {
    let are_finite = base.is_finite() && exponent.is_finite();
    match Math::default().pow(base, exponent) {
        power if power.is_finite() || !are_finite => Ok(Literal::Float(power)),
        _ if base == 0.0 => Err(division_by_zero()),
        power if power.is_nan() => {
            complex_power(base.into(), exponent.into()).map(Literal::Complex)
        }
        _ => Err(overflow()),
    }
}

fn complexes(symbol: &str, a: Complex64, b: Complex64) -> Result<Option<Literal>> {
    Ok(Some(match symbol {
        "+" => Literal::Complex(a + b),
        "-" => Literal::Complex(a - b),
        "*" => Literal::Complex(a * b),
        "/" => Literal::Complex(complex_quotient(a, b)?),
        "**" => Literal::Complex(complex_power(a, b)?),
        "==" => Literal::Bool(a == b),
        "!=" => Literal::Bool(a != b),
        _ => return Ok(None),
    }))
}

/// Smith's method, which divides through by the larger part of `b`.
fn complex_quotient(a: Complex64, b: Complex64) -> Result<Complex64> {
    if b.is_zero() {
        Err(division_by_zero())
    } else if b.re.abs() >= b.im.abs() {
        let ratio = b.im / b.re;
        Ok(Complex::new(a.re + a.im * ratio, a.im - a.re * ratio) / (b.re + b.im * ratio))
    } else {
        let ratio = b.re / b.im;
        Ok(Complex::new(a.re * ratio + a.im, a.im * ratio - a.re) / (b.re * ratio + b.im))
    }
}

/// Small integer powers are products, so that `1j ** 2` is exactly -1.
fn complex_power(base: Complex64, exponent: Complex64) -> Result<Complex64> {
    let power = if exponent.im == 0.0 && exponent.re.fract() == 0.0 && exponent.re.abs() <= 100.0 {
        let product = base.powu(exponent.re.abs() as u32);
        if exponent.re < 0.0 { complex_quotient(Complex::one(), product)? } else { product }
    } else if base.is_zero() {
        (exponent.im == 0.0 && exponent.re > 0.0)
            .then(Complex::zero)
            .ok_or_else(division_by_zero)?
    } else {
        let m = Math::default();
        let (radius, angle) = (m.hypot(base.re, base.im), m.atan2(base.im, base.re));
        let length = m.pow(radius, exponent.re) / m.exp(angle * exponent.im);
        let (sine, cosine) = m.sincos(angle * exponent.re + exponent.im * m.log(radius));
        Complex::new(length * cosine, length * sine)
    };
    if power.is_infinite() { Err(overflow()) } else { Ok(power) }
}

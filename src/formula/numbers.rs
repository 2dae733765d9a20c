//! The arithmetic behind Python's functions of numbers, where no kernel has it. What Python
//! computes exactly is exact here, and the rest uses the strict kernels.

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{FromPrimitive, One, Pow, Signed, ToPrimitive, Zero};

use super::fold::overflow;
use super::literal::{Literal, MAX_BITS, check_bits};
use crate::{Error, Math, Result, bail, error};

/// Any finite float is a whole number of units of `2**-FRACTION_BITS`, with 64 bits to spare.
const FRACTION_BITS: usize = 1074 + 64;

/// It bounds the time of `pow(a, b, modulus)`, which is cubic in the bits.
const MOST_MODULAR_BITS: u64 = 1024;

pub(super) fn outside_domain() -> Error {
    error!(Value, "the argument is outside the function's domain, which is an error in Python")
}

/// `result`, unless it is a NaN or an infinity that the arguments do not explain.
pub(super) fn checked(arguments: &[f64], result: f64) -> Result<Literal> {
    if result.is_nan() && !arguments.iter().any(|x| x.is_nan()) {
        return Err(outside_domain());
    } else if result.is_infinite() && arguments.iter().all(|x| x.is_finite()) {
        bail!(Value, "the result is infinite or too large for a float");
    }
    Ok(Literal::Float(result))
}

/// The integer that `to_whole` makes of a real number.
pub(super) fn whole(number: &Literal, to_whole: fn(f64) -> f64) -> Result<Literal> {
    let integer = match number.to_int() {
        Some(integer) => Some(integer),
        None => BigInt::from_f64(to_whole(number.to_real()?)),
    };
    integer.map(Literal::Int).ok_or_else(|| error!(Value, "cannot convert {number} to an integer"))
}

fn nearest_float(numerator: BigInt, denominator: BigInt) -> Result<f64> {
    let quotient = BigRational::new_raw(numerator, denominator).to_f64();
    quotient.filter(|quotient| quotient.is_finite()).ok_or_else(overflow)
}

/// The integer nearest to a quotient with a positive denominator, ties to even.
fn nearest_integer(numerator: &BigInt, denominator: &BigInt) -> BigInt {
    let (below, rest) = numerator.div_mod_floor(denominator);
    let twice = rest << 1_u8;
    let is_up = twice > *denominator || twice == *denominator && below.is_odd();
    below + u8::from(is_up)
}

/// The finite `x`, in units of `2**-FRACTION_BITS`.
fn to_units(x: f64) -> BigInt {
    let (fraction, exponent) = Math::default().frexp(x);
    let digits = BigInt::from(Math::default().ldexp(fraction, 53) as i64);
    digits << (FRACTION_BITS as i32 + exponent - 53)
}

fn one_in_units() -> BigInt {
    BigInt::one() << FRACTION_BITS
}

/// `round(number, digits)`, which rounds the exact value and not its product with a power of ten.
pub(super) fn round(number: &Literal, digits: isize) -> Result<Literal> {
    // No number has more digits than these on either side of the point.
    let power = |most: usize| Pow::pow(BigInt::from(10), digits.unsigned_abs().min(most));
    if let Some(integer) = number.to_int() {
        let unit =
            power(if digits < 0 { integer.bits().min(MAX_BITS) as usize / 3 + 2 } else { 0 });
        return Literal::int(nearest_integer(&integer, &unit) * unit);
    }
    let (x, scale) = (number.to_real()?, power(400));
    let rounded = if !x.is_finite() {
        x
    } else if digits < 0 {
        let count = nearest_integer(&to_units(x), &(one_in_units() * &scale));
        nearest_float(count * scale, BigInt::one())?
    } else {
        nearest_float(nearest_integer(&(to_units(x) * &scale), &one_in_units()), scale)?
    };
    Ok(Literal::Float(rounded.copysign(x)))
}

/// IEEE 754's remainder, whose quotient is the nearest integer.
pub(super) fn remainder(x: f64, y: f64) -> f64 {
    if !x.is_finite() || y.is_nan() || y == 0.0 {
        return f64::NAN;
    } else if y.is_infinite() {
        return x;
    }
    let (dividend, divisor) = (to_units(x), to_units(y.abs()));
    let rest = &dividend - nearest_integer(&dividend, &divisor) * divisor;
    let rest = nearest_float(rest, one_in_units()).expect("it is smaller than the divisor");
    if rest == 0.0 { rest.copysign(x) } else { rest }
}

/// The Euclidean norm, rounded once.
pub(super) fn hypot(sides: &[f64]) -> f64 {
    if sides.iter().any(|side| side.is_infinite()) {
        return f64::INFINITY;
    } else if sides.iter().any(|side| side.is_nan()) {
        return f64::NAN;
    }
    let squares: BigInt = sides.iter().map(|&side| Pow::pow(to_units(side), 2_u8)).sum();
    nearest_float(squares.sqrt(), one_in_units()).unwrap_or(f64::INFINITY)
}

/// The sum, rounded once.
pub(super) fn fsum(terms: &[f64]) -> f64 {
    if terms.iter().any(|term| !term.is_finite()) {
        return terms.iter().filter(|term| !term.is_finite()).sum();
    }
    let total = terms.iter().map(|&term| to_units(term)).sum();
    nearest_float(total, one_in_units()).unwrap_or(f64::INFINITY)
}

/// A logarithm, also of an integer that is too large for a float.
pub(super) fn logarithm(number: &Literal, log: fn(&Math, f64) -> f64) -> Result<f64> {
    let m = Math::default();
    match (number.to_real(), number.to_int()) {
        (Ok(x), _) if x > 0.0 || x.is_nan() => Ok(log(&m, x)),
        (Err(_), Some(huge)) if huge.is_positive() => {
            let bits = huge.bits();
            let fraction = nearest_float(huge, BigInt::one() << bits)?;
            Ok(log(&m, fraction) + log(&m, 2.0) * bits as f64)
        }
        (Err(error), None) => Err(error),
        _ => Err(outside_domain()),
    }
}

/// Exact at the whole numbers whose result a float holds exactly.
pub(super) fn gamma(m: &Math, x: f64) -> f64 {
    if (1.0..=23.0).contains(&x) && m.trunc(x) == x {
        return (1..x as u32).map(f64::from).product();
    }
    m.gamma(x)
}

/// `n * (n - 1) * …`, of `count` factors.
pub(super) fn falling_product(n: &BigInt, count: &BigInt) -> Result<BigInt> {
    if n.is_negative() || count.is_negative() {
        return Err(outside_domain());
    } else if count > n {
        return Ok(BigInt::zero());
    }
    (0..count.to_u64().unwrap_or(u64::MAX)).try_fold(BigInt::one(), |product, taken| {
        check_bits(product.bits()).map(|()| product * (n - taken))
    })
}

/// `pow(base, exponent, modulus)`, which has the modulus's sign.
pub(super) fn modular_power(base: &BigInt, exponent: &BigInt, modulus: &BigInt) -> Result<BigInt> {
    if modulus.is_zero() {
        bail!(Value, "the modulus cannot be 0");
    } else if exponent.bits().max(modulus.bits()) > MOST_MODULAR_BITS {
        bail!(Value, "a modulus and its exponent have at most {MOST_MODULAR_BITS} bits");
    }
    let mut base = base.mod_floor(&modulus.abs());
    if exponent.is_negative() {
        let inverse = base.modinv(&modulus.abs());
        base = inverse.ok_or_else(|| error!(Value, "the base has no inverse for this modulus"))?;
    }
    Ok(base.modpow(&exponent.abs(), modulus))
}

//! Python's own functions. Of numbers they give what Python gives, which is weak.

use super::super::call::Call;
use super::super::functions::builtin;
use super::super::literal::Literal;
use super::super::term::{Origin, Term, Value};
use super::super::{fold, numbers};
use crate::{Complex, DType, Math, Result};

/// Python's own types, which `convert` calls.
pub const TYPES: &str = "bool|complex|float|int";

/// Whether Python would have a number of its own here, and not an array.
pub(super) fn is_number(term: &Term) -> bool {
    matches!(term.value, Value::Number(_) | Value::Foreign(_, Origin::Python))
}

/// Takes the arguments, if they are all literals and none has a keyword.
fn take_literals(call: &mut Call, counts: &[usize]) -> Option<Vec<Literal>> {
    let literal = |term: &Term| match &term.value {
        Value::Number(number) => Some(number.clone()),
        _ => None,
    };
    let fits = call.keywords.is_empty() && counts.contains(&call.positional.len());
    let literals = call.positional.iter().map(literal).collect::<Option<_>>().filter(|_| fits)?;
    call.positional.clear();
    Some(literals)
}

pub(super) fn abs(call: &mut Call) -> Result<Value> {
    Ok(Value::Number(match take_literals(call, &[1]).as_deref() {
        Some([Literal::Complex(z)]) => numbers::checked(&[z.re, z.im], Math::default().cabs(*z))?,
        Some([Literal::Float(x)]) => Literal::Float(x.abs()),
        Some([integer]) => Literal::Int(integer.to_integer()?.magnitude().clone().into()),
        _ => return builtin(call),
    }))
}

pub(super) fn pow(call: &mut Call) -> Result<Value> {
    Ok(Value::Number(match take_literals(call, &[2, 3]).as_deref() {
        Some([base, exponent]) => fold::binary("**", base, exponent)?,
        Some([base, exponent, modulus]) => Literal::Int(numbers::modular_power(
            &base.to_integer()?,
            &exponent.to_integer()?,
            &modulus.to_integer()?,
        )?),
        _ => return builtin(call),
    }))
}

/// Without digits it gives an integer, also of one of NumPy's scalars.
pub(super) fn round(call: &mut Call) -> Result<Value> {
    let has_digits = call.peek(1, "ndigits").is_some_and(|term| !matches!(term.value, Value::None));
    let is_pythons = call.keywords.iter().all(|(keyword, ..)| *keyword == "ndigits");
    let number = match call.positional.front() {
        Some(term) if is_pythons && (!has_digits || is_number(term)) => {
            call.builder.constant(term)?
        }
        _ => None,
    };
    let Some(number) = number.filter(|number| !matches!(number, Literal::Complex(_))) else {
        return builtin(call);
    };
    call.required("number")?;
    Ok(Value::Number(match call.optional("ndigits", Term::bound)? {
        Some(digits) => numbers::round(&number, digits)?,
        None => numbers::whole(&number, f64::round_ties_even)?,
    }))
}

/// `min` or `max` of several constants, or of one list of them: the first that no later one beats.
pub(super) fn extreme(call: &mut Call) -> Result<Option<Value>> {
    let items: &[Term] = match &*call.positional.make_contiguous() {
        _ if !call.keywords.is_empty() => return Ok(None),
        [Term { value: Value::List(items) | Value::Tuple(items), .. }] => items,
        [_] => return Ok(None),
        several => several,
    };
    let beats = if call.name == "min" { "<" } else { ">" };
    let mut best: Option<(Literal, &Term)> = None;
    for item in items {
        let number = match call.builder.constant(item)? {
            None | Some(Literal::Complex(_)) => return Ok(None),
            Some(number) => number,
        };
        let compared = best.as_ref().map(|(best, _)| fold::binary(beats, &number, best));
        if !matches!(compared.transpose()?, Some(Literal::Bool(false))) {
            best = Some((number, item));
        }
    }
    let best = best.map(|(_, item)| item.value.clone());
    Ok(best.inspect(|_| call.positional.clear()))
}

/// `float`, `int`, `bool` or `complex`, whose type is `dtype`. Of an array with axes it is a cast.
pub fn convert(call: &mut Call, term: Term, dtype: DType) -> Result<Value> {
    let number = match (call.name, &term.value, call.builder.constant(&term)?) {
        ("float", Value::Text(text), _) => match text.trim().parse() {
            Ok(value) => Literal::Float(value),
            Err(_) => return term.expected("a number"),
        },
        ("float" | "int", _, Some(Literal::Complex(_))) => return term.expected("a real number"),
        ("float", _, Some(number)) => Literal::Float(number.to_real()?),
        ("int", _, Some(number)) => numbers::whole(&number, f64::trunc)?,
        ("bool", _, Some(number)) => fold::binary("!=", &number, &Literal::Bool(false))?,
        (.., Some(number)) => Literal::Complex(match call.optional("imag", Term::real)? {
            Some(im) => Complex::new(number.to_real()?, im.0.to_f64()),
            None => number.to_complex()?,
        }),
        (.., None) => {
            let node = call.builder.as_array(term, Some(dtype))?;
            let is_scalar = call.builder.type_and_shape(node)?.1.is_empty();
            return Ok(Value::Array(node).with_origin(is_scalar.then_some(Origin::Python)));
        }
    };
    Ok(Value::Number(number))
}

//! Python's `math`, whose functions take numbers and give weak ones.
//!
//! Constants are computed here. A value that comes from the inputs, as in `math.sqrt(a.var())`,
//! goes to the built-in function in float64 where that means the same.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::super::call::Call;
use super::super::fold;
use super::super::functions::{self, Table};
use super::super::literal::{Literal, check_bits};
use super::super::numbers::{self, checked, falling_product, outside_domain};
use super::super::span::refuse;
use super::super::term::{Term, Value};
use super::conversion::converted;
use super::{KEYWORD_ONLY, with_default_type};
use crate::error::counted;
use crate::typing::untyped::{Action, NodeId, Statistic};
use crate::{DType, Math, Result};

pub(super) const FUNCTIONS: Table = &[
    ("acos", |call| unary(call, Math::acos)),
    ("acosh", |call| unary(call, Math::acosh)),
    ("asin", |call| unary(call, Math::asin)),
    ("asinh", |call| unary(call, Math::asinh)),
    ("atan", |call| unary(call, Math::atan)),
    ("atanh", |call| unary(call, Math::atanh)),
    ("cbrt", |call| unary(call, Math::cbrt)),
    ("cos", |call| unary(call, Math::cos)),
    ("cosh", |call| unary(call, Math::cosh)),
    ("erf", |call| unary(call, Math::erf)),
    ("erfc", |call| unary(call, Math::erfc)),
    ("exp", |call| unary(call, Math::exp)),
    ("exp2", |call| unary(call, Math::exp2)),
    ("expm1", |call| unary(call, Math::expm1)),
    ("fabs", |call| unary(call, Math::abs)),
    ("gamma", |call| unary(call, numbers::gamma)),
    ("lgamma", |call| unary(call, Math::lgamma)),
    ("log1p", |call| unary(call, Math::log1p)),
    ("sin", |call| unary(call, Math::sin)),
    ("sinh", |call| unary(call, Math::sinh)),
    ("sqrt", |call| unary(call, Math::sqrt)),
    ("tan", |call| unary(call, Math::tan)),
    ("tanh", |call| unary(call, Math::tanh)),
    ("degrees", |call| reals(call, 1..=1, |x| Ok(Literal::Float(x[0] * (180.0 / PI))))),
    ("radians", |call| reals(call, 1..=1, |x| Ok(Literal::Float(x[0] * (PI / 180.0))))),
    ("isfinite", |call| reals(call, 1..=1, |x| Ok(Literal::Bool(x[0].is_finite())))),
    ("isinf", |call| reals(call, 1..=1, |x| Ok(Literal::Bool(x[0].is_infinite())))),
    ("isnan", |call| reals(call, 1..=1, |x| Ok(Literal::Bool(x[0].is_nan())))),
    ("atan2", |call| binary(call, Math::atan2)),
    ("copysign", |call| binary(call, Math::copysign)),
    ("fmod", |call| binary(call, Math::fmod)),
    ("pow", |call| binary(call, Math::pow)),
    ("nextafter", |call| {
        reals(call, 2..=2, |x| Ok(Literal::Float(Math::default().nextafter(x[0], x[1]))))
    }),
    ("fma", |call| reals(call, 3..=3, |x| checked(x, Math::default().fma(x[0], x[1], x[2])))),
    ("hypot", |call| reals(call, ANY, |x| checked(x, numbers::hypot(x)))),
    ("log", log),
    ("log2", |call| logarithm(call, Math::log2)),
    ("log10", |call| logarithm(call, Math::log10)),
    ("ldexp", ldexp),
    ("frexp|modf", split),
    ("ceil", |call| whole(call, f64::ceil)),
    ("floor", |call| whole(call, f64::floor)),
    ("trunc", |call| whole(call, f64::trunc)),
    ("remainder", remainder),
    ("isclose", isclose),
    ("gcd", |call| integers(call, ANY, |all| Ok(all.iter().fold(BigInt::zero(), |a, b| a.gcd(b))))),
    ("lcm", |call| integers(call, ANY, lcm)),
    ("isqrt", |call| integers(call, 1..=1, isqrt)),
    ("factorial", |call| integers(call, 1..=1, |n| falling_product(&n[0], &n[0]))),
    ("perm", |call| integers(call, 1..=2, |n| falling_product(&n[0], &n[n.len() - 1]))),
    ("comb", |call| integers(call, 2..=2, comb)),
    ("prod", prod),
    ("fsum", fsum),
];

const ANY: RangeInclusive<usize> = 0..=usize::MAX;

fn all_constant(call: &mut Call, terms: &[Term]) -> Result<Option<Vec<Literal>>> {
    terms.iter().map(|term| call.builder.constant(term)).collect()
}

/// Takes the positional arguments if they are all constants. Arrays with axes are refused.
fn constants(call: &mut Call, counts: RangeInclusive<usize>) -> Result<Option<Vec<Literal>>> {
    let (name, terms) = (call.name, Vec::from(call.positional.clone()));
    if !counts.contains(&terms.len()) {
        let nearest = terms.len().clamp(*counts.start(), *counts.end());
        refuse!(call.span, "{name} takes {}, not {}", counted(nearest, "argument"), terms.len());
    }
    for term in terms.iter().filter(|term| !matches!(term.value, Value::Number(_))) {
        let node = call.builder.array(term.clone())?;
        if !call.builder.type_and_shape(node)?.1.is_empty() {
            refuse!(term.span, "`math.{name}` takes numbers, not arrays{}", numpys(name));
        }
    }
    let constants = all_constant(call, &terms)?;
    if constants.is_some() {
        call.positional.clear();
    }
    Ok(constants)
}

/// The advice to write the same thing for arrays.
fn numpys(name: &str) -> String {
    match name {
        "remainder" => "; write `a - b * rint(a / b)`, or `a % b` for NumPy's remainder".into(),
        "pow" => "; write `np.float_power`".into(),
        "ceil" | "floor" | "trunc" => format!("; write `np.{name}(a).astype(int)`"),
        "fsum" => "; write `np.sum`".into(),
        _ if functions::exists(name, &[]) => format!("; write `np.{name}`"),
        _ => String::new(),
    }
}

/// The arguments of a function that no built-in one can stand in for.
fn only_constants(call: &mut Call, counts: RangeInclusive<usize>) -> Result<Vec<Literal>> {
    constants(call, counts)?.map_or_else(|| needs_constants(call), Ok)
}

fn needs_constants<T>(call: &Call) -> Result<T> {
    let name = call.name;
    refuse!(call.span, "`math.{name}` takes only constants in a formula{}", numpys(name))
}

/// The built-in function, on what Python would make floats of.
fn of_inputs(call: &mut Call) -> Result<Value> {
    converted(call, |call, terms| {
        let floats = if call.name == "ldexp" { 1 } else { terms.len() };
        let convert = |(index, term): (usize, Term)| -> Result<NodeId> {
            let node = call.builder.array(term)?;
            if index < floats {
                call.cast(node, call.builder.fp64.widest_float())
            } else {
                Ok(node)
            }
        };
        terms.into_iter().enumerate().map(convert).collect()
    })
}

fn to_reals(numbers: &[Literal]) -> Result<Vec<f64>> {
    numbers.iter().map(Literal::to_real).collect()
}

fn reals(
    call: &mut Call,
    counts: RangeInclusive<usize>,
    function: impl FnOnce(&[f64]) -> Result<Literal>,
) -> Result<Value> {
    match constants(call, counts)? {
        Some(numbers) => function(&to_reals(&numbers)?).map(Value::Number),
        None => of_inputs(call),
    }
}

fn unary(call: &mut Call, function: fn(&Math, f64) -> f64) -> Result<Value> {
    reals(call, 1..=1, |x| checked(x, function(&Math::default(), x[0])))
}

fn binary(call: &mut Call, function: fn(&Math, f64, f64) -> f64) -> Result<Value> {
    reals(call, 2..=2, |x| checked(x, function(&Math::default(), x[0], x[1])))
}

fn logarithm(call: &mut Call, log: fn(&Math, f64) -> f64) -> Result<Value> {
    match constants(call, 1..=1)? {
        Some(x) => Ok(Value::Number(Literal::Float(numbers::logarithm(&x[0], log)?))),
        None => of_inputs(call),
    }
}

fn log(call: &mut Call) -> Result<Value> {
    let Some(base) = call.positional.remove(1) else { return logarithm(call, Math::log) };
    let above = logarithm(call, Math::log)?;
    call.positional.push_back(base);
    match [above, logarithm(call, Math::log)?] {
        [Value::Number(a), Value::Number(b)] => fold::binary("/", &a, &b).map(Value::Number),
        both => {
            let [a, b] = both.map(|value| call.builder.array(Term { value, span: call.span }));
            call.compute("divide", &[a?, b?]).map(Value::Array)
        }
    }
}

fn ldexp(call: &mut Call) -> Result<Value> {
    let Some(given) = constants(call, 2..=2)? else { return of_inputs(call) };
    let (x, count) = (given[0].to_real()?, given[1].to_integer()?);
    let count = count.to_i32().unwrap_or(if count.is_negative() { i32::MIN } else { i32::MAX });
    checked(&[x], Math::default().ldexp(x, count)).map(Value::Number)
}

fn split(call: &mut Call) -> Result<Value> {
    let Some(given) = constants(call, 1..=1)? else {
        let mut parts = Term { value: of_inputs(call)?, span: call.span }.items()?;
        if call.name == "frexp" {
            let exponent = call.builder.array(parts[1].clone())?;
            parts[1].value = Value::Array(call.cast(exponent, DType::Int64)?);
        }
        return Ok(Value::Results(parts, &[]));
    };
    let (m, x) = (Math::default(), given[0].to_real()?);
    let parts = match call.name {
        "frexp" => [Literal::Float(m.frexp(x).0), Literal::Int(m.frexp(x).1.into())],
        _ => <[f64; 2]>::from(m.modf(x)).map(Literal::Float),
    };
    let parts = parts.map(|part| Term { value: Value::Number(part), span: call.span });
    Ok(Value::Results(parts.into(), &[]))
}

/// Python's integers have no bound, so no array's type holds the result for every input.
fn whole(call: &mut Call, to_whole: fn(f64) -> f64) -> Result<Value> {
    numbers::whole(&only_constants(call, 1..=1)?[0], to_whole).map(Value::Number)
}

fn remainder(call: &mut Call) -> Result<Value> {
    let x = to_reals(&only_constants(call, 2..=2)?)?;
    checked(&x, numbers::remainder(x[0], x[1])).map(Value::Number)
}

/// Unlike NumPy's, it is symmetric, and has no absolute tolerance by default.
fn isclose(call: &mut Call) -> Result<Value> {
    let x = to_reals(&only_constants(call, 2..=2)?)?;
    let mut tolerance = |name, default| match call.keyword(name, Term::real)? {
        Some(given) if given.0.to_f64() < 0.0 => Err(outside_domain()),
        given => Ok(given.map_or(default, |given| given.0.to_f64())),
    };
    let (relative, absolute) = (tolerance("rel_tol", 1e-9)?, tolerance("abs_tol", 0.0)?);
    let allowed = absolute.max(relative * x[0].abs().max(x[1].abs()));
    let is_near = x.iter().all(|x| x.is_finite()) && (x[0] - x[1]).abs() <= allowed;
    Ok(Value::Number(Literal::Bool(x[0] == x[1] || is_near)))
}

fn integers(
    call: &mut Call,
    counts: RangeInclusive<usize>,
    function: fn(&[BigInt]) -> Result<BigInt>,
) -> Result<Value> {
    match constants(call, counts)? {
        Some(given) => {
            let given = given.iter().map(Literal::to_integer).collect::<Result<Vec<_>>>()?;
            Literal::int(function(&given)?).map(Value::Number)
        }
        None if matches!(call.name, "gcd" | "lcm") => {
            with_default_type(call, KEYWORD_ONLY, DType::Int64)
        }
        None => needs_constants(call),
    }
}

fn lcm(all: &[BigInt]) -> Result<BigInt> {
    all.iter().try_fold(BigInt::one(), |multiple, next| {
        check_bits(multiple.bits()).map(|()| multiple.lcm(next))
    })
}

fn isqrt(n: &[BigInt]) -> Result<BigInt> {
    if n[0].is_negative() { Err(outside_domain()) } else { Ok(n[0].sqrt()) }
}

fn comb(given: &[BigInt]) -> Result<BigInt> {
    let (n, k) = (&given[0], &given[1]);
    if k > n {
        return falling_product(n, k);
    }
    let k = k.clone().min(n - k);
    Ok(falling_product(n, &k)? / falling_product(&k, &k)?)
}

/// The items of the first argument, if it is a list of constants.
fn listed_constants(call: &mut Call) -> Result<Option<Vec<Literal>>> {
    let Some(Term { value: Value::List(items) | Value::Tuple(items), .. }) =
        call.positional.front().cloned()
    else {
        return Ok(None);
    };
    let constants = all_constant(call, &items)?;
    call.positional.pop_front_if(|_| constants.is_some());
    Ok(constants)
}

fn prod(call: &mut Call) -> Result<Value> {
    let Some(factors) = listed_constants(call)? else {
        // Python multiplies the rows of an array, in their own type.
        let array = call.array("iterable")?;
        let dtype = Some(call.builder.type_and_shape(array)?.0).filter(|&of| of != DType::Bool);
        let (statistic, axes) = (Statistic::Prod, Some(vec![0]));
        call.origin = None;
        let action = Action::Reduce { statistic, axes, keepdims: false, dtype };
        return call.give(action, &[array]);
    };
    let start = call.keyword("start", |term| term.number().map(|start| start.0.into()))?;
    let multiply = |product, factor| fold::binary("*", &product, factor);
    factors.iter().try_fold(start.unwrap_or(Literal::Int(1.into())), multiply).map(Value::Number)
}

fn fsum(call: &mut Call) -> Result<Value> {
    let Some(terms) = listed_constants(call)? else { return needs_constants(call) };
    let terms = to_reals(&terms)?;
    checked(&terms, numbers::fsum(&terms)).map(Value::Number)
}

//! Arithmetic, rounding, comparison and the like on real numbers. Integers use these too, unless
//! they have a rule of their own.

use rug::Float;
use ufunctor::DType;

use super::{Table, number};
use crate::format::Format;

pub(super) const REAL: Table<Float> = oracles! { Float, _format;
    add: |a, b| a + b;
    subtract: |a, b| a - b;
    multiply: |a, b| a * b;
    divide: |a, b| a / b;
    fma: |a, b, c| a.mul_add(&b, &c);
    floor_divide: |a, b| floor_divide(a, b);
    remainder: |a, b| remainder(a, b);
    fmod: |a, b| a % b;
    divmod: |a, b| floor_divide(a, b), |a, b| remainder(a, b);
    negative: |x| -x;
    positive: |x| x;
    abs: |x| x.abs();
    fabs: |x| x.abs();
    sign: |x| if x.is_zero() { number(0) } else { x.signum() };
    square: |x| x.square();
    reciprocal: |x| x.recip();
    sqrt: |x| x.sqrt();
    heaviside: |x, at_zero| if x.is_zero() { at_zero } else { (x.signum() + 1u8) / 2u8 };
    addcmul: |a, b, c| a + b * c;
    addcdiv: |a, b, c| a + b / c;
    lerp: |start, end, weight| weight * (end - &start) + start;

    ceil: |x| x.ceil();
    floor: |x| x.floor();
    trunc: |x| x.trunc();
    rint: |x| x.round_even();
    round: |x, decimals| round(x, &decimals);
    frac: |x| x.clone() - x.trunc();
    modf: |x| x.fract(), |x| x.trunc();

    isfinite: |x| x.is_finite();
    isinf: |x| x.is_infinite();
    isnan: |x| x.is_nan();
    isposinf: |x| x == f64::INFINITY;
    isneginf: |x| x == f64::NEG_INFINITY;
    signbit: |x| x.is_sign_negative();
    copysign: |x, sign| x.copysign(&sign);
    nextafter: |from, to| nextafter(from, to, _format);
    spacing: |x| spacing(x, _format);
    ldexp: |x, n| x << n.to_f64().clamp(-1e4, 1e4) as i32;
    frexp: |x| x.clone() >> x.get_exp().unwrap_or(0), |x| number(x.get_exp().unwrap_or(0));
    nan_to_num: |x, nan, posinf, neginf| nan_to_num(x, [&nan, &posinf, &neginf], _format);

    equal: |a, b| a == b;
    not_equal: |a, b| a != b;
    less: |a, b| a < b;
    less_equal: |a, b| a <= b;
    greater: |a, b| a > b;
    greater_equal: |a, b| a >= b;
    isclose: |a, b, rtol, atol, equal_nan| a == b
        || (!equal_nan.is_zero() && a.is_nan() && b.is_nan())
        || is_near((a - &b).abs(), b.abs(), &rtol, &atol);

    maximum: |a, b| maximum(a, b);
    minimum: |a, b| -maximum(-a, -b);
    fmax: |a, b| a.max(&b);
    fmin: |a, b| a.min(&b);
    clip: |x, min, max| -maximum(-maximum(x, min), -max);
    r#where: |condition, a, b| if condition.is_zero() { b } else { a };

    logical_and: |a, b| !a.is_zero() && !b.is_zero();
    logical_or: |a, b| !a.is_zero() || !b.is_zero();
    logical_xor: |a, b| a.is_zero() != b.is_zero();
    logical_not: |x| x.is_zero();

    real: |x| x;
    imag: |_x| number(0);
    conj: |x| x;
    proj: |x| if x.is_infinite() { x.abs() } else { x }, |_x| number(0);
};

fn remainder(a: Float, b: Float) -> Float {
    let rest = a % &b;
    let has_other_sign = !rest.is_zero() && rest.is_sign_negative() != b.is_sign_negative();
    if has_other_sign { rest + &b } else { rest }.copysign(&b)
}

fn floor_divide(a: Float, b: Float) -> Float {
    let quotient = a.clone() / &b;
    if a.is_infinite() && !b.is_zero() {
        number(f64::NAN)
    } else if b.is_infinite() && a.is_normal() && quotient.is_sign_negative() {
        number(-1)
    } else {
        quotient.floor()
    }
}

pub(super) fn maximum(a: Float, b: Float) -> Float {
    if a.is_nan() || b.is_nan() { number(f64::NAN) } else { a.max(&b) }
}

pub(super) fn is_near(distance: Float, size: Float, rtol: &Float, atol: &Float) -> bool {
    size.is_finite() && distance <= size * rtol + atol
}

pub(super) fn round(x: Float, decimals: &Float) -> Float {
    let scale = decimals.clone().exp10();
    (x * &scale).round_even() / scale
}

pub(super) fn nan_to_num(x: Float, [nan, posinf, neginf]: [&Float; 3], format: Format) -> Float {
    let given = match () {
        () if x.is_finite() => return x,
        () if x.is_nan() => nan,
        () if x > 0 => posinf,
        () => neginf,
    };
    if *given.as_abs() == f64::MAX { number(format.max).copysign(given) } else { given.clone() }
}

fn nextafter(from: Float, to: Float, format: Format) -> Float {
    if from.is_nan() || to.is_nan() {
        return from + to;
    }
    if from == to {
        return to;
    }
    if from.is_infinite() {
        return number(format.max).copysign(&from);
    }
    let direction = (to - &from).signum();
    if from.is_zero() || direction.is_sign_negative() == from.is_sign_negative() {
        (direction << format.step_exponent(&from)) + from
    } else {
        ((direction << format.ulp_exponent(&from)) + &from).copysign(&from)
    }
}

fn spacing(x: Float, format: Format) -> Float {
    let goes_down = x < 0 && format.dtype != DType::Float16;
    let to = number(if goes_down { f64::NEG_INFINITY } else { f64::INFINITY });
    let next = nextafter(x.clone(), to.clone(), format);
    match () {
        () if !x.is_finite() => number(f64::NAN),
        () if *next.as_abs() > format.max => to,
        () => next - x,
    }
}

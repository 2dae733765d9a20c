//! Functions of complex numbers. MPC follows C's Annex G.

use std::cmp::Ordering;

use rug::ops::Pow;
use rug::{Complex, Float};

use super::exact::{is_near, nan_to_num, round};
use super::{Table, WORKING_BITS, number, pi};

pub(super) const COMPLEX: Table<Complex> = oracles! { Complex, _format;
    add: |a, b| a + b;
    subtract: |a, b| a - b;
    multiply: |a, b| a * b;
    divide: |a, b| divide(a, b);
    negative: |z| -z;
    positive: |z| z;
    abs: |z| abs(&z);
    sign: |z| if is_zero(&z) { number(0).into() } else { z.clone() / abs(&z) };
    square: |z| z.square();
    reciprocal: |z| divide(number(1).into(), z);
    addcmul: |a, b, c| a + b * c;
    addcdiv: |a, b, c| a + divide(b, c);
    lerp: |start, end, weight| weight * (end - &start) + start;
    rint: |z| by_parts(z, Float::round_even);
    round: |z, decimals| by_parts(z, |part| round(part, decimals.real()));

    isfinite: |z| z.real().is_finite() && z.imag().is_finite();
    isinf: |z| z.real().is_infinite() || z.imag().is_infinite();
    isnan: |z| is_nan(&z);
    nan_to_num: |z, nan, posinf, neginf|
        by_parts(z, |part| nan_to_num(part, [&nan, &posinf, &neginf].map(Complex::real), _format));

    equal: |a, b| a == b;
    not_equal: |a, b| a != b;
    less: |a, b| order(&a, &b).is_some_and(Ordering::is_lt);
    less_equal: |a, b| order(&a, &b).is_some_and(Ordering::is_le);
    greater: |a, b| order(&a, &b).is_some_and(Ordering::is_gt);
    greater_equal: |a, b| order(&a, &b).is_some_and(Ordering::is_ge);
    isclose: |a, b, rtol, atol, equal_nan| a == b
        || (!is_zero(&equal_nan) && is_nan(&a) && is_nan(&b))
        || is_near(abs(&(a - &b)), abs(&b), rtol.real(), atol.real());

    maximum: |a, b| extreme(a, b, Ordering::is_ge);
    minimum: |a, b| extreme(a, b, Ordering::is_le);
    fmax: |a, b| if is_nan(&b) || order(&a, &b).is_some_and(Ordering::is_ge) { a } else { b };
    fmin: |a, b| if is_nan(&b) || order(&a, &b).is_some_and(Ordering::is_le) { a } else { b };
    clip: |z, min, max| extreme(extreme(z, min, Ordering::is_ge), max, Ordering::is_le);
    r#where: |condition, a, b| if is_zero(&condition) { b } else { a };

    real: |z| z.into_real_imag().0;
    imag: |z| z.into_real_imag().1;
    conj: |z| z.conj();
    angle: |z| z.imag().clone().atan2(z.real());
    proj: |z| proj(z);

    sqrt: |z| Complex::with_val(WORKING_BITS, z).sqrt();
    rsqrt: |z| divide(number(1).into(), z.sqrt());
    pow: |base, exponent| power(base, exponent);
    float_power: |base, exponent| power(base, exponent);
    exp: |z| exp(z);
    exp2: |z| exp(wide(z) * wide(number(2).into()).ln());
    exp10: |z| exp(wide(z) * wide(number(10).into()).ln());
    expm1: |z| expm1(z);
    log: |z| log(z);
    log2: |z| log(z) / number(2).ln();
    log10: |z| log(z) / number(10).ln();
    log1p: |z| log(wide(z) + 1u8);
    sigmoid: |z| divide(number(1).into(), exp(-z) + 1u8);

    sin: |z| from_hyperbolic(z, sinh);
    cos: |z| cosh(z.mul_i(false));
    tan: |z| from_hyperbolic(z, tanh);
    asin: |z| from_hyperbolic(z, asinh);
    acos: |z| acos(z);
    atan: |z| from_hyperbolic(z, atanh);
    sinh: |z| sinh(z);
    cosh: |z| cosh(z);
    tanh: |z| tanh(z);
    asinh: |z| asinh(z);
    acosh: |z| acosh(z);
    atanh: |z| atanh(z);
    sinc: |z| sinc(z);
};

// MPC rounds each part correctly, which takes seconds when one is far smaller than the other. So
// it gets only the special values, and ordinary ones go through real functions that do not cancel.

fn is_ordinary(z: &Complex) -> bool {
    z.real().is_normal() && z.imag().is_normal()
}

fn is_nan(z: &Complex) -> bool {
    z.real().is_nan() || z.imag().is_nan()
}

fn is_zero(z: &Complex) -> bool {
    z.real().is_zero() && z.imag().is_zero()
}

fn abs(z: &Complex) -> Float {
    number(z.real().hypot_ref(z.imag()))
}

fn by_parts(z: Complex, function: impl Fn(Float) -> Float) -> Complex {
    let (re, im) = z.into_real_imag();
    (function(re), function(im)).into()
}

/// `z` with room to add one to it, or to multiply it by a constant and reduce the angle.
fn wide(z: Complex) -> Complex {
    Complex::with_val(1200, z)
}

fn order(a: &Complex, b: &Complex) -> Option<Ordering> {
    Some(a.real().partial_cmp(b.real())?.then(a.imag().partial_cmp(b.imag())?))
}

fn extreme(a: Complex, b: Complex, wins: fn(Ordering) -> bool) -> Complex {
    if is_nan(&a) || order(&a, &b).is_some_and(wins) { a } else { b }
}

fn proj(z: Complex) -> Complex {
    if abs(&z).is_infinite() {
        (number(f64::INFINITY), number(0).copysign(z.imag())).into()
    } else {
        z
    }
}

fn divide(a: Complex, b: Complex) -> Complex {
    let norm = b.real().clone().square() + b.imag().clone().square();
    if norm.is_normal() { a * b.conj() / norm } else { a / b }
}

fn from_hyperbolic(z: Complex, function: fn(Complex) -> Complex) -> Complex {
    function(z.mul_i(false)).mul_i(true)
}

/// `(re * cos(y), im * sin(y))`.
fn turned(re: Float, im: Float, y: &Float) -> Complex {
    (re * number(y.cos_ref()), im * number(y.sin_ref())).into()
}

fn exp(z: Complex) -> Complex {
    let size = number(z.real().exp_ref());
    if is_ordinary(&z) { turned(size.clone(), size, z.imag()) } else { z.exp() }
}

fn expm1(z: Complex) -> Complex {
    let (x, y) = (z.real().clone(), z.imag().clone());
    if x > 1 || !x.is_finite() {
        return exp(z) - 1u8;
    }
    let re = x.exp_m1() * y.clone().cos() - (y / 2u8).sin().square() * 2u8;
    (re, exp(z).into_real_imag().1).into()
}

fn sinh(z: Complex) -> Complex {
    let x = || z.real().clone();
    if is_ordinary(&z) { turned(x().sinh(), x().cosh(), z.imag()) } else { z.sinh() }
}

fn cosh(z: Complex) -> Complex {
    let x = || z.real().clone();
    if is_ordinary(&z) { turned(x().cosh(), x().sinh(), z.imag()) } else { z.cosh() }
}

fn tanh(z: Complex) -> Complex {
    // C23 and the array API keep the zero, which MPC does not.
    if z.real().is_zero() && !z.imag().is_finite() {
        return (z.real().clone(), number(f64::NAN)).into();
    }
    if !is_ordinary(&z) {
        return z.tanh();
    }
    let (x, y) = z.into_real_imag();
    // Every float type has saturated long before, and MPFR has not overflowed yet.
    let x = x.clamp(&-1e4, &1e4);
    let norm = x.clone().sinh().square() + y.clone().cos().square();
    Complex::from(((x * 2u8).sinh(), (y * 2u8).sin())) / (norm * 2u8)
}

fn log(z: Complex) -> Complex {
    if !is_ordinary(&z) {
        return Complex::with_val(WORKING_BITS, z.ln_ref());
    }
    let (x, y) = wide(z).into_real_imag();
    let (angle, norm) = (number(y.atan2_ref(&x)), x.square() + y.square());
    (number(norm.ln_ref()) / 2u8, angle).into()
}

/// MPC's own power is slow, so it is kept for where the sign of a part would be lost in the rounding
/// of the angle. That shows once the part overflows.
fn power(base: Complex, exponent: Complex) -> Complex {
    if is_zero(&base) || is_zero(&exponent) {
        return base.pow(exponent);
    }
    let power = exp(log(base.clone()) * &exponent);
    let [re, im, w] = [power.real(), power.imag(), exponent.real()].map(Float::get_exp);
    let is_lost = re.zip(im).is_some_and(|(re, im)| re.min(im) > 0 && re.abs_diff(im) > 60);
    if is_lost && w < Some(54) { base.pow(exponent) } else { power }
}

/// `sqrt(1 - z)` and `sqrt(1 + z)`, from which Kahan builds the inverse sine and cosine.
fn roots(z: &Complex) -> ((Float, Float), (Float, Float)) {
    ((1u8 - z.clone()).sqrt().into_real_imag(), (z.clone() + 1u8).sqrt().into_real_imag())
}

fn asinh(z: Complex) -> Complex {
    if !is_ordinary(&z) {
        return z.asinh();
    }
    from_hyperbolic(z, |z| {
        let ((a, b), (c, d)) = roots(&z);
        let re = z.real().clone().atan2(&(a.clone() * &c - b.clone() * &d));
        (re, (a * d - b * c).asinh()).into()
    })
}

fn acos(z: Complex) -> Complex {
    if !is_ordinary(&z) {
        return z.acos();
    }
    let ((a, b), (c, d)) = roots(&z);
    (a.clone().atan2(&c) * 2u8, (b * c - a * d).asinh()).into()
}

fn acosh(z: Complex) -> Complex {
    // C23 and the array API know this angle, which MPC does not.
    if z.real().is_zero() && z.imag().is_nan() {
        return (number(f64::NAN), (pi() / 2u8).copysign(z.imag())).into();
    }
    if is_ordinary(&z) { acos(z.clone()).mul_i(z.imag().is_sign_negative()) } else { z.acosh() }
}

fn atanh(z: Complex) -> Complex {
    if !is_ordinary(&z) {
        return z.atanh();
    }
    let (x, y) = wide(z).into_real_imag();
    let distance = (1u8 - x.clone().abs()).square() + y.clone().square();
    let re = number(x.clone().abs() * 4u8 / distance).ln_1p().copysign(&x) / 4u8;
    let outside = 1u8 - x.square() - y.clone().square();
    (re, number(y * 2u8).atan2(&outside) / 2u8).into()
}

fn sinc(z: Complex) -> Complex {
    if is_zero(&z) {
        return number(1).into();
    }
    let whole = z.real().clone().round_even();
    let sine = from_hyperbolic((z.clone() - &whole) * pi(), sinh);
    divide(if (whole / 2u8).is_integer() { sine } else { -sine }, z * pi())
}
